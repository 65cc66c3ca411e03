"""One step of linear equations, solved exactly."""

import math
from dataclasses import dataclass

import numpy as np

from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.spiking.values import Neurons, compact, repeated
from graticule_language.diagnostics import Code

_SMALL_NORM = 0.125
_TERMS = 11  # the next is below a unit in the last place, for a matrix of that norm


@dataclass(frozen=True, slots=True)
class Propagator:
    """State i becomes `offsets[i] + sum(factors[i][j] * state[j])`, each an array of neurons.

    As in Brian2, a refractory neuron takes the same step, but keeps its frozen states.
    """

    factors: tuple[tuple[Reals, ...], ...]
    offsets: tuple[Reals, ...]


def propagator(neurons: Neurons, step: float) -> Propagator | None:
    """None if the equations are not linear. Raises ProgramError."""
    population = neurons.population
    rows = population.model.linear
    if rows is None:
        return None
    # The constant terms are a last column, for a state that is always 1.
    cells = [[compact(neurons.value(x)) for x in (*row.factors, row.constant)] for row in rows]
    count = max((len(cell) for row in cells for cell in row), default=1)
    system = np.zeros((count, len(rows) + 1, len(rows) + 1))
    with np.errstate(all="ignore"):
        for i, row in enumerate(cells):
            for j, cell in enumerate(row):
                system[:, i, j] = cell * step
        solved = _exponential(system)
    if not np.isfinite(solved).all():
        neuron = int(np.argmin(np.isfinite(solved).all(axis=(1, 2))))
        message = f"the equations of `{population.name}[{neuron}]` have no finite solution"
        hint = "look for a parameter that is zero and divides, or a time constant below zero"
        fail(Code.OVERFLOW, population.place, message, hint)
    table = [
        [repeated(_shared(cell), population.size) for cell in row]
        for row in solved.transpose(1, 2, 0)[:-1]
    ]
    return Propagator(tuple(tuple(row[:-1]) for row in table), tuple(row[-1] for row in table))


def _shared(values: Reals) -> Reals:
    return values[:1] if (values == values[0]).all() else values.copy()


def _exponential(matrices: Reals) -> Reals:
    """By scaling and squaring, with the identity kept apart.

    SI units put factors such as 1e10 beside 1, and the many squarings that this takes would
    otherwise lose the small ones. Zeros stay zeros, and equal time constants are no special case.
    """
    norms = np.abs(matrices).sum(axis=2) / _SMALL_NORM
    squarings = max(0, math.frexp(norms.max(initial=0, where=np.isfinite(norms)))[1])
    scaled, identity = np.ldexp(matrices, -squarings), np.eye(matrices.shape[1])
    excess: Reals = np.zeros_like(scaled)
    for term in range(_TERMS, 0, -1):
        excess = scaled @ (identity + excess) / term
    for _ in range(squarings):
        excess = 2 * excess + excess @ excess
    return excess + identity
