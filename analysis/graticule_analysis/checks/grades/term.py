"""Symbolic values: polynomial steps over symbols and a few functions."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, TypeVar

from graticule_language.algebra.clifford import SCALAR, Algebra, Blade, Product, reverse_sign
from graticule_language.algebra.polynomial import Polynomial, Rational
from graticule_language.query import Database, query
from graticule_language.types import Form

T = TypeVar("T")

Blades = frozenset[Blade]
Equations = tuple[Polynomial, ...]
"""Polynomials in one value's coefficients, numbered by blade, that are all zero."""

NO_BLADES: Blades = frozenset()
ONLY_SCALAR: Blades = frozenset({SCALAR})
ANY_POSITION = "any position"  # the key of the index that stands for every element at once


class Op(IntEnum):
    """What a term is. The comments say what its `data` holds."""

    CONSTANT = auto()  # (blade, value) pairs
    SUM = auto()
    LINEAR = auto()  # (source blade, target blade, factor) triples
    PRODUCT = auto()  # a Table
    ASCRIBED = auto()

    # Functions of one real.
    RECIPROCAL = auto()
    ROOT = auto()
    ABSOLUTE = auto()
    COSINE = auto()
    SINE = auto()  # its operand is the cosine of the same angle
    LOGARITHM = auto()
    POWER = auto()  # the exponent

    EXPONENTIAL = auto()
    OPAQUE = auto()  # the name of a function of which only blades and equations are known
    SYMBOL = auto()  # its key
    CHOICE = auto()  # its key
    RECURRENCE = auto()  # its key; the operand is the initial value

    # Aggregates. A choice, a recurrence or an ascription may be one too.
    RECORD = auto()  # the key and type of a symbol that has items
    PACK = auto()
    UNIFORM = auto()  # its key
    UPDATED = auto()  # the position


POLYNOMIAL_OPS = frozenset({Op.CONSTANT, Op.SUM, Op.LINEAR, Op.PRODUCT, Op.ASCRIBED})


@dataclass(eq=False, slots=True, repr=False)
class Term:
    """Equal terms are one object. A term is complete before anything else sees it."""

    op: Op
    operands: tuple[Term, ...]
    data: Any
    algebra: Algebra
    blades: Blades
    given: Equations  # what is assumed of it
    age: int  # greater than its operands'
    is_versor: bool = False  # which is assumed too
    promise: Promise | None = None

    @property
    def is_real(self) -> bool:
        return self.blades <= ONLY_SCALAR


def blades_of(form: Form) -> Blades:
    """Those that a value of this form may have."""
    return ONLY_SCALAR if form.is_real else frozenset(form.blades)


@dataclass(frozen=True, slots=True)
class Promise:
    """What a function's value has if its operand turns out to satisfy the premise.

    That may be known only once a loop's invariants are.
    """

    premise: Equations
    conclusion: Equations


@dataclass(frozen=True, eq=False, slots=True)
class Table:
    entries: tuple[tuple[Blade, Blade, Blade, int], ...]  # left, right, result, sign
    results: Blades
    kind: Product | None

    @staticmethod
    def of(
        entries: Iterable[tuple[Blade, Blade, Blade, int]], kind: Product | None = None
    ) -> Table:
        listed = tuple(entries)
        return Table(listed, frozenset(entry[2] for entry in listed), kind)


REAL_TABLE = Table.of([(SCALAR, SCALAR, SCALAR, 1)])


@query
def product_table(
    db: Database, algebra: Algebra, kind: Product, lefts: Blades, rights: Blades
) -> Table:
    return Table.of(algebra.table(kind, sorted(lefts), sorted(rights)), kind)


@query
def squared_norm_table(db: Database, algebra: Algebra, blades: Blades) -> Table:
    """The scalar part of `x * ~x`, as a product of `x` with itself."""
    return Table.of(
        (blade, partner, SCALAR, sign * reverse_sign(blade))
        for blade in sorted(blades)
        if (partner := algebra.partner(blade)) in blades
        for *_, sign in algebra.table(Product.INNER, [blade], [partner])
    )


Summands = dict[Blade, list[tuple[Rational, tuple[T, ...]]]]
"""For each blade, what adds up to its coefficient: a number times some operand coefficients."""


def summands(
    op: Op, data: Any, operands: Sequence[Mapping[Blade, T]], wanted: Container[Blade]
) -> Summands[T]:
    """The meaning of a polynomial step, whatever its coefficients are made of."""
    parts: Summands[T] = {}
    for blade, factor, values in _contributions(op, data, operands):
        if blade in wanted:
            parts.setdefault(blade, []).append((factor, values))
    return parts


def _contributions(
    op: Op, data: Any, operands: Sequence[Mapping[Blade, T]]
) -> Iterator[tuple[Blade, Rational, tuple[T, ...]]]:
    match op:
        case Op.CONSTANT:
            return ((blade, value, ()) for blade, value in data)
        case Op.LINEAR:
            (only,) = operands
            return ((to, factor, (only[of],)) for of, to, factor in data if of in only)
        case Op.PRODUCT:
            lefts, rights = operands
            return (
                (result, sign, (lefts[left], rights[right]))
                for left, right, result, sign in data.entries
                if left in lefts and right in rights
            )
    return ((blade, 1, (value,)) for operand in operands for blade, value in operand.items())


def operands_first(
    root: Term, operands: Callable[[Term], Iterable[Term]], done: Container[Term] = ()
) -> list[Term]:
    """`root` and what it is made of, each once. Terms can be too deep for recursion."""
    ordered: list[Term] = []
    seen = {root}
    stack = [] if root in done else [(root, iter(operands(root)))]
    while stack:
        for operand in stack[-1][1]:
            if operand not in seen and operand not in done:
                seen.add(operand)
                stack.append((operand, iter(operands(operand))))
                break
        else:
            ordered.append(stack.pop()[0])
    return ordered
