"""Finds what loops preserve: assume all that holds at first, and drop what a round may break."""

from collections.abc import Callable, Sequence

from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.points import TypicalPoint
from graticule_analysis.checks.grades.prover import Ledger, Prover
from graticule_analysis.checks.grades.term import Op, Term, operands_first

Following = Callable[[Term], Term | None]


def loops_beneath(term: Term, following: Following) -> dict[Term, Term]:
    """The recurrences that the term depends on, each with what it becomes."""
    loops: dict[Term, Term] = {}

    def sources(each: Term) -> Sequence[Term]:
        if each.op is not Op.RECURRENCE or (later := following(each)) is None:
            return each.operands
        loops[each] = later
        return (*each.operands, later)

    operands_first(term, sources)
    return dict(sorted(loops.items(), key=lambda loop: loop[0].age))


def inductive_prover(ledger: Ledger, loops: dict[Term, Term]) -> Prover:
    """A prover that knows the invariants of the loops."""
    first_round = TypicalPoint(ledger.db, ledger.facts, None)
    invariants = {
        variable: tuple(
            each
            for each in first_round.conjectures(variable, variable.blades)
            if each not in variable.given
        )
        for variable in loops
    }
    for _ in range(budgets.INDUCTION_ROUNDS):
        prover = Prover(ledger, invariants, loops)
        # Refuting costs far less than proving, so proofs wait until nothing more is refuted.
        kept = {
            variable: prover.point.satisfied(later, invariants[variable])
            for variable, later in loops.items()
        }
        if kept == invariants:
            kept = {
                variable: prover.established(
                    later, prover.established(variable.operands[0], invariants[variable])
                )
                for variable, later in loops.items()
            }
        if kept == invariants:
            return prover
        invariants = kept
    ledger.spent = True
    return Prover(ledger, {}, loops)
