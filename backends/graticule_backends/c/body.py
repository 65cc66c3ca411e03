"""Writes a scalar body as C statements. A value that is used once goes into the expression that
uses it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from graticule_analysis.ir.dataflow import definitions
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.intervals import ANY_INT, Interval, ordered
from graticule_analysis.ir.model import (
    Block,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
    kind_of,
    scalar_of,
)
from graticule_backends.c.expressions import COMPARISONS, Binding, Dialect, Expression, negation
from graticule_backends.c.memory import Memory, write_table
from graticule_backends.c.names import Names
from graticule_backends.c.text import Lines
from graticule_backends.c.usage import Usage
from graticule_backends.soft import quires
from graticule_language.types import Scalar

# In characters. It also keeps within the nesting that C99 requires a compiler to accept.
_LONGEST_EXPRESSION = 180


class BodyWriter(ABC):
    """A subclass says where variables and buffers live, and what a failed check does."""

    def __init__(self, body: Block, dialect: Dialect, names: Names) -> None:
        self.dialect = dialect
        self.names = names
        self.usage = Usage(body)
        self.lines = Lines(depth=1)
        self.tables = Lines(depth=1)
        self.buffers: dict[Value, Memory] = {}
        self.values: dict[Value, Expression] = {}
        self._pending: dict[Value, Expression] = {}  # waiting for their one use
        self._makers = definitions(body.operations)
        self._narrowed: dict[Value, Interval] = {}

    def variable(
        self, name: str, values: Sequence[Value], initial: str | None, is_const: bool = False
    ) -> str:
        """Declares a variable that holds each of the values in turn, and gives its spelling."""
        declared = f"{'const ' if is_const else ''}{self.c_type(values[0])} {name}"
        self.lines.add(f"{declared};" if initial is None else f"{declared} = {initial};")
        return name

    def counter(self, name: str, index: Value) -> tuple[str, str]:
        """How a loop's index is declared in its `for`, and how it is spelt after that."""
        return f"int32_t {name}", name

    @abstractmethod
    def allocate(self, name: str, buffer: Value) -> Memory: ...

    @abstractmethod
    def check(self, operation: Operation, failed: str) -> None:
        """Writes what happens if the condition `failed` holds."""

    def explain(self, check: Operation) -> None:
        self.lines.remark(f"Fails if {check.attribute}.")

    def c_type(self, value: Value) -> str:
        return self.dialect.cells.in_register(kind_of(value)).value

    def block(self, block: Block) -> list[Expression]:
        """Gives the block's results, which must be used before anything else is written."""
        with self._scope():
            for operation in block.operations:
                self.operation(operation)
            return self.take(block.results)

    def operation(self, operation: Operation) -> None:
        match operation.op:
            case Op.CONSTANT if isinstance(operation.results[0].type, Quire):
                pass  # each use starts a quire of its own
            case Op.CONSTANT:
                (result,) = operation.results
                self.values[result] = self.dialect.constant(operation.attribute, scalar_of(result))
            case Op.TABLE:
                (result,), name = operation.results, self.names.numbered("table")
                self.buffers[result] = write_table(
                    self.tables, name, buffer_of(result), operation.attribute, self.dialect
                )
            case Op.ALLOCATE:
                (result,) = operation.results
                self.buffers[result] = self.allocate(self.names.numbered("array"), result)
            case Op.LOAD:
                self.load(operation)
            case Op.STORE:
                self.store(operation)
            case Op.CHECK:
                (condition,) = self.take(operation.operands)
                self.check(operation, negation(condition).text)
                self._assume(operation.operands[0])
            case Op.IF:
                self._branch(operation)
            case Op.FOR:
                self._count(operation)
            case _:
                self.compute(operation)

    def take(self, values: Sequence[Value]) -> list[Expression]:
        found = list(map(self._expression, values))
        return [
            replace(expression, bounds=self._narrowed[value])
            if value in self._narrowed
            else expression
            for value, expression in zip(values, found, strict=True)
        ]

    def named(self, value: Value, expression: Expression, name: str = "") -> Expression:
        name = name or self.names.numbered("t")
        spelling = self.variable(name, [value], expression.text, is_const=True)
        return Expression(spelling, bounds=expression.bounds)

    def carry(
        self, parameters: Sequence[Value], initial: Sequence[Expression], results: Sequence[Value]
    ) -> list[str]:
        """Declares the variables of a loop."""
        spellings = []
        for number, (parameter, first) in enumerate(zip(parameters, initial, strict=True)):
            if isinstance(parameter.type, Quire):
                spellings.append(first.text)
                self.values[parameter] = first
                continue
            held = [parameter, *results[number : number + 1]]
            spellings.append(self.variable(self.names.numbered("v"), held, first.text))
            self.values[parameter] = Expression(spellings[-1], reads=frozenset(spellings[-1:]))
        return spellings

    def turn(self, block: Block, variables: Sequence[str]) -> None:
        """Writes a loop's body. Its variables take their new values as if all at once."""
        triples = zip(variables, block.results, self.block(block), strict=True)
        moves = {name: (value, new) for name, value, new in triples if new.text != name}
        readers = Counter(read for name, (_, new) in moves.items() for read in new.reads - {name})
        while moves:
            free = [name for name in moves if not readers[name]]
            for name in free or [next(name for name in moves if moves[name][1].reads - {name})]:
                value, new = moves.pop(name)
                readers.subtract(new.reads - {name})
                if free:
                    self.lines.add(f"{name} = {new.text};")
                else:
                    moves[name] = value, self.named(value, new)

    def settle(self, operation: Operation) -> None:
        """Gives a variable to each waiting expression that reads what the operation may write."""
        targets = [each.operands[0] for each in operation.walk() if each.op is Op.STORE]
        written = {self.buffers[each].name for each in targets if each in self.buffers}
        for value, expression in list(self._pending.items()) if written else ():
            if expression.reads & written:
                self.values[value] = self.named(value, self._pending.pop(value))

    def _expression(self, value: Value) -> Expression:
        if value in self._pending:
            return self._pending.pop(value)
        if value not in self.values and isinstance(value.type, Quire):
            buffer = self.dialect.cells.quire_buffer(value.type)
            cells = Expression(self.allocate(self.names.numbered("quire"), Value(buffer)).name)
            self.lines.add(f"{self.dialect.call(quires.clearer(buffer.length), cells).text};")
            return cells
        return self.values[value]

    def compute(self, operation: Operation) -> None:
        (result,), operands = operation.results, self.take(operation.operands)
        kind = scalar_of(operation.operands[-1])
        helper = self.dialect.helper_for(operation)
        if helper is None:
            if operation.op in COMPARISONS and kind in (Scalar.INT, Scalar.BOOL):
                operands = self._comparable(operation.operands, operands)
            self.define(result, self.dialect.compute(operation.op, kind, operands))
        elif operation.op is Op.ACCUMULATE:
            self.lines.add(f"{self.dialect.call(helper, *operands).text};")
            self.values[result] = operands[0]
        else:
            self.define(result, self.dialect.call(helper, *operands))

    def define(self, value: Value, expression: Expression) -> None:
        if self.usage.is_used_on_the_spot(value) and len(expression.text) <= _LONGEST_EXPRESSION:
            self._pending[value] = expression
        else:
            self.values[value] = self.named(value, expression)

    def _comparable(self, values: Sequence[Value], sides: Sequence[Expression]) -> list[Expression]:
        """Compilers warn of a comparison that they can decide: one of a masked value, or of equal
        sides, in whatever order their terms are. A name hides that from them."""
        left, right = (
            self.named(value, side) if side.binding is Binding.BITS else side
            for value, side in zip(values, sides, strict=True)
        )
        is_twin = sorted(left.text) == sorted(right.text) and not left.is_constant
        return [self.named(values[0], left) if is_twin else left, right]

    def load(self, operation: Operation) -> None:
        (buffer, cell), (result,) = operation.operands, operation.results
        memory, (index,) = self.buffers[buffer], self.take([cell])
        text = memory.cell(index, scalar_of(result))
        loaded = Expression(text, Binding.CALL, index.reads | {memory.name})
        self.define(result, self.dialect.from_memory(loaded, scalar_of(result)))

    def store(self, operation: Operation) -> None:
        buffer, cell, value = operation.operands
        index, new = self.take([cell, value])
        self.settle(operation)
        stored = self.dialect.to_memory(new, scalar_of(value))
        self.lines.add(f"{self.buffers[buffer].cell(index, scalar_of(value))} = {stored};")

    def _branch(self, operation: Operation) -> None:
        (condition,), (if_true, if_false) = self.take(operation.operands), operation.blocks
        self.settle(operation)
        variables = [
            self.variable(self.names.numbered("t"), [result], None) for result in operation.results
        ]
        with self.lines.braces(f"if ({condition.text})"), self._scope():
            self._assume(operation.operands[0])
            self._assign(variables, self.block(if_true))
        if not self.is_empty(if_false):
            with self.lines.braces("else"):
                self._assign(variables, self.block(if_false))
        self.values.update(zip(operation.results, map(Expression, variables), strict=True))

    def is_empty(self, block: Block) -> bool:
        return not block.operations and not block.results

    def _assign(self, variables: Collection[str], results: Sequence[Expression]) -> None:
        for variable, result in zip(variables, results, strict=True):
            self.lines.add(f"{variable} = {result.text};")

    def _count(self, operation: Operation) -> None:
        (block,), (start, stop, *initial) = operation.blocks, self.take(operation.operands)
        index, *carried = block.parameters
        self.settle(operation)
        if stop.binding is not Binding.NAME and not stop.is_constant:
            stop = self.named(operation.operands[1], stop)
        variables = self.carry(carried, initial, operation.results)
        declared, counter = self.counter(self.names.numbered("i"), index)
        span = Interval(start.bounds.low, stop.bounds.high - 1)
        self.values[index] = Expression(counter, bounds=span if span.low <= span.high else ANY_INT)
        going = f"{counter} < {stop.text}"
        if exit_ := early_exit(operation):
            going += f" && {'!' if exit_.when else ''}{variables[exit_.position]}"
        head = f"for ({declared} = {start.text}; {going}; {counter}++)"
        with self.lines.braces(head):
            self.turn(block, variables)
        self.values.update(zip(operation.results, map(Expression, variables), strict=True))

    @contextmanager
    def _scope(self) -> Iterator[None]:
        """What is learnt of an int's bounds holds only to the end of its block."""
        outer = self._narrowed
        self._narrowed = dict(outer)
        yield
        self._narrowed = outer

    def _assume(self, condition: Value) -> None:
        """Narrows the ints that a true condition bounds, so that they need no wrapping helpers."""
        conditions = [condition]
        for maker in filter(None, map(self._makers.get, conditions)):
            if maker.op is Op.AND:
                conditions += [each for each in maker.operands if each not in conditions]
            elif maker.op in (Op.LESS, Op.LESS_EQUAL) and maker.operands[0].type is Scalar.INT:
                sides = ordered(maker.op, *map(self._bounds, maker.operands))
                self._narrowed.update(zip(maker.operands, sides or (), strict=False))

    def _bounds(self, value: Value) -> Interval:
        known = self.values[value].bounds if value in self.values else ANY_INT
        return self._narrowed.get(value, known)
