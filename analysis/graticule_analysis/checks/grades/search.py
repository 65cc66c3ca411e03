"""The last resort for a small problem: Z3's own nonlinear search, which also knows about signs."""

from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.counterexamples import Counterexample, coefficients
from graticule_analysis.checks.grades.equations import pinned
from graticule_analysis.checks.grades.script import Script
from graticule_analysis.checks.grades.term import (
    POLYNOMIAL_OPS,
    Equations,
    Op,
    Term,
    operands_first,
)
from graticule_analysis.checks.grades.window import RELATIONS, can_open, degree, window_of
from graticule_analysis.smtlib import declaration, some_nonzero
from graticule_analysis.solver import Assertion, Obligation, Status, discharge
from graticule_language.algebra.clifford import SCALAR
from graticule_language.query import Database


def search(db: Database, term: Term, goals: Equations) -> Counterexample | Obligation | None:
    """A counterexample, or an unsatisfiable obligation that proves the goals, or neither."""
    terms = operands_first(term, lambda each: each.operands if can_open(each) else ())
    window = window_of(terms, set(filter(can_open, terms)), lambda leaf: leaf.given)
    variables = sum(len(node.blades) for node in window if node.op not in POLYNOMIAL_OPS)
    if variables > budgets.SEARCH_VARIABLES or len(window) > budgets.WINDOW_TERMS:
        return None
    equations = (*goals, *(each for node in window for each in node.known))
    if degree(window) * max(each.degree for each in equations) > budgets.SEARCH_DEGREE:
        return None
    script = Script(window)
    formulas = []
    for number, node in enumerate(window):
        formulas += [f"(= {script.at(number, each)} 0.0)" for each in node.known]
        if node.op in RELATIONS:
            formulas.append(f"(= {script.relation(number)} 0.0)")
        if node.op in (Op.ROOT, Op.ABSOLUTE):
            formulas.append(f"(>= {script.names[number][SCALAR]} 0.0)")
    formulas.append(some_nonzero(script.at(-1, goal) for goal in goals))
    found = {blade: f"found_{blade}" for blade in script.names[-1]}
    formulas += [f"(= {name} {script.names[-1][blade]})" for blade, name in found.items()]
    declarations = script.declarations + "".join(
        "\n" + declaration(name, "Real") for name in found.values()
    )
    assertions = tuple(map(Assertion, formulas))
    obligation = Obligation(
        "QF_NRA", declarations, assertions, budgets.SEARCH_RLIMIT, wants_model=True
    )
    verdict = discharge(db, obligation)
    if verdict.status is Status.UNSAT:
        return obligation
    leaves = [(number, each) for number, each in enumerate(terms) if not can_open(each)]
    # A model is free to give a cosine or a loop's variable a value that it never takes.
    if verdict.status is Status.UNKNOWN or any(each.op is not Op.SYMBOL for _, each in leaves):
        return None
    model = dict(verdict.model)
    inputs = tuple(
        (
            symbol.data,
            symbol.algebra,
            coefficients(
                {blade: model.get(name, 0) for blade, name in script.names[number].items()}
                | pinned(symbol.given)
            ),
        )
        for number, symbol in sorted(leaves, key=lambda leaf: leaf[1].age)
    )
    values = {blade: model.get(name, 0) for blade, name in found.items()}
    return Counterexample(inputs, coefficients(values), obligation)
