"""Sparse polynomials over the rationals, in numbered variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")

Rational = int | Fraction
Monomial = tuple[int, ...]
"""Variables in ascending order, each repeated to its power."""


class Polynomial:
    """Immutable and hashable. The zero polynomial is falsy."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Mapping[Monomial, Rational]) -> None:
        self.terms: Mapping[Monomial, Rational] = {
            monomial: coefficient for monomial, coefficient in terms.items() if coefficient
        }
        self._hash: int | None = None

    @staticmethod
    def constant(value: Rational) -> Polynomial:
        return Polynomial({(): value.numerator if value.denominator == 1 else value})

    @staticmethod
    def variable(number: int) -> Polynomial:
        return Polynomial({(number,): 1})

    @staticmethod
    def sum(addends: Iterable[Polynomial]) -> Polynomial:
        terms: dict[Monomial, Rational] = {}
        for addend in addends:
            for monomial, coefficient in addend.terms.items():
                terms[monomial] = terms.get(monomial, 0) + coefficient
        return Polynomial(terms)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __repr__(self) -> str:
        return f"Polynomial({self.terms})"

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.sum((self, other))

    def __neg__(self) -> Polynomial:
        return self.scaled(-1)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        terms: dict[Monomial, Rational] = {}
        for left, left_coefficient in self.terms.items():
            for right, right_coefficient in other.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + left_coefficient * right_coefficient
        return Polynomial(terms)

    def scaled(self, factor: Rational) -> Polynomial:
        return Polynomial({monomial: value * factor for monomial, value in self.terms.items()})

    def substitute(self, replacement: Callable[[int], Polynomial]) -> Polynomial:
        def expand(monomial: Monomial, coefficient: Rational) -> Polynomial:
            product = Polynomial.constant(coefficient)
            for number in monomial:
                product *= replacement(number)
            return product

        return Polynomial.sum(expand(*term) for term in self.terms.items())

    def terms_at(self, values: Mapping[int, T]) -> Iterator[tuple[Rational, list[T]]]:
        """Each coefficient, with the values that it multiplies. A variable without one is zero."""
        for monomial, coefficient in self.terms.items():
            if all(number in values for number in monomial):
                yield coefficient, [values[number] for number in monomial]

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def variables(self) -> frozenset[int]:
        return frozenset(number for monomial in self.terms for number in monomial)
