"""The part of a kernel's scalar code that decides which port it uses next."""

from collections import defaultdict
from collections.abc import Collection
from math import lcm
from typing import NamedTuple

from graticule_analysis.checks.deadlock.schedule import Step, merged
from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.dataflow import copies, defined_by
from graticule_analysis.ir.model import COMPARISONS, Block, Function, Op, Operation, Value
from graticule_language.places import Place
from graticule_language.types import Number, Scalar

WHOLE = 0  # as a modulus: the whole value matters
_LONGEST_UNROLLING = 400_000


def wraps_evenly(modulus: int) -> bool:
    """Whether remainders by it carry on undisturbed when an int wraps."""
    return modulus & (modulus - 1) == 0


class Ramp(NamedTuple):
    """A counter that goes one way. Past `last`, and until it wraps, just its remainder matters."""

    step: int
    last: int
    period: int

    def folded(self, value: Number) -> Number:
        """The earliest value with the same effect."""
        sign = 1 if self.step > 0 else -1
        beyond = sign * (value - self.last) - 1
        return value - sign * max(0, beyond - beyond % self.period)


class Slice:
    """Only events on the `watched` ports count.

    An operation is either `kept`, and must be executed, or has `fixed` events whatever it computes.
    `needed` gives each value that matters the modulus to which it does, so that a counter read only
    as `n % 4` has four states.
    """

    def __init__(self, function: Function, watched: Collection[int]) -> None:
        self.watched = watched
        self.fixed: dict[Operation, tuple[Step, ...]] = {}
        self.kept: set[Operation] = set()
        self.needed: dict[Value, int] = {}
        self.stride = 1  # the most that one operation adds to a counter
        self.constants: dict[Value, Number] = {}
        self._parents: dict[Operation, Operation | None] = {}
        self._definers: defaultdict[Value, list[Operation]] = defaultdict(list)
        self._copies: defaultdict[Value, list[Value]] = defaultdict(list)
        self._pending: list[Value] = []
        self._survey(function.body, None)
        for operation in self._parents:
            if operation not in self.fixed:
                self._keep(operation)
        while self._pending:
            self._follow(self._pending.pop())

    def place_of(self, value: Value) -> Place | None:
        return next((each.origin.place for each in self._definers[value]), None)

    def ramp(self, counter: Value, later: Value) -> Ramp | None:
        """Of a `loop`'s variable and its next value, if only comparisons need the whole of it."""
        increment = next(iter(self._definers[later]), None)
        if counter.type is not Scalar.INT or self.needed[counter] != WHOLE or not increment:
            return None
        steps = [self.constants.get(each, 0) for each in increment.operands if each is not counter]
        is_decrement = increment.op is Op.SUB and increment.operands[0] is counter
        if not (increment.op is Op.ADD or is_decrement) or len(steps) != 1 or not steps[0]:
            return None
        step = -int(steps[0]) if is_decrement else int(steps[0])
        both, limits, period = {counter, later}, [], 1
        if any(both.intersection(self._copies[each]) for each in self.needed.keys() - {counter}):
            return None
        for use in self.kept:
            if use is increment or both.isdisjoint(use.operands):
                continue
            fixed = [int(self.constants[each]) for each in use.operands if each in self.constants]
            if use.op in COMPARISONS and fixed:
                limits += fixed
            elif use.op in (Op.MOD, Op.BIT_AND) and (modulus := self._operand_modulus(use, WHOLE)):
                period = lcm(period, modulus)
            else:
                return None
        return Ramp(step, (max if step > 0 else min)(limits), period) if limits else None

    def _survey(self, block: Block, parent: Operation | None) -> tuple[Step, ...] | None:
        """Records how values flow, and gives the block's events if they are fixed."""
        steps: list[Step] = []
        is_fixed = True
        for operation in block.operations:
            self._parents[operation] = parent
            self._record_flow(operation)
            inner = [self._survey(nested, operation) for nested in operation.blocks]
            own = self._fixed_events(operation, inner)
            if own is None:
                is_fixed = False
            else:
                self.fixed[operation] = own
                steps.extend(own)
        return tuple(steps) if is_fixed else None

    def _record_flow(self, operation: Operation) -> None:
        if operation.op is not Op.RECV:
            for value in defined_by(operation):
                self._definers[value].append(operation)
        if operation.op is Op.CONSTANT:
            self.constants[operation.results[0]] = operation.attribute
        elif operation.op is Op.STORE:
            self._definers[operation.operands[0]].append(operation)
        for source, target in copies(operation):
            self._copies[target].append(source)

    def _fixed_events(
        self, operation: Operation, inner: list[tuple[Step, ...] | None]
    ) -> tuple[Step, ...] | None:
        match operation.op, inner:
            case Op.SEND | Op.RECV, _:
                port = self.constants.get(operation.operands[0])
                if port is None:
                    return None
                return (Step(int(port), 1, operation.origin.place),) * (port in self.watched)
            case Op.IF, [tuple() as then, tuple() as otherwise]:
                return then if merged(then) == merged(otherwise) else None
            case Op.FOR, [tuple() as body]:
                return self._repeated(body, *operation.operands[:2]) if body else ()
        return None if operation.blocks else ()

    def _repeated(
        self, body: tuple[Step, ...], start: Value, stop: Value
    ) -> tuple[Step, ...] | None:
        if start not in self.constants or stop not in self.constants:
            return None
        times = int(self.constants[stop] - self.constants[start])
        if times > 0 and len(body) == 1:
            return (body[0]._replace(length=body[0].length * times),)
        return body * times if len(body) * times <= _LONGEST_UNROLLING else None

    def _keep(self, operation: Operation | None) -> None:
        while operation is not None and operation not in self.kept:
            self.kept.add(operation)
            match operation.op:
                case Op.IF | Op.SEND | Op.RECV:
                    self._need(operation.operands[0], WHOLE)
                case Op.FOR:
                    self._need(operation.operands[0], WHOLE)
                    self._need(operation.operands[1], WHOLE)
            operation = self._parents[operation]

    def _need(self, value: Value, modulus: int) -> None:
        joined = lcm(self.needed.get(value, 1), modulus)
        if self.needed.get(value) != joined:
            self.needed[value] = joined
            self._pending.append(value)

    def _follow(self, value: Value) -> None:
        modulus = self.needed[value]
        for source in self._copies[value]:
            self._need(source, modulus)
        for operation in self._definers[value]:
            self._keep(operation)
            if operation.op in ARITHMETIC or operation.op in (Op.LOAD, Op.STORE):
                passed = self._operand_modulus(operation, modulus)
                for operand in operation.operands:
                    self._need(operand, passed if operand.type is Scalar.INT else WHOLE)

    def _operand_modulus(self, operation: Operation, modulus: int) -> int:
        """To what modulus the int operands matter, if the result matters to `modulus`."""
        last = operation.operands[-1]
        if last.type is not Scalar.INT:
            return WHOLE
        constant = int(self.constants.get(last, -1))
        match operation.op:
            case Op.MOD if constant > 0:
                return constant
            case Op.BIT_AND if constant >= 0:
                return 1 << constant.bit_length()
            case Op.SELECT:
                return modulus
            case Op.ADD | Op.SUB | Op.MUL | Op.NEG if wraps_evenly(modulus):
                return modulus
            case Op.ADD | Op.SUB if last in self.constants:
                self.stride = max(self.stride, abs(constant))
                return modulus
        return WHOLE
