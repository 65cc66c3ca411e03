"""Rules for optional values, which are stored as whether there is one, and then the value."""

from graticule_analysis.saturation.firing import Firing, Value
from graticule_language.types import BOOL, NOTHING, UNKNOWN, Tuple, optional


def some(firing: Firing) -> Value:
    (source,) = firing.sources
    type_, term = firing.values[source]
    if type_ == NOTHING:
        raise firing.wrong_type(source, "a value")
    return Value(optional(type_), firing.terms.pack([firing.terms.symbol(True, BOOL), term]))


def none(firing: Firing) -> Value:
    """Its term has no type, so whatever is later asked of the absent value holds."""
    return Value(optional(NOTHING), firing.terms.symbol(firing.vertex, UNKNOWN))


def part(firing: Firing) -> Value:
    (source,) = firing.sources
    type_, term = firing.values[source]
    if not isinstance(type_, Tuple) or not type_.is_optional:
        raise firing.wrong_type(source, "an optional value")
    position: int = firing.edge.detail
    firing.positions = (position,)
    return Value(type_.items[position], firing.terms.item(term, position, type_.items[position]))
