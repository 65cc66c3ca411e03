"""Where values are defined and used, and how they pass through branches and loops."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from graticule_analysis.ir.model import Block, Op, Operation, Value, walk

_CONTROL_COUNTS = {Op.IF: 1, Op.FOR: 2, Op.LOOP: 0}


def read_by(operation: Operation) -> tuple[Value, ...]:
    """Its operands and its own blocks' results, but not what the operations inside read."""
    return sum((block.results for block in operation.blocks), operation.operands)


def defined_by(operation: Operation) -> tuple[Value, ...]:
    """Its results and its own blocks' parameters."""
    return sum((block.parameters for block in operation.blocks), operation.results)


def uses(operations: Iterable[Operation]) -> Iterator[Value]:
    """At any depth, once for each use."""
    return (value for each in walk(operations) for value in read_by(each))


def use_counts(body: Block) -> Counter[Value]:
    return Counter(uses(body.operations))


def definitions(operations: Iterable[Operation]) -> dict[Value, Operation]:
    """At any depth. A block's parameter is defined by the operation that has the block."""
    return {value: each for each in walk(operations) for value in defined_by(each)}


def free_values(operation: Operation) -> list[Value]:
    """Its operands and what its blocks take from around it, once for each use."""
    if not operation.blocks:
        return list(operation.operands)
    own = definitions((operation,))
    return [value for value in uses((operation,)) if value not in own]


def constants_of(body: Block) -> dict[Value, Any]:
    return {each.results[0]: each.attribute for each in body.walk() if each.op is Op.CONSTANT}


def all_blocks(body: Block) -> list[Block]:
    """The body first."""
    return [body, *(block for each in body.walk() for block in each.blocks)]


def controls(operation: Operation) -> tuple[Value, ...]:
    """The condition of an IF, or the bounds of a FOR. A LOOP has none."""
    return operation.operands[: _CONTROL_COUNTS[operation.op]]


def initial_values(loop: Operation) -> tuple[Value, ...]:
    """What a FOR or a LOOP carries into its first round."""
    return loop.operands[_CONTROL_COUNTS[loop.op] :]


def carried_values(loop: Operation) -> tuple[Value, ...]:
    """The parameters of the block of a FOR or a LOOP, without the index."""
    return loop.blocks[0].parameters[loop.op is Op.FOR :]


def copies(operation: Operation) -> Iterator[tuple[Value, Value]]:
    """Each value that a branch or a loop hands on unchanged, with the value that it becomes."""
    if operation.op is Op.IF:
        for side in operation.blocks:
            yield from zip(side.results, operation.results, strict=True)
    elif operation.op in (Op.FOR, Op.LOOP):
        carried = carried_values(operation)
        yield from zip(initial_values(operation), carried, strict=True)
        yield from zip(operation.blocks[0].results, carried, strict=True)
        yield from zip(carried, operation.results, strict=False)  # a LOOP has no results
