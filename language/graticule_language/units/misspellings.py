"""The built-in units that an unknown one may have meant."""

from functools import cache
from itertools import product

from graticule_language.units.built_in import UNPREFIXED, built_in_atom
from graticule_language.units.unit import Atom

_HABITS = {
    "sec": "s", "secs": "s", "msec": "ms", "usec": "us", "hr": "h", "hrs": "h", "mins": "min",
    "kph": "km/h", "kmh": "km/h", "lbs": "lb", "amp": "A", "amps": "A", "foot": "ft",
    "rev": "turn", "celsius": "degC", "fahrenheit": "degF", "micron": "um", "cc": "cm^3",
    "t": "tonne", "ℓ": "L", "mℓ": "mL",
}  # fmt: skip
# People use these; `Km` was not meant for a unit with a rarer one.
_USUAL_PREFIXES = ("", "k", "m", "M", "c", "u", "n", "p", "G", "T", "h", "Ki", "Mi", "Gi")


def symbols_like(name: str) -> list[str]:
    """For a habit, a name spelt out, or a symbol in the wrong case."""
    folded = name.casefold()
    if folded in _HABITS:
        return [_HABITS[folded]]
    atoms = _usual_atoms()
    word = folded.replace("meter", "metre").replace("liter", "litre")
    plurals = (word, f"{word}s")
    named = [each.symbol for each in atoms if each.plural.casefold() in plurals]
    recased = dict.fromkeys(each.symbol for each in atoms if each.symbol.casefold() == folded)
    return named[:1] or list(recased)


@cache
def _usual_atoms() -> tuple[Atom, ...]:
    symbols = (prefix + symbol for prefix, symbol in product(_USUAL_PREFIXES, UNPREFIXED))
    return tuple(filter(None, map(built_in_atom, symbols)))
