"""Turns a system's hypergraph into a network, unrolling replication and inlining nested systems."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from graticule_analysis.lowering.emitter import Unlowerable, attempt
from graticule_analysis.lowering.functions import element_names, structured_kernel
from graticule_analysis.systems import barriers
from graticule_analysis.systems.network import (
    Barrier,
    BoundKernel,
    Channel,
    Connection,
    Group,
    Network,
    Pin,
    Process,
    Region,
)
from graticule_analysis.systems.replicas import Family, Replicas
from graticule_analysis.systems.sizes import census
from graticule_language import hypergraph, limits
from graticule_language.chips.interconnects import Link
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Constant, Generic, Header
from graticule_language.hypergraph import ChannelFamily, Edge, Parameter, Rule, Vertex
from graticule_language.modules import keyword
from graticule_language.places import Declaration, Place
from graticule_language.query import Database, query
from graticule_language.types import INT, UNKNOWN, Port, is_known


def network(db: Database, system: Declaration) -> Network | None:
    found = flattened(db, system)
    return found if isinstance(found, Network) else None


@query
def flattened(db: Database, system: Declaration) -> Network | Diagnostic | None:
    """None if errors elsewhere prevent it, or if the system has parameters besides its ports."""
    if not all(isinstance(each.type, Port) for each in _parameters(db, system)):
        return None
    return attempt(lambda: _Flattening(db, system).network())


@query
def _has_code(db: Database, kernel: BoundKernel) -> bool:
    """A query of its own, so that editing a kernel's body does not flatten its systems again."""
    return structured_kernel(db, kernel) is not None


@query
def _has_loop(db: Database, kernel: Declaration) -> bool:
    return any(elaborate(db, kernel).graph.with_rule(Rule.LOOP))


class _Route(NamedTuple):
    """What a port or channel of the system being inlined stands for."""

    channel: int
    through: str | None = None


class _Site(NamedTuple):
    """Where the nodes of the system being inlined are, unless they say otherwise."""

    chip: Declaration | None = None
    place: Place | None = None  # in the outermost system


class _Flattening:
    def __init__(self, db: Database, system: Declaration) -> None:
        self.db = db
        self.system = system
        self.channels: list[Channel] = []
        self.processes: list[Process] = []
        self.groups: list[Group] = []
        self.pins: list[Pin] = []
        self._inner_ports: list[tuple[int, Parameter]] = []
        self._kernels: dict[BoundKernel, BoundKernel] = {}  # so that equal ones are identical
        self.barriers: list[Barrier] = []
        self._node_chips: dict[Declaration, Place] = {}
        self._links: dict[Link, None] = {}

    def network(self) -> Network:
        source = elaborate(self.db, self.system)
        place = Place(self.system, source.name)
        nodes, channels = census(self.db, self.system)
        channels += sum(
            math.prod(each.type.shape)
            for each in _parameters(self.db, self.system)
            if isinstance(each.type, Port)
        )
        for count, what, most in (
            (nodes - 1, "nodes", limits.SYSTEM_NODES),
            (channels, "channels", limits.SYSTEM_CHANNELS),
        ):
            if count > most:
                message = f"this system has {count:,} {what}, and the limit is {most:,}"
                raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, place))
        self._inline(self.system, "", None, (), _Site())
        for number, barrier in enumerate(self.barriers):
            self._require_loops(barrier)
            barriers.connect(number, barrier, self.processes, self.channels)
        if not all(
            _has_code(self.db, each) for each in dict.fromkeys(p.kernel for p in self.processes)
        ):
            raise Unlowerable
        chips = tuple((found, at) for name, at in source.chips if (found := chip(self.db, name)))
        node_chips = []
        for name, at in self._node_chips.items():
            if (own := chip(self.db, name)) is None:
                raise Unlowerable
            node_chips.append((own, at))
        return Network(
            place,
            tuple(self.channels),
            tuple(self.processes),
            tuple(self.groups),
            tuple(self.pins),
            chips,
            tuple(self.barriers),
            tuple(node_chips),
            tuple(self._links),
            tuple(self._inner_ports),
        )

    def _require_loops(self, barrier: Barrier) -> None:
        for process in (self.processes[member] for member in barrier.members):
            kernel = process.kernel.declaration
            if not _has_loop(self.db, kernel):
                message = (
                    f"`{process.name}` cannot wait at a barrier, as `{kernel.name}` has no `loop`"
                )
                hint = "the members of a barrier start each pass of their `loop` together"
                raise DiagnosticError(
                    Diagnostic(Code.TYPE_MISMATCH, message, barrier.place, hint=hint)
                )

    def _inline(
        self,
        system: Declaration,
        prefix: str,
        ports: Sequence[_Route] | None,
        arguments: Sequence[Constant],
        site: _Site,
    ) -> None:
        """A nested system's `ports` are the channels of the system around it."""
        self.db.checkpoint()
        replicas = Replicas(self.db, system, arguments)
        graph = replicas.graph
        channels = list(ports or ())
        self._links |= dict.fromkeys(elaborate(self.db, system).links)
        for family in replicas.families:
            if ports is None or family.type.direction is None:
                channels += map(_Route, self._declare(replicas, family, prefix))
                continue
            port = graph.edges[family.vertex].detail
            routes = channels[family.first : family.first + family.size]
            self._inner_ports += ((each.channel, port) for each in routes)
            if port.broadcast:
                for local in range(family.first, family.first + family.size):
                    channel, through = channels[local]
                    channels[local] = _Route(channel, through or f"{prefix}{port.name}#{local}")
        nodes = {
            vertex: self._instantiate(replicas, vertex, prefix, channels, site)
            for vertex, _ in graph.with_rule(Rule.NODE)
        }
        for vertex, edge in graph.with_rule(Rule.COLOCATE):
            members = _all_members(replicas, nodes, edge)
            how, region_place = edge.detail, Place(system, edge.detail.region_span)
            self.groups.append(
                Group(members, Region(how.region), how.size, graph.place(vertex), region_place)
            )
        for vertex, edge in graph.with_rule(Rule.BARRIER):
            if members := _all_members(replicas, nodes, edge):
                self.barriers.append(Barrier(members, graph.place(vertex)))
        chips = tuple(name for name, _ in elaborate(self.db, system).chips)
        for vertex, edge in graph.with_rule(Rule.PIN):
            for (column, row), processes in _members(
                replicas, nodes, edge.sources[0], edge.regions[0], 2
            ):
                for each in processes:
                    own = self.processes[each].chip
                    # A nested system's pins were written for the chips that it names.
                    bound = (own,) if own and (ports is None or not chips) else chips
                    self.pins.append(Pin(each, column, row, bound, graph.place(vertex)))

    def _declare(self, replicas: Replicas, family: Family, prefix: str) -> range:
        detail = replicas.graph.edges[family.vertex].detail
        port, place = family.type, replicas.graph.place(family.vertex)
        depth, depth_place = 0, place
        if isinstance(detail, ChannelFamily):
            depth = detail.depth
            depth_place = Place(place.declaration, detail.depth_span)
        first, name = len(self.channels), prefix + detail.name
        self.channels += [
            Channel(
                each,
                name,
                port.shape,
                port.token,
                port.direction,
                depth,
                detail.broadcast,
                place,
                depth_place,
            )
            for each in element_names(name, list(map(range, port.shape)))
        ]
        return range(first, len(self.channels))

    def _instantiate(
        self,
        replicas: Replicas,
        vertex: Vertex,
        prefix: str,
        channels: Sequence[_Route],
        around: _Site,
    ) -> dict[tuple[int, ...], range]:
        """The processes of each replica, by its indices."""
        edge = replicas.graph.edges[vertex]
        instance, (region,) = replicas.body.calls[vertex].instance, edge.regions
        callee = instance.declaration
        own, named_at = edge.detail.chip or (around.chip, replicas.graph.place(vertex))
        site = _Site(own, around.place or named_at)
        parameters = _parameters(self.db, callee, instance.generics)
        types = [
            INT if isinstance(each.type, Port) else each.type or UNKNOWN for each in parameters
        ]
        if not all(is_known(each.type or UNKNOWN) for each in parameters):
            raise Unlowerable
        ranges = replicas.ranges(region)
        names = element_names(prefix + edge.detail.name, ranges)
        made = {}
        for indices, name, values in zip(
            product(*ranges), names, replicas.evaluate(region, types), strict=True
        ):
            first = len(self.processes)
            wired = list(_wiring(replicas, edge, parameters, values, channels))
            connections = tuple(each for group in wired for each in group)
            arguments = [
                v for v, p in zip(values, parameters, strict=True) if not isinstance(p.type, Port)
            ]
            if keyword(self.db, callee) == "system":
                routes = [_Route(each.channel, each.through) for each in connections]
                self._inline(callee, f"{name}.", routes, arguments, site)
            else:
                tokens = tuple(self.channels[group[0].channel].token for group in wired)
                kernel = BoundKernel(callee, tokens, tuple(arguments), instance.generics)
                kernel = self._kernels.setdefault(kernel, kernel)
                self.processes.append(
                    Process(name, kernel, connections, replicas.graph.place(vertex), own)
                )
                if own:
                    self._node_chips.setdefault(own, around.place or named_at)
            made[indices] = range(first, len(self.processes))
        return made


def _wiring(
    replicas: Replicas,
    node: Edge,
    parameters: Sequence[Parameter],
    values: Sequence[Constant],
    channels: Sequence[_Route],
) -> Iterator[list[Connection]]:
    """The connections of each port parameter."""
    for source, parameter, value in zip(node.sources, parameters, values, strict=True):
        port = parameter.type
        if isinstance(port, Port) and port.direction:
            names = element_names(parameter.name, list(map(range, port.shape)))
            place = replicas.graph.place(source)
            yield [
                Connection(name, port.direction, channels[at].channel, place, channels[at].through)
                for at, name in enumerate(names, start=int(value.row[0]))
            ]


def _all_members(
    replicas: Replicas, nodes: dict[Vertex, dict[tuple[int, ...], range]], clause: Edge
) -> tuple[int, ...]:
    members = (
        process
        for source, region in zip(clause.sources, clause.regions, strict=True)
        for _, processes in _members(replicas, nodes, source, region, 0)
        for process in processes
    )
    return tuple(dict.fromkeys(members))


def _members(
    replicas: Replicas,
    nodes: dict[Vertex, dict[tuple[int, ...], range]],
    source: Vertex,
    region: hypergraph.Region,
    leading: int,
) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """For each replica of a clause, its `leading` numbers and the processes that it speaks of."""
    node = replicas.graph.source_of(source)
    ranges = replicas.ranges(replicas.graph.edges[node].regions[0])
    for values in replicas.evaluate(region, [INT] * len(region.results)):
        numbers = tuple(int(value.row[0]) for value in values)
        indices = numbers[leading:]
        if any(index not in valid for index, valid in zip(indices, ranges, strict=False)):
            name = replicas.graph.edges[node].detail.name + "".join(f"[{i}]" for i in indices)
            place = replicas.graph.place(source)
            raise DiagnosticError(
                Diagnostic(Code.UNKNOWN_NAME, f"there is no node `{name}`", place)
            )
        rests = product(*ranges[len(indices) :])
        yield numbers[:leading], [each for rest in rests for each in nodes[node][(*indices, *rest)]]


def _parameters(
    db: Database, declaration: Declaration, generics: tuple[Generic, ...] = ()
) -> tuple[Parameter, ...]:
    header = definition(db, declaration, generics)
    return header.parameters if isinstance(header, Header) else ()
