"""Arithmetic that writes its own instructions, in working precision and in twice that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64, NumberFormat
from graticule_backends.cpu.elementary.series import economised
from graticule_backends.cpu.writer import Operand, Routine, integer, real


@dataclass(frozen=True, slots=True)
class Format:
    number: NumberFormat
    word: str  # the integer type of the same size
    fraction_bits: int
    bias: int

    def parts(self, exact: Fraction, count: int) -> list[float]:
        """Each is what the ones before it leave over."""
        parts: list[float] = []
        for _ in range(count):
            parts.append(self.number.round(float(exact - sum(map(Fraction, parts)))))
        return parts


_FORMATS = {"float": Format(FLOAT32, "i32", 23, 127), "double": Format(FLOAT64, "i64", 52, 1023)}


@dataclass(frozen=True, slots=True)
class Condition:
    routine: Routine
    operand: Operand

    def __and__(self, other: Condition) -> Condition:
        return Condition(self.routine, self.routine.binary("and", self.operand, other.operand))

    def __or__(self, other: Condition) -> Condition:
        return Condition(self.routine, self.routine.binary("or", self.operand, other.operand))


@dataclass(frozen=True, slots=True)
class Real:
    routine: Routine
    operand: Operand

    @property
    def format(self) -> Format:
        return _FORMATS[self.operand.kind.element]

    def like(self, value: Real | float) -> Real:
        if isinstance(value, Real):
            return value
        return Real(self.routine, real(self.format.number.round(value), self.operand.kind))

    def __add__(self, other: Real | float) -> Real:
        return self._binary("fadd", other)

    def __sub__(self, other: Real | float) -> Real:
        return self._binary("fsub", other)

    def __rsub__(self, other: float) -> Real:
        return self.like(other) - self

    def __mul__(self, other: Real | float) -> Real:
        return self._binary("fmul", other)

    def __truediv__(self, other: Real) -> Real:
        return self._binary("fdiv", other)

    def __neg__(self) -> Real:
        return Real(self.routine, self.routine.value(self.operand.kind, f"fneg {self.operand}"))

    def __abs__(self) -> Real:
        return self.intrinsic("fabs")

    def __lt__(self, other: Real | float) -> Condition:
        return self.compare("olt", other)

    def __gt__(self, other: Real | float) -> Condition:
        return self.compare("ogt", other)

    def equals(self, other: Real | float) -> Condition:
        return self.compare("oeq", other)

    def compare(self, predicate: str, other: Real | float) -> Condition:
        held = self.routine.compare(f"fcmp {predicate}", self.operand, self.like(other).operand)
        return Condition(self.routine, held)

    def intrinsic(self, name: str, *others: Real | float) -> Real:
        kind, operands = self.operand.kind, (self.like(each).operand for each in (self, *others))
        return Real(self.routine, self.routine.call(kind, f"llvm.{name}.{kind.suffix}", *operands))

    def fma(self, factor: Real | float, addend: Real | float) -> Real:
        """Rounded once, on any processor."""
        return self.intrinsic("fma", factor, addend)

    def unless(self, condition: Condition, other: Real | float) -> Real:
        chosen = self.routine.select(condition.operand, self.like(other).operand, self.operand)
        return Real(self.routine, chosen)

    def series(
        self, term: Callable[[int], Fraction], low: Fraction, high: Fraction, spare_bits: int
    ) -> Real:
        """For values from `low` to `high`, to `spare_bits` more than the precision of 1."""
        tolerance = Fraction(2) ** -(self.format.fraction_bits + spare_bits)
        terms = [self.like(float(each)) for each in economised(term, low, high, tolerance)]
        # Two chains in the square halve the latency. The first term comes last, for accuracy.
        square, chains = self * self, []
        for *rest, total in (terms[1::2], terms[2::2] or [self.like(0)]):
            for coefficient in reversed(rest):
                total = total.intrinsic("fmuladd", square, coefficient)
            chains.append(total)
        tail = chains[1].intrinsic("fmuladd", self, chains[0])
        return tail.intrinsic("fmuladd", self, terms[0])

    def nearest_whole(self, factor: float) -> tuple[Real, Real]:
        """To its product with `factor`; and a real whose last bits are that whole number's."""
        units = 1.5 * 2**self.format.fraction_bits
        shifted = self.fma(factor, units)
        return shifted - units, shifted

    def on_bits(self, opcode: str, other: Real | int) -> Real:
        """An integer instruction on the representation."""
        bits = self._bits()
        operand = other._bits() if isinstance(other, Real) else integer(other, bits.kind)
        result = self.routine.binary(opcode, bits, operand)
        return Real(self.routine, self.routine.cast("bitcast", result, self.operand.kind.element))

    def has_bit(self, position: int) -> Condition:
        bits = self.on_bits("and", 1 << position)._bits()
        return Condition(self.routine, self.routine.compare("icmp ne", bits, integer(0, bits.kind)))

    @property
    def has_sign(self) -> Condition:
        bits = self._bits()
        held = self.routine.compare("icmp slt", bits, integer(0, bits.kind))
        return Condition(self.routine, held)

    def _bits(self) -> Operand:
        return self.routine.cast("bitcast", self.operand, self.format.word)

    def _binary(self, opcode: str, other: Real | float) -> Real:
        operand = self.like(other).operand
        return Real(self.routine, self.routine.binary(opcode, self.operand, operand))


@dataclass(frozen=True, slots=True)
class Pair:
    """The unrounded sum of a real and a far smaller one."""

    high: Real
    low: Real

    @staticmethod
    def sum(larger: Real, smaller: Real) -> Pair:
        """Exact if `larger` is a multiple of the other's last place."""
        high = larger + smaller
        return Pair(high, (larger - high) + smaller)

    @staticmethod
    def product(left: Real, right: Real) -> Pair:
        high = left * right
        return Pair(high, left.fma(right, -high))

    def plus(self, small: Real) -> Pair:
        return Pair(self.high, self.low + small)

    def __add__(self, smaller: Pair) -> Pair:
        return Pair.sum(self.high, smaller.high).plus(self.low + smaller.low)

    def __mul__(self, other: Pair) -> Pair:
        product = Pair.product(self.high, other.high)
        return Pair(product.high, self.high.fma(other.low, self.low.fma(other.high, product.low)))

    def __truediv__(self, other: Pair) -> Pair:
        reciprocal = other.high.like(1) / other.high
        high = self.high * reciprocal
        rest = (-high).fma(other.low, (-high).fma(other.high, self.high) + self.low)
        return Pair(high, rest * reciprocal)

    def unless(self, condition: Condition, other: Pair) -> Pair:
        return Pair(self.high.unless(condition, other.high), self.low.unless(condition, other.low))

    def normalised(self) -> Pair:
        return Pair.sum(self.high, self.low)

    def rounded(self) -> Real:
        return self.high + self.low
