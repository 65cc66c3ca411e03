"""`mesh` declarations, and their use as values."""

import re
from array import array
from collections.abc import Mapping

from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.display import describe_unit, show_type
from graticule_language.elaborate import constants, declarations
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.settings import settings_by_name
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.imports import used_modules
from graticule_language.meshes import (
    Conformity,
    Inline,
    Mesh,
    MeshError,
    Source,
    TooLargeError,
    shape_of,
)
from graticule_language.meshes.vocabulary import REQUIREMENTS, SETTINGS, SUFFIXES
from graticule_language.modules import declared_with
from graticule_language.packed import Packed
from graticule_language.places import Declaration, Span
from graticule_language.prose import listed, listed_names, quoted
from graticule_language.query import Database, Unreadable
from graticule_language.suggestions import closest, question, replacements
from graticule_language.syntax import tree
from graticule_language.types import Array, Int, Tuple, Type, is_plain_number
from graticule_language.units.built_in import built_in_unit
from graticule_language.units.unit import ONE, Unit

_CORNERS = {"triangles": 3, "tetrahedra": 4}
# As CAD programs state it in a comment or a header, which no format defines.
_STATED_UNIT = re.compile(
    rb"(?:units?[ \t]*[:=]?|uses)[ \t]*(?:(?P<mm>mm|millimet(?:er|re)s?)"
    rb"|(?P<cm>cm|centimet(?:er|re)s?)|(?P<inch>inch(?:es)?)|(?P<ft>feet))\b",
    re.IGNORECASE,
)
_HEADER_BYTES = 500
_Settings = Mapping[str, tree.Setting]


def declare(context: Context, item: tree.Described) -> Mesh | None:
    settings, closed = _settings(context, item), _closed(context, item)
    scale = _scale(context, settings.get("scale"))
    tolerance = scale and _tolerance(context, settings.get("tolerance"), *scale)
    if (found := _source(context, item, settings)) is None:
        return None
    source, span = found
    shape = shape_of(context.db, source)
    subject = f"`{span.of(context.text)[1:-1]}`" if isinstance(source, str) else "this mesh"
    if isinstance(shape, Unreadable | MeshError):
        is_large = isinstance(shape, TooLargeError) or shape == Unreadable.TOO_LARGE
        code = Code.LIMIT_EXCEEDED if is_large else Code.MESH_TOPOLOGY
        hint = "the path is relative to this file" if shape == Unreadable.MISSING else None
        context.report(code, f"{subject} cannot be read: {shape}", span, hint)
        return None
    if scale is None:
        return None
    if "scale" not in settings and isinstance(source, str):
        _warn_of_stated_unit(context, source, subject, span)
    mesh = Mesh(context.declaration, source, shape, *scale)
    cells = next((settings[name] for name in _CORNERS if name in settings), None)
    spans = _item_spans(settings.get("vertices")), _item_spans(cells)
    context.add(Rule.BOUNDARIES, span, detail=Conformity(mesh, tolerance, closed, *spans))
    return mesh


def value(context: Context, declaration: Declaration, span: Span) -> Vertex:
    mesh = declarations.definition(context.db, declaration)
    return context.add(Rule.MESH, span, detail=mesh) if mesh else context.lost(span)


def mesh_files(db: Database, root: str) -> dict[str, bytes]:
    """What the sound meshes of a module, and of those that it uses, are read from."""
    declared = (each for path in used_modules(db, root) for each in declared_with(db, path, "mesh"))
    return {
        mesh.source: contents
        for each in declared
        if isinstance(mesh := declarations.definition(db, each), Mesh)
        and isinstance(mesh.source, str)
        and isinstance(contents := db.data(mesh.source), bytes)
    }


def _settings(context: Context, item: tree.Described) -> _Settings:
    def unknown(name: tree.Name) -> None:
        meant = ["triangles"] if name.text == "faces" else closest(name.text, SETTINGS)
        hint = question(meant) or f"a mesh has {listed_names(SETTINGS)}"
        fixes = replacements(context.place(name.span), meant)
        message = f"a mesh has no setting called `{name.text}`"
        context.report(Code.UNKNOWN_NAME, message, name.span, hint, fixes)

    return settings_by_name(context, item.settings, SETTINGS, unknown)


def _closed(context: Context, item: tree.Described) -> Span | None:
    closed = None
    for requirement in item.requirements:
        match condition := requirement.condition:
            case tree.Name(text="closed"):
                closed = condition.span
            case tree.Name():
                context.report_unknown("requirement of a mesh", condition, REQUIREMENTS)
            case _:
                message = "a mesh can only be required to be `closed`"
                context.report(Code.TYPE_MISMATCH, message, condition.span)
    return closed


def _scale(context: Context, setting: tree.Setting | None) -> tuple[float, Unit] | None:
    """Coordinates keep the unit that the scale is written in, so that `1[mm]` rounds none."""
    metre = built_in_unit("m")
    if setting is None:
        return 1.0, metre
    if (found := constants.measure(context, setting.value, "`scale`")) is None:
        return None
    (number, unit), span = found, setting.value.span
    if unit.dimension != metre.dimension:
        message = f"`scale` must be a length, but this is {describe_unit(unit)}"
        is_bare = isinstance(setting.value, tree.Number) and unit == ONE
        meant = [f"{span.of(context.text)}[{each}]" for each in ("m", "mm") if is_bare]
        fixes = (context.replacement(span, each) for each in meant)
        context.report(Code.DIMENSION_MISMATCH, message, span, fixes=fixes)
    elif number <= 0:
        context.report(Code.TYPE_MISMATCH, "`scale` must be more than zero", span)
    elif max(number, 1 / number, unit.factor, 1 / unit.factor) > limits.MESH_SCALE:
        message = f"`scale` must be within a factor of {limits.MESH_SCALE:g} of a metre"
        context.report(Code.LIMIT_EXCEEDED, message, span)
    else:
        return float(number), unit.plain
    return None


def _warn_of_stated_unit(context: Context, path: str, subject: str, span: Span) -> None:
    contents = context.db.data(path)
    if isinstance(contents, bytes) and (found := _STATED_UNIT.search(contents, 0, _HEADER_BYTES)):
        message = f"{subject} says that it is in {found.lastgroup}, but it is read in metres"
        hint = f"add `scale = 1[{found.lastgroup}];`"
        context.warn(Code.DIMENSION_MISMATCH, message, span, hint)


def _tolerance(
    context: Context, setting: tree.Setting | None, scale: float, unit: Unit
) -> float | None:
    if setting is None:
        return None
    length = constants.in_unit(context, setting.value, "`tolerance`", unit)
    if length is not None and length < 0:
        context.report(Code.TYPE_MISMATCH, "`tolerance` cannot be negative", setting.value.span)
        return None
    return length and length / scale


def _source(
    context: Context, item: tree.Described, settings: _Settings
) -> tuple[Source, Span] | None:
    given = [name for name in ("file", "vertices", *_CORNERS) if name in settings]
    match given:
        case ["file"]:
            path = _path(context, settings["file"].value)
            return (path, settings["file"].value.span) if path else None
        case ["vertices", kind]:
            coordinates = _rows(context, settings["vertices"], 3, are_whole=False)
            cells = _rows(context, settings[kind], _CORNERS[kind], are_whole=True)
            if coordinates is None or cells is None:
                return None
            if not _names_vertices(context, settings[kind], cells, len(coordinates) // 3):
                return None
            return Inline(coordinates, cells, _CORNERS[kind]), item.name.span
    if all(each.name.text in SETTINGS for each in item.settings):
        message = "a mesh has either a `file`, or `vertices` with `triangles` or `tetrahedra`"
        context.report(Code.TYPE_MISMATCH, message, item.name.span)
    return None


def _path(context: Context, node: tree.Expression) -> str | None:
    if not isinstance(node, tree.String):
        message = "`file` is a path between double quotes"
        context.report(Code.TYPE_MISMATCH, message, node.span, 'as in `file = "part.obj";`')
        return None
    _, dot, suffix = node.value.lower().rpartition(".")
    if not dot or suffix not in SUFFIXES:
        endings = listed((f"`.{each}`" for each in SUFFIXES), "or")
        message = f"{quoted(node.value)} cannot be read: a mesh's file ends in {endings}"
        context.report(Code.MESH_TOPOLOGY, message, node.span)
        return None
    return context.beside_module(node.value)


def _rows(context: Context, setting: tree.Setting, width: int, are_whole: bool) -> Packed | None:
    role, node = f"`{setting.name.text}`", setting.value
    constant = constants.of_any_type(context, node, role, as_real=not are_whole)
    if constant is None:
        return None
    items = _row_items(constant.type)
    fits = (isinstance(each, Int) if are_whole else is_plain_number(each) for each in items)
    if len(items) != width or not all(fits):
        wanted = f"{width} {'ints' if are_whole else 'plain numbers'}"
        message = f"{role} must be an array of rows of {wanted}, not {show_type(constant.type)}"
        example, _ = SETTINGS[setting.name.text]
        hint = f"as in `{example}`" + ("" if are_whole else "; `scale` gives the unit")
        context.report(Code.TYPE_MISMATCH, message, node.span, hint)
        return None
    if are_whole:
        return Packed("i", array("i", map(int, constant.row)).tobytes())
    return Packed("d", array("d", constant.row).tobytes())


def _row_items(type_: Type) -> tuple[Type, ...]:
    match type_:
        case Array(Array(item, length)):
            return (item,) * length
        case Array(Tuple(items, is_optional=False)):
            return items
    return ()


def _names_vertices(context: Context, setting: tree.Setting, cells: Packed, count: int) -> bool:
    at = next((at for at, vertex in enumerate(cells) if not 0 <= vertex < count), None)
    if at is not None:
        spans, row = _item_spans(setting), at // _CORNERS[setting.name.text]
        message = f"there is no vertex {cells[at]}: they are numbered from 0 to {count - 1}"
        context.report(Code.MESH_TOPOLOGY, message, spans[row] if spans else setting.value.span)
    return at is None


def _item_spans(setting: tree.Setting | None) -> tuple[Span, ...]:
    if setting and isinstance(setting.value, tree.ArrayValue):
        return tuple(each.span for each in setting.value.items)
    return ()
