"""Which operations of a scalar body matter, and the body without the others."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from graticule_analysis.ir.dataflow import carried_values, controls, copies
from graticule_analysis.ir.model import WAITING, Block, Op, Operation, Value

Live = set[Value | Operation]
Reads = Callable[[Operation], Sequence[Value]]

_EFFECTS = WAITING | {Op.CHECK}


def live_parts(body: Block, reads: Reads = lambda operation: operation.operands) -> Live:
    """The values and operations that the body's effects and its parameters' contents depend on.

    `reads` says which of an operation's operands, carried values aside, it depends on.
    """
    graph = _Dependencies(reads)
    graph.add_block(body, None)
    live: Live = set()
    pending = [*graph.effects, *body.parameters]
    while pending:
        part = pending.pop()
        if part not in live:
            live.add(part)
            pending.extend(graph.needs.get(part, ()))
    return live


def without_dead_code(body: Block) -> Block:
    return Block(body.parameters, _live_operations(body, live_parts(body)), body.results)


class _Dependencies:
    def __init__(self, reads: Reads) -> None:
        self.reads = reads
        self.needs: defaultdict[Value | Operation, list[Value | Operation]] = defaultdict(list)
        self.effects: list[Value | Operation] = []

    def add_block(self, block: Block, owner: Operation | None) -> None:
        for operation in block.operations:
            if owner is not None:
                self.needs[operation].append(owner)
            for result in operation.results:
                self.needs[result].append(operation)
            is_mark = operation.op is Op.LOAD and operation.attribute is not None
            if operation.op in _EFFECTS or is_mark:
                self.effects.append(operation)
            elif operation.op is Op.STORE:
                self.needs[operation.operands[0]].append(operation)
            if operation.blocks:
                self._add_control(operation)
            else:
                self.needs[operation].extend(self.reads(operation))

    def _add_control(self, operation: Operation) -> None:
        self.needs[operation].extend(self.reads(operation)[: len(controls(operation))])
        for source, target in copies(operation):
            self.needs[target].append(source)
        for block in operation.blocks:
            self.add_block(block, operation)


def _live_operations(block: Block, live: Live) -> tuple[Operation, ...]:
    kept = [
        _pruned(operation, live) if operation.blocks else operation
        for operation in block.operations
        if operation in live
    ]
    return tuple(kept)


def _pruned(operation: Operation, live: Live) -> Operation:
    """A branch or loop without the results and carried values that nothing reads."""
    is_loop = operation.op is not Op.IF
    slots = carried_values(operation) if is_loop else operation.results

    def kept(values: tuple[Value, ...]) -> tuple[Value, ...]:
        """The slots are the last of the values."""
        fixed = len(values) - len(slots)
        pairs = zip(values[fixed:], slots, strict=True)
        return (*values[:fixed], *(value for value, slot in pairs if slot in live))

    blocks = [
        Block(
            kept(block.parameters) if is_loop else (),
            _live_operations(block, live),
            kept(block.results),
        )
        for block in operation.blocks
    ]
    return replace(
        operation,
        operands=kept(operation.operands) if is_loop else operation.operands,
        results=() if operation.op is Op.LOOP else kept(operation.results),
        blocks=tuple(blocks),
    )
