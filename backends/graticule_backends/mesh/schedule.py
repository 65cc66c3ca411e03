"""When each tile wakes, works and sleeps in a period, as the objective's model has it."""

from collections import defaultdict
from collections.abc import Iterator

from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.partition import Partition
from graticule_backends.mesh.placed import Placement, tidy
from graticule_language.chips.fabric import PowerState


def schedule_of(network: Network, placement: Placement) -> Iterator[dict[str, object]]:
    """A tile is needed when the first value can reach it. The period is that of the busiest tile
    connected to it, or of the slowest channel."""
    objective, plan = placement.objective, placement.plan
    times, workload = objective.times(plan.tiles), objective.workload
    starts = objective.chains.starts(times, objective.flights(plan.tiles, plan.routes))
    guests: defaultdict[Tile, list[int]] = defaultdict(list)
    for process, tile in enumerate(plan.tiles):
        guests[tile].append(process)
    busy = {at: sum(workload.repeats[n] * times[n] for n in own) for at, own in guests.items()}
    in_step = Partition()
    for members in (*workload.parts, *guests.values()):
        in_step.join(members)
    periods: defaultdict[int, float] = defaultdict(float)
    for process, time in (*((own[0], busy[at]) for at, own in guests.items()), *_paces(placement)):
        periods[in_step.find(process)] = max(periods[in_step.find(process)], time)
    for tile, own in sorted(guests.items()):
        figures, period = objective.tariff.node(tile).figures, periods[in_step.find(own[0])]
        states, start = objective.tariff.node_class(tile).power_states, min(starts[n] for n in own)
        awake = busy[tile] + figures["sleep_after"]
        sleeps = PowerState.ASLEEP in states and awake + figures["wake_time"] < period
        waiting = "blocked" if PowerState.BLOCKED in states else "polling"
        yield {
            "at": list(tile),
            "nodes": [network.processes[each].name for each in own],
            "period_seconds": tidy(period),
            "wake_seconds": tidy(start),
            "busy_seconds": tidy(busy[tile]),
            "sleep_seconds": tidy(start + figures["wake_time"] + awake) if sleeps else None,
            "idle": "asleep" if sleeps else waiting if tidy(busy[tile]) < tidy(period) else "never",
        }


def _paces(placement: Placement) -> Iterator[tuple[int, float]]:
    """Each channel's writer, and the least time that its values hold any one link."""
    objective = placement.objective
    nets = zip(objective.workload.nets, objective.freights, placement.plan.routes, strict=True)
    for net, freight, route in nets:
        for arc in route:
            yield net.traffic.writer, net.values * freight.holds[objective.tariff.grade(arc)]
