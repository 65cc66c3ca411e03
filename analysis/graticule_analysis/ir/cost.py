"""Counts the arithmetic that one call of a scalar function does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from operator import add, mul, sub

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.liveness import live_parts
from graticule_analysis.ir.model import Block, Function, Op, Operation, Value

# Choosing between two values is control flow, whether by a branch or by these.
_FREE = frozenset((Op.NEG, Op.NOT, Op.AND, Op.OR, Op.SELECT))
_PAID = ARITHMETIC - _FREE
_INDEX_ARITHMETIC: Mapping[Op, Callable[[int, int], int]] = {
    Op.ADD: add,
    Op.SUB: sub,
    Op.MUL: mul,
    Op.MIN: min,
    Op.MAX: max,
}
_FOLLOWED_OPERATIONS = 200_000  # in loops that are counted round by round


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
    follow from constants and the counters of outer loops, and otherwise just once.
    """
    return _Counter(function.body).block(function.body)


def cost_varies(function: Function) -> bool:
    """Whether `cost` has counted a loop just once, so that the work done may be far more."""
    counter = _Counter(function.body)
    counter.block(function.body)
    return counter.varies


def cost_report(function: Function) -> dict[str, object]:
    """As JSON."""
    counter = _Counter(function.body)
    report: dict[str, object] = {"cost": asdict(counter.block(function.body))}
    return report | {"cost_varies": True} if counter.varies else report


def counted_arithmetic(body: Block) -> set[Operation]:
    """The arithmetic that is not free."""
    live = live_parts(body, _data_operands)
    return {each for each in body.walk() if each.op in _PAID and each in live}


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


def _bound_sources(body: Block) -> set[Value]:
    """The values that the bounds of loops are worked out from."""
    sources: set[Value] = set()
    for operation in reversed(list(body.walk())):
        if operation.op is Op.FOR:
            sources.update(operation.operands[:2])
        elif operation.op in _INDEX_ARITHMETIC and operation.results[0] in sources:
            sources.update(operation.operands)
    return sources


class _Counter:
    def __init__(self, body: Block) -> None:
        self.varies = False
        self._counted = counted_arithmetic(body)
        self._bound_sources = _bound_sources(body)
        self._known: dict[Value, int] = {}
        self._work_left = _FOLLOWED_OPERATIONS

    def block(self, block: Block) -> Cost:
        return sum([self._operation(operation) for operation in block.operations], Cost())

    def _operation(self, operation: Operation) -> Cost:
        if operation.op in _INDEX_ARITHMETIC and operation.results[0] in self._bound_sources:
            self._follow(operation)
        match operation.op:
            case Op.CONSTANT:
                self._known[operation.results[0]] = operation.attribute
            case Op.IF:
                sides = [self.block(side) for side in operation.blocks]
                return max(sides, key=lambda side: side.total)
            case Op.FOR:
                return self._loop(operation)
            case Op.LOOP:
                return self.block(operation.blocks[0])
            case _ if operation in self._counted:
                return _cost_of(operation)
        return Cost()

    def _follow(self, operation: Operation) -> None:
        left, right = map(self._known.get, operation.operands)
        if left is None or right is None:
            self._known.pop(operation.results[0], None)
        else:
            self._known[operation.results[0]] = _INDEX_ARITHMETIC[operation.op](left, right)

    def _loop(self, operation: Operation) -> Cost:
        body = operation.blocks[0]
        index = body.parameters[0]
        self._known.pop(index, None)
        start, stop = map(self._known.get, operation.operands[:2])
        if start is None or stop is None:
            once = self.block(body)
            self.varies |= once.total > 0
            return once
        trips = max(0, stop - start)
        work = trips * sum(1 for _ in body.walk()) if index in self._bound_sources else 0
        if not 0 < work <= self._work_left:
            return self.block(body) * trips
        self._work_left -= work
        total = Cost()
        for value in range(start, stop):
            self._known[index] = value
            total += self.block(body)
        return total


def _cost_of(operation: Operation) -> Cost:
    match operation.op:
        case Op.ACCUMULATE:
            return Cost(mul=len(operation.operands) - 2, add=1)
        case Op.MUL:
            return Cost(mul=1)
        case Op.ADD | Op.SUB:
            return Cost(add=1)
        case Op.DIV | Op.FLOOR_DIV | Op.MOD:
            return Cost(div=1)
    return Cost(other=1)
