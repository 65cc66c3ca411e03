"""Whether a value looks like what is wanted at the cursor."""

from graticule_language.types import UNKNOWN, Array, Bare, Bool, Int, Quantity, Type
from graticule_language.units.unit import AtomKind


def fits(found: Type, wanted: Type) -> bool:
    """A guess, for ranking: the checker has the last word."""
    match found, wanted:
        case Quantity(), Quantity():
            is_generic = any(atom.kind is AtomKind.GENERIC for atom, _ in wanted.unit.powers)
            is_alike = found.form.algebra == wanted.form.algebra or found.form.is_real
            return (
                (is_generic or found.unit.dimension == wanted.unit.dimension)
                and is_alike
                and set(found.form.blades) <= set(wanted.form.blades)
            )
        case Array(), Array():
            return fits(found.element, wanted.element)
        case (Int() | Bare(), Int()) | (Bool(), Bool()):
            return True
    return found == wanted != UNKNOWN
