"""Lowers JVP and JACOBIAN: drafts the callee, and has its scalar operations differentiated."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from graticule_analysis.ir import control
from graticule_analysis.ir.derivatives.forward import Cells, Forward, Held
from graticule_analysis.ir.derivatives.shapes import shadow_type, tangent_type
from graticule_analysis.ir.liveness import without_dead_code
from graticule_analysis.ir.model import Block, Differentiation, Function, Value
from graticule_analysis.ir.scalarize.arrays import Arrays
from graticule_analysis.ir.scalarize.conversion import convert
from graticule_analysis.ir.scalarize.storage import buffer_for
from graticule_analysis.ir.scalarize.unrolling import Unrolling
from graticule_analysis.ir.scalarize.values import (
    Lowered,
    View,
    as_items,
    map_views,
    registers,
    views,
    with_registers,
    with_views,
)
from graticule_language.types import (
    Array,
    Quantity,
    Tuple,
    Type,
    is_real,
    map_leaves,
    scalar_count,
)

Inline = Callable[[Function, Sequence[Lowered]], Sequence[Lowered]]
Column = Callable[[Value], Lowered]
"""A tangent, given the number of the argument's real that varies."""


class Derivative:
    """Of one call, by one of its arguments."""

    def __init__(
        self, arrays: Arrays, inline: Inline, of: Differentiation, arguments: Sequence[Lowered]
    ) -> None:
        self._arrays, self._storage, self._code = arrays, arrays.storage, arrays.code
        self._by, self._gives = of.callee.parameters[of.position].type, of.callee.result
        code, point, operands = self._code, arguments[of.position], list(arguments)
        operands[of.position] = stand_in = self._stand_in(point)
        self._inputs = self._parts(self._by, stand_in)
        with code.drafting() as scope:
            # In buffers of its own, a result has tangents of its own, even where they are zero.
            self._result = map_views(inline(of.callee, operands)[0], self._storage.copy)
            outputs = self._parts(self._gives, self._result)
        self.draft = without_dead_code(Block(outputs, tuple(scope.operations), outputs))
        self._forward = Forward(code, self.draft, self._for_stand_ins(self._by, point))

    def along(self, direction: Lowered) -> Lowered:
        return self._tangents(tangent_type(self._by), [direction])[0]

    def jacobian(self, type_: Type, unrolling: Unrolling) -> Lowered:
        # Plain reals, so that any one of them can be set at an index known only at run time.
        seed = map_leaves(tangent_type(self._by), _without_format)
        count = scalar_count(seed)
        unroll = unrolling.affords(count, sum(1 for _ in self.draft.walk()))
        column = self._together(seed, count) if unroll else self._in_turn(seed, count)
        return self._transposed(tangent_type(self._gives), type_, column, count, unroll)

    def _together(self, seed: Type, count: int) -> Column:
        """One pass for all directions, in which each pays only for what it moves."""
        rows = ([float(cell == at) for cell in range(count)] for at in range(count))
        columns = self._tangents(seed, [self._storage.constant(seed, row) for row in rows])
        return lambda index: columns[cast("int", self._code.known(index))]

    def _in_turn(self, seed: Type, count: int) -> Column:
        """A loop over the directions, whose code does not grow with their number."""
        code, storage, zero = self._code, self._storage, self._code.real(0)
        basis, table = storage.allocate(Array(seed, 1)), Array(tangent_type(self._gives), count)

        def column(index: Value) -> Lowered:
            code.store(basis.buffer, index, code.real(1))
            (tangent,) = self._tangents(seed, [storage.read(seed, basis.buffer, basis.start)])
            code.store(basis.buffer, index, zero)
            return tangent

        control.repeat(code, count, lambda index: code.store(basis.buffer, index, zero))
        self._forward.hoist()
        columns = self._arrays.tabulate(table, column, unroll=False)
        return lambda index: self._arrays.element(table, columns, index)

    def _tangents(self, type_: Type, directions: Sequence[Lowered]) -> list[Lowered]:
        code, inner, outer = self._code, shadow_type(self._by), shadow_type(self._gives)
        seeds = [
            self._for_stand_ins(inner, convert(self._arrays, type_, inner, direction))
            for direction in directions
        ]
        tangents = []
        for row in self._forward.along(seeds):
            scalars = [each for each in row if isinstance(each, Value)]
            stored = zip(views(self._result), row[len(scalars) :], strict=True)
            shadows = [View(cast("Array", shadow_type(x.type)), *_cells(at)) for x, at in stored]
            shadow = with_registers(code, outer, with_views(self._result, shadows), scalars)
            tangents.append(convert(self._arrays, outer, tangent_type(outer), shadow))
        return tangents

    def _transposed(
        self, tangent: Type, type_: Type, column: Column, count: int, unroll: bool
    ) -> Lowered:
        """From a tangent for each direction to all the slopes of each part of the result."""
        arrays, storage = self._arrays, self._storage

        def part(inner: Type, wanted: Type, select: Callable[[Lowered], Lowered]) -> Lowered:
            return self._transposed(inner, wanted, lambda at: select(column(at)), count, unroll)

        match tangent, type_:
            case Quantity(), _:
                row = Array(tangent, count)
                slopes = arrays.tabulate(row, column, unroll or not self._storage.is_large(row))
                if isinstance(slopes, View):
                    return storage.read(type_, slopes.buffer, slopes.start)
                return storage.from_row(type_, storage.to_row(row, slopes))
            case Array(element), Array():

                def slopes_at(index: Value) -> Lowered:
                    return part(element, type_.element, lambda x: arrays.element(tangent, x, index))

                return arrays.tabulate(type_, slopes_at, not self._storage.is_large(tangent))
            case Tuple(), Tuple():
                pairs = enumerate(zip(tangent.items, type_.items, strict=True))
                return tuple([part(*pair, _item(position)) for position, pair in pairs])
        return column(self._code.integer(0))  # whether an optional has a value

    def _stand_in(self, point: Lowered) -> Lowered:
        """The argument, with values that nothing is known of for its reals and its buffers."""
        code = self._code
        scalars = [
            Value(each.type) if is_real(each.type) else each
            for each in registers(code, self._by, point)
        ]
        stored = map_views(
            point, lambda x: View(x.type, Value(buffer_for(x.type)), code.integer(0))
        )
        return with_registers(code, self._by, stored, scalars)

    def _parts(self, type_: Type, value: Lowered) -> tuple[Value, ...]:
        return (*registers(self._code, type_, value), *(view.buffer for view in views(value)))

    def _for_stand_ins(self, type_: Type, value: Lowered) -> dict[Value, Held]:
        """Matches the parts of the argument, or of a direction, with the argument's stand-ins."""
        stored = (Cells(view.buffer, view.start) for view in views(value))
        parts: list[Held] = [*registers(self._code, type_, value), *stored]
        return {
            stand_in: part
            for stand_in, part in zip(self._inputs, parts, strict=True)
            if isinstance(part, Cells) or is_real(part.type)
        }


def _without_format(leaf: Type) -> Type:
    return replace(leaf, format=None) if isinstance(leaf, Quantity) else leaf


def _item(position: int) -> Callable[[Lowered], Lowered]:
    return lambda whole: as_items(whole)[position]


def _cells(held: Held) -> Cells:
    return cast("Cells", held)
