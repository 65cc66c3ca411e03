"""Turns formulas into polynomials: expanded in the inputs, or staged through named values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.budget import Meter
from graticule_analysis.ir.geometric.optimiser.facts import Facts
from graticule_analysis.ir.geometric.optimiser.problem import (
    Formula,
    Goal,
    Operand,
    Problem,
    Sum,
    Times,
    table_entries,
)
from graticule_analysis.ir.geometric.optimiser.terms import Terms, is_simple, ratio, times
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Polynomial

Coefficients = Mapping[Blade, Polynomial]


@dataclass(frozen=True, slots=True)
class Stages:
    """Polynomials in the inputs and in the defined variables. Definitions form no cycle."""

    input_count: int
    definitions: Mapping[int, Polynomial]
    outputs: Coefficients


class Names:
    """Gives polynomials variables, one for all the multiples of each."""

    def __init__(self, first: int) -> None:
        self.definitions: dict[int, Polynomial] = {}
        self._first = first
        self._variables: dict[Polynomial, int] = {}

    def name(self, polynomial: Polynomial) -> Polynomial:
        """One term that equals it. A common factor stays outside, to merge with later ones."""
        if is_simple(polynomial):
            return polynomial
        factor = polynomial.terms[min(polynomial.terms)]
        if any(abs(coefficient) != abs(factor) for coefficient in polynomial.terms.values()):
            factor = 1 if factor > 0 else -1
        plain = Polynomial({key: ratio(value, factor) for key, value in polynomial.terms.items()})
        if plain not in self._variables:
            variable = self._variables[plain] = self._first + len(self.definitions)
            self.definitions[variable] = plain
        return Polynomial({(self._variables[plain],): factor})


class Expander:
    """Multiplies everything out, so that all that can cancel does."""

    def __init__(self, problem: Problem) -> None:
        self.meter: Meter | None = None  # of products of two terms
        self.values: dict[Goal, Coefficients] = {}
        self._problem = problem
        self._facts = Facts(problem.facts)
        self._names = Names(problem.input_count)

    def stages(self, goal: Goal) -> Stages:
        return Stages(self._problem.input_count, self._names.definitions, self.value(goal))

    def value(self, goal: Goal) -> Coefficients:
        """The coefficients that do not cancel."""
        if goal not in self.values:
            found = self._evaluate(goal)
            self.values[goal] = {blade: found[blade] for blade in sorted(found) if found[blade]}
        return self.values[goal]

    def _evaluate(self, goal: Goal) -> Coefficients:
        wanted = goal.blades
        match goal.formula:
            case Operand(coefficients):
                kept = None if wanted is None else set(wanted)
                return {b: value for b, value in coefficients if kept is None or b in kept}
            case Times() as product:
                return self._product(product, wanted)
            case Sum(addends):
                parts: defaultdict[Blade, list[Polynomial]] = defaultdict(list)
                for weight, addend in addends:
                    for blade, value in self.value(Goal(addend, wanted)).items():
                        parts[blade].append(value.scaled(weight))
                return {b: self._facts.shorten(Polynomial.sum(part)) for b, part in parts.items()}

    def _product(self, formula: Times, wanted: Sequence[Blade] | None) -> Coefficients:
        left, right = self._factor(formula.left), self._factor(formula.right)
        entries = list(table_entries(self._problem.algebra, formula.product, left, right, wanted))
        if self.meter:
            self.meter.spend(sum(len(left[a].terms) * len(right[b].terms) for a, b, *_ in entries))
        totals: defaultdict[Blade, Terms] = defaultdict(dict)
        for first, second, blade, sign in entries:
            total = totals[blade]
            for monomial, weight in left[first].terms.items():
                for other, other_weight in right[second].terms.items():
                    key = times(monomial, other)
                    total[key] = total.get(key, 0) + sign * weight * other_weight
        return {blade: self._facts.shorten(Polynomial(total)) for blade, total in totals.items()}

    def _factor(self, formula: Formula) -> Coefficients:
        return self.value(Goal(formula, None))


class Stager(Expander):
    """Names the coefficients of each factor, so that a product costs only its table.

    Naming hides what would cancel later, so it is told what expanding has found.
    """

    def __init__(self, problem: Problem, expanded: Mapping[Goal, Coefficients]) -> None:
        super().__init__(problem)
        self._expanded = expanded

    def stages(self, goal: Goal) -> Stages:
        """The goal must have the value of the problem's own."""
        outputs = self._with_findings(self.value(goal), self._problem.goal)
        return Stages(self._problem.input_count, self._names.definitions, outputs)

    def _factor(self, formula: Formula) -> Coefficients:
        goal = Goal(formula, None)
        coefficients = self._with_findings(self.value(goal), goal)
        return {blade: self._names.name(value) for blade, value in coefficients.items()}

    def _with_findings(self, staged: Coefficients, goal: Goal) -> Coefficients:
        expanded = self._expanded.get(goal)
        if expanded is None:
            return staged
        return {
            blade: value if is_simple(value) else staged[blade]
            for blade, value in expanded.items()
            if blade in staged
        }
