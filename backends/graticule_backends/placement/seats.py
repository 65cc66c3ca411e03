"""CP-SAT's variables for where each process is, and the rules that they keep to."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import IntVar

from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_backends.placement.board import Board
from graticule_backends.placement.bounds import least_hops
from graticule_backends.placement.search import Limit


class Seats:
    """On a plain grid, coordinates may be enough; a choice among tiles is made only on demand."""

    def __init__(
        self, model: cp_model.CpModel, problem: Problem, board: Board, limits: Sequence[Limit]
    ) -> None:
        self._model, self._problem, self._board = model, problem, board
        self._choices: dict[int, dict[int, IntVar]] = {}
        self._perimeters: dict[tuple[int, ...], IntVar] = {}
        self._low, self._high = board.cells.min(axis=0).tolist(), board.cells.max(axis=0).tolist()
        self._at = [
            [model.new_int_var(self._low[axis], self._high[axis], "") for axis in AXES]
            for _ in problem.sizes
        ]
        for (_, pin), axis in product(problem.pins(), AXES):
            model.add(self._at[pin.process][axis] == pin.tile[axis])
        for (_, group), axis in product(problem.groups(), AXES):
            model.add(self._span(group.members, axis) < group.extent[axis])
        self._limit_tiles()
        self._limit_ports()
        for each in limits:
            self._limit_spacing(each)

    def tiles(self, solver: cp_model.CpSolver) -> tuple[Tile, ...]:
        return tuple((solver.value(column), solver.value(row)) for column, row in self._at)

    def choice(self, process: int) -> dict[int, IntVar]:
        """For each tile that could host the process, whether it does."""
        if process not in self._choices:
            problem, kinds = self._problem, self._problem.floor.kinds
            hosts = {k for k in problem.hosts[process] if problem.sizes[process] <= kinds[k].memory}
            nodes = (node for node, kind in enumerate(self._board.kinds.tolist()) if kind in hosts)
            self._choices[process] = choice = {node: self._model.new_bool_var("") for node in nodes}
            self._model.add_exactly_one(choice.values())
            for axis in AXES:
                position = self._chosen(process, self._board.cells[:, axis])
                self._model.add(self._at[process][axis] == position)
        return self._choices[process]

    def half_perimeter(self, members: tuple[int, ...]) -> IntVar:
        """At least that of the box around them, and the hops that their number needs."""
        if members not in self._perimeters:
            least = least_hops(self._problem, len(members))
            length = self._model.new_int_var(least, max(least, sum(self._problem.grid)), "")
            self._model.add(length >= sum(self._span(members, axis) for axis in AXES))
            self._perimeters[members] = length
        return self._perimeters[members]

    def bound_below(self, amount: IntVar, first: int, second: int, table: np.ndarray) -> None:
        """The amount is at least the table's entry for the two processes' tiles."""
        for node, is_there in self.choice(first).items():
            self._model.add(amount >= self._chosen(second, table[node])).only_enforce_if(is_there)

    def _chosen(self, process: int, values: np.ndarray) -> Any:
        choice = self.choice(process)
        return cp_model.LinearExpr.weighted_sum(
            list(choice.values()), values[list(choice)].tolist()
        )

    def _span(self, processes: Sequence[int], axis: int) -> IntVar:
        """The distance on an axis between two of them; for more, at least the greatest."""
        model = self._model
        span = model.new_int_var(0, self._high[axis] - self._low[axis], "")
        positions = [self._at[process][axis] for process in processes]
        if len(positions) == 2:
            model.add_abs_equality(span, positions[0] - positions[1])
            return span
        least = model.new_int_var(self._low[axis], self._high[axis], "")
        for position in positions:
            model.add(least <= position)
            model.add(position <= least + span)
        return span

    def _limit_tiles(self) -> None:
        problem, model = self._problem, self._model
        if problem.floor.is_plain and problem.slots == 1:
            model.add_all_different(column + problem.grid[0] * row for column, row in self._at)
            return
        choices = [self.choice(process) for process in range(len(self._at))]
        for node, kind in enumerate(problem.floor.kinds[each] for each in self._board.kinds):
            guests = {at: choice[node] for at, choice in enumerate(choices) if node in choice}
            sizes = [problem.sizes[each] for each in guests]
            if len(guests) > kind.slots:
                model.add(sum(guests.values()) <= kind.slots)
            if sum(sizes) > kind.memory:
                used = cp_model.LinearExpr.weighted_sum(list(guests.values()), sizes)
                model.add(used <= int(kind.memory))

    def _limit_ports(self) -> None:
        floor, streams, board = self._problem.floor, self._problem.streams, self._board
        for node, tile in enumerate(board.tiles if streams else ()):
            own = floor.kinds[board.kinds[node]].node_class
            if own.fan_in is not None and own.fan_in < len(streams):
                near = [n for n, other in enumerate(board.tiles) if floor.is_near(other, tile)]
                pairs = [[(reader, s.writer) for reader in s.readers] for s in streams]
                self._model.add(
                    sum(self._is_split(each, node, near) for each in pairs) <= own.fan_in
                )
            if own.fan_out is not None and own.fan_out < len(streams):
                near = [n for n, other in enumerate(board.tiles) if floor.is_near(tile, other)]
                pairs = [[(s.writer, reader) for reader in s.readers] for s in streams]
                self._model.add(
                    sum(self._is_split(each, node, near) for each in pairs) <= own.fan_out
                )

    def _is_split(self, pairs: Sequence[tuple[int, int]], node: int, near: Sequence[int]) -> IntVar:
        """Whether some pair has its first on the node, and its second on none that is near."""
        is_split = self._model.new_bool_var("")
        for here, there in ((self.choice(first), self.choice(second)) for first, second in pairs):
            if node in here:
                self._model.add_bool_or(
                    is_split, ~here[node], *(there[n] for n in near if n in there)
                )
        return is_split

    def _limit_spacing(self, limit: Limit) -> None:
        first, second, least, most = limit
        if self._board.lattice:
            hops = sum(self._span((first, second), axis) for axis in AXES)
            self._model.add_linear_constraint(hops, int(least), int(min(most, 2**40)))
            return
        is_allowed, there = (least <= self._hops) & (self._hops <= most), self.choice(second)
        for node, is_here in self.choice(first).items():
            self._model.add_bool_or(~is_here, *(there[n] for n in there if is_allowed[node, n]))

    @cached_property
    def _hops(self) -> np.ndarray:
        nodes = np.arange(len(self._board.tiles))
        return self._board.hops.between(nodes[:, None], nodes)
