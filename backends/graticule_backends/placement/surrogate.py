"""The objective as the search engine can take it: weighted pairs, and a cost for each site."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from graticule_analysis.hardware.floor import AXES, ONE_TILE, Box, Tile, limit
from graticule_analysis.systems.partition import Partition
from graticule_backends.placement import search
from graticule_backends.placement.board import Board, normalised
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.search import NOWHERE, Limit
from graticule_language.policies import Term

_FAINT = 1e-4  # the price of a hop that costs nothing, as a share of the least that does
_MOST_SITE_COSTS = 20_000_000
_URGENCY_LEVELS = 8
_UNLIMITED = 2**40


@dataclass(frozen=True, slots=True)
class Bias:
    """What stands in for the parts of the objective that do not add up over pairs and sites."""

    anchors: Sequence[Tile] | None  # each group keeps to the window that it has here
    process_urgencies: Sequence[float]  # shares of the critical path
    net_urgencies: Sequence[float]
    crowding: Mapping[int, float] = field(default_factory=dict)  # factors for congested nets
    fullness: float = 1.0  # the share of a tile's memory that may be used
    counts_ports: bool = True  # as if no channel stayed on its tile
    homes: Mapping[int, Tile] = field(default_factory=dict)  # which it is dear to leave


class Surrogate:
    """A task is a set of processes that must share a tile."""

    def __init__(
        self, objective: Objective, board: Board, limits: Sequence[Limit], first: Bias
    ) -> None:
        self._objective, self._board, self._problem = objective, board, objective.problem
        together = Partition()
        for _, group in self._problem.groups():
            together.join(group.members if group.extent == ONE_TILE else ())
        self._tasks = together.sets(range(len(self._problem.sizes)))
        self._task_of = {p: task for task, members in enumerate(self._tasks) for p in members}
        self._limits = [Limit(self._task_of[a], self._task_of[b], *ends) for a, b, *ends in limits]
        counts, grades = Counter(self.prices(first)), len(objective.tariff.grades)
        totals = [sum(n * each[at] for each, n in counts.items()) for at in range(grades)]
        self.lengths = normalised(totals)[1]
        """Of each grade of link, in proportion to its price for all the nets together."""

    def prices(self, bias: Bias) -> list[tuple[float, ...]]:
        """For each net, of each grade of link. None is 0, so that routes do not wander."""
        haste, freights = self._objective.weights[Term.CRITICAL_PATH], self._objective.freights
        keys = [
            (it.prices, it.times, haste * u)
            for it, u in zip(freights, bias.net_urgencies, strict=True)
        ]
        distinct = {key[:2] for key in keys}
        dear = (p + haste * t for each in distinct for p, t in zip(*each, strict=True))
        faint = _FAINT * min(filter(None, dear), default=self._least_site_cost() or 1.0)
        found = {
            key: tuple(max(p + key[2] * t, faint) for p, t in zip(*key[:2], strict=True))
            for key in set(keys)
        }
        return [found[key] for key in keys]

    def solve(
        self, bias: Bias, start: Sequence[Tile] | None, effort: float
    ) -> tuple[Tile, ...] | None:
        board = self._board
        wishes = [board.index.get(start[t[0]], NOWHERE) for t in self._tasks] if start else None
        if (problem := self._engine_problem(bias)) is None:
            return None
        nodes = search.solve(problem, search.Budget(effort, proves=False), wishes).nodes
        if nodes is None:
            return None
        return tuple(board.tiles[nodes[self._task_of[p]]] for p in range(len(self._task_of)))

    def _least_site_cost(self) -> float:
        return min((c for row in self._objective.sites for c in row.values() if c), default=0.0)

    def _engine_problem(self, bias: Bias) -> search.Problem | None:
        board, kinds = self._board, self._problem.floor.kinds
        fixed = {pin.process: pin.tile for _, pin in self._problem.pins()}
        windows = self._windows(bias.anchors, fixed) if bias.anchors else {}
        if bias.anchors and len(set(windows.values())) * len(board.tiles) > _MOST_SITE_COSTS:
            fixed.update(
                (self._tasks[task][0], bias.anchors[self._tasks[task][0]]) for task in windows
            )
            windows = {}
        if not all(tile in board.index for tile in fixed.values()):
            return None
        pairs, weights = self._pairs(bias)
        rows, site_costs = self._sites(bias, windows)
        demands, capacities = self._resources(bias)
        metric = board.metric(self.lengths)
        sites = np.where(np.isfinite(site_costs), site_costs, 0).max(axis=1)[rows]
        return search.Problem(
            len(self._tasks),
            metric,
            pairs,
            weights,
            slots=np.array([min(each.slots, len(self._tasks)) for each in kinds])[board.kinds],
            demands=demands,
            capacities=capacities,
            kinds=rows,
            site_costs=site_costs,
            pins=self._nodes(fixed),
            homes=self._nodes(bias.homes),
            # Dearer than anything that moving one task could save.
            move_costs=self._pulls(pairs, weights) * metric.longest
            + sites
            + max(weights, default=1),
            limits=self._limits,
            spacing=board.hops if self._limits else None,
            hierarchy=board.hierarchy,
        )

    def _pulls(self, pairs: Sequence[tuple[int, int]], weights: Sequence[float]) -> np.ndarray:
        ends = np.array(pairs, np.int64).ravel()
        return np.bincount(ends, np.repeat(weights, 2), len(self._tasks))

    def _nodes(self, tiles: Mapping[int, Tile]) -> list[int]:
        nodes = [NOWHERE] * len(self._tasks)
        for process, tile in tiles.items():
            nodes[self._task_of[process]] = self._board.index.get(tile, NOWHERE)
        return nodes

    def _pairs(self, bias: Bias) -> tuple[list[tuple[int, int]], list[float]]:
        """A broadcast is a star, and a lighter one the more of its tree the readers share."""
        pairs, weights, length = [], [], sum(self.lengths)
        nets = zip(self._objective.workload.nets, self.prices(bias), strict=True)
        for index, (net, prices) in enumerate(nets):
            writer, *readers = dict.fromkeys(map(self._task_of.__getitem__, net.members))
            weight = sum(prices) / length * bias.crowding.get(index, 1.0)
            pairs += [(writer, reader) for reader in readers]
            weights += [weight / math.sqrt(len(readers)) for _ in readers]
        return pairs, weights

    def _sites(self, bias: Bias, windows: Mapping[int, Box]) -> tuple[list[int], np.ndarray]:
        """Each task's row, and the rows."""
        objective, board = self._objective, self._board
        haste, kinds = objective.weights[Term.CRITICAL_PATH], range(len(objective.floor.kinds))

        def cost(process: int, kind: int) -> float:
            cycles = objective.workload.cycles[process]
            if kind not in cycles:
                return math.inf
            delay = cycles[kind].time - min(each.time for each in cycles.values())
            urgency = math.ceil(bias.process_urgencies[process] * _URGENCY_LEVELS) / _URGENCY_LEVELS
            return objective.sites[process][kind] + haste * urgency * delay

        distinct: dict[tuple[tuple[float, ...], Box | None], int] = {}
        rows = []
        for task, members in enumerate(self._tasks):
            by_kind = tuple(sum(cost(process, kind) for process in members) for kind in kinds)
            rows.append(distinct.setdefault((by_kind, windows.get(task)), len(distinct)))
        table = np.array([by_kind for by_kind, _ in distinct])[:, board.kinds]
        for row, (_, box) in enumerate(distinct):
            if box:
                table[row, np.any((board.cells < box[0]) | (board.cells > box[1]), axis=1)] = np.inf
        return rows, table

    def _windows(self, anchors: Sequence[Tile], fixed: Mapping[int, Tile]) -> dict[int, Box]:
        """For the tasks in wider groups: where all of theirs, centred on their members, overlap."""
        boxes: dict[int, Box] = {}
        for _, group in self._problem.groups():
            if group.extent == ONE_TILE:
                continue
            pinned = [fixed[each] for each in group.members if each in fixed]
            corner = [
                _window_start(
                    [anchors[each][axis] for each in group.members],
                    [tile[axis] for tile in pinned],
                    group.extent[axis],
                    self._problem.grid[axis],
                )
                for axis in AXES
            ]
            low = corner[0], corner[1]
            high = low[0] + group.extent[0] - 1, low[1] + group.extent[1] - 1
            for task in map(self._task_of.__getitem__, group.members):
                (left, top), (right, bottom) = boxes.get(task, (low, high))
                boxes[task] = (
                    (max(left, low[0]), max(top, low[1])),
                    (min(right, high[0]), min(bottom, high[1])),
                )
        return boxes

    def _resources(self, bias: Bias) -> tuple[np.ndarray, np.ndarray]:
        """Of those among slots, memory, ports in and ports out that can run short."""
        demands = np.zeros((len(self._tasks), 4), np.int64)
        for process, task in self._task_of.items():
            demands[task, :2] += 1, min(self._problem.sizes[process], _UNLIMITED)
        for stream in self._problem.streams if bias.counts_ports else ():
            writer, *readers = dict.fromkeys(map(self._task_of.__getitem__, stream.members))
            demands[readers, 2] += 1
            demands[writer, 3] += bool(readers)
        rooms = [
            (
                each.slots,
                each.memory * bias.fullness * (1 + 1e-12) if each.memory < math.inf else math.inf,
                limit(each.node_class.fan_in),
                limit(each.node_class.fan_out),
            )
            for each in self._problem.floor.kinds
        ]
        capacities = np.minimum(np.array(rooms, np.float64), demands.sum(axis=0)).astype(np.int64)
        seats = np.minimum(capacities[:, :1], len(self._tasks))
        can_bind = np.any(capacities < np.minimum(seats * demands.max(0), demands.sum(0)), axis=0)
        return demands[:, can_bind], capacities[self._board.kinds][:, can_bind]


def _window_start(members: Sequence[int], pinned: Sequence[int], width: int, side: int) -> int:
    """On one axis. It takes in all the members if it can, and else the pinned ones."""
    held = members if max(members) - min(members) < width else pinned
    start = median_low(members) - (width - 1) // 2
    if held:
        start = min(max(start, max(held) - width + 1), min(held))
    return min(max(start, 0), side - width)
