"""A function or a system as nodes and the channels between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from graticule_analysis.ir.model import Function
from graticule_backends.backend import ARGUMENTS, RESULT, Job, System, refuse
from graticule_backends.fpga.lowering import Setting
from graticule_backends.fpga.operations import concrete
from graticule_backends.fpga.routines import Routine, function_routine
from graticule_backends.fpga.streams import Stream
from graticule_language.places import Place
from graticule_language.types import Direction

_LARGEST_TOKEN = 2048  # cells, each of which has wires of its own


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    routine: Routine
    channels: tuple[int, ...]  # on each of its ports
    place: Place


@dataclass(frozen=True, slots=True)
class Channel:
    stream: Stream
    family: str
    side: Direction | None  # if it is a port of the design
    depth: int
    place: Place


End = tuple[int, int]  # a node, and one of its ports


@dataclass(frozen=True)
class Topology:
    nodes: tuple[Node, ...]
    channels: tuple[Channel, ...]

    @property
    def is_function(self) -> bool:
        return bool(self.nodes) and self.nodes[0].routine.is_function

    @cached_property
    def routines(self) -> list[Routine]:
        return list(dict.fromkeys(each.routine for each in self.nodes))

    @cached_property
    def _ends(self) -> dict[tuple[int, Direction], list[End]]:
        ends: dict[tuple[int, Direction], list[End]] = {}
        for number, node in enumerate(self.nodes):
            for port, channel in enumerate(node.channels):
                side = node.routine.ports[port].direction
                ends.setdefault((channel, side), []).append((number, port))
        return ends

    def readers(self, channel: int) -> Sequence[End]:
        return self._ends.get((channel, Direction.IN), ())

    def writer(self, channel: int) -> End | None:
        return next(iter(self._ends.get((channel, Direction.OUT), ())), None)

    def ports(self, side: Direction) -> dict[int, Stream]:
        return {at: each.stream for at, each in enumerate(self.channels) if each.side is side}


def topology_of(job: Job, setting: Setting) -> Topology:
    """Raises ProgramError."""
    if isinstance(job.subject, System):
        return _of_system(job, job.subject)
    routine, place = function_routine(job.subject, setting), job.subject.place
    channels = tuple(Channel(each, each.name, each.direction, 0, place) for each in routine.ports)
    return Topology((Node("body", routine, (ARGUMENTS, RESULT), place),), channels)


def _of_system(job: Job, system: System) -> Topology:
    network, channels = system.network, []
    for each, row in zip(network.channels, job.rows(), strict=True):
        if len(row) > _LARGEST_TOKEN:
            message = (
                f"a value of `{each.name}` has {len(row):,} numbers, and an FPGA's channel "
                f"carries at most {_LARGEST_TOKEN:,} at once"
            )
            refuse(each.place, message, "send it in parts, and gather them in an array")
        kinds = tuple(concrete(kind, job.number) for kind in row)
        stream = Stream(each.name, each.port or Direction.OUT, ((each.name, each.token),), kinds)
        channels.append(Channel(stream, each.family, each.port, each.depth, each.place))
    routines: dict[Function, Routine] = {}
    nodes = []
    for process, code in zip(network.processes, system.code, strict=True):
        own = tuple(each.channel for each in process.connections)
        ports = tuple(
            Stream(end.name, end.direction, ((end.name, end.token),), channels[at].stream.kinds)
            for end, at in zip(code.ports, own, strict=True)
        )
        routine = routines.setdefault(code, Routine(code, ports))
        nodes.append(Node(process.name, routine, own, process.place))
    return Topology(tuple(nodes), tuple(channels))
