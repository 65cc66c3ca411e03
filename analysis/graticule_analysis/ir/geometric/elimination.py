"""Solves a linear system in loops, by Gaussian elimination with partial pivoting."""

from collections.abc import Sequence
from functools import partial

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.geometric.reals import Real
from graticule_analysis.ir.geometric.tables import stored
from graticule_analysis.ir.model import Op, Value
from graticule_language.types import Scalar


def solve(
    builder: Builder, values: Sequence[Value], rows: Sequence[Sequence[int]]
) -> Sequence[Value]:
    """Each row lists its coefficients and then its right-hand side, as positions in `values`."""
    system = _System(builder, len(rows))
    system.fill(stored(builder, values), [position for row in rows for position in row])
    return system.solve()


class _System:
    def __init__(self, builder: Builder, size: int) -> None:
        self._builder = builder
        self._each = partial(control.for_each, builder)
        self._size = size
        self._cells = builder.allocate((Scalar.REAL,), size * (size + 1))
        self._zero = builder.integer(0)
        self._last_column = builder.integer(size)

    def fill(self, source: Value, positions: Sequence[int]) -> None:
        builder = self._builder
        table = builder.table((Scalar.INT,), positions)

        def copy(cell: Value) -> None:
            builder.store(self._cells, cell, builder.load(source, builder.load(table, cell)))

        self._each(self._zero, builder.integer(len(positions)), copy)

    def solve(self) -> Sequence[Value]:
        self._each(self._zero, self._last_column, self._eliminate_below)
        self._each(self._zero, self._last_column, self._substitute_upwards)
        rows = map(self._builder.integer, range(self._size))
        return [self._get(row, self._last_column).value for row in rows]

    def _eliminate_below(self, step: Value) -> None:
        """Leaves row `step` with a one on the diagonal, which is not stored."""
        best = self._pivot_row(step)
        pivot = self._get(best, step)
        self._set(best, step, self._get(step, step))

        def swap_and_scale(column: Value) -> None:
            scaled = self._get(best, column) / pivot
            self._set(best, column, self._get(step, column))
            self._set(step, column, scaled)

        following, width = self._after(step), self._after(self._last_column)
        self._each(following, width, swap_and_scale)
        self._each(following, self._last_column, lambda row: self._clear(row, step, following))

    def _substitute_upwards(self, done: Value) -> None:
        step = self._builder.emit(Op.SUB, self._builder.integer(self._size - 1), done)
        self._each(self._zero, step, lambda row: self._clear(row, step, self._last_column))

    def _clear(self, row: Value, step: Value, first_column: Value) -> None:
        factor = self._get(row, step)

        def subtract(column: Value) -> None:
            self._set(row, column, self._get(row, column) - factor * self._get(step, column))

        self._each(first_column, self._after(self._last_column), subtract)

    def _pivot_row(self, step: Value) -> Value:
        def larger(row: Value, best: Sequence[Value]) -> Sequence[Value]:
            is_larger = abs(self._get(row, step)) > abs(self._get(best[0], step))
            return (self._builder.emit(Op.SELECT, is_larger.value, row, best[0]),)

        below = self._after(step)
        return control.count(self._builder, below, self._last_column, (step,), larger)[0]

    def _after(self, index: Value) -> Value:
        return self._builder.emit(Op.ADD, index, self._builder.integer(1))

    def _cell(self, row: Value, column: Value) -> Value:
        start = self._builder.emit(Op.MUL, row, self._builder.integer(self._size + 1))
        return self._builder.emit(Op.ADD, start, column)

    def _get(self, row: Value, column: Value) -> Real:
        return Real(self._builder, self._builder.load(self._cells, self._cell(row, column)))

    def _set(self, row: Value, column: Value, number: Real) -> None:
        self._builder.store(self._cells, self._cell(row, column), number.value)
