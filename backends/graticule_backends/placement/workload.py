"""What a system's kernels and channels do in one period, on each kind of node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.traffic import Traffic, traffic_of
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.checks.timing.profiles import Profile, profile
from graticule_analysis.code import kernel_code
from graticule_analysis.costs import Pricing, costs_of, seconds
from graticule_analysis.ir.model import Function
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_analysis.systems.partition import Partition
from graticule_language.chips import Chip
from graticule_language.chips.fabric import NodeClass
from graticule_language.query import Database
from graticule_language.types import Direction


class Net(NamedTuple):
    """A channel between kernels. Its readers are distinct, and none is the writer."""

    traffic: Traffic
    is_rendezvous: bool

    @property
    def members(self) -> tuple[int, ...]:
        return self.traffic.writer, *self.traffic.readers

    @property
    def values(self) -> int:
        return 1 if self.traffic.values is None else self.traffic.values


class Cycle(NamedTuple):
    """A kernel's shortest repeating stretch, at its slowest branches."""

    time: float
    energy: float
    rates: Mapping[int, int]  # the events on each port


@dataclass(frozen=True, slots=True)
class Workload:
    nets: Sequence[Net]  # for each wire
    cycles: Sequence[Mapping[int, Cycle]]  # for each process, by the kinds that may host it
    repeats: Sequence[int]  # of each process's cycle, in a period
    parts: Sequence[Sequence[int]]  # the sets of connected processes, each with its own period
    periods: Sequence[float]  # for each process: the least time of its part's busiest kernel
    sources: Sequence[int]  # the processes that read the system's inputs


def workload_of(db: Database, network: Network, problem: Problem) -> Workload:
    wiring, floor = wiring_of(network)[0], problem.floor
    nets = [
        Net(traffic, not wire.depth)
        for traffic, wire in zip(traffic_of(db, network), wiring.wires, strict=True)
    ]
    allowed = list(problem.hosts)
    for _, pin in problem.pins():
        allowed[pin.process] &= {floor.kind_at(pin.tile)}
    keys = list(zip(wiring.kernels, allowed, strict=True))
    known = {
        (kernel, hosts): {
            kind: _cycle(db, kernel, floor.chip, floor.kinds[kind].node_class)
            for kind in sorted(hosts)
        }
        for kernel, hosts in dict.fromkeys(keys)
    }
    cycles = [known[key] for key in keys]
    repeats, connected = [1] * len(cycles), Partition()
    for net, wire in zip(nets, wiring.wires, strict=True):
        connected.join(net.members)
        for process, port in (wire.writer, *wire.readers):
            if rate := next(iter(cycles[process].values())).rates.get(port):
                repeats[process] = max(repeats[process], net.values // rate)
    parts, periods = connected.sets(range(len(cycles))), [0.0] * len(cycles)
    for part in parts:
        period = max(repeats[n] * min(each.time for each in cycles[n].values()) for n in part)
        for process in part:
            periods[process] = period
    sources = [
        index
        for index, process in enumerate(network.processes)
        if any(network.channels[each.channel].port is Direction.IN for each in process.connections)
    ]
    return Workload(nets, cycles, repeats, parts, periods, sources)


def _cycle(db: Database, kernel: BoundKernel, chip: Chip, node_class: NodeClass) -> Cycle:
    """Where nothing is known to repeat, each operation of the code counts once."""
    found = profile(db, kernel, chip, node_class)
    if isinstance(found, Profile) and found.cycle:
        effort = found.cycle_effort
        return Cycle(seconds(effort.most), effort.most_energy, found.rates)
    code = kernel_code(db, kernel, True)
    assert isinstance(code, Function)
    price = Pricing(costs_of(chip, node_class), code).price(code.body.walk())
    return Cycle(seconds(price.time), price.energy, {})
