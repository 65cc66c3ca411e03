"""Minimises hops with CP-SAT, starting from a known placement."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ortools.sat.python import cp_model

from graticule_analysis.checks.colocation.problem import AXES, Problem, Tile
from graticule_backends.placement.nets import Hop, Net, least_hops

_DETERMINISTIC_TIME = 1.5  # CP-SAT's own measure of work, so every machine stops at the same point
_MOST_PROCESSES = 64
_MOST_CHOICES = 4_000  # processes times tiles, where tiles are shared
_MOST_FLOWS = 600  # readers times tiles, to choose the trees of broadcasts as well


@dataclass(frozen=True, slots=True)
class Solution:
    tiles: tuple[Tile, ...]
    trees: dict[int, list[Hop]]  # links enough for some of the nets
    bound: int  # no placement has fewer hops


def is_tractable(problem: Problem) -> bool:
    choices = len(problem.sizes) * math.prod(problem.grid)
    return len(problem.sizes) <= _MOST_PROCESSES and (
        problem.slots == 1 or choices <= _MOST_CHOICES
    )


def minimise(problem: Problem, nets: Sequence[Net], start: Sequence[Tile]) -> Solution | None:
    return _Model(problem, start).solved(nets)


class _Model:
    def __init__(self, problem: Problem, start: Sequence[Tile]) -> None:
        self._problem = problem
        self._model = model = cp_model.CpModel()
        self._at = [[model.new_int_var(0, size - 1, "") for size in problem.grid] for _ in start]
        self._choices: dict[int, dict[Tile, cp_model.IntVar]] = {}
        for coordinates, tile in zip(self._at, start, strict=True):
            for axis in AXES:
                model.add_hint(coordinates[axis], tile[axis])
        for (_, pin), axis in product(problem.pins(), AXES):
            model.add(self._at[pin.process][axis] == pin.tile[axis])
        for (_, group), axis in product(problem.groups(), AXES):
            model.add(self._span(group.members, axis) < group.extent[axis])
        self._limit_tiles()

    def _tiles(self) -> list[Tile]:
        return list(product(range(self._problem.grid[0]), range(self._problem.grid[1])))

    def _choice(self, process: int) -> dict[Tile, cp_model.IntVar]:
        """For each tile, whether the process is there."""
        if process not in self._choices:
            choice = {tile: self._model.new_bool_var("") for tile in self._tiles()}
            self._model.add_exactly_one(choice.values())
            for axis in AXES:
                position = sum(tile[axis] * is_there for tile, is_there in choice.items())
                self._model.add(self._at[process][axis] == position)
            self._choices[process] = choice
        return self._choices[process]

    def _limit_tiles(self) -> None:
        problem, model = self._problem, self._model
        if problem.slots == 1:
            model.add_all_different(column + problem.grid[0] * row for column, row in self._at)
            return
        # Past what all the processes need, a limit says nothing and might overflow.
        slots, memory = min(problem.slots, len(self._at)), min(problem.memory, sum(problem.sizes))
        for tile in self._tiles():
            guests = [self._choice(process)[tile] for process in range(len(self._at))]
            model.add(sum(guests) <= slots)
            model.add(cp_model.LinearExpr.weighted_sum(guests, problem.sizes) <= memory)

    def _span(self, processes: Sequence[int], axis: int) -> cp_model.IntVar:
        """At least the distance on an axis between any two of them."""
        model, size = self._model, self._problem.grid[axis]
        span = model.new_int_var(0, size - 1, "")
        positions = [self._at[process][axis] for process in processes]
        if len(positions) == 2:
            model.add_abs_equality(span, positions[0] - positions[1])
            return span
        least = model.new_int_var(0, size - 1, "")
        for position in positions:
            model.add(least <= position)
            model.add(position <= least + span)
        return span

    def _tree(self, net: Net) -> dict[Hop, cp_model.IntVar]:
        """Whether each link is used, given that one unit flows over used links to each reader."""
        model, tiles = self._model, self._tiles()
        neighbours = {
            (x, y): [
                other
                for other in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1))
                if self._problem.holds(other)
            ]
            for x, y in tiles
        }
        used = {(a, b): model.new_bool_var("") for a in tiles for b in neighbours[a]}
        writer, *readers = map(self._choice, net.processes)
        for reader in readers:
            flow = {hop: model.new_bool_var("") for hop in used}
            for hop in used:
                model.add_implication(flow[hop], used[hop])
            for tile in tiles:
                leaving = sum(flow[tile, other] - flow[other, tile] for other in neighbours[tile])
                model.add(leaving == writer[tile] - reader[tile])
        return used

    def solved(self, nets: Sequence[Net]) -> Solution | None:
        problem, model = self._problem, self._model
        # Half the perimeter of the box around them is the length of a tree on up to three tiles.
        wide = [index for index, net in enumerate(nets) if len(net.processes) > 3]
        flows = sum(len(nets[index].processes) - 1 for index in wide) * math.prod(problem.grid)
        trees = {index: self._tree(nets[index]) for index in wide if flows <= _MOST_FLOWS}
        lengths = []
        for index, net in enumerate(nets):
            least = least_hops(problem, len(net.processes))
            length = model.new_int_var(least, 2 * math.prod(problem.grid), "")
            model.add(length >= sum(self._span(net.processes, axis) for axis in AXES))
            if index in trees:
                model.add(length >= sum(trees[index].values()))
            lengths.append(length)
        model.minimize(sum(lengths))
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.random_seed = 0
        solver.parameters.max_deterministic_time = _DETERMINISTIC_TIME
        if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return None
        return Solution(
            tuple((solver.value(column), solver.value(row)) for column, row in self._at),
            {
                index: [hop for hop, is_used in used.items() if solver.value(is_used)]
                for index, used in trees.items()
            },
            round(solver.best_objective_bound),
        )
