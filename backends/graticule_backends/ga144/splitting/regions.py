"""Finds the stretches of a piece that other nodes could run for it, and calls them there."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from graticule_analysis.ir.dataflow import definitions, uses
from graticule_analysis.ir.model import (
    PORT_OPERATIONS,
    WAITING,
    Buffer,
    Op,
    Operation,
    Quire,
    Value,
    walk,
)
from graticule_analysis.ir.rewriting import rewritten
from graticule_backends.ga144.splitting.pieces import End, Operations, Piece, Wire, Workshop, has

_COPIED_TABLE = 16  # words, up to which each node that reads a table has its own
# Rough words of code on single words. They only guide the search, which compiles what it tries.
_WEIGHTS = {Op.MUL: 7, Op.DIV: 20, Op.SQRT: 25, Op.FLOOR_DIV: 15, Op.MOD: 15, Op.ACCUMULATE: 20}
_WEIGHTS |= dict.fromkeys((Op.FOR, Op.IF, Op.SELECT, Op.MIN, Op.MAX, Op.LOAD, Op.STORE), 4)
_USUAL_WEIGHT = 2


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    """Operations in a row, none of which touches a port."""

    work: tuple[Operation, ...]
    taken: tuple[Value, ...]
    given: tuple[Value, ...]
    wires: tuple[Wire, Wire]  # there and back


def weight(shop: Workshop, operations: Operations) -> int:
    def of(it: Operation) -> int:
        numbers = [x for x in (*it.operands, *it.results) if not isinstance(x.type, Buffer | Quire)]
        words = [shop.words(each) for each in numbers if each not in shop.statics]
        if it.op in PORT_OPERATIONS:
            return 1 + sum(words) // 2
        return _WEIGHTS.get(it.op, _USUAL_WEIGHT) * (3 * max(words, default=1) - 2)

    return sum(map(of, walk(operations)))


def ties(shop: Workshop, operations: Operations) -> list[Value]:
    """The arrays and exact sums that they touch. All that touch one must be on one node."""

    def is_tie(value: Value) -> bool:
        if not isinstance(value.type, Buffer):
            return isinstance(value.type, Quire) and value not in shop.statics
        return shop.statics[value].op is Op.ALLOCATE or shop.words(value) > _COPIED_TABLE

    return list(filter(is_tie, dict.fromkeys((*uses(operations), *definitions(operations)))))


def regions_of(shop: Workshop, piece: Piece, kept: Operations) -> tuple[Piece, list[Region]]:
    """The piece reordered so that its regions are few. The ties of `kept` stay in it.

    So does an operation that is all of `kept`, though not the work in its blocks.
    """
    pinned = set(ties(shop, kept))
    while True:
        finder = _Finder(shop, pinned, kept if len(kept) == 1 else ())
        operations = finder.block(piece.operations)
        counts, own = Counter(uses(operations)), [Counter(uses(run)) for run in finder.runs]
        shared = {
            tie
            for run, used in zip(finder.runs, own, strict=True)
            for tie in ties(shop, run)
            if used[tie] < counts[tie] or tie in shop.reads(run)
        }
        if not shared:
            break
        pinned |= shared
    made = {value: n for n, value in enumerate(definitions(operations))}
    needed = {value: n for n, value in enumerate(uses(operations))}
    regions = []
    for run, used in zip(finder.runs, own, strict=True):
        taken = sorted(shop.reads(run), key=made.__getitem__)
        results = (x for each in run for x in each.results if used[x] < counts[x])
        given = sorted(results, key=needed.__getitem__)
        wires = Wire(shop.layout(taken)), Wire(shop.layout(given), is_checked=has(run, Op.CHECK))
        regions.append(Region(run, tuple(taken), tuple(given), wires))
    return replace(piece, operations=operations), regions


class _Finder:
    def __init__(self, shop: Workshop, pinned: Collection[Value], kept: Operations) -> None:
        self.runs: list[tuple[Operation, ...]] = []
        self._shop, self._pinned, self._kept = shop, pinned, kept

    def block(self, operations: Operations) -> tuple[Operation, ...]:
        """Work waits until an operation that stays needs some. Then all that is ready is done."""
        shop, done = self._shop, list[Operation]()
        stays = {each for each in operations if self._stays(each)}
        waiting, later = list[Operation](), dict.fromkeys(operations)

        def flush() -> None:
            unknown: set[Value] = set()
            for each in list(later):
                if has((each,), Op.CHECK, Op.LOOP):
                    break
                if each in stays or ties(shop, (each,)) or not unknown.isdisjoint(uses((each,))):
                    unknown.update(each.results)
                else:
                    waiting.append(each)
                    del later[each]
            self.runs.append(tuple(waiting))
            done.extend(waiting)
            waiting.clear()

        for each in operations:
            if each not in later:
                continue
            if each not in stays:
                waiting.append(each)
            else:
                is_needed = not definitions(waiting).keys().isdisjoint(uses((each,)))
                is_due = has(waiting, Op.CHECK) or ties(shop, waiting) or has((each,), Op.LOOP)
                if waiting and (is_needed or is_due or len(later) == 1):
                    flush()
                blocks = tuple(replace(x, operations=self.block(x.operations)) for x in each.blocks)
                done.append(replace(each, blocks=blocks) if blocks else each)
            del later[each]
        if waiting:
            flush()
        return tuple(done)

    def _stays(self, it: Operation) -> bool:
        is_pinned = any(tie in self._pinned for tie in ties(self._shop, (it,)))
        return is_pinned or it in self._kept or has((it,), *WAITING)


def calling(shop: Workshop, piece: Piece, regions: Sequence[Region]) -> Piece:
    """The piece waits for each answer, even an empty one, so that nothing changes order."""
    ends, calls = list(piece.ends), dict[Operation, Operations]()
    for region in regions:
        there, back = region.wires
        calls |= dict.fromkeys(region.work, ())
        calls[region.work[0]] = (
            shop.send(len(ends), region.taken, there.layout),
            shop.receive(len(ends) + 1, region.given, back.layout),
        )
        ends += End(there, False), End(back, True)
    operations = rewritten(piece.operations, lambda each: calls.get(each, (each,)))
    return replace(piece, operations=operations, ends=tuple(ends))
