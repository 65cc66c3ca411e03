"""Prints the helpers of `soft` as LLVM routines, for one value or for a vector of them."""

from collections.abc import Sequence

from graticule_backends.cpu.kinds import element
from graticule_backends.cpu.writer import (
    I1,
    I64,
    Kind,
    Operand,
    Routine,
    Variable,
    integer,
    real,
)
from graticule_backends.soft.terms import Assign, Form, Helper, Repeat, Sort, Statement, Term

# On unsigned integers, on signed ones and on reals.
_OPCODES = {
    Form.ADD: ("add", "add", "fadd"),
    Form.SUB: ("sub", "sub", "fsub"),
    Form.MUL: ("mul", "mul", "fmul"),
    Form.DIV: ("udiv", "sdiv", "fdiv"),
    Form.AND: ("and", "and"),
    Form.OR: ("or", "or"),
    Form.XOR: ("xor", "xor"),
    Form.LEFT: ("shl",),
    Form.RIGHT: ("lshr", "ashr"),
    Form.EQUAL: ("icmp eq", "icmp eq", "fcmp oeq"),
    Form.UNEQUAL: ("icmp ne", "icmp ne", "fcmp une"),
    Form.LESS: ("icmp ult", "icmp slt", "fcmp olt"),
    Form.AT_MOST: ("icmp ule", "icmp sle", "fcmp ole"),
}


def call(
    routine: Routine, helper: Helper, operands: Sequence[Operand], inline: bool = True
) -> Operand:
    """The operands have the same number of lanes. The helper is written at its first use."""
    lanes = operands[0].kind.lanes
    name = f"{helper.name}.{lanes}"
    kind = Kind(element(helper.result.sort), lanes) if helper.result else I1
    if name not in routine.module:
        written = routine.module.routine(name, kind, [operand.kind for operand in operands])
        written.hide()
        _Printer(written, helper, lanes).write()
    attribute = "alwaysinline" if inline else "noinline"
    return routine.value(kind, f"call {kind} @{name}({', '.join(map(str, operands))}) {attribute}")


class _Printer:
    def __init__(self, routine: Routine, helper: Helper, lanes: int) -> None:
        self._routine = routine
        self._helper = helper
        self._lanes = lanes
        self._known = dict(zip(helper.parameters, routine.parameters, strict=True))
        self._variables: dict[Term, Variable] = {}

    def write(self) -> None:
        self._statements(self._helper.statements)
        result = self._helper.result
        self._routine.finish(self._term(result) if result else integer(0, I1))

    def _statements(self, statements: Sequence[Statement]) -> None:
        routine = self._routine
        for statement in statements:
            match statement:
                case Assign(target, value) if target.form is Form.LOAD:
                    routine.store(self._term(value), self._cell(target))
                case Assign(target, value):
                    operand = self._term(value)
                    if target not in self._variables:
                        self._variables[target] = routine.variable(operand.kind)
                    routine.assign(self._variables[target], operand)
                case Repeat(index, count, body):
                    outer = dict(self._known)
                    with routine.counting(routine.variable(I64, integer(0)), integer(count)) as at:
                        self._known[index] = routine.widen(at, self._lanes)
                        self._statements(body)
                    self._known = outer
                case Term():
                    self._term(statement)

    def _term(self, term: Term) -> Operand:
        if term in self._variables:
            return self._routine.read(self._variables[term])
        operand = self._known.get(term) or self._computed(term)
        if term.name:
            self._known[term] = operand
        return operand

    def _cell(self, load: Term) -> Operand:
        cells, index = map(self._term, load.operands)
        return self._routine.advance(cells, index, integer(I64.bytes))

    def _computed(self, term: Term) -> Operand:
        routine, kind, detail = self._routine, Kind(element(term.sort), self._lanes), term.detail
        if isinstance(detail, int | float):
            return real(detail, kind) if term.sort.is_real else integer(int(detail), kind)
        if term.form is Form.LOAD:
            return routine.load(kind, self._cell(term))
        operands = list(map(self._term, term.operands))
        first, source = operands[0], term.operands[0].sort
        match term.form:
            case Form.CALL:
                assert isinstance(detail, Helper)
                return call(routine, detail, operands)
            case Form.LIBRARY:
                return routine.call(kind, f"llvm.{detail}.{kind.suffix}", *operands)
            case Form.CHOOSE:
                return routine.select(*operands)
            case Form.NOT:
                return routine.binary("xor", first, integer(-1, kind))
            case Form.NEG if source.is_real:
                return routine.value(kind, f"fneg {first}")
            case Form.NEG:
                return routine.binary("sub", integer(0, kind), first)
            case Form.REINTERPRET:
                return routine.cast("bitcast", first, kind.element)
            case Form.CONVERT:
                return routine.cast(_conversion(source, term.sort), first, kind.element)
        opcode = _OPCODES[term.form][2 if source.is_real else source.is_signed]
        return routine.value(kind, f"{opcode} {first}, {operands[1].name}")


def _conversion(source: Sort, target: Sort) -> str:
    if source.is_real and target.is_real:
        return "fpext" if target is Sort.DOUBLE else "fptrunc"
    if source.is_real:
        return "fptosi" if target.is_signed else "fptoui"
    if target.is_real:
        return "sitofp" if source.is_signed else "uitofp"
    if source.bytes < target.bytes or source is Sort.BOOL:
        return "sext" if source.is_signed else "zext"
    return "trunc" if source.bytes > target.bytes else "bitcast"
