"""Bounds on the energy that the whole chip uses for each value of an output, in the long run."""

from collections.abc import Mapping, Sequence

from graticule_analysis.checks.timing.figures import Bound, Cause, Figure, Share, joules
from graticule_analysis.checks.timing.model import TimedModel
from graticule_analysis.checks.timing.throughput import Pace
from graticule_analysis.costs import TICKS_A_SECOND, Costs

Energies = Mapping[Cause, float]
CAUSES = (Cause.OPERATIONS, Cause.TRAFFIC, Cause.POWER)


def energy_bound(energies: Energies, times: float) -> Bound:
    return Bound(tuple(Share(cause, joules(energies[cause] * times)) for cause in CAUSES))


def _idle(costs: Costs, side: int) -> float:
    """The least or the most that a tile draws while it has no work."""
    powers = [costs.figures[f"{state}_power"] for state in ("asleep", "blocked", "running")]
    return max(powers[:2]) if side else min(powers)


class EnergyBounds:
    """No period may be able to take no time."""

    def __init__(self, model: TimedModel, paces: Sequence[Pace]) -> None:
        self._model = model
        self._paces = paces
        census, layout = model.terrain.census, model.terrain.layout
        tiles = layout.tiles if layout else range(sum(count for _, count in census))
        occupied = dict(zip(tiles, (host.costs for host in model.terrain.hosts), strict=False))
        awake = sum(_idle(each, 1) - each.figures["asleep_power"] for each in occupied.values())
        self._standing = (
            sum(count * _idle(costs, 0) for costs, count in census),
            sum(count * costs.figures["asleep_power"] for costs, count in census) + awake,
        )
        self._own = [[self._of_a_period(each, side) for each in paces] for side in (0, 1)]
        self._all = [
            {c: sum(self._a_tick(at, side, c) for at in range(len(paces))) for c in CAUSES}
            for side in (0, 1)
        ]

    def of(self, pace: int, fewest: int, most: int) -> Figure:
        """For an output that gives so many values in a period."""
        least = energy_bound(self._whole(pace, 0), 1 / most)
        return Figure(least, energy_bound(self._whole(pace, 1), 1 / fewest) if fewest else None)

    def _time(self, pace: int, side: int) -> float:
        return float((self._paces[pace].most if side else self._paces[pace].least).value)

    def _a_tick(self, pace: int, side: int, cause: Cause) -> float:
        return self._own[side][pace][cause] / self._time(pace, 1 - side)

    def _whole(self, pace: int, side: int) -> Energies:
        """A period's own energy, and that of the rest of the chip meanwhile."""
        time, found = self._time(pace, side), dict(self._own[side][pace])
        for cause in CAUSES:
            found[cause] += (self._all[side][cause] - self._a_tick(pace, side, cause)) * time
        found[Cause.POWER] += self._standing[side] * time / TICKS_A_SECOND
        return found

    def _of_a_period(self, pace: Pace, side: int) -> Energies:
        """Beyond what its tiles would draw if they were idle. At worst each stretch wakes one."""
        model, found = self._model, dict.fromkeys(CAUSES, 0.0)
        for node, cycles in pace.period.items():
            profile, costs = model.profiles[node], model.terrain.hosts[node].costs
            running = max(0.0, costs.figures["running_power"] - _idle(costs, side))
            waking = costs.figures["sleep_energy"] + costs.figures["wake_energy"]
            waking += costs.figures["wake_time"] * running
            busy = profile.cycle_effort[side] / TICKS_A_SECOND
            found[Cause.OPERATIONS] += cycles * profile.cycle_effort[2 + side]
            found[Cause.POWER] += cycles * (busy * running + side * len(profile.cycle) * waking)
        for wire, values in model.flows(pace.period):
            found[Cause.TRAFFIC] += values * model.terrain.energies[wire][side]
        return found
