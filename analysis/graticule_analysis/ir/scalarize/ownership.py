"""Finds the copies that need not be made, because nothing else can reach the original."""

from collections import Counter
from collections.abc import Iterable

from graticule_analysis.ir.dataflow import all_blocks, use_counts
from graticule_analysis.ir.model import Block, Operation, Value


def temporaries(body: Block) -> frozenset[Value]:
    """The sole results of operations that are read once, in the block that makes them."""
    reads = use_counts(body) + Counter(body.results)
    local: set[Value] = set()
    for block in all_blocks(body):
        made = {each.results[0] for each in block.operations if len(each.results) == 1}
        local.update(made.intersection(x for each in block.operations for x in each.operands))
    return frozenset(value for value in local if reads[value] == 1)


class Ownership:
    """For one inlined call: the buffers that can be reached through one temporary alone."""

    def __init__(self, temporaries: frozenset[Value]) -> None:
        self._temporaries = temporaries
        self._owned: dict[Value, set[Value]] = {}

    def owned_by(self, value: Value) -> set[Value]:
        return set(self._owned.get(value, ()))

    def record(self, operation: Operation, allocated: Iterable[Value]) -> None:
        """A temporary owns what its operation allocated, and what that operation used up."""
        if operation.results and operation.results[0] in self._temporaries:
            inherited = (self._owned.get(operand, ()) for operand in operation.operands)
            self._owned[operation.results[0]] = set(allocated).union(*inherited)
