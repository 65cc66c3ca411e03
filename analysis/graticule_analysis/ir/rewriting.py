"""Copies of code with some operations replaced."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from graticule_analysis.ir.model import Block, Operation

Change = Callable[[Operation], Iterable[Operation]]


def rewritten(operations: Iterable[Operation], change: Change) -> tuple[Operation, ...]:
    """With each operation changed, after those in its blocks. One with no change stays itself."""
    return tuple(
        new
        for each in operations
        for new in change(with_blocks(each, lambda block: rewritten_block(block, change)))
    )


def rewritten_block(block: Block, change: Change) -> Block:
    operations = rewritten(block.operations, change)
    return block if operations == block.operations else replace(block, operations=operations)


def with_blocks(operation: Operation, change: Callable[[Block], Block]) -> Operation:
    """With each of its own blocks changed. It stays itself if they all do."""
    blocks = tuple(map(change, operation.blocks))
    return operation if blocks == operation.blocks else replace(operation, blocks=blocks)
