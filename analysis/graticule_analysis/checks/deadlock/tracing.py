"""Finds a kernel's order of port events by executing its slice with received values unknown."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, NoReturn

from graticule_analysis.checks.deadlock.partial import Action, Known, PartialEvaluator, common
from graticule_analysis.checks.deadlock.schedule import Step, Tail, Trace, events, merged
from graticule_analysis.checks.deadlock.slicing import Ramp, Slice, wraps_evenly
from graticule_analysis.ir.arithmetic import INT_MAX
from graticule_analysis.ir.model import Block, Function, Op, Operation
from graticule_language.places import Place

_BUDGET = 600_000  # operations executed, events recorded and cells compared


class _Stopped(Exception):
    def __init__(self, trace: Trace) -> None:
        self.trace = trace


def trace_ports(
    function: Function, watched: Collection[int], checkpoint: Callable[[], None]
) -> Trace:
    return Tracer(Slice(function, watched), function.place, checkpoint).trace(function.body)


class Tracer(PartialEvaluator):
    def __init__(self, code: Slice, place: Place, checkpoint: Callable[[], None]) -> None:
        super().__init__(code.constants)
        self._slice = code
        self._place = place
        self._checkpoint = checkpoint
        self._steps: list[Step] = []
        self._plans: dict[Block, list[Action]] = {}
        self._work = 0

    def trace(self, body: Block) -> Trace:
        try:
            self._run(body)
        except _Stopped as stopped:
            return stopped.trace
        return Trace(tuple(self._steps), (), Tail.ENDS)

    def _stop(self, tail: Tail, place: Place) -> NoReturn:
        raise _Stopped(Trace(tuple(self._steps), (), tail, stopped_at=place))

    def _run(self, block: Block) -> None:
        if block not in self._plans:
            actions = map(self._action, block.operations)
            self._plans[block] = [action for action in actions if action]
        plan = self._plans[block]
        self._work += len(plan) + 1
        if self._work > _BUDGET:
            self._stop(Tail.UNEXPLORED, self._place)
        self._checkpoint()
        for action in plan:
            action()

    def _action(self, operation: Operation) -> Action | None:
        if operation not in self._slice.kept:
            steps = self._slice.fixed[operation]
            return partial(self._record, steps) if steps else None
        methods = {
            Op.SEND: self._use_port,
            Op.RECV: self._use_port,
            Op.IF: self._branch,
            Op.FOR: self._count,
            Op.LOOP: self._loop,
        }
        if operation.op in methods:
            return partial(methods[operation.op], operation)
        return self._computing(operation)

    def _record(self, steps: Sequence[Step]) -> None:
        self._work += len(steps) - 1
        self._steps.extend(steps)

    def _use_port(self, operation: Operation) -> None:
        port = self._values.get(operation.operands[0])
        if port is None:
            self._stop(Tail.DATA, operation.origin.place)
        if port in self._slice.watched:
            self._steps.append(Step(int(port), 1, operation.origin.place))

    def _branch(self, operation: Operation) -> None:
        condition = self._values.get(operation.operands[0])
        if condition is None:
            self._take_both_sides(operation)
            return
        block = operation.blocks[0 if condition else 1]
        self._run(block)
        self._assign(operation.results, self._read(block.results))

    def _take_both_sides(self, operation: Operation) -> None:
        """Carries on past a branch on received data, provided its sides have the same events."""
        before, start = self._buffers, len(self._steps)
        sides = []
        for block in operation.blocks:
            self._buffers = {buffer: dict(cells) for buffer, cells in before.items()}
            self._work += sum(map(len, before.values()))
            try:
                self._run(block)
            except _Stopped:
                del self._steps[start:]
                self._stop(Tail.DATA, operation.origin.place)
            sides.append((self._steps[start:], self._read(block.results), self._buffers))
            del self._steps[start:]
        (steps, results, buffers), (other_steps, other_results, other_buffers) = sides
        self._record_either(steps, other_steps, operation.origin.place)
        self._assign(operation.results, list(map(common, results, other_results)))
        self._buffers = {
            buffer: dict(cells.items() & other_buffers[buffer].items())
            for buffer, cells in buffers.items()
        }

    def _record_either(self, steps: list[Step], others: list[Step], branch: Place) -> None:
        if merged(steps) != merged(others):
            pairs = zip(steps, others, strict=False)
            self._steps += (step for step, _ in takewhile(lambda p: p[0][:2] == p[1][:2], pairs))
            self._stop(Tail.DATA, branch)
        self._steps += steps

    def _count(self, operation: Operation) -> None:
        start, stop, *carried = self._read(operation.operands)
        (body,) = operation.blocks
        if start is None or stop is None:
            self._skip_unknown_count(operation)
            return
        for index in range(int(start), int(stop)):
            self._assign(body.parameters, (index, *carried))
            self._run(body)
            carried = self._read(body.results)
        self._assign(operation.results, carried)

    def _skip_unknown_count(self, operation: Operation) -> None:
        if self._slice.fixed.get(operation) != ():
            self._stop(Tail.DATA, operation.origin.place)
        self._forget(operation)

    def _forget(self, operation: Operation) -> None:
        """Makes unknown whatever a loop computes."""
        self._assign(operation.results, [None] * len(operation.results))
        for inner in operation.blocks[0].walk():
            if inner.op is Op.STORE and inner in self._slice.kept:
                self._buffers[inner.operands[0]].clear()

    def _loop(self, operation: Operation) -> None:
        (body,) = operation.blocks
        self._place = operation.origin.place
        needed = [index for index, each in enumerate(body.parameters) if each in self._slice.needed]
        parameters = [body.parameters[index] for index in needed]
        following = [body.results[index] for index in needed]
        moduli = [self._slice.needed[parameter] for parameter in parameters]
        ramps = list(map(self._slice.ramp, parameters, following))
        carried = self._read([operation.operands[index] for index in needed])
        seen: dict[Hashable, tuple[int, int, list[Known]]] = {}
        while (state := self._state(carried, moduli, ramps)) not in seen:
            seen[state] = len(self._steps), self._work, carried
            self._assign(parameters, carried)
            self._run(body)
            carried = self._read(following)
        start, work, earlier = seen[state]
        prefix, cycle = tuple(self._steps[:start]), tuple(self._steps[start:])
        trace = Trace(prefix, cycle, Tail.REPEATS, passes=len(seen) - list(seen).index(state))
        counters = zip(following, carried, earlier, moduli, ramps, strict=True)
        drifting = {
            value: abs(int(now or 0))
            for value, now, then, modulus, ramp in counters
            if now != then and (ramp or not wraps_evenly(modulus))
        }
        if drifting:
            stride = max([self._slice.stride, *(abs(ramp.step) for ramp in ramps if ramp)])
            cycles = (INT_MAX - max(drifting.values())) // ((self._work - work) * stride)
            horizon = events(trace.prefix) + cycles * events(trace.cycle)
            growth = self._slice.place_of(next(iter(drifting))) or self._place
            trace = replace(trace, tail=Tail.SLIPS, horizon=horizon, stopped_at=growth)
        raise _Stopped(trace)

    def _state(
        self, carried: Sequence[Known], moduli: Sequence[int], ramps: Sequence[Ramp | None]
    ) -> Hashable:
        """What the rest of the kernel's events depend on, at the top of its loop."""
        state: list[Any] = list(map(_essence, carried, moduli, ramps))
        for cells in self._buffers.values():
            self._work += len(cells)
            state.append(frozenset(cells.items()))
        return tuple(state)


def _essence(value: Known, modulus: int, ramp: Ramp | None) -> Known:
    if value is None:
        return None
    return ramp.folded(value) if ramp else value % modulus if modulus else value
