"""Shortens polynomials by adding multiples of others that are known to be zero."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from graticule_analysis.ir.geometric.optimiser.terms import Terms, ratio, times, without
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational


class _Multiple(NamedTuple):
    fact: int
    monomial: Monomial
    weight: Rational


class Facts:
    """A Gröbner normal form is unique but often longer, so this descends on length instead."""

    def __init__(self, facts: Sequence[Polynomial]) -> None:
        self._facts = facts
        self._containing: defaultdict[Monomial, list[int]] = defaultdict(list)
        for number, fact in enumerate(facts):
            for monomial in filter(None, fact.terms):
                self._containing[monomial].append(number)
        self._degrees = sorted({len(monomial) for monomial in self._containing})

    def shorten(self, polynomial: Polynomial) -> Polynomial:
        if not self._facts:
            return polynomial
        terms = dict(polynomial.terms)
        while useful := self._useful_multiples(terms):
            for multiple in useful:
                if self._saving(terms, multiple) > 0:
                    self._subtract(terms, multiple)
        return Polynomial(terms)

    def _useful_multiples(self, terms: Terms) -> list[_Multiple]:
        """The best first. Among equals, those that remove the earliest variables."""
        distinct = dict.fromkeys(self._cancelling(terms))
        savings = {multiple: self._saving(terms, multiple) for multiple in distinct}
        useful = [multiple for multiple, saving in savings.items() if saving > 0]
        return sorted(useful, key=lambda multiple: -savings[multiple])

    def _cancelling(self, terms: Terms) -> Iterator[_Multiple]:
        for monomial, coefficient in sorted(terms.items()):
            for degree in self._degrees:
                for divisor in combinations(monomial, degree):
                    for number in self._containing.get(divisor, ()):
                        weight = ratio(coefficient, self._facts[number].terms[divisor])
                        yield _Multiple(number, without(monomial, divisor), weight)

    def _saving(self, terms: Terms, multiple: _Multiple) -> int:
        """In operations, were each term computed by itself."""
        saving = 0
        for monomial, coefficient in self._terms_of(multiple):
            if monomial not in terms:
                saving -= 1 + len(monomial)
            elif terms[monomial] == coefficient:
                saving += 1 + len(monomial)
        return saving

    def _subtract(self, terms: Terms, multiple: _Multiple) -> None:
        for monomial, coefficient in self._terms_of(multiple):
            if rest := terms.pop(monomial, 0) - coefficient:
                terms[monomial] = rest

    def _terms_of(self, multiple: _Multiple) -> Iterator[tuple[Monomial, Rational]]:
        for monomial, coefficient in self._facts[multiple.fact].terms.items():
            yield times(monomial, multiple.monomial), coefficient * multiple.weight
