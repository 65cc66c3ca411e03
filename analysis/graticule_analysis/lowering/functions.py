"""Whole functions, kernels and parts of graphs as structured IR.

Each gives a diagnostic for what cannot be compiled, and None for what has errors of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from graticule_analysis.ir.model import Block, Endpoint, Function, Op, Parameter, Value
from graticule_analysis.lowering import regions
from graticule_analysis.lowering.emitter import Emitter, Unlowerable, attempt
from graticule_analysis.saturation import instances
from graticule_analysis.saturation.results import Instance, Saturated, bare_numbers, settled
from graticule_analysis.systems.barriers import barrier_ports
from graticule_analysis.systems.network import BoundKernel
from graticule_language.diagnostics import Diagnostic
from graticule_language.elaborate.declarations import definition, elaborate, name_place
from graticule_language.elaborate.results import Constant, Header
from graticule_language.hypergraph import Region, Rule, Vertex
from graticule_language.places import Declaration, Place
from graticule_language.prose import indexed
from graticule_language.query import Database, query
from graticule_language.types import BOOL, NOTHING, Direction, Port, Tuple, Type, is_known


@query
def structured(
    db: Database, instance: Instance, reals: frozenset[int]
) -> Function | Diagnostic | None:
    """A function or constant. `reals` are those of its signature's bare numbers that are real."""

    def lower() -> Function:
        body = lowerable(db, instance)
        signature = instances.signature(db, instance)
        if signature is None or not is_known(signature.result):
            raise Unlowerable
        visible = bare_numbers(signature.result, *(p.type for p in signature.parameters if p.type))
        wanted = reals | body.reals & visible if not instance.arguments else reals
        code = Emitter(db, body, body.demands.reals(visible - wanted, wanted))
        name = name_place(db, instance.declaration)
        function = _function(code, name, body.graph.body, [settled(signature.result, code.reals)])
        header = definition(db, instance.declaration)
        return replace(function, external=header.external if isinstance(header, Header) else None)

    return attempt(lower)


@query
def structured_kernel(db: Database, kernel: BoundKernel) -> Function | Diagnostic | None:
    def lower() -> Function:
        body = lowerable(db, Instance(kernel.declaration, (), kernel.generics))
        code = Emitter(db, body, body.reals)
        tokens, arguments = iter(kernel.tokens), iter(kernel.arguments)
        ports: list[Endpoint] = []
        for vertex in body.graph.body.parameters:
            code.vertex, declared = vertex, code.type(vertex)
            if not isinstance(declared, Port):
                code.values[vertex] = code.constant(declared, *next(arguments).row)
                continue
            assert declared.direction is not None
            code.values[vertex] = code.integer(len(ports))
            code.tokens[vertex] = token = code.computable(next(tokens), vertex)
            names = element_names(
                body.graph.edges[vertex].detail.name, list(map(range, declared.shape))
            )
            ports += [Endpoint(name, declared.direction, token) for name in names]
        for name, direction in barrier_ports(kernel.barriers):
            code.barrier_ports.append((len(ports), direction))
            ports.append(Endpoint(name, direction, BOOL))
        return _process(code, ports)

    return attempt(lower)


def structured_test(db: Database, test: Declaration) -> Function | Diagnostic | None:
    """A test is a kernel with an output port for each assertion, in source order."""

    def lower() -> Function:
        body = lowerable(db, Instance(test))
        code = Emitter(db, body, body.reals)
        code.tokens = {vertex: body.solved(type_) for vertex, type_ in body.reported.items()}
        ports = [Endpoint("assertion", Direction.OUT, token) for token in code.tokens.values()]
        return _process(code, ports)

    return attempt(lower)


def region_function(
    db: Database,
    body: Saturated,
    region: Region,
    results: Sequence[Type],
    bound: Mapping[Vertex, Constant],
    reals: frozenset[int],
) -> Function:
    """A region as a function of its parameters. What it reads from around it is `bound`."""
    code = Emitter(db, body, reals)
    for vertex in dict.fromkeys(body.graph.sources_within(region)):
        if vertex in bound:
            code.values[vertex] = code.constant(bound[vertex].type, *bound[vertex].row)
    return _function(code, body.graph.place(region.results[0]), region, results)


def edge_function(db: Database, body: Saturated, vertex: Vertex) -> Function:
    """One edge as a function of its operands, so that its own cost can be counted."""
    graph = body.graph
    code = Emitter(db, body, body.reals)
    lowering = regions.Regions(code)
    inputs: dict[Vertex, Value] = {}
    parameters = []
    for source in body.operands(vertex):
        origin = graph.source_of(source)
        if graph.edges[origin].rule in (Rule.NUMBER, Rule.BLADE, Rule.CONSTANT, Rule.MESH):
            lowering.lower([origin])
            code.values[source] = code.values[origin]
            continue
        if origin not in inputs:
            inputs[origin] = Value(code.type(source))
            parameters.append(Parameter(f"x{len(inputs)}", code.type(source), graph.place(source)))
        code.values[source] = inputs[origin]
    lowering.lower([vertex])
    block = Block(tuple(inputs.values()), tuple(code.operations), (code.values[vertex],))
    name = graph.declaration.name
    return Function(name, graph.place(vertex), tuple(parameters), code.type(vertex), (), block)


def lowerable(db: Database, instance: Instance) -> Saturated:
    body = instances.saturated(db, instance)
    if (
        not elaborate(db, instance.declaration, instance.generics).is_whole
        or not body.is_typed
        or body.needs_types
    ):
        raise Unlowerable
    return body


def element_names(name: str, ranges: Sequence[range]) -> list[str]:
    """`w[0][0]`, `w[0][1]` and so on; with no ranges, just `w`."""
    return [indexed(name, indices) for indices in product(*ranges)]


def _process(code: Emitter, ports: Sequence[Endpoint]) -> Function:
    declaration, body = code.graph.declaration, code.graph.body
    regions.Regions(code).lower(body.edges)
    block = Block((), tuple(code.operations), (code.values[body.results[0]],))
    name = name_place(code.db, declaration)
    return Function(declaration.name, name, (), NOTHING, tuple(ports), block)


def _function(code: Emitter, place: Place, region: Region, results: Sequence[Type]) -> Function:
    parameters = tuple(
        Parameter(code.graph.edges[vertex].detail.name, code.type(vertex), code.graph.place(vertex))
        for vertex in region.parameters
    )
    inputs = tuple(Value(parameter.type) for parameter in parameters)
    code.values.update(zip(region.parameters, inputs, strict=True))
    regions.Regions(code).lower(region.edges)
    outputs = list(map(code.converted, region.results, results))
    type_ = results[0] if len(results) == 1 else Tuple(tuple(results))
    output = outputs[0] if len(results) == 1 else code.emit(Op.PACK, type_, *outputs)
    block = Block(inputs, tuple(code.operations), (output,))
    return Function(place.declaration.name, place, parameters, type_, (), block)
