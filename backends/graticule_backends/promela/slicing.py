"""The part of a kernel that decides how it uses the ports that lead to other nodes.

The deadlock check has a slice of its own. They share nothing, so that each can expose the other.
"""

from collections.abc import Collection
from math import lcm
from typing import NamedTuple

from graticule_analysis.ir.arithmetic import ARITHMETIC, INT_MAX, INT_MIN
from graticule_analysis.ir.model import COMPARISONS, Op, Operation, Value
from graticule_backends.promela.flow import Flow
from graticule_language.types import Scalar

_LONGEST_STRIDE = 256  # of a counter that is taken never to wrap
_LONGEST_PERIOD = 1 << 24


class Need(NamedTuple):
    """From `threshold` up, ints that differ by a multiple of `period` have the same effect."""

    threshold: int
    period: int

    @property
    def survives_wrapping(self) -> bool:
        return self.threshold == INT_MIN and self.period.bit_count() == 1

    def joined(self, other: "Need") -> "Need":
        return _need(max(self.threshold, other.threshold), lcm(self.period, other.period))


WHOLE = Need(INT_MAX, 1)


def _need(threshold: int, period: int) -> Need:
    is_useful = period <= _LONGEST_PERIOD and threshold + period < INT_MAX
    return Need(threshold, period) if is_useful else WHOLE


class Slice:
    def __init__(self, flow: Flow, linked: Collection[int]) -> None:
        self.kept: set[Operation] = set()
        self.needed: dict[Value, Need] = {}
        self._flow = flow
        self._pending: list[Value] = []
        for operation in flow.parents:
            talks = any(port in linked for port in flow.ports.get(operation, ()))
            if talks or operation.op is Op.LOOP:
                self._keep(operation)
                if talks:
                    self._want(operation.operands[0], WHOLE)
        while self._pending:
            self._follow(self._pending.pop())
        # These guard the indices and divisors that were kept, and need nothing more.
        self.kept.update(
            operation
            for operation, parent in flow.parents.items()
            if operation.op is Op.CHECK and (parent is None or parent in self.kept)
            if self._is_at_hand(operation.operands[0])
        )

    def _is_at_hand(self, value: Value) -> bool:
        if value in self._flow.constants or self.needed.get(value) == WHOLE:
            return True
        operation = self._flow.definers[value][0]
        if operation.op in (*COMPARISONS, Op.AND) and all(
            map(self._is_at_hand, operation.operands)
        ):
            self.needed[value] = WHOLE
            self.kept.add(operation)
            return True
        return False

    def _keep(self, operation: Operation | None) -> None:
        while operation is not None and operation not in self.kept:
            self.kept.add(operation)
            controls = {Op.IF: 1, Op.FOR: 2}.get(operation.op, 0)
            if self._flow.opaque.isdisjoint(operation.operands[:controls]):
                for operand in operation.operands[:controls]:
                    self._want(operand, WHOLE)
            operation = self._flow.parents[operation]

    def _want(self, value: Value, need: Need) -> None:
        if value in self._flow.opaque or value in self._flow.constants:
            return
        joined = self.needed.get(value, need).joined(need) if value.type is Scalar.INT else WHOLE
        if self.needed.get(value) != joined:
            self.needed[value] = joined
            self._pending.append(value)

    def _follow(self, value: Value) -> None:
        need = self.needed[value]
        for source in self._flow.copies[value]:
            self._want(source, need)
        for operation in self._flow.definers[value]:
            self._keep(operation)
            computes = operation.op in ARITHMETIC or operation.op in (Op.LOAD, Op.STORE)
            if computes and not self._flow.is_guessed(operation):
                passed = self._operand_need(operation, need)
                for operand in operation.operands:
                    self._want(operand, passed)

    def _operand_need(self, operation: Operation, need: Need) -> Need:
        """What matters of the int operands, if `need` does of the result."""
        op, constants = operation.op, self._flow.constants
        first, last = (constants.get(operation.operands[at]) for at in (0, -1))
        either = first if last is None else last
        is_periodic = need.threshold == INT_MIN
        if op is Op.SELECT or (op in (Op.ADD, Op.SUB, Op.MUL, Op.NEG) and need.survives_wrapping):
            return need
        if either is None:
            return WHOLE
        if op in COMPARISONS:
            return _need(max(either + 1, 0), 1)
        match op:
            case Op.MOD if last and last > 0:
                return _need(INT_MIN, last)
            case Op.BIT_AND if either >= 0:
                return _need(INT_MIN, 1 << either.bit_length())
            case Op.FLOOR_DIV if last and last > 0 and is_periodic:
                return _need(INT_MIN, last * need.period)
            case Op.ADD | Op.SUB if abs(either) <= _LONGEST_STRIDE:
                return need if is_periodic or (op is Op.ADD and either >= 0) else WHOLE
        return WHOLE
