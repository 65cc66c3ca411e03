"""Fitting a system to the array, as plain numbers without names or places."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.hardware.floor import Tile
from graticule_backends.xdna2.tiles.array import Array, Role, role_of
from graticule_language.policies import Spacing


class Task(NamedTuple):
    """A process. It is a link on a memory tile, and a program on a core."""

    memory: int  # what it takes of a core's, besides its FIFOs
    can_link: bool = False
    prefers_memory: bool = False
    prices: tuple[tuple[int, float], ...] = ()  # under a policy, of each kind of tile


class Terminal(NamedTuple):
    task: int | None  # None for the host, behind a shim
    copy: int = 0  # the bytes that a core copies a value to, unless it may hold the object
    parts: int = 0  # on a memory tile: how many this FIFO is cut into; 0 if it is one of them


class Flow(NamedTuple):
    """A channel, or one reader's copy of it."""

    channel: int
    depth: int  # the values that must fit between its writer and each reader
    size: int  # of an object, in bytes
    ends: tuple[Terminal, ...]  # the writer first
    weight: float = 1.0  # of each hop

    @property
    def tasks(self) -> list[int]:
        return [each.task for each in self.ends if each.task is not None]


@dataclass(frozen=True)
class Puzzle:
    array: Array
    problem: Problem  # the groups, the pins, and the kinds of tile that can host each task
    tasks: tuple[Task, ...]
    flows: tuple[Flow, ...]
    spacings: tuple[Spacing, ...] = ()

    @cached_property
    def pins(self) -> dict[int, Tile]:
        return {pin.process: pin.tile for _, pin in self.problem.pins()}

    def may_host(self, task: int, tile: Tile) -> bool:
        is_able = self.tasks[task].can_link or role_of(tile) is Role.CORE
        return is_able and self.problem.may_host(task, tile) and self.array.slots[tile] > 0

    @cached_property
    def domains(self) -> Sequence[Sequence[Tile]]:
        return [
            [self.pins[task]]
            if task in self.pins
            else [tile for tile in self.array.classes if self.may_host(task, tile)]
            for task in range(len(self.tasks))
        ]

    @cached_property
    def roles(self) -> Sequence[tuple[Role, ...]]:
        return [tuple(sorted(set(map(role_of, each)))) for each in self.domains]

    @cached_property
    def ends_of(self) -> Sequence[Sequence[tuple[int, int]]]:
        """For each task, its flows and which end of each it is."""
        found: list[list[tuple[int, int]]] = [[] for _ in self.tasks]
        for index, flow in enumerate(self.flows):
            for end, terminal in enumerate(flow.ends):
                if terminal.task is not None:
                    found[terminal.task].append((index, end))
        return found

    @cached_property
    def peers(self) -> Sequence[Sequence[int]]:
        return [
            sorted({other for flow, _ in ends for other in self.flows[flow].tasks} - {task})
            for task, ends in enumerate(self.ends_of)
        ]
