"""Seeded networks with work, outputs and a chip, and what the simulator measures of them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import NamedTuple

from graticule_analysis.checks.deadlock.judge import decide
from graticule_analysis.checks.deadlock.verdict import Free
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.checks.timing.estimate import QUICK
from graticule_analysis.checks.timing.report import timing_json
from graticule_analysis.checks.timing.subject import Site
from graticule_analysis.checks.timing.terrain import Layout
from graticule_analysis.costs import seconds
from graticule_analysis.systems.flatten import network
from graticule_backends.mesh import place_system
from graticule_backends.simulation import simulate
from tests.backends.simulation.bench import Recording
from tests.networks import Net, random_net, source_of
from tests.support import Source

_STEPS = 12_000
_ROUNDING = 1e-7
_TICK = "total = total + recv(tick);"
_STIR = "total = total * total % 101;"
_WORK = (
    "",
    _STIR,
    f"for _w in 0..3 {{ {_STIR} }}",
    f"if phase == 0 {{ {_STIR} }}",
)
_WORK_ON_DATA = f"if total % 3 == 0 {{ for _w in 0..2 {{ {_STIR} }} }}"


@dataclass(frozen=True)
class Case:
    """Node N gives `y[N]` once a pass. Only some read `ticks[N]`."""

    seed: int
    net: Net
    varies: bool = False  # whether some of the work depends on the data
    contends: bool = True  # whether there may be waits for tiles, links and waking
    has_grid: bool = True

    @staticmethod
    def random(seed, **options):
        """The first of the seed's networks that is free of deadlock and has a node that loops."""
        random = Random(seed)
        while True:
            net = random_net(random, most_nodes=5, barriers=True, scale=random.choice((1, 1, 3)))
            if random.random() < 0.5:
                net = net.with_depths({c: random.randint(1, 5) for c in range(len(net.depths))})
            case = Case(seed, net, **options)
            if any(node.cycle for node in net.nodes) and case.is_free():
                return case

    def is_free(self):
        source = self.source()
        wiring, _ = wiring_of(network(source.db, source.declaration("top")))
        return all(isinstance(verdict, Free) for _, verdict in decide(source.db, wiring))

    def source(self):
        random, size, lines = Random(self.seed), len(self.net.nodes), []
        for number, line in enumerate(source_of(self.net).splitlines()):
            if line.startswith("kernel"):
                reading = _TICK if number == 0 or random.random() < 0.4 else ""
                work = _WORK_ON_DATA if self.varies and number % 2 == 0 else random.choice(_WORK)
                line = line.replace(_TICK, f"{reading} {work} send(y, total);")
                line = line.replace("(in tick", "(out y: int, in tick")
            elif line.startswith("node"):
                line = line.replace("(ticks[", f"(y[{line.split()[1][1:]}], ticks[")
            elif line.startswith("system"):
                slots = [(column, row) for column in range(3) for row in range(2)]
                tiles = enumerate(random.sample(slots * (1 + self.contends), size))
                pins = [f"pin n{n} at {at};" for n, at in tiles if random.random() < 0.7]
                where = f"on board {{ {' '.join(pins)}" if self.has_grid else "{"
                line = line.replace(") {", f", out y[{size}]: int) {where}")
            lines.append(line)
        return Source("\n".join([*lines, self._chip(random)]))

    def _chip(self, random):
        settings = [f"link_latency = {random.choice((1, 3, 8))}[ns];", "port_time = 0.7[ns];"]
        if self.contends:
            settings.append("slots = 2;")
            settings += ["link_bandwidth = 1[GB/s];"] * random.randint(0, 1)
            sleepy = "sleep_after = 9[ns]; wake_time = 2[ns]; wake_energy = 4[pJ];"
            settings += [sleepy] * random.randint(0, 1)
        return f"chip board {{ topology = grid(3, 2); {' '.join(settings)} }}"


def figures(source, placed):
    """What the analysis says, before placement or where `build` puts the system."""
    db, top = source.db, source.declaration("top")
    flat = network(db, top)
    chip, layout = next((chip for chip, _ in flat.chips), None), None
    if chip and placed:
        plan = place_system(db, flat, chip).plan
        layout = Layout(plan.tiles, plan.routes)
    return timing_json(db, Site(top, chip, layout), QUICK)


class Measured(NamedTuple):
    """In SI units."""

    value: float
    error: float  # relative: a run is finite, so it may only come near a figure of the long run


def measure(case, steps=_STEPS):
    """Each output's figures, by the analysis's keys. The run is cut short, so inputs never end."""
    random, source, trace = Random(case.seed), case.source(), Recording()
    ticks = [[random.randrange(9) for _ in range(steps // 4)]] * len(case.net.nodes)
    data, top = {"ticks": ticks, "coins": [[] for _ in ticks]}, source.declaration("top")
    half = simulate(source.db, top, data, steps=steps // 2).report
    whole = simulate(source.db, top, data, steps=steps, recorders=[trace]).report
    joules = whole["energy_joules"]["total"] - half["energy_joules"]["total"]
    sends, found = trace.by("send", "channel"), {}
    for number, channel in enumerate(trace.header["channels"]):
        if not (port := whole["ports"].get(channel["name"])):
            continue
        own = found[channel["name"]] = {}
        if latency := port["latency_seconds"]:
            own["latency_seconds"] = Measured(latency["max"], _ROUNDING)
            own["first_latency_seconds"] = Measured(latency["first"], _ROUNDING)
        later = [each.done for each in sends[number] if seconds(each.done) > half["time_seconds"]]
        if len(later) > 1:
            rate = own["throughput_per_second"] = _rate(later)
            power = joules / (whole["time_seconds"] - half["time_seconds"])
            own["energy_joules"] = Measured(power / rate.value, rate.error + 3 / len(later))
    return found


def _rate(times):
    """Exact if the gaps between them repeat."""
    gaps = [later - earlier for earlier, later in pairwise(times)]
    for lap in range(1, len(gaps) // 3):
        if gaps[lap:] == gaps[:-lap]:
            return Measured(lap / seconds(sum(gaps[:lap])), _ROUNDING)
    return Measured(len(gaps) / seconds(sum(gaps)), 3 / len(gaps))


def escapes(case):
    """The measurements outside their bounds, and how many were compared with exact figures."""
    source, measured, found, exact = case.source(), measure(case), [], 0
    for placed in (False, True):
        # Where nodes differ in cost, nothing is claimed before placement.
        if (
            "differ in cost" in ((timed := figures(source, placed))["undecided"] or "")
            and not placed
        ):
            continue
        outputs = timed["outputs"]
        for port, own in measured.items():
            for key, (value, error) in own.items():
                least, most = outputs[port][key]["min"], outputs[port][key]["max"]
                exact += least == most
                if value < least * (1 - error) or (most is not None and value > most * (1 + error)):
                    found.append((case.seed, placed, port, key, least, value, most))
    return found, exact


def depth_faults(case):
    """Where deeper channels than those for full throughput are faster, or a shallower one is no
    slower. None if the analysis does not claim that its depths are exactly those."""
    found = figures(case.source(), placed=True)
    if not found["depths_are_least"]:
        return None
    full = {int(name[1:]): depth for name, depth in found["full_throughput_depths"].items()}

    def rates(depths):
        changed = replace(case, net=case.net.with_depths(depths))
        if not changed.is_free():
            return None
        found = (own.get("throughput_per_second") for own in measure(changed).values())
        return list(filter(None, found))

    def is_slower(one, other):
        pairs = zip(one, other, strict=True)
        return any(a.value < b.value * (1 - a.error - b.error) for a, b in pairs)

    best, faults = rates(full), []
    if is_slower(best, rates({channel: 2 * depth + 3 for channel, depth in full.items()})):
        faults.append((case.seed, "too shallow", full))
    for channel, depth in full.items():
        if depth and (less := rates({**full, channel: depth - 1})) and not is_slower(less, best):
            faults.append((case.seed, f"c{channel} is too deep", full))
    return faults


def varied(seed):
    return Case.random(seed, varies=seed % 3 == 0, contends=seed % 4 != 1, has_grid=seed % 7 != 0)


def uncontended(seed):
    return Case.random(seed, contends=False, has_grid=seed % 3 != 0)
