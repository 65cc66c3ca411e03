"""Chooses the cheapest way found to compute a problem's goal.

The formula as written, product by product, is always a candidate, so the answer is never worse.
Budgets count terms, not time, so the answer is the same on every machine.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.ir.geometric.optimiser.circuit import Circuit, circuit_of
from graticule_analysis.ir.geometric.optimiser.factoring import (
    factor_variables,
    scale_variables,
    share_sums,
)
from graticule_analysis.ir.geometric.optimiser.problem import Problem
from graticule_analysis.ir.geometric.optimiser.rewrites import neighbours, with_differences
from graticule_analysis.ir.geometric.optimiser.stages import Expander, Stager, Stages
from graticule_language.algebra.clifford import Blade
from graticule_language.query import Database, query

_EXPANDED_TERMS = 30_000
_REWRITTEN_TERMS = 20_000
_REWRITES_TRIED = 64
_COMPARED_PAIRS = 60_000
# Factoring seldom removes more than this share of a form's operations.
_FACTORING_GAIN = 4


@query
def as_written(db: Database, problem: Problem) -> Circuit:
    return circuit_of(Stager(problem, {}).stages(problem.goal))


@query
def possible_blades(db: Database, problem: Problem) -> tuple[Blade, ...]:
    """Those on which the goal's coefficient is not seen to cancel."""
    return tuple(Stager(problem, {}).stages(problem.goal).outputs)


@query
def cheapest(db: Database, problem: Problem) -> Circuit:
    expanded, expander = [], Expander(problem)
    expander.meter = Meter(_EXPANDED_TERMS, db.checkpoint)
    with suppress(OutOfBudgetError):
        expanded.append(expander.stages(problem.goal))
    staged = _best_staging(db, problem, Stager(problem, expander.values))
    best = circuit_of(staged)
    forms = [staged, *(form for form in expanded if form.outputs != staged.outputs)]
    # Ties go to the earliest, since staged forms cancel least and so round best.
    for form in forms:
        plain = best if form is staged else circuit_of(form)
        if plain.cost[0] < _FACTORING_GAIN * best.cost[0]:
            best = min(best, plain, key=_cost)
            for factored in _factorings(form):
                db.checkpoint()
                best = min(best, circuit_of(factored), key=_cost)
    return min(best, as_written(db, problem), key=_cost)


def _best_staging(db: Database, problem: Problem, stager: Stager) -> Stages:
    """Descends from the written formula, one rewrite at a time."""
    goal = problem.goal
    relative = replace(goal, formula=with_differences(goal.formula, Expander(problem)))
    costs = {each: circuit_of(stager.stages(each)).cost for each in (relative, goal)}
    stager.meter = Meter(_REWRITTEN_TERMS, db.checkpoint)
    explored = None
    with suppress(OutOfBudgetError):
        while (best := min(costs, key=costs.__getitem__)) != explored:
            explored = best
            for formula in neighbours(best.formula):
                db.checkpoint()
                other = replace(best, formula=formula)
                if other not in costs and len(costs) < _REWRITES_TRIED:
                    costs[other] = circuit_of(stager.stages(other)).cost
    return stager.stages(min(costs, key=costs.__getitem__))


def _factorings(form: Stages) -> Iterator[Stages]:
    shared = share_sums(form, _COMPARED_PAIRS)
    yield shared
    yield factor_variables(shared)
    yield factor_variables(form)
    yield scale_variables(form)


def _cost(circuit: Circuit) -> tuple[int, int]:
    return circuit.cost
