"""Gives each gate and action of a flow its cycle, and each product its multiplier.

The passes of an innermost loop overlap where they can: a new one starts every `interval` cycles.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import cast

from graticule_backends.fpga import gates
from graticule_backends.fpga.flow import Action, Block, Effect, Flow, Loop, Steps
from graticule_backends.fpga.interning import interned
from graticule_backends.fpga.netlist import WIRING, Gate, Memory, Net, Operator, in_order
from graticule_backends.fpga.storage import read_latency
from graticule_backends.fpga.timing import LUT, Fabric, delay, pipelined

_RETRIES = 3  # with reads moved later, before a longer interval is tried
Time = tuple[int, int]  # a cycle, and picoseconds into it


@dataclass(slots=True)
class Timetable:
    interval: int | None  # None if passes do not overlap
    nets: dict[Net, Time] = field(default_factory=dict)  # when each that it computes is ready
    actions: dict[Action, int] = field(default_factory=dict)
    writes: dict[Net, int] = field(default_factory=dict)
    units: dict[Net, tuple[Operator, int]] = field(default_factory=dict)  # and which of its kind
    length: int = 1
    is_stream: bool = False  # a pass starts only when all its inputs are there


@dataclass(frozen=True, eq=False)
class Plan:
    flow: Flow
    tables: Mapping[Block, Timetable]

    @property
    def most_uses(self) -> int:
        """Of one kind of operator in one block. Sharing more widely than this saves nothing."""
        counts = (Counter(kind for kind, _ in x.units.values()) for x in self.tables.values())
        return max((count for each in counts for count in each.values()), default=1)


@interned
def multiplier(fabric: Fabric) -> Operator:
    wide, narrow = fabric.multiplier
    a, b = gates.port("a", wide), gates.port("b", narrow)
    result = Net(Gate.MULTIPLY, wide + narrow, (a, b), name="product")
    return pipelined("multiplier", "One DSP block, between registers.", (a, b), result, fabric)


def plan_of(flow: Flow, fabric: Fabric, sharing: int, checkpoint: Callable[[], None]) -> Plan:
    """Each operator serves up to `sharing` uses in a block."""
    tables: dict[Block, Timetable] = {}
    known: dict[Net, None] = {}
    for block, loop in _blocks(flow.steps, None):
        checkpoint()
        scheduler = _Scheduler(block, known, fabric)
        table = scheduler.one_at_a_time(sharing)
        if loop and _can_overlap(block, loop):
            table = scheduler.overlapped(sharing, table.length, loop, checkpoint) or table
        tables[block] = table
        known |= dict.fromkeys(net for net in table.nets if net not in block.writes)
    return Plan(flow, tables)


def _blocks(steps: Steps, loop: Loop | None) -> Iterator[tuple[Block, Loop | None]]:
    """Each with the loop whose whole body it is."""
    for step in steps:
        if isinstance(step, Loop):
            yield from _blocks(step.body, step)
        else:
            yield step, loop if len(steps) == 1 else None


def _can_overlap(block: Block, loop: Loop) -> bool:
    """A pass that has begun must never wait for an input, as it would hold up the earlier ones."""
    transfers = [each for each in block.actions if each.is_transfer]
    if loop.trips is not None:
        return not transfers
    reads = [each for each in transfers if each.effect is Effect.RECEIVE]
    return (
        transfers[: len(reads)] == reads
        and len({each.target for each in reads}) == len(reads)
        and all(each.condition.value and each.failure.value == 0 for each in reads)
    )


class _Scheduler:
    def __init__(self, block: Block, known: Mapping[Net, None], fabric: Fabric) -> None:
        self._block, self._fabric = block, fabric
        self._order: list[Net | Action] = []
        seen = {net: None for net in known if net.gate not in WIRING}
        last = [block.goes_on, *block.writes.values(), *block.values]
        for roots, action in (*((each.inputs, each) for each in block.actions), (last, None)):
            fresh = in_order(roots, known=seen)
            seen |= dict.fromkeys(fresh)
            self._order += [net for net in fresh if net.operands]
            self._order += [action] if action else []
        nets = (each for each in self._order if isinstance(each, Net))
        self._uses = Counter(filter(None, map(self._operator, nets)))

    def one_at_a_time(self, sharing: int) -> Timetable:
        table = self._attempt(Timetable(None), sharing, {})
        table.writes = dict.fromkeys(self._block.writes, table.length - 1)
        return table

    def overlapped(
        self, sharing: int, limit: int, loop: Loop, checkpoint: Callable[[], None]
    ) -> Timetable | None:
        """With the shortest interval found, if that is below the limit."""
        loads = Counter(x.target for x in self._block.actions if isinstance(x.target, Memory))
        interval = max([min(sharing, max(self._uses.values(), default=1)), *loads.values()])
        while interval < limit:
            checkpoint()
            floors: dict[Hashable, int] = {}
            needs = []
            for retry in range(_RETRIES + 2):
                empty = Timetable(interval, is_stream=loop.trips is None)
                table = self._attempt(empty, interval, floors)
                spans = list(self._spans(table, floors))
                decided = _cycle(table, self._block.goes_on)
                needs.append(1 + max([decided, *(last - first for _, first, last in spans)]))
                if needs[-1] <= interval:
                    return table
                late = {
                    key: last - interval + 1
                    for key, first, last in spans
                    if last - first >= interval
                }
                floors |= late
                if (
                    retry == _RETRIES - 1 and late
                ):  # a delay line moves a stage a try, so move it all
                    counters = set(in_order([self._block.goes_on]))
                    rest = (each for each in self._block.writes if each not in counters)
                    latest = max(floors.get(each, 0) for each in (None, *self._block.writes))
                    floors |= dict.fromkeys(rest, latest)
            interval = max(interval + 1, min(needs))
        return None

    def _spans(
        self, table: Timetable, floors: Mapping[Hashable, int]
    ) -> Iterator[tuple[Hashable, int, int]]:
        """What must be over before the next pass begins it, with its first and last cycles."""
        for variable, cycle in table.writes.items():
            yield variable, floors.get(variable, 0), cycle
        groups: dict[Hashable, list[int]] = {}
        for action, cycle in table.actions.items():
            if action.effect is not Effect.RECEIVE:
                groups.setdefault(_group(action), []).append(cycle)
        written = {x.target for x in table.actions if x.effect is Effect.STORE}
        yield from ((k, min(x), max(x)) for k, x in groups.items() if k is None or k in written)

    def _operator(self, net: Net) -> Operator | None:
        if net.gate is Gate.MULTIPLY:
            return multiplier(self._fabric)
        return cast("Operator", net.detail) if net.gate is Gate.CALL else None

    def _attempt(self, table: Timetable, sharing: int, floors: Mapping[Hashable, int]) -> Timetable:
        block, budget, times = self._block, self._fabric.budget, table.nets
        if table.interval:
            times |= {each: (floors.get(each, 0), 0) for each in block.writes}
        taken = Counter[tuple[Hashable, int]]()
        earlier: dict[Hashable, list[Action]] = {}

        def ready(nets: Iterable[Net], cost: int) -> Time:
            cycle, used = max((times.get(each, (0, 0)) for each in nets), default=(0, 0))
            return (cycle + 1, cost) if used and used + cost > budget else (cycle, used + cost)

        def reserve(resource: Hashable, cycle: int, count: int) -> tuple[int, int]:
            while taken[slot := (resource, cycle % (table.interval or cycle + 1))] >= count:
                cycle += 1
            taken[slot] += 1
            return cycle, taken[slot] - 1

        for item in self._order:
            if isinstance(item, Action):
                before = earlier.setdefault(_group(item), [])
                cycle = ready(item.inputs, 2 * LUT if item.effect is Effect.LOAD else budget)[0]
                cycle = max(cycle, self._after(table, item, before, floors))
                if isinstance(item.target, Memory):
                    cycle = reserve(item.target, cycle, 1)[0]
                table.actions[item] = cycle
                before.append(item)
                if item.result and isinstance(item.target, Memory):
                    times[item.result] = cycle + read_latency(item.target), 0
                elif item.result:
                    times[item.result] = cycle, budget
            elif operator := self._operator(item):
                uses = self._uses[operator]
                choosing = LUT * (min(uses, table.interval or uses) - 1).bit_length()
                cycle = ready(item.operands, min(choosing, budget))[0]
                cycle, unit = reserve(operator, cycle, -(-uses // sharing))
                table.units[item], times[item] = (operator, unit), (cycle + operator.latency, 0)
            elif item.gate in WIRING:
                times[item] = max(times.get(each, (0, 0)) for each in item.operands)
            else:
                times[item] = ready(item.operands, delay(item))
        for variable, value in block.writes.items():
            table.writes[variable] = max(_cycle(table, variable), _cycle(table, value))
        table.length = 1 + max(
            [0, *(cycle for cycle, _ in times.values()), *table.actions.values()]
        )
        table.length = max(table.length, table.interval or 1)
        return table

    def _after(
        self, table: Timetable, action: Action, before: list[Action], floors: Mapping[Hashable, int]
    ) -> int:
        """The first cycle that keeps the order of effects."""
        if table.is_stream and action.effect is Effect.RECEIVE:
            return 0
        floor = floors.get(_group(action), 0)
        if action.effect is Effect.LOAD:
            store = next((x for x in reversed(before) if x.effect is Effect.STORE), None)
            return max(floor, table.actions[store] + 1 if store else 0)
        if not before:
            return floor
        if action.effect is Effect.STORE:
            return max(floor, 1 + max(map(table.actions.__getitem__, before)))
        # A stream writes into queues of its own, so it can write to several in one cycle.
        last = table.actions[before[-1]]
        ports = [each.target for each in before if table.actions[each] == last]
        is_apart = not table.is_stream or action.target in ports or before[-1].result
        return max(floor, last + bool(is_apart))


def _group(action: Action) -> Memory | None:
    """Actions keep their order within a group: one for each memory, and one for the rest."""
    return action.target if isinstance(action.target, Memory) else None


def _cycle(table: Timetable, net: Net) -> int:
    return table.nets.get(net, (0, 0))[0]
