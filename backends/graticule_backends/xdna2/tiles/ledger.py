"""What a placement in the making takes of each tile: at least, until all of it is decided."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from graticule_analysis.hardware.floor import Tile
from graticule_backends.xdna2.tiles.array import (
    DMA_IN,
    DMA_OUT,
    RESOURCES,
    SUMMED,
    Load,
    Role,
    role_of,
    total,
)
from graticule_backends.xdna2.tiles.modes import Mode, modes_of
from graticule_backends.xdna2.tiles.puzzle import Flow, Puzzle

_Choices = tuple[tuple[Role, ...], ...]  # the roles that each end may yet have


class Charge(NamedTuple):
    task: int
    flow: int | None  # None for what a core's program takes itself
    end: int
    load: Load


class Overrun(NamedTuple):
    tile: Tile
    resource: int
    charges: tuple[Charge, ...]  # those that take any of it
    crowding: tuple[int, ...] = ()  # tasks on neighbours with which it could have shared memory

    @property
    def need(self) -> float:
        return total([each.load for each in self.charges])[self.resource]


class Options(NamedTuple):
    modes: Sequence[Mode]
    least: Sequence[Load]  # that any of them takes at each end


class Ledger:
    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, self._array = puzzle, puzzle.array
        self.tiles: dict[int, Tile] = {}
        self.modes: dict[int, Mode] = {}
        self.tenants: defaultdict[Tile, list[int]] = defaultdict(list)
        self._options: dict[tuple[int, _Choices, tuple[int, ...]], Options] = {}
        self._current: dict[int, Options] = {}  # by flow, until one of its tasks moves

    def seat(self, task: int, tile: Tile) -> None:
        self.tiles[task] = tile
        self.tenants[tile].append(task)
        self._forget(task)

    def unseat(self, task: int) -> None:
        self.tenants[self.tiles.pop(task)].remove(task)
        self._forget(task)

    def options(self, index: int) -> Options:
        """It has no modes if two of its ends are links, which the dialect does not allow."""
        if index not in self._current:
            flow = self.puzzle.flows[index]
            key = index, tuple(self._roles(end.task) for end in flow.ends), self.homes(flow)
            if key not in self._options:
                self._options[key] = self._worked_out(flow, *key[1:])
            self._current[index] = self._options[key]
        return self._current[index]

    def homes(self, flow: Flow) -> tuple[int, ...]:
        """The ends in whose memory it might be shared."""
        writer, reader = flow.ends[0].task, flow.ends[1].task
        if writer is None or reader is None or len(flow.ends) > 2:
            return ()
        if writer in self.tiles and reader in self.tiles:
            home = self._array.home(self.tiles[writer], self.tiles[reader])
            return () if home is None else (home,)
        return (0,) if writer == reader else (0, 1)

    def charges(self, tile: Tile) -> list[Charge]:
        found = []
        for task in self.tenants[tile]:
            if role_of(tile) is Role.CORE:
                found.append(Charge(task, None, 0, Load(memory=self.puzzle.tasks[task].memory)))
            for flow, end in self.puzzle.ends_of[task]:
                mode = self.modes.get(flow)
                loads = mode.loads if mode else self.options(flow).least
                found.append(Charge(task, flow, end, loads[end]))
        return found

    def overruns(self, tile: Tile) -> Iterator[Overrun]:
        charges, limits = self.charges(tile), self._array.limits[tile]
        used = total([each.load for each in charges])
        crowded = self._too_few_neighbours(tile, charges, used)
        yield from crowded
        for resource in RESOURCES:
            if used[resource] > limits[resource] and all(x.resource != resource for x in crowded):
                least = 0 if resource in SUMMED else limits[resource]
                yield Overrun(tile, resource, tuple(x for x in charges if x.load[resource] > least))

    def _forget(self, task: int) -> None:
        for flow, _ in self.puzzle.ends_of[task]:
            self._current.pop(flow, None)

    def _roles(self, task: int | None) -> tuple[Role, ...]:
        if task is None:
            return (Role.SHIM,)
        return (role_of(self.tiles[task]),) if task in self.tiles else self.puzzle.roles[task]

    def _worked_out(self, flow: Flow, choices: _Choices, homes: Sequence[int]) -> Options:
        modes: list[Mode] = []
        for roles in _castings(choices):
            for home in (*homes, None) if set(roles) == {Role.CORE} else (None,):
                modes += modes_of(flow, roles, home)
        # If none is within any tile's means, the nearest shows the overrun.
        strains = {mode: self._strain(flow, mode) for mode in modes}
        modes = [x for x in strains if strains[x] <= 1] or sorted(strains, key=strains.__getitem__)[
            :1
        ]
        ends = zip(*(mode.loads for mode in modes), strict=True)
        least = [Load._make(map(min, zip(*loads, strict=True))) for loads in ends]
        return Options(modes, least or [Load()] * len(flow.ends))

    def _strain(self, flow: Flow, mode: Mode) -> float:
        """The greatest share of any resource that it would take, even with a tile to itself."""
        shares = [0.0]
        for end, role, load in zip(flow.ends, mode.roles, mode.loads, strict=True):
            if end.task is not None:
                own = self.puzzle.tasks[end.task].memory * (role is Role.CORE)
                room = self._array.greatest[role]
                room = room._replace(
                    memory=room.memory - own if own <= room.memory else room.memory
                )
                shares += (need / max(has, 0.5) for need, has in zip(load, room, strict=True))
        return max(shares)

    def _too_few_neighbours(self, tile: Tile, charges: list[Charge], used: Load) -> list[Overrun]:
        """Each kernel yet to be placed was taken to share memory, but only so many can."""
        around, limits = self._array.neighbours[tile], self._array.limits[tile]
        crowding = tuple(task for each in around for task in self.tenants[each])
        if len(charges) <= (free := len(around) - len(crowding)):
            return []
        hoped: defaultdict[int, list[Charge]] = defaultdict(list)
        for each in charges:
            if each.flow is not None and not (each.load.dma_in or each.load.dma_out):
                for other in set(self.puzzle.flows[each.flow].tasks) - self.tiles.keys():
                    dma = Load(dma_in=1) if each.end else Load(dma_out=1)
                    hoped[other].append(each._replace(load=dma))
        if len(hoped) <= free:
            return []
        for sides in ((DMA_IN,), (DMA_OUT,), (DMA_IN, DMA_OUT)):
            savings = {n: sum(x.load[at] for x in own for at in sides) for n, own in hoped.items()}
            far = sorted(hoped, key=lambda other: -savings[other])[free:]
            if sum(used[at] - limits[at] for at in sides) + sum(savings[n] for n in far) > 0:
                every = (*charges, *(each for other in far for each in hoped[other]))
                found = (
                    Overrun(tile, at, tuple(x for x in every if x.load[at]), crowding)
                    for at in sides
                )
                return [each for each in found if each.need > limits[each.resource]]
        return []


def _castings(choices: _Choices) -> Iterator[tuple[Role, ...]]:
    """Those with at most one memory tile."""
    plain = [[role for role in each if role is not Role.MEMORY] for each in choices]
    yield from product(*plain)
    for end, roles in enumerate(choices):
        if Role.MEMORY in roles:
            yield from product(*plain[:end], [Role.MEMORY], *plain[end + 1 :])
