"""Units as products of named atoms. The spelling is kept, so messages use the user's own terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from enum import Enum, IntEnum, auto
from fractions import Fraction
from functools import cached_property
from math import log10
from typing import TypeVar

from graticule_language import limits
from graticule_language.places import Declaration

K = TypeVar("K")

Exponent = int | Fraction
Dimension = tuple[tuple[str, Exponent], ...]
"""Exponents of base dimensions and unit variables, sorted by name, none zero."""


class Periodic(IntEnum):
    """What a unit says of going round, since dimensions cannot tell rad/s from Hz."""

    NOTHING = 0
    CYCLES = 1  # hertz
    ANGLE = 2
    TURNS = 3


class AtomKind(Enum):
    NAMED = auto()
    GENERIC = auto()  # 'u in a signature: equal to nothing but itself
    UNKNOWN = auto()  # inference solves for it
    STATED = auto()  # one mention of a unit in the source, so that blame can be traced to it


@dataclass(frozen=True, slots=True)
class Atom:
    symbol: str
    dimension: Dimension
    factor: Fraction = Fraction(1)  # its size in coherent SI units
    offset: Fraction = Fraction(0)  # where its zero lies, in coherent SI units
    plural: str = field(default="", compare=False)
    kind: AtomKind = AtomKind.NAMED
    declaration: Declaration | None = None
    stands_for: Unit | None = None
    periodic: Periodic = Periodic.NOTHING

    def __hash__(self) -> int:
        return hash(self.symbol)


@dataclass(frozen=True)
class Unit:
    powers: tuple[tuple[Atom, Exponent], ...] = ()

    @staticmethod
    def of(atom: Atom) -> Unit:
        return Unit(((atom, 1),))

    @staticmethod
    def variable(symbol: str, kind: AtomKind = AtomKind.GENERIC) -> Unit:
        """Variables stand for coherent SI units, so solving for them never changes a scale."""
        return Unit.of(Atom(symbol, ((symbol, 1),), kind=kind))

    def __mul__(self, other: Unit) -> Unit:
        if not self.powers or not other.powers:
            return self if self.powers else other
        return Unit(tuple(collect((*self.powers, *other.powers))))

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: Exponent) -> Unit:
        if not self.powers or exponent == 1:
            return self
        return Unit(tuple(collect((atom, power * exponent) for atom, power in self.powers)))

    def substitute(self, replacement: Callable[[Atom], Unit | None]) -> Unit:
        powers: list[tuple[Atom, Exponent]] = []
        changed = False
        for atom, power in self.powers:
            unit = replacement(atom)
            changed = changed or unit is not None
            powers.extend([(atom, power)] if unit is None else (unit**power).powers)
        return Unit(tuple(collect(powers))) if changed else self

    @cached_property
    def plain(self) -> Unit:
        """The same unit without the record of where its parts were stated."""
        return self.substitute(lambda atom: atom.stands_for)

    @cached_property
    def dimension(self) -> Dimension:
        exponents = (
            (base, exponent * power)
            for atom, power in self.powers
            for base, exponent in atom.dimension
        )
        return tuple(sorted(collect(exponents)))

    @cached_property
    def factor(self) -> Fraction:
        """Its size in coherent SI units: exact unless an exponent is fractional."""
        factor = Fraction(1)
        for atom, power in self.plain.powers:
            if atom.factor != 1:
                factor *= _raised(atom.factor, power)
        return factor

    @property
    def periodic(self) -> Periodic:
        return max((atom.periodic for atom, _ in self.plain.powers), default=Periodic.NOTHING)

    @property
    def offset(self) -> Fraction:
        """Not zero for a point on a scale, such as degC."""
        match self.plain.powers:
            case ((atom, 1),):
                return atom.offset
        return Fraction(0)


ONE = Unit()
TURNS_HINT = (
    "radians are plain numbers, so 1 rad/s converts to 1 Hz; "
    "multiply a frequency by `1[turn]`, or divide an angular velocity by it"
)


def conversion(source: Unit, target: Unit) -> tuple[Fraction, Fraction]:
    """The factor and then the offset that take a number in one unit to the other."""
    if source is target:
        return Fraction(1), Fraction(0)
    shift = source.offset - target.offset
    return (source / target).factor, shift / target.factor if shift else shift


def confuses_turns(first: Unit, second: Unit) -> bool:
    """Whether converting one rate to the other may be wrong by 2π."""
    if not first.dimension == second.dimension == (("s", -1),):
        return False
    # `1/s` beside `rad/s` is common and harmless; hertz, or turns, are not.
    low, high = sorted((first.periodic, second.periodic))
    return low <= Periodic.CYCLES < high and (low is Periodic.CYCLES or high is Periodic.TURNS)


def exponent_excess(powers: Iterable[Exponent]) -> str | None:
    for power in powers:
        if max(abs(power.numerator) // power.denominator, power.denominator) > limits.UNIT_EXPONENT:
            return f"a unit's exponents are limited to {limits.UNIT_EXPONENT:,}"
    return None


def excess(unit: Unit) -> str | None:
    """Which limit a unit is past, if any. Within them its size is a float, and quick to find."""
    powers = unit.plain.powers
    if problem := exponent_excess(power for _, power in powers):
        return problem
    decades = sum(
        power * (log10(atom.factor.numerator) - log10(atom.factor.denominator))
        for atom, power in powers
        if atom.factor != 1
    )
    if abs(decades) > limits.UNIT_DECADES:
        return f"a unit is limited to 10^±{limits.UNIT_DECADES} times the SI one"
    return None


def collect(powers: Iterable[tuple[K, Exponent]]) -> list[tuple[K, Exponent]]:
    """Adds up the exponents of equal keys, keeping their order and dropping zeros."""
    totals: dict[K, Exponent] = {}
    for key, power in powers:
        totals[key] = totals.get(key, 0) + power
    # Plain ints where possible: Fraction arithmetic is many times slower.
    return [
        (key, total.numerator if total.denominator == 1 else total)
        for key, total in totals.items()
        if total
    ]


def _raised(base: Fraction, exponent: Exponent) -> Fraction:
    whole, rest = divmod(exponent, 1)
    if not rest:
        return base ** int(whole)
    with localcontext(prec=40):
        decimal = Decimal(base.numerator) / base.denominator
        root = decimal ** (Decimal(rest.numerator) / rest.denominator)
    # Rounding off the last digits makes the roots of powers of ten exact.
    with localcontext(prec=30):
        return base ** int(whole) * Fraction(+root)
