"""Lets a function take and give doubles where its caller has no type for a format."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from graticule_analysis.ir.model import Buffer, Function, Op, Operation, Value, buffer_of
from graticule_analysis.ir.rewriting import rewritten_block
from graticule_language.formats import FLOAT64
from graticule_language.types import Cell


def with_doubles(function: Function, kinds: Collection[Cell]) -> Function:
    """Its buffers hold a float64 for each cell of these kinds, which is rounded as it is read."""
    if not kinds:
        return function
    buffers = {}
    for parameter in function.body.parameters:
        old = buffer_of(parameter)
        pattern = tuple(FLOAT64 if kind in kinds else kind for kind in old.pattern)
        buffers[parameter] = Value(Buffer(pattern, old.length))

    def steps(operation: Operation) -> Iterator[Operation]:
        if operation.op not in (Op.LOAD, Op.STORE) or operation.operands[0] not in buffers:
            yield operation
            return
        buffer, cell, value = (*operation.operands, *operation.results)
        outside = Value(FLOAT64) if value.type in kinds else value
        if operation.op is Op.LOAD:
            yield replace(operation, operands=(buffers[buffer], cell), results=(outside,))
        if outside is not value:
            source, target = (outside, value) if operation.op is Op.LOAD else (value, outside)
            yield Operation(Op.CAST, (source,), (target,), operation.origin)
        if operation.op is Op.STORE:
            yield replace(operation, operands=(buffers[buffer], cell, outside))

    body = replace(rewritten_block(function.body, steps), parameters=tuple(buffers.values()))
    return replace(function, body=body)
