"""Builds, reads and updates arrays, small or large."""

from collections.abc import Callable, Sequence
from typing import cast

from graticule_analysis.ir import control
from graticule_analysis.ir.model import Op, Value
from graticule_analysis.ir.scalarize.storage import Storage
from graticule_analysis.ir.scalarize.values import (
    Lowered,
    View,
    as_items,
    item_types,
    registers,
    select,
    views,
    with_registers,
)
from graticule_language.prose import counted
from graticule_language.types import Array, Type, scalar_count

# An item's number, or an array's index.
Path = Sequence[int | Value]


class Arrays:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.code = storage.code

    def pack(self, type_: Array, elements: Sequence[Lowered]) -> Lowered:
        storage = self.storage
        if not storage.is_large(type_):
            return tuple(elements)
        if not views(tuple(elements)):
            return storage.from_row(type_, storage.to_row(type_, tuple(elements)))
        view = storage.allocate(type_)
        storage.write(type_, tuple(elements), view.buffer, view.start)
        return view

    def tabulate(self, type_: Array, element: Callable[[Value], Lowered], unroll: bool) -> Lowered:
        code, storage = self.code, self.storage
        if unroll:
            return self.pack(type_, [element(code.integer(n)) for n in range(type_.length)])
        view = storage.allocate(type_)

        def fill(index: Value) -> None:
            value = element(index)
            start = storage.element_start(type_, view.start, index)
            storage.write(type_.element, value, view.buffer, start)

        control.repeat(code, type_.length, fill)
        return storage.read(type_, view.buffer, view.start)

    def checked(self, type_: Array, index: Value) -> Value:
        """An index that is safe to use from here on."""
        code = self.code
        valid = code.emit(
            Op.AND,
            code.emit(Op.LESS_EQUAL, code.integer(0), index),
            code.emit(Op.LESS, index, code.integer(type_.length)),
        )
        known = code.known(index)
        subject = "the index" if known is None else f"the index {known}"
        code.check(valid, f"{subject} is outside this array of {counted(type_.length, 'element')}")
        return code.integer(0) if code.known(valid) is False else index

    def element(self, type_: Array, array: Lowered, index: Value) -> Lowered:
        """At a valid index."""
        code, storage = self.code, self.storage
        if isinstance(array, View):
            start = storage.element_start(type_, array.start, index)
            return storage.read(type_.element, array.buffer, start)
        elements = as_items(array)
        *others, last = self._possible(type_, index)
        chosen = elements[last]
        for position in reversed(others):
            is_it = code.emit(Op.EQUAL, index, code.integer(position))
            chosen = select(code, type_.element, is_it, elements[position], chosen)
        return chosen

    def update(self, type_: Type, old: Lowered, path: Path, new: Lowered) -> Lowered:
        """Checks the path's indices. Large arrays change in place."""
        if not path:
            return self.storage.assign(old, new)
        if isinstance(old, View):
            return self._update_in_place(self.storage.writable(old), path, new)
        step, rest = path[0], path[1:]
        items, types = list(as_items(old)), item_types(type_)
        if isinstance(step, int):
            items[step] = self.update(types[step], items[step], rest, new)
            return tuple(items)
        code, array = self.code, cast("Array", type_)
        index = self.checked(array, step)
        for position in self._possible(array, index):
            updated = self.update(array.element, items[position], rest, new)
            is_it = code.emit(Op.EQUAL, index, code.integer(position))
            items[position] = select(code, array.element, is_it, updated, items[position])
        return tuple(items)

    def _update_in_place(self, view: View, path: Path, new: Lowered) -> View:
        storage, start = self.storage, view.start
        type_: Type = view.type
        for step in path:
            if isinstance(step, int):
                types = item_types(type_)
                start = storage.advanced(start, sum(map(scalar_count, types[:step])))
                type_ = types[step]
                continue
            array = cast("Array", type_)
            start = storage.element_start(array, start, self.checked(array, step))
            type_ = array.element
        storage.write(type_, new, view.buffer, start)
        return view

    def _possible(self, type_: Array, index: Value) -> range:
        bounds = self.code.interval(index)
        return range(max(bounds.low, 0), min(bounds.high + 1, type_.length))

    def reduce(
        self,
        type_: Type,
        length: int,
        term: Callable[[Value], Lowered],
        combine: Callable[[Lowered, Lowered], Lowered],
        unroll: bool,
        neutral: Lowered | None = None,
    ) -> Lowered:
        """Combines one or more terms, from left to right, after `neutral` if it is given."""
        code = self.code
        total, start = (term(code.integer(0)), 1) if neutral is None else (neutral, 0)
        if unroll:
            for position in range(start, length):
                total = combine(total, term(code.integer(position)))
            return total

        def step(index: Value, carried: Sequence[Value]) -> Sequence[Value]:
            so_far = with_registers(code, type_, total, carried)
            return registers(code, type_, combine(so_far, term(index)))

        first = registers(code, type_, total)
        last = control.count(code, code.integer(start), code.integer(length), first, step)
        return with_registers(code, type_, total, last)
