"""Finds the loop nests that are matrix products, and writes them for a core's matrix unit.

Only ints are taken: the unit adds in an order of its own, which would change a sum of reals.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple

from graticule_analysis.ir.model import Kind, Op, Operation, Value, kind_of
from graticule_backends.mlir.facts import LINEAR, Facts, Linear
from graticule_backends.mlir.text import Ssa, Text
from graticule_backends.mlir.writer import Writer
from graticule_language.formats import Integer
from graticule_language.types import Scalar

SIDE = 8  # of the square blocks that the unit multiplies

_WIDENINGS: Mapping[Kind, str] = {Integer(8, True): "extsi", Integer(8, False): "extui"}
_HARMLESS = LINEAR | {Op.CONSTANT, Op.LOAD, Op.CAST}
_MAPS = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in ("i, k", "k, j", "i, j"))
_CONTRACT = (
    f"vector.contract {{indexing_maps = [{_MAPS}], "
    'iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>}'
)


class Matrix(NamedTuple):
    buffer: Value
    kind: Kind
    cell: Linear
    row: Value  # the index of a loop, as is the column, whose cells are consecutive
    column: Value


class Product(NamedTuple):
    left: Matrix
    right: Matrix
    total: Matrix
    first: int | None  # what each sum starts from, unless that is its cell of `total`
    rounds: Mapping[Value, range]  # by index


def product_of(outer: Operation, facts: Facts) -> Product | None:
    if outer.op is not Op.FOR or outer.results:
        return None
    nest = list(outer.walk())
    loops = [each for each in nest if each.op is Op.FOR]
    effects = [each for each in nest if each.op not in _HARMLESS and each.op is not Op.FOR]
    if len(loops) != 3 or [each.op for each in effects] != [Op.STORE]:
        return None
    rounds = {x.blocks[0].parameters[0]: facts.bounds(x) or range(0) for x in loops}
    if any(not each or len(each) % SIDE for each in rounds.values()):
        return None
    inner = {x for each in nest for x in each.results}
    inner.update(x for each in loops for x in each.blocks[0].parameters[1:])

    def matrix(access: Operation | None) -> Matrix | None:
        if access is None or access.op not in (Op.LOAD, Op.STORE):
            return None
        cell = facts.linear(access.operands[1])
        indices = sorted((x for x in rounds if x in cell.terms), key=lambda x: -cell.terms[x])
        if len(indices) != 2 or cell.terms[indices[1]] != 1 or not inner.isdisjoint(cell.terms):
            return None
        buffer, *_, value = *access.operands, *access.results
        return Matrix(buffer, kind_of(value), cell, *indices)

    total, found = matrix(effects[0]), _sum(effects[0], loops, facts)
    if not total or not found or total.cell.terms[total.row] < len(rounds[total.column]):
        return None
    start, term = found
    first = facts.known(start) if loops[-1].results else None
    if first is None and matrix(facts.definitions.get(start)) != total:
        return None
    depth = next(each for each in rounds if each not in (total.row, total.column))
    if loops[-1].results and depth is not loops[-1].blocks[0].parameters[0]:
        return None
    factors = filter(None, (matrix(_narrow_load(each, facts)) for each in term.operands))
    by_indices = {(x.row, x.column): x for x in factors if x.buffer is not total.buffer}
    left, right = by_indices.get((total.row, depth)), by_indices.get((depth, total.column))
    if not (left and right):
        return None
    return Product(left, right, total, None if first is None else int(first), rounds)


def _sum(
    store: Operation, loops: Sequence[Operation], facts: Facts
) -> tuple[Value, Operation] | None:
    """What the stored sum starts from, and the multiplication that each round adds to it.

    The innermost loop either carries the sum, or loads it and stores it again in every round.
    """
    _, middle, last = loops
    (body,), stored = last.blocks, store.operands[2]
    if middle.results or last not in middle.blocks[0].operations or stored.type is not Scalar.INT:
        return None
    is_carried = last.results == (stored,)
    step = facts.definitions.get(body.results[0] if is_carried else stored)
    if not step or step.op is not Op.ADD or (last.results and not is_carried):
        return None
    for before, added in (step.operands, step.operands[::-1]):
        if (term := facts.definitions.get(added)) and term.op is Op.MUL:
            if is_carried and before is body.parameters[1]:
                return last.operands[2], term
            if not is_carried and facts.definitions.get(before) in body.operations:
                return before, term
    return None


def _narrow_load(factor: Value, facts: Facts) -> Operation | None:
    cast = facts.definitions.get(factor)
    is_widened = cast and cast.op is Op.CAST and kind_of(cast.operands[0]) in _WIDENINGS
    return facts.definitions.get(cast.operands[0]) if cast and is_widened else None


class ProductWriter:
    """A block is a vector whose lanes are its rows."""

    def __init__(self, text: Text, writer: Writer, product: Product) -> None:
        self._text = text
        self._writer = writer
        self._product = product

    def write(self) -> None:
        text, (left, right, total, first, _) = self._text, self._product

        def add_product(sums: Ssa) -> list[Ssa]:
            a, b = self._factor(left), self._factor(right)
            operands = f"{a.name}, {b.name}, {sums.name} : {a.type}, {b.type} into {sums.type}"
            return [text.pure(f"{_CONTRACT} {operands}", sums.element, SIDE)]

        def one_block() -> list[Ssa]:
            start = self._load(total, "i32") if first is None else self._filled(first, "i32")
            (sums,) = self._blocks(left.column, add_product, start)
            self._store(total, sums, "i32")
            return []

        self._blocks(total.row, lambda: self._blocks(total.column, one_block))

    def _blocks(self, index: Value, body: Callable[..., list[Ssa]], *carried: Ssa) -> list[Ssa]:
        text, writer, rounds = self._text, self._writer, self._product.rounds[index]
        writer.scalars[index] = counter = text.fresh("i32", name="block")
        bounds = (text.constant(each, "i32") for each in (rounds.start, rounds.stop, SIDE))
        within, results = writer.open_loop(counter, *bounds, carried=carried)
        with text.region(len(rounds) // SIDE):
            writer.yield_(body(*within))
        return results

    def _cell(self, matrix: Matrix, row: int) -> Ssa:
        text, apply, (terms, constant) = self._text, self._writer.arithmetic.apply, matrix.cell
        parts = []
        for value, multiple in terms.items():
            part, factor = self._writer.value(value), text.constant(multiple, "i32")
            parts.append(part if multiple == 1 else apply("arith.muli", part, factor))
        if offset := constant + row * terms[matrix.row]:  # last, so that rows share the rest
            parts.append(text.constant(offset, "i32"))
        return reduce(partial(apply, "arith.addi"), parts)

    def _as_block(self, flat: Ssa) -> Ssa:
        block = Ssa("", f"{SIDE}x{flat.element}", SIDE)
        cast = f"vector.shape_cast {flat.name} : {flat.type} to {block.type}"
        return self._text.pure(cast, block.element, SIDE)

    def _filled(self, value: int, element: str) -> Ssa:
        return self._as_block(self._text.constant(value, element, SIDE * SIDE))

    def _factor(self, matrix: Matrix) -> Ssa:
        """The dialect's lowering takes the widening into the product."""
        block = self._load(matrix, "i8")
        wide = block._replace(element=f"{SIDE}xi32")
        cast = f"arith.{_WIDENINGS[matrix.kind]} {block.name} : {block.type} to {wide.type}"
        return self._text.pure(cast, wide.element, SIDE)

    def _load(self, matrix: Matrix, element: str) -> Ssa:
        load, memory = self._writer.accesses.load, self._writer.memory(matrix.buffer)
        if matrix.cell.terms[matrix.row] == SIDE:
            return self._as_block(load(memory, self._cell(matrix, 0), element, SIDE * SIDE))
        block = self._filled(0, element)
        for at in range(SIDE):
            row = load(memory, self._cell(matrix, at), element, SIDE)
            insert = f"vector.insert {row.name}, {block.name}[{at}] : {row.type} into {block.type}"
            block = self._text.pure(insert, block.element, SIDE)
        return block

    def _store(self, matrix: Matrix, block: Ssa, element: str) -> None:
        text, memory = self._text, self._writer.memory(matrix.buffer)
        is_whole = matrix.cell.terms[matrix.row] == SIDE
        part = Ssa("", element, SIDE * SIDE if is_whole else SIDE)
        for at in range(1 if is_whole else SIDE):
            taken = f"vector.extract {block.name}[{at}] : {part.type} from {block.type}"
            if is_whole:
                taken = f"vector.shape_cast {block.name} : {block.type} to {part.type}"
            cells = text.pure(taken, element, part.lanes)
            self._writer.accesses.store(memory, self._cell(matrix, at), cells)
