"""Turns C-ordered values into one vector a coefficient, and back, in registers.

Shuffles are cheap within the 16-byte segments of a vector and dear across them. So memory is read
and written a segment at a time, each segment of the vectors serves its own run of elements, and no
shuffle leaves its segment. With the widest vectors that can take too many loads and stores, and
then the whole vector serves as one segment.
"""

from collections.abc import Sequence

from graticule_backends.cpu.writer import BYTES, Kind, Operand, Routine

SEGMENT_BYTES = 16
_WHOLE_BYTES = 64
_WHOLE_LANES = 16
_FEW_PLANES = 3


def suits_whole(vector: Kind, planes: int) -> bool:
    """Whether to shuffle across segments after all."""
    is_cheap = vector.lanes == _WHOLE_LANES or planes <= _FEW_PLANES
    return vector.bytes == _WHOLE_BYTES and is_cheap


class Transposer:
    def __init__(self, routine: Routine, vector: Kind, is_whole: bool) -> None:
        self._routine = routine
        in_segment = min(vector.lanes, SEGMENT_BYTES // BYTES[vector.element])
        self._width = vector.lanes if is_whole else in_segment
        self._starts = range(0, vector.lanes, self._width)
        self.segment = Kind(vector.element, self._width)

    def to_planes(self, pieces: Sequence[Operand]) -> list[Operand]:
        """From segments in the order that memory has them."""
        count = len(pieces) // len(self._starts)
        return self._deal([self._joined(pieces[at::count]) for at in range(count)])

    def to_pieces(self, planes: Sequence[Operand]) -> list[Operand]:
        vectors = self._interleave(planes)
        return [
            self._routine.shuffle(vector, vector, range(start, start + self._width))
            for start in self._starts
            for vector in vectors
        ]

    def _joined(self, pieces: Sequence[Operand]) -> Operand:
        if len(pieces) == 1:
            return pieces[0]
        half = len(pieces) // 2
        low, high = self._joined(pieces[:half]), self._joined(pieces[half:])
        return self._routine.shuffle(low, high, range(2 * low.kind.lanes))

    def _deal(self, vectors: Sequence[Operand]) -> list[Operand]:
        count, width = len(vectors), self._width
        if count % 2:
            return [self._pick(vectors, range(at, count * width, count)) for at in range(count)]
        if width == 4 and count % 4 == 0:
            step = count // 4
            return [plane for at in range(step) for plane in self._squares(vectors[at::step])]
        if width == _WHOLE_LANES and count == 8:
            low, high = self._squares(vectors[:4]), self._squares(vectors[4:])
            # The quarters now hold planes k and k + 4 of the even elements, and then of the odd.
            picks = [at // 8 * 16 + at % 2 * 8 + at % 8 // 2 for at in range(width)]
            return [
                self._shuffle(*pair, [pick + start for pick in picks])
                for start in (0, 4)
                for pair in zip(low, high, strict=True)
            ]
        # Halving takes log2(count) shuffles a vector, where picking takes nearly `count`.
        pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
        even, odd = (
            self._deal([self._shuffle(*pair, range(at, 2 * width, 2)) for pair in pairs])
            for at in (0, 1)
        )
        return [plane for pair in zip(even, odd, strict=True) for plane in pair]

    def _interleave(self, planes: Sequence[Operand]) -> list[Operand]:
        count, width = len(planes), self._width
        if count % 2:
            order = [plane * width + lane for lane in range(width) for plane in range(count)]
            return [
                self._pick(planes, order[at : at + width]) for at in range(0, len(order), width)
            ]
        if width == 4 and count % 4 == 0:
            blocks = [self._squares(planes[at : at + 4]) for at in range(0, count, 4)]
            return [vector for element in zip(*blocks, strict=True) for vector in element]
        if width == _WHOLE_LANES and count == 8:
            picks = [at // 4 % 2 * 16 + at % 4 * 2 + at // 8 for at in range(width)]
            pairs = list(zip(planes[:4], planes[4:], strict=True))
            halves = (
                [
                    self._kept(self._shuffle(*pair, [pick + start for pick in picks]))
                    for pair in pairs
                ]
                for start in (0, 8)
            )
            return [vector for half in halves for vector in self._squares(half)]
        even, odd = self._interleave(planes[::2]), self._interleave(planes[1::2])
        order = [side * width + lane for lane in range(width) for side in (0, 1)]
        return [
            self._shuffle(*pair, half)
            for pair in zip(even, odd, strict=True)
            for half in (order[:width], order[width:])
        ]

    def _squares(self, vectors: Sequence[Operand]) -> list[Operand]:
        """Transposes the 4 × 4 square that each run of 4 lanes of the vectors forms."""

        def mixed(pair: Sequence[Operand], *picks: int) -> Operand:
            (left, right), width = pair, self._width
            whole = [at + p // 4 * width + p % 4 for at in range(0, width, 4) for p in picks]
            return self._kept(self._shuffle(left, right, whole))

        lows = [mixed(pair, 0, 4, 1, 5) for pair in (vectors[:2], vectors[2:])]
        highs = [mixed(pair, 2, 6, 3, 7) for pair in (vectors[:2], vectors[2:])]
        halves = ((0, 1, 4, 5), (2, 3, 6, 7))
        return [mixed(pair, *half) for pair in (lows, highs) for half in halves]

    def _kept(self, vector: Operand) -> Operand:
        """Stops LLVM from merging cheap shuffles of reals into dear ones."""
        kind = vector.kind
        if kind.element != "float" or self._width != _WHOLE_LANES:
            return vector
        return self._routine.call(kind, f"llvm.arithmetic.fence.{kind.suffix}", vector)

    def _pick(self, vectors: Sequence[Operand], places: Sequence[int]) -> Operand:
        """The elements at `places` of the vectors' segments laid end to end."""
        width = self._width
        first, *others = sorted({place // width for place in places})
        result, picks = vectors[first], [place % width for place in places]
        for source in others or [first]:
            for lane, place in enumerate(places):
                if place // width == source:
                    picks[lane] = width + place % width
            result, picks = self._shuffle(result, vectors[source], picks), list(range(width))
        return result

    def _shuffle(self, left: Operand, right: Operand, picks: Sequence[int]) -> Operand:
        """The same shuffle of a left and a right segment, in every segment."""
        sources = [divmod(pick, self._width) for pick in picks]
        lanes = left.kind.lanes
        whole = [side * lanes + start + lane for start in self._starts for side, lane in sources]
        return self._routine.shuffle(left, right, whole)
