"""How values lie in a caller's memory: one array, a stream, for each leaf of a type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import prod

from graticule_analysis.ir.model import Function
from graticule_language import types
from graticule_language.types import Cell, Scalar, Type
from graticule_language.units.unit import Unit

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Stream:
    """A leaf with the arrays around it: `[Body; 4]` has a stream of 4 for each field of `Body`."""

    path: Path  # field names and item numbers
    leaf: Type
    scalar: Cell
    first: int  # its first cell in the row of the whole value
    shape: tuple[int, ...]  # the arrays' lengths, and then a multivector's coefficients
    steps: tuple[int, ...]  # along each of those axes, in cells of the row

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def units(self) -> tuple[Unit, ...]:
        """Of each of its `blades`."""
        if not isinstance(self.leaf, types.Quantity) or self.leaf.form.is_real:
            return ()
        return tuple(self.leaf.coefficient_unit(blade) for blade, _ in self.leaf.form.stored)

    @property
    def blades(self) -> tuple[str, ...]:
        """Whose coefficients lie along the last axis, spelt in the order that gives their sign."""
        if not isinstance(self.leaf, types.Quantity) or self.leaf.form.is_real:
            return ()
        form = self.leaf.form
        spelt = {form.algebra.parse_blade(spelling): spelling for spelling in form.spellings}
        return tuple(spelt.get(each) or form.algebra.blade_name(each[0]) for each in form.stored)


class Layout(Enum):
    """What the code may assume about a stream over a batch."""

    BROADCAST = auto()  # every element has the same value
    PACKED = auto()  # C order: the values lie end to end
    PLANAR = auto()  # Fortran order: each coefficient has a run of its own
    STRIDED = auto()  # nothing


def streams(type_: Type) -> tuple[Stream, ...]:
    return tuple(_streams(type_, (), 0))


def signature_streams(function: Function) -> tuple[tuple[Stream, ...], ...]:
    """Those of each parameter, and then those of the result."""
    return (*(streams(each.type) for each in function.parameters), streams(function.result))


def packed_strides(shape: tuple[int, ...], item: int) -> tuple[int, ...]:
    return tuple(item * prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _streams(type_: Type, path: Path, first: int) -> Iterator[Stream]:
    match type_:
        case types.Tuple(items) | types.Struct(items=items):
            keys = type_.names if isinstance(type_, types.Struct) else range(len(items))
            for number, item in enumerate(items):
                yield from _streams(item, (*path, keys[number]), first)
                first += types.scalar_count(item)
        case types.Array(element, length):
            step = types.scalar_count(element)
            for inner in _streams(element, path, first):
                yield replace(inner, shape=(length, *inner.shape), steps=(step, *inner.steps))
        case types.Quantity(form=form) if form.fixed or not form.is_real:
            yield Stream(path, type_, Scalar.REAL, first, (len(form.stored),), (1,))
        case _:
            yield Stream(path, type_, types.scalars(type_)[0], first, (), ())
