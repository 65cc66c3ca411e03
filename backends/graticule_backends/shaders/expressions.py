"""The scalar operations in a shader. Where one is undefined there, a helper gives its meaning."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import Template
from typing import NamedTuple

from graticule_analysis.ir.arithmetic import INT_BITS, INT_MIN
from graticule_analysis.ir.model import Op
from graticule_backends.c.expressions import COMPARISONS, Binding, Dialect, Expression, called
from graticule_backends.c.text import Lines
from graticule_backends.shaders.interface import ShaderNames, held
from graticule_backends.shaders.languages import Basic, Language
from graticule_language.formats import FLOAT32, Integer
from graticule_language.types import Cell, Number, Scalar

_INT, _UINT, _FLOAT = Basic.INT, Basic.UINT, Basic.FLOAT


class _Helper(NamedTuple):
    """Of `a` and `b`. It gives the value of the first case that holds, or else `otherwise`."""

    parameters: Sequence[Basic]
    result: Basic
    cases: Mapping[str, str]
    otherwise: str


def _shift(type_: Basic, shifted: str, emptied: str) -> _Helper:
    return _Helper((type_, type_), type_, {"$uint(b) < 32u": shifted}, emptied)


# GLSL leaves `/` and `%` undefined on negative ints, so their magnitudes are divided.
_QUOTIENT = "$int($uint(abs(a)) / $uint(abs(b)))"
_NEGATIVE_QUOTIENT = "-$int(($uint(abs(a)) + $uint(abs(b)) - 1u) / $uint(abs(b)))"
_HELPERS: Mapping[str, _Helper] = {
    "floor_div": _Helper(
        (_INT, _INT), _INT, {"b == 0": "0", "(a < 0) == (b < 0)": _QUOTIENT}, _NEGATIVE_QUOTIENT
    ),
    "mod": _Helper(
        (_INT, _INT),
        _INT,
        {"b == 0": "0", "(a < 0) == (b < 0)": f"a - b * {_QUOTIENT}"},
        f"a - b * {_NEGATIVE_QUOTIENT}",
    ),
    "floor_div_uint": _Helper((_UINT, _UINT), _UINT, {"b == 0u": "0u"}, "a / b"),
    "mod_uint": _Helper((_UINT, _UINT), _UINT, {"b == 0u": "0u"}, "a % b"),
    "shift_left": _shift(_INT, "a << $uint(b)", "0"),
    "shift_right": _shift(_INT, "a >> $uint(b)", "a >> 31u"),
    "shift_right_unsigned": _shift(_INT, "$int($uint(a) >> $uint(b))", "0"),
    "shift_left_uint": _shift(_UINT, "a << b", "0u"),
    "shift_right_uint": _shift(_UINT, "a >> b", "0u"),
    "shift_right_unsigned_uint": _shift(_UINT, "a >> b", "0u"),
    "min": _Helper((_FLOAT, _FLOAT), _FLOAT, {"b < a || $is_nan": "b"}, "a"),
    "max": _Helper((_FLOAT, _FLOAT), _FLOAT, {"b > a || $is_nan": "b"}, "a"),
    "floor": _Helper(
        (_FLOAT,),
        _INT,
        {"$is_nan": "0", "a >= 2147483648.0": "2147483647", "a < -2147483648.0": "-2147483647 - 1"},
        "$int(floor(a))",
    ),
    "floor_uint": _Helper(
        (_FLOAT,),
        _UINT,
        {"a < 0.0 || $is_nan": "0u", "a >= 4294967296.0": "4294967295u"},
        "$uint(a)",
    ),
    "atan2": _Helper(
        (_FLOAT, _FLOAT),
        _FLOAT,
        {"a == 0.0 && b == 0.0": "0.0", "b == 0.0": "1.5707964 * a / abs(a)"},
        "$atan2(a, b)",
    ),
    "pow": _Helper(
        (_FLOAT, _FLOAT),
        _FLOAT,
        {
            "b == 0.0": "1.0",
            "a == 0.0 && b < 0.0": "1.0 / abs(a)",
            "a == 0.0": "0.0",
            "a < 0.0 && b == floor(b)": "pow(-a, b) * (1.0 - 2.0 * (b - 2.0 * floor(0.5 * b)))",
        },
        "pow(a, b)",
    ),
    # WGSL refuses an infinity or a NaN that it can work out while compiling.
    "from_bits": _Helper((_UINT,), _FLOAT, {}, "$from_bits(a)"),
}
_BUILT_IN = (Op.ABS, Op.SQRT, Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TAN, Op.ASIN, Op.ACOS)
_SHIFTS = {Op.SHIFT_LEFT: "<<", Op.SHIFT_RIGHT: ">>", Op.SHIFT_RIGHT_UNSIGNED: ">>"}
_DIVISIONS = {Op.FLOOR_DIV: "/", Op.MOD: "%"}
# Past this, `%` on signed ints gave wrong results once compiled by glslang and loaded by wgpu.
_LARGEST_DIVIDEND = 1 << 22


class ShaderDialect(Dialect):
    """Helpers are named after `owner`, so that those of several functions can share a shader."""

    def __init__(self, language: Language, names: ShaderNames, owner: str) -> None:
        super().__init__(FLOAT32)
        self.lines = Lines()
        self._language = language
        self._names = names
        self._owner = owner
        self._symbols: dict[str, str] = {}

    def need(self, helper: str) -> str:
        if helper not in self._symbols:
            self._symbols[helper] = self._names.claim(self._owner, helper, is_outer=True)
            self._write(self._symbols[helper], _HELPERS[helper])
        return self._symbols[helper]

    def from_memory(self, cell: Expression, kind: Cell) -> Expression:
        return cell

    def to_memory(self, value: Expression, kind: Cell) -> str:
        return value.text

    def constant(self, number: Number, kind: Cell) -> Expression:
        type_ = held(kind)
        if type_ is _UINT:
            return Expression(f"{number}u", is_constant=True)
        if type_ is _FLOAT and not math.isfinite(FLOAT32.round(number)):
            bits = Expression(f"0x{FLOAT32.encode(FLOAT32.round(number)):08X}u")
            return called(self.need("from_bits"), bits)
        plain = super().constant(number, Scalar.REAL if type_ is _FLOAT else Scalar(type_.value))
        if type_ is _INT and number == INT_MIN:
            return replace(plain, text=f"({INT_MIN + 1} - 1)")
        return replace(plain, text=plain.text.removesuffix("f"))

    def converted(self, value: Expression, source: Cell, target: Cell) -> Expression:
        """Does a TO_REAL, a FLOOR or a CAST."""
        own, wanted, result = held(source), held(target), value
        is_narrow = isinstance(target, Integer) and target.bits < INT_BITS
        if own is _FLOAT and wanted is not _FLOAT:
            result = called(self.need("floor_uint" if wanted is _UINT else "floor"), value)
        elif own is not wanted:
            result = called(self._language.types[wanted], value)
        if isinstance(target, Integer) and is_narrow:
            spare = INT_BITS - target.bits
            if own is _FLOAT:
                limits = (Expression(str(x)) for x in (target.lowest, target.highest))
                result = called("clamp", result, *limits)
            elif target.signed:
                text = f"({result.within(Binding.UNARY)} << {spare}u) >> {spare}u"
                result = Expression(text, Binding.BITS)
            else:
                result = Expression(
                    f"{result.within(Binding.UNARY)} & {target.highest}", Binding.BITS
                )
        return replace(result, reads=value.reads)

    def spell(self, op: Op, kind: Cell, operands: Sequence[Expression]) -> Expression:
        a, b, type_, name = operands[0], operands[-1], held(kind), op.name.lower()
        if op is Op.SELECT:
            return self._language.select(*operands)
        if op in COMPARISONS:
            return super().spell(op, kind, operands)
        if type_ is _FLOAT and name in _HELPERS:
            return called(self.need(name), *operands)
        if op in (*_BUILT_IN, Op.MIN, Op.MAX):
            return called(name, *operands) if op is not Op.ABS or type_ is not _UINT else a
        if op is Op.NEG and type_ is _UINT:
            return Expression(f"0u - {a.within(Binding.PRODUCT)}", Binding.SUM)
        if op in _SHIFTS or op in _DIVISIONS:
            plain = _plain(op, a, b) if type_ is _INT else None
            return plain or called(self.need(name + "_uint" * (type_ is _UINT)), a, b)
        # The rest are C's operators on reals, as ints wrap of themselves.
        return super().spell(op, Scalar.REAL, operands)

    def _write(self, symbol: str, helper: _Helper) -> None:
        language, lines = self._language, self.lines
        words = {type_.value: name for type_, name in language.types.items()}
        words |= {"atan2": language.atan2, "from_bits": language.from_bits}
        parameters = list(
            zip("ab", map(language.types.__getitem__, helper.parameters), strict=False)
        )
        statements = [f"if ({case}) {{ return {value}; }}" for case, value in helper.cases.items()]
        lines.paragraph()
        with lines.braces(language.function(symbol, parameters, language.types[helper.result])):
            for statement in (*statements, f"return {helper.otherwise};"):
                lines.add(Template(statement).substitute(words, is_nan=language.is_nan))


def _plain(op: Op, a: Expression, b: Expression) -> Expression | None:
    """A shift or a division of ints on which the operator is known to do the same."""
    is_small = op is not Op.MOD or a.bounds.high < _LARGEST_DIVIDEND
    if op in _DIVISIONS and a.bounds.low >= 0 and b.bounds.low > 0 and is_small:
        text = f"{a.within(Binding.PRODUCT)} {_DIVISIONS[op]} {b.within(Binding.UNARY)}"
        return Expression(text, Binding.PRODUCT)
    is_count = op in _SHIFTS and b.is_constant and 0 <= b.bounds.low < INT_BITS
    if is_count and (op is not Op.SHIFT_RIGHT_UNSIGNED or a.bounds.low >= 0):
        return Expression(f"{a.within(Binding.UNARY)} {_SHIFTS[op]} {b.text}u", Binding.BITS)
    return None
