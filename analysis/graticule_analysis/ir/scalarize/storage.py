"""Moves values into and out of rows and buffers."""

from collections.abc import Callable, Sequence
from typing import cast

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.folds import Meant
from graticule_analysis.ir.model import Buffer, Op, Value
from graticule_analysis.ir.scalarize.values import (
    Lowered,
    View,
    fitted,
    is_large,
    item_types,
    map_views,
    views,
    with_views,
)
from graticule_language.types import (
    Array,
    Cell,
    Number,
    Quantity,
    Struct,
    Tuple,
    Type,
    cell_of,
    leaves,
    scalar_count,
    scalars,
)


def buffer_for(type_: Type) -> Buffer:
    return Buffer(_pattern(type_), scalar_count(type_))


def _pattern(type_: Type) -> tuple[Cell, ...]:
    if isinstance(type_, Array):
        return _pattern(type_.element)
    kinds = {scalars(leaf)[:1] for leaf in leaves(type_)} - {()}
    return kinds.pop() if len(kinds) == 1 else scalars(type_)


class Storage:
    def __init__(self, code: Builder, small_length: int) -> None:
        self.code = code
        self.small_length = small_length
        self.allocated: list[Value] = []

    def is_large(self, type_: Array) -> bool:
        return is_large(type_, self.small_length)

    def allocate(self, type_: Array) -> View:
        self.allocated.append(self.code.allocate(_pattern(type_), scalar_count(type_)))
        return View(type_, self.allocated[-1], self.code.integer(0))

    def advanced(self, start: Value, cells: int) -> Value:
        if (known := self.code.known(start)) is not None:
            return self.code.integer(int(known) + cells)
        return self.code.emit(Op.ADD, start, self.code.integer(cells))

    def element_start(self, type_: Array, start: Value, index: Value) -> Value:
        stride = self.code.integer(scalar_count(type_.element))
        return self.code.emit(Op.ADD, start, self.code.emit(Op.MUL, index, stride))

    # Rows to values.

    def read(self, type_: Type, buffer: Value, start: Value) -> Lowered:
        """Large arrays are left where they are."""
        return self._assemble(
            type_,
            0,
            lambda cell, kind: self.code.load(buffer, self.advanced(start, cell), kind),
            lambda array, cell: View(array, buffer, self.advanced(start, cell)),
        )

    def constant(self, type_: Type, row: Sequence[Number]) -> Lowered:
        return self._assemble(
            type_,
            0,
            lambda cell, kind: self.code.constant(row[cell], kind),
            lambda array, cell: self._table(array, row[cell : cell + scalar_count(array)]),
        )

    def from_row(self, type_: Type, row: Sequence[Value]) -> Lowered:
        return self._assemble(
            type_,
            0,
            lambda cell, _: row[cell],
            lambda array, cell: self._holding(array, row[cell : cell + scalar_count(array)]),
        )

    def _assemble(
        self,
        type_: Type,
        cell: int,
        scalar_at: Callable[[int, Cell], Value],
        array_at: Callable[[Array, int], View],
    ) -> Lowered:
        match type_:
            case Array() if self.is_large(type_):
                return array_at(type_, cell)
            case Array() | Tuple() | Struct():
                items = []
                for item in item_types(type_):
                    items.append(self._assemble(item, cell, scalar_at, array_at))
                    cell += scalar_count(item)
                return tuple(items)
            case Quantity(form=form):
                stored = {
                    blade: self._signed(scalar_at(position, cell_of(type_)), sign)
                    for position, (blade, sign) in enumerate(form.stored, cell)
                }
                return fitted(self.code, form, stored, cell_of(type_))
        return scalar_at(cell, cell_of(type_))

    def _table(self, type_: Array, row: Sequence[Meant]) -> View:
        return View(type_, self.code.table(_pattern(type_), row), self.code.integer(0))

    def _holding(self, type_: Array, row: Sequence[Value]) -> View:
        if None not in map(self.code.known, row):
            return self._table(type_, list(map(self.code.meant, row)))
        view = self.allocate(type_)
        self._store(view.buffer, view.start, row)
        return view

    # Values to rows.

    def to_row(self, type_: Type, value: Lowered) -> list[Value]:
        code = self.code
        match value:
            case Value():
                return [value]
            case View(buffer=buffer, start=start):
                kinds = enumerate(scalars(type_))
                return [code.load(buffer, self.advanced(start, cell), kind) for cell, kind in kinds]
            case tuple():
                pairs = zip(item_types(type_), value, strict=True)
                return [scalar for pair in pairs for scalar in self.to_row(*pair)]
        return [
            self._signed(value.get(blade) or code.constant(0, cell_of(type_)), sign)
            for blade, sign in cast("Quantity", type_).form.stored
        ]

    def write(self, type_: Type, value: Lowered, buffer: Value, start: Value) -> None:
        """The value may itself lie in the buffer, even in the cells that it replaces."""
        if not isinstance(value, View):
            value = map_views(
                value, lambda view: self.copy(view) if view.buffer is buffer else view
            )
        self._write(type_, value, buffer, start)

    def _write(self, type_: Type, value: Lowered, buffer: Value, start: Value) -> None:
        if isinstance(value, View):
            self.move(value, View(value.type, buffer, start))
        elif isinstance(value, tuple) and views(value):
            for item_type, item in zip(item_types(type_), value, strict=True):
                self._write(item_type, item, buffer, start)
                start = self.advanced(start, scalar_count(item_type))
        else:
            self._store(buffer, start, self.to_row(type_, value))

    def _store(self, buffer: Value, start: Value, row: Sequence[Value]) -> None:
        for cell, scalar in enumerate(row):
            self.code.store(buffer, self.advanced(start, cell), scalar)

    def _signed(self, value: Value, sign: int) -> Value:
        """A constant zero is left alone, or it would show as -0."""
        return value if sign > 0 or self.code.known(value) == 0 else self.code.emit(Op.NEG, value)

    # Copies.

    def move(self, source: View, target: View) -> None:
        """Two arrays of one type either coincide or are apart, so any order of cells will do."""
        if source.coincides(target):
            return
        code, type_ = self.code, source.type
        pattern = _pattern(type_)

        def move_cell(cell: Value) -> None:
            scalar = code.load(source.buffer, code.emit(Op.ADD, source.start, cell), pattern[0])
            code.store(target.buffer, code.emit(Op.ADD, target.start, cell), scalar)

        def move_element(index: Value) -> None:
            here, there = (self.element_start(type_, end.start, index) for end in (source, target))
            element = self.read(type_.element, source.buffer, here)
            self._write(type_.element, element, target.buffer, there)

        if len(pattern) > 1:
            control.repeat(code, type_.length, move_element)
        else:
            control.repeat(code, scalar_count(type_), move_cell)

    def copy(self, view: View) -> View:
        fresh = self.allocate(view.type)
        self.move(view, fresh)
        return fresh

    def unshared(self, view: View) -> View:
        """What is read-only cannot change under its readers; `writable` copies it if need be."""
        return view if self.code.is_read_only(view.buffer) else self.copy(view)

    def writable(self, view: View) -> View:
        return self.copy(view) if self.code.is_read_only(view.buffer) else view

    def assign(self, old: Lowered, new: Lowered) -> Lowered:
        """The new value in the old one's storage, which it may overlap, as in a swap."""
        targets = [
            self.allocate(view.type) if self.code.is_read_only(view.buffer) else view
            for view in views(old)
        ]
        moves = [
            pair for pair in zip(views(new), targets, strict=True) if not View.coincides(*pair)
        ]
        if len(moves) > 1:
            overwritten = {target.buffer for _, target in moves}
            moves = [
                (self.copy(source) if source.buffer in overwritten else source, target)
                for source, target in moves
            ]
        for source, target in moves:
            self.move(source, target)
        return with_views(new, targets)
