"""What a kernel asks of the node that hosts it, besides room: operations, formats and pins."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graticule_analysis.code import kernel_code
from graticule_analysis.costs import Pricing, costs_of
from graticule_analysis.ir.model import Function, Op
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_analysis.systems.network import BoundKernel, Network, Process
from graticule_language.chips.fabric import NodeClass, Operation
from graticule_language.chips.numerics import is_int_format, offers
from graticule_language.places import Place
from graticule_language.query import Database, query
from graticule_language.types import Scalar, named_formats

ANY_REAL = "real"  # as a format: a plain `real` takes whichever the node has
BOUNDARY = "boundary"
OPERATIONS = frozenset(map(str, Operation))


class Needs(NamedTuple):
    operations: frozenset[str] = frozenset()
    formats: frozenset[str] = frozenset()  # a plain `int` needs none: every chip gives its results
    boundary: bool = False  # it uses a port of the system

    def lacks(self, node_class: NodeClass, is_boundary: bool) -> list[str]:
        """The operations, the formats and `BOUNDARY`, as far as such a node is without them."""
        missing: list[str] = []
        if node_class.operations is not None:
            missing += sorted(self.operations.difference(node_class.operations))
        if (formats := node_class.formats) is not None:
            has_real = not all(map(is_int_format, formats))
            wanted = self.formats - ({ANY_REAL} if has_real else set())
            missing += sorted(each for each in wanted if not offers(formats, each))
        return missing + [BOUNDARY] * (self.boundary and not is_boundary)


def needs_of(db: Database, network: Network) -> tuple[Needs, ...]:
    by_kernel = {}
    for kernel in dict.fromkeys(process.kernel for process in network.processes):
        used = frozenset(_uses(db, kernel))
        by_kernel[kernel] = used & OPERATIONS, used - OPERATIONS
    return tuple(
        Needs(*by_kernel[process.kernel], _port_place(network, process) is not None)
        for process in network.processes
    )


def place_of_need(db: Database, network: Network, process: Process, need: str) -> Place:
    """The first operation, value or port that has one of the needs that `Needs.lacks` names."""
    if need == BOUNDARY:
        return _port_place(network, process) or process.place
    return _uses(db, process.kernel)[need]


def _port_place(network: Network, process: Process) -> Place | None:
    ports = (each for each in process.connections if network.channels[each.channel].port)
    return next((each.place for each in ports), None)


@query
def _uses(db: Database, kernel: BoundKernel) -> Mapping[str, Place]:
    """A kernel needs a named format to hold a value, but a real one only to compute with it."""
    found: dict[str, Place] = {}
    body = saturated(db, Instance(kernel.declaration, (), kernel.generics))
    for vertex in body.graph.edges:
        for each in named_formats(body.type_of(vertex)):
            found.setdefault(each.word, body.graph.place(vertex))
    code = kernel_code(db, kernel, True)
    if isinstance(code, Function):
        for name, place in computed_needs(code):
            found.setdefault(name, place)
    return found


def computed_needs(code: Function) -> Iterator[tuple[str, Place]]:
    pricing = Pricing(costs_of(None), code)
    for operation in code.body.walk():
        work, origin = str(pricing.work(operation)), operation.origin
        if operation.op is Op.ACCUMULATE:
            yield str(Operation.EXACT), origin.place
        if work in OPERATIONS:
            yield work, origin.place
            named = [each.word for each in named_formats(origin.type)]
            values = (*operation.operands, *operation.results)
            if not named and any(value.type is Scalar.REAL for value in values):
                named = [ANY_REAL]
            yield from ((name, origin.place) for name in named)
