"""Turns vectors of C-ordered values into one vector a coefficient, and back, in registers."""

from collections.abc import Sequence

from graticule_backends.cpu.writer import Operand, Routine


def to_planes(routine: Routine, vectors: Sequence[Operand]) -> list[Operand]:
    count, lanes = len(vectors), vectors[0].kind.lanes
    if count % 2:
        return [_pick(routine, vectors, range(at, count * lanes, count)) for at in range(count)]
    # Halving takes log2(count) shuffles a vector, where picking takes nearly `count`.
    pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
    even, odd = (
        to_planes(routine, [routine.shuffle(*pair, range(at, 2 * lanes, 2)) for pair in pairs])
        for at in (0, 1)
    )
    return [plane for pair in zip(even, odd, strict=True) for plane in pair]


def from_planes(routine: Routine, planes: Sequence[Operand]) -> list[Operand]:
    count, lanes = len(planes), planes[0].kind.lanes
    if count % 2:
        order = [plane * lanes + lane for lane in range(lanes) for plane in range(count)]
        return [
            _pick(routine, planes, order[at : at + lanes]) for at in range(0, len(order), lanes)
        ]
    even, odd = from_planes(routine, planes[::2]), from_planes(routine, planes[1::2])
    order = [side * lanes + lane for lane in range(lanes) for side in (0, 1)]
    return [
        routine.shuffle(*pair, half)
        for pair in zip(even, odd, strict=True)
        for half in (order[:lanes], order[lanes:])
    ]


def _pick(routine: Routine, vectors: Sequence[Operand], places: Sequence[int]) -> Operand:
    """The elements at `places` of the vectors laid end to end."""
    lanes = len(places)
    first, *others = sorted({place // lanes for place in places})
    result, picks = vectors[first], [place % lanes for place in places]
    for source in others or [first]:
        for lane, place in enumerate(places):
            if place // lanes == source:
                picks[lane] = lanes + place % lanes
        result, picks = routine.shuffle(result, vectors[source], picks), list(range(lanes))
    return result
