"""The lines under a hover's first one: unit, grades, facts, cost and verdicts."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from graticule_analysis.ir.cost import Cost
from graticule_ide.signatures import Reader
from graticule_language.algebra.clifford import in_storage_order
from graticule_language.display import describe_grades, describe_unit, show_blades
from graticule_language.prose import counted, listed
from graticule_language.types import Array, Number, Port, Quantity, Struct, Tuple, Type
from graticule_language.units import built_in
from graticule_language.units.unit import Unit

_LONGEST_VALUE = 160
_ELEMENTS = _LONGEST_VALUE // len("0, ") + 1


def innermost(type_: Type) -> Type:
    """What an array or a channel holds."""
    while isinstance(type_, Array | Port):
        type_ = type_.element if isinstance(type_, Array) else type_.token
    return type_


def of_type(reader: Reader, type_: Type) -> Iterator[str]:
    quantity = innermost(type_)
    if not isinstance(quantity, Quantity) or (quantity.generic and not quantity.unit.powers):
        return
    form = quantity.form
    unit = describe_unit(quantity.unit, reader.name) if quantity.unit.powers else "dimensionless"
    yield f"Unit: {unit}"
    if form.is_real:
        return
    share = f"{len(form.blades)} of {len(form.algebra.blades)} blades"
    shown = ", ".join(form.spellings) or show_blades(form.algebra, form.blades[:16])
    more = ", …" if len(form.blades) > 16 and not form.spellings else ""
    yield f"{describe_grades(form.blades).capitalize()}; {share}: {shown}{more}"
    if form.facts:
        yield f"Satisfies {listed(f'`{fact.text}`' for fact in form.facts)}"


def in_base_units(reader: Reader, number: Fraction, unit: Unit) -> Iterator[str]:
    """Nothing if that is how it is written."""
    size = number * unit.factor + unit.offset
    base = built_in.in_base_units(unit.dimension)
    if unit != base and abs(size) < 1e300:
        suffix = f"[{reader.unit(base)}]" if base.powers else ""
        yield f"In SI base units: {float(size):.15g}{suffix}"


def of_value(reader: Reader, type_: Type, row: Sequence[Number]) -> str:
    """Written like source, and cut short if it is long."""
    text = _value(reader, type_, iter(row))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE].rpartition(' ')[0]} …"


def _value(reader: Reader, type_: Type, row: Iterator[Number]) -> str:
    match type_:
        case Tuple((_, inner), is_optional=True):
            is_some, shown = next(row), _value(reader, inner, row)
            return f"some({shown})" if is_some else "none"
        case Tuple(items):
            return f"({', '.join([_value(reader, item, row) for item in items])})"
        case Struct(declaration, names, items):
            fields = zip(names, [_value(reader, item, row) for item in items], strict=True)
            return f"{reader.name(declaration)}({', '.join(map(' = '.join, fields))})"
        case Array(element, length):
            # Those that are left out are past the cut, and so is all that follows them.
            shown = ", ".join([_value(reader, element, row) for _ in range(min(length, _ELEMENTS))])
            return f"[{shown}{', …' * (length > _ELEMENTS)}]"
        case Quantity():
            return _quantity(reader, type_, row)
    return str(next(row)).lower()


def _quantity(reader: Reader, type_: Quantity, row: Iterator[Number]) -> str:
    form, algebra = type_.form, type_.form.algebra
    values = {blade: sign * float(next(row)) for blade, sign in form.stored}
    values |= {blade: float(value) for blade, value in form.fixed}
    terms = []
    for blade in in_storage_order(each for each in values if values[each] or len(values) == 1):
        unit = type_.unit / algebra.blade_unit(blade) if blade else type_.unit
        number = f"{values[blade]:.15g}" + (f"[{reader.unit(unit)}]" if unit.plain.powers else "")
        terms.append(f"{number} * {algebra.blade_name(blade)}" if blade else number)
    return " + ".join(terms).replace("+ -", "- ") or "0"


def of_cost(cost: Cost) -> str:
    parts = [counted(cost.mul, "multiplication"), counted(cost.add, "addition")]
    parts += [counted(cost.div, "division")] if cost.div else []
    parts += [counted(cost.other, "other operation")] if cost.other else []
    return listed(parts)
