"""Hovers for names that are no local values: items, units, blades, fields, modules, built-ins."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from pathlib import PurePath

from graticule_ide import built_ins, details
from graticule_ide.chips import summary_if_slow
from graticule_ide.inspection import describe
from graticule_ide.pages.inlining import is_quick_to_count
from graticule_ide.pages.page import Page
from graticule_ide.signatures import Reader, parameter, parameter_types, result_type, signature
from graticule_ide.symbols.model import Kind, Symbol
from graticule_language.algebra.clifford import Algebra, Product, grade
from graticule_language.chips import Chip
from graticule_language.display import describe_unit
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.imports import imports, is_standard
from graticule_language.meshes import Mesh
from graticule_language.meshes.vocabulary import MEMBERS
from graticule_language.modules import keyword, outline, parsed
from graticule_language.names import namespace_of
from graticule_language.places import Declaration
from graticule_language.prose import abridged, counted, listed
from graticule_language.source import LINE_BREAK
from graticule_language.types import Struct, Type
from graticule_language.units.built_in import built_in_atom
from graticule_language.units.unit import Atom, Unit

_NAMES_SHOWN = 12
_BUILT_INS: dict[Kind, Mapping[str, built_ins.BuiltIn | built_ins.Function]] = {
    Kind.FUNCTION: {**built_ins.FORMS, **built_ins.FUNCTIONS},
    Kind.CONSTANT: {**built_ins.CONSTANTS, **built_ins.IN_NEURONS},
    Kind.TYPE: built_ins.TYPES,
    Kind.SETTING: {
        **built_ins.CHIP_SETTINGS,
        **built_ins.POLICY_SETTINGS,
        **built_ins.MESH_SETTINGS,
    },
    Kind.WORD: {
        **built_ins.FORMS,
        **built_ins.GAP,
        **built_ins.REGIONS,
        **built_ins.MEASURES,
        **built_ins.MESH_REQUIREMENTS,
        **built_ins.TYPES,
    },
}
_GENERICS = {
    Kind.TYPE_PARAMETER: ("{}", "A type that each call works out from its arguments"),
    Kind.SIZE_PARAMETER: (
        "{}: int",
        "A size that each call gives, or works out from its arguments",
    ),
    Kind.UNIT_VARIABLE: ("[{}]", "Any unit, but the same one throughout this declaration"),
    Kind.SELF: ("{}", "The value of which this fact holds"),
}


def symbol_page(reader: Reader, symbol: Symbol) -> Page | None:
    kind, name, owner = symbol.kind, symbol.name, symbol.owner
    if kind in _GENERICS:
        heading, meaning = _GENERICS[kind]
        return Page(heading.format(name), (meaning,))
    if kind is Kind.FOLDER:
        is_library = owner is not None and is_standard(owner.module)
        return Page(name, ("The standard library" if is_library else "A folder of modules",))
    if owner is None:
        if kind is Kind.UNIT and (atom := built_in_atom(name)):
            return unit_page(reader, Unit.of(atom))
        known = _BUILT_INS.get(kind, {}).get(name)
        return Page(known.signature, (), known.documentation) if known else None
    if symbol.is_item:
        return _item(reader, owner)
    if kind is Kind.MODULE:
        return _module(reader, owner.module, f"module {name}")
    if kind is Kind.ALIAS:
        use = next(each for each in imports(reader.db, owner.module) if each.declaration == owner)
        return None if use.failure else _module(reader, use.path, f"{owner.name} as {name}")
    match found := definition(reader.db, owner):
        case Algebra() if kind is Kind.BLADE:
            return _blade(reader, found, name)
        case Struct() if name in found.names:
            return _part(reader, name, found.items[found.names.index(name)], "Field", owner)
        case Mesh(type=Struct(names=names, items=items)) if name in names:
            page = _part(reader, name, items[names.index(name)], "Member", owner)
            value = (f"Value: {found.counts[name]:,}",) if name in found.counts else ()
            return Page(page.heading, (*page.lines, *value), MEMBERS[name])
        case Header() if kind in (Kind.PARAMETER, Kind.PORT):
            types = {each.name: type_ for each, type_ in parameter_types(reader.db, owner, found)}
            if name in types:
                page = _part(reader, name, types[name], kind.title(), owner)
                return replace(page, heading=parameter(reader, owner, name, types[name]))
    return None


def unit_page(reader: Reader, unit: Unit) -> Page:
    size = reader.in_si(unit)
    if unit.offset:
        size += f" a degree, from a zero at {float(unit.offset):.6g}[K]"
    lines = (f"Measures {describe_unit(unit, reader.name)}", f"In SI base units: {size}")
    return Page(f"[{reader.unit(unit)}]", lines)


def _item(reader: Reader, declaration: Declaration) -> Page:
    db = reader.db
    found = definition(db, declaration)
    is_function = isinstance(found, Header) and keyword(db, declaration) == "fn"
    if isinstance(found, Header) and is_function and not is_quick_to_count(db, declaration):
        lines = details.of_type(reader, result_type(db, declaration, found))
        excuse = "Cost: too much to count while you type; `graticule inspect` counts it"
        documentation = parsed(db, declaration).documentation
        return Page(signature(reader, declaration), (*lines, excuse), documentation)
    if isinstance(found, Chip) and (summary := summary_if_slow(found)):
        return Page(signature(reader, declaration), summary, parsed(db, declaration).documentation)
    page = describe(reader, declaration).page
    if isinstance(found, Atom):
        return replace(page, lines=unit_page(reader, Unit.of(found)).lines)
    if isinstance(found, Algebra):
        vectors = (1 << each for each in range(found.size))
        squares = listed(f"{found.blade_name(x)}² = {_square(found, x)}" for x in vectors)
        size = f"{counted(len(found.blades), 'blade')}, of grades 0 to {found.size}"
        return replace(page, lines=(size, f"Basis vectors: {squares or 'none'}"))
    return page


def _part(reader: Reader, name: str, type_: Type, role: str, owner: Declaration) -> Page:
    lines = (f"{role} of `{reader.name(owner)}`", *details.of_type(reader, type_))
    return Page(reader.binding(name, type_), lines)


def _blade(reader: Reader, algebra: Algebra, name: str) -> Page | None:
    if (parsed_blade := algebra.parse_blade(name)) is None:
        return None
    blade, sign = parsed_blade
    usual, unit = algebra.blade_name(blade), algebra.blade_unit(blade)
    heading = f"{reader.name(algebra.declaration)}.{name}"
    if usual != name:
        heading += f" = {'-' * (sign < 0)}{usual}"
    lines = [f"A basis blade of grade {grade(blade)}, whose square is {_square(algebra, blade)}"]
    if unit.powers:
        lines.append(f"Unit: {describe_unit(unit, reader.name)}")
    return Page(heading, tuple(lines))


def _square(algebra: Algebra, blade: int) -> Fraction:
    entries = algebra.table(Product.GEOMETRIC, (blade,), (blade,))
    return Fraction(sum(factor for _, _, result, factor in entries if not result))


def _module(reader: Reader, path: str, heading: str) -> Page:
    offered = [
        f"`{declaration.name}`"
        for declaration, introducer in outline(reader.db, path)
        if namespace_of(introducer) and introducer != "test" and declaration.name
    ]
    summary = abridged(offered, _NAMES_SHOWN) or "nothing"
    source = "the standard library" if is_standard(path) else f"`{PurePath(path).name}`"
    lines = LINE_BREAK.split((reader.db.file(path) or "").lstrip("\ufeff"), maxsplit=40)
    # A `///` comment would be its first declaration's.
    opening = takewhile(lambda line: line.startswith("//") and line[2:3] != "/", lines[:40])
    documentation = "\n".join(line[2:].strip() for line in opening)
    return Page(heading, (f"From {source}: {summary}",), documentation)
