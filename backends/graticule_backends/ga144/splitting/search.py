"""Decides what leaves a piece, and where a chain is cut, by compiling what it tries."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from graticule_analysis.ir.dataflow import uses
from graticule_analysis.ir.model import Buffer, Operation, Value
from graticule_backends.errors import succeeded
from graticule_backends.ga144.caching import node_code
from graticule_backends.ga144.compiler import NodeCode
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_backends.ga144.splitting.banks import Memory
from graticule_backends.ga144.splitting.expanding import expanded
from graticule_backends.ga144.splitting.ordering import Step, steps_of
from graticule_backends.ga144.splitting.pieces import Operations, Piece, Wire, Workshop
from graticule_backends.ga144.splitting.preparing import finished
from graticule_backends.ga144.splitting.regions import Region, calling, regions_of, ties, weight
from graticule_language.query import Database

MOST_NODES = 120  # the rest of the chip is for pins and routes
_BUDGET = 24_000  # the compiler's effort, and one for each word of code
_HOPEFUL = 74  # words, from which a thorough compilation may still come down to a node's
_FULL = 57  # words, past which a longer link is not looked for
_FIRST_WEIGHT, _HOPELESS_WEIGHT = 50, 160
_FIXED_WORDS = 5  # of a link with no work


class Fitted(NamedTuple):
    piece: Piece
    code: NodeCode


@dataclass
class Unsplittable(Exception):
    rest: NodeCode | None = None  # of the piece that stays too large; None if the nodes ran out
    step: Operation | None = None  # the work of that piece, unless it is the first
    is_undecided: bool = False  # the budget ran out


class Search:
    """Each method gives pieces that fit. Raises Unsplittable and ProgramError."""

    def __init__(self, db: Database, shop: Workshop) -> None:
        self._db, self._shop = db, shop
        self._budget, self._nodes = _BUDGET, 0

    def fitted(self, piece: Piece, kept: Operations = ()) -> list[Fitted]:
        """The piece first, with ever more of its work and its arrays on rings of their own."""
        best = None
        for rest, regions, memory in self._plans(piece, kept):
            tried = self._compiled(rest)
            if best is None or tried.code.words < best[0].code.words:
                best = tried, regions, memory
            if tried.code.fits:
                break
        tried, regions, memory = best or (self._compiled(piece), [], None)
        if not (tried := self._thorough(tried)).code.fits:
            raise Unsplittable(tried.code, next(iter(kept), None))
        found = [self._counted(tried)]
        for region in regions:
            found += self.chain(region)
        return [*found, *self._banks(memory)] if memory else found

    def _plans(
        self, piece: Piece, kept: Operations
    ) -> Iterator[tuple[Piece, Sequence[Region], Memory | None]]:
        shop = self._shop
        piece, regions = regions_of(shop, piece, kept)
        arrays = [x for x in dict.fromkeys(uses(piece.operations)) if isinstance(x.type, Buffer)]
        if sum(map(shop.words, arrays)) > MOST_NODES * RAM_WORDS:
            raise Unsplittable
        arrays.sort(key=shop.words, reverse=True)

        def gain(move: Region | Value) -> int:
            if isinstance(move, Value):
                return shop.words(move) - 2 * sum(x is move for x in uses(piece.operations))
            held = sum(shop.words(x) for x in arrays if x in ties(shop, move.work))
            return weight(shop, move.work) + held - sum(x.layout.words for x in move.wires) - 3

        leaving = {tie for region in regions for tie in ties(shop, region.work)}
        moves: list[Region | Value] = [*regions, *(each for each in arrays if each not in leaving)]
        moves = [
            x for x in sorted(moves, key=gain, reverse=True) if isinstance(x, Value) or gain(x) > 0
        ]
        choices = [moves[:count] for count in range(1, len(moves) + 1)]
        if leaving.intersection(arrays) and weight(shop, piece.operations) <= _FIRST_WEIGHT:
            choices.insert(0, [*arrays])
        for choice in choices:
            called = [each for each in choice if isinstance(each, Region)]
            far = [each for each in choice if isinstance(each, Value)]
            rest, memory = calling(shop, piece, called), Memory(shop, far) if far else None
            rest = memory.used_by(rest) if memory else rest
            if choice is choices[-1] or weight(shop, rest.operations) < _HOPELESS_WEIGHT:
                yield rest, called, memory

    def chain(self, region: Region) -> list[Fitted]:
        """Each link takes as many steps as fit. A step that is too large alone is split in turn."""
        shop, steps = self._shop, steps_of(self._shop, region)
        weights = [0, *accumulate(weight(shop, step) for step in steps)]
        if weights[-1] > 2 * MOST_NODES * RAM_WORDS:
            raise Unsplittable
        last_use = {x: at for at, step in enumerate(steps) for x in shop.reads(step)}
        last_use |= dict.fromkeys(region.given, len(steps))
        ranks = {value: rank for rank, value in enumerate(region.given)}
        found, start, reach = list[Fitted](), 0, float(_FIRST_WEIGHT)
        wire, taken = region.wires[0], region.taken

        def link(stop: int) -> Piece:
            work = [each for step in steps[start:stop] for each in step]
            if stop == len(steps):
                return shop.link((wire, region.wires[1]), taken, work, region.given)
            made = sorted((x for it in work for x in it.results), key=lambda x: ranks.get(x, -1))
            given = [x for x in (*taken, *made) if last_use.get(x, -1) >= stop]
            return shop.link((wire, Wire(shop.layout(given))), taken, work, given)

        while start < len(steps):
            stop, tried = self._longest(link, weights, start, reach)
            if (tried := self._thorough(tried)).code.fits:
                found.append(self._counted(tried))
                reach = _scaled(weights[stop] - weights[start], tried.code.words)
            elif len(steps[start]) == 1 and (smaller := expanded(shop, *steps[start])):
                work = (*smaller, *(each for step in steps[stop:] for each in step))
                wires = wire, region.wires[1]
                return found + self.chain(Region(work, taken, region.given, wires))
            else:
                found += self._alone(tried.piece, taken, steps[start])
            send = tried.piece.operations[0].blocks[0].operations[-1]
            start, wire, taken = stop, tried.piece.ends[1].wire, send.operands[1:]
        return found

    def _longest(
        self, link: Callable[[int], Piece], weights: Sequence[int], start: int, reach: float
    ) -> tuple[int, Fitted]:
        """Of one step if none fits. Each trial's size says how much weight to try next."""
        low, high, tried = start, len(weights), dict[int, Fitted]()
        while high - low > 1:
            stop = min(max(bisect_right(weights, weights[start] + reach) - 1, low + 1), high - 1)
            tried[stop] = self._compiled(link(stop))
            words = tried[stop].code.words
            low, high = (stop, high) if words <= RAM_WORDS else (low, stop)
            if _FULL <= words <= RAM_WORDS and stop + 2 < len(weights):
                break
            reach = _scaled(weights[stop] - weights[start], words)
        return max(low, start + 1), tried[max(low, start + 1)]

    def _alone(self, link: Piece, taken: Sequence[Value], step: Step) -> list[Fitted]:
        """A plain operation gets a ring to itself, if other values are in its way."""
        is_plain = len(step) == 1 and not step[0].blocks and not ties(self._shop, step)
        is_crowded = not set(taken) <= set(step[0].operands)
        return self.fitted(link, () if is_plain and is_crowded else step)

    def _banks(self, memory: Memory) -> list[Fitted]:
        cells, (before, end), found = memory.contents(), memory.wires, list[Fitted]()
        length = RAM_WORDS // memory.limbs
        while cells:
            after = end if length >= len(cells) else Wire(memory.passing)
            tried = self._compiled(memory.bank(cells[:length], before, after))
            if tried.code.fits:
                found.append(self._counted(tried))
                cells, before = cells[length:], after
                continue
            length = min(length, len(cells)) + (RAM_WORDS - tried.code.words) // memory.limbs
            if length < 1:
                raise Unsplittable(tried.code)
        return found

    def _counted(self, fitted: Fitted) -> Fitted:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise Unsplittable
        return fitted

    def _thorough(self, tried: Fitted) -> Fitted:
        is_near = RAM_WORDS < tried.code.words <= _HOPEFUL
        return self._compiled(tried.piece, hasty=False) if is_near else tried

    def _compiled(self, piece: Piece, hasty: bool = True) -> Fitted:
        if self._budget < 0:
            raise Unsplittable(is_undecided=True)
        self._db.checkpoint()
        shop, layouts = self._shop, [end.wire.layout for end in piece.ends]
        function = finished(shop, piece)
        found = node_code(
            self._db, function, layouts, shop.bounds, shop.saturating, piece.has_hub, hasty
        )
        code = succeeded(found)
        self._budget -= code.effort + code.words - code.data_words
        return Fitted(piece, code)


def _scaled(heft: int, words: int) -> float:
    """The weight that would fill a node, if so much took so many words."""
    scale = (RAM_WORDS - 2 - _FIXED_WORDS) / max(words - _FIXED_WORDS, 1)
    return min(heft * scale, heft + _HOPELESS_WEIGHT)
