"""Runs a model's scalar IR on symbols: loops are unrolled, and both sides of a branch are taken."""

from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from graticule_analysis.ir.arithmetic import computation_of, format_of
from graticule_analysis.ir.model import (
    COMPARISONS,
    ELEMENTARY,
    Block,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    kind_of,
)
from graticule_backends.arrays import Reals
from graticule_backends.backend import refuse
from graticule_backends.spiking.loihi.dataflow import LIKE_OPERANDS, Builder, Symbol, Term
from graticule_language.formats import Integer
from graticule_language.types import Scalar

MATH = ELEMENTARY | {Op.SQRT}
_OFFERED = (*LIKE_OPERANDS, *COMPARISONS, *MATH, Op.MUL, Op.DIV, Op.FLOOR, Op.SELECT)
_MOST_OPERATIONS = 2_000
_ON_FLAGS = {Op.AND: Op.MIN, Op.OR: Op.MAX}
_NO, _YES = np.zeros(1), np.ones(1)


def trace(builder: Builder, function: Function, arguments: Sequence[Symbol]) -> list[Symbol]:
    """Its results, from the parameters and then the states. Raises ProgramError."""
    *inputs, output = function.body.parameters
    tracer = _Tracer(builder)
    for buffer, argument in zip(inputs, arguments, strict=True):
        tracer.cells[buffer, 0] = argument
    tracer.run(function.body)
    return [tracer.cells[output, cell] for cell in range(buffer_of(output).length)]


class _Tracer:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._values: dict[Value, Symbol] = {}
        self._tables: dict[Value, Any] = {}
        self.cells: dict[tuple[Value, int], Symbol] = {}
        self._operations = 0

    def run(self, block: Block) -> list[Symbol]:
        for operation in block.operations:
            self._builder.place = operation.origin.place
            self._count()
            self._values.update(zip(operation.results, self._results(operation), strict=False))
        return [self._values[each] for each in block.results]

    def _count(self) -> None:
        self._operations += 1
        if self._operations > _MOST_OPERATIONS:
            self._refuse(f"more than {_MOST_OPERATIONS:,} operations in a step")

    def _results(self, operation: Operation) -> Sequence[Symbol]:
        given = [self._values[each] for each in operation.operands if each in self._values]
        match operation.op:
            case Op.CONSTANT:
                return [np.array([operation.attribute], np.float64)]
            case Op.TABLE:
                self._tables[operation.results[0]] = operation.attribute
            case Op.ALLOCATE:
                pass
            case Op.LOAD:
                return [self._load(operation.operands[0], given[0])]
            case Op.STORE:
                self.cells[operation.operands[0], self._known(given[0], "an index")] = given[1]
            case Op.CHECK:
                if isinstance(given[0], Term) or not given[0].all():
                    self._refuse(f"a test that could stop it: {operation.attribute}")
            case Op.IF:
                return self._branch(given[0], *operation.blocks)
            case Op.FOR:
                return self._loop(given, operation.blocks[0])
            case _:
                return [self._arithmetic(operation, given)]
        return []

    def _load(self, buffer: Value, cell: Symbol) -> Symbol:
        if buffer in self._tables and not isinstance(cell, Term):
            return np.array([self._tables[buffer][int(each)] for each in cell], np.float64)
        return self.cells[buffer, self._known(cell, "an index")]

    def _known(self, symbol: Symbol, role: str) -> int:
        if isinstance(symbol, Term) or np.any(symbol != symbol[0]):
            self._refuse(f"{role} that differs between steps or neurons")
        return int(symbol[0])

    def _loop(self, given: list[Symbol], body: Block) -> list[Symbol]:
        start, stop = (self._known(each, "a loop's bound") for each in given[:2])
        carried = given[2:]
        for index in range(start, stop):
            self._count()
            self._values.update(zip(body.parameters, [index * _YES, *carried], strict=True))
            carried = self.run(body)
        return carried

    def _branch(self, condition: Symbol, if_true: Block, if_false: Block) -> list[Symbol]:
        if not isinstance(condition, Term) and np.all(condition == condition[0]):
            return self.run(if_true if condition[0] else if_false)
        before = dict(self.cells)
        chosen, stored = self.run(if_true), self.cells
        self.cells = before
        otherwise = self.run(if_false)
        for key, each in stored.items():
            self.cells[key] = self._select(condition, each, self.cells.get(key, each))
        return [self._select(condition, *pair) for pair in zip(chosen, otherwise, strict=True)]

    def _select(self, condition: Symbol, chosen: Symbol, otherwise: Symbol) -> Symbol:
        if chosen is otherwise:
            return chosen
        if isinstance(condition, Term) or isinstance(chosen, Term) or isinstance(otherwise, Term):
            return self._builder.apply(Op.SELECT, condition, chosen, otherwise)
        return np.where(condition, chosen, otherwise)

    def _arithmetic(self, operation: Operation, given: list[Symbol]) -> Symbol:
        op = operation.op
        if op is Op.SELECT:
            return self._select(*given)
        if op is Op.ACCUMULATE:
            self._refuse("exact accumulation")
        if not any(isinstance(each, Term) for each in given):
            return _folded(operation, cast("list[Reals]", given))
        if op in (Op.CAST, Op.TO_REAL):
            return given[0]
        if op is Op.NOT:
            return self._builder.apply(Op.EQUAL, given[0], _NO, is_whole=True)
        if (op := _ON_FLAGS.get(op, op)) not in _OFFERED:
            self._refuse("the division or the bits of ints that change with its state")
        return self._builder.apply(op, *given, is_whole=_is_whole(operation.results[0]))

    def _refuse(self, what: str) -> NoReturn:
        message = f"a neuron on a spiking chip cannot have {what}"
        hint = "use arithmetic on reals and `if`, or run the network on `cpu`"
        refuse(self._builder.place, message, hint)


def _is_whole(value: Value) -> bool:
    return isinstance(format_of(kind_of(value)), Integer)


def _folded(operation: Operation, given: Sequence[Reals]) -> Reals:
    """As the interpreter would, neuron by neuron."""
    columns = [
        each.astype(bool if value.type is Scalar.BOOL else int if _is_whole(value) else float)
        for each, value in zip(np.broadcast_arrays(*given), operation.operands, strict=True)
    ]
    return np.fromiter(map(computation_of(operation), *(x.tolist() for x in columns)), np.float64)
