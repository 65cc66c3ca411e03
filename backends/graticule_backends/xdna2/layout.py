"""Lays a system out on the array: its cores, object FIFOs, links and routes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from graticule_analysis.checks.colocation.room import leading_to
from graticule_analysis.checks.deadlock import wiring
from graticule_backends.backend import Job, System
from graticule_backends.placement.plan import Plan
from graticule_backends.xdna2.design import Core, Design, End, Fifo, Link, Tile, Walk
from graticule_backends.xdna2.tiles.array import Role, role_of
from graticule_backends.xdna2.tiles.demands import Demands, demands_of
from graticule_backends.xdna2.tiles.search import Fit
from graticule_backends.xdna2.tiles.verdicts import fit_of
from graticule_backends.xdna2.tiles.walks import Junction
from graticule_language.elaborate.policies import policy_of
from graticule_language.policies import Policy, Term

if TYPE_CHECKING:
    from graticule_backends.mesh import Placement


def lay_out(job: Job) -> Design:
    """Raises ProgramError."""
    assert isinstance(job.subject, System)
    demands = demands_of(job)
    fit, network = fit_of(demands, _policy(job)), demands.network
    fifo_at = {end: index for index, ends in enumerate(demands.ends) for end in ends}
    linked = {
        task: junction
        for task, junction in enumerate(demands.junctions)
        if isinstance(junction, Junction) and role_of(fit.tiles[task]) is Role.MEMORY
    }
    cores, links = [], []
    for task, process in enumerate(network.processes):
        fifos = tuple(fifo_at[wiring.End(task, port)] for port in range(len(process.connections)))
        if task in linked:
            links.append(_link(process.name, linked[task], fifos))
        else:
            cores.append(Core(process.name, Tile(*fit.tiles[task]), job.subject.code[task], fifos))
    every = tuple(_fifos(demands, fit, linked))
    return Design(
        network.name, network.place, tuple(cores), every, tuple(links), _plan(demands, fit)
    )


def placement_of(job: Job) -> "Placement":
    """The same layout, as the simulator takes it. Raises ProgramError."""
    from graticule_backends.mesh import Placement
    from graticule_backends.placement.objective import objective_of

    demands, policy = demands_of(job), _policy(job)
    plan = _plan(demands, fit_of(demands, policy))
    objective = objective_of(job.db, demands.network, demands.puzzle.problem, policy)
    terms = objective.terms(plan.tiles, plan.routes)
    routes = dict(zip(wiring.wiring_of(demands.network)[1], plan.routes, strict=True))
    priced = Plan(plan.tiles, plan.routes, terms, objective.cost(terms))
    return Placement(priced, routes, policy, objective, {}, ())


def _policy(job: Job) -> Policy | None:
    return job.policy or policy_of(job.db, job.entry)


def _link(name: str, junction: Junction, fifos: Sequence[int]) -> Link:
    whole, parts = (fifos[junction.whole],), tuple(fifos[port] for port in junction.offsets)
    offsets = tuple(junction.offsets.values()) if parts[1:] else ()
    sources, targets = (parts, whole) if junction.is_join else (whole, parts)
    return Link(name, sources, targets, offsets)


def _fifos(demands: Demands, fit: Fit, linked: dict[int, Junction]) -> Iterator[Fifo]:
    network, flows = demands.network, demands.puzzle.flows
    copies = Counter(each.channel for each in flows)
    depth_at = {
        end: depth
        for ends, mode in zip(demands.ends, fit.modes, strict=True)
        for end, depth in zip(ends, mode.depths, strict=True)
    }
    for index, (flow, ends, mode) in enumerate(zip(flows, demands.ends, fit.modes, strict=True)):
        walks: list[Walk] = [()] * len(ends)
        depths = list(mode.depths)
        for at, end in enumerate(ends):
            if end and (junction := linked.get(end.process)):
                if end.port == junction.whole:
                    walks = [junction.far_walk] * len(ends)
                walks[at] = junction.walks.get(end.port, ())
                depths[at] = depth_at[end._replace(port=junction.whole)]  # whose buffers it uses
        tiles = map(Tile._make, fit.circuits.ends[index])
        producer, *consumers = map(End, tiles, depths, walks, mode.holds)
        channel = network.channels[flow.channel]
        name = channel.name
        if copies[flow.channel] > 1 and (reader := ends[1]):
            process = network.processes[reader.process]
            name += f" to {process.name}.{process.connections[reader.port].port}"
        number, is_shared = flow.channel if None in ends else None, mode.home is not None
        row, route = demands.rows[index], tuple(arc[:2] for arc in fit.circuits.routes[index])
        yield Fifo(name, channel.place, row, producer, tuple(consumers), is_shared, number, route)


def _plan(demands: Demands, fit: Fit) -> Plan:
    """Its routes are those between kernels."""
    routes = tuple(
        leading_to(route, (fit.tiles[task] for task in flow.tasks))
        for flow, route in zip(demands.puzzle.flows, fit.circuits.routes, strict=True)
        if flow.ends[0].task is not None and flow.tasks[1:]
    )
    hops = sum(map(len, routes))
    return Plan(fit.tiles, routes, {Term.HOPS: hops}, hops)
