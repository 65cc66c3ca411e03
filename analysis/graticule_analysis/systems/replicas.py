"""Evaluates one system's clauses for every value of their replication indices."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from graticule_analysis.evaluation import run_now
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.lowering.emitter import required
from graticule_analysis.lowering.functions import lowerable, region_function
from graticule_analysis.saturation.results import Instance
from graticule_language.diagnostics import DiagnosticError
from graticule_language.elaborate.results import Constant
from graticule_language.hypergraph import Region, Rule, Vertex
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
        replicas = product(*self.ranges(region))
        if not types:
            yield from ([] for _ in replicas)
            return
        structured = region_function(
            self._db, self.body, region, types, self._bound, self.body.reals
        )
        function = required(scalarize(self._db, structured, False))
        for indices in replicas:
            try:
                row = iter(run_now(function, [(index,) for index in indices]))
            except DiagnosticError as error:
                names = (self.graph.edges[counter].detail.name for counter in region.parameters)
                where = listed(
                    f"{name} = {index}" for name, index in zip(names, indices, strict=True)
                )
                message = error.diagnostic.message + (where and f", when {where}")
                raise DiagnosticError(replace(error.diagnostic, message=message)) from None
            yield [
                Constant(each, tuple(next(row) for _ in range(scalar_count(each))))
                for each in types
            ]
