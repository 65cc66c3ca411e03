"""Puts a region's work in an order that keeps few values alive, as steps that a cut may part."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from graticule_analysis.ir.model import Op, Operation, Value
from graticule_backends.ga144.splitting.pieces import Operations, Workshop, has
from graticule_backends.ga144.splitting.regions import Region, ties, weight

Step = tuple[Operation, ...]

_SHIFTS = (Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.SHIFT_RIGHT_UNSIGNED)
_HEAVIEST_BRANCH = 36


def steps_of(shop: Workshop, region: Region) -> list[Step]:
    """Depth first from the results, but a step that ends more values than it makes goes at once."""
    steps = list(_tied(shop, list(_flattened(shop, region.work))))
    reads = [shop.reads(step) for step in steps]
    makers = {x: n for n, step in enumerate(steps) for each in step for x in each.results}
    needs, checks = list[list[int]](), list[int]()
    for number, step in enumerate(steps):
        needs.append([*checks[-1:], *(makers[x] for x in reads[number] if x in makers)])
        if has(step, Op.CHECK):
            checks.append(number)
    roots = [*checks, *(makers[x] for x in region.given if x in makers), *range(len(steps))]
    ranked = _depth_first(roots, needs)
    ranks = {number: rank for rank, number in enumerate(ranked)}
    users: defaultdict[object, list[int]] = defaultdict(list)  # of a value, or of a step
    for number in ranked:
        for used in (*reads[number], *needs[number]):
            users[used].append(number)
    readers = Counter([*region.given, *(value for row in reads for value in row)])
    order: dict[int, Step] = {}

    def frees(number: int) -> bool:
        ended = sum(readers[value] == 1 for value in reads[number])
        return ended > len(steps[number][-1].results) and all(x in order for x in needs[number])

    # A step that frees values goes on doing so, and starts to only when a neighbour is taken.
    waiting = [(not frees(number), rank) for rank, number in enumerate(ranked)]
    heapify(waiting)
    while waiting:
        if (number := ranked[heappop(waiting)[1]]) in order:
            continue
        order[number] = steps[number]
        readers.subtract(reads[number])
        for used in (number, *(value for value in reads[number] if readers[value] == 1)):
            for other in users[used]:
                if other not in order and frees(other):
                    heappush(waiting, (False, ranks[other]))
    return list(order.values())


def _depth_first(roots: list[int], needs: list[list[int]]) -> list[int]:
    order: dict[int, None] = {}
    path = roots[::-1]
    while path:
        if missing := [each for each in needs[path[-1]] if each not in order]:
            path.append(min(missing))
        else:
            order.setdefault(path.pop())
    return list(order)


def _flattened(shop: Workshop, work: Operations) -> Iterator[Operation]:
    """A long branch whose arms are harmless on any operands becomes both arms and a choice."""

    def is_harmless(it: Operation) -> bool:
        if it.op in _SHIFTS:
            return shop.known(it.operands[1]) is not None
        return it.op not in (Op.CHECK, Op.FOR, Op.LOAD, Op.STORE) and not ties(shop, (it,))

    for each in work:
        is_long = each.op is Op.IF and weight(shop, (each,)) > _HEAVIEST_BRANCH
        if not is_long or not all(map(is_harmless, each.walk())):
            yield each
            continue
        yes, no = each.blocks
        yield from _flattened(shop, (*yes.operations, *no.operations))
        for result, *sides in zip(each.results, yes.results, no.results, strict=True):
            yield Operation(Op.SELECT, (*each.operands, *sides), (result,), each.origin)


def _tied(shop: Workshop, work: Operations) -> Iterator[Step]:
    """One step runs from the first use of an array or an exact sum to its last."""
    own = [ties(shop, (each,)) for each in work]
    last: dict[Value, int] = {tie: at for at, row in enumerate(own) for tie in row}
    start = end = 0
    for at, row in enumerate(own):
        end = max(end, at, *(last[tie] for tie in row))
        if at == end:
            yield tuple(work[start : at + 1])
            start = at + 1
