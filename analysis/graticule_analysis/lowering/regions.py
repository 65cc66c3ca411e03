"""Lowers a region edge by edge: names, aggregates, control flow, calls and ports."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from graticule_analysis import evaluation
from graticule_analysis.ir.arithmetic import INT_MAX
from graticule_analysis.ir.model import Block, Op, Operation, Origin, Value, type_of
from graticule_analysis.lowering import arithmetic, derivatives, functions
from graticule_analysis.lowering.borrowing import escaping_reads
from graticule_analysis.lowering.emitter import Emitter, required
from graticule_analysis.saturation.results import Instance
from graticule_language.formats import FLOAT64
from graticule_language.hypergraph import Edge, Region, Rule, Vertex
from graticule_language.imports import EXACT_PREDICATES
from graticule_language.places import Declaration, Place, Span
from graticule_language.types import (
    BOOL,
    INT,
    NOTHING,
    Array,
    Direction,
    Port,
    Quantity,
    Struct,
    Tuple,
    Type,
    leaves,
)
from graticule_language.units.unit import ONE

_SAME_VALUE = frozenset(
    {Rule.READ, Rule.LET, Rule.EXPECT, Rule.ASSUME, Rule.PLUS, Rule.TO_REAL, Rule.GRADE}
)
# The edge that owns the region, or the branch or loop before them, gives these their values.
_BOUND_ELSEWHERE = frozenset({Rule.PARAMETER, Rule.COUNTER, Rule.CARRY, Rule.MERGE, Rule.EXIT})


class Regions:
    def __init__(self, code: Emitter) -> None:
        self.code = code
        self._escaping = escaping_reads(code.body)
        self._joins: dict[Vertex, list[Vertex]] = defaultdict(list)
        for vertex, edge in code.graph.with_rule(Rule.MERGE, Rule.EXIT):
            self._joins[edge.sources[0]].append(vertex)

    def lower(self, vertices: Iterable[Vertex]) -> None:
        code = self.code
        for vertex in vertices:
            code.vertex = vertex
            edge = code.graph.edges[vertex]
            if edge.rule in _BOUND_ELSEWHERE:
                continue
            value = self._edge(edge, code.type(vertex))
            if vertex in self._escaping:
                value = code.emit(Op.COPY, type_of(value), value)
            code.values[vertex] = value

    def _block(self, region: Region, results: Iterable[tuple[Vertex, Type]]) -> Block:
        code = self.code
        parameters = tuple(Value(code.type(vertex)) for vertex in region.parameters)
        code.values.update(zip(region.parameters, parameters, strict=True))
        with code.nested() as operations:
            self.lower(region.edges)
            values = tuple(code.converted(vertex, type_) for vertex, type_ in results)
        return Block(parameters, tuple(operations), values)

    def _edge(self, edge: Edge, result: Type) -> Value:
        code, sources = self.code, edge.sources
        if edge.rule in _SAME_VALUE:
            return code.converted(sources[0], INT if isinstance(result, Port) else result)
        match edge.rule, result:
            case Rule.VARIABLE, _:
                return code.emit(Op.COPY, result, code.converted(sources[0], result))
            case Rule.UPDATE, _:
                return self._update(edge, result)
            case Rule.TUPLE | Rule.STRUCT, Tuple(items) | Struct(items=items):
                return code.emit(Op.PACK, result, *map(code.converted, sources, items))
            case Rule.MESH, Struct(names=names, items=items):
                rows = zip(items, map(edge.detail.row, names), strict=True)
                members = [code.emit(Op.CONSTANT, item, attribute=row) for item, row in rows]
                return code.emit(Op.PACK, result, *members)
            case Rule.ARRAY, Array(element):
                return code.emit(Op.PACK, result, *(code.converted(s, element) for s in sources))
            case Rule.REPEAT, Array(element):
                return code.emit(Op.REPEAT, result, code.converted(sources[0], element))
            case Rule.MAP, Array(element):
                (region,) = edge.regions
                first = code.graph.edges[region.parameters[0]].detail.values.start
                body = self._block(region, [(sources[0], element)])
                return code.emit_many(Op.MAP, [result], (), first, (body,))[0]
            case Rule.INDEX, Port(shape=shape):
                return self._port_element(edge, math.prod(shape))
            case Rule.SOME, Tuple((_, inner)):
                return code.emit(
                    Op.PACK, result, code.constant(BOOL, True), code.converted(sources[0], inner)
                )
            case Rule.NONE, _:
                return code.emit(
                    Op.PACK, result, code.constant(BOOL, False), code.emit(Op.PACK, NOTHING)
                )
            case Rule.ASSERT, _:
                self._report(sources)
                return code.emit(Op.PACK, NOTHING)
            case Rule.FIELD | Rule.ITEM | Rule.INDEX | Rule.UNWRAP, _ if (
                code.vertex in code.body.positions
            ):
                (position,) = code.body.positions[code.vertex]
                if position is None:
                    return code.emit(
                        Op.INDEX, result, code.values[sources[0]], code.index(sources[1])
                    )
                return code.emit(Op.FIELD, result, code.values[sources[0]], attribute=position)
            case Rule.CALL | Rule.CONSTANT | Rule.DERIVATIVE, _:
                return code.convert(self._call(edge), result)
            case Rule.SIDE_OF_PLANE, _:
                return self._side_of_plane(sources)
            case Rule.RECV, _:
                token = self._channel_token(sources[0])
                return code.convert(code.emit(Op.RECV, token, code.values[sources[0]]), result)
            case Rule.SEND | Rule.IF | Rule.FOR | Rule.LOOP, _:
                self._statement(edge)
                return code.emit(Op.PACK, NOTHING)
        return arithmetic.lower(code, edge, result)

    def _report(self, sources: tuple[Vertex, ...]) -> None:
        code = self.code
        token = code.tokens[code.vertex]
        value = code.values[sources[0]]
        if isinstance(token, Tuple):
            value = code.emit(Op.PACK, token, *map(code.converted, sources, token.items))
        code.emit_many(Op.SEND, (), (code.integer(list(code.tokens).index(code.vertex)), value))

    def _statement(self, edge: Edge) -> None:
        code, joins = self.code, self._joins[self.code.vertex]
        types = [code.type(join) for join in joins]
        if edge.rule is Rule.SEND:
            port, value = edge.sources
            declared = code.type(port)
            assert isinstance(declared, Port)
            token = code.convert(code.converted(value, declared.token), self._channel_token(port))
            code.emit_many(Op.SEND, (), (code.values[port], token))
            return
        if edge.rule is Rule.IF:
            blocks = tuple(
                self._block(
                    region, [(code.graph.edges[j].sources[arm], code.type(j)) for j in joins]
                )
                for arm, region in enumerate(edge.regions, start=1)
            )
            results = code.emit_many(Op.IF, types, [code.values[edge.sources[0]]], blocks=blocks)
        else:
            results = self._loop(edge, types)
        code.values.update(zip(joins, results, strict=True))

    def _loop(self, edge: Edge, types: list[Type]) -> tuple[Value, ...]:
        code, (region,) = self.code, edge.regions
        carried = region.parameters[1:] if edge.rule is Rule.FOR else region.parameters
        operands = [code.index(bound) for bound in edge.sources]
        if edge.detail:
            has_next = code.emit(Op.LESS, BOOL, operands[1], code.integer(INT_MAX))
            code.emit_many(Op.CHECK, (), [has_next], f"a range cannot take in {INT_MAX}")
            operands[1] = code.emit(Op.ADD, INT, operands[1], code.integer(1))
        operands += [code.values[code.graph.edges[each].sources[0]] for each in carried]
        body = self._block(region, zip(region.results, map(code.type, carried), strict=True))
        op = Op.FOR if edge.rule is Rule.FOR else Op.LOOP
        if op is Op.LOOP:
            body = replace(body, operations=(*self._barriers(edge.span.start), *body.operations))
        return code.emit_many(op, types, operands, blocks=(body,))

    def _barriers(self, start: int) -> list[Operation]:
        """The waits before each pass of the `loop` whose keyword starts there."""
        code = self.code
        with code.nested() as operations:
            for port, direction in code.barrier_ports:
                if direction is Direction.IN:
                    code.emit(Op.RECV, BOOL, code.integer(port))
                else:
                    code.emit_many(Op.SEND, (), (code.integer(port), code.constant(BOOL, True)))
        origin = Origin(Place(code.graph.declaration, Span(start, start + len("loop"))), BOOL)
        return [replace(each, origin=origin) for each in operations]

    def _update(self, edge: Edge, result: Type) -> Value:
        code = self.code
        old, new, *indices = edge.sources
        path = code.body.positions.get(code.vertex, ())
        written_as_index = (p for p, step in zip(path, edge.detail.path, strict=True) if not step)
        dynamic = [
            code.index(i) for i, p in zip(indices, written_as_index, strict=True) if p is None
        ]
        part = result
        for position in path:
            assert isinstance(part, Array | Tuple | Struct)
            part = part.element if isinstance(part, Array) else part.items[position or 0]
        operands = (code.values[old], code.converted(new, part), *dynamic)
        return code.emit(Op.UPDATE, result, *operands, attribute=path)

    def _call(self, edge: Edge) -> Value:
        code, site = self.code, self.code.body.calls[self.code.vertex]
        reals = frozenset(theirs for theirs, ours in site.numbers if ours in code.reals)
        if edge.rule is Rule.CONSTANT:
            constant = required(
                evaluation.constant_value(code.db, site.instance.declaration, reals)
            )
            return code.constant(constant.type, *constant.row)
        callee = required(functions.structured(code.db, site.instance, reals))
        arguments = map(code.converted, edge.sources, (each.type for each in callee.parameters))
        if edge.rule is Rule.DERIVATIVE:
            return derivatives.lower(code, edge, callee, list(arguments))
        return code.emit(Op.CALL, callee.result, *arguments, attribute=callee)

    def _side_of_plane(self, points: tuple[Vertex, ...]) -> Value:
        """The points keep their unit, since converting them to plain numbers would round."""
        code = self.code
        routine = Instance(Declaration(EXACT_PREDICATES, "side_of_plane"))
        callee = required(functions.structured(code.db, routine, frozenset()))
        parts = (leaf for point in points for leaf in leaves(code.type(point)))
        units = (each.unit for each in parts if isinstance(each, Quantity) and each.unit != ONE)
        type_ = Array(Quantity(next(units, ONE), format=FLOAT64), 3)
        arguments = (code.converted(point, type_) for point in points)
        return code.emit(Op.CALL, INT, *arguments, attribute=callee)

    def _port_element(self, edge: Edge, stride: int) -> Value:
        """Ports are numbered, and the elements of an array of them consecutively."""
        code = self.code
        array = code.type(edge.sources[0])
        assert isinstance(array, Port)
        first, index = code.values[edge.sources[0]], code.index(edge.sources[1])
        message = f"this index is outside the {array.shape[0]} channels of the array"
        for low, high in ((code.integer(0), index), (index, code.integer(array.shape[0] - 1))):
            code.emit_many(Op.CHECK, (), [code.emit(Op.LESS_EQUAL, BOOL, low, high)], message)
        return code.emit(Op.ADD, INT, first, code.emit(Op.MUL, INT, index, code.integer(stride)))

    def _channel_token(self, port: Vertex) -> Type:
        return self.code.tokens[self.code.graph.port_declaration(port)]
