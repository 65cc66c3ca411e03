"""Decides each connected part of a network, from its shape where it can and else by execution.

A cycle of waits lies within one block of the channel graph, and leaving out the other channels only
frees its nodes. So blocks are tried alone: a pipeline needs no run, and a kernel may follow data on
any port that lies on no cycle. Only what that leaves open is executed whole. Where the order on a
block's ports depends on data, every outcome of the branches is explored.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.automata import Automaton, automaton_of_schedule
from graticule_analysis.checks.deadlock.balance import Balance, Flow, Imbalance, balance
from graticule_analysis.checks.deadlock.execution import Execution, Outcome
from graticule_analysis.checks.deadlock.exploration import Exploration, explore
from graticule_analysis.checks.deadlock.model import Model, Part, Schedules
from graticule_analysis.checks.deadlock.obligations import Claim
from graticule_analysis.checks.deadlock.positions import no_knot_anywhere
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.checks.deadlock.structure import (
    blocks,
    components,
    has_cycle,
    processes_of,
)
from graticule_analysis.checks.deadlock.waits import Knot
from graticule_analysis.checks.deadlock.wiring import End, Link, Wire, Wiring, links
from graticule_analysis.reachability import reachable
from graticule_analysis.systems.network import BoundKernel
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import Direction

BUDGET = 1_500_000  # transfers along a link
_BRIEF_RUN = 10_000  # after which the solver is tried instead
_SHALLOW_DEPTHS = (1, 4, 16, 64)
_SOLVER_WORK = 50_000
_WORK_A_LINK = 4  # to set a model up, in the same measure


@dataclass(frozen=True, slots=True)
class Completed:
    """A run that met no deadlock and shows that none can follow."""

    model: Model
    outcome: Outcome


Grounds = Completed | Exploration | Claim


@dataclass(frozen=True, slots=True)
class Free:
    grounds: tuple[Grounds, ...]


@dataclass(frozen=True, slots=True)
class Stuck:
    part: Part
    outcome: Outcome

    @property
    def knot(self) -> Knot:
        return self.outcome.knot

    @property
    def links(self) -> list[Link]:
        return [wait.link for wait in self.knot]


@dataclass(frozen=True, slots=True)
class Suspected:
    """Some outcomes of the branches on data lead to a knot. An input may not exist for them."""

    part: Part
    knot: Knot


@dataclass(frozen=True, slots=True)
class Unbalanced:
    part: Part
    imbalance: Imbalance
    writer_may_end: bool = False  # so a channel that holds all it sends would do

    @property
    def links(self) -> list[Link]:
        return [flow.link for path in self.imbalance.paths for flow in path]


@dataclass(frozen=True, slots=True)
class Open:
    """No verdict: a schedule of `part` is not exact or, if all are, the budget ran out."""

    part: Part
    suspect: Stuck | Suspected | None  # a stuck block deadlocks if the rest keeps it supplied
    is_settled: bool = False  # a run of the schedules, as far as they are known, met no knot


Verdict = Free | Stuck | Unbalanced | Open


@query
def decide(db: Database, wiring: Wiring) -> tuple[tuple[Sequence[Link], Verdict], ...]:
    judge = Judge(db, wiring, BUDGET)
    return tuple(
        (component, judge.verdict(judge.subnet(component)))
        for component in components(list(links(wiring.wires)))
    )


class Subnet:
    """Some connected links, and what is known of them whatever their depths."""

    def __init__(
        self, db: Database, wiring: Wiring, members: Sequence[Link], schedules: Schedules
    ) -> None:
        self.links = members
        self._part = partial(Part.of, wiring, schedules=schedules)
        self._db = db
        self._users: defaultdict[BoundKernel, list[int]] = defaultdict(list)
        for process in processes_of(members):
            self._users[wiring.kernels[process]].append(process)
        self.finishing = {
            process
            for kernel, processes in self._users.items()
            if summaries.may_finish(db, kernel)
            for process in processes
        }

    def lapsing(self, direction: Direction) -> list[Link]:
        """The links whose node at that end runs on for ever without using them."""
        ends = {
            End(process, port)
            for kernel, processes in self._users.items()
            for port in summaries.lapsing_ports(self._db, kernel, direction)
            for process in processes
        }
        is_input = direction is Direction.IN
        return [link for link in self.links if (link.reader if is_input else link.writer) in ends]

    @cached_property
    def blocks(self) -> list[list[Link]]:
        return [block for block in blocks(self.links) if has_cycle(block)]

    @cached_property
    def parts(self) -> list[Part]:
        return list(map(self._part, self.blocks))

    @cached_property
    def whole(self) -> Part:
        is_one_block = self.blocks and len(self.blocks[0]) == len(self.links)
        return self.parts[0] if is_one_block else self._part(self.links)

    @cached_property
    def may_end(self) -> set[int]:
        arcs = ((each.writer.process, each.reader.process) for each in self.links)
        return reachable(self.finishing, arcs) if self.finishing else set()

    @cached_property
    def may_abandon(self) -> bool:
        """Whether a reader might end before a writer. One that only its sole writer ends cannot."""
        inputs = Counter(link.reader.process for link in self.links)
        return any(inputs[process] > (process not in self.finishing) for process in self.may_end)

    @cached_property
    def unread(self) -> dict[Link, Unbalanced]:
        """The links that are sent on at a fixed rate, to a node that runs on without reading."""
        found = {}
        for link in self.lapsing(Direction.IN):
            part = self._part([link])
            (own,) = links(part.model.wires)
            schedule = part.model.schedules[own.writer.process]
            if sent := schedule.cycle_rates[own.writer.port]:
                paths = (Flow(own, sent, 0),), ()
                imbalance = Imbalance(own.writer.process, paths)
                found[link] = Unbalanced(part, imbalance, link.writer.process in self.may_end)
        return found


class Judge:
    """Its verdicts share one budget. To try an edit, give the schedules of the `edited` kernel."""

    def __init__(
        self,
        db: Database,
        wiring: Wiring,
        budget: int,
        edited: tuple[Declaration, Schedules] | None = None,
    ) -> None:
        self.budget = budget
        self.wiring = wiring
        self._db = db
        self._edited = edited[0] if edited else None
        self._schedules: Schedules = edited[1] if edited else partial(summaries.schedule, db)
        self._balances: dict[Model, Balance] = {}
        self._outcomes: dict[Model, Outcome] = {}
        self._explorations: dict[tuple[tuple[Automaton, ...], tuple[Wire, ...]], Exploration] = {}

    def subnet(self, members: Sequence[Link]) -> Subnet:
        return Subnet(self._db, self.wiring, members, self._schedules)

    def recall(self, stuck: Stuck) -> None:
        """Saves repeating another judge's run."""
        self._outcomes[stuck.part.model] = stuck.outcome

    def verdict(self, subnet: Subnet, depths: Mapping[int, int] | None = None) -> Verdict:
        """`depths`, by wire, replace those that are declared."""
        self._db.checkpoint()
        self.budget -= len(subnet.links)
        depths = depths or {}
        for link, unread in subnet.unread.items():
            if subnet.may_end.isdisjoint((link.writer.process, link.reader.process)):
                return unread
        doubt: Verdict | None = next(filter(None, map(self._unbalanced, subnet.parts)), None)
        if doubt and not subnet.finishing:
            return doubt
        if not doubt:
            grounds: list[Grounds] = []
            for part in subnet.parts:
                verdict = self._decided(part, depths, explores=True)
                if isinstance(verdict, Free):
                    grounds += verdict.grounds
                    continue
                doubt = verdict
                if not awaits_wrapping(doubt):  # or else a later block may fail sooner
                    break
            if not doubt and not subnet.may_abandon:
                return self._overfed(subnet, depths) or Free(tuple(grounds))
        whole = self._decided(subnet.whole, depths, explores=bool(subnet.finishing))
        if isinstance(whole, Free):
            return self._overfed(subnet, depths) or whole
        return _reconciled(whole, None if subnet.may_abandon and awaits_wrapping(doubt) else doubt)

    def _balance(self, model: Model) -> Balance:
        if model not in self._balances:
            self.budget -= _WORK_A_LINK * len(model.wires)
            self._balances[model] = balance(model)
        return self._balances[model]

    def _unbalanced(self, part: Part) -> Unbalanced | None:
        imbalance = self._balance(part.model).imbalance
        return Unbalanced(part, imbalance) if imbalance else None

    def _overfed(self, subnet: Subnet, depths: Mapping[int, int]) -> Unbalanced | None:
        """An unread link whose writer might have ended first, but does come to wait for room."""
        if not subnet.unread:
            return None
        waits = self._outcome(subnet.whole, subnet.whole.with_depths(depths).model).waits
        full = (subnet.whole.in_network(wait.link) for wait in waits if wait.is_send)
        return next(filter(None, map(subnet.unread.get, full)), None)

    def _outcome(self, declared: Part, model: Model, budget: int = BUDGET) -> Outcome:
        """A run that is cut short by less than the whole budget is not remembered."""
        if (outcome := self._outcomes.get(model)) is None:
            execution = Execution(model, min(budget, self.budget), self._db.checkpoint)
            outcome = execution.outcome(self._balance(declared.model))
            if outcome.knot or outcome.is_settled or budget >= self.budget:
                self._outcomes[model] = outcome
            self.budget -= outcome.work + _WORK_A_LINK * len(model.wires)
        return outcome

    def _solved(self, model: Model) -> Claim | None:
        if self.budget <= 0 or not (claim := no_knot_anywhere(model)):
            return None
        self.budget -= _SOLVER_WORK
        return claim if claim.proof(self._db) else None

    def _decided(self, declared: Part, depths: Mapping[int, int], explores: bool) -> Verdict:
        part = declared.with_depths(depths) if depths else declared
        model = part.model
        outcome = self._outcome(declared, model, _BRIEF_RUN + 20 * len(model.wires))
        if not outcome.knot and not outcome.is_settled:
            if claim := self._solved(model):
                return Free((claim,))
            outcome = self._outcome(declared, model)
        has_slipped = any(
            schedule.tail is Tail.SLIPS and position >= schedule.horizon
            for schedule, position in zip(model.schedules, outcome.positions, strict=True)
        )
        if outcome.knot and not has_slipped:
            return Stuck(part, outcome)
        if all(schedule.is_exact for schedule in model.schedules):
            return Free((Completed(model, outcome),)) if outcome.is_settled else Open(part, None)
        found = self._explored(part) if explores else None
        if found and found.states and not found.knot:
            return Free((found,))
        suspect = Suspected(part, found.knot) if found and found.knot else None
        return Open(part, suspect, outcome.is_settled and not outcome.knot)

    def _explored(self, part: Part) -> Exploration | None:
        automata = []
        for node, schedule in enumerate(part.model.schedules):
            kernel, automaton = self.wiring.kernels[part.processes[node]], None
            if schedule.is_exact:
                automaton = automaton_of_schedule(schedule)
            elif kernel.declaration != self._edited:
                automaton = summaries.automaton(self._db, kernel, part.ports[node])
            if automaton is None:
                return None
            automata.append(automaton)
        # Nodes that can always go on to serve every port are free with deeper channels if they
        # are with shallower ones, which have far fewer states.
        wires, pairs = part.model.wires, zip(automata, part.ports, strict=True)
        caps = [cap for cap in _SHALLOW_DEPTHS if any(wire.depth > 2 * cap for wire in wires)]
        for cap in caps if caps and all(each.keeps_using(used) for each, used in pairs) else ():
            capped = tuple(wire._replace(depth=min(wire.depth, cap)) for wire in wires)
            found = self._exploration(tuple(automata), capped)
            if not found or not found.knot:
                return found
        return self._exploration(tuple(automata), wires)

    def _exploration(
        self, automata: tuple[Automaton, ...], wires: tuple[Wire, ...]
    ) -> Exploration | None:
        key = automata, wires
        if key not in self._explorations and self.budget > 0:
            self._explorations[key] = explore(*key, self._db.checkpoint)
            self.budget -= self._explorations[key].work
        return self._explorations.get(key)


def awaits_wrapping(verdict: Verdict | None) -> bool:
    """Whether all that is in doubt is what follows once a counter wraps, beyond any run."""
    if not isinstance(verdict, Open) or not verdict.is_settled:
        return False
    return all(
        each.is_exact or (each.tail is Tail.SLIPS and each.horizon > BUDGET)
        for each in verdict.part.model.schedules
    )


def _reconciled(whole: Verdict, doubt: Verdict | None) -> Verdict:
    """The verdict on a whole component that is not free, given what one of its blocks did alone."""
    match whole, doubt:
        case _, Unbalanced() as unbalanced:
            return unbalanced
        case Open(part), Stuck() as stuck:
            return Open(part, stuck)
        case Open(), Open() as narrower:
            return narrower
    return whole
