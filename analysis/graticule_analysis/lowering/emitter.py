"""The state of one graph's lowering: the operations so far, and each vertex's value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from graticule_analysis.ir.model import Block, Op, Operation, Origin, Value
from graticule_analysis.saturation.results import Saturated
from graticule_language.diagnostics import Diagnostic, DiagnosticError
from graticule_language.hypergraph import Vertex
from graticule_language.query import Database
from graticule_language.types import INT, Direction, Number, Type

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
        self.tokens: dict[
            Vertex, Type
        ] = {}  # what is sent for each port parameter, or each assertion
        self.barrier_ports: list[tuple[int, Direction]] = []  # used at the top of each `loop`
        self.operations: list[Operation] = []
        self.vertex: Vertex = next(iter(body.graph.edges), 0)  # the one being lowered
        self._types: dict[Vertex, Type] = {}

    def type(self, vertex: Vertex) -> Type:
        if vertex not in self._types:
            self._types[vertex] = self.body.type_of(vertex, self.reals)
        return self._types[vertex]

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
        return self.convert(self.values[vertex], type_)

    @contextmanager
    def nested(self) -> Iterator[list[Operation]]:
        operations, vertex = self.operations, self.vertex
        self.operations = []
        try:
            yield self.operations
        finally:
            self.operations, self.vertex = operations, vertex


def type_of(value: Value) -> Type:
    return cast("Type", value.type)
