import itertools
import math
import random

import numpy as np

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.interpreter import run_function
from graticule_analysis.ir.model import Buffer, Function, Op, Origin
from graticule_language.places import Declaration, Place, Span
from graticule_language.types import REAL, Scalar

PLACE = Place(Declaration("/test.grat", "f"), Span(0, 1))
SPECIAL = [0.0, -0.0, 1.0, -1.0, -4.0, 0.3, math.inf, math.nan]
OPERATIONS = {
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.DIV: np.divide,
    Op.NEG: np.negative,
}


def of_two_reals(compute):
    code = Builder(Origin(PLACE, REAL))
    row = code.parameter(Buffer((Scalar.REAL,), 2), read_only=True)
    results = compute(code, code.load(row, code.integer(0)), code.load(row, code.integer(1)))
    output = code.parameter(Buffer((Scalar.REAL,), len(results)), read_only=False)
    for cell, result in enumerate(results):
        code.store(output, code.integer(cell), result)
    return Function("f", PLACE, (), REAL, (), code.finish())


def arithmetic(function):
    return [each.op for each in function.body.walk() if each.op in OPERATIONS]


def test_simplifying_never_changes_a_result():
    rng = random.Random(1)
    steps = [
        (op, [rng.randrange(2 + len(SPECIAL) + made // 8) for _ in range(OPERATIONS[op].nin)])
        for made, op in enumerate(rng.choices(list(OPERATIONS), k=800))
    ]

    def extended(values, apply):
        for op, operands in steps:
            values.append(apply(op, *[values[operand] for operand in operands]))
        return values

    function = of_two_reals(
        lambda code, x, y: extended([x, y, *map(code.real, SPECIAL)], code.emit)
    )
    assert len(arithmetic(function)) < len(steps)
    for row in itertools.product(SPECIAL, repeat=2):
        with np.errstate(all="ignore"):
            expected = extended([*row, *SPECIAL], lambda op, *xs: float(OPERATIONS[op](*xs)))
        assert repr(run_function(function, [row])) == repr(tuple(expected))


def test_equal_operations_are_shared_and_negations_absorbed():
    def compute(code, x, y):
        product = code.emit(Op.MUL, x, y)
        negated = code.emit(Op.MUL, code.emit(Op.NEG, y), x)
        return [product, code.emit(Op.ADD, x, negated)]

    assert arithmetic(of_two_reals(compute)) == [Op.MUL, Op.SUB]


def test_an_operation_in_a_loop_is_not_shared_with_what_follows_it():
    def compute(code, x, y):
        def step(_, carried):
            return [code.emit(Op.ADD, carried[0], code.emit(Op.MUL, x, y))]

        return [
            *control.count(code, code.integer(0), code.integer(3), [x], step),
            code.emit(Op.MUL, x, y),
        ]

    function = of_two_reals(compute)
    assert arithmetic(function) == [Op.MUL, Op.ADD, Op.MUL]
    assert run_function(function, [(2.0, 5.0)]) == (32.0, 10.0)


def test_unread_carried_values_and_buffers_go():
    def compute(code, x, y):
        unread = code.allocate([Scalar.REAL], 4)

        def step(index, carried):
            code.store(unread, index, code.emit(Op.DIV, carried[0], y))
            return [code.emit(Op.MUL, carried[0], y), code.emit(Op.ADD, carried[1], y)]

        return control.count(code, code.integer(0), code.integer(4), [x, x], step)[1:]

    function = of_two_reals(compute)
    assert arithmetic(function) == [Op.ADD]
    assert Op.ALLOCATE not in [each.op for each in function.body.walk()]
    assert run_function(function, [(1.0, 2.0)]) == (9.0,)
