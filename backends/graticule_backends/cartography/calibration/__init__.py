"""Fits a chip's costs to measured runs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from graticule_analysis.costs import TICKS_A_SECOND, ticks
from graticule_backends.cartography.calibration.counts import COSTS, Counted, Simulated
from graticule_backends.cartography.calibration.fitting import Equation, Fit, Verdict, fit

OVERHEAD = "overhead"
_MOST_ROUNDS = 8
_SETTLED = 1e-4

Figures = Callable[[Mapping[str, float]], Mapping[str, float]]
"""Every cost of the chip if it stated these, since some defaults follow others."""


class Run(NamedTuple):
    line: int
    measured: Mapping[str, float]
    work: Counted | Simulated


class Residual(NamedTuple):
    """Errors as shares of what was measured; a positive one was predicted too high."""

    by_line: Mapping[int, float]

    @property
    def rms(self) -> float:
        return sqrt(fmean(error**2 for error in self.by_line.values()))

    @property
    def worst(self) -> tuple[int, float]:
        return max(self.by_line.items(), key=lambda item: abs(item[1]))


@dataclass(frozen=True, slots=True)
class Calibration:
    """Of one measure."""

    measure: str
    fit: Fit
    kept: Mapping[str, float]  # the costs for the chip: those fitted, and those held
    before: Residual
    best: Residual  # with every estimate, sure or not
    after: Residual  # with only what is kept
    is_settled: bool


def calibrate(
    runs: Sequence[Run],
    figures: Figures,
    held: Collection[str] = (),
    has_overhead: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> list[Calibration]:
    """Time is fitted first, since a simulated run's energy depends on how long it takes."""
    kept: dict[str, float] = {}
    found = []
    for measure in COSTS:
        if chosen := [run for run in runs if measure in run.measured]:
            found.append(_Fitter(measure, chosen, has_overhead, progress).fit(figures, kept, held))
            kept |= found[-1].kept
    return found


@dataclass(frozen=True, slots=True)
class _Fitter:
    measure: str
    runs: Sequence[Run]
    has_overhead: bool
    progress: Callable[[str], None]

    def fit(
        self, figures: Figures, earlier: Mapping[str, float], held: Collection[str]
    ) -> Calibration:
        present = figures(earlier)
        fixed = {name: present[name] for name in COSTS[self.measure].values() if name in held}
        # A critical path depends on the costs, so the two are found in turn.
        costs = self._untied(present)
        tried: list[tuple[float, Fit]] = []
        for _ in range(_MOST_ROUNDS):
            found = fit(self._equations(costs), fixed)
            costs = self._untied({**present, **found.values})
            error = self._residual(costs).rms
            is_settled = self._is_linear or any(abs(error - x) < _SETTLED for x, _ in tried)
            tried.append((error, found))
            if is_settled:
                break
        _, best = min(reversed(tried), key=lambda each: round(each[0] / _SETTLED))
        sure = {n: x.value for n, x in best.estimates.items() if x.verdict is Verdict.FITTED}
        trials = present, {**present, **best.values}, figures({**earlier, **fixed, **sure})
        kept = {name: value for name, value in {**fixed, **sure}.items() if name != OVERHEAD}
        before, fitted, after = map(self._residual, trials)
        return Calibration(self.measure, best, kept, before, fitted, after, is_settled)

    @property
    def _is_linear(self) -> bool:
        return self.measure != "time" or all(isinstance(run.work, Counted) for run in self.runs)

    def _untied(self, costs: Mapping[str, float]) -> Mapping[str, float]:
        """Round figures make several paths equally long, and a nudge would count them all."""
        if self._is_linear:
            return costs
        times = {
            name: (ticks(costs[name] * (1 + 1e-4 * sqrt(rank))) + 1) / TICKS_A_SECOND
            for rank, name in enumerate(COSTS["time"].values(), 2)
        }
        return {**costs, **times}

    def _equations(self, costs: Mapping[str, float]) -> list[Equation]:
        equations = []
        for run in self.runs:
            self.progress(f"fitting {self.measure}, at the run in line {run.line}")
            each = run.work.equation(self.measure, run.measured[self.measure], costs)
            equations.append(each._replace(counts={**each.counts, OVERHEAD: self.has_overhead}))
        return equations

    def _residual(self, costs: Mapping[str, float]) -> Residual:
        overhead = costs.get(OVERHEAD, 0.0)
        return Residual(
            {
                line: (work.predicted(self.measure, costs) + overhead) / measured[self.measure] - 1
                for line, measured, work in self.runs
            }
        )
