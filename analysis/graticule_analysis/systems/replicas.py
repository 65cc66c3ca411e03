"""Evaluates one system's clauses for every value of their replication indices."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from graticule_analysis.evaluation import run_now
from graticule_analysis.ir.interpreter import Program
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.lowering.emitter import required
from graticule_analysis.lowering.functions import lowerable, region_function
from graticule_analysis.saturation.results import Instance, Saturated
from graticule_language.diagnostics import DiagnosticError
from graticule_language.elaborate.results import Constant
from graticule_language.hypergraph import Region, Rule, Vertex
from graticule_language.modules import declaration_text
from graticule_language.places import Declaration
from graticule_language.prose import listed
from graticule_language.query import Database
from graticule_language.types import INT, Port, Type, scalar_count


@dataclass(frozen=True, slots=True)
class Family:
    """A port or `chan` declaration. A system numbers its own channels from 0, ports first."""

    vertex: Vertex
    type: Port
    first: int

    @property
    def size(self) -> int:
        return math.prod(self.type.shape)


class Replicas:
    def __init__(self, db: Database, system: Declaration, arguments: Sequence[Constant]) -> None:
        self._db = db
        self.body = lowerable(db, Instance(system))
        self.graph = self.body.graph
        self.families: list[Family] = []
        self._bound: dict[Vertex, Constant] = {}
        self._text = declaration_text(db, system)
        self._values: dict[tuple[str, Type], Constant] = {}  # of arguments, by their text
        given, count = iter(arguments), 0
        channels = (vertex for vertex, _ in self.graph.with_rule(Rule.CHANNEL))
        for vertex in (*self.graph.body.parameters, *channels):
            declared = self.graph.edges[vertex].detail.type
            if isinstance(declared, Port):
                self.families.append(Family(vertex, declared, count))
                self._bound[vertex] = Constant(INT, (count,))
                count += self.families[-1].size
            else:
                self._bound[vertex] = Constant(declared, next(given).row)

    def ranges(self, region: Region) -> list[range]:
        return [self.graph.edges[counter].detail.values for counter in region.parameters]

    def evaluate(self, region: Region, types: Sequence[Type]) -> Iterator[list[Constant]]:
        """The region's results for each replica, last index fastest. A port is its number."""
        if region.parameters or not types:
            return self._computed(region, types)
        # A system that is written out has thousands of clauses, but few that need any code.
        results = list(zip(region.results, types, strict=True))
        known = [
            self._port_number(each) or self._values.get(self._key(each, t)) for each, t in results
        ]
        if all(known):
            return iter([list(filter(None, known))])
        (values,) = self._computed(region, types)
        self._values.update((self._key(*each), v) for each, v in zip(results, values, strict=True))
        return iter([values])

    def _key(self, vertex: Vertex, type_: Type) -> tuple[str, Type]:
        return self.graph.edges[vertex].span.of(self._text), type_

    def _port_number(self, vertex: Vertex) -> Constant | None:
        """Of a channel, or of an element that is given by plain numbers within its bounds."""
        edge, port = self.graph.edges[vertex], self.body.raw_types[vertex]
        if not isinstance(port, Port):
            return None
        if edge.rule is not Rule.INDEX:
            return self._bound.get(self.graph.source_of(vertex))
        array, index = self.body.raw_types[edge.sources[0]], self.graph.edges[edge.sources[1]]
        first = self._port_number(edge.sources[0])
        if not first or index.rule is not Rule.NUMBER or not isinstance(array, Port):
            return None
        number = first.row[0] + int(index.detail.value) * math.prod(port.shape)
        return Constant(INT, (number,)) if 0 <= index.detail.value < array.shape[0] else None

    def _alone(self, region: Region) -> Saturated:
        """The body with only this clause in it, so that lowering it looks at no other."""
        vertices = sorted(set(self._within(region)))
        edges = {vertex: self.graph.edges[vertex] for vertex in vertices}
        return replace(self.body, graph=replace(self.graph, edges=edges))

    def _within(self, region: Region) -> Iterator[Vertex]:
        yield from region.parameters
        for vertex in region.edges:
            yield from (vertex, *self.graph.edges[vertex].sources)
            for inner in self.graph.edges[vertex].regions:
                yield from self._within(inner)

    def _computed(self, region: Region, types: Sequence[Type]) -> Iterator[list[Constant]]:
        replicas = product(*self.ranges(region))
        if not types:
            yield from ([] for _ in replicas)
            return
        structured = region_function(
            self._db, self._alone(region), region, types, self._bound, self.body.reals
        )
        function = required(scalarize(self._db, structured, False))
        program, sizes = Program(function), list(map(scalar_count, types))
        for indices in replicas:
            self._db.checkpoint()
            try:
                row = iter(run_now(function, program, [(index,) for index in indices]))
            except DiagnosticError as error:
                names = (self.graph.edges[counter].detail.name for counter in region.parameters)
                where = listed(
                    f"{name} = {index}" for name, index in zip(names, indices, strict=True)
                )
                message = error.diagnostic.message + (where and f", when {where}")
                raise DiagnosticError(replace(error.diagnostic, message=message)) from None
            yield [Constant(t, tuple(islice(row, n))) for t, n in zip(types, sizes, strict=True)]
