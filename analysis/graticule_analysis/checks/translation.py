"""Translation validation: each circuit of the optimiser's equals the product that it stands for.

Optimised and unoptimised code differ in nothing else. The product is taken straight from the
algebra's table. The difference of the two is written as a combination of the operands' facts, and
Z3 checks that identity on the circuit and the table themselves, not on their expansions here.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.grades.ideal import Ideal
from graticule_analysis.checks.grades.script import sum_of_products, written
from graticule_analysis.ir.geometric.optimiser.circuit import Circuit, Gate, Kind
from graticule_analysis.ir.geometric.optimiser.problem import Formula, Operand, Problem, Times
from graticule_analysis.ir.model import Function
from graticule_analysis.smtlib import declaration, definition, real, real_sum, some_nonzero
from graticule_analysis.solver import Assertion, Obligation, Proof, Status, discharge
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.query import Database, query

_STEPS = 3_000_000  # products of two terms, for one circuit
_RLIMIT = 500_000_000


@dataclass(frozen=True, slots=True)
class _Differs:
    blade: Blade


class _Term(NamedTuple):
    polynomial: Polynomial
    text: str

    def __neg__(self) -> "_Term":
        return _Term(-self.polynomial, f"(- {self.text})")


_ZERO = _Term(Polynomial({}), "0.0")


def validated(db: Database, functions: Iterable[Function]) -> Findings:
    """A proof or a diagnostic for each distinct product."""
    found = Findings()
    expansions = {(x.problem, x.circuit): x.place for code in functions for x in code.expansions}
    for (problem, circuit), place in expansions.items():
        match _verdict(db, problem, circuit):
            case Proof() as proof:
                found += Findings(proofs=(proof,))
            case _Differs(blade):
                message = (
                    "the optimised code of this product is wrong: its coefficient of "
                    f"`{problem.algebra.blade_name(blade)}` is not that of the product as written"
                )
                hint = "this is a fault in Graticule, not in your program"
                found += Findings((Diagnostic(Code.INTERNAL_ERROR, message, place, hint=hint),))
            case None:
                message = "there is no verdict on the optimised code of this product"
                hint = "it is too large to multiply out; name a part of it with `let`"
                found += Findings((Diagnostic.undecided(message, place, hint),))
    return found


@query
def _verdict(db: Database, problem: Problem, circuit: Circuit) -> Proof | _Differs | None:
    """A long chain is too large to multiply out, but its circuit tends to keep its stages."""
    try:
        staged = _Comparison(db, problem, is_staged=True).outcome(circuit)
        if isinstance(staged, Proof):
            return staged
        return _Comparison(db, problem, is_staged=False).outcome(circuit)
    except OutOfBudgetError:
        return None


class _Comparison:
    """If it is staged, each coefficient of a partial product is a new variable."""

    def __init__(self, db: Database, problem: Problem, is_staged: bool) -> None:
        self._db, self._problem, self._is_staged = db, problem, is_staged
        self._meter = Meter(_STEPS, db.checkpoint)
        self._lines: list[str] = []
        self._names: dict[int, str] = {}
        self._stages: dict[Polynomial, tuple[_Term, _Term]] = {}  # its definition, its variable
        self._zeros: list[str] = []  # what Z3 is to find identically zero
        self._inputs = [self._variable() for _ in range(problem.input_count)]

    def outcome(self, circuit: Circuit) -> Proof | _Differs | None:
        problem = self._problem
        expected = self._product(problem.goal.formula, problem.goal.blades)
        wires = self._wires(circuit)
        found = {key: wires[at] if sign > 0 else -wires[at] for key, (at, sign) in circuit.outputs}
        ideal = Ideal(problem.facts, self._meter)
        facts = [written(fact, self._names) for fact in problem.facts]
        for key in sorted(expected.keys() | found.keys()):
            ours, theirs = found.get(key, _ZERO), expected.get(key, _ZERO)
            cofactors = ideal.cofactors(ours.polynomial - theirs.polynomial)
            if cofactors is None:
                return None if ideal.has_given_up else _Differs(key)
            multiples = (f"(* {written(x, self._names)} {facts[n]})" for n, x in cofactors.items())
            self._zeros.append(f"(- {ours.text} {theirs.text} {real_sum(multiples)})")
        some_differ = some_nonzero(self._zeros)
        obligation = Obligation(
            "QF_NRA", "\n".join(self._lines), (Assertion(some_differ),), _RLIMIT, True
        )
        if discharge(self._db, obligation).status is not Status.UNSAT:
            return None
        return Proof("translation", "the circuit is the product", obligation, Status.UNSAT)

    def _product(self, formula: Formula, wanted: tuple[Blade, ...] | None) -> dict[Blade, _Term]:
        if isinstance(formula, Operand):
            kept = (each for each in formula.coefficients if wanted is None or each[0] in wanted)
            return {blade: _Term(value, written(value, self._names)) for blade, value in kept}
        assert isinstance(formula, Times), "only the optimiser writes other formulas"
        left, right = self._factor(formula.left), self._factor(formula.right)
        sums: defaultdict[Blade, list[tuple[int, _Term, _Term]]] = defaultdict(list)
        for first, second, blade, sign in self._problem.algebra.table(formula.product, left, right):
            if wanted is None or blade in wanted:
                sums[blade].append((sign, left[first], right[second]))
        return {
            blade: self._defined(
                Polynomial.sum(self._times(a, b).scaled(sign) for sign, a, b in terms),
                sum_of_products((sign, (a.text, b.text)) for sign, a, b in terms),
            )
            for blade, terms in sums.items()
        }

    def _factor(self, formula: Formula) -> dict[Blade, _Term]:
        return {blade: self._stage(term) for blade, term in self._product(formula, None).items()}

    def _stage(self, term: _Term) -> _Term:
        if self._is_staged and len(term.polynomial.terms) > 1 and self._as_stage(term) is term:
            variable = self._variable()
            self._stages[term.polynomial] = term, variable
            self._stages[-term.polynomial] = -term, -variable
            return variable
        return self._as_stage(term)

    def _as_stage(self, term: _Term) -> _Term:
        if term.polynomial not in self._stages:
            return term
        staged, variable = self._stages[term.polynomial]
        self._zeros.append(f"(- {term.text} {staged.text})")
        return variable

    def _wires(self, circuit: Circuit) -> list[_Term]:
        wires = list(self._inputs)
        for step in circuit.steps:
            if not isinstance(step, Gate):
                wires.append(_Term(Polynomial.constant(step), real(step)))
                continue
            left, right = wires[step.left], wires[step.right]
            if step.kind is Kind.MULTIPLY:
                value = self._times(left, right)
            else:
                self._meter.spend(len(left.polynomial.terms) + len(right.polynomial.terms))
                value = left.polynomial + (right if step.kind is Kind.ADD else -right).polynomial
            term = self._defined(value, f"({step.kind.value} {left.text} {right.text})")
            wires.append(self._as_stage(term) if self._stages else term)
        return wires

    def _times(self, left: _Term, right: _Term) -> Polynomial:
        self._meter.spend(len(left.polynomial.terms) * len(right.polynomial.terms))
        return left.polynomial * right.polynomial

    def _variable(self) -> _Term:
        number = len(self._names)
        name = self._names[number] = f"x{number}"
        self._lines.append(declaration(name, "Real"))
        return _Term(Polynomial.variable(number), name)

    def _defined(self, polynomial: Polynomial, text: str) -> _Term:
        name = f"t{len(self._lines)}"
        self._lines.append(definition(name, "Real", text))
        return _Term(polynomial, name)
