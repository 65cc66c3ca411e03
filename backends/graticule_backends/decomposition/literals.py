"""Source text for a value of any type."""

from graticule_language import display
from graticule_language.types import Array, Bool, Quantity, Struct, Tuple, Type


def literal(type_: Type, number: int, spelling: display.Namer) -> str:
    """Every int and real in it is `number`. Multivectors are zero, and their facts are assumed."""
    match type_:
        case Bool():
            return "true" if number else "false"
        case Quantity(form=form) if not form.is_real:
            return "assume(0)" if form.facts else "0"
        case Quantity(unit=unit) if unit.plain.powers and (number or unit.offset):
            return f"{number}[{display.show_unit(unit, spelling)}]"
        case Tuple(is_optional=True):
            return "none"
        case Tuple(items):
            return f"({''.join(literal(each, number, spelling) + ',' for each in items)})"
        case Struct(items=items):
            fields = ", ".join(literal(each, number, spelling) for each in items)
            return f"{spelling(type_.declaration)}({fields})"
        case Array(element, length):
            return f"[{literal(element, number, spelling)}; {length}]"
    return str(number)
