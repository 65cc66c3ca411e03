"""The symbolic values of one declaration, and the questions that can be asked about them."""

from collections.abc import Iterator
from dataclasses import replace

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.equations import (
    MOST_BLADES,
    coefficient_fact,
    evidently_imply,
    facts_of,
    norm_equations,
    pinned,
    restricted,
)
from graticule_analysis.checks.grades.fitting import Fitting, Misfit
from graticule_analysis.checks.grades.ideal import bits
from graticule_analysis.checks.grades.induction import inductive_prover, loops_beneath
from graticule_analysis.checks.grades.prover import Prover
from graticule_analysis.checks.grades.support import containment
from graticule_analysis.checks.grades.term import (
    POLYNOMIAL_OPS,
    Equations,
    Term,
    blades_of,
    operands_first,
)
from graticule_analysis.checks.grades.values import Values, unscaled
from graticule_analysis.checks.grades.versors import is_always_versor
from graticule_analysis.checks.grades.window import Expansion, window_of
from graticule_analysis.solver import Proof
from graticule_language.algebra.clifford import in_storage_order
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.query import Database
from graticule_language.types import (
    VERSOR,
    Array,
    Fact,
    Form,
    Quantity,
    Struct,
    Tuple,
    Type,
    Unknown,
    leaves,
)


class Terms(Values):
    """Terms hold values in coherent SI units. The same call always gives the same term."""

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._inductive: dict[tuple[int, tuple[tuple[Term, Term], ...]], Prover] = {}

    def fit(self, term: Term, actual: Type, expected: Type, facts: bool = True) -> Misfit | None:
        """Why the value does not fit, if it does not. The two types have the same shape."""
        undecided = None
        for part in self._quantities(term, actual, expected):
            for misfit in filter(None, self._misfits(*part, facts)):
                if misfit.decided:
                    return misfit
                undecided = undecided or misfit
        return undecided

    def with_facts(self, term: Term, type: Type) -> Type:
        """The type, with the facts that provably hold of the value."""
        if all(map(_is_plain, leaves(type))):
            return type
        match type:
            case Tuple(items):
                parts = ((self.item(term, at, item), item) for at, item in enumerate(items))
                return replace(type, items=tuple(self.with_facts(*part) for part in parts))
            case Array(element):
                part = self.item(term, self.any_position, element)
                return replace(type, element=self.with_facts(part, element))
            case Quantity(unit, form):
                if found := self._facts(self.scale(term, 1 / unit.factor), form):
                    return replace(type, form=replace(form, facts=(*form.facts, *found)))
        return type

    def polynomials(self, term: Term, subject: Term) -> Equations | None:
        """The term's non-zero coefficients, as polynomials in those of the symbol `subject`."""
        terms = operands_first(term, lambda each: each.operands)
        opened = {each for each in terms if each.op in POLYNOMIAL_OPS}
        if any(each not in opened and each is not unscaled(subject) for each in terms):
            return None
        try:
            window = window_of(terms, opened, lambda _: ())
            expansion = Expansion(
                window, Meter(budgets.DECLARATION_STEPS, self._ledger.db.checkpoint)
            )
        except OutOfBudgetError:
            return None
        blades = {variable: blade for variable, (_, blade) in expansion.variables.items()}
        parts = expansion.coefficients[-1]
        factors = (factor for part in parts.values() for factor in part.terms.values())
        if any(bits(factor) > budgets.NUMBER_BITS for factor in factors):
            return None
        return tuple(
            Polynomial(
                {
                    tuple(sorted(blades[variable] for variable in monomial)): factor
                    for monomial, factor in parts[blade].terms.items()
                }
            )
            for blade in in_storage_order(parts)
            if parts[blade]
        )

    def proofs(self) -> tuple[Proof, ...]:
        """Every obligation discharged so far."""
        return tuple(self._ledger.proofs)

    def _quantities(
        self, term: Term, actual: Type, expected: Type
    ) -> Iterator[tuple[Term, Quantity, Quantity]]:
        if isinstance(actual, Unknown):
            return
        if isinstance(expected, Quantity):
            yield term, actual if isinstance(actual, Quantity) else Quantity(), expected
            return
        if all(map(_is_plain, (*leaves(actual), *leaves(expected)))):
            return
        match actual, expected:
            case (Tuple(have) | Struct(items=have), Tuple(want) | Struct(items=want)):
                for position, (item, wanted) in enumerate(zip(have, want, strict=False)):
                    yield from self._quantities(self.item(term, position, item), item, wanted)
            case Array(item, length), Array(wanted) if length:
                yield from self._quantities(self.item(term, self.any_position, item), item, wanted)

    def _misfits(
        self, term: Term, actual: Quantity, expected: Quantity, with_facts: bool
    ) -> Iterator[Misfit | None]:
        form = expected.form
        allowed = blades_of(form)
        facts = facts_of(form) if with_facts else ()
        if term.blades <= allowed:
            if not all(each.is_real for each in (term, *term.operands)):
                self._ledger.proofs[containment(self._db, term, allowed)] = None
            if not facts:
                return
        self._ledger.facts.update(((form.algebra, fact), None) for fact in facts)
        term = self.scale(term, 1 / expected.unit.factor)
        if term.is_real and not form.is_real:
            term = self._moved(term, form.algebra)
        fitting = Fitting(self._ledger, *self._knowing_loops(term), term, actual, expected)
        yield fitting.of_blades(allowed)
        yield from map(fitting.of_fact, facts)

    def _knowing_loops(self, term: Term) -> tuple[Prover, dict[Term, Term]]:
        loops = loops_beneath(term, self.following) if self._followings else {}
        if not loops:
            return self._prover, loops
        key = (len(self._ledger.facts), tuple(loops.items()))
        if key not in self._inductive:
            self._inductive[key] = inductive_prover(self._ledger, loops)
        return self._inductive[key], loops

    def _facts(self, term: Term, form: Form) -> list[Fact]:
        """The usual facts that hold, and that say something which the form does not."""
        algebra, blades = form.algebra, frozenset(form.blades)
        prover, _ = self._knowing_loops(term)
        constants = pinned(prover.point.conjectures(term, term.blades))
        candidates = [fact for owner, fact in self._ledger.facts if owner == algebra]
        candidates += [
            coefficient_fact(algebra, blade, constants[blade])
            for blade in form.blades
            if blade in constants
        ]
        if len(blades) <= MOST_BLADES:
            unit = norm_equations(self._db, algebra, blades, 1)
            candidates.append(Fact("self * ~self == 1", unit))
        stated = restricted((each for fact in facts_of(form) for each in fact.polynomials), blades)
        is_news = self._trusts(algebra) and not form.is_versor
        is_news = is_news and not is_always_versor(self._db, blades)
        found = [VERSOR] if is_news and prover.versors.is_versor(term) else []
        for fact in candidates:
            equations = restricted(fact.polynomials, blades)
            if not evidently_imply(self._db, stated, equations) and prover.holds(term, equations):
                stated += equations
                found.append(Fact(fact.text, equations))
        return found


def _is_plain(leaf: Type) -> bool:
    """Whether there is nothing to know about its blades or facts."""
    return not isinstance(leaf, Quantity) or (leaf.form.is_real and not leaf.form.facts)
