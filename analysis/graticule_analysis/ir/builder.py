"""Builds a scalar body, folding constants and sharing equal operations as it goes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

from graticule_analysis.ir import folds
from graticule_analysis.ir.arithmetic import (
    NumberFormat,
    as_kind,
    computation,
    result_kind,
)
from graticule_analysis.ir.folds import Folded, Meant
from graticule_analysis.ir.identities import simplify
from graticule_analysis.ir.intervals import ANY_INT, Interval, interval_of
from graticule_analysis.ir.liveness import without_dead_code
from graticule_analysis.ir.model import (
    Block,
    Buffer,
    Expansion,
    Kind,
    Op,
    Operation,
    Origin,
    Size,
    Value,
    buffer_of,
    kind_of,
)
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.formats import FLOAT64, Fixed, Integer
from graticule_language.packed import Packed
from graticule_language.types import Cell, Number, Scalar, is_int

_COMMUTATIVE = frozenset(
    (Op.ADD, Op.MUL, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR, Op.EQUAL, Op.NOT_EQUAL, Op.AND, Op.OR)
)
# Storage counts as work too, so that no body can ask for unbounded memory.
_CELLS_PER_OPERATION = 256


@dataclass(eq=False)
class Scope:
    """A block under construction."""

    operations: list[Operation] = field(default_factory=list)
    shared: dict[Hashable, Value] = field(default_factory=dict)
    sizes: dict[Value, Size] = field(default_factory=dict)

    @property
    def has_ended(self) -> bool:
        """Nothing after a LOOP can run, so nothing is added after one."""
        return bool(self.operations) and self.operations[-1].op is Op.LOOP


class Builder:
    """Raises DiagnosticError, at the origin it was made with, once it has done too much work.

    Constants, tables and buffers are put at the top of the body, so every block sees them.
    Constants of the kind `real` are folded in `number`.
    """

    def __init__(self, origin: Origin, number: NumberFormat = FLOAT64) -> None:
        self.number = number
        self.origin = origin  # given to each new operation
        self.work = 0
        self.is_drafting = False  # whether what is being built will be differentiated
        self.sizes: dict[Value, Size] = {}
        self.expansions: dict[Hashable, Expansion] = {}  # the first of each problem
        self._place = origin.place
        self._parameters: list[Value] = []
        self._statics = Scope()
        self._scope = Scope()
        self._shared: dict[Hashable, Value] = {}  # by the open scopes
        self._constants: dict[Value, Number] = {}
        self._folds: dict[Value, Folded] = {}
        self._negations: dict[Value, Value] = {}
        self._squares: dict[Value, Value] = {}
        self._intervals: dict[Value, Interval] = {}
        self._read_only: dict[Value, Sequence[Meant] | None] = {}

    def finish(self) -> Block:
        self._keep_sizes(self._scope)
        statics = (
            replace(each, origin=folds.origin_of((fold,), each.origin))
            if (fold := self._folds.get(each.results[0]))
            else each
            for each in self._statics.operations
        )
        operations = (*statics, *self._scope.operations)
        return without_dead_code(Block(tuple(self._parameters), operations, ()))

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > limits.EMITTED_OPERATIONS:
            self.expect(0)

    def expect(self, work: int) -> None:
        """Refuses now if there is no room for work that is still to come."""
        if self.work + work > limits.EMITTED_OPERATIONS:
            message = (
                f"`{self._place.declaration.name}` needs more than "
                f"{limits.EMITTED_OPERATIONS:,} operations once its calls are inlined"
            )
            hint = "put repeated work in a `for` loop, or split it between several kernels"
            raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, self._place, hint=hint))

    # Constants, and what is known of values.

    def real(self, value: float) -> Value:
        return self.constant(value, Scalar.REAL)

    def integer(self, value: int) -> Value:
        return self.constant(value, Scalar.INT)

    def boolean(self, value: bool) -> Value:
        return self.constant(value, Scalar.BOOL)

    def constant(self, meant: Meant, kind: Kind) -> Value:
        meant = self._held(meant, kind)
        number = folds.number_of(meant)
        # The text tells 0.0 from -0.0, and makes NaN equal to itself.
        key = (kind, repr(number), number == number and number, isinstance(meant, Folded))
        if key not in self._statics.shared:
            value = self._statics.shared[key] = self._static(Op.CONSTANT, kind, number)
            self._constants[value] = number
            if kind is Scalar.INT:
                self._intervals[value] = Interval(int(number), int(number))
        value = self._statics.shared[key]
        if isinstance(meant, Folded) and self._folds.setdefault(value, meant) is not meant:
            self._folds[value] = Folded(number, Op.SELECT, (self._folds[value], meant))
        return value

    def _held(self, meant: Meant, kind: Kind) -> Meant:
        return folds.rounded(meant, as_kind(folds.number_of(meant), kind, self.number))

    def known(self, value: Value) -> Number | None:
        return self._constants.get(value)

    def exact(self, value: Value) -> Number | None:
        """As `known`, unless rounding made it that number."""
        return None if value in self._folds else self._constants.get(value)

    def meant(self, value: Value) -> Meant:
        """Of a constant, for making another from it."""
        return self._folds.get(value) or self._constants[value]

    def limit(self, sizes: Iterable[tuple[Value, Size]]) -> None:
        for value, size in sizes:
            self._scope.sizes.setdefault(self.negated(value) or value, size)

    def _keep_sizes(self, scope: Scope) -> None:
        """Only of the block's own values: a fact need not hold outside the branch that has it."""
        made = (value for each in scope.operations for value in each.results) if scope.sizes else ()
        self.sizes.update((value, scope.sizes[value]) for value in made if value in scope.sizes)

    def negated(self, value: Value) -> Value | None:
        """The value of which this one is the NEG or the NOT."""
        return self._negations.get(value)

    def interval(self, value: Value) -> Interval:
        if isinstance(value.type, Integer):
            return Interval(value.type.lowest, value.type.highest)
        return self._intervals.get(value, ANY_INT)

    # Arithmetic.

    def emit(self, op: Op, *operands: Value, kind: Kind | None = None) -> Value:
        """One of `arithmetic.ARITHMETIC`. `kind` is the result's, where it is not implied."""
        self.spend(1)
        if op is Op.ACCUMULATE:  # never shared, as a quire is used once
            result = Value(operands[0].type)
            self.append(op, operands, (result,))
            return result
        last = kind_of(operands[-1])
        kind = kind or result_kind(op, last)
        numbers = [self._constants.get(operand) for operand in operands]
        if None not in numbers:
            number = computation(op, last, self.number, kind)(*numbers)
            return self.constant(folds.folded(op, list(map(self.meant, operands)), number), kind)
        is_square = op is Op.MUL and operands[0] is operands[1]
        if is_square and self.is_drafting and operands[0] in self._squares:
            return self._squares[operands[0]]
        if op in _COMMUTATIVE and numbers[0] is not None:
            operands = operands[::-1]
        key = (op, kind, frozenset(operands) if op in _COMMUTATIVE else operands)
        found = self._shared.get(key) or simplify(self, op, operands, kind)
        if found is not None:
            return found
        result = Value(kind)
        if op is Op.NOT or (op is Op.NEG and not isinstance(kind, Fixed)):  # which saturates
            self._negations[result] = operands[0]
        if kind is Scalar.INT and is_int(last):
            bounds = interval_of(op, [self.interval(operand) for operand in operands[-2:]])
            if bounds.low == bounds.high:
                return self.integer(bounds.low)
            self._intervals[result] = bounds
        self.append(op, operands, (result,))
        return self._share(key, result)

    def cast(self, value: Value, kind: Kind) -> Value:
        """As the nearest real of that kind, or as an int: a real is floored, and an int wraps."""
        if value.type == kind:
            return value
        if is_int(value.type) == is_int(kind):
            return self.emit(Op.CAST, value, kind=kind)
        return self.emit(Op.FLOOR if is_int(kind) else Op.TO_REAL, value, kind=kind)

    def held(self, value: Value) -> Value:
        """For a choice of method, such as a scale, that no derivative should depend on."""
        if not self.is_drafting or value in self._constants:
            return value
        result = Value(value.type)
        self.append(Op.HOLD, (value,), (result,))
        return result

    def length(self, square: Value) -> Value:
        """A root whose square a derivative takes to be that value, which is smooth at zero."""
        root = self.emit(Op.SQRT, square)
        if self.is_drafting and root not in self._constants:
            self._squares[root] = square
        return root

    def check(self, condition: Value, message: str) -> None:
        """Stops the run, at the current origin, unless the condition holds."""
        key = (Op.CHECK, condition)
        if self.known(condition) is not True and key not in self._shared:
            self.append(Op.CHECK, (condition,), (), message)
            self._share(key, condition)

    # Buffers and ports.

    def parameter(self, buffer: Buffer, read_only: bool) -> Value:
        value = Value(buffer)
        self._parameters.append(value)
        if read_only:
            self._read_only[value] = None
        return value

    def allocate(self, pattern: Sequence[Cell], length: int) -> Value:
        self.spend(1 + length // _CELLS_PER_OPERATION)
        return self._static(Op.ALLOCATE, Buffer(tuple(pattern), length), None)

    def table(self, pattern: Sequence[Cell], contents: Sequence[Meant]) -> Value:
        self.spend(1 + len(contents) // _CELLS_PER_OPERATION)
        buffer, cells, origin = Buffer(tuple(pattern), len(contents)), contents, self.origin
        key: tuple[object, ...] = (buffer, cells)
        if not isinstance(cells, Packed):  # which may be long, and is rounded only if it is run
            contents = tuple(map(self._held, contents, cycle(pattern)))
            cells, origin = tuple(map(folds.number_of, contents)), folds.origin_of(contents, origin)
            key = (buffer, repr(cells), tuple(map(folds.identity, contents)))
        if key not in self._statics.shared:
            value = self._statics.shared[key] = Value(buffer)
            self._statics.operations.append(Operation(Op.TABLE, (), (value,), origin, cells))
            self._read_only[value] = contents
        return self._statics.shared[key]

    def is_read_only(self, buffer: Value) -> bool:
        return buffer in self._read_only

    def is_table(self, buffer: Value) -> bool:
        return self._read_only.get(buffer) is not None

    def load(self, buffer: Value, cell: Value, kind: Kind | None = None) -> Value:
        """The cell must be valid. Its kind may be left out if the buffer has only one."""
        self.spend(1)
        kind = kind or buffer_of(buffer).pattern[0]
        contents, position = self._read_only.get(buffer), self.known(cell)
        if contents is not None and position is not None:
            return self.constant(contents[int(position)], kind)
        key = (Op.LOAD, buffer, cell)
        if key in self._shared:
            return self._shared[key]
        result = Value(kind)
        self.append(Op.LOAD, (buffer, cell), (result,))
        return self._share(key, result) if self.is_read_only(buffer) else result

    def store(self, buffer: Value, cell: Value, value: Value) -> None:
        self.spend(1)
        self.append(Op.STORE, (buffer, cell, value), ())

    def send(self, port: Value, row: Sequence[Value]) -> None:
        self.spend(1)
        self.append(Op.SEND, (port, *row), ())

    def receive(self, port: Value, kinds: Sequence[Kind]) -> Sequence[Value]:
        self.spend(1 + len(kinds))
        row = tuple(map(Value, kinds))
        self.append(Op.RECV, (port,), row)
        return row

    # Blocks, of which `control` makes branches and loops.

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        """Adds to a block nested in the current one. A scope may be entered again."""
        outer, origin, self._scope = self._scope, self.origin, scope
        self._shared.update(scope.shared)
        try:
            yield
        finally:
            self._scope, self.origin = outer, origin
            for key in scope.shared:
                del self._shared[key]

    @contextmanager
    def drafting(self) -> Iterator[Scope]:
        """Collects operations that are left out of the body, to be differentiated into it."""
        outer, self.is_drafting, scope = self.is_drafting, True, Scope()
        with self.inside(scope):
            yield scope
        self.is_drafting = outer

    def counter(self, indices: Interval) -> Value:
        """The index of a loop."""
        index = Value(Scalar.INT)
        self._intervals[index] = indices
        return index

    def close(self, scope: Scope, parameters: Sequence[Value], results: Sequence[Value]) -> Block:
        self._keep_sizes(scope)
        if scope.has_ended:
            results = [self.constant(0, kind_of(result)) for result in results]
        return Block(tuple(parameters), tuple(scope.operations), tuple(results))

    def append(
        self,
        op: Op,
        operands: tuple[Value, ...],
        results: tuple[Value, ...],
        attribute: Any = None,
        blocks: tuple[Block, ...] = (),
    ) -> None:
        """As it is: neither folded, shared nor counted."""
        if not self._scope.has_ended:
            operation = Operation(op, operands, results, self.origin, attribute, blocks)
            self._scope.operations.append(operation)

    def _static(self, op: Op, type_: Kind | Buffer, attribute: Any) -> Value:
        value = Value(type_)
        self._statics.operations.append(Operation(op, (), (value,), self.origin, attribute))
        return value

    def _share(self, key: Hashable, value: Value) -> Value:
        self._shared[key] = self._scope.shared[key] = value
        return value
