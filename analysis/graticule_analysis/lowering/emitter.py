"""The state of one graph's lowering: the operations so far, and each vertex's value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from graticule_analysis.ir.model import Block, Op, Operation, Origin, Value
from graticule_analysis.lowering import literals
from graticule_analysis.saturation.results import Saturated
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.formats import INT32, WIDEST, Integer, holds, is_computable, working
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.query import Database
from graticule_language.types import (
    INT,
    REAL,
    Array,
    Direction,
    Int,
    Number,
    Quantity,
    Tuple,
    Type,
    has_format,
    holds_array,
    leaves,
)

T = TypeVar("T")


class Unlowerable(Exception):
    """Something that the code depends on has an error, which has been reported where it stands."""


def required(outcome: T | Diagnostic | None) -> T:
    """Queries return their failures; this raises them again, as far as `attempt`."""
    if outcome is None:
        raise Unlowerable
    if isinstance(outcome, Diagnostic):
        raise DiagnosticError(outcome)
    return outcome


def attempt(work: Callable[[], T]) -> T | Diagnostic | None:
    try:
        return work()
    except DiagnosticError as error:
        return error.diagnostic
    except Unlowerable:
        return None


class Emitter:
    def __init__(self, db: Database, body: Saturated, reals: frozenset[int]) -> None:
        self.db = db
        self.body = body
        self.graph = body.graph
        self.reals = reals
        self.values: dict[Vertex, Value] = {}
        self.tokens: dict[Vertex, Type] = {}  # what each port parameter or assertion sends
        self.barrier_ports: list[tuple[int, Direction]] = []  # used at the top of each `loop`
        self.operations: list[Operation] = []
        self.vertex: Vertex = next(iter(body.graph.edges), 0)  # the one being lowered
        self._types: dict[Vertex, Type] = {}

    def type(self, vertex: Vertex) -> Type:
        if vertex not in self._types:
            type_ = self.body.type_of(vertex, self.reals)
            self._types[vertex] = self.computable(type_, vertex)
        return self._types[vertex]

    def computable(self, type_: Type, vertex: Vertex) -> Type:
        for leaf in leaves(type_):
            if isinstance(leaf, Int | Quantity) and leaf.format and not is_computable(leaf.format):
                message = f"this cannot be compiled: no target has `{leaf.format.name}`"
                hint = f"a posit has 8, 16 or 32 bits, and an int or fixed point at most {WIDEST}"
                place = self.graph.place(vertex)
                raise DiagnosticError(
                    Diagnostic(Code.CAPABILITY_MISSING, message, place, hint=hint)
                )
        return type_

    def emit_many(
        self,
        op: Op,
        types: Sequence[Type],
        operands: Sequence[Value],
        attribute: Any = None,
        blocks: tuple[Block, ...] = (),
    ) -> tuple[Value, ...]:
        results = tuple(map(Value, types))
        origin = Origin(self.graph.place(self.vertex), self.type(self.vertex))
        self.operations.append(Operation(op, tuple(operands), results, origin, attribute, blocks))
        return results

    def emit(self, op: Op, type_: Type, *operands: Value, attribute: Any = None) -> Value:
        return self.emit_many(op, [type_], operands, attribute)[0]

    def constant(self, type_: Type, *row: Number) -> Value:
        return self.emit(Op.CONSTANT, type_, attribute=row)

    def integer(self, number: int) -> Value:
        return self.constant(INT, number)

    def convert(self, value: Value, type_: Type) -> Value:
        return value if value.type == type_ else self.emit(Op.CONVERT, type_, value)

    def converted(self, vertex: Vertex, type_: Type) -> Value:
        """A literal goes straight to the unit and format wanted, so that it is rounded once."""
        edge, value = self.graph.edges[vertex], self.values[vertex]
        if value.type == type_:
            return value
        # An operand may be out of sight, or be an array that has since been changed in place.
        if any(
            each not in self.values
            or (holds_array(self.type(each)) and each not in self.graph.constants)
            for each in edge.sources
        ):
            return self.convert(value, type_)
        match edge.rule, type_:
            case Rule.NUMBER, _ if (number := literals.value_as(edge.detail, type_)) is not None:
                return self.constant(type_, number)
            case Rule.ARRAY, Array(element) if has_format(type_):
                return self.emit(
                    Op.PACK, type_, *(self.converted(s, element) for s in edge.sources)
                )
            case Rule.REPEAT, Array(element) if has_format(type_):
                return self.emit(Op.REPEAT, type_, self.converted(edge.sources[0], element))
            case Rule.TUPLE, Tuple(items) if has_format(type_) and len(items) == len(edge.sources):
                return self.emit(Op.PACK, type_, *map(self.converted, edge.sources, items))
            case Rule.FLOOR, Int(Integer() as sized) if not holds(INT32, sized):
                return self.floor(edge.sources[0], type_)
        return self.convert(value, type_)

    def floor(self, vertex: Vertex, type_: Type) -> Value:
        own = self.type(vertex)
        real = Quantity(format=own.format) if isinstance(own, Quantity) else REAL
        return self.emit(Op.FLOOR, type_, self.converted(vertex, real))

    def index(self, vertex: Vertex) -> Value:
        """As an `int`. A wider one is clamped, as wrapping could make an invalid index valid."""
        value, own = self.values[vertex], self.type(vertex)
        if isinstance(own, Int) and own.format and not holds(INT32, own.format):
            wide = Int(working(own.format))
            value = self.convert(value, wide)
            value = self.emit(Op.MIN, wide, value, self.constant(wide, INT32.highest))
            if own.format.signed:
                value = self.emit(Op.MAX, wide, value, self.constant(wide, INT32.lowest))
        return self.convert(value, INT) if has_format(own) else value

    @contextmanager
    def nested(self) -> Iterator[list[Operation]]:
        operations, vertex = self.operations, self.vertex
        self.operations = []
        try:
            yield self.operations
        finally:
            self.operations, self.vertex = operations, vertex
