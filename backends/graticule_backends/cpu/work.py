"""Estimates how long a function takes, to choose vectors and threads by."""

from graticule_analysis.ir.arithmetic import ARITHMETIC, FLOAT64, NumberFormat
from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.model import ELEMENTARY, Block, Function, Op, Operation, Value
from graticule_backends.soft.operations import helper_for

# Rough costs, in additions.
_WEIGHTS = {Op.CONSTANT: 0, Op.DIV: 8, Op.SQRT: 8} | dict.fromkeys(ELEMENTARY, 40)
_HELPER_WEIGHT = 30
_ASSUMED_ROUNDS = 64  # of a loop whose length depends on the data


def estimated_work(function: Function, number: NumberFormat = FLOAT64) -> int:
    """For one element."""
    return _work(function.body, constants_of(function.body), number)


def _work(block: Block, constants: dict[Value, int], number: NumberFormat) -> int:
    total = 0
    for operation in block.operations:
        inner = sum(_work(each, constants, number) for each in operation.blocks)
        total += _WEIGHTS.get(operation.op, 1) + inner * _rounds(operation, constants)
        if operation.op in ARITHMETIC and (helper := helper_for(operation, number)):
            total += 0 if helper.is_short else _HELPER_WEIGHT
    return total


def _rounds(operation: Operation, constants: dict[Value, int]) -> int:
    if operation.op is not Op.FOR:
        return 1
    start, stop = (constants.get(bound) for bound in operation.operands[:2])
    if start is None or stop is None:
        return _ASSUMED_ROUNDS
    return min(stop - start, _ASSUMED_ROUNDS) if early_exit(operation) else stop - start
