"""Types as the source writes them."""

from collections.abc import Callable
from dataclasses import replace

from graticule_language.algebra.clifford import Algebra, Blade
from graticule_language.diagnostics import Code
from graticule_language.display import show_type
from graticule_language.elaborate import algebras, declarations, facts, generics, ranges, units
from graticule_language.elaborate.context import Context
from graticule_language.formats import (
    BFLOAT16,
    FLOAT32,
    FLOAT64,
    WIDEST,
    Fixed,
    Integer,
    Posit,
)
from graticule_language.meshes import Mesh
from graticule_language.modules import keyword
from graticule_language.places import Declaration, Span
from graticule_language.syntax import tree
from graticule_language.types import (
    BOOL,
    INT,
    REAL,
    UNKNOWN,
    Array,
    Form,
    Int,
    Quantity,
    Struct,
    Tuple,
    Type,
    Unknown,
    is_known,
    leaves,
    map_leaves,
    optional,
    oversize,
)
from graticule_language.units.unit import ONE

# Each built-in type, with how many widths it takes.
_BUILT_IN: dict[str, tuple[Type, tuple[int, ...]]] = {
    "real": (REAL, (0,)),
    "bool": (BOOL, (0,)),
    "int": (INT, (0, 1)),
    "uint": (INT, (1,)),
    "fixed": (REAL, (2,)),
    "posit": (REAL, (1,)),
    "float64": (Quantity(format=FLOAT64), (0,)),
    "float32": (Quantity(format=FLOAT32), (0,)),
    "bfloat16": (Quantity(format=BFLOAT16), (0,)),
}
_WIDEST_NAMED = 256  # a format that no target computes in can still be named and checked
_HABITS = {"float": "real", "double": "real", "f32": "real", "f64": "real", "i32": "int"}


def annotation(context: Context, node: tree.Type) -> Type:
    type_ = _unchecked(context, node)
    if problem := oversize(type_):
        context.report_size(Code.LIMIT_EXCEEDED, problem, node.span)
        return UNKNOWN
    if not is_known(type_):
        context.is_whole = False
    return type_


def alias(context: Context, item: tree.TypeAlias) -> Type:
    type_ = annotation(context, item.type)
    match type_:
        case Quantity(unit, form, bounds=None) if form.facts or (unit == ONE and not form.is_real):
            return replace(type_, form=replace(form, alias=context.declaration, alias_unit=unit))
    return type_


def struct(context: Context, item: tree.Struct) -> Type:
    spans: dict[str, Span] = {}
    fields = []
    for field in item.fields:
        if field.name.text in spans:
            context.report_repeat("a field", field.name, spans[field.name.text])
            continue
        spans[field.name.text] = field.name.span
        fields.append(_field_type(context, field))
    type_ = Struct(context.declaration, tuple(spans), tuple(fields))
    if problem := oversize(type_):
        context.report(Code.LIMIT_EXCEEDED, problem, item.name.span)
        return UNKNOWN
    return type_


def _field_type(context: Context, field: tree.Parameter) -> Type:
    if field.type is None:
        context.report(Code.SYNTAX, f"the field `{field.name.text}` needs a type", field.span)
        return UNKNOWN
    type_ = annotation(context, field.type)
    dimensions = (leaf.unit.dimension for leaf in leaves(type_) if isinstance(leaf, Quantity))
    if any(base.startswith("'") for dimension in dimensions for base, _ in dimension):
        context.report(Code.TYPE_MISMATCH, "a field's unit cannot be generic", field.type.span)
        return UNKNOWN
    return type_


def _unchecked(context: Context, node: tree.Type) -> Type:
    match node:
        case tree.NamedType():
            return _named(context, node)
        case tree.TupleType():
            return Tuple(tuple(annotation(context, item) for item in node.items))
        case tree.ArrayType():
            element = annotation(context, node.element)
            length = generics.size(context, node.length, "an array's length")
            return Array(element, length.value, length.spelling) if length else UNKNOWN
        case tree.OptionalType():
            return optional(annotation(context, node.base))
        case tree.UnitType():
            return _with_unit(context, node)
        case tree.RangedType():
            base = annotation(context, node.base)
            return _change_leaves(base, lambda leaf: ranges.with_range(context, leaf, node))
        case tree.RefinedType():
            return facts.refine(context, annotation(context, node.base), node)
        case tree.Missing():
            return UNKNOWN


def _change_leaves(type_: Type, change: Callable[[Type], Type]) -> Type:
    """Stops at the first leaf that fails, so that a mistake is reported once."""
    failed = False

    def once(leaf: Type) -> Type:
        nonlocal failed
        changed = UNKNOWN if failed or isinstance(leaf, Unknown) else change(leaf)
        failed = isinstance(changed, Unknown)
        return changed

    if isinstance(type_, Tuple) and type_.is_optional:
        return optional(_change_leaves(type_.items[1], change))
    return map_leaves(type_, once)


def _named(context: Context, node: tree.NamedType) -> Type:
    parts = node.path.parts
    generic = context.generics.get(node.span.of(context.text))
    if isinstance(generic, Type):
        return generic
    meaning = context.resolve(parts)
    if meaning is None and len(parts) == 1 and parts[0].text in _BUILT_IN:
        return _built_in(context, node, parts[0].text)
    if meaning is None and parts[-1].text in _HABITS:
        context.report_unknown("type", parts[-1], (), [_HABITS[parts[-1].text]])
    elif meaning is None:
        context.report_unknown_item("type", parts, _BUILT_IN)
    elif isinstance(meaning, Declaration):
        return _declared(context, node, meaning)
    elif meaning.path:
        context.report(Code.TYPE_MISMATCH, f"`{parts[0].text}` is a module, not a type", node.span)
    return UNKNOWN


def _declared(context: Context, node: tree.NamedType, declaration: Declaration) -> Type:
    kind = keyword(context.db, declaration)
    if kind not in ("type", "struct", "algebra", "mesh"):
        message = f"`{declaration.name}` is declared with `{kind}`, so it is not a type"
        context.report(Code.TYPE_MISMATCH, message, node.path.span)
        return UNKNOWN
    definition = declarations.definition(context.db, declaration)
    if isinstance(definition, Algebra):
        form = _form(context, definition, node.arguments)
        return Quantity(form=form) if form else UNKNOWN
    if node.arguments is not None and definition is not None:
        message = f"`{declaration.name}` is not an algebra, so it takes no grades or blades"
        context.report(Code.TYPE_MISMATCH, message, node.span)
        return UNKNOWN
    if isinstance(definition, Mesh):
        return definition.type
    return definition if isinstance(definition, Type) else UNKNOWN


def _built_in(context: Context, node: tree.NamedType, name: str) -> Type:
    type_, arities = _BUILT_IN[name]
    widths = [argument.text for argument in node.arguments or ()]
    if len(widths) not in arities or not all(width.isdecimal() for width in widths):
        example = f"{name}<{', '.join(['16'] * arities[-1])}>" if arities[-1] else name
        context.report(Code.TYPE_MISMATCH, f"this type is written as in `{example}`", node.span)
        return UNKNOWN
    if not widths:
        return type_
    # Digits beyond these only make it wider still.
    bits = [int(width.lstrip("0")[:4] or 0) for width in widths]
    match name:
        case "posit" if 2 <= bits[0] <= _WIDEST_NAMED:
            return Quantity(format=Posit(*bits))
        case "posit":
            problem = "a posit has 8, 16 or 32 bits"
        case "fixed" if 1 <= sum(bits) <= _WIDEST_NAMED:
            return Quantity(format=Fixed(*bits))
        case "fixed":
            problem = f"a fixed-point number has 1 to {WIDEST} bits, whole and fractional together"
        case _ if 1 <= bits[0] <= _WIDEST_NAMED:
            return Int(Integer(bits[0], signed=name == "int"))
        case _:
            problem = f"an integer has 1 to {WIDEST} bits"
    context.report(Code.TYPE_MISMATCH, problem, node.span)
    return UNKNOWN


def _form(
    context: Context, algebra: Algebra, arguments: tuple[tree.Name, ...] | None
) -> Form | None:
    if not arguments:
        return Form(algebra, algebra.blades)
    if all(argument.text.isdecimal() for argument in arguments):
        return _of_grades(context, algebra, arguments)
    listed: dict[Blade, tree.Name] = {}
    for argument in arguments:
        parsed = algebra.parse_blade(argument.text)
        if parsed is None:
            context.diagnostics.append(
                algebras.no_such_blade(algebra, argument.text, context.place(argument.span))
            )
            return None
        if parsed[0] in listed:
            context.report_repeat("a blade", argument, listed[parsed[0]].span)
            return None
        listed[parsed[0]] = argument
    return Form(algebra, tuple(listed), tuple(name.text for name in listed.values()))


def _of_grades(context: Context, algebra: Algebra, grades: tuple[tree.Name, ...]) -> Form | None:
    for each in grades:
        if len(each.text) > 2 or int(each.text) > algebra.size:
            message = f"`{algebra.name}` has grades 0 to {algebra.size}, so none is {each.text}"
            context.report(Code.GRADE_MISMATCH, message, each.span)
            return None
    return Form(algebra, algebra.of_grades(int(each.text) for each in grades))


def _with_unit(context: Context, node: tree.UnitType) -> Type:
    base = annotation(context, node.base)
    unit = units.unit(context, node.unit)
    if unit is None:
        return UNKNOWN

    def apply(leaf: Type) -> Type:
        if not isinstance(leaf, Quantity):
            message = f"only a real or a multivector has a unit, and this is {show_type(leaf)}"
        elif leaf.unit != ONE:
            message = f"{show_type(leaf)} already has a unit"
        elif unit.offset and not leaf.form.is_real:
            message = "a multivector cannot be a point on a temperature scale"
        else:
            return replace(leaf, unit=unit)
        context.report(Code.TYPE_MISMATCH, message, node.span)
        return UNKNOWN

    return _change_leaves(base, apply)
