"""Scalar values with Python's operators, so that formulas read as formulas."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.model import Op, Value


@dataclass(frozen=True, slots=True)
class Real:
    builder: Builder
    value: Value

    def apply(self, op: Op, *others: Real | float) -> Real:
        values = (self._like(other).value for other in others)
        return Real(self.builder, self.builder.emit(op, self.value, *values))

    def __add__(self, other: Real | float) -> Real:
        return self.apply(Op.ADD, other)

    def __sub__(self, other: Real | float) -> Real:
        return self.apply(Op.SUB, other)

    def __mul__(self, other: Real | float) -> Real:
        return self.apply(Op.MUL, other)

    def __truediv__(self, other: Real | float) -> Real:
        return self.apply(Op.DIV, other)

    def __rtruediv__(self, other: float) -> Real:
        return self._like(other) / self

    def __neg__(self) -> Real:
        return self.apply(Op.NEG)

    def __abs__(self) -> Real:
        return self.apply(Op.ABS)

    def __lt__(self, other: Real | float) -> Condition:
        return Condition(self.builder, self.apply(Op.LESS, other).value)

    def __gt__(self, other: Real | float) -> Condition:
        return self._like(other) < self

    def is_zero(self) -> Condition:
        return Condition(self.builder, self.apply(Op.EQUAL, 0).value)

    def sqrt(self) -> Real:
        return self.apply(Op.SQRT)

    def log(self) -> Real:
        return self.apply(Op.LOG)

    def series(self, coefficients: Sequence[float]) -> Real:
        """The polynomial in this value with these coefficients, the constant one first."""
        total = self._like(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = total * self + coefficient
        return total

    def _like(self, other: Real | float) -> Real:
        return other if isinstance(other, Real) else Real(self.builder, self.builder.real(other))


@dataclass(frozen=True, slots=True)
class Condition:
    builder: Builder
    value: Value

    def __and__(self, other: Condition) -> Condition:
        return Condition(self.builder, self.builder.emit(Op.AND, self.value, other.value))

    def choose(self, if_true: Real | float, if_false: Real | float) -> Real:
        """Both are computed, so that a batch has no branch to take."""
        sides = (
            side.value if isinstance(side, Real) else self.builder.real(side)
            for side in (if_true, if_false)
        )
        return Real(self.builder, self.builder.emit(Op.SELECT, self.value, *sides))

    def or_nan(self, value: Real | float) -> Real:
        return self.choose(value, math.nan)
