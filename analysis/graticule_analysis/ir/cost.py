"""Counts the arithmetic that one call of a scalar function does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.liveness import live_parts
from graticule_analysis.ir.model import Block, Function, Op, Operation, Value

# Choosing between two values is control flow, whether by a branch or by these.
_FREE = frozenset((Op.NEG, Op.NOT, Op.AND, Op.OR, Op.SELECT))


@dataclass(frozen=True, slots=True)
class Cost:
    """`other` is roots, library functions, comparisons, conversions and bit operations."""

    mul: int = 0
    add: int = 0
    div: int = 0
    other: int = 0

    def __add__(self, more: Cost) -> Cost:
        return Cost(
            self.mul + more.mul, self.add + more.add, self.div + more.div, self.other + more.other
        )

    def __mul__(self, times: int) -> Cost:
        return Cost(self.mul * times, self.add * times, self.div * times, self.other * times)

    @property
    def total(self) -> int:
        return self.mul + self.add + self.div + self.other


def cost(function: Function) -> Cost:
    """Negations, memory accesses, addresses, checks and loop counters are free.

    A branch counts its dearer side. A loop counts its body once for each iteration if its bounds
    are constants, and otherwise just once.
    """
    return _Counter(function.body).block(function.body)


def _data_operands(operation: Operation) -> Sequence[Value]:
    """Leaves out what only finds a cell or a port, counts iterations or guards an access."""
    match operation.op:
        case Op.CHECK | Op.FOR | Op.RECV:
            return ()
        case Op.LOAD:
            return operation.operands[:1]
        case Op.STORE:
            return operation.operands[2:]
        case Op.SEND:
            return operation.operands[1:]
    return operation.operands


class _Counter:
    def __init__(self, body: Block) -> None:
        self._counted = live_parts(body, _data_operands)
        self._constants: dict[Value, int] = {}

    def block(self, block: Block) -> Cost:
        return sum([self._operation(operation) for operation in block.operations], Cost())

    def _operation(self, operation: Operation) -> Cost:
        match operation.op:
            case Op.CONSTANT:
                self._constants[operation.results[0]] = operation.attribute
            case Op.IF:
                sides = [self.block(side) for side in operation.blocks]
                return max(sides, key=lambda side: side.total)
            case Op.FOR:
                start, stop = (self._constants.get(bound) for bound in operation.operands[:2])
                trips = 1 if start is None or stop is None else max(0, stop - start)
                return self.block(operation.blocks[0]) * trips
            case Op.LOOP:
                return self.block(operation.blocks[0])
            case op if op in ARITHMETIC and op not in _FREE and operation in self._counted:
                return _cost_of(op)
        return Cost()


def _cost_of(op: Op) -> Cost:
    match op:
        case Op.MUL:
            return Cost(mul=1)
        case Op.ADD | Op.SUB:
            return Cost(add=1)
        case Op.DIV | Op.FLOOR_DIV | Op.MOD:
            return Cost(div=1)
    return Cost(other=1)
