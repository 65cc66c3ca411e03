"""Rewrites polynomials to share work. Any of these can also lose, so the caller counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from graticule_analysis.ir.geometric.optimiser.stages import Names, Stages
from graticule_analysis.ir.geometric.optimiser.terms import (
    Terms,
    magnitude,
    ratio,
    split_common,
    times,
    without,
)
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational


class _Binomial(NamedTuple):
    """first + weight * second"""

    first: Monomial
    second: Monomial
    weight: Rational


class _Draft:
    """The polynomials that the outputs need, open to change."""

    def __init__(self, stages: Stages) -> None:
        self._input_count = stages.input_count
        self._outputs = {key: dict(value.terms) for key, value in stages.outputs.items()}
        self._definitions: dict[int, Terms] = {}
        self.polynomials = list(self._outputs.values())
        for terms in self.polynomials:  # which grows meanwhile
            for variable in sorted({number for monomial in terms for number in monomial}):
                if variable in stages.definitions and variable not in self._definitions:
                    self._add(variable, dict(stages.definitions[variable].terms))
        self.next_variable = 1 + max(self._definitions, default=stages.input_count - 1)

    def define(self, terms: Terms) -> int:
        self._add(self.next_variable, terms)
        self.next_variable += 1
        return self.next_variable - 1

    def finish(self) -> Stages:
        return Stages(
            self._input_count,
            {variable: Polynomial(terms) for variable, terms in self._definitions.items()},
            {key: Polynomial(terms) for key, terms in self._outputs.items()},
        )

    def _add(self, variable: int, terms: Terms) -> None:
        self._definitions[variable] = terms
        self.polynomials.append(terms)


def share_sums(stages: Stages, work: int) -> Stages:
    """Names the sums of two terms that occur most often, times anything, until none recurs.

    It stops before it has compared more pairs of terms than `work`.
    """
    draft = _Draft(stages)
    while (work := work - sum(len(terms) ** 2 // 2 for terms in draft.polynomials)) > 0:
        uses = _binomials(draft.polynomials)
        most = max(map(len, uses.values()), default=0)
        named = [_name_sum(draft, sum_, at) for sum_, at in uses.items() if len(at) == most > 1]
        if not any(named):
            break
    return draft.finish()


def _binomials(polynomials: list[Terms]) -> dict[_Binomial, list[tuple[Terms, Monomial]]]:
    """Each sum of two terms, with the polynomials that hold it and what it is multiplied by."""
    uses = defaultdict(list)
    for terms in polynomials:
        for (left, left_weight), (right, right_weight) in combinations(terms.items(), 2):
            common, first, second = split_common(left, right)
            if first < second:
                binomial = _Binomial(first, second, ratio(right_weight, left_weight))
            else:
                binomial = _Binomial(second, first, ratio(left_weight, right_weight))
            uses[binomial].append((terms, common))
    return uses


def _name_sum(draft: _Draft, binomial: _Binomial, uses: list[tuple[Terms, Monomial]]) -> bool:
    """Does nothing if its uses overlap, or an earlier sum has taken one of their terms."""
    parts = (binomial.first, binomial.second)
    taken = [(terms, times(common, part)) for terms, common in uses for part in parts]
    free = {(id(terms), monomial) for terms, monomial in taken if monomial in terms}
    if len(free) < len(taken):
        return False
    variable = draft.define({binomial.first: 1, binomial.second: binomial.weight})
    for terms, common in uses:
        del terms[times(common, binomial.second)]
        terms[(*common, variable)] = terms.pop(times(common, binomial.first))
    return True


def factor_variables(stages: Stages) -> Stages:
    """Horner's rule: takes the commonest variable out of each polynomial, again and again."""
    draft = _Draft(stages)
    names = Names(draft.next_variable)

    def factored(terms: Terms) -> Terms:
        rest, parts = dict(terms), []
        while (variable := _commonest(iter(rest))) is not None:
            multiples = [monomial for monomial in rest if variable in monomial]
            quotient = {without(key, (variable,)): rest.pop(key) for key in multiples}
            parts.append(names.name(Polynomial(factored(quotient))) * Polynomial.variable(variable))
        return dict(Polynomial.sum((*parts, Polynomial(rest))).terms)

    for terms in draft.polynomials:
        shorter = factored(terms)
        terms.clear()
        terms.update(shorter)
    for definition in names.definitions.values():
        draft.define(dict(definition.terms))
    return draft.finish()


def scale_variables(stages: Stages) -> Stages:
    """Applies a weight that many terms share to a few variables, instead of to every sum."""
    draft = _Draft(stages)
    weighted: defaultdict[Rational, list[tuple[Terms, Monomial]]] = defaultdict(list)
    for terms in draft.polynomials:
        for monomial, weight in terms.items():
            if abs(weight) != 1:
                weighted[magnitude(weight)].append((terms, monomial))
    for weight, uses in weighted.items():
        while (variable := _commonest(monomial for _, monomial in uses)) is not None:
            scaled = draft.define({(variable,): weight})
            for terms, monomial in uses:
                if variable in monomial:
                    sign = ratio(terms.pop(monomial), weight)
                    terms[(*without(monomial, (variable,)), scaled)] = sign
            uses = [(terms, monomial) for terms, monomial in uses if variable not in monomial]
    return draft.finish()


def _commonest(monomials: Iterator[Monomial]) -> int | None:
    """The variable in the most monomials, if it is in more than one."""
    counts = Counter(variable for monomial in monomials for variable in dict.fromkeys(monomial))
    return next((variable for variable, count in counts.most_common(1) if count > 1), None)
