"""Finds a kernel's automaton by running its slice, and forking at each branch on data."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.deadlock.automata import ENDED, IDLE, MOST_STATES, Automaton
from graticule_analysis.checks.deadlock.partial import Action, Known, PartialEvaluator
from graticule_analysis.checks.deadlock.slicing import Slice, wraps_evenly
from graticule_analysis.ir.dataflow import carried_values, initial_values
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.model import PORT_OPERATIONS, Block, Function, Op, Operation, Value
from graticule_language.types import Direction, Number, Scalar

_BUDGET = 150_000  # instructions executed, and values saved


def automaton_of_code(
    function: Function, watched: Collection[int], counts_on: bool, checkpoint: Callable[[], None]
) -> Automaton | None:
    """If its counters take too many values, as they do if it `counts_on`, they are treated as data.

    None if that is no help.
    """
    code = Slice(function, watched)
    for forgets in (True,) if counts_on else (False, True):
        with suppress(OutOfBudgetError):
            return _Builder(function, code, forgets, Meter(_BUDGET, checkpoint)).automaton()
    return None


class _Event(NamedTuple):
    port: int


class _ChosenPort(NamedTuple):
    port: Value
    direction: Direction


class _Branch(NamedTuple):
    condition: Value
    otherwise: int  # where it goes if that is false


class _Jump(NamedTuple):
    targets: Sequence[Value]
    sources: Sequence[Value]
    to: int
    closes: Op | None = None  # the kind of loop that it takes round again


_Instruction = Action | _Event | _ChosenPort | _Branch | _Jump


class _Point(NamedTuple):
    """All that the kernel's further events depend on. With a port, it first does an event."""

    port: int | None
    address: int
    values: tuple[tuple[Value, Number], ...]
    buffers: tuple[frozenset[tuple[int, Number]], ...]


class _Builder(PartialEvaluator):
    """Lays the slice out as a list of instructions, so that a run of it can be forked."""

    def __init__(self, function: Function, code: Slice, forgets: bool, meter: Meter) -> None:
        super().__init__(code.constants)
        self._function = function
        self._slice = code
        self._forgets = forgets
        self._program: list[_Instruction] = []
        self._lives: dict[Value, list[int]] = {}  # the first and last address to mention each
        self._negations: dict[Value, Value] = {}
        self._meter = meter
        self._lay_out(function.body)
        self._constants = dict(self._values)

    def automaton(self) -> Automaton:
        start = _Point(None, 0, (), tuple(frozenset() for _ in self._buffers))
        following: dict[_Point, list[_Point]] = {}
        pending = [start]
        while pending:
            if (point := pending.pop()) not in following:
                following[point] = list(self._run_from(point))
                pending += following[point]
        events = [point for point in following if point.port not in (None, ENDED)]
        if len(events) > MOST_STATES:
            raise OutOfBudgetError
        numbers = {point: number for number, point in enumerate(events, start=2)}

        def next_states(origin: _Point) -> tuple[int, ...]:
            """Going on in silence can be left out if there is another way: a knot stays one."""
            reached, seen = list(following[origin]), set(following[origin])
            for point in reached:
                self._meter.spend(1)
                if point.port is None:
                    reached += (each for each in following[point] if each not in seen)
                    seen.update(following[point])
            states = {numbers.get(point, 0) for point in reached if point.port is not None}
            return tuple(sorted(states)) or (1,)

        ports = (ENDED, IDLE, *(point.port or 0 for point in events))
        return Automaton(ports, ((), (), *map(next_states, events)), next_states(start))

    # Laying out.

    def _emit(self, instruction: _Instruction, *mentioned: Value) -> int:
        address = len(self._program)
        self._meter.spend(1)
        self._program.append(instruction)
        for value in mentioned:
            self._lives.setdefault(value, [address, address])[1] = address
        return address

    def _lay_out(self, block: Block) -> None:
        for operation in block.operations:
            if operation not in self._slice.kept:
                for step in self._slice.fixed[operation]:
                    for _ in range(step.length):
                        self._emit(_Event(step.port))
            elif operation.op in PORT_OPERATIONS:
                direction = Direction.OUT if operation.op is Op.SEND else Direction.IN
                self._emit(_ChosenPort(operation.operands[0], direction), operation.operands[0])
            elif operation.op is Op.IF:
                self._lay_out_branch(operation)
            elif operation.op in (Op.FOR, Op.LOOP):
                self._lay_out_loop(operation)
            else:
                self._lay_out_computation(operation)

    def _lay_out_computation(self, operation: Operation) -> None:
        if operation.op is Op.NOT:
            self._negations[operation.results[0]] = operation.operands[0]
        if action := self._computing(operation):
            self._emit(action, *operation.operands, *operation.results)

    def _move(self, targets: Sequence[Value], sources: Sequence[Value]) -> tuple[int, _Jump]:
        """Goes on to the next instruction, unless the caller points it elsewhere."""
        pairs = [
            pair for pair in zip(targets, sources, strict=True) if pair[0] in self._slice.needed
        ]
        jump = _Jump([to for to, _ in pairs], [of for _, of in pairs], len(self._program) + 1)
        return self._emit(jump, *jump.targets, *jump.sources), jump

    def _lay_out_branch(self, operation: Operation) -> None:
        condition, (then, otherwise) = operation.operands[0], operation.blocks
        branch = self._emit(_Branch(condition, 0), condition)
        self._lay_out(then)
        address, jump = self._move(operation.results, then.results)
        self._program[branch] = _Branch(condition, len(self._program))
        self._lay_out(otherwise)
        self._move(operation.results, otherwise.results)
        self._program[address] = jump._replace(to=len(self._program))

    def _lay_out_loop(self, operation: Operation) -> None:
        (body,), is_counted = operation.blocks, operation.op is Op.FOR
        carried = carried_values(operation)
        self._move(carried, initial_values(operation))
        if is_counted:
            index, (start, stop) = body.parameters[0], operation.operands[:2]
            goes_on = Value(Scalar.BOOL)
            if self._forgets and early_exit(operation):
                start = Value(Scalar.INT)
            self._emit(_Jump([index], [start], len(self._program) + 1), index, start)
        head = len(self._program)
        if is_counted:
            origin = operation.origin
            self._lay_out_computation(Operation(Op.LESS, (index, stop), (goes_on,), origin))
            test = self._emit(_Branch(goes_on, 0), goes_on)
        self._lay_out(body)
        address, jump = self._move(carried, body.results)
        if is_counted:
            self._emit(partial(self._count, index, stop), index, stop)
            address, jump = self._move((), ())
        self._program[address] = jump._replace(to=head, closes=operation.op)
        for life in self._lives.values():
            if life[0] < head <= life[1]:
                life[1] = address
        self._meter.spend(len(self._lives))
        if is_counted:
            self._program[test] = _Branch(goes_on, len(self._program))
            self._move(operation.results, carried)

    def _count(self, index: Value, stop: Value) -> None:
        """With no known end, the index is forgotten, so that the rounds are all alike."""
        now, end = self._read((index, stop))
        self._values[index] = None if now is None or end is None else now + 1

    # Running.

    def _run_from(self, point: _Point) -> Iterator[_Point]:
        """The points that the kernel can reach next."""
        if point.port == ENDED:
            return
        self._values = {**self._constants, **dict(point.values)}
        self._buffers = dict(zip(self._buffers, map(dict, point.buffers), strict=True))
        address = point.address
        while address < len(self._program):
            instruction, address = self._program[address], address + 1
            self._meter.spend(1)
            match instruction:
                case _Event(port):
                    yield self._saved(port, address)
                    return
                case _ChosenPort(port, direction):
                    for each in self._candidates(self._values.get(port), direction):
                        yield self._saved(each if each in self._slice.watched else None, address)
                    return
                case _Branch(condition, otherwise) if self._values.get(condition) is None:
                    for outcome, to in ((True, address), (False, otherwise)):
                        self._values[condition] = outcome
                        if condition in self._negations:
                            self._values[self._negations[condition]] = not outcome
                        yield self._saved(None, to)
                    return
                case _Branch(condition, otherwise):
                    address = address if self._values[condition] else otherwise
                case _Jump(targets, sources, to, closes):
                    self._assign(targets, self._read(sources))
                    address = to
                    if closes is Op.LOOP:
                        self._forget(targets)
                    if closes:  # saving drops what was learnt of this round's received values
                        yield self._saved(None, address)
                        return
                case _:
                    instruction()
        yield _Point(ENDED, address, (), ())

    def _candidates(self, port: Known, direction: Direction) -> list[int]:
        """An index that follows data might choose any element of any array of ports."""
        if port is not None:
            return [int(port)]
        ports = enumerate(self._function.ports)
        return [at for at, each in ports if each.direction is direction and "[" in each.name]

    def _forget(self, carried: Sequence[Value]) -> None:
        if self._forgets:
            self._values.update((each, None) for each in carried if each.type is not Scalar.BOOL)
            self._buffers = {buffer: {} for buffer in self._buffers}

    def _saved(self, port: int | None, address: int) -> _Point:
        values = []
        for value, (first, last) in self._lives.items():
            known = self._values.get(value) if first < address <= last else None
            if known is not None and value not in self._constants:
                modulus = self._slice.needed.get(value, 0)
                is_reduced = modulus and wraps_evenly(modulus)
                values.append((value, known % modulus if is_reduced else known))
        buffers = tuple(frozenset(cells.items()) for cells in self._buffers.values())
        self._meter.spend(len(self._lives) + sum(map(len, buffers)))
        return _Point(port, address, tuple(values), buffers)
