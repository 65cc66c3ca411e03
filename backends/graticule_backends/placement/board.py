"""The tiles among which a placement is sought, numbered, and the distances between them."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_analysis.tariff import Tariff
from graticule_backends.placement.fabrics import islands_of
from graticule_backends.placement.search import MOST_TABLE_NODES, Lattice, Table, shortest_paths

MOST_PROVED = 64  # processes
_FEWEST_KEPT = 4_096  # of the nodes of a chip too large to search whole


class Board:
    """Of a chip far larger than the system, only the part around some `anchors`."""

    def __init__(
        self, problem: Problem, tariff: Tariff, anchors: Iterable[Tile], spread: int
    ) -> None:
        """`spread` is the most hops that two processes must be kept apart."""
        self._tariff, self._floor = tariff, problem.floor
        self._metrics: dict[tuple[float, ...], Lattice | Table] = {}
        self.lattice: Lattice | None = None
        """Only on a plain grid."""
        self._regular = self._as_lattice()
        self.is_whole = True
        """Whether no placement beats the best one on these tiles."""
        anchors = list(dict.fromkeys(anchors)) or list(islice(self._floor.tiles(), 1))
        if self._floor.is_plain:
            self.tiles = self._window(problem, anchors, max(spread, 1))
        else:
            self.tiles = self._region(len(problem.sizes), anchors)
        self.index = {tile: index for index, tile in enumerate(self.tiles)}
        self.cells = np.array(self.tiles, np.int64)
        self.kinds = np.array([tariff.kind(tile) for tile in self.tiles], np.int64)

    def _as_lattice(self) -> Lattice | None:
        """A whole grid or torus of like links needs no table, whatever its nodes are."""
        floor, grades = self._floor, self._tariff.grades
        form, kinds = floor.chip.blueprint.form, {(it.link.kind, it.link.depth) for it in grades}
        is_alike = len(kinds) == 1 and all(each.figures == grades[0].figures for each in grades)
        if not (form in ("grid", "torus") and floor.chip.blueprint.keeps_its_shape and is_alike):
            return None
        return Lattice(*floor.extent, wraps=(form == "torus",) * 2)

    def _window(self, problem: Problem, anchors: Sequence[Tile], spread: int) -> list[Tile]:
        """Closing up empty rows and columns lengthens nothing, so a margin of one for each
        process loses nothing, unless routes have to go round each other."""
        count, extent = len(problem.sizes), self._floor.extent
        is_ample = count <= MOST_PROVED
        widest = max((len(group.members) for _, group in problem.groups()), default=0)
        spans = []
        for axis in AXES:
            fitting = max(2 * math.isqrt(count), 2 * count // extent[1 - axis], widest)
            margin = spread * (count if is_ample else fitting)
            least, most = (pick(tile[axis] for tile in anchors) for pick in (min, max))
            spans.append(range(max(least - margin, 0), min(most + margin + 1, extent[axis])))
        columns, rows = spans
        self.lattice = Lattice(len(columns), len(rows))
        self.is_whole = (len(columns), len(rows)) == extent or (is_ample and not problem.is_routed)
        return [(column, row) for row in rows for column in columns]

    def _region(self, count: int, anchors: Sequence[Tile]) -> list[Tile]:
        floor, most = self._floor, min(max(2 * count, _FEWEST_KEPT), MOST_TABLE_NODES)
        if self._regular or len(floor.chip.fabric.nodes) <= most:
            return list(floor.tiles())
        self.is_whole, found, seen = False, list(anchors), set(anchors)
        for tile in found:
            if len(found) >= most:
                break
            ends = (end for arc in (*floor.exits(tile), *floor.entries(tile)) for end in arc[:2])
            found += (end for end in dict.fromkeys(ends) if end not in seen)
            seen.update(found[len(seen) :])
        return sorted(found[:most], key=floor.chip.fabric.index.__getitem__)

    def metric(self, lengths: tuple[float, ...]) -> Lattice | Table:
        """The shortest paths, given the length of each grade of link. On a lattice that is 1."""
        if lattice := self.lattice or self._regular:
            return lattice
        if lengths not in self._metrics:
            ends, grades = self._arcs[:, :2], self._arcs[:, 2]
            table = shortest_paths(len(self.tiles), ends, np.array(lengths)[grades], self._places)
            self._metrics[lengths] = table
        return self._metrics[lengths]

    def distance(self, lengths: tuple[float, ...]) -> Callable[[Tile, Tile], float]:
        """As `metric`, one pair at a time, and 0 where that is not known."""
        metric, index = self.metric(lengths), self.index
        if isinstance(metric, Lattice):
            return partial(_steps, *(self._floor.extent if any(metric.wraps) else (math.inf,) * 2))

        def looked_up(start: Tile, end: Tile) -> float:
            length = metric.matrix.item(index[start], index[end])
            return length if self.is_whole or length < math.inf else 0.0

        return lambda start, end: looked_up(start, end) if start in index and end in index else 0.0

    @cached_property
    def hops(self) -> Lattice | Table:
        """Whichever way the links run."""
        if self.lattice or not any(each.one_way for each in self._floor.link_classes):
            return self.metric((1.0,) * len(self._tariff.grades))
        ends = self._arcs[:, :2]
        return shortest_paths(len(self.tiles), np.concatenate([ends, ends[:, ::-1]]), 1.0)

    @cached_property
    def hierarchy(self) -> np.ndarray | None:
        """For each level of islands, the one that each tile is in."""
        if self._regular:
            return None
        fabric = self._floor.chip.fabric
        return islands_of(fabric, np.array([fabric.index[tile] for tile in self.tiles]))

    @cached_property
    def _places(self) -> list[tuple[float, float]]:
        fabric = self._floor.chip.fabric
        return [fabric.nodes[fabric.index[tile]].position for tile in self.tiles]

    @cached_property
    def _arcs(self) -> np.ndarray:
        """Each as its start, its end and its grade."""
        arcs = [
            (start, self.index[arc.end], self._tariff.grade(arc))
            for start, tile in enumerate(self.tiles)
            for arc in self._floor.exits(tile)
            if arc.end in self.index
        ]
        return np.array(arcs, np.int64).reshape(-1, 3)


def _steps(columns: float, rows: float, start: Tile, end: Tile) -> float:
    """Where rows and columns are rings of these lengths."""
    across, down = abs(start[0] - end[0]), abs(start[1] - end[1])
    return min(across, columns - across) + min(down, rows - down)


def normalised(prices: Sequence[float]) -> tuple[float, tuple[float, ...]]:
    """The least price above 0, and each as a multiple of it. If all are 0, they are 0 times 1."""
    unit = min(filter(None, prices), default=0.0)
    return unit, tuple(float(f"{each / unit:.12g}") if unit else 1.0 for each in prices)
