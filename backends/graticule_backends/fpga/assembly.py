"""The top module: the ports, an instance for each node, and a queue for each channel's reader."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from graticule_analysis.ir.intervals import Interval
from graticule_backends.fpga import gates, words
from graticule_backends.fpga.machine import signals
from graticule_backends.fpga.netlist import Instance, Module, Net
from graticule_backends.fpga.operations import bits_of, range_of
from graticule_backends.fpga.queues import Offer, Queue, fork
from graticule_backends.fpga.routines import Routine
from graticule_backends.fpga.schedule import Plan
from graticule_backends.fpga.source import declared
from graticule_backends.fpga.streams import Stream
from graticule_backends.fpga.topology import Topology
from graticule_language.types import Direction

_MOST_CELLS_LISTED = 32


class Assembly:
    def __init__(
        self,
        topology: Topology,
        plans: Mapping[Routine, Plan],
        machines: Mapping[Routine, Module],
        depths: Mapping[int, int],
    ) -> None:
        self._topology, self._plans, self._depths = topology, plans, depths
        self.instances = [Instance(each.name, machines[each.routine]) for each in topology.nodes]
        self._inputs: list[Net] = []
        self._outputs: dict[str, Net] = {}
        self._ended = [each.output("ended") for each in self.instances]
        for channel in range(len(topology.channels)):
            self._channel(channel)

    def module(self, name: str, comment: str) -> Module:
        codes = [each.output("failed") for each in self.instances]
        failed = gates.one_of(
            [(gates.any_set(each), each) for each in codes] or [(gates.HIGH, gates.LOW)]
        )
        idle = gates.not_(gates.any_of(each.output("busy") for each in self.instances))
        remarks = {
            "failed": "the number of a check that failed, or 0",
            "idle": "no node is computing",
        }
        ports = (each for each in self._topology.channels if each.side)
        lines = [comment, *(line for each in ports for line in _layout(each.stream))]
        outputs = {**self._outputs, "failed": failed, "idle": idle}
        return Module(name, "\n".join(lines), tuple(self._inputs), outputs, remarks)

    def _channel(self, number: int) -> None:
        topology, channel = self._topology, self._topology.channels[number]
        stream, (data, valid, ready) = channel.stream, signals(channel.stream.name)
        ranges: Sequence[Interval] | None = None
        offer = Offer(gates.constant(0, stream.width), gates.LOW)
        if writer := topology.writer(number):
            routine, instance = topology.nodes[writer[0]].routine, self.instances[writer[0]]
            own = signals(routine.ports[writer[1]].name)
            offer = Offer(instance.output(own[0]), instance.output(own[1]))
            ranges = self._plans[routine].flow.sent.get(writer[1])
        elif channel.side is Direction.IN:
            offer = Offer(gates.port(data, stream.width), gates.port(valid, 1))
            self._inputs += offer
        is_taken = self._readers(number, offer, ranges)
        if writer:
            instance.inputs[own[2]] = is_taken
        elif channel.side is Direction.IN:
            self._outputs[ready] = is_taken

    def _readers(self, number: int, offer: Offer, ranges: Sequence[Interval] | None) -> Net:
        """Gives the writer's `ready`."""
        topology, channel = self._topology, self._topology.channels[number]
        stream, depth, ends = channel.stream, self._depths[number], topology.readers(number)
        ranges = ranges or [*map(range_of, stream.kinds)]
        stored = _squeezed(stream, offer.data, ranges) if depth else offer.data
        readies, queues, names = [], [], []
        for node, port in ends:
            names.append(signals(topology.nodes[node].routine.ports[port].name))
            ready = self.instances[node].output(names[-1][2])
            if len(ends) > 1 and channel.side is Direction.IN:  # the others go on without it
                ready = gates.or_(ready, self._ended[node])
            readies.append(ready)
            if depth:
                queues.append(Queue(stream.name, stored.width, depth, declared(*stream.parts[0])))
        outside = [gates.port(signals(stream.name)[2], 1)] * (channel.side is Direction.OUT)
        self._inputs += outside
        takers = [each.ready for each in queues] or readies
        valids, is_taken = fork(stream.name, offer.valid, [*takers, *outside] or [gates.LOW])
        for at, (node, _) in enumerate(ends):
            given = Offer(stored, valids[at])
            if depth:
                queues[at].join(given, readies[at])
                given = Offer(
                    _widened(stream, queues[at].offer.data, ranges), queues[at].offer.valid
                )
            self.instances[node].inputs |= zip(names[at], given, strict=False)
        if outside:
            self._outputs |= zip(signals(stream.name), (offer.data, valids[-1]), strict=False)
        if outside and stream.is_serial:
            self._outputs[f"{stream.name}_tlast"] = _last_beat(
                stream, gates.and_(valids[-1], *outside)
            )
        return is_taken


def _squeezed(stream: Stream, data: Net, ranges: Sequence[Interval]) -> Net:
    """A queue keeps only the bits that its writer can set."""
    cells = zip(stream.offsets, ranges, strict=False)
    nets = [gates.bits(data, offset, words.width_of(*each)) for offset, each in cells]
    return gates.concat(*reversed(nets or [gates.LOW]))


def _widened(stream: Stream, data: Net, ranges: Sequence[Interval]) -> Net:
    cells, offset = [], 0
    for each in ranges:
        cells.append(words.Word(gates.bits(data, offset, words.width_of(*each)), *each))
        offset += cells[-1].net.width
    return stream.pack(cells)


def _last_beat(stream: Stream, moves: Net) -> Net:
    beat = gates.register(stream.beats.bit_length(), f"{stream.name}_beat", 0)
    is_last = gates.equal(beat, stream.beats - 1)
    following = gates.add(beat, gates.constant(1, beat.width))
    gates.drive(beat, gates.mux(is_last, gates.constant(0, beat.width), following), moves)
    return is_last


def _layout(stream: Stream) -> list[str]:
    """For the comment above the module."""
    lines = ["", f"{stream.direction.value} {', '.join(declared(*each) for each in stream.parts)}"]
    if stream.is_serial or len(stream.cells) > _MOST_CELLS_LISTED:
        runs = (f"{len([*run])} of {note}" for note, run in groupby(x for _, x in stream.cells))
        how = "one a beat" if stream.is_serial else "from bit 0 up"
        return [*lines, f"- {stream.name}_tdata, {how}: {', '.join(runs)}"]
    for (name, note), kind, low in zip(stream.cells, stream.kinds, stream.offsets, strict=False):
        lines.append(f"- {stream.name}_tdata[{low + bits_of(kind) - 1}:{low}] is {name}: {note}")
    return lines
