"""What the optimiser is asked: a formula over operands, as plain data that can key a cache."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from graticule_language.algebra.clifford import Algebra, Blade, Product
from graticule_language.algebra.polynomial import Polynomial, Rational


@dataclass(frozen=True, slots=True)
class Operand:
    """Each coefficient is a constant, or a multiple of one of the problem's inputs."""

    coefficients: tuple[tuple[Blade, Polynomial], ...]


@dataclass(frozen=True, slots=True)
class Times:
    product: Product
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Sum:
    addends: tuple[tuple[Rational, Formula], ...]  # each with its weight


Formula = Operand | Times | Sum


@dataclass(frozen=True, slots=True)
class Goal:
    formula: Formula
    blades: tuple[Blade, ...] | None  # the wanted ones, or None for all


@dataclass(frozen=True)
class Problem:
    """The inputs are the variables from 0, and each fact is a polynomial in them that is zero."""

    algebra: Algebra
    goal: Goal
    facts: tuple[Polynomial, ...] = ()

    @cached_property
    def input_count(self) -> int:
        return 1 + max(inputs_of(self.goal.formula), default=-1)


def inputs_of(formula: Formula) -> frozenset[int]:
    match formula:
        case Operand(coefficients):
            return frozenset(number for _, value in coefficients for number in value.variables)
        case Times(_, left, right):
            return inputs_of(left) | inputs_of(right)
        case Sum(addends):
            return frozenset(number for _, addend in addends for number in inputs_of(addend))


def from_left(product: Product, factors: Sequence[Formula]) -> Formula:
    total = factors[0]
    for factor in factors[1:]:
        total = Times(product, total, factor)
    return total


def from_right(product: Product, factors: Sequence[Formula]) -> Formula:
    total = factors[-1]
    for factor in reversed(factors[:-1]):
        total = Times(product, factor, total)
    return total


def table_entries(
    algebra: Algebra,
    product: Product,
    lefts: Collection[Blade],
    rights: Collection[Blade],
    wanted: Collection[Blade] | None,
) -> Iterator[tuple[Blade, Blade, Blade, int]]:
    """The entries (left, right, result, sign) of a Cayley table that fall on wanted blades."""
    if wanted is None:
        yield from algebra.table(product, lefts, rights)
        return
    # One factor and the result settle the other factor, but for the vectors of a null pair.
    complement = algebra.pseudoscalar if product is Product.REGRESSIVE else 0
    present, results = set(rights), set(wanted)
    differences = {
        blade ^ complement ^ pair for blade in results for pair in (0, algebra.null_pair)
    }
    for left in lefts:
        if len(differences) < len(present):
            partners = sorted(present.intersection(left ^ blade for blade in differences))
        else:
            partners = [right for right in rights if left ^ right in differences]
        yield from (
            each for each in algebra.table(product, (left,), partners) if each[2] in results
        )
