"""The lines under a hover's first one: unit, grades, facts, cost and verdicts."""

from collections.abc import Iterator

from graticule_analysis.ir.cost import Cost
from graticule_ide.signatures import Reader
from graticule_language.display import describe_grades, describe_unit, show_blades
from graticule_language.prose import counted, listed
from graticule_language.types import Array, Port, Quantity, Type


def innermost(type_: Type) -> Type:
    """What an array or a channel holds."""
    while isinstance(type_, Array | Port):
        type_ = type_.element if isinstance(type_, Array) else type_.token
    return type_


def of_type(reader: Reader, type_: Type) -> Iterator[str]:
    quantity = innermost(type_)
    if not isinstance(quantity, Quantity):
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


def of_cost(cost: Cost) -> str:
    parts = [counted(cost.mul, "multiplication"), counted(cost.add, "addition")]
    parts += [counted(cost.div, "division")] if cost.div else []
    parts += [counted(cost.other, "other operation")] if cost.other else []
    return listed(parts)
