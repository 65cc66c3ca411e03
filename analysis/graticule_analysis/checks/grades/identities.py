"""Proves equations about a window's root: goal = Σ hᵢ · factᵢ, an identity that Z3 checks."""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.grades import budgets, numeric
from graticule_analysis.checks.grades.ideal import Ideal
from graticule_analysis.checks.grades.numeric import ONE, ZERO, Values
from graticule_analysis.checks.grades.points import typical_values
from graticule_analysis.checks.grades.script import Script, written
from graticule_analysis.checks.grades.term import POLYNOMIAL_OPS, Equations, Op
from graticule_analysis.checks.grades.window import RELATIONS, Expansion, Node, Window
from graticule_analysis.smtlib import real_sum, some_nonzero
from graticule_analysis.solver import Assertion, Obligation, Proof, Status, discharge
from graticule_language.algebra.clifford import SCALAR, Algebra
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.query import Database, query

_Premise = tuple[int, Polynomial | None]
"""A node, and an equation known of it or else its relation to its operand."""
_Certificates = dict[Polynomial, dict[int, Polynomial]]

_IDENTITY_RLIMIT = 50_000_000


@dataclass(frozen=True, slots=True)
class Attempt:
    proved: Equations
    proof: Proof | None
    steps: int
    spent: bool = False  # some goal was given up
    too_large: bool = False  # so a larger window would fare no better


@query
def prove_window(db: Database, window: Window, goals: Equations) -> Attempt:
    """Proves as many of the goals as follow from what the window knows."""
    meter = Meter(budgets.ATTEMPT_STEPS, db.checkpoint)
    certificates: _Certificates = {}
    too_large = False
    try:
        meter.spend(sum(map(_size, window)))
        if not (plausible := _plausible(db, window, goals)):
            return Attempt((), None, meter.used)
        root = window[-1]
        if root.op in (Op.SUM, Op.PRODUCT):
            needed = root.blades & {blade for goal in plausible for blade in goal.variables}
            window = (*window[:-1], root._replace(blades=needed))
        expansion = Expansion(window, meter)
        premises = _premises(window, expansion)
        ideal = Ideal(list(premises.values()), meter)
        for goal in plausible:
            if (cofactors := ideal.cofactors(expansion.at(-1, goal))) is not None:
                certificates[goal] = cofactors
        spent = ideal.has_given_up and len(certificates) < len(plausible)
    except OutOfBudgetError:
        spent = too_large = True
    if not certificates:
        return Attempt((), None, meter.used, spent, too_large)
    obligation = _obligation(window, expansion, list(premises), certificates)
    if discharge(db, obligation).status is not Status.UNSAT:
        return Attempt((), None, meter.used, spent=True, too_large=True)
    proved = tuple(certificates)
    check, claim = _claim(window[-1].algebra, proved)
    return Attempt(
        proved, Proof(check, claim, obligation, Status.UNSAT), meter.used, spent, too_large
    )


def _claim(algebra: Algebra, goals: Equations) -> tuple[str, str]:
    """The check that the goals belong to, and what they say."""
    if all(len(goal.terms) == 1 and goal.degree == 1 for goal in goals):
        names = (algebra.blade_name(blade) for goal in goals for blade in goal.variables)
        return "grades", f"the result has no {', '.join(names)}"
    return "facts", "the result has " + " and ".join(_shown(algebra, goal) for goal in goals)


def _shown(algebra: Algebra, goal: Polynomial) -> str:
    parts = (
        "*".join(
            [str(factor)] * (factor != 1 or not monomial) + [*map(algebra.blade_name, monomial)]
        )
        for monomial, factor in goal.terms.items()
    )
    return " + ".join(parts).replace("+ -1*", "- ").replace("+ -", "- ") + " = 0"


def _size(node: Node) -> int:
    return 10 + (len(node.data.entries) if node.op is Op.PRODUCT else len(node.blades))


def _plausible(db: Database, window: Window, goals: Equations) -> Equations:
    """Leaves out the goals that a typical point refutes, before anything is multiplied out."""
    values: list[Values] = []
    with numeric.precisely():
        for number, node in enumerate(window):
            value = _typical(db, number, node, [values[operand] for operand in node.operands])
            if value is None:
                return goals
            values.append(value)
        return tuple(goal for goal in goals if not numeric.residue(goal, values[-1]))


def _typical(db: Database, number: int, node: Node, operands: Sequence[Values]) -> Values | None:
    if node.op is Op.SYMBOL:
        sample = typical_values(db, node.algebra, node.blades, node.known, False, number)
        return sample.values if sample.faithful else None
    if node.op in POLYNOMIAL_OPS:
        values = numeric.step(node.op, node.data, operands, node.blades)
        return values if numeric.satisfies(values, node.known) else None
    op, operand = node.op, operands[0].get(SCALAR, ZERO)
    if op is Op.SINE:
        op, operand = Op.ROOT, ONE - operand * operand
    value = numeric.real_function(op, None, operand)
    return {SCALAR: value} if value else None


def _premises(window: Window, expansion: Expansion) -> dict[_Premise, Polynomial]:
    premises: dict[_Premise, Polynomial] = {}
    for number, node in enumerate(window):
        for equation in node.known:
            premises[number, equation] = expansion.at(number, equation)
        if node.op in RELATIONS:
            premises[number, None] = expansion.relation(number, node)
    return premises


def _obligation(
    window: Window, expansion: Expansion, premises: list[_Premise], certificates: _Certificates
) -> Obligation:
    script = Script(window)
    names = {
        variable: script.names[at][blade] for variable, (at, blade) in expansion.variables.items()
    }
    for used in sorted({number for cofactors in certificates.values() for number in cofactors}):
        at, equation = premises[used]
        script.define(
            f"fact{used}", script.relation(at) if equation is None else script.at(at, equation)
        )
    differences = []
    for number, (goal, cofactors) in enumerate(certificates.items()):
        name = script.define(f"goal{number}", script.at(-1, goal))
        multiples = (f"(* {written(each, names)} fact{used})" for used, each in cofactors.items())
        differences.append(f"(- {name} {real_sum(multiples)})")
    comment = "; Each fact is known to be zero, so a goal that is a combination of them is too.\n"
    return Obligation(
        "QF_NRA",
        comment + script.declarations,
        (Assertion(some_nonzero(differences)),),
        _IDENTITY_RLIMIT,
        expand_products=True,
    )
