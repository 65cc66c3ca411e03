"""Chooses a tile for each task and a mode for each flow, or shows that no choice fits.

It is a depth-first search that jumps back to the cause of each dead end, and starts again with the
tasks that had most of them.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.colocation.solving import Placed, solve
from graticule_analysis.hardware.floor import Tile
from graticule_backends.xdna2.tiles.array import Role
from graticule_backends.xdna2.tiles.ledger import Overrun
from graticule_backends.xdna2.tiles.modes import Mode
from graticule_backends.xdna2.tiles.puzzle import Puzzle
from graticule_backends.xdna2.tiles.seating import Objection, Seating
from graticule_backends.xdna2.tiles.streams import Circuits, Cut, circuits, overloaded_cut
from graticule_language.query import Database, query

# The choices that each start may try. Many short starts find a tight fit sooner than a few long
# ones, but only a long one can show that there is none.
_BUDGETS = (800, 800, *[250] * 14, 1_600)
_ROUTING = 100  # what a failure to route costs, in choices


@dataclass(frozen=True, slots=True)
class Fit:
    tiles: tuple[Tile, ...]
    modes: tuple[Mode, ...]
    circuits: Circuits


@dataclass(frozen=True, slots=True)
class Misfit:
    """No placement fits. These are the faults of the one that came nearest, if it had any."""

    faults: tuple[Overrun | Cut, ...]
    is_forced: bool  # every placement has them


class _SpentError(Exception):
    pass


@query
def fitted(db: Database, puzzle: Puzzle) -> Fit | Misfit | None:
    """None if the budget runs out. The groups and pins are not known to conflict."""
    if faults := _forced(puzzle):
        return Misfit(faults, is_forced=True)
    blame = Counter(dict(enumerate(_needs(puzzle))))
    packed = solve(db, puzzle.problem)
    for start, budget in enumerate(_BUDGETS):
        # Packing is better at groups that nearly fill the chip.
        hints = dict(enumerate(packed.tiles)) if start == 1 and isinstance(packed, Placed) else {}
        found = _Search(db, puzzle, puzzle.pins, blame, hints).run(budget)
        if found:
            return found
    return None


def completed(db: Database, puzzle: Puzzle, tiles: Mapping[int, Tile]) -> Fit | None:
    """With modes and routes for these tiles, if some are soon found."""
    found = _Search(db, puzzle, tiles, Counter(), {}).run(_BUDGETS[0])
    return found if isinstance(found, Fit) else None


def _forced(puzzle: Puzzle) -> tuple[Overrun, ...]:
    """Those of the pinned tiles, or else of each task that overruns wherever it goes."""
    seating = Seating(puzzle, puzzle.pins)
    found = [x for tile in dict.fromkeys(puzzle.pins.values()) for x in seating.overruns(tile)]
    for task in () if found else sorted(set(range(len(puzzle.tasks))) - puzzle.pins.keys()):
        attempts = []
        for tile in puzzle.domains[task]:
            if len(seating.tenants[tile]) < puzzle.array.slots[tile]:
                seating.seat(task, tile)
                attempts.append(list(seating.overruns(tile)))
                seating.unseat(task)
                if not attempts[-1]:
                    break
        found += min(attempts, key=lambda faults: _badness(puzzle, faults), default=[])
    return tuple(found)


def _badness(puzzle: Puzzle, faults: Sequence[Overrun]) -> float:
    return sum(x.need / max(puzzle.array.limits[x.tile][x.resource], 1) for x in faults)


def _needs(puzzle: Puzzle) -> list[int]:
    """How many of each task's flows must go without a core's DMAs."""
    most, found = puzzle.array.greatest[Role.CORE], []
    for ends, roles in zip(puzzle.ends_of, puzzle.roles, strict=True):
        reads = sum(end > 0 for _, end in ends)
        excess = max(reads - most.dma_in, 0) + max(len(ends) - reads - most.dma_out, 0)
        found.append(0 if Role.MEMORY in roles else int(excess))
    return found


class _Search:
    def __init__(
        self,
        db: Database,
        puzzle: Puzzle,
        given: Mapping[int, Tile],
        blame: Counter[int],
        hints: Mapping[int, Tile],
    ) -> None:
        self._db, self._puzzle, self._blame, self._hints = db, puzzle, blame, hints
        self._seating = Seating(puzzle, given)
        self._steps = self._ordered()
        self._budget, self._is_exhaustive = 0.0, True
        self._nearest: tuple[int, tuple[Overrun | Cut, ...]] = -1, ()

    def run(self, budget: int) -> Fit | Misfit | None:
        self._budget = budget
        if objection := next(filter(None, map(self._seating.objection, self._seating.tiles)), None):
            return Misfit((objection.overrun,) if objection.overrun else (), is_forced=True)
        try:
            found = self._from(0)
        except _SpentError:
            return None
        if isinstance(found, Fit):
            return found
        return Misfit(self._nearest[1], is_forced=False) if self._is_exhaustive else None

    def _ordered(self) -> list[tuple[bool, int]]:
        """Whether each step is a task's, and its number. A flow follows the last of its tasks."""
        puzzle, blame = self._puzzle, self._blame
        left, flows = dict.fromkeys(range(len(puzzle.tasks))), dict(enumerate(puzzle.flows))
        pull: Counter[int] = Counter()
        steps, pending = list[tuple[bool, int]](), list(self._seating.tiles)
        while True:
            for task in pending:
                del left[task]
                mates = (other for group in self._seating.groups[task] for other in group.members)
                for other in (*puzzle.peers[task], *mates):
                    pull[other] += 1 + blame[task]
            ready = [at for at, flow in flows.items() if left.keys().isdisjoint(flow.tasks)]
            steps += ((False, at) for at in ready if flows.pop(at))
            if not left:
                return steps
            pending = [max(left, key=lambda task: pull[task] + 2 * blame[task])]
            steps.append((True, pending[0]))

    def _from(self, step: int) -> Fit | Objection:
        if step == len(self._steps):
            return self._connected()
        is_task, number = self._steps[step]
        return self._seat(step, number) if is_task else self._realise(step, number)

    def _seat(self, step: int, task: int) -> Fit | Objection:
        self._db.checkpoint()
        seating, tasks, flows = self._seating, set[int](), set[int]()
        # A full tile can only add its tenants to the blame, so it is not worth pricing.
        slots, domain = self._puzzle.array.slots, self._puzzle.domains[task]
        full = [each for each in domain if len(seating.tenants[each]) >= slots[each]]
        free = (each for each in domain if each not in full)
        for tile in (*sorted(free, key=lambda each: self._cost(task, each)), *full):
            seating.seat(task, tile)
            found = self._unless(seating.objection(task), step)
            if isinstance(found, Fit):
                return found
            seating.unseat(task)
            if task not in found.tasks:
                return found
            tasks |= found.tasks
            flows |= found.flows
        self._blame[task] += 1
        return Objection(frozenset(tasks - {task}), frozenset(flows))

    def _realise(self, step: int, flow: int) -> Fit | Objection:
        seating, own = self._seating, self._puzzle.flows[flow].tasks
        tasks, flows = set(own), set[int]()
        for mode in seating.options(flow).modes:
            seating.modes[flow] = mode
            found = self._unless(seating.excess(own), step)
            if isinstance(found, Fit):
                return found
            del seating.modes[flow]
            if flow not in found.flows:
                return found
            tasks |= found.tasks
            flows |= found.flows
        self._blame.update(own)
        return Objection(frozenset(tasks), frozenset(flows - {flow}))

    def _unless(self, objection: Objection | None, step: int) -> Fit | Objection:
        if objection and not objection.overrun:
            self._spend(0.25)
            return objection
        self._spend(1)
        if objection and objection.overrun and step > self._nearest[0]:
            self._nearest = step, (objection.overrun,)
        return objection or self._from(step + 1)

    def _spend(self, choices: float) -> None:
        self._budget -= choices
        if self._budget < 0:
            raise _SpentError

    def _cost(self, task: int, tile: Tile) -> tuple[bool, float]:
        self._seating.seat(task, tile)
        cost = self._seating.cost([task])
        self._seating.unseat(task)
        return tile != self._hints.get(task), cost

    def _connected(self) -> Fit | Objection:
        puzzle, tiles, modes = self._puzzle, self._seating.tiles, self._seating.modes
        if found := circuits(puzzle, tiles, modes):
            tasks, flows = range(len(tiles)), range(len(modes))
            return Fit(tuple(tiles[x] for x in tasks), tuple(modes[x] for x in flows), found)
        self._spend(_ROUTING)
        moved = [flow for flow, mode in sorted(modes.items()) if mode.home is None]
        if cut := overloaded_cut(puzzle, tiles, moved):
            self._nearest = len(self._steps), (cut,)
            moved = list(cut.flows)
        self._is_exhaustive &= cut is not None
        chosen = (flow for flow in moved if self._seating.homes(puzzle.flows[flow]))
        culprits = frozenset(task for flow in moved for task in puzzle.flows[flow].tasks)
        return Objection(culprits, frozenset(chosen))
