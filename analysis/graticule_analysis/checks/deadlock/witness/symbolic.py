"""Runs kernels on numbers that also carry a formula over the inputs, and notes each branch taken.

The formulas only guide a search, so they may be approximate: ints do not wrap, reals do not round,
and what the solver has no word for is taken as a constant.
"""

import math
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from fractions import Fraction
from hashlib import blake2s
from typing import Any, NamedTuple

from graticule_analysis.ir.arithmetic import as_kind, computation
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.interpreter import Budget, Kernel, Receive, Send, failed_check
from graticule_analysis.ir.model import (
    PORT_OPERATIONS,
    Block,
    Buffer,
    Function,
    Kind,
    Op,
    Operation,
    Value,
    kind_of,
)
from graticule_analysis.smtlib import integer, real
from graticule_language.diagnostics import DiagnosticError
from graticule_language.types import Number, Scalar, is_int

_MOST_TERMS = 2_000
_MOST_CONDITIONS = 40
_TERM = re.compile(r"term\w+")

_FORMULAS = {
    Op.ADD: "(+ {0} {1})",
    Op.SUB: "(- {0} {1})",
    Op.MUL: "(* {0} {1})",
    Op.NEG: "(- {0})",
    Op.DIV: "(/ {0} {1})",
    Op.ABS: "(ite (< {0} (- {0})) (- {0}) {0})",
    Op.MIN: "(ite (< {0} {1}) {0} {1})",
    Op.MAX: "(ite (< {0} {1}) {1} {0})",
    Op.SQRT: "(sqrt {0})",
    Op.CAST: "{0}",
    Op.TO_REAL: "(to_real {0})",
    Op.FLOOR: "(to_int {0})",
    Op.FLOOR_DIV: "(div {0} {1})",
    Op.MOD: "(mod {0} {1})",
    Op.EQUAL: "(= {0} {1})",
    Op.NOT_EQUAL: "(distinct {0} {1})",
    Op.LESS: "(< {0} {1})",
    Op.LESS_EQUAL: "(<= {0} {1})",
    Op.NOT: "(not {0})",
    Op.AND: "(and {0} {1})",
    Op.OR: "(or {0} {1})",
    Op.SELECT: "(ite {0} {1} {2})",
}


def sort_of(kind: Kind) -> str:
    return "Bool" if kind is Scalar.BOOL else "Int" if is_int(kind) else "Real"


class Traced(NamedTuple):
    number: Number
    term: str


Cell = Number | Traced


class Path:
    """What the kernels of one run have computed from the inputs, and the conditions that held."""

    def __init__(self) -> None:
        self._conditions: dict[str, bool] = {}  # whether each decides which port is used
        self._terms: dict[str, tuple[Kind, str]] = {}

    def definitions(self, formulas: Iterable[str]) -> Iterator[tuple[str, Kind, str]]:
        """Each term that the formulas rest on, with its kind and what holds of it."""
        needed = {name for formula in formulas for name in _TERM.findall(formula)}
        for name, (kind, fact) in reversed(self._terms.items()):
            if name in needed:
                needed.update(_TERM.findall(fact))
                yield name, kind, fact

    def departures(self, settled: set[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
        """The conditions up to each branch, with the last one negated, unless already `settled`."""
        held = tuple(self._conditions)
        settled.update(held[:end] for end in range(1, len(held) + 1))
        for at in sorted(range(len(held)), key=lambda at: not self._conditions[held[at]]):
            departure = (*held[:at], _negated(held[at]))
            if departure not in settled:
                settled.add(departure)
                yield departure

    def apply(self, op: Op, kinds: tuple[Kind, Kind], operands: Sequence[Cell]) -> Cell:
        """`kinds` are those of the last operand and of the result."""
        numbers = list(map(_number, operands))
        result: Number = computation(op, kinds[0], result=kinds[1])(*numbers)
        is_traced = any(isinstance(each, Traced) for each in operands)
        if not is_traced or not all(abs(each) < math.inf for each in numbers):
            return result
        template = _FORMULAS.get(op) or _on_bits(op, operands[-1])
        if op is Op.ACCUMULATE:
            template = "(+ {0} (* {1} {2}))" if operands[2:] else "(+ {0} {1})"
        if not template:
            return result
        # A term has the same name in every run, so that their paths can be compared.
        formula = template.format(*map(_term, operands))
        name = f"term{blake2s(formula.encode(), digest_size=8).hexdigest()}"
        if name not in self._terms:
            if len(self._terms) >= _MOST_TERMS:
                return result
            root = f"(and (<= 0.0 {name}) (= (* {name} {name}) {_term(operands[0])}))"
            self._terms[name] = kinds[1], root if op is Op.SQRT else f"(= {name} {formula})"
        return Traced(result, name)

    def settle(self, cell: Cell, uses_ports: bool) -> Number:
        """The number, on which the run is now known to depend."""
        if not isinstance(cell, Traced):
            return cell
        if len(self._conditions) < _MOST_CONDITIONS * (1 + uses_ports):
            condition = f"(= {cell.term} {literal(cell.number)})"
            if isinstance(cell.number, bool):
                condition = cell.term if cell.number else _negated(cell.term)
            self._conditions[condition] = uses_ports or self._conditions.get(condition, False)
        return cell.number


def _negated(formula: str) -> str:
    return formula[5:-1] if formula.startswith("(not ") else f"(not {formula})"


def literal(number: Number) -> str:
    if isinstance(number, bool):
        return str(number).lower()
    if isinstance(number, float | Fraction):  # the latter in a quire
        return real(number)
    return integer(number)


def _number(cell: Cell) -> Number:
    return cell.number if isinstance(cell, Traced) else cell


def _term(cell: Cell) -> str:
    return cell.term if isinstance(cell, Traced) else literal(cell)


def _on_bits(op: Op, constant: Cell) -> str | None:
    """Shifts and masks by a constant, as arithmetic."""
    if not isinstance(constant, int) or constant < 0:
        return None
    if op is Op.BIT_AND:
        bits = (1 << at for at in range(constant.bit_length()) if constant >> at & 1)
        return f"(+ 0 0 {' '.join(f'(* {bit} (mod (div {{0}} {bit}) 2))' for bit in bits)})"
    shifts = {Op.SHIFT_LEFT: "*", Op.SHIFT_RIGHT: "div", Op.SHIFT_RIGHT_UNSIGNED: "div"}
    return f"({shifts[op]} {{0}} {1 << min(constant, 32)})" if op in shifts else None


_Steps = Generator[Send | Receive | None, Any, None]


def traced_kernel(function: Function, path: Path, budget: Budget) -> Kernel:
    """Like `Program.start`, but its rows may hold Traced numbers."""
    return _Interpreter(function, path, budget).run(function.body)


class _Interpreter:
    def __init__(self, function: Function, path: Path, budget: Budget) -> None:
        self._place = function.place
        self._path = path
        self._budget = budget
        self._values: dict[Value, Any] = {}
        self._uses_ports: dict[Operation, bool] = {}

    def run(self, block: Block) -> _Steps:
        self._budget.spend(1 + len(block.operations), self._place)
        for operation in block.operations:
            operands, place = self._read(operation.operands), operation.origin.place
            match operation.op:
                case Op.SEND:
                    port = int(self._path.settle(operands[0], True))
                    yield Send(port, tuple(operands[1:]), place)
                case Op.RECV:
                    row = yield Receive(int(self._path.settle(operands[0], True)), place)
                    self._assign(operation.results, row)
                case Op.IF:
                    taken = operation.blocks[not self._decide(operation, operands[0])]
                    yield from self.run(taken)
                    self._assign(operation.results, self._read(taken.results))
                case Op.FOR:
                    yield from self._count(operation, *operands)
                case Op.LOOP:
                    (body,) = operation.blocks
                    while True:
                        self._assign(body.parameters, operands)
                        yield from self.run(body)
                        operands = self._read(body.results)
                case Op.CHECK if not self._path.settle(operands[0], False):
                    raise DiagnosticError(failed_check(operation.attribute, place))
                case Op.STORE:
                    operands[0][self._path.settle(operands[1], False)] = operands[2]
                case _ if operation.results:
                    self._values[operation.results[0]] = self._result(operation, operands)

    def _result(self, operation: Operation, operands: Sequence[Any]) -> object:
        (result,) = operation.results
        match operation.op, result.type:
            case Op.TABLE, _:
                return operation.attribute
            case Op.ALLOCATE, Buffer(length=length):
                return self._values.get(result) or [0] * length
            case Op.CONSTANT, _:
                return as_kind(operation.attribute, kind_of(result))
            case Op.LOAD, _:
                cell = operands[0][self._path.settle(operands[1], False)]
                return cell if isinstance(cell, Traced) else as_kind(cell, kind_of(result))
        kinds = kind_of(operation.operands[-1]), kind_of(result)
        return self._path.apply(operation.op, kinds, operands)

    def _count(self, loop: Operation, start: Cell, stop: Cell, *initial: Cell) -> _Steps:
        (body,), carried, exit_ = loop.blocks, list(initial), early_exit(loop)
        index = int(self._path.settle(start, False))
        while self._decide(
            loop, self._path.apply(Op.LESS, (Scalar.INT, Scalar.BOOL), (index, stop))
        ):
            if exit_ and self._decide(loop, carried[exit_.position]) == exit_.when:
                break
            self._assign(body.parameters, (index, *carried))
            yield from self.run(body)
            carried, index = self._read(body.results), index + 1
        self._assign(loop.results, carried)

    def _decide(self, operation: Operation, condition: Cell) -> bool:
        if operation not in self._uses_ports:
            self._uses_ports[operation] = any(x.op in PORT_OPERATIONS for x in operation.walk())
        return bool(self._path.settle(condition, self._uses_ports[operation]))

    def _read(self, values: Sequence[Value]) -> list[Any]:
        return [self._values[value] for value in values]

    def _assign(self, values: Sequence[Value], cells: Sequence[Cell]) -> None:
        self._values.update(zip(values, cells, strict=True))
