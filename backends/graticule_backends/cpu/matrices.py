"""Turns a geometric operation with a broadcast operand into a matrix, where that is less work.

A sandwich by one motor is linear in the points that it moves. Its matrix is worked out once, and
then a point takes 9 multiply-adds. Arithmetic on plain reals is never regrouped.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from graticule_analysis.ir.dataflow import use_counts
from graticule_analysis.ir.invariance import invariant_operations
from graticule_analysis.ir.liveness import without_dead_code
from graticule_analysis.ir.model import Block, Function, Op, Operation, Origin, Value
from graticule_backends.cpu.arithmetic import multiply_adds
from graticule_language.types import Quantity, Scalar

# Working out a matrix takes several times the code, which a long function cannot afford.
_MOST_OPERATIONS = 1_500
# A sum: the invariant coefficient of each value that varies, and under None the constant term.
_Row = dict[Value | None, Value]


def with_matrices(function: Function, broadcast: Iterable[Value]) -> Function:
    if sum(1 for _ in function.body.walk()) > _MOST_OPERATIONS:
        return function
    rewriter = _Rewriter(function.body, invariant_operations(function, broadcast))
    body = rewriter.block(function.body)
    if rewriter.one is None:
        return function
    body = replace(body, operations=(rewriter.one, *body.operations))
    return replace(function, body=without_dead_code(body))


class _Rewriter:
    def __init__(self, body: Block, invariant: Sequence[Operation]) -> None:
        self.one: Operation | None = None  # the constant, once anything has been rewritten
        self._one = Value(Scalar.REAL)
        self._invariant = {value for each in invariant for value in each.results}
        self._constants = {each.results[0] for each in invariant if each.op is Op.CONSTANT}
        self._uses = use_counts(body)
        self._fused = multiply_adds(body)

    def block(self, block: Block) -> Block:
        runs = groupby(block.operations, key=lambda operation: operation.origin)
        operations = [each for origin, run in runs for each in self._run(origin, list(run))]
        return replace(block, operations=tuple(operations))

    def _run(self, origin: Origin, run: list[Operation]) -> list[Operation]:
        run = [
            replace(each, blocks=tuple(map(self.block, each.blocks))) if each.blocks else each
            for each in run
        ]
        if not isinstance(origin.type, Quantity) or origin.type.form.is_real:
            return run
        linear = dict.fromkeys(filter(self._is_linear, run))
        factors = {value for each in linear if each.op is Op.MUL for value in each.operands}
        if factors & self._invariant <= self._constants:
            return run
        inner_uses = Counter(value for each in linear for value in each.operands)
        matrix = _Matrix(origin, self._one, self._invariant)
        # A sum that is fused with a product is free, as a negation is.
        saved = sum(each.op is not Op.NEG and each not in self._fused for each in linear)
        for each in run:
            if each not in linear:
                matrix.operations.append(each)
                continue
            (result,) = each.results
            matrix.add_row(each)
            if self._uses[result] > inner_uses[result]:
                saved -= matrix.multiply_out(result)
        if saved <= 0:
            return run
        self.one = Operation(Op.CONSTANT, (), (self._one,), origin, 1.0)
        return matrix.operations

    def _is_linear(self, operation: Operation) -> bool:
        if operation.op not in (Op.ADD, Op.SUB, Op.NEG, Op.MUL):
            return False
        varying = sum(value not in self._invariant for value in operation.operands)
        is_real = operation.results[0].type is Scalar.REAL
        return is_real and (varying == 1 if operation.op is Op.MUL else varying > 0)


class _Matrix:
    def __init__(self, origin: Origin, one: Value, invariant: set[Value]) -> None:
        self.operations: list[Operation] = []
        self._origin, self._one, self._invariant = origin, one, invariant
        self._rows: dict[Value, _Row] = {}

    def add_row(self, operation: Operation) -> None:
        self._rows[operation.results[0]] = dict(self._terms(operation))

    def multiply_out(self, result: Value) -> int:
        """Defines the value from its row, and gives the number of multiply-adds that takes."""
        row = dict(self._rows[result])
        total = row.pop(None, None)
        for value, coefficient in row.items():
            assert value is not None
            term = self._emit(Op.MUL, coefficient, value)
            total = term if total is None else self._emit(Op.ADD, total, term)
        self.operations[-1] = replace(self.operations[-1], results=(result,))
        return len(row)

    def _terms(self, operation: Operation) -> Iterator[tuple[Value | None, Value]]:
        left, right = self._row(operation.operands[0]), self._row(operation.operands[-1])
        if operation.op is Op.MUL:
            scale, row = (left, right) if list(left) == [None] else (right, left)
            yield from ((key, self._emit(Op.MUL, row[key], scale[None])) for key in row)
            return
        first = {} if operation.op is Op.NEG else left
        for key, coefficient in (first | right).items():
            if key in first and key in right:
                yield key, self._emit(operation.op, first[key], right[key])
            elif key in right and operation.op is not Op.ADD:
                yield key, self._emit(Op.NEG, coefficient)
            else:
                yield key, coefficient

    def _row(self, value: Value) -> _Row:
        if value in self._invariant:
            return {None: value}
        return self._rows.get(value) or {value: self._one}

    def _emit(self, op: Op, *operands: Value) -> Value:
        result = Value(Scalar.REAL)
        self.operations.append(Operation(op, operands, (result,), self._origin))
        return result
