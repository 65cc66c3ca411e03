"""Finds the work that can be done once, before the loop over a batch."""

from collections.abc import Iterable, Sequence

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.dataflow import free_values
from graticule_analysis.ir.model import Block, Function, Op, Operation, Quire, Value


def invariant_operations(function: Function, broadcast: Iterable[Value]) -> Sequence[Operation]:
    """In order. They depend on those buffers alone, have no effect and cannot fail."""
    finder = _Finder(broadcast)
    finder.search(function.body, is_reached=True)
    return finder.operations


class _Finder:
    def __init__(self, broadcast: Iterable[Value]) -> None:
        self.operations: list[Operation] = []
        self._invariant = set(broadcast)
        self._constants: set[Value] = set()

    def search(self, block: Block, is_reached: bool) -> None:
        """`is_reached` says that no branch or check so far can keep an element from the block."""
        for operation in block.operations:
            if operation.op is Op.CONSTANT:
                self._constants.update(operation.results)
            if self._is_invariant(operation, is_reached):
                self.operations.append(operation)
                self._invariant.update(operation.results)
                continue
            for inner in operation.blocks:
                self.search(inner, is_reached=False)
            is_reached = is_reached and not _may_fail(operation)

    def _is_invariant(self, operation: Operation, is_reached: bool) -> bool:
        if not self._invariant.issuperset(operation.operands):
            return False
        # Each element adds to a quire in place, so none can be shared.
        if any(isinstance(value.type, Quire) for value in operation.results):
            return False
        match operation.op:
            case Op.LOAD:
                return is_reached or operation.operands[1] in self._constants
            case Op.IF | Op.FOR:
                # A store would use a buffer that is not invariant.
                is_closed = is_reached and self._invariant.issuperset(free_values(operation))
                return is_closed and not _may_fail(operation)
        return operation.op in ARITHMETIC or operation.op in (Op.CONSTANT, Op.TABLE)


def _may_fail(operation: Operation) -> bool:
    return any(each.op is Op.CHECK for each in operation.walk())
