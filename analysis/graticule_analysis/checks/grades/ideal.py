"""Writes a polynomial as a combination of others: division, and Buchberger's completion if needed.

Monomials are ordered by degree, and then a variable with a lower number is the greater.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heapify, heappop, heappush

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.grades import budgets
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational


@dataclass(slots=True)
class _Row:
    """A polynomial, and the multiples of the generators that have gone into it."""

    terms: dict[Monomial, Rational]
    origin: dict[tuple[int, Monomial], Rational]


class Ideal:
    def __init__(self, generators: Sequence[Polynomial], meter: Meter) -> None:
        self._meter = meter
        self._rows: list[tuple[Monomial, _Row]] = []
        self._by_first_variable: dict[Monomial, list[tuple[Monomial, _Row]]] = {}
        self._completion_steps = 0
        self._pairs: list[tuple[int, int, int, Monomial]] = []
        by_degree = sorted(enumerate(generators), key=lambda each: each[1].degree)
        for number, generator in by_degree:
            self._insert(_Row(dict(generator.terms), {(number, ()): 1}))

    @property
    def has_given_up(self) -> bool:
        return self._completion_steps > budgets.COMPLETION_STEPS

    def cofactors(self, goal: Polynomial, complete: bool = True) -> dict[int, Polynomial] | None:
        """The h for which goal = Σ h[i] · generators[i], or None if none are found.

        Without `complete`, only division is tried.
        """
        row = _Row(dict(goal.terms), {})
        self._reduce(row)
        while row.terms and complete and self._pairs and not self.has_given_up:
            before = self._meter.used
            if self._insert(self._next_overlap()):
                self._reduce(row)
            self._completion_steps += self._meter.used - before
        if row.terms:
            return None
        cofactors: dict[int, dict[Monomial, Rational]] = {}
        for (number, monomial), value in row.origin.items():
            if bits(value) > budgets.NUMBER_BITS:
                raise OutOfBudgetError
            if value:
                cofactors.setdefault(number, {})[monomial] = -value
        return {number: Polynomial(terms) for number, terms in sorted(cofactors.items())}

    def _insert(self, row: _Row) -> bool:
        self._reduce(row)
        if not row.terms:
            return False
        lead = min(row.terms, key=_rank)
        divisor = row.terms[lead]
        monic = _Row(
            {monomial: _divided(value, divisor) for monomial, value in row.terms.items()},
            {key: _divided(value, divisor) for key, value in row.origin.items() if value},
        )
        self._meter.spend(len(self._rows))
        for number, (other, _) in enumerate(self._rows):
            if not set(lead).isdisjoint(other):
                multiple = tuple(sorted((Counter(lead) | Counter(other)).elements()))
                heappush(self._pairs, (len(multiple), len(self._rows), number, multiple))
        self._rows.append((lead, monic))
        self._by_first_variable.setdefault(lead[:1], []).append((lead, monic))
        return True

    def _next_overlap(self) -> _Row:
        _, first, second, multiple = heappop(self._pairs)
        row = _Row({}, {})
        for number, sign in ((first, 1), (second, -1)):
            lead, source = self._rows[number]
            self._add(row, source, sign, _quotient(multiple, lead) or ())
        return row

    def _reduce(self, row: _Row) -> None:
        pending = [_rank(monomial) for monomial in row.terms]
        heapify(pending)
        while pending:
            _, monomial = heappop(pending)
            if monomial in row.terms and (found := self._divisor(monomial)):
                divisor, shift = found
                for added in self._add(row, divisor, -row.terms[monomial], shift):
                    heappush(pending, _rank(added))

    def _divisor(self, monomial: Monomial) -> tuple[_Row, Monomial] | None:
        for start in ((), *((variable,) for variable in dict.fromkeys(monomial))):
            candidates = self._by_first_variable.get(start, ())
            self._meter.spend(1 + len(candidates) // 2)
            for lead, row in candidates:
                if (shift := _quotient(monomial, lead)) is not None:
                    return row, shift
        return None

    def _add(self, row: _Row, source: _Row, factor: Rational, shift: Monomial) -> list[Monomial]:
        """Adds factor · shift · source to the row, and returns the monomials new to it."""
        self._meter.spend((len(source.terms) + len(source.origin)) * weight(factor))
        added = []
        for monomial, value in source.terms.items():
            shifted = tuple(sorted(monomial + shift))
            if shifted not in row.terms:
                added.append(shifted)
            if total := row.terms.pop(shifted, 0) + factor * value:
                row.terms[shifted] = total
        for (number, monomial), value in source.origin.items():
            key = (number, tuple(sorted(monomial + shift)))
            row.origin[key] = row.origin.get(key, 0) + factor * value
        return added


def bits(value: Rational) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def weight(value: Rational) -> int:
    """What arithmetic with this number costs, against a small integer."""
    return (1 if value.denominator == 1 else 6) + bits(value) // 128


def simplest(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


def _divided(value: Rational, divisor: Rational) -> Rational:
    if bits(value) > budgets.NUMBER_BITS:
        raise OutOfBudgetError
    return simplest(value if divisor == 1 else Fraction(value, divisor))


def _rank(monomial: Monomial) -> tuple[int, Monomial]:
    return -len(monomial), monomial


def _quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for variable in divisor:
        if variable not in rest:
            return None
        rest.remove(variable)
    return tuple(rest)
