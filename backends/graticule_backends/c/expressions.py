"""The scalar operations as C expressions, which round as they do and are never undefined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from graticule_analysis.ir.arithmetic import FLOAT32, INT_BITS, INT_MIN, NumberFormat
from graticule_analysis.ir.intervals import ANY_INT, Interval, interval_of
from graticule_analysis.ir.model import Op, Operation
from graticule_backends.abi.cells import Cells
from graticule_backends.c.helpers import HELPER_NAMES, definitions
from graticule_backends.c.soft import Helpers, literal
from graticule_backends.soft.operations import helper_for
from graticule_backends.soft.terms import Helper, Sort
from graticule_language.types import Cell, Number, Scalar, is_real


class Binding(IntEnum):
    """How tightly an expression holds together: as in C, but with more parentheses for readers."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    BITS = auto()
    SUM = auto()
    PRODUCT = auto()
    UNARY = auto()
    CALL = auto()
    NAME = auto()


@dataclass(frozen=True, slots=True)
class Expression:
    text: str
    binding: Binding = Binding.NAME
    reads: frozenset[str] = frozenset()  # the variables and buffers in it that may change
    is_constant: bool = False
    bounds: Interval = ANY_INT
    opposite: str = ""  # of a condition, where it reads better than a `!`

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


_ARITHMETIC = {
    Op.ADD: ("+", Binding.SUM),
    Op.SUB: ("-", Binding.SUM),
    Op.MUL: ("*", Binding.PRODUCT),
    Op.DIV: ("/", Binding.PRODUCT),
    Op.FLOOR_DIV: ("/", Binding.PRODUCT),
    Op.MOD: ("%", Binding.PRODUCT),
}
_BITS = {
    Op.BIT_AND: "&",
    Op.BIT_OR: "|",
    Op.BIT_XOR: "^",
    Op.SHIFT_RIGHT: ">>",
    Op.SHIFT_RIGHT_UNSIGNED: ">>",
}
# Each with its mirror image.
COMPARISONS = {
    Op.EQUAL: ("==", "=="),
    Op.NOT_EQUAL: ("!=", "!="),
    Op.LESS: ("<", ">"),
    Op.LESS_EQUAL: ("<=", ">="),
}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_LIBRARY = {
    Op.ABS: "fabs",
    Op.SQRT: "sqrt",
    Op.EXP: "exp",
    Op.LOG: "log",
    Op.SIN: "sin",
    Op.COS: "cos",
    Op.TAN: "tan",
    Op.ASIN: "asin",
    Op.ACOS: "acos",
    Op.ATAN2: "atan2",
    Op.POW: "pow",
}
_REAL_HELPERS = {Op.MIN: "real_min", Op.MAX: "real_max", Op.FLOOR: "floor_to_int"}
_INT_HELPERS = {
    Op.ADD: "wrap_add",
    Op.SUB: "wrap_sub",
    Op.MUL: "wrap_mul",
    Op.NEG: "wrap_neg",
    Op.ABS: "wrap_abs",
    Op.MIN: "int_min",
    Op.MAX: "int_max",
    Op.FLOOR_DIV: "floor_div",
    Op.MOD: "floor_mod",
    Op.SHIFT_LEFT: "shift_left",
    Op.SHIFT_RIGHT: "shift_right",
    Op.SHIFT_RIGHT_UNSIGNED: "shift_right_unsigned",
}
CALLED = (*HELPER_NAMES, *(name + suffix for name in _LIBRARY.values() for suffix in ("", "f")))
"""The names that a variable must not hide."""

_SINGLE_DIGITS = 9


class Dialect:
    """Writes expressions for one number format, and remembers the helpers that they need."""

    def __init__(self, number: NumberFormat) -> None:
        self.cells = Cells(number)
        self._suffix = "f" if number == FLOAT32 else ""
        self.soft = Helpers()
        self._needed: set[str] = set()

    def need(self, helper: str) -> str:
        self._needed.add(helper)
        return helper

    def helpers(self) -> list[str]:
        plain = definitions(self._needed, self.cells.c_type(Scalar.REAL), self._suffix)
        return [*plain, *self.soft.definitions.values()]

    def helper_for(self, operation: Operation) -> Helper | None:
        return helper_for(operation, self.cells.number)

    def call(self, helper: Helper, *operands: Expression) -> Expression:
        reads = frozenset[str]().union(*(operand.reads for operand in operands))
        return replace(called(self.soft.need(helper), *operands), reads=reads)

    def from_memory(self, cell: Expression, kind: Cell) -> Expression:
        loader = self.cells.loader(kind)
        return self.call(loader, cell) if loader else cell

    def to_memory(self, value: Expression, kind: Cell) -> str:
        storer = self.cells.storer(kind)
        return (self.call(storer, value) if storer else value).text

    def constant(self, number: Number, kind: Cell) -> Expression:
        value, sort = self.cells.held_value(number, kind), self.cells.in_register(kind)
        if kind not in (Scalar.INT, Scalar.BOOL):
            is_single = sort is Sort.FLOAT and math.isfinite(value)
            text, bounds = literal(_shortest_single(value) if is_single else value, sort), ANY_INT
        else:
            text = "INT32_MIN" if value == INT_MIN else str(value).lower()
            bounds = Interval(int(value), int(value))
        binding = Binding.UNARY if text.startswith("-") else Binding.NAME
        return Expression(text, binding, is_constant=True, bounds=bounds)

    def compute(self, op: Op, kind: Cell, operands: Sequence[Expression]) -> Expression:
        """`kind` is that of the last operand."""
        result = self.spell(op, kind, operands)
        reads = frozenset[str]().union(*(operand.reads for operand in operands))
        is_int = kind is Scalar.INT and op not in COMPARISONS and op is not Op.TO_REAL
        bounds = interval_of(op, [each.bounds for each in operands[-2:]]) if is_int else ANY_INT
        return replace(result, reads=reads, bounds=bounds)

    def spell(self, op: Op, kind: Cell, operands: Sequence[Expression]) -> Expression:
        """The text alone: `compute` adds what it reads, and its bounds."""
        a, b = operands[0], operands[-1]
        match op:
            case Op.SELECT:
                condition, if_true, if_false = (each.within(Binding.OR) for each in operands)
                return Expression(f"{condition} ? {if_true} : {if_false}", Binding.CONDITIONAL)
            case Op.NOT:
                return negation(a)
            case Op.AND:
                text = f"{a.within(Binding.AND)} && {b.within(Binding.AND)}"
                opposite = f"{a.opposite} || {b.opposite}" if a.opposite and b.opposite else ""
                return Expression(text, Binding.AND, opposite=opposite)
            case Op.OR:
                sides = (
                    x.text if x.binding is Binding.OR else x.within(Binding.COMPARISON)
                    for x in operands
                )
                return Expression(" || ".join(sides), Binding.OR)
            case Op.TO_REAL:
                real = self.cells.c_type(Scalar.REAL)
                return Expression(f"({real}){a.within(Binding.CALL)}", Binding.UNARY)
        if op in COMPARISONS:
            return _comparison(op, kind, a, b)
        if kind is Scalar.REAL and op in _LIBRARY:
            return called(_LIBRARY[op] + self._suffix, *operands)
        helpers = _REAL_HELPERS if is_real(kind) else _INT_HELPERS
        if op in helpers and not (kind is Scalar.INT and _is_plain(op, a.bounds, b.bounds)):
            return called(self.need(helpers[op]), *operands)
        return _operator(op, a, b)


def negation(condition: Expression) -> Expression:
    if condition.opposite:
        binding = Binding.OR if condition.binding is Binding.AND else condition.binding
        return Expression(condition.opposite, binding, condition.reads)
    return Expression(f"!{condition.within(Binding.CALL)}", Binding.UNARY, condition.reads)


def _shortest_single(value: float) -> float:
    for digits in range(1, _SINGLE_DIGITS + 1):
        short = float(f"{value:.{digits}g}")
        # Its neighbours too, since the compiler rounds the digits once and we round them twice.
        around = (math.nextafter(short, way) for way in (-math.inf, math.inf))
        if all(FLOAT32.round(each) == value for each in around):
            return short
    return value


def _is_plain(op: Op, a: Interval, b: Interval) -> bool:
    """Whether C's own operator does the same on all such ints."""
    match op:
        case Op.ADD | Op.SUB | Op.MUL | Op.NEG:
            return interval_of(op, (a, b)) != ANY_INT
        case Op.FLOOR_DIV | Op.MOD:
            return a.low >= 0 and b.low > 0
        case Op.SHIFT_RIGHT | Op.SHIFT_RIGHT_UNSIGNED:
            return a.low >= 0 and b.low >= 0 and b.high < INT_BITS
    return False


def called(name: str, *operands: Expression) -> Expression:
    return Expression(f"{name}({', '.join(operand.text for operand in operands)})", Binding.CALL)


def _comparison(op: Op, kind: Cell, a: Expression, b: Expression) -> Expression:
    sign, mirrored = COMPARISONS[op]
    if a.is_constant:
        a, b, sign, mirrored = b, a, mirrored, sign
    left, right = (x.within(Binding.CALL if kind is Scalar.BOOL else Binding.SUM) for x in (a, b))
    # A NaN is neither less than a real, nor at least as great.
    is_ordered = not is_real(kind) or sign == mirrored
    opposite = f"{left} {_OPPOSITES[sign]} {right}" if is_ordered else ""
    return Expression(f"{left} {sign} {right}", Binding.COMPARISON, opposite=opposite)


def _operator(op: Op, a: Expression, b: Expression) -> Expression:
    if op is Op.NEG:
        return Expression(f"-{a.within(Binding.CALL)}", Binding.UNARY)
    if op in _BITS:
        text = f"{a.within(Binding.UNARY)} {_BITS[op]} {b.within(Binding.UNARY)}"
        return Expression(text, Binding.BITS)
    sign, binding = _ARITHMETIC[op]
    # Swapping the operands changes no rounding, as regrouping them would.
    saves_parentheses = b.binding is binding and a.binding is not binding
    is_scaling = op is Op.MUL and b.is_constant and a.binding is not binding
    if op in (Op.ADD, Op.MUL) and (saves_parentheses or is_scaling):
        a, b = b, a
    return Expression(f"{a.within(binding)} {sign} {b.within(binding + 1)}", binding)
