import operator
import os
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from graticule_analysis.ir.arithmetic import FLOAT32
from graticule_analysis.ir.geometric.optimiser.circuit import Gate, Kind, circuit_of
from graticule_analysis.ir.geometric.optimiser.factoring import (
    factor_variables,
    scale_variables,
    share_sums,
)
from graticule_analysis.ir.geometric.optimiser.facts import Facts
from graticule_analysis.ir.geometric.optimiser.problem import (
    Goal,
    Operand,
    Problem,
    Sum,
    Times,
    from_left,
)
from graticule_analysis.ir.geometric.optimiser.search import as_written, cheapest
from graticule_analysis.ir.geometric.optimiser.stages import Stages
from graticule_analysis.ir.model import Op
from graticule_language.algebra.clifford import Product, reverse_sign
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.query import Database
from tests.analysis.ir.geometric.harness import (
    G3,
    LINE,
    MOTOR,
    PGA,
    POINT,
    Space,
    assert_close,
    compile_op,
    with_fixed,
)

ROOT = Path(__file__).parents[4]
OPERATORS = {Kind.ADD: operator.add, Kind.SUBTRACT: operator.sub, Kind.MULTIPLY: operator.mul}


def evaluated(circuit, input_count):
    """Each output as an exact polynomial in the inputs."""
    wires = [Polynomial.variable(number) for number in range(input_count)]
    for step in circuit.steps:
        if isinstance(step, Gate):
            wires.append(OPERATORS[step.kind](wires[step.left], wires[step.right]))
        else:
            wires.append(Polynomial.constant(step))
    return {output: wires[wire].scaled(sign) for output, (wire, sign) in circuit.outputs}


def variables(blades, first):
    return Operand(tuple((b, Polynomial.variable(first + n)) for n, b in enumerate(blades)))


def constant(blade):
    return Operand(((blade, Polynomial.constant(1)),))


def unit_motor():
    """On the first eight inputs."""
    numbered = {blade: Polynomial.variable(n) for n, blade in enumerate(MOTOR.blades)}
    facts = tuple(fact.substitute(numbered.get) for fact in MOTOR.facts[0].polynomials)
    return variables(MOTOR.blades, 0), facts


def sandwich(a, x):
    reverse = Operand(tuple((b, value.scaled(reverse_sign(b))) for b, value in a.coefficients))
    return from_left(Product.GEOMETRIC, (a, x, reverse))


def test_a_sandwich_inside_a_larger_formula_is_still_found():
    m, facts = unit_motor()
    point = Sum(((1, variables(POINT.blades[:3], 8)), (1, constant(POINT.blades[3]))))
    formula = Times(Product.OUTER, sandwich(m, point), variables(PGA.form(1).blades, 11))
    circuit = cheapest(Database(), Problem(PGA.algebra, Goal(formula, None), facts))
    # Moving the point, and then ax + by + cz + d.
    assert circuit.cost == (21 + 18 + 3 + 3, 21 + 3)


def test_optimising_changes_no_polynomial_and_never_costs_more():
    rng, db, products = np.random.default_rng(2), Database(), list(Product)

    def operand(space):
        terms = [Polynomial({(n,): k}) for n in range(6) for k in (1, 1, -1, 2)]
        terms += [Polynomial.constant(k) for k in (1, 1, 1, -2, Fraction(1, 3))]
        blades = sorted(rng.permutation(1 << space.size)[: rng.integers(2, 6)].tolist())
        return Operand(tuple((blade, terms[rng.integers(len(terms))]) for blade in blades))

    def formula(operands, depth):
        if not depth:
            return operands[rng.integers(len(operands))]
        left, right = formula(operands, depth - 1), formula(operands, rng.integers(depth))
        product = products[min(rng.integers(7), rng.integers(4))]
        moved = sandwich(formula(operands, 0), left)
        shapes = (moved, Sum(((1, left), (-2, right))), Times(product, left, right))
        return shapes[min(rng.integers(6), 2)]

    improved = 0
    for space in [G3, PGA, Space(1, 1, 1)] * 25:
        operands = [operand(space) for _ in range(3)]
        problem = Problem(space.algebra, Goal(formula(operands, 2), None))
        plain, best = as_written(db, problem), cheapest(db, problem)
        expected, found = (
            {key: value for key, value in evaluated(circuit, problem.input_count).items() if value}
            for circuit in (plain, best)
        )
        assert found == expected
        assert best.cost <= plain.cost
        improved += best.cost < plain.cost
    assert improved > 20


@pytest.mark.parametrize(
    ("factoring", "outputs", "cost"),
    [
        (lambda form: share_sums(form, 100), [{(0, 2): 1, (1, 2): -1}, {(0, 3): 1, (1, 3): -1}], 3),
        (factor_variables, [{(0, 0, 0): 1, (0, 0): 1, (0, 1): 1}], 4),
        (scale_variables, [{(0, 1): 2}, {(0, 2): -2}, {(0, 3): 2}], 4),
    ],
    ids=["sums", "variables", "weights"],
)
def test_each_factoring_saves_what_it_should(factoring, outputs, cost):
    form = Stages(4, {}, {blade: Polynomial(terms) for blade, terms in enumerate(outputs)})
    circuit = circuit_of(factoring(form))
    assert evaluated(circuit, 4) == form.outputs
    assert circuit.cost[0] == cost < circuit_of(form).cost[0]


def test_a_fact_is_used_only_where_it_shortens():
    x, y, z = map(Polynomial.variable, range(3))
    circle = Facts([x * x + y * y - Polynomial.constant(1)])
    assert circle.shorten(z * x * x + z * y * y + x) == z + x
    assert circle.shorten(x * x * z) == x * x * z


def test_an_algebra_is_optimised_by_its_facts_alone():
    mirrored = Space(0, 3, 1)
    point = with_fixed(mirrored.form(3), e123=1)
    unit = compile_op(Op.SANDWICH, mirrored.unit(mirrored.even), point, result=point)
    assert unit.counts == (21, 18)
    assert sum(compile_op(Op.SANDWICH, mirrored.even, point).counts) > 21 + 18


def test_a_vector_times_itself_cancels():
    code = compile_op(Op.PRODUCT, G3.form(1), attribute=Product.GEOMETRIC, uses=(0, 0))
    assert code.counts == (3, 2)


def test_a_constant_rotor_becomes_a_matrix():
    rotor = G3.rotor(np.random.default_rng(3))
    known = replace(G3.even, fixed=tuple((b, Fraction(rotor[b])) for b in G3.even.blades))
    assert compile_op(Op.SANDWICH, known, G3.form(1)).counts == (9, 6)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_points_far_from_the_origin_join_accurately(count):
    rng, far = np.random.default_rng(4), PGA.value(e012=9000, e013=-7000, e023=8000)
    points = [(PGA.random(POINT, rng) + far).astype(np.float32) for _ in range(count)]
    forms = [POINT] * count
    plain = compile_op(Op.PRODUCT, *forms, attribute=Product.REGRESSIVE, optimise=False)
    best = compile_op(Op.PRODUCT, *forms, attribute=Product.REGRESSIVE)
    exact = plain(*(point.astype(float) for point in points))
    assert_close(best(*points, number=FLOAT32), exact, 2e-6)
    with pytest.raises(AssertionError):
        assert_close(plain(*points, number=FLOAT32), exact, 2e-5)


def test_equal_problems_are_solved_once():
    db = Database()
    for _ in range(3):
        compile_op(Op.SANDWICH, MOTOR, LINE, result=LINE, db=db)
    assert db.executions["cheapest"] == 1


def test_the_code_does_not_depend_on_hash_seeds():
    script = (
        "from tests.analysis.ir.geometric.test_optimiser import *\n"
        "m, facts = unit_motor()\n"
        "goal = Goal(sandwich(m, variables(PGA.form(1, 2).blades, 8)), None)\n"
        "print(cheapest(Database(), Problem(PGA.algebra, goal, facts)))"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1
