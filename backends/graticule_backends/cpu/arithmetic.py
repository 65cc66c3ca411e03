"""The scalar operations as LLVM instructions, on single values or on vectors of them.

No operand is undefined behaviour here, so a lane whose result is unwanted may hold anything.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import INT_BITS
from graticule_analysis.ir.dataflow import all_blocks, use_counts
from graticule_analysis.ir.model import Block, Op, Operation, Value
from graticule_backends.cpu import elementary
from graticule_backends.cpu.writer import Operand, Routine, integer
from graticule_language.types import Scalar

_REAL_OPCODES = {Op.ADD: "fadd", Op.SUB: "fsub", Op.MUL: "fmul", Op.DIV: "fdiv"}
_REAL_PREDICATES = {Op.EQUAL: "oeq", Op.NOT_EQUAL: "une", Op.LESS: "olt", Op.LESS_EQUAL: "ole"}
_REAL_INTRINSICS = {Op.ABS: "fabs", Op.SQRT: "sqrt"}
_INT_OPCODES = {
    Op.ADD: "add",
    Op.SUB: "sub",
    Op.MUL: "mul",
    Op.BIT_AND: "and",
    Op.BIT_OR: "or",
    Op.BIT_XOR: "xor",
    Op.AND: "and",
    Op.OR: "or",
}
_INT_PREDICATES = {Op.EQUAL: "eq", Op.NOT_EQUAL: "ne", Op.LESS: "slt", Op.LESS_EQUAL: "sle"}
_SHIFTS = {Op.SHIFT_LEFT: "shl", Op.SHIFT_RIGHT: "ashr", Op.SHIFT_RIGHT_UNSIGNED: "lshr"}


def compute(routine: Routine, op: Op, operands: Sequence[Operand], real: str) -> Operand:
    """The operands have the same number of lanes. `real` is the LLVM type of a real."""
    if op is Op.SELECT:
        return routine.select(*operands)
    if op is Op.TO_REAL:
        return routine.cast("sitofp", operands[0], real)
    if op in elementary.FUNCTIONS:
        return elementary.apply(routine, op, operands)
    if operands[0].kind.element in ("float", "double"):
        return _on_reals(routine, op, operands[0], operands[-1])
    return _on_ints(routine, op, operands[0], operands[-1])


@dataclass(frozen=True, slots=True)
class MultiplyAdd:
    operands: tuple[Value, Value, Value]  # two factors and the addend
    negated: tuple[bool, bool, bool]

    def compute(self, routine: Routine, operands: Sequence[Operand]) -> Operand:
        signed = [
            _negate(routine, operand) if negated else operand
            for operand, negated in zip(operands, self.negated, strict=True)
        ]
        return _intrinsic(routine, "fmuladd", *signed)


def multiply_adds(body: Block) -> Mapping[Operation, MultiplyAdd]:
    """The sums to fuse with a product that nothing else uses.

    They are chosen here and not by LLVM, so that an element's result does not depend on the layout
    of its batch, on its place in it or on the number of threads.
    """
    uses = use_counts(body)
    fused: dict[Operation, MultiplyAdd] = {}
    for block in all_blocks(body):
        products: dict[Value, Operation] = {}
        for operation in block.operations:
            if operation.op is Op.MUL and operation.results[0].type is Scalar.REAL:
                if uses[operation.results[0]] == 1:
                    products[operation.results[0]] = operation
            elif operation.op in (Op.ADD, Op.SUB) and (found := _fuse(operation, products)):
                fused[operation] = found
    return fused


def _fuse(sum_: Operation, products: Mapping[Value, Operation]) -> MultiplyAdd | None:
    (left, right), subtracts = sum_.operands, sum_.op is Op.SUB
    if right in products:
        first, second = products[right].operands
        return MultiplyAdd((first, second, left), (subtracts, False, False))
    if left in products:
        first, second = products[left].operands
        return MultiplyAdd((first, second, right), (False, False, subtracts))
    return None


def _on_reals(routine: Routine, op: Op, a: Operand, b: Operand) -> Operand:
    if op in _REAL_OPCODES:
        return routine.binary(_REAL_OPCODES[op], a, b)
    if op in _REAL_PREDICATES:
        return routine.compare(f"fcmp {_REAL_PREDICATES[op]}", a, b)
    match op:
        case Op.NEG:
            return _negate(routine, a)
        case Op.MIN | Op.MAX:
            # Not `minnum`, which may give either of two zeros.
            beats = routine.compare("fcmp olt" if op is Op.MIN else "fcmp ogt", b, a)
            is_nan = routine.compare("fcmp uno", a, a)
            return routine.select(is_nan, b, routine.select(beats, b, a))
        case Op.FLOOR:
            whole, kind = _intrinsic(routine, "floor", a), a.kind.of("i32")
            return routine.call(kind, f"llvm.fptosi.sat.{kind.suffix}.{a.kind.suffix}", whole)
    return _intrinsic(routine, _REAL_INTRINSICS[op], a)


def _on_ints(routine: Routine, op: Op, a: Operand, b: Operand) -> Operand:
    if op in _INT_OPCODES:
        return routine.binary(_INT_OPCODES[op], a, b)
    if op in _INT_PREDICATES:
        return routine.compare(f"icmp {_INT_PREDICATES[op]}", a, b)
    match op:
        case Op.NOT:
            return routine.binary("xor", a, integer(1, a.kind))
        case Op.NEG:
            return routine.binary("sub", integer(0, a.kind), a)
        case Op.ABS:
            return _intrinsic(routine, "smax", a, _on_ints(routine, Op.NEG, a, a))
        case Op.MIN | Op.MAX:
            return _intrinsic(routine, "smin" if op is Op.MIN else "smax", a, b)
        case Op.FLOOR_DIV | Op.MOD:
            quotient = _floored_quotient(routine, a, b)
            if op is Op.FLOOR_DIV:
                return quotient
            return routine.binary("sub", a, routine.binary("mul", quotient, b))
    last = integer(INT_BITS - 1, a.kind)
    shifted = routine.binary(_SHIFTS[op], a, _intrinsic(routine, "umin", b, last))
    if op is Op.SHIFT_RIGHT:
        return shifted
    return routine.select(routine.compare("icmp ule", b, last), shifted, integer(0, a.kind))


def _floored_quotient(routine: Routine, a: Operand, b: Operand) -> Operand:
    zero, one = integer(0, a.kind), integer(1, a.kind)
    # The instruction traps on 0, and on -1 with the least int. Multiplying by -1 divides by it.
    traps = routine.compare("icmp ule", routine.binary("add", b, one), one)
    divisor = routine.select(traps, one, b)
    quotient, rest = routine.binary("sdiv", a, divisor), routine.binary("srem", a, divisor)
    signs_differ = routine.compare("icmp slt", routine.binary("xor", rest, divisor), zero)
    rounded_up = routine.binary("and", signs_differ, routine.compare("icmp ne", rest, zero))
    floored = routine.binary("sub", quotient, routine.cast("zext", rounded_up, "i32"))
    return routine.select(traps, routine.binary("mul", a, b), floored)


def _negate(routine: Routine, operand: Operand) -> Operand:
    return routine.value(operand.kind, f"fneg {operand}")


def _intrinsic(routine: Routine, name: str, *operands: Operand) -> Operand:
    kind = operands[0].kind
    return routine.call(kind, f"llvm.{name}.{kind.suffix}", *operands)
