"""Makes the first piece from a kernel or a function, and code for the compiler from any piece."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graticule_analysis.ir.dataflow import uses
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import (
    PORT_OPERATIONS,
    WAITING,
    Block,
    Endpoint,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    walk,
)
from graticule_analysis.ir.rewriting import rewritten
from graticule_backends.ga144.compiler.startup import preloaded
from graticule_backends.ga144.compiler.tokens import Layout
from graticule_backends.ga144.splitting.pieces import (
    DELAY,
    End,
    Operations,
    Piece,
    Wire,
    Workshop,
    has,
)
from graticule_backends.ga144.splitting.regions import Region
from graticule_backends.ga144.splitting.streaming import streamed
from graticule_language.types import Direction, Tuple


def whole(shop: Workshop, layouts: Sequence[Layout]) -> Piece:
    kernel, wires = shop.kernel, [Wire(layout, port) for port, layout in enumerate(layouts)]
    if len(layouts) != len(kernel.ports):
        round_ = _call(shop, *layouts)
        return Piece((shop.forever(round_),), (End(wires[0], True), End(wires[1], False)))
    body, contents = preloaded(kernel)

    def with_layout(it: Operation) -> Iterator[Operation]:
        if it.op not in PORT_OPERATIONS or (port := shop.known(it.operands[0])) is None:
            yield it
            return
        for value, (low, high) in zip(it.results, layouts[port].bounds, strict=False):
            proved = shop.range_of(value)
            if max(low, proved.low) <= min(high, proved.high):
                shop.bounds[value] = Interval(max(low, proved.low), min(high, proved.high))
        yield replace(it, attribute=layouts[port])

    operations = rewritten(shop.without_statics(body.operations), with_layout)
    for buffer, cells in contents.items():
        shop.statics[buffer] = replace(shop.statics[buffer], attribute=tuple(cells))
    ends = (
        End(x, port.direction is Direction.IN) for x, port in zip(wires, kernel.ports, strict=True)
    )
    delayed = (_with_delays(shop, x) if x.op is Op.LOOP else x for x in operations)
    return Piece(tuple(delayed), tuple(ends))


def _call(shop: Workshop, arguments: Layout, answer: Layout) -> Operations:
    """One call of a function. A buffer is kept only if it is indexed at run time."""
    *parameters, result = shop.kernel.body.parameters
    work = shop.without_statics(shop.kernel.body.operations)
    taken = list(map(shop.value, arguments.kinds, arguments.bounds))
    remaining, aliases, dropped = iter(taken), dict[Value, Value](), set[Value]()
    before, after = list[Operation](), list[Operation]()

    def accesses(buffer: Value) -> list[Operation]:
        return [each for each in walk(work) if each.operands[:1] == (buffer,)]

    for buffer in parameters:
        cells, loads = [next(remaining) for _ in range(buffer_of(buffer).length)], accesses(buffer)
        if all(shop.known(each.operands[1]) is not None for each in loads):
            aliases |= {x.results[0]: cells[shop.known(x.operands[1])] for x in loads}
            dropped.add(buffer)
            continue
        shop.bounds[shop.declare(Op.ALLOCATE, buffer, None)] = hull(map(shop.range_of, cells))
        before += (
            shop.operation(Op.STORE, (buffer, shop.constant(n), x)) for n, x in enumerate(cells)
        )
    stores = accesses(result)
    if all(
        x.op is Op.STORE and x in work and shop.known(x.operands[1]) is not None for x in stores
    ):
        stored = {shop.known(each.operands[1]): each.operands[2] for each in stores}
        given = [stored.get(n) or shop.constant(0, kind) for n, kind in enumerate(answer.kinds)]
        dropped.add(result)
    else:
        shop.bounds[shop.declare(Op.ALLOCATE, result, None)] = hull(answer.bounds)
        given = list(map(shop.value, answer.kinds, answer.bounds))
        after += (
            shop.operation(Op.LOAD, (result, shop.constant(n)), (x,)) for n, x in enumerate(given)
        )
    kept = rewritten(work, lambda each: (each,) if dropped.isdisjoint(each.operands) else ())
    ends = shop.receive(0, taken, arguments), shop.send(1, given, answer)
    return shop.substituted((ends[0], *before, *kept, *after, ends[1]), aliases)


def _with_delays(shop: Workshop, loop: Operation) -> Operation:
    """State whose next value is known before its own is read can live on any node on the way."""
    (body,) = loop.blocks
    work = list(body.operations)
    carried = dict(zip(body.parameters, zip(loop.operands, body.results, strict=True), strict=True))
    waiting = list(carried)
    while waiting:
        # A delay line is taken from its start, so that each of its cells follows the one before.
        value = next((x for x in waiting if carried[x][1] not in waiting), waiting[0])
        waiting.remove(value)
        first, following = carried[value]
        made = next((n for n, each in enumerate(work) if following in each.results), -1)
        if shop.known(first) is not None and value not in (following, *uses(work[: made + 1])):
            work.insert(made + 1, Operation(DELAY, (following,), (value,), loop.origin, first))
            del carried[value]
    body = Block(tuple(carried), tuple(work), tuple(each for _, each in carried.values()))
    return replace(loop, operands=tuple(each for each, _ in carried.values()), blocks=(body,))


def as_pipeline(shop: Workshop, piece: Piece) -> Region | None:
    """All of a piece that only maps each token of one port to one of another, if it is such."""
    if len(piece.ends) != 2 or [each.op for each in piece.operations] != [Op.LOOP]:
        return None
    (body,) = piece.operations[0].blocks
    if body.parameters or len(body.operations) < 3:
        return None
    ends = [each for each in body.operations if has((each,), *WAITING)]
    if [each.op for each in ends] != [Op.RECV, Op.SEND] or not all(x.attribute for x in ends):
        return None
    work = tuple(each for each in body.operations if each not in ends)
    if shop.kernel.ports and has(work, Op.CHECK):  # it might fail on a token that is read ahead
        return None
    source, target = (piece.ends[shop.known(each.operands[0])].wire for each in ends)
    return Region(work, ends[0].results, ends[1].operands[1:], (source, target))


def finished(shop: Workshop, piece: Piece) -> Function:
    operations = rewritten(streamed(shop, piece), _without_delays)
    statics = (shop.statics[x] for x in dict.fromkeys(uses(operations)) if x in shop.statics)
    own = shop.kernel.ports
    ports = (
        own[wire.port]
        if own and wire.port is not None
        else Endpoint("", Direction.IN if is_inward else Direction.OUT, Tuple(()))
        for wire, is_inward in piece.ends
    )
    body = Block((), (*statics, *operations), ())
    return replace(shop.kernel, parameters=(), ports=tuple(ports), body=body)


def _without_delays(loop: Operation) -> Iterator[Operation]:
    if loop.op is not Op.LOOP:
        yield loop
        return
    (body,) = loop.blocks
    delays = [each for each in body.operations if each.op is DELAY]
    body = Block(
        (*body.parameters, *(each.results[0] for each in delays)),
        tuple(each for each in body.operations if each.op is not DELAY),
        (*body.results, *(each.operands[0] for each in delays)),
    )
    yield replace(loop, operands=(*loop.operands, *(x.attribute for x in delays)), blocks=(body,))
