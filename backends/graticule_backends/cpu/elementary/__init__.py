"""The elementary functions as straight-line code, the same for one value as for a vector of them.

Each is within 2 units in the last place, and has the special values of its namesake in C.
"""

from collections.abc import Callable, Mapping, Sequence

from graticule_analysis.ir.model import Op
from graticule_backends.cpu.elementary import circular, exponential
from graticule_backends.cpu.elementary.reals import Real
from graticule_backends.cpu.writer import Operand, Routine

FUNCTIONS: Mapping[Op, Callable[..., Real]] = {
    Op.EXP: exponential.exp,
    Op.LOG: exponential.log,
    Op.POW: exponential.power,
    Op.SIN: circular.sin,
    Op.COS: circular.cos,
    Op.TAN: circular.tan,
    Op.ASIN: circular.asin,
    Op.ACOS: circular.acos,
    Op.ATAN2: circular.atan2,
}


def apply(routine: Routine, op: Op, operands: Sequence[Operand]) -> Operand:
    """Written once a module. LLVM inlines it where that does not bloat the code."""

    def write(helper: Routine) -> Operand:
        return FUNCTIONS[op](*(Real(helper, each) for each in helper.parameters)).operand

    return routine.call_helper(op.name.lower(), "inlinehint", write, *operands)
