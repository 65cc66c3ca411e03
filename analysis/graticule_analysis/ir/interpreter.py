"""Runs the scalar IR. What it does is the definition of the language."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, repeat
from typing import Any

from graticule_analysis.ir.arithmetic import (
    FLOAT64,
    NumberFormat,
    as_kind,
    computation_of,
    is_ready,
)
from graticule_analysis.ir.early_exit import EarlyExit, early_exit
from graticule_analysis.ir.model import (
    STATICS,
    Block,
    Function,
    Kind,
    Op,
    Operation,
    Value,
    buffer_of,
    kind_of,
)
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.places import Place
from graticule_language.types import Number

DEFAULT_STEPS = 100_000_000
TURNS_BETWEEN_PAUSES = 1024

Row = tuple[Number, ...]


# Not frozen, which would make each value sent several times as dear to wrap.
@dataclass(slots=True)
class Send:
    """The kernel waits until it is resumed, which says that the token has been taken."""

    port: int
    row: Row
    place: Place


@dataclass(frozen=True, slots=True)
class Receive:
    """The kernel waits until it is sent the token's row."""

    port: int
    place: Place


Kernel = Generator[Send | Receive | None, Sequence[Number] | None, None]
"""None is a pause, now and then in a `loop`, so that a kernel that never waits still gives way."""


class Budget:
    """The steps that a run may take. A block costs one, and one for each of its operations."""

    def __init__(self, steps: int = DEFAULT_STEPS) -> None:
        self.steps = steps
        self.left = steps

    def spend(self, steps: int, place: Place) -> None:
        self.left -= steps
        if self.left < 0:
            message = f"the run did not end within {self.steps:,} steps"
            hint = "if it is meant to take this long, allow more with `--steps`"
            raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, place, hint=hint))


def run_function(
    function: Function,
    rows: Sequence[Sequence[Number]],
    number: NumberFormat = FLOAT64,
    steps: int = DEFAULT_STEPS,
) -> Row:
    """The result's row, from one row a parameter. Raises DiagnosticError if the run stops."""
    return Program(function, number).call(rows, Budget(steps))


# One run's values, by slot: numbers, lists for buffers, and tuples for read-only ones.
_Slots = list[Any]
# An operation that can wait, or holds blocks, returns a generator that does its work.
_Step = Callable[[_Slots], Kernel | None]
_BUDGET_SLOT = 0
_ONCE = range(1)


@dataclass(frozen=True, slots=True)
class _Routine:
    parameters: Sequence[int]
    steps: Sequence[_Step]
    results: Sequence[int]
    cost: int
    place: Place

    def handing(self, targets: Sequence[int]) -> "_Routine":
        """With a last step, which is free, that moves its results there."""
        return replace(self, steps=(*self.steps, _move(targets, self.results))) if targets else self

    def run(self, slots: _Slots, rounds: Iterable[object] = _ONCE) -> Kernel:
        """All the rounds of a loop share one generator, which is dear to make."""
        budget, steps, cost = slots[_BUDGET_SLOT], self.steps, self.cost
        for _ in rounds:
            budget.left -= cost
            if budget.left < 0:
                budget.spend(0, self.place)
            for step in steps:
                if (rest := step(slots)) is not None:
                    yield from rest


class Program:
    """A scalar function made ready to run, any number of times and at once."""

    def __init__(self, function: Function, number: NumberFormat = FLOAT64) -> None:
        self._function = function
        self._number = number
        self._initial: _Slots = [None]
        self._slots: dict[Value, int] = {}
        self._allocated: list[Value] = []
        self._body = self._routine(function.body, function.place)

    def call(self, rows: Sequence[Sequence[Number]], budget: Budget) -> Row:
        slots = self._new_slots(budget)
        *inputs, output = self._function.body.parameters
        for parameter, row in zip(inputs, rows, strict=True):
            slots[self._slots[parameter]] = self._cells(row, cycle(buffer_of(parameter).pattern))
        result = slots[self._slots[output]] = _undefined(output)
        for _ in self._body.run(slots):
            pass  # a function has no ports to wait on
        return tuple(result)

    def start(self, budget: Budget) -> Kernel:
        """Resuming the kernel raises DiagnosticError if a check fails or the budget is spent."""
        return self._body.run(self._new_slots(budget))

    def _new_slots(self, budget: Budget) -> _Slots:
        slots = self._initial.copy()
        slots[_BUDGET_SLOT] = budget
        for buffer in self._allocated:
            slots[self._slots[buffer]] = _undefined(buffer)
        return slots

    def _cells(self, row: Sequence[Number], kinds: Iterable[Kind]) -> Row:
        return tuple(map(as_kind, row, kinds, repeat(self._number)))

    def _locate(self, values: Sequence[Value]) -> list[int]:
        return [self._slots[value] for value in values]

    def _define(self, values: Sequence[Value]) -> list[int]:
        for value in values:
            self._slots[value] = len(self._initial)
            self._initial.append(None)
        return self._locate(values)

    def _routine(self, block: Block, place: Place) -> _Routine:
        parameters = self._define(block.parameters)
        steps = []
        for operation in block.operations:
            if operation.op in STATICS:
                self._set_up(operation)
            else:
                steps.append(self._step(operation))
        return _Routine(parameters, steps, self._locate(block.results), block.steps, place)

    def _set_up(self, operation: Operation) -> None:
        (value,), (slot,) = operation.results, self._define(operation.results)
        match operation.op:
            case Op.CONSTANT:
                self._initial[slot] = as_kind(operation.attribute, kind_of(value), self._number)
            case Op.TABLE if is_ready(operation.attribute, buffer_of(value).pattern, self._number):
                self._initial[slot] = operation.attribute.cells
            case Op.TABLE:
                kinds = cycle(buffer_of(value).pattern)
                self._initial[slot] = self._cells(operation.attribute, kinds)
            case Op.ALLOCATE:
                self._allocated.append(value)

    def _step(self, operation: Operation) -> _Step:
        place = operation.origin.place
        operands = self._locate(operation.operands)
        blocks = [self._routine(block, place) for block in operation.blocks]
        results = self._define(operation.results)
        match operation.op:
            case Op.IF:
                return _branch(operands[0], blocks[0].handing(results), blocks[1].handing(results))
            case Op.FOR:
                return _counted_loop(operands, blocks[0], results, early_exit(operation))
            case Op.LOOP:
                return _endless_loop(operands, blocks[0])
            case Op.SEND:
                return _send(operands[0], operands[1:], place)
            case Op.RECV:
                kinds = [kind_of(result) for result in operation.results]
                return _receive(operands[0], results, lambda row: self._cells(row, kinds), place)
            case Op.CHECK:
                return _check(operands[0], operation.attribute, place)
            case Op.LOAD:
                return _load(*operands, *results)
            case Op.STORE:
                return _store(*operands)
        return _arithmetic(computation_of(operation, self._number), operands, results[0])


def _undefined(buffer: Value) -> list[Any]:
    """Not zeros, so that reading a cell before it is written cannot go unnoticed."""
    return [None] * buffer_of(buffer).length


def _move(targets: Sequence[int], sources: Sequence[int]) -> _Step:
    def one(slots: _Slots) -> None:
        slots[targets[0]] = slots[sources[0]]

    def several(slots: _Slots) -> None:
        # All at once, since a loop may swap what it carries.
        for target, value in zip(targets, [slots[source] for source in sources], strict=True):
            slots[target] = value

    return one if len(targets) == 1 else several


def _arithmetic(compute: Callable[..., Number], operands: Sequence[int], result: int) -> _Step:
    first, last = operands[0], operands[-1]

    def unary(slots: _Slots) -> None:
        slots[result] = compute(slots[first])

    def binary(slots: _Slots) -> None:
        slots[result] = compute(slots[first], slots[last])

    def ternary(slots: _Slots) -> None:
        slots[result] = compute(slots[first], slots[operands[1]], slots[last])

    return (unary, binary, ternary)[len(operands) - 1]


def _load(buffer: int, cell: int, result: int) -> _Step:
    def load(slots: _Slots) -> None:
        slots[result] = slots[buffer][slots[cell]]

    return load


def _store(buffer: int, cell: int, value: int) -> _Step:
    def store(slots: _Slots) -> None:
        slots[buffer][slots[cell]] = slots[value]

    return store


def _check(condition: int, message: str, place: Place) -> _Step:
    def check(slots: _Slots) -> None:
        if not slots[condition]:
            raise DiagnosticError(failed_check(message, place))

    return check


def failed_check(message: str, place: Place) -> Diagnostic:
    """What any target reports when a CHECK stops its run."""
    hint = "test the value with an `if` first, or keep it within range with `min`, `max` or `%`"
    return Diagnostic(Code.OUT_OF_RANGE, message, place, hint=hint)


def _branch(condition: int, if_true: _Routine, if_false: _Routine) -> _Step:
    return lambda slots: (if_true if slots[condition] else if_false).run(slots)


def _counted_loop(
    operands: list[int], body: _Routine, results: list[int], exit_: EarlyExit | None
) -> _Step:
    start, stop, *initial = operands
    index, *carried = body.parameters
    enter, body, leave = _move(carried, initial), body.handing(carried), _move(results, carried)

    def rounds(slots: _Slots) -> Iterator[None]:
        enter(slots)
        for position in range(slots[start], slots[stop]):
            if exit_ and slots[carried[exit_.position]] == exit_.when:
                break
            slots[index] = position
            yield
        leave(slots)

    return lambda slots: body.run(slots, rounds(slots))


def _endless_loop(initial: list[int], body: _Routine) -> _Step:
    enter, body = _move(body.parameters, initial), body.handing(body.parameters)

    def loop(slots: _Slots) -> Kernel:
        enter(slots)
        while True:
            yield from body.run(slots, range(TURNS_BETWEEN_PAUSES))
            yield None

    return loop


def _send(port: int, row: list[int], place: Place) -> _Step:
    def send(slots: _Slots) -> Kernel:
        yield Send(slots[port], tuple(slots[cell] for cell in row), place)

    return send


def _receive(
    port: int, results: list[int], cells: Callable[[Sequence[Number]], Row], place: Place
) -> _Step:
    def receive(slots: _Slots) -> Kernel:
        row = yield Receive(slots[port], place)
        for result, cell in zip(results, cells(row or ()), strict=True):
            slots[result] = cell

    return receive
