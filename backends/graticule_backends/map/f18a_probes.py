"""Watches each node of the simulated GA144: when it runs, what it passes on, and its stacks."""

from array import array
from collections import Counter
from collections.abc import Callable, Generator, Sequence

import numpy as np

from graticule_analysis.hardware.floor import Tile
from graticule_backends.ga144.costs import MEMORY_PS, energy_pj
from graticule_backends.ga144.geometry import node_number, port_towards
from graticule_backends.ga144.image import Image, Resident
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_backends.ga144.machine import Machine, Seat
from graticule_backends.ga144.node import JUNK, PAUSE, Access, Step
from graticule_backends.ga144.source import listing_of
from graticule_backends.ga144.stations import Role
from graticule_backends.map.history import MOST_RECORDS, Events, Hops, Ints, Json, Spans
from graticule_backends.map.packing import packed

PICOSECONDS = 10**12  # in a second

_MOST_STEPS = 100_000  # shared equally between the nodes
_RECORDS_A_CHECKPOINT = 1 << 14
_TERMS = {Role.KERNEL: "kernels", Role.INPUT: "pins", Role.OUTPUT: "pins"}


class _Log:
    """Of one node, in picoseconds."""

    def __init__(self, seat: Seat, resident: Resident, most_steps: int) -> None:
        self.seat, self.resident, self._most_steps = seat, resident, most_steps
        self.pauses = array("q")  # in pairs: when it stopped, at a link or asleep, and went on
        self.offers: dict[Tile, array[int]] = {}  # when it began each write to a neighbour
        self.takes: dict[Tile, array[int]] = {}  # in pairs: when each read began and ended
        self.steps: list[tuple[int, ...]] = []
        self.cut_at: int | None = None

    def step(self, step: Step) -> bool:
        now = step.running_ps + self.seat.slept_ps
        if len(self.steps) == self._most_steps:
            self.cut_at = now
            return False
        self.steps.append((now, step.address, step.a, step.b, *step.data, *step.returns))
        return True

    def watch(
        self, running: Generator[Access, int, None], count: Callable[[], None]
    ) -> Generator[Access, int, None]:
        seat = self.seat
        others = {port_towards(seat.tile, each): each for each in self.resident.neighbours.values()}
        self.offers = {each: array("q") for each in others.values()}
        self.takes = {each: array("q") for each in others.values()}
        access = next(running)
        while True:
            other, is_write, issued = others.get(access[0]), access[1] is not None, seat.now
            if other and is_write:
                self.offers[other].append(issued)
            answer = yield access
            now = seat.now
            if other and not is_write:
                self.takes[other].extend((issued, now))
            if other or now > issued or access is PAUSE:
                self.pauses.extend((issued, now))
                count()
            access = running.send(answer)


class Probes:
    def __init__(self, image: Image, checkpoint: Callable[[], None]) -> None:
        self.is_full = False
        self._image, self._checkpoint = image, checkpoint
        self._logs: dict[Tile, _Log] = {}
        self._most_steps = _MOST_STEPS // max(len(image.residents), 1)
        self._records = 0

    def attach(self, machine: Machine) -> None:
        def count() -> None:
            self._records += 2  # a stretch, and an event or a sleep
            if not self._records % _RECORDS_A_CHECKPOINT:
                self._checkpoint()
            if self._records > MOST_RECORDS:
                self.is_full = machine.is_halted = True

        for tile, resident in self._image.residents.items():
            seat = machine.seats[tile]
            log = self._logs[tile] = _Log(seat, resident, self._most_steps)
            seat.node.probe, seat.running = log.step, log.watch(seat.running, count)

    @property
    def seconds(self) -> float:
        return self._end / PICOSECONDS

    @property
    def _end(self) -> int:
        return max((log.seat.now for log in self._logs.values()), default=0)

    def transfers(
        self, ways: Sequence[tuple[Tile, Tile]], lines: Sequence[int]
    ) -> tuple[Events, Hops]:
        """`lines` has the channel of each way. Each word is a value, and each link a rendezvous."""
        strands = {tile: number for number, tile in enumerate(self._logs)}
        blocks = [np.zeros((6, 0), np.int64)]
        for way, (start, end) in enumerate(ways):
            offers = np.array(self._logs[start].offers[end], np.int64)
            for tile, is_send, (issued, done) in (
                (start, True, (offers, offers)),
                (end, False, _pairs(self._logs[end].takes[start])),
            ):
                columns = (strands[tile], way, np.arange(len(done)), is_send, issued, done)
                blocks.append(np.array(np.broadcast_arrays(*columns), np.int64))
        table = np.hstack(blocks)
        strand, way_of, index, sends, asked, when = table[:, np.lexsort((-table[3], table[5]))]
        time, channel, is_taken = when / PICOSECONDS, np.array(lines, np.int64)[way_of], sends == 0
        timing = (asked / PICOSECONDS, time, time)
        events = Events(strand, channel, way_of, index, 0 * index, ~is_taken, *timing)
        crossed, arrived = way_of[is_taken], time[is_taken]
        return events, Hops(crossed, crossed, index[is_taken], arrived, arrived, 0 * arrived)

    def spans(self) -> tuple[Spans, Spans]:
        """When nodes ran, and when they slept."""
        ran, slept = [np.zeros((3, 0), np.int64)], [np.zeros((3, 0), np.int64)]
        for strand, log in enumerate(self._logs.values()):
            edges = np.array([0, *log.pauses, log.seat.now, self._end], np.int64)
            for found, first in ((ran, 0), (slept, 1)):
                starts, ends = edges[first:-1:2], edges[first + 1 :: 2]
                table = np.array((np.full(len(starts), strand), starts, ends))
                found.append(table[:, ends > starts])
        return _spans(np.hstack(ran), energy_pj(1) * 1e-12), _spans(np.hstack(slept), 0.0)

    def held(self, ways: Sequence[tuple[Tile, Tile]]) -> list[float]:
        """A word holds its link for as long as a read takes."""
        words = (self._logs[end].seat.received[start] for start, end in ways)
        return [count * MEMORY_PS / (self._end or 1) for count in words]

    def joules_by_role(self) -> dict[str, float]:
        running = Counter(dict.fromkeys(("kernels", "relays", "pins"), 0))
        for log in self._logs.values():
            running[_TERMS.get(log.resident.station.role, "relays")] += log.seat.node.running_ps
        return {term: energy_pj(time) * 1e-12 for term, time in running.items()}

    def throughput(self, stream: int, values: int) -> float | None:
        """From when the first value of an output reached its pin's node, to when the last did."""
        own = self._image.circuit.design.streams[stream]
        for log in self._logs.values():
            station = log.resident.station
            if station.role is Role.OUTPUT and station.name == own.name and values > 1:
                (takes,) = log.takes.values()
                times = _pairs(takes)[1][own.layout.words - 1 :: own.layout.words]
                return (values - 1) * PICOSECONDS / int(times[values - 1] - times[0])
        return None

    @property
    def remark(self) -> str | None:
        cut = sum(log.cut_at is not None for log in self._logs.values())
        remark = (
            f"Stacks and instructions are kept for a node's first {self._most_steps:,} words of "
            f"code, and {cut} of the {len(self._logs)} nodes ran more."
        )
        return remark if cut else None

    def machines(self) -> list[Json]:
        return [self._machine(tile, log) for tile, log in self._logs.items()]

    def _machine(self, tile: Tile, log: _Log) -> Json:
        assembly, steps = log.resident.assembly, np.array(log.steps, np.int64)
        return {
            "node": node_number(tile),
            "listing": [
                {"label": label, "text": text, "word": word}
                for (label, text), word in zip(listing_of(assembly), assembly.words, strict=True)
            ],
            "instructions": log.seat.node.instructions,
            "steps": len(steps),
            "until": (log.cut_at or self._end) / PICOSECONDS,
            "time": packed(steps[:, 0] / PICOSECONDS, "f64"),
            "address": packed(steps[:, 1] % RAM_WORDS, "i32"),
            "a": packed(steps[:, 2], "u32"),
            "b": packed(steps[:, 3], "u32"),
            "data": packed(steps[:, 4:14], "u32"),
            "returns": packed(steps[:, 14:], "u32"),
            "unset": JUNK,
        }


def _pairs(times: Sequence[int]) -> Ints:
    return np.array(times, np.int64).reshape(-1, 2).T


def _spans(table: Ints, joules_a_picosecond: float) -> Spans:
    strand, start, end = table
    return Spans(
        strand, start / PICOSECONDS, end / PICOSECONDS, (end - start) * joules_a_picosecond
    )
