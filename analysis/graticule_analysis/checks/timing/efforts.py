"""Traces a kernel as the deadlock check does, with its work written between its port events."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from graticule_analysis.checks.deadlock.partial import Action
from graticule_analysis.checks.deadlock.schedule import Step, Tail, Trace, merged
from graticule_analysis.checks.deadlock.slicing import Slice
from graticule_analysis.checks.deadlock.tracing import Tracer
from graticule_analysis.costs import Costs, Price, Pricing
from graticule_analysis.ir.dataflow import controls, copies
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.model import PORT_OPERATIONS, Function, Op, Operation, Value
from graticule_analysis.reachability import reachable
from graticule_language.places import Place

_MOST_TRIPS = 1 << 32  # of a loop whose bounds are any two ints


class Effort(NamedTuple):
    """Ticks and joules, over every outcome of the branches on data."""

    least: int = 0
    most: int = 0
    least_energy: float = 0.0
    most_energy: float = 0.0

    @staticmethod
    def of(price: Price) -> Effort:
        return Effort(price.time, price.time, price.energy, price.energy)

    @property
    def is_exact(self) -> bool:
        return self.least == self.most and self.least_energy == self.most_energy

    def then(self, more: Effort) -> Effort:
        return Effort(self[0] + more[0], self[1] + more[1], self[2] + more[2], self[3] + more[3])

    def either(self, other: Effort) -> Effort:
        pick = zip((min, max, min, max), self, other, strict=True)
        return Effort._make(choose(own, others) for choose, own, others in pick)

    def repeated(self, least: int, most: int) -> Effort:
        return Effort(self[0] * least, self[1] * most, self[2] * least, self[3] * most)


NOTHING = Effort()


class Act(NamedTuple):
    """A port event, and the work since the one before."""

    port: int
    effort: Effort
    place: Place
    is_sure: bool = True  # or else it happens only for some data


class Ledger:
    """Lets a `Step` stand for an effort, or for an event that may not happen, by a port below 0."""

    def __init__(self) -> None:
        self._entries: list[Effort | int] = []
        self._numbers: dict[Effort | int, int] = {}

    def step(self, entry: Effort | int, place: Place) -> tuple[Step, ...]:
        if entry == NOTHING:
            return ()
        if entry not in self._numbers:
            self._numbers[entry] = -2 - len(self._entries)
            self._entries.append(entry)
        return (Step(self._numbers[entry], 1, place),)

    def read(self, steps: Iterable[Step]) -> tuple[list[Act], Effort]:
        """The events, and the work after the last."""
        acts: list[Act] = []
        effort = NOTHING
        for port, length, place in steps:
            entry = port if port >= 0 else self._entries[-2 - port]
            if isinstance(entry, Effort):
                entry = entry if length == 1 else entry.repeated(length, length)
                effort = entry if effort is NOTHING else effort.then(entry)
                continue
            acts.append(Act(entry, effort, place, port >= 0))
            if length > 1:
                acts += [Act(entry, NOTHING, place, port >= 0)] * (length - 1)
            effort = NOTHING
        return acts, effort

    def write(self, acts: Iterable[Act], after: Effort, place: Place) -> tuple[Step, ...]:
        steps: list[Step] = []
        for act in acts:
            steps += self.step(act.effort, act.place)
            steps += [Step(act.port, 1, act.place)] if act.is_sure else self.step(*act[::2])
        return (*steps, *self.step(after, place))

    def either(self, one: Sequence[Step], other: Sequence[Step], place: Place) -> tuple[Step, ...]:
        """Steps that allow for both. The events at which the two differ may not happen."""
        (first, after), (second, other_after) = self.read(one), self.read(other)
        opening = list(_common(first, second))
        first, second = first[len(opening) :], second[len(opening) :]
        closing = list(_common(first[::-1], second[::-1]))[::-1]
        differing = (*first[: len(first) - len(closing)], *second[: len(second) - len(closing)])
        unsure = (Act(act.port, act.effort.either(NOTHING), act.place, False) for act in differing)
        return self.write((*opening, *unsure, *closing), after.either(other_after), place)


def _common(first: Sequence[Act], second: Sequence[Act]) -> Iterator[Act]:
    pairs = zip(first, second, strict=False)
    for one, other in takewhile(lambda pair: pair[0].port == pair[1].port, pairs):
        is_sure = one.is_sure and other.is_sure
        yield Act(one.port, one.effort.either(other.effort), one.place, is_sure)


def trace_efforts(
    function: Function, costs: Costs, ledger: Ledger, checkpoint: Callable[[], None]
) -> Trace:
    """The port events themselves are not priced. Branches on counters are followed if they come
    round again within the budget, and else are taken to fall either way."""
    pricing = Pricing(costs, function)
    rough = _PricedSlice(function, pricing, ledger, ())
    if followed := _free_of_data(function).intersection(rough.blurred):
        fine = _PricedSlice(function, pricing, ledger, followed)
        trace = _EffortTracer(fine, rough, function.place, checkpoint).trace(function.body)
        if trace.tail not in (Tail.DATA, Tail.UNEXPLORED):
            return trace
    return _EffortTracer(rough, rough, function.place, checkpoint).trace(function.body)


def _free_of_data(function: Function) -> set[Operation]:
    """The branches and counted loops that no received value flows into the control of."""
    operations = list(function.body.walk())
    flows: list[tuple[Value, Value]] = []
    for operation in operations:
        flows += copies(operation)
        if operation.op is Op.STORE:
            flows += ((each, operation.operands[0]) for each in operation.operands[1:])
        elif operation.op is Op.FOR:
            flows += ((each, operation.blocks[0].parameters[0]) for each in controls(operation))
        else:
            flows += ((each, result) for each in operation.operands for result in operation.results)
    received = (value for each in operations if each.op is Op.RECV for value in each.results)
    data = reachable(received, flows)
    return {x for x in operations if x.op in (Op.IF, Op.FOR) and data.isdisjoint(controls(x))}


class _PricedSlice(Slice):
    """A branch or loop without port events is one effort, unless it is to be `followed`."""

    def __init__(
        self, function: Function, pricing: Pricing, ledger: Ledger, followed: Collection[Operation]
    ) -> None:
        self.ledger = ledger
        self.blurred: set[Operation] = set()  # those that following might price more closely
        self._pricing = pricing
        self._followed = followed
        super().__init__(function, range(len(function.ports)))

    def _fixed_events(
        self, operation: Operation, inner: list[tuple[Step, ...] | None]
    ) -> tuple[Step, ...] | None:
        place, ledger = operation.origin.place, self.ledger
        if operation.op in PORT_OPERATIONS:
            return super()._fixed_events(operation, inner)
        if not operation.blocks:
            return ledger.step(Effort.of(self._pricing.price((operation,))), place)
        if operation.op is Op.LOOP or operation in self._followed or None in inner:
            return None
        sides = [ledger.read(steps or ()) for steps in inner]
        if not any(acts for acts, _ in sides):
            return ledger.step(self._effort(operation, [effort for _, effort in sides]), place)
        first, *others = (ledger.write(*side, place) for side in sides)
        if operation.op is Op.IF:
            return first if merged(first) == merged(others[0]) else None
        return None if early_exit(operation) else self._repeated(first, *operation.operands[:2])

    def _effort(self, operation: Operation, blocks: Sequence[Effort]) -> Effort:
        if operation.op is Op.IF:
            effort = blocks[0].either(blocks[1])
        else:
            start, stop = map(self.constants.get, operation.operands[:2])
            if start is None or stop is None:
                effort = blocks[0].repeated(0, _MOST_TRIPS)
            else:
                trips = max(0, int(stop - start))
                if blocks[0] != NOTHING and early_exit(operation):
                    return blocks[0].repeated(0, trips)
                return blocks[0].repeated(trips, trips)
        if not effort.is_exact:
            self.blurred.add(operation)
        return effort


class _EffortTracer(Tracer):
    def __init__(
        self, code: _PricedSlice, rough: _PricedSlice, place: Place, checkpoint: Callable[[], None]
    ) -> None:
        super().__init__(code, place, checkpoint)
        self._rough = rough
        self._exits: dict[Operation, bool] = {}

    def _action(self, operation: Operation) -> Action | None:
        action = super()._action(operation)
        is_computed = operation in self._slice.kept and operation.op not in PORT_OPERATIONS
        if action and is_computed and not operation.blocks and self._slice.fixed[operation]:
            return partial(self._pay_and_do, self._slice.fixed[operation], action)
        return action

    def _pay_and_do(self, steps: Sequence[Step], action: Action) -> None:
        self._record(steps)
        action()

    def _record_either(self, steps: list[Step], others: list[Step], branch: Place) -> None:
        self._work += len(steps) + len(others)
        self._steps += self._rough.ledger.either(steps, others, branch)

    def _count(self, operation: Operation) -> None:
        if operation not in self._exits:
            self._exits[operation] = early_exit(operation) is not None
        if self._exits[operation]:
            self._skip_unknown_count(operation)
        else:
            super()._count(operation)

    def _skip_unknown_count(self, operation: Operation) -> None:
        if (steps := self._rough.fixed.get(operation)) is None:
            self._stop(Tail.DATA, operation.origin.place)
        self._record(steps)
        self._forget(operation)
