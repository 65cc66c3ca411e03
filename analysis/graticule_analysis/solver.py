"""The one module that talks to Z3. Obligations are SMT-LIB2 text, so any solver can check them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any

from graticule_analysis.interrupts import interruptibly
from graticule_analysis.smtlib import declared
from graticule_language.query import Database, query

DEFAULT_BUDGET = 5_000_000
_SHORT_SCRIPT = 10_000  # characters


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Assertion:
    formula: str
    name: str | None = None  # a named assertion can be blamed; list those in source order


@dataclass(frozen=True, slots=True)
class Obligation:
    """A question for the solver. It holds no places, so equal questions are asked once."""

    logic: str
    declarations: str
    assertions: tuple[Assertion, ...]
    budget: int = DEFAULT_BUDGET  # Z3's rlimit, which does not depend on the machine's speed
    expand_products: bool = False  # settles polynomial identities without any search
    wants_model: bool = False

    def script(self) -> str:
        """The declarations and assertions, in SMT-LIB2."""
        lines = [
            f"(assert (! {assertion.formula} :named {assertion.name}))"
            if assertion.name
            else f"(assert {assertion.formula})"
            for assertion in self.assertions
        ]
        return "\n".join([self.declarations, *lines])


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    model: tuple[tuple[str, Fraction], ...] = ()  # irrational values are approximated; true is 1


@dataclass(frozen=True, slots=True)
class Proof:
    """An obligation and its verdict, as `graticule prove` exports them."""

    check: str  # a kind that `graticule prove` names, such as "dimensions"
    claim: str  # what the verdict shows, in words
    obligation: Obligation
    status: Status


@query
def discharge(db: Database, obligation: Obligation) -> Verdict:
    return db.tool(_Z3).check(db, obligation)


def prove(db: Database, check: str, claim: str, obligation: Obligation) -> Proof:
    """With whatever status the solver gives it."""
    return Proof(check, claim, obligation, discharge(db, obligation).status)


@query
def blame(db: Database, obligation: Obligation) -> tuple[str, ...]:
    """The named assertions of an unsatisfiable obligation that conflict, none of them needless.

    Z3's core is minimised by dropping the latest assertion first, so the result is the earliest
    conflict in the source whichever core Z3 happens to find.
    """
    z3 = db.tool(_Z3)
    kept = [assertion.name for assertion in obligation.assertions if assertion.name]
    core = z3.core(db, obligation, kept)
    if core is None:
        return tuple(kept)
    for name in reversed(tuple(kept)):
        rest = [other for other in kept if other != name]
        smaller = z3.core(db, obligation, rest) if name in core else core
        if smaller is not None:
            kept, core = rest, smaller
    return tuple(kept)


def _checked(db: Database, obligation: Obligation, solver: Any, *assumed: Any) -> Any:
    with db.interruptible(solver.interrupt):
        # Most are these, which are settled sooner than a thread is started.
        if obligation.logic == "QF_LRA" and len(obligation.script()) < _SHORT_SCRIPT:
            return solver.check(*assumed)
        return interruptibly(lambda: solver.check(*assumed), solver.interrupt)


class _Z3:
    """One context a database, since a context belongs to one thread."""

    def __init__(self) -> None:
        import z3

        self._z3 = z3
        self._context = z3.Context()

    def check(self, db: Database, obligation: Obligation) -> Verdict:
        unnamed = tuple(Assertion(assertion.formula) for assertion in obligation.assertions)
        solver = self._solver(replace(obligation, assertions=unnamed))
        status = Status(str(_checked(db, obligation, solver)))
        if status is not Status.SAT or not obligation.wants_model:
            return Verdict(status)
        model = solver.model()
        values = ((name.name(), self._number(model[name])) for name in model if not name.arity())
        return Verdict(status, tuple(sorted(values)))

    def core(self, db: Database, obligation: Obligation, names: list[str]) -> set[str] | None:
        """Some of `names` that conflict, or None if they do not or the budget runs out."""
        wanted = set(names)
        guards = declared(names, "Bool")
        guarded = tuple(
            Assertion(f"(=> {each.name} {each.formula})") if each.name else each
            for each in obligation.assertions
            if each.name is None or each.name in wanted
        )
        declarations = f"{obligation.declarations}\n{guards}"
        solver = self._solver(replace(obligation, declarations=declarations, assertions=guarded))
        assumed = [self._z3.Bool(name, solver.ctx) for name in names]
        if _checked(db, obligation, solver, *assumed) != self._z3.unsat:
            return None
        return {str(literal) for literal in solver.unsat_core()}

    def _solver(self, obligation: Obligation) -> Any:
        z3 = self._z3
        # A model depends on what its context has seen before, and results must not.
        context = z3.Context() if obligation.wants_model else self._context
        if obligation.expand_products:
            expand = z3.With("simplify", som=True, som_blowup=1 << 30, ctx=context)
            solver = z3.Then(expand, "smt", ctx=context).solver()
        elif obligation.logic == "QF_NRA":
            solver = z3.Tactic("qfnra-nlsat", context).solver()
        else:
            solver = z3.SimpleSolver(ctx=context)
        solver.set("rlimit", obligation.budget)
        solver.set("ctrl_c", False)  # Z3 would swallow it, and answer `unknown`
        solver.from_string(obligation.script())
        return solver

    def _number(self, value: Any) -> Fraction:
        z3 = self._z3
        if z3.is_bool(value):
            return Fraction(z3.is_true(value))
        if z3.is_algebraic_value(value):
            value = value.approx(12)
        return Fraction(value.as_string())
