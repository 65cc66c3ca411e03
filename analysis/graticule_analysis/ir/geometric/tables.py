"""Loops over Cayley tables, for operands too large to write out term by term."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.geometric.optimiser.problem import table_entries
from graticule_analysis.ir.model import Op, Value
from graticule_language.algebra.clifford import Algebra, Blade, Product
from graticule_language.query import Database, query
from graticule_language.types import Scalar


class Entry(NamedTuple):
    left: int  # a position among the left coefficients, followed by their negations
    right: int
    result: int


class CayleyTable(NamedTuple):
    results: tuple[Blade, ...]
    entries: tuple[Entry, ...]


@query
def cayley_table(
    db: Database,
    algebra: Algebra,
    product: Product,
    lefts: tuple[Blade, ...],
    rights: tuple[Blade, ...],
    wanted: tuple[Blade, ...] | None,
) -> CayleyTable:
    found = list(table_entries(algebra, product, lefts, rights, wanted))
    results = tuple(sorted({result for _, _, result, _ in found}))
    left_at, right_at, result_at = map(_positions, (lefts, rights, results))
    entries = tuple(
        Entry(left_at[left] + len(lefts) * (sign < 0), right_at[right], result_at[result])
        for left, right, result, sign in found
    )
    return CayleyTable(results, entries)


def looped_product(
    builder: Builder, table: CayleyTable, left: Sequence[Value], right: Sequence[Value]
) -> dict[Blade, Value]:
    signed = with_negations(builder, left)
    # Each sum starts from its first term, so the loop costs what the written-out product would.
    firsts = {entry.result: entry for entry in reversed(table.entries)}
    starts = [entry for _, entry in sorted(firsts.items())]
    rest = [entry for entry in table.entries if entry is not firsts[entry.result]]
    totals = stored(builder, [builder.emit(Op.MUL, signed[a], right[b]) for a, b, _ in starts])
    lefts, rights = stored(builder, signed), stored(builder, right)
    columns = [builder.table((Scalar.INT,), column) for column in zip(*rest, strict=True)]

    def add_term(index: Value) -> None:
        first, second, cell = (builder.load(column, index) for column in columns)
        term = builder.emit(Op.MUL, builder.load(lefts, first), builder.load(rights, second))
        builder.store(totals, cell, builder.emit(Op.ADD, builder.load(totals, cell), term))

    control.repeat(builder, len(rest), add_term)
    cells = _positions(table.results).items()
    return {blade: builder.load(totals, builder.integer(cell)) for blade, cell in cells}


def with_negations(builder: Builder, values: Sequence[Value]) -> list[Value]:
    return [*values, *(builder.emit(Op.NEG, value) for value in values)]


def stored(builder: Builder, values: Sequence[Value]) -> Value:
    buffer = builder.allocate((Scalar.REAL,), len(values))
    for cell, value in enumerate(values):
        builder.store(buffer, builder.integer(cell), value)
    return buffer


def _positions(blades: Sequence[Blade]) -> Mapping[Blade, int]:
    return {blade: position for position, blade in enumerate(blades)}
