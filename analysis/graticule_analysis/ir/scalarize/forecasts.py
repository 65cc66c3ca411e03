"""Foresees that code will pass the limit on operations, so that it is refused before it is made."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise, takewhile

from graticule_analysis.ir.model import Block, Function, Op, Operation, Value
from graticule_language.types import Array, Int

_HIGH_ORDER = 4  # from which the growth of a derivative is taken to go on
_LONG_DOUBLING = 8  # levels of calls, after which it is taken to go on
_LONG_RISE = 8  # orders, after which a growth that has never slowed is taken not to


class Literals:
    """The ints that are written out in structured code."""

    def __init__(self) -> None:
        self._values: dict[Value, int] = {}

    def note(self, operation: Operation) -> bool:
        """Says whether it is one."""
        if operation.op is Op.CONSTANT and isinstance(operation.results[0].type, Int):
            self._values[operation.results[0]] = operation.attribute[0]
            return True
        return False

    def trips(self, loop: Operation) -> int:
        """Zero if it is not plain to see."""
        if loop.op is Op.MAP:
            array = loop.results[0].type
            return array.length if isinstance(array, Array) else 0
        start, stop = (self._values.get(bound) for bound in loop.operands[:2])
        return 0 if start is None or stop is None else stop - start


class LeastWork:
    """How many structured operations lowering a block must visit, whatever gets folded."""

    def __init__(self) -> None:
        self._known: dict[Block, int] = {}
        self._literals = Literals()

    def of(self, block: Block) -> int:
        if block not in self._known:
            self._known[block] = sum([1 + self._within(each) for each in block.operations])
        return self._known[block]

    def _within(self, operation: Operation) -> int:
        match operation.op:
            case Op.CALL:
                return self.of(operation.attribute.body)
            case Op.JVP | Op.JACOBIAN:
                return self.of(operation.attribute.callee.body)
            case Op.FOR | Op.MAP if self._literals.trips(operation) <= 0:
                return 0
        self._literals.note(operation)
        return min([self.of(each) for each in operation.blocks], default=0)


@dataclass(slots=True)
class _Call:
    is_repeated: bool  # whether a call of the same function follows it in its block
    inner_work: int = 0  # of the largest call within it
    doublings: int = 0  # of that call's work, from level to level without a break


class Doubling:
    """Follows calls in branches, of which `LeastWork` cannot say that they are reached."""

    def __init__(self) -> None:
        self._open = [_Call(is_repeated=False)]
        self._repeated: set[Operation] = set()

    def survey(self, block: Block) -> None:
        later: set[Function] = set()
        for operation in reversed(block.operations):
            if operation.op is Op.CALL:
                if operation.attribute in later:
                    self._repeated.add(operation)
                later.add(operation.attribute)
            for inner in operation.blocks:
                self.survey(inner)

    def enter(self, call: Operation) -> None:
        self._open.append(_Call(call in self._repeated))

    def leave(self, work: int) -> int:
        """Given the call's own work, what is to come; 0 unless its growth is plain to see."""
        call, caller = self._open.pop(), self._open[-1]
        # Half as much again counts, since one of two calls may fold or share more than the other.
        doublings = call.doublings + 1 if 0 < 3 * call.inner_work <= 2 * work else 0
        if work > caller.inner_work:
            caller.inner_work, caller.doublings = work, doublings
        if doublings < _LONG_DOUBLING:
            return 0
        repeated = takewhile(lambda each: each.is_repeated, (call, *reversed(self._open)))
        levels = len(list(repeated))
        return ((work * int(3**levels)) >> levels) - work


@dataclass(order=True, slots=True)
class _Draft:
    order: int = 0  # that the derivative of it has
    sizes: tuple[int, ...] = ()  # its own, after those of the few orders below
    width: int = 0  # the most values that one of its loops carries
    doublings: int = 0  # of that width, from order to order without a break


class Orders:
    """Follows derivatives of derivatives, of which the innermost is made first."""

    def __init__(self) -> None:
        self._inner = [_Draft()]  # for each derivative under way, the highest one found within it
        self._closed = _Draft()

    @contextmanager
    def drafting(self) -> Iterator[None]:
        self._inner.append(_Draft())
        yield
        self._closed = self._inner.pop()

    def work_to_come(self, draft: Block) -> int:
        """For the derivatives around the one just drafted; 0 unless its growth is plain to see."""
        inner, operations = self._closed, list(draft.walk())
        width = max((len(each.results) for each in operations if each.op is Op.FOR), default=0)
        doublings = inner.doublings + 1 if 0 < 2 * inner.width <= width else 0
        sizes = (*inner.sizes[-_LONG_RISE:], len(operations))
        own = _Draft(inner.order + 1, sizes, width, doublings)
        self._inner[-1] = max(self._inner[-1], own)
        if own.order <= _HIGH_ORDER or sizes[-1] <= sizes[-2]:
            return 0
        around = len(self._inner) - 1
        steady = _steady_work(sizes, around)
        return max(steady, _last_size(own, around)) if doublings >= _HIGH_ORDER else steady


def _steady_work(sizes: tuple[int, ...], around: int) -> int:
    """Each derivative emits every operation again, and a tangent beside it."""
    rises = [later - earlier for earlier, later in pairwise(sizes)]
    rise = rises[-1] if len(rises) == _LONG_RISE and rises == sorted(rises) else 0
    return around * (2 * sizes[-1] + (around + 1) * rise)


def _last_size(draft: _Draft, around: int) -> int:
    """Of the outermost derivative of a loop. A factor of growth that falls, falls towards two."""
    first, second, last = draft.sizes[-3:]
    if last * first >= second * second:
        return int(last ** (around + 2) // second ** (around + 1))
    return (last if last >= 2 * second else draft.width) << around
