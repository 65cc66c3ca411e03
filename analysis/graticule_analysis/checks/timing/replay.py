"""Plays a placed model's profiles against each other in time, without values, until it repeats.

A state that comes round again shows the whole future, so the figures are exact even where nodes
contend or sleep. The rules are the simulator's, down to who goes first in a tie.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from graticule_analysis.budget import OutOfBudgetError
from graticule_analysis.checks.deadlock.wiring import End, downstream, links
from graticule_analysis.checks.timing.energy import CAUSES, Energies
from graticule_analysis.checks.timing.fabric import Inbox, Leg, Trail, legs_of, link_users
from graticule_analysis.checks.timing.figures import Bound, Cause
from graticule_analysis.checks.timing.model import Course, TimedModel
from graticule_analysis.checks.timing.terrain import Layout
from graticule_analysis.costs import EVENTS_A_TURN, TICKS_A_SECOND, seconds
from graticule_analysis.systems.partition import Partition
from graticule_language.places import Place

_BETWEEN_CHECKPOINTS = 8192
_RUNNING, _TAKING, _YIELDING, _ENDED = range(-4, 0)  # or else it waits for the reader so numbered

_Turns = Iterator[int | None]
"""Yields the time at which to go on, or None to wait until another wakes it."""


@dataclass(frozen=True, slots=True)
class Replayed:
    latencies: Mapping[End, tuple[Bound, Bound] | None]  # the worst and first; None if none has one
    cycle_times: Mapping[int, Fraction]  # of each node that runs for ever
    power: Energies  # a tick, of the whole chip


class _Mark(NamedTuple):
    now: int
    positions: Sequence[int]
    spent: Energies


def replay(
    model: TimedModel, course: Course, budget: int, checkpoint: Callable[[], None]
) -> Replayed:
    """Raises OutOfBudgetError. An output whose latency grows without limit is left out."""
    assert model.terrain.layout
    run = _Replay(model, model.terrain.layout, course, budget, checkpoint)
    for nodes in _neighbourhoods(model, model.terrain.layout):
        run.play(nodes)
    return run.result()


def _neighbourhoods(model: TimedModel, layout: Layout) -> list[tuple[int, ...]]:
    """The sets of nodes that have no channel, tile or link in common."""
    partition = Partition()
    users: defaultdict[object, list[int]] = defaultdict(list)
    for node, tile in enumerate(layout.tiles):
        users[tile].append(node)
    for wire, route in zip(model.wires, layout.routes, strict=True):
        partition.join(end.process for end in (wire.writer, *wire.readers))
        for hop in route:
            users[hop.pool].append(wire.writer.process)
    for nodes in users.values():
        partition.join(nodes)
    return partition.sets(range(len(layout.tiles)))


class _Replay:
    def __init__(
        self,
        model: TimedModel,
        layout: Layout,
        course: Course,
        budget: int,
        checkpoint: Callable[[], None],
    ) -> None:
        self._model, self._layout = model, layout
        self._budget, self._checkpoint = budget, checkpoint
        self._cycles = course.cycles
        self._inboxes: list[list[Inbox]] = []
        self._legs: list[Leg] = []
        self._connect()
        self._sent = [0] * len(model.wires)
        self._positions = [0] * len(model.profiles)
        self._phases = [(_RUNNING, EVENTS_A_TURN)] * len(model.profiles)
        self._turns = [self._drive(node) for node in range(len(model.profiles))]
        self._tiles_free = dict.fromkeys(layout.tiles, 0)
        self._links_free: defaultdict[object, int] = defaultdict(int)
        self._now = 0
        self._agenda: list[tuple[int, int, object, _Turns]] = []
        self._tickets = count()
        self._spent = dict.fromkeys(CAUSES, 0.0)  # the power is that beyond a blocked tile's
        self._worst: dict[End, Trail] = {}
        self._first: dict[End, Trail] = {}
        self._renewed = self._renewed_nodes(course)
        self._repeats_from = -1
        self._last_stale = 0  # when a value last left that came from an input before that
        self._cycle_times: dict[int, Fraction] = {}
        self._power = dict.fromkeys(CAUSES, 0.0)

    def _connect(self) -> None:
        model, tiles, users = self._model, self._layout.tiles, link_users(self._model.terrain.hops)
        for index, (_, writer, readers) in enumerate(model.wires):
            ends = zip(readers, model.terrain.ways[index], strict=True)
            inboxes = [Inbox(end.process, way.back.least) for end, way in ends]
            route, source = model.terrain.hops[index], tiles[writer.process]
            # An unplaced system has no links, so its values arrive as they leave.
            placed = ((tiles[inbox.reader] if route else source, inbox) for inbox in inboxes)
            self._inboxes.append(inboxes)
            self._legs.append(legs_of(route, source, placed, users))

    def _renewed_nodes(self, course: Course) -> set[int]:
        """Those that inputs never stop reaching."""
        model = self._model
        readers = (
            n for n, port in model.inputs if n in self._cycles and model.profiles[n].rates[port]
        )
        used = {wire for period in course.periods for wire, _ in model.flows(period)}
        return downstream(readers, (each for each in links(model.wires) if each.wire in used))

    def result(self) -> Replayed:
        model = self._model
        latencies = {
            end: (self._worst[end].bound(), self._first[end].bound())
            if end in self._worst
            else None
            for end in model.outputs
            if end.process in self._renewed
            or end.process not in self._cycles
            or not model.profiles[end.process].rates[end.port]
        }
        busy = (node for node in self._cycles if model.profiles[node].cycle_effort.least)
        awake = {self._layout.tiles[n]: model.terrain.hosts[n].costs.figures for n in busy}.values()
        standing = sum(costs.figures["asleep_power"] * n for costs, n in model.terrain.census)
        standing += sum(figures["blocked_power"] - figures["asleep_power"] for figures in awake)
        power = {**self._power, Cause.POWER: self._power[Cause.POWER] + standing / TICKS_A_SECOND}
        return Replayed(latencies, self._cycle_times, power)

    def play(self, nodes: Sequence[int]) -> None:
        self._now, self._agenda, self._repeats_from = 0, [], -1
        for node in nodes:
            self._schedule(0, node, self._turns[node])
        if not (running := [node for node in nodes if node in self._cycles]):
            self._advance(lambda: False)
            return
        anchor, positions = running[0], self._positions
        profile, seen = self._model.profiles[anchor], dict[object, _Mark]()
        lap, due = self._cycles[anchor] * len(profile.cycle), len(profile.prefix) + 1
        while True:
            self._advance(lambda: positions[anchor] >= due)  # noqa: B023
            due += ((positions[anchor] - due) // lap + 1) * lap
            mark = _Mark(self._now, [positions[node] for node in running], dict(self._spent))
            if (earlier := seen.setdefault(self._state(nodes), mark)) is not mark:
                break
        if not (window := self._now - earlier.now):
            raise OutOfBudgetError  # no time passes, so there is no rate
        for node, then in zip(running, earlier.positions, strict=True):
            events = len(self._model.profiles[node].cycle)
            self._cycle_times[node] = Fraction(window * events, positions[node] - then)
        for cause in CAUSES:
            self._power[cause] += (self._spent[cause] - earlier.spent[cause]) / window
        # The latencies repeat too, once the inputs that they count from were read in that time.
        self._repeats_from, self._last_stale = earlier.now, self._now
        self._advance(lambda: self._now > self._last_stale + window)

    def _advance(self, is_far_enough: Callable[[], bool]) -> None:
        agenda = self._agenda
        while agenda and not is_far_enough():
            self._now, _, who, turns = heappop(agenda)
            if (time := next(turns, None)) is not None:
                heappush(agenda, (time, next(self._tickets), who, turns))
            self._budget -= 1
            if self._budget < 0:
                raise OutOfBudgetError
            if not self._budget % _BETWEEN_CHECKPOINTS:
                self._checkpoint()

    def _state(self, nodes: Sequence[int]) -> object:
        """All that the future depends on, with times counted from now."""
        now, model = self._now, self._model
        self._checkpoint()
        state: list[object] = [(time - now, who) for time, _, who, _ in sorted(self._agenda)]
        for node in nodes:
            profile, position = model.profiles[node], self._positions[node]
            if node in self._cycles and position > len(profile.prefix):
                position = -1 - (position - len(profile.prefix)) % len(profile.cycle)
            free = self._tiles_free[self._layout.tiles[node]] - now
            is_busy = node in self._cycles and profile.cycle_effort.least
            asleep = -model.terrain.hosts[node].sleep_after - 1
            state.append((position, self._phases[node], is_busy and max(free, asleep)))
            for wire in model.written[node]:
                state += (inbox.state(now) for inbox in self._inboxes[wire])
                state += (
                    max(0, self._links_free[it.pool] - now) for it in model.terrain.hops[wire]
                )
                state.append(min(self._sent[wire], model.wires[wire].depth))
        self._budget -= len(state) // 2
        return tuple(state)

    def _schedule(self, time: int, who: object, turns: _Turns) -> None:
        heappush(self._agenda, (time, next(self._tickets), who, turns))

    def _drive(self, node: int) -> _Turns:
        model, phases, profile = self._model, self._phases, self._model.profiles[node]
        share, trail = EVENTS_A_TURN, None
        for port, effort, place, _ in profile.acts():
            self._spent[Cause.OPERATIONS] += effort.least_energy
            if effort.least:
                phases[node] = _RUNNING, (share := EVENTS_A_TURN)
                yield self._occupy(node, effort.least)
            end, issued = End(node, port), self._now
            wire, reader = model.wire_at.get(end, (None, None))
            if wire is not None and reader is not None:
                inbox, phases[node] = self._inboxes[wire][reader], (_TAKING, share)
                if not inbox.arrivals:
                    inbox.holds_reader = True
                    yield None
                if (arrival := inbox.arrivals.popleft()) > self._now:
                    yield arrival
                came = inbox.trails.popleft()
                # Of two ways from one input, the critical one is that which is waited for.
                if came and (not trail or (came.origin, arrival) > (trail.origin, issued)):
                    trail = Trail(came.origin, self._now, came, Cause.CHANNEL, wire, place)
                self._acknowledge(inbox, model.wires[wire].writer.process)
            elif end in model.inputs:
                trail = Trail(self._now, self._now)
            elif wire is None:
                self._collect(
                    end, trail and Trail(trail.origin, self._now, trail, Cause.NODE, node, place)
                )
            else:
                depth = model.wires[wire].depth
                if not depth:
                    self._dispatch(wire, end, trail, place)
                if self._sent[wire] >= depth:
                    yield from self._await_room(node, wire, share)
                if depth:
                    self._dispatch(wire, end, trail, place)
            self._positions[node] += 1
            if not (share := share - 1):
                phases[node] = _YIELDING, (share := EVENTS_A_TURN)
                yield self._now
        phases[node] = _ENDED, 0
        if profile.entry.least:
            yield self._occupy(node, profile.entry.least)

    def _occupy(self, node: int, duration: int) -> int:
        """Gives the time at which the node's tile has done this work too."""
        tile, host = self._layout.tiles[node], self._model.terrain.hosts[node]
        figures, free = host.costs.figures, self._tiles_free[tile]
        blocked = figures["blocked_power"]
        if (slept := self._now - free - host.sleep_after) > 0:
            duration += host.wake_time
            changes = figures["sleep_energy"] + figures["wake_energy"]
            self._spent[Cause.POWER] += changes + seconds(slept) * (
                figures["asleep_power"] - blocked
            )
        self._spent[Cause.POWER] += seconds(duration) * (figures["running_power"] - blocked)
        done = self._tiles_free[tile] = max(free, self._now) + duration
        return done

    def _acknowledge(self, inbox: Inbox, writer: int) -> None:
        inbox.receipts.append(learnt := self._now + inbox.way_back)
        if inbox.holds_writer:
            inbox.holds_writer = False
            self._schedule(learnt, writer, self._turns[writer])

    def _await_room(self, node: int, wire: int, share: int) -> _Turns:
        for reader, inbox in enumerate(self._inboxes[wire]):
            self._phases[node] = reader, share
            if not inbox.receipts:
                inbox.holds_writer = True
                yield None
            if (learnt := inbox.receipts.popleft()) > self._now:
                yield learnt

    def _dispatch(self, wire: int, end: End, trail: Trail | None, place: Place) -> None:
        self._sent[wire] += 1
        trail = trail and Trail(trail.origin, self._now, trail, Cause.NODE, end.process, place)
        self._deliver(self._legs[wire], self._now, trail)
        for leg in self._legs[wire].onward:
            self._cross(leg, trail)
        if end in self._model.outputs:
            self._collect(end, trail)

    def _cross(self, leg: Leg, trail: Trail | None) -> None:
        time, free = self._now, self._links_free
        for _, _, _, pool, crossing in leg.hops:
            time = max(time, free[pool])
            free[pool] = time + crossing.occupied
            time += crossing.time
            self._spent[Cause.TRAFFIC] += crossing.energy
        self._deliver(leg, time, trail)
        for following in leg.onward:
            self._schedule(time, following, self._cross_later(following, trail))

    def _cross_later(self, leg: Leg, trail: Trail | None) -> _Turns:
        self._cross(leg, trail)
        yield None

    def _deliver(self, leg: Leg, time: int, trail: Trail | None) -> None:
        for inbox in leg.inboxes:
            inbox.arrivals.append(time)
            inbox.trails.append(trail)
            if inbox.holds_reader:
                inbox.holds_reader = False
                self._schedule(time, inbox.reader, self._turns[inbox.reader])

    def _collect(self, end: End, trail: Trail | None) -> None:
        if end.process in self._renewed and not (trail and trail.origin > self._repeats_from):
            self._last_stale = self._now
        if trail:
            worst = self._worst.get(end) or self._first.setdefault(end, trail)
            is_worse = trail.time - trail.origin > worst.time - worst.origin
            self._worst[end] = trail if is_worse else worst
