"""Proves equations about terms, through ever deeper windows whose symbols carry lemmas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.equations import (
    completed,
    evidently_imply,
    restricted,
    within,
)
from graticule_analysis.checks.grades.identities import Attempt, prove_window
from graticule_analysis.checks.grades.points import TypicalPoint
from graticule_analysis.checks.grades.term import Equations, Op, Term
from graticule_analysis.checks.grades.versors import Versors
from graticule_analysis.checks.grades.window import (
    Window,
    can_open,
    deepening,
    window_of,
    window_terms,
)
from graticule_analysis.solver import Proof
from graticule_language.algebra.clifford import Algebra
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.query import Database
from graticule_language.types import Fact

_MOST_NESTED = 24


@dataclass
class Ledger:
    """What the provers of one declaration share."""

    db: Database
    facts: dict[tuple[Algebra, Fact], None] = field(default_factory=dict)  # worth trying as lemmas
    proofs: dict[Proof, None] = field(default_factory=dict)
    attempts: dict[tuple[Window, Equations], Attempt] = field(default_factory=dict)
    steps: int = 0
    spent: bool = False  # some proof was given up

    def attempt(self, window: Window, goals: Equations) -> Attempt:
        if (known := self.attempts.get((window, goals))) is not None:
            # Only a failure repeats without end, so only that is charged again.
            self.steps += 0 if known.proved else 10 * len(window)
            return known
        if self.steps > budgets.DECLARATION_STEPS:
            self.spent = True
            return Attempt((), None, 0, spent=True, too_large=True)
        attempt = self.attempts[window, goals] = prove_window(self.db, window, goals)
        self.steps += attempt.steps
        self.spent |= attempt.spent
        if attempt.proof:
            self.proofs[attempt.proof] = None
        return attempt


class _TooDeep(Exception):
    """Asks for these goals to be settled first, from the bottom of the stack."""

    def __init__(self, term: Term, goals: Equations, insist: bool) -> None:
        self.question = (term, goals, insist)


class Prover:
    def __init__(
        self, ledger: Ledger, invariants: Mapping[Term, Equations], loops: Mapping[Term, Term]
    ) -> None:
        """`invariants` are assumed of recurrences, and `loops` say what each of those becomes."""
        self.point = TypicalPoint(ledger.db, ledger.facts, invariants)
        self.versors = Versors(ledger.db, self.point, self.holds, invariants, loops)
        self._ledger = ledger
        self._invariants = invariants
        self._verdicts: dict[tuple[Term, Polynomial], bool] = {}
        self._insisted: set[tuple[Term, Polynomial]] = set()
        self._lemmas: dict[tuple[Term, int], Equations] = {}

    def established(
        self, term: Term, goals: Iterable[Polynomial], insist: bool = False
    ) -> Equations:
        """Those of the goals that are proved.

        `insist` tries even those that fail at the typical point, unless that refutes them.
        """
        pending = [(term, tuple(goals), insist)]
        while True:
            try:
                proved = self._established(*pending[-1], 0)
            except _TooDeep as deeper:
                pending.append(deeper.question)
                continue
            pending.pop()
            if not pending:
                return proved

    def holds(self, term: Term, goals: Equations) -> bool:
        if len(self.point.satisfied(term, goals)) < len(goals):
            return False
        return len(self.established(term, goals)) == len(goals)

    def _assumed(self, term: Term, depth: int) -> Equations:
        assumed = (*term.given, *self._invariants.get(term, ()))
        if (promise := term.promise) is None:
            return assumed
        proved = self._established(term.operands[0], promise.premise, False, depth)
        return (*assumed, *promise.conclusion) if proved == promise.premise else assumed

    def _established(self, term: Term, goals: Equations, insist: bool, depth: int) -> Equations:
        self._ledger.db.checkpoint()
        own = {goal: within(goal, term.blades) for goal in goals}
        open_ = tuple(
            goal
            for goal in dict.fromkeys(own.values())
            if goal and self._is_open(term, goal, insist)
        )
        if open_:
            if depth > _MOST_NESTED:
                raise _TooDeep(term, open_, insist)
            proved = self._prove(term, open_, insist, depth + 1)
            self._verdicts.update(((term, goal), goal in proved) for goal in open_)
            self._insisted.update((term, goal) for goal in open_ if insist)
        return tuple(goal for goal in goals if not own[goal] or self._verdicts[term, own[goal]])

    def _is_open(self, term: Term, goal: Polynomial, insist: bool) -> bool:
        verdict = self._verdicts.get((term, goal))
        return verdict is None or (insist and not verdict and (term, goal) not in self._insisted)

    def _prove(self, term: Term, goals: Equations, insist: bool, depth: int) -> set[Polynomial]:
        if term.op is Op.CHOICE:
            for alternative in term.operands:
                goals = self._established(alternative, goals, insist, depth)
            return set(goals)
        if not insist or self.point.sample(term).faithful:
            goals = self.point.satisfied(term, goals)
        proved = self._of_versor(term, goals)
        goals = tuple(goal for goal in goals if goal not in proved)
        for opened in deepening(term) if goals else ():
            window = window_of(
                window_terms(term, opened),
                opened,
                lambda leaf: self._given(leaf, depth) if leaf is term else self._known(leaf, depth),
            )
            attempt = self._ledger.attempt(window, goals)
            proved.update(attempt.proved)
            goals = tuple(goal for goal in goals if goal not in proved)
            if not goals or attempt.too_large:
                break
        return proved

    def _of_versor(self, term: Term, goals: Equations) -> set[Polynomial]:
        known = self.versors.equations(term) if goals else ()
        if known and evidently_imply(self._ledger.db, known, goals):
            return set(goals)
        return set(known).intersection(goals)

    def _given(self, term: Term, depth: int) -> Equations:
        return self._completed(term, self._assumed(term, depth))

    def _known(self, term: Term, depth: int) -> Equations:
        """What a term brings along when it stands in a window as a symbol."""
        key = (term, len(self._ledger.facts))
        if key not in self._lemmas:
            assumed = self._assumed(term, depth)
            conjectures = tuple(each for each in self._conjectures(term) if each not in assumed)
            proved = self._established(term, conjectures, False, depth)
            self._lemmas[key] = self._completed(term, (*assumed, *proved))
        return self._lemmas[key]

    def _conjectures(self, term: Term) -> Equations:
        if term.op is Op.CHOICE:
            # Its sample may be older than some of the facts.
            facts = (fact for owner, fact in self._ledger.facts if owner == term.algebra)
            stated = (each for fact in facts for each in fact.polynomials)
            return restricted((*self.point.conjectures(term, term.blades), *stated), term.blades)
        return self.point.conjectures(term, term.blades) if can_open(term) else ()

    def _completed(self, term: Term, equations: Equations) -> Equations:
        if not equations or term.is_real:
            return equations
        return completed(self._ledger.db, term.algebra, term.blades, equations)
