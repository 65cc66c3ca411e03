"""The types of values, and how a value of each is stored as a flat row of scalars."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property, reduce
from math import ceil, floor

from graticule_language import limits
from graticule_language.algebra.clifford import (
    REALS,
    SCALAR,
    Algebra,
    Blade,
    grade,
    in_storage_order,
)
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.formats import FLOAT64, INT32, Format, Integer, RealFormat, common, working
from graticule_language.places import Declaration
from graticule_language.units.unit import ONE, Unit

Number = float | int | bool


class Scalar(Enum):
    REAL = "real"
    INT = "int"
    BOOL = "bool"

    __hash__ = object.__hash__  # an Enum's own is a call in Python, and these are hashed often


Cell = Scalar | Format
"""What one stored scalar is. `Scalar.REAL` has the format that the target selects."""


def is_real(kind: object) -> bool:
    return kind is Scalar.REAL or isinstance(kind, RealFormat)


def is_int(kind: object) -> bool:
    return kind is Scalar.INT or isinstance(kind, Integer)


def cell_name(kind: Cell) -> str:
    """As the source spells its type."""
    return kind.value if isinstance(kind, Scalar) else kind.name


@dataclass(frozen=True, slots=True)
class Fact:
    """One equality of a `where` clause, or `versor(self)`.

    Each polynomial is zero. Its variables are blades, standing for the value's coefficients on
    them (ascending indices, in the value's own unit).
    """

    text: str
    polynomials: tuple[Polynomial, ...]
    is_versor: bool = False  # which in eight dimensions would take thousands of polynomials


VERSOR = Fact("versor(self)", (), is_versor=True)


@dataclass(frozen=True)
class Form:
    """Everything about a real or a multivector but its unit."""

    algebra: Algebra
    blades: tuple[Blade, ...]  # the possibly non-zero ones, in storage order
    spellings: tuple[str, ...] = ()  # of the blades, where the type lists them
    facts: tuple[Fact, ...] = ()
    fixed: tuple[tuple[Blade, Fraction], ...] = ()  # coefficients that a fact keeps out of storage
    alias: Declaration | None = None
    alias_unit: Unit = ONE  # the unit that the alias itself states

    @staticmethod
    def of(algebra: Algebra, blades: Iterable[Blade]) -> Form:
        return Form(algebra, in_storage_order(blades))

    def __hash__(self) -> int:
        return hash(self.blades)

    @property
    def is_real(self) -> bool:
        return self.blades in ((), (SCALAR,))

    @property
    def is_versor(self) -> bool:
        return VERSOR in self.facts

    @property
    def grades(self) -> tuple[int, ...]:
        return tuple(sorted({grade(blade) for blade in self.blades}))

    @cached_property
    def stored(self) -> tuple[tuple[Blade, int], ...]:
        """The stored coefficients: each one's blade, and -1 if it is stored negated."""
        if self.is_real and not self.fixed:
            return ((SCALAR, 1),)
        spelt = [self.algebra.parse_blade(spelling) for spelling in self.spellings]
        signs = dict(parsed for parsed in spelt if parsed)
        fixed = dict(self.fixed)
        return tuple((blade, signs.get(blade, 1)) for blade in self.blades if blade not in fixed)


REAL_FORM = Form(REALS, (SCALAR,))


@dataclass(frozen=True, slots=True)
class Bounds:
    """A declared range, in the type's unit."""

    low: float
    high: float
    inclusive: bool

    @property
    def whole(self) -> tuple[int, int]:
        """The least and the greatest whole number within it."""
        return ceil(self.low), floor(self.high) if self.inclusive else ceil(self.high) - 1


@dataclass(frozen=True, slots=True)
class Unknown:
    """The type of something already reported as wrong. It fits everywhere, silently."""


@dataclass(frozen=True, slots=True)
class Bool:
    pass


@dataclass(frozen=True, slots=True)
class Int:
    format: Integer | None = None
    bounds: Bounds | None = None


@dataclass(frozen=True, slots=True)
class Bare:
    """A number without a unit, that is `int` or `real` as its uses need. Saturation resolves it."""

    number: int
    whole: bool
    zero: bool


@dataclass(frozen=True, slots=True)
class Quantity:
    """A real or a multivector."""

    unit: Unit = ONE
    form: Form = REAL_FORM
    format: RealFormat | None = None  # only ever of a real
    bounds: Bounds | None = None
    generic: str | None = None  # the type parameter that this real stands in for

    def coefficient_unit(self, blade: Blade) -> Unit:
        """Where basis vectors have units, it is not that of the whole."""
        return self.unit / self.form.algebra.blade_unit(blade)


@dataclass(frozen=True, slots=True)
class Tuple:
    items: tuple[Type, ...]
    is_optional: bool = False  # `T?`: whether there is a value, then the value or zeros
    struct: Struct | None = None  # of which this is a tangent, and whose fields name the items


@dataclass(frozen=True, slots=True)
class Array:
    element: Type
    length: int
    spelling: str | None = None  # of a length that rests on a generic size


@dataclass(frozen=True, slots=True)
class Struct:
    declaration: Declaration
    names: tuple[str, ...]
    items: tuple[Type, ...]


class Direction(Enum):
    IN = "in"
    OUT = "out"


@dataclass(frozen=True, slots=True)
class Port:
    """A port or, without a direction, a channel; with a shape, an array of them."""

    direction: Direction | None
    token: Type
    shape: tuple[int, ...] = ()


Type = Unknown | Bool | Int | Bare | Quantity | Tuple | Array | Struct | Port

UNKNOWN = Unknown()
BOOL = Bool()
INT = Int()
REAL = Quantity()
NOTHING = Tuple(())


def mixed_reals(*formats: RealFormat | None) -> RealFormat | None:
    """The format in which reals are combined. None is `real`, which only float64 outranks."""
    if None in formats:
        return FLOAT64 if FLOAT64 in formats else None
    return reduce(common, filter(None, formats))


def mixed_ints(*formats: Integer | None) -> Integer | None:
    """The format of an int that may have any of these. None is `int`."""
    if len(set(formats)) == 1:
        return formats[0]
    wide = working(*(each or INT32 for each in formats))
    return None if wide == INT32 else wide


def optional(type_: Type) -> Tuple:
    """Of `NOTHING`, it is the type of `none`, which fits every optional type."""
    return Tuple((BOOL, type_), is_optional=True)


def as_record(type_: Type) -> Struct | None:
    """What has fields: a struct, or the tangent of one."""
    if isinstance(type_, Tuple) and type_.struct:
        return replace(type_.struct, items=type_.items)
    return type_ if isinstance(type_, Struct) else None


def leaves(type_: Type) -> Iterator[Type]:
    """The types that `type_` is made of, an array's element counted once."""
    match type_:
        case Tuple(items) | Struct(items=items):
            for item in items:
                yield from leaves(item)
        case Array(inner) | Port(token=inner):
            yield from leaves(inner)
        case _:
            yield type_


def named_formats(type_: Type) -> Iterator[Format]:
    """Those that it states, unlike a plain `int` or `real`."""
    return (x.format for x in leaves(type_) if isinstance(x, Int | Quantity) and x.format)


def map_leaves(type_: Type, change: Callable[[Type], Type]) -> Type:
    """Changes each leaf, but not a struct's fields, which its declaration settles."""
    match type_:
        case Tuple(items):
            return replace(type_, items=tuple(map_leaves(item, change) for item in items))
        case Array(element, length):
            return Array(map_leaves(element, change), length, type_.spelling)
        case Port():
            return replace(type_, token=map_leaves(type_.token, change))
    return change(type_)


def is_known(type_: Type) -> bool:
    return Unknown not in map(type, leaves(type_))


def is_plain_number(type_: Type) -> bool:
    """An int, or a real without a unit."""
    if isinstance(type_, Quantity):
        return type_.unit == ONE and type_.form.is_real
    return isinstance(type_, Int)


def has_format(type_: Type) -> bool:
    return any(isinstance(leaf, Int | Quantity) and leaf.format for leaf in leaves(type_))


def holds_array(type_: Type) -> bool:
    if isinstance(type_, Tuple | Struct):
        return any(map(holds_array, type_.items))
    return isinstance(type_, Array)


def scalar_count(type_: Type) -> int:
    match type_:
        case Quantity(form=form):
            return len(form.stored)
        case Tuple(items) | Struct(items=items):
            return sum(map(scalar_count, items))
        case Array(element, length):
            return scalar_count(element) * length
    return 1


def cell_of(type_: Type) -> Cell:
    """Of a bool or a number, or of each coefficient of a multivector."""
    match type_:
        case Bool():
            return Scalar.BOOL
        case Int(named):
            return Scalar.INT if named is None or named == INT32 else named
        case Quantity():
            return type_.format or Scalar.REAL
    raise ValueError(f"{type_} is not stored")


def scalars(type_: Type) -> tuple[Cell, ...]:
    """The row that stores a value: items and elements in order, each one's scalars together."""
    match type_:
        case Quantity(form=form):
            return (cell_of(type_),) * len(form.stored)
        case Tuple(items) | Struct(items=items):
            return tuple(scalar for item in items for scalar in scalars(item))
        case Array(element, length):
            return scalars(element) * length
    return (cell_of(type_),)


def oversize(type_: Type) -> str | None:
    """Which limit a type is past, if any. It stops early: shared parts can hide a huge tree."""
    pending = [(type_, 1, 0)]
    scalars_seen = parts_seen = 0
    while pending:
        part, copies, depth = pending.pop()
        parts_seen += 1
        match part:
            case Tuple(items) | Struct(items=items):
                pending.extend((item, copies, depth + 1) for item in items)
            case Array(element, length):
                pending.append((element, copies * length, depth + 1))
            case _:
                scalars_seen += copies * scalar_count(part)
        if depth > limits.TYPE_DEPTH or parts_seen > limits.TYPE_PARTS:
            return (
                f"a type is limited to {limits.TYPE_PARTS:,} parts, nested {limits.TYPE_DEPTH} deep"
            )
        if scalars_seen > limits.VALUE_SCALARS:
            return f"a value is limited to {limits.VALUE_SCALARS:,} numbers"
    return None
