"""Values for a run that was given none."""

import math
from collections.abc import Iterator
from random import Random

from graticule_language.types import (
    Array,
    Bool,
    Int,
    Number,
    Quantity,
    Struct,
    Tuple,
    Type,
    scalar_count,
)


def made_up(type_: Type, random: Random) -> Iterator[Number]:
    """Within its declared range, or else small."""
    match type_:
        case Tuple(items) | Struct(items=items):
            for item in items:
                yield from made_up(item, random)
        case Array(element, length):
            for _ in range(length):
                yield from made_up(element, random)
        case Bool():
            yield random.random() < 0.5
        case Int(bounds=bounds) | Quantity(bounds=bounds):
            low, high = (bounds.low, bounds.high) if bounds else (1, 7)
            for _ in range(scalar_count(type_)):
                value = random.uniform(low, high)
                yield max(math.floor(value), math.ceil(low)) if isinstance(type_, Int) else value
