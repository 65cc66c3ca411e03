"""Keeps a piece's arrays and tables on a ring of nodes, each of which holds one bank of cells.

A request goes round the whole ring: an address, a flag that it is a store, and a cell. Each bank
takes its own length off the address, and the one that this makes negative serves it. A ring that
holds only tables has no flag, and is sent no cell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import Block, Buffer, Op, Operation, Value, buffer_of
from graticule_analysis.ir.rewriting import rewritten
from graticule_backends.ga144.compiler.tokens import (
    LIMB_BITS,
    LIMB_MASK,
    Layout,
    limb_count,
    to_whole,
)
from graticule_backends.ga144.compiler.wide import anything_in
from graticule_backends.ga144.splitting.pieces import End, Piece, Wire, Workshop
from graticule_language.formats import Fixed
from graticule_language.types import Scalar

_ADDRESSES = Interval(0, LIMB_MASK)  # the highest is of no bank, and marks a request as served
_FLAGS = Interval(0, 1)


class Memory:
    """The arrays lie end to end, in cells as wide as the widest needs."""

    def __init__(self, shop: Workshop, arrays: Sequence[Value]) -> None:
        self._shop = shop
        self.arrays = arrays
        lengths = [buffer_of(each).length for each in arrays]
        self.length = sum(lengths)
        self.limbs = max(limb_count(shop.range_of(each)) for each in arrays)
        self._starts = dict(zip(arrays, accumulate(lengths, initial=0), strict=False))
        self._changes = any(shop.statics[each].op is Op.ALLOCATE for each in arrays)
        self._kind, self._cells = Fixed(LIMB_BITS * self.limbs + 1, 0), anything_in(self.limbs)
        cell = self._kind, self._cells
        fields = [(Scalar.INT, _ADDRESSES), *[(Scalar.BOOL, _FLAGS)] * self._changes, cell]
        self.passing = Layout(*zip(*fields, strict=True))
        request = self.passing if self._changes else Layout((Scalar.INT,), (_ADDRESSES,))
        self.wires = Wire(request), Wire(Layout((self._kind,), (self._cells,)))

    def used_by(self, piece: Piece) -> Piece:
        """A store has no answer. Requests keep their order, so a later load still sees it."""
        shop, port, (there, back) = self._shop, len(piece.ends), self.wires

        def change(it: Operation) -> Iterator[Operation]:
            if it.op not in (Op.LOAD, Op.STORE) or it.operands[0] not in self._starts:
                yield it
                return
            array, address, *stored = it.operands
            if start := self._starts[array]:
                index, address = address, shop.value(Scalar.INT, _ADDRESSES)
                yield shop.operation(Op.ADD, (index, shop.constant(start)), (address,))
            row = [address]
            if self._changes:
                row += shop.constant(len(stored)), *(stored or [shop.constant(0)])
            yield shop.send(port, row, there.layout)
            if not stored:
                layout = replace(back.layout, kinds=shop.layout(it.results).kinds)
                if layout.kinds == (Scalar.BOOL,):
                    yield shop.receive(port + 1, (word := Value(self._kind),), back.layout)
                    zero = shop.constant(0, self._kind)
                    yield shop.operation(Op.NOT_EQUAL, (word, zero), it.results)
                else:
                    yield shop.receive(port + 1, it.results, layout)

        ends = (*piece.ends, End(there, False), End(back, True))
        return replace(piece, operations=rewritten(piece.operations, change), ends=ends)

    def contents(self) -> list[int]:
        cells: list[int] = []
        for array in self.arrays:
            kinds, first = buffer_of(array).kinds(), self._shop.statics[array].attribute or ()
            cells += (to_whole(x or 0, kind) for x, kind in zip(first, kinds, strict=False))
            cells += [0] * (len(kinds) - len(first))
        return cells

    def bank(self, cells: Sequence[int], before: Wire, after: Wire) -> Piece:
        shop, made = self._shop, self._shop.operation
        array = shop.value(Buffer((self._kind,), len(cells)), self._cells)
        numbers = tuple(map(self._kind.decode, cells))
        shop.declare(Op.ALLOCATE if self._changes else Op.TABLE, array, numbers)
        request = list(map(shop.value, before.layout.kinds, before.layout.bounds))
        address, flag = request[0], request[1:-1]
        cell = request[-1] if request[1:] else shop.constant(0, self._kind)
        loaded, answer = Value(self._kind), Value(self._kind)
        rest = shop.value(Scalar.INT, Interval(-len(cells), LIMB_MASK - len(cells)))
        onward, is_mine = shop.value(Scalar.INT, _ADDRESSES), Value(Scalar.BOOL)
        store = Block((), (made(Op.STORE, (array, address, cell)),), ())
        serve = [made(Op.IF, flag, (), store, Block((), (), ()))] if flag else []
        serve.append(made(Op.LOAD, (array, address), (loaded,)))
        arms = (
            Block((), tuple(serve), (shop.constant(LIMB_MASK), loaded)),
            Block((), (), (rest, cell)),
        )
        work = [
            shop.receive(0, request, before.layout),
            made(Op.SUB, (address, shop.constant(len(cells))), (rest,)),
            made(Op.LESS, (rest, shop.constant(0)), (is_mine,)),
            made(Op.IF, (is_mine,), (onward, answer), *arms),
        ]
        if after is not self.wires[1]:
            work.append(shop.send(1, (onward, *flag, answer), after.layout))
        elif flag:
            reply = Block((), (shop.send(1, (answer,), after.layout),), ())
            work.append(made(Op.IF, flag, (), Block((), (), ()), reply))
        else:
            work.append(shop.send(1, (answer,), after.layout))
        return Piece((shop.forever(work),), (End(before, True), End(after, False)))
