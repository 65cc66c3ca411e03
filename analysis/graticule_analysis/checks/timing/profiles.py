"""A kernel's port events in order, with the work before each: all that timing knows of its code."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, cycle

from graticule_analysis.checks.deadlock.schedule import Run, Schedule, Tail, merged
from graticule_analysis.checks.timing.efforts import NOTHING, Act, Effort, Ledger, trace_efforts
from graticule_analysis.code import kernel_code
from graticule_analysis.costs import Pricing, Work, costs_of
from graticule_analysis.systems.network import BoundKernel
from graticule_language.chips import Chip
from graticule_language.chips.fabric import NodeClass
from graticule_language.diagnostics import Diagnostic
from graticule_language.places import Place
from graticule_language.query import Database, query


@dataclass(frozen=True, eq=False)
class Profile:
    """A position in it is a number of events. Each effort includes its event's own price."""

    prefix: tuple[Act, ...]
    cycle: tuple[Act, ...]  # empty if the kernel ends
    entry: Effort  # before the cycle's first event, the first time; or else before the end
    work: frozenset[Work]  # the kinds that the code has

    def act(self, position: int) -> Act:
        if position < len(self.prefix):
            return self.prefix[position]
        if position == len(self.prefix):
            return self.cycle[0]._replace(effort=self.entry)
        return self.cycle[(position - len(self.prefix)) % len(self.cycle)]

    def acts(self) -> Iterator[Act]:
        first = [self.act(len(self.prefix))] if self.cycle else []
        return chain(self.prefix, first, self.cycle[1:], cycle(self.cycle))

    @cached_property
    def distinct(self) -> frozenset[Act]:
        return frozenset({id(act): act for act in chain(self.prefix, self.cycle)}.values())

    @cached_property
    def is_exact(self) -> bool:
        return self.entry.is_exact and all(a.is_sure and a.effort.is_exact for a in self.distinct)

    @cached_property
    def longest(self) -> int:
        return max([self.entry.most, *(act.effort.most for act in self.distinct)])

    @cached_property
    def cycle_effort(self) -> Effort:
        efforts = Counter(act.effort for act in self.cycle).items()
        return reduce(Effort.then, (each.repeated(n, n) for each, n in efforts), NOTHING)

    @cached_property
    def rates(self) -> Counter[int]:
        """The most events on each port in a cycle."""
        return Counter(act.port for act in self.cycle)

    @cached_property
    def sure_rates(self) -> Counter[int]:
        return Counter(act.port for act in self.cycle if act.is_sure)

    @cached_property
    def schedule(self) -> Schedule:
        """Its cycle is this one, though a shorter one might repeat within it."""
        prefix, repeated = (merged(_runs(acts)) for acts in (self.prefix, self.cycle))
        return Schedule(prefix, repeated, Tail.REPEATS if repeated else Tail.ENDS)

    @cached_property
    def _uses(self) -> tuple[Mapping[int, list[int]], list[int]]:
        """The positions of each port's events up to the end of the first cycle, and the inverse."""
        positions: defaultdict[int, list[int]] = defaultdict(list)
        ordinals = []
        for position, act in enumerate(chain(self.prefix, self.cycle)):
            ordinals.append(len(positions[act.port]))
            positions[act.port].append(position)
        return positions, ordinals

    def early_uses(self, port: int) -> int:
        return len(self._uses[0][port]) - self.rates[port]

    def ordinal(self, position: int) -> int:
        """How many events before this one are on the same port."""
        if position < len(self.prefix):
            return self._uses[1][position]
        laps, rest = divmod(position - len(self.prefix), len(self.cycle))
        return self._uses[1][len(self.prefix) + rest] + laps * self.rates[self.cycle[rest].port]

    def position(self, port: int, ordinal: int) -> int:
        positions = self._uses[0][port]
        if ordinal < len(positions):
            return positions[ordinal]
        laps, rest = divmod(ordinal - len(positions), self.rates[port])
        return positions[rest - self.rates[port]] + (laps + 1) * len(self.cycle)


@dataclass(frozen=True, slots=True)
class Unprofiled:
    follows_data: bool  # or else it does not repeat within the budget, or has no code
    place: Place


@query
def profile(
    db: Database, kernel: BoundKernel, chip: Chip | None, node_class: NodeClass | None
) -> Profile | Unprofiled:
    code = kernel_code(db, kernel, True)
    if isinstance(code, Diagnostic):
        return Unprofiled(False, code.place)
    costs, ledger = costs_of(chip, node_class), Ledger()
    trace = trace_efforts(code, costs, ledger, db.checkpoint)
    if trace.tail in (Tail.DATA, Tail.UNEXPLORED):
        return Unprofiled(trace.tail is Tail.DATA, trace.stopped_at or code.place)
    port = Effort.of(costs.of(Work.PORT))
    (prefix, entry), (repeated, last) = ledger.read(trace.prefix), ledger.read(trace.cycle)
    prefix, repeated = _priced(prefix, port), _priced(repeated, port)
    if repeated:
        entry = entry.then(repeated[0].effort)
        repeated[0] = repeated[0]._replace(effort=last.then(repeated[0].effort))
    elif trace.tail is not Tail.ENDS:
        return Unprofiled(False, code.place)
    work = frozenset(filter(None, map(Pricing(costs, code).work, code.body.walk())))
    return Profile(tuple(prefix), tuple(repeated), entry, work)


def _priced(acts: list[Act], port: Effort) -> list[Act]:
    """An unrolled loop has a great many events, but few that differ: those alike are shared."""
    unsure = port.either(NOTHING)
    keys = [(act.port, act.effort, id(act.place), act.is_sure) for act in acts]
    priced = {
        key: act._replace(effort=act.effort.then(port if act.is_sure else unsure))
        for key, act in dict(zip(keys, acts, strict=True)).items()
    }
    return [priced[key] for key in keys]


def _runs(acts: Iterable[Act]) -> Iterator[Run]:
    runs: dict[int, Run] = {}
    for act in acts:
        yield runs.get(act.port) or runs.setdefault(act.port, Run(act.port, 1))
