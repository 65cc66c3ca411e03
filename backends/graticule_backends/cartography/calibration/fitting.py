"""Non-negative least squares, with what the data can and cannot tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtrit

from graticule_analysis.systems.partition import Partition
from graticule_backends.arrays import Reals

_CONFIDENCE = 0.95
_NEGLIGIBLE = 1e-6  # beside 1, among columns of length 1: counts may come rounded
_CORRELATED = 0.98


class Verdict(StrEnum):
    FITTED = "fitted"
    UNCERTAIN = "uncertain"  # its interval reaches zero
    INSEPARABLE = "inseparable"


class Equation(NamedTuple):
    """measured = known + the sum of each count times its cost"""

    counts: Mapping[str, float]
    measured: float
    known: float = 0.0

    def predicted(self, costs: Mapping[str, float]) -> float:
        return self.known + sum(count * costs.get(name, 0) for name, count in self.counts.items())


class Estimate(NamedTuple):
    value: float  # of an inseparable cost, one of many that fit equally well
    margin: float | None  # half of the confidence interval, if there is a run to spare
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Fit:
    estimates: Mapping[str, Estimate]
    inseparable: Sequence[Sequence[str]]  # in each set, a change to one can be made up by the rest
    correlated: Sequence[tuple[str, str, float]]
    spare_runs: int

    @property
    def values(self) -> dict[str, float]:
        return {name: each.value for name, each in self.estimates.items()}


def fit(equations: Sequence[Equation], held: Mapping[str, float]) -> Fit:
    """Errors are relative, so that a short run counts as much as a long one."""
    used = (name for each in equations for name, count in each.counts.items() if count)
    names = [name for name in dict.fromkeys(used) if name not in held]
    if not names:
        return Fit({}, [], [], len(equations))
    counts = np.array([[each.counts.get(name, 0.0) for name in names] for each in equations])
    measured = np.array([each.measured for each in equations])
    known = np.array([each.predicted(held) for each in equations])

    # Weights from the measurements alone would favour the runs that came out low.
    expected = measured
    for _ in range(3):
        weighted, wanted = counts / expected[:, None], (measured - known) / expected
        lengths = np.linalg.norm(weighted, axis=0)
        solution, misfit = nnls(weighted / lengths, wanted, maxiter=100 * len(names))
        predicted = known + counts @ (solution / lengths)
        expected = np.clip(predicted, measured / 2, measured * 2)

    _, strengths, directions = np.linalg.svd(weighted / lengths, full_matrices=False)
    seen = directions[strengths > _NEGLIGIBLE]
    blind = np.eye(len(names)) - seen.T @ seen
    spread = (seen.T / strengths[: len(seen)] ** 2) @ seen
    spare = len(equations) - len(seen)
    scale = stdtrit(spare, (1 + _CONFIDENCE) / 2) * misfit / np.sqrt(spare) if spare else None

    tangles = _tangles(blind)
    tangled, estimates = {index for tangle in tangles for index in tangle}, {}
    for index, name in enumerate(names):
        value, length = float(solution[index] / lengths[index]), lengths[index]
        margin = None if scale is None else float(scale * np.sqrt(spread[index, index]) / length)
        if index in tangled:
            estimates[name] = Estimate(value, None, Verdict.INSEPARABLE)
        else:
            is_clear = solution[index] > _NEGLIGIBLE and value > (margin or 0)
            verdict = Verdict.FITTED if is_clear else Verdict.UNCERTAIN
            estimates[name] = Estimate(value, margin, verdict)

    deviations = np.sqrt(np.diag(spread))
    correlations = spread / np.outer(deviations, deviations)
    correlated = [
        (names[one], names[other], float(correlations[one, other]))
        for one, other in np.argwhere(np.triu(abs(correlations) > _CORRELATED, 1))
        if tangled.isdisjoint((one, other))
    ]
    return Fit(estimates, [[names[index] for index in x] for x in tangles], correlated, spare)


def _tangles(blind: Reals) -> list[tuple[int, ...]]:
    """`blind` projects onto the changes of costs that no run would show."""
    tangled, rows = Partition(), abs(blind) > _NEGLIGIBLE
    for row in rows:
        tangled.join(np.flatnonzero(row).tolist())
    return tangled.sets(np.flatnonzero(rows.any(axis=0)).tolist())
