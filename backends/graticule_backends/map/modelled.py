"""The history of a run against a chip's costs, as `graticule simulate` makes it."""

from array import array
from collections.abc import Sequence
from itertools import chain

import numpy as np

from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.costs import BASIS, TICKS_A_SECOND, costs_of
from graticule_analysis.ir.interpreter import Send
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import chips_of
from graticule_backends.map.history import (
    MOST_RECORDS,
    NONE,
    TOO_LONG,
    Events,
    Floats,
    History,
    Hops,
    Ints,
    Json,
    Line,
    Spans,
    Strand,
    Wait,
    Way,
    waiting,
)
from graticule_backends.map.request import Request
from graticule_backends.mesh.placed import Placement
from graticule_backends.running.fabric import Record
from graticule_backends.running.scheduler import Scheduler
from graticule_backends.running.state import Node, Pipe
from graticule_backends.running.waits import endless_waits
from graticule_backends.simulation import simulate
from graticule_backends.simulation.layout import Layout
from graticule_backends.simulation.trace import FIELDS
from graticule_language.chips import Chip
from graticule_language.query import Database

_WORD_BITS = 32  # of a chip that states none
_POWERS = ("running_power", "blocked_power", "asleep_power")
_UNPLACED = "the system is not placed: each kernel has a tile to itself, and channels cost nothing"


def modelled_history(
    db: Database, network: Network, chip: Chip | None, request: Request
) -> History:
    """Raises ProgramError or UsageError."""
    tape = _Tape()
    simulation = simulate(
        db,
        network.place.declaration,
        request.data,
        target=request.target,
        policy=request.policy,
        number=request.number,
        take=request.take,
        steps=request.steps,
        recorders=[tape],
        progress=request.progress,
        observer=tape.observe,
        allows_several_chips=True,
    )
    run, layout, placement, report = tape.run, tape.layout, simulation.placement, simulation.report
    notes = [*simulation.notes, *([] if placement else [_UNPLACED])]
    if tape.is_full and not simulation.failures:
        notes.append(TOO_LONG)
    homes = [each.name for each in chips_of(db, network, chip)] if network.node_chips else []
    label = " and ".join(dict.fromkeys(homes)) or report["target"]
    figures = [layout.tile_costs[node.tile.number].figures for node in run.nodes]
    sizes = footprints(db, network)
    return History(
        label=f"{label} with {placement.policy.name}" if placement and placement.policy else label,
        basis=BASIS,
        chip=chip if placement else None,
        network=network,
        report=report,
        strands=[_strand(node, layout, sizes[node.number]) for node in run.nodes],
        lines=[_line(pipe, placement) for pipe in run.pipes],
        ways=[
            Way(arc.start, arc.end, figure["saturation"])
            for arc, figure in zip(layout.links, report["links"], strict=True)
        ],
        events=tape.events(),
        stretches=tape.stretches(),
        sleeps=tape.states("sleep"),
        wakes=tape.states("wake"),
        hops=tape.hops(),
        powers=np.array([[each[name] for name in _POWERS] for each in figures]).reshape(-1, 3),
        empty_power=lambda kind: costs_of(chip, kind).figures["asleep_power"],
        word_bits=(chip and chip.numerics.word_bits) or _WORD_BITS,
        deadlock=[
            Wait(node.number, isinstance(event, Send), node.pipes[event.port].number, other.number)
            for node, event, other in endless_waits(run.nodes)
        ],
        failures=simulation.failures,
        notes=notes,
        homes=homes,
    )


def _strand(node: Node, layout: Layout, memory: int) -> Strand:
    process, state = node.process, "ended" if node.has_ended else "was stopped"
    if event := node.waiting:
        state = waiting(isinstance(event, Send), node.pipes[event.port].channel.name)
    tile, kernel = layout.positions[node.tile.number], process.kernel.declaration
    return Strand(process.name, "kernel", kernel, node.number, tile, process.place, memory, state)


def _line(pipe: Pipe, placement: Placement | None) -> Line:
    channel, route = pipe.channel, placement.routes.get(pipe.number, ()) if placement else ()
    return Line(
        channel.name,
        channel.token,
        channel.depth,
        channel.port,
        pipe.writer.number if pipe.writer else NONE,
        [inbox.reader.number for inbox in pipe.inboxes],
        [(arc.start, arc.end) for arc in route],
        pipe.sent if pipe.writer else max((inbox.taken for inbox in pipe.inboxes), default=0),
        channel.place,
    )


class _Tape:
    """Keeps a simulation's records as columns. Ticks are floats, as a slow chip's pass 2**63."""

    run: Scheduler
    layout: Layout

    def __init__(self) -> None:
        self.is_full = False
        self._count = 0
        self._kept = {kind: array("d") for kind in FIELDS if kind != "send"}
        self._is_send = array("b")

    def observe(self, run: Scheduler, layout: Layout) -> None:
        self.run, self.layout = run, layout
        if self._count > MOST_RECORDS:
            self.is_full = True
            run.stop()

    def begin(self, header: Json) -> None:
        """`observe` is shown more than a header holds."""

    def record(self, records: Sequence[Record]) -> None:
        self._count += len(records)
        sorted_: dict[object, list[Record]] = {kind: [] for kind in self._kept}
        sorted_["send"] = sorted_["recv"]  # together, since their order is causal
        for record in records:
            sorted_[record[0]].append(record)
        self._is_send.extend([each[0] == "send" for each in sorted_["send"]])
        for kind, kept in self._kept.items():
            fields: list[float] = list(chain.from_iterable(sorted_[kind]))  # type: ignore[arg-type]
            del fields[:: len(FIELDS[kind]) + 1]
            kept.fromlist(fields)

    def finish(self, report: Json) -> None:
        """The simulation gives its report."""

    def events(self) -> Events:
        node, channel, index, issued, done = self._columns("recv")
        pipes, width = self.run.pipes, len(self.run.nodes)
        delays = {
            pipe.number * width + inbox.reader.number: inbox.way_back
            for pipe in pipes
            for inbox in pipe.inboxes
        }
        strands, channels = _whole(node), _whole(channel)
        ends, which = np.unique(channels * width + strands, return_inverse=True)
        way_back = np.array([delays.get(each, 0) for each in ends.tolist()], float)[which]
        depths = np.array([pipe.channel.depth for pipe in pipes], np.int64)[channels]
        is_send, times = (
            np.array(self._is_send, bool),
            map(_seconds, (issued, done, done + way_back)),
        )
        return Events(strands, channels, channels, _whole(index), depths, is_send, *times)

    def stretches(self) -> Spans:
        node, start, end, energy = self._columns("run")
        return Spans(_whole(node), _seconds(start), _seconds(end), energy)

    def states(self, kind: str) -> Spans:
        """`sleep` or `wake`."""
        tile, start, end = self._columns(kind)
        hosted = {node.tile.number: node.number for node in self.run.nodes}
        strands = np.array([hosted[each.number] for each in self.layout.tiles], np.int64)
        joules = np.array([each.figures[f"{kind}_energy"] for each in self.layout.tile_costs])
        return Spans(strands[_whole(tile)], _seconds(start), _seconds(end), joules[_whole(tile)])

    def hops(self) -> Hops:
        """A value that is put on a bus once reaches several tiles, and each is a hop here."""
        link, channel, index, start, _, arrived = self._columns("hop")
        layout, width = self.layout, len(self.run.pipes)
        timed, which = np.unique(_whole(link) * width + _whole(channel), return_inverse=True)
        arcs = list(layout.links)
        together: dict[object, list[tuple[int, float]]] = {}
        for arc, way in layout.links.items():
            for pipe, crossing in layout.carried[way]:
                turn = together.setdefault((arc.start, arc.pool, pipe.number), [])
                turn.append((way.number, crossing.energy))
        turns = [
            together[arcs[key // width].start, arcs[key // width].pool, key % width]
            for key in timed.tolist()
        ]
        sizes = np.array(list(map(len, turns)), np.int64)
        ways, joules = np.array(list(chain.from_iterable(turns))).reshape(-1, 2).T
        row = np.repeat(np.arange(len(link)), sizes[which])
        within = np.arange(len(row)) - np.searchsorted(row, row)
        chosen = (np.cumsum(sizes) - sizes)[which][row] + within
        times = _seconds(start[row]), _seconds(arrived[row])
        conduits, indices = _whole(channel[row]), _whole(index[row])
        return Hops(_whole(ways[chosen]), conduits, indices, *times, joules[chosen])

    def _columns(self, kind: str) -> Floats:
        return np.frombuffer(self._kept[kind]).reshape(-1, len(FIELDS[kind])).T


def _whole(column: Floats) -> Ints:
    return column.astype(np.int64)


def _seconds(ticks: Floats) -> Floats:
    return ticks / TICKS_A_SECOND
