"""Improves a placement that fits: shorter flows first, then buffers for overlapping work."""

from collections.abc import Mapping
from dataclasses import replace

from graticule_analysis.hardware.floor import Tile
from graticule_backends.xdna2.tiles.modes import priced
from graticule_backends.xdna2.tiles.puzzle import Puzzle
from graticule_backends.xdna2.tiles.search import Fit, completed
from graticule_backends.xdna2.tiles.seating import Seating
from graticule_language.query import Database, query

_SWEEPS = 3
_PING_PONG = 2


@query
def polished(db: Database, puzzle: Puzzle, fit: Fit) -> Fit:
    return _overlapped(puzzle, _improved(db, puzzle, fit))


def _improved(db: Database, puzzle: Puzzle, fit: Fit) -> Fit:
    """Moves and swaps tasks for as long as that shortens their flows."""
    seating = Seating(puzzle, dict(enumerate(fit.tiles)))
    for _ in range(_SWEEPS):
        db.checkpoint()
        moves = ((task, tile) for task, own in enumerate(puzzle.domains) for tile in own)
        if not sum(_moved(seating, *each) for each in moves):
            break
        if not (found := completed(db, puzzle, seating.tiles)):
            break
        fit = found
    return fit


def _moved(seating: Seating, task: int, tile: Tile) -> bool:
    puzzle, changes = seating.puzzle, {task: tile}
    if len(seating.tenants[tile]) >= puzzle.array.slots[tile]:
        changes[seating.tenants[tile][0]] = seating.tiles[task]
    old = {each: seating.tiles[each] for each in changes}
    if old[task] == tile or any(to not in puzzle.domains[each] for each, to in changes.items()):
        return False

    def apply(tiles: Mapping[int, Tile]) -> float:
        for each, to in tiles.items():
            seating.unseat(each)
            seating.seat(each, to)
        return seating.cost(tiles)

    before = seating.cost(changes)
    if apply(changes) < before and not any(map(seating.objection, changes)):
        return True
    apply(old)
    return False


def _overlapped(puzzle: Puzzle, fit: Fit) -> Fit:
    """With one more object wherever that fits and lets a DMA or a neighbour work meanwhile."""
    seating = Seating(puzzle, dict(enumerate(fit.tiles)))
    seating.modes.update(enumerate(fit.modes))
    for index, flow in enumerate(puzzle.flows):
        for end in range(len(flow.ends)):
            old = seating.modes[index]
            if old.depths[end] < _PING_PONG:
                is_shared = old.home is not None
                depths = (
                    _PING_PONG if at == end or is_shared else n for at, n in enumerate(old.depths)
                )
                seating.modes[index] = priced(flow, old.roles, old.home, tuple(depths))
                if seating.excess(flow.tasks):
                    seating.modes[index] = old
    return replace(fit, modes=tuple(seating.modes[at] for at in range(len(puzzle.flows))))
