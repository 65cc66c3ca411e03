"""Finds which values differ between the elements of a batch."""

from collections.abc import Iterable, Sequence

from graticule_analysis.ir.model import Block, Function, Op, Operation, Value


def varying_values(function: Function, buffers: Iterable[Value]) -> frozenset[Value]:
    """All that may differ if the contents of these buffers do, other buffers included."""
    varying = set(buffers)
    known = -1
    while known < len(varying):
        known = len(varying)
        _spread(function.body, varying, masked=False)
    return frozenset(varying)


def _spread(block: Block, varying: set[Value], masked: bool) -> None:
    for operation in block.operations:
        match operation.op:
            case Op.IF:
                diverges = operation.operands[0] in varying
                for inner in operation.blocks:
                    _spread(inner, varying, masked or diverges)
                    _follow(inner.results, operation.results, varying)
                if diverges:
                    varying.update(operation.results)
            case Op.FOR:
                _spread_through_loop(operation, varying, masked)
            case Op.STORE if masked or not varying.isdisjoint(operation.operands):
                varying.add(operation.operands[0])
            case _ if not varying.isdisjoint(operation.operands):
                varying.update(operation.results)


def _spread_through_loop(loop: Operation, varying: set[Value], masked: bool) -> None:
    (body,) = loop.blocks
    index, *carried = body.parameters
    start, stop, *initial = loop.operands
    _follow((start, *initial), (index, *carried), varying)
    diverges = start in varying or stop in varying
    if diverges:
        varying.update(carried)
    _spread(body, varying, masked or diverges)
    _follow(body.results, carried, varying)
    _follow(carried, loop.results, varying)


def _follow(sources: Sequence[Value], targets: Sequence[Value], varying: set[Value]) -> None:
    pairs = zip(sources, targets, strict=True)
    varying.update([target for source, target in pairs if source in varying])
