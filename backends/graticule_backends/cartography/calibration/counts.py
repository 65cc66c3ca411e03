"""How often a run pays each cost: from a table's columns, or by simulating it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from graticule_analysis.costs import TICKS_A_SECOND, Work, ticks
from graticule_backends.cartography.calibration.fitting import Equation
from graticule_backends.errors import ProgramError
from graticule_backends.mesh.placed import Placement
from graticule_backends.simulation import simulate
from graticule_language.chips.prices import Prices
from graticule_language.places import Declaration
from graticule_language.query import Database

_LEAST_ENERGY = 1e-15

DURATIONS = ("running", "blocked", "asleep")
COSTS: Mapping[str, Mapping[str, str]] = {
    "time": {
        **{work.value: f"{work}_time" for work in Work},
        "hops": "link_latency",
        "wakes": "wake_time",
    },
    "energy": {
        **{work.value: f"{work}_energy" for work in Work},
        "hops": "link_energy",
        "wakes": "wake_energy",
        "sleeps": "sleep_energy",
        **{state: f"{state}_power" for state in DURATIONS},
    },
}
"""For each thing that can be measured, the cost that each count pays."""


@dataclass(frozen=True, slots=True)
class Counted:
    counts: Mapping[str, float]

    def equation(self, measure: str, measured: float, costs: Mapping[str, float]) -> Equation:
        paid = ((cost, self.counts.get(name, 0)) for name, cost in COSTS[measure].items())
        return Equation(dict(paid), measured)

    def predicted(self, measure: str, costs: Mapping[str, float]) -> float:
        return self.equation(measure, 0.0, costs).predicted(costs)


class Simulator:
    """Runs systems on one chip. Each stays where the chip's present costs place it."""

    def __init__(self, db: Database, chip: str) -> None:
        self._db, self._chip = db, chip
        self._placements: dict[Declaration, Placement | None] = {}

    def report(self, system: Declaration, data: object, trial: Prices) -> Mapping[str, Any]:
        """Raises ProgramError or UsageError."""
        placed = self._placements.get(system)
        run = simulate(self._db, system, data, target=self._chip, trial=trial, placement=placed)
        if run.failures:
            raise ProgramError(run.failures)
        self._placements[system] = run.placement
        return run.report


class Simulated:
    """A system on one input."""

    def __init__(self, simulator: Simulator, system: Declaration, data: object) -> None:
        self._report = cache(partial(simulator.report, system, data))

    def equation(self, measure: str, measured: float, costs: Mapping[str, float]) -> Equation:
        """A cost is paid as often as a nudge to it shows. For time, that is on the critical path,
        which holds only near `costs`."""
        total, report = self.predicted(measure, costs), self._report(tuple(costs.items()))
        counts = {}
        for name, cost in COSTS[measure].items():
            if report["operations"].get(name) == 0:
                continue
            nudged = _nudged(measure, cost, costs[cost], total, report["time_seconds"])
            rise = self.predicted(measure, {**costs, cost: nudged}) - total
            count = max(0.0, rise / (nudged - costs[cost]))
            counts[cost] = count if name in DURATIONS else round(count)
        return Equation(counts, measured, total - Equation(counts, measured).predicted(costs))

    def predicted(self, measure: str, costs: Mapping[str, float]) -> float:
        report = self._report(tuple(costs.items()))
        total = report["time_seconds"] if measure == "time" else report["energy_joules"]["total"]
        return float(total)


def _nudged(measure: str, name: str, cost: float, total: float, seconds: float) -> float:
    if measure == "time":
        # The least that a double of the total shows.
        return (ticks(cost) + max(1, round(total * TICKS_A_SECOND * 2**-46))) / TICKS_A_SECOND
    # Energy is linear, so the nudge may be large enough to stand clear of the report's rounding.
    scale = max(total, _LEAST_ENERGY)
    return 2 * cost + (scale / seconds if name.endswith("_power") and seconds else scale)
