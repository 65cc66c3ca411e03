"""Turns C-ordered values into one vector a coefficient, and back, in registers.

Shuffles are cheap within the 16-byte segments of a vector and dear across them. So memory is read
and written a segment at a time, each segment of the vectors serves its own run of elements, and no
shuffle leaves its segment.
"""

from collections.abc import Sequence

from graticule_backends.cpu.writer import BYTES, Kind, Operand, Routine

SEGMENT_BYTES = 16


class Transposer:
    def __init__(self, routine: Routine, vector: Kind) -> None:
        self._routine = routine
        self._width = min(vector.lanes, SEGMENT_BYTES // BYTES[vector.element])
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
        even, odd = self._interleave(planes[::2]), self._interleave(planes[1::2])
        order = [side * width + lane for lane in range(width) for side in (0, 1)]
        return [
            self._shuffle(*pair, half)
            for pair in zip(even, odd, strict=True)
            for half in (order[:width], order[width:])
        ]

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
