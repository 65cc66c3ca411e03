"""Decides each connected part of a network, from its shape where it can and else by execution.

A cycle of waits lies within one block of the channel graph, and leaving out the other channels only
frees its nodes. So blocks are tried alone: a pipeline needs no run, and a kernel may follow data on
any port that lies on no cycle. Only what that leaves open is executed whole. Where the order on a
block's ports depends on data, every outcome of the branches is explored.
"""

from collections.abc import Mapping, Sequence

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.automata import Automaton, automaton_of_schedule
from graticule_analysis.checks.deadlock.balance import Balance, balance
from graticule_analysis.checks.deadlock.execution import BUDGET, Execution, Outcome
from graticule_analysis.checks.deadlock.exploration import Exploration, explore
from graticule_analysis.checks.deadlock.model import Model, Part, Schedules
from graticule_analysis.checks.deadlock.obligations import Claim
from graticule_analysis.checks.deadlock.positions import no_knot_anywhere
from graticule_analysis.checks.deadlock.schedule import Schedule, Tail
from graticule_analysis.checks.deadlock.structure import (
    components,
)
from graticule_analysis.checks.deadlock.subnets import Subnet
from graticule_analysis.checks.deadlock.verdict import (
    Completed,
    Free,
    Grounds,
    Open,
    Stuck,
    Suspected,
    Unbalanced,
    Verdict,
    awaits_wrapping,
)
from graticule_analysis.checks.deadlock.wiring import Link, Wire, Wiring, links
from graticule_analysis.systems.network import BoundKernel
from graticule_language.places import Declaration
from graticule_language.query import Database, query

_BRIEF_RUN = 10_000  # after which the solver is tried instead
_SHALLOW_DEPTHS = (1, 4, 16, 64)
_SOLVER_WORK = 50_000
_WORK_A_LINK = 4  # to set a model up, in the same measure


@query
def decide(db: Database, wiring: Wiring) -> tuple[tuple[Sequence[Link], Verdict], ...]:
    judge = Judge(db, wiring, BUDGET)
    return tuple(
        (component, judge.verdict(judge.subnet(component)))
        for component in components(list(links(wiring.wires)))
    )


class Judge:
    """Its verdicts share one budget. To try an edit, give the schedules of the `edited` kernel."""

    def __init__(
        self,
        db: Database,
        wiring: Wiring,
        budget: int,
        edited: Mapping[Declaration, Schedules] | None = None,
    ) -> None:
        self.budget = budget
        self.wiring = wiring
        self._db = db
        self._edited = edited or {}
        self._balances: dict[Model, Balance] = {}
        self._outcomes: dict[Model, Outcome] = {}
        self._explorations: dict[tuple[tuple[Automaton, ...], tuple[Wire, ...]], Exploration] = {}

    def subnet(self, members: Sequence[Link]) -> Subnet:
        return Subnet(self._db, self.wiring, members, self._schedule)

    def _schedule(self, kernel: BoundKernel, ports: frozenset[int]) -> Schedule:
        if edited := self._edited.get(kernel.declaration):
            return edited(kernel, ports)
        return summaries.schedule(self._db, kernel, ports)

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
            elif kernel.declaration not in self._edited:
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
