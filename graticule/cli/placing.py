"""`graticule place`: puts a bare task graph on a topology, one task a node."""

import math
import re
from argparse import Namespace
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graticule.cli.console import CallError, Status, note, say
from graticule.cli.project import Project, say_json
from graticule.cli.task_graphs import TaskGraph
from graticule_backends.arrays import Ints, Reals
from graticule_backends.errors import FlagError
from graticule_backends.placement import fabrics, search
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

if TYPE_CHECKING:
    from graticule_language.chips import Chip, Grid
    from graticule_language.chips.fabric import Fabric

# The usual topologies are read here: loading the language takes a good part of a short search.
_RECTANGLE = re.compile(r" *(grid|torus)\( *([1-9][0-9]{0,2}) *, *([1-9][0-9]{0,2}) *\) *")
_HILBERT = re.compile(r" *hilbert\( *([1-9]) *\) *")
_PREFIX = "chip placed_on { topology = "
_SPARE_SECONDS, _SPARE_SHARE = 0.25, 0.03  # to start Python, and to print and exit
_WHOLLY_SEARCHED = 32  # tasks
_ROOM = 4  # times the rows or columns that the tasks need
_FEWEST_SEARCHED, _NODES_A_TASK = 2_048, 8  # a larger table takes longer than the search


@dataclass(frozen=True, slots=True)
class _Nodes:
    hops: search.Lattice | search.Table
    addresses: Ints
    slots: Ints | int = 1
    hierarchy: Ints | None = None
    # If these are only some of a chip's nodes: all its links, and which nodes these are.
    whole: tuple[search.Graph, Ints] | None = None

    def hops_between(self, sources: Ints, targets: Ints) -> Reals:
        """A route may leave the nodes that were searched."""
        if self.whole is None:
            return self.hops.between(sources, targets)
        (links, numbers), hops = self.whole, np.empty(len(sources))
        for source in np.unique(sources):
            (lengths,) = links.lengths_from(numbers[[source]])
            hops[sources == source] = lengths[numbers[targets[sources == source]]]
        return hops


def place_graph(project: Project, arguments: Namespace) -> Status:
    deadline = None
    if arguments.seconds is not None:
        deadline = arguments.started + arguments.seconds * (1 - _SPARE_SHARE) - _SPARE_SECONDS
    topology = _topology(project, arguments.topology)
    graph = TaskGraph(project, arguments.graph)
    if isinstance(topology, search.Lattice):
        room, nodes = len(topology), _corner(topology, min(graph.tasks, len(topology)))
    else:
        nodes = _region(topology.fabric, graph.tasks)
        room = sum(node.node_class.slots > 0 for node in topology.fabric.nodes)
    if graph.tasks > room:
        message = f"{counted(graph.tasks, 'task')} need a node each, but the topology has {room:,}"
        graph.refuse(("tasks",), Code.RESOURCE_EXCEEDED, message)
    problem = search.Problem(
        graph.tasks,
        nodes.hops,
        [(edge.source, edge.target) for edge in graph.edges],
        [edge.weight for edge in graph.edges],
        slots=nodes.slots,
        hierarchy=nodes.hierarchy,
    )
    budget = search.Budget(deadline=deadline)
    if not budget.seconds_left:
        note("note: starting up used all of --seconds, which left no time to search")
    result = search.solve(problem, budget)
    if result.nodes is None:
        aim = "placement in which every edge has a route over the topology's links"
        if result.is_proved and nodes.whole is None:
            graph.refuse(("edges",), Code.RESOURCE_EXCEEDED, f"there is no {aim}")
        graph.refuse(("edges",), Code.LIMIT_EXCEEDED, f"the search ended without finding a {aim}")
    _report(project, graph, nodes, result.nodes, result)
    return Status.OK


def _topology(project: Project, topology: str) -> "search.Lattice | Chip":
    if curve := _HILBERT.fullmatch(topology):
        return search.Lattice(2 ** int(curve[1]), 2 ** int(curve[1]))
    if plain := _RECTANGLE.fullmatch(topology):
        form, columns, rows = plain[1], int(plain[2]), int(plain[3])
    else:
        chip, grid = _chip(project, topology)
        if chip.blueprint.form not in ("grid", "torus", "hilbert"):
            return chip
        form, columns, rows = chip.blueprint.form, grid.columns, grid.rows
    return search.Lattice(columns, rows, wraps=(form == "torus", form == "torus"))


def _chip(project: Project, topology: str) -> tuple["Chip", "Grid"]:
    from graticule_ide.entries import find_entry
    from graticule_language.elaborate.chips import chip as declared_chip

    workspace = project.workspace
    file = workspace.open("--topology.grat", f"{_PREFIX}{topology}\n; }}")
    for each in workspace.check(file):
        if each.is_error:
            offset = min(max(each.start - len(_PREFIX), 0), len(topology))
            raise FlagError("--topology", topology, offset, each.message)
    entry = find_entry(workspace, file, "placed_on")
    chip = declared_chip(workspace.db, entry) if entry else None
    if chip is None or chip.grid is None:
        raise CallError(f"--topology {topology!r} has no nodes to place tasks on")
    return chip, chip.grid


def _corner(whole: search.Lattice, tasks: int) -> _Nodes:
    """An empty row or column can be closed up at no cost, so more than one a task is no use.

    Nor is a ring of twice that length, which can be cut at its least crossed link. Beyond the sizes
    that are proved, the corner is smaller, and leaves room only for a long, thin shape.
    """
    side = max(min(tasks, _WHOLLY_SEARCHED), math.ceil(_ROOM * math.sqrt(tasks)), 1)
    length = min(max(side, _ROOM * tasks // min(whole.columns, whole.rows)), max(tasks, 1))
    (columns, wraps_across), (rows, wraps_down) = (
        (size, True) if wraps and size < 2 * length else (min(size, length), False)
        for size, wraps in zip((whole.columns, whole.rows), whole.wraps, strict=True)
    )
    lattice = search.Lattice(columns, rows, wraps=(wraps_across, wraps_down))
    return _Nodes(lattice, lattice.cells)


def _region(fabric: "Fabric", tasks: int) -> _Nodes:
    """Of a chip that is far larger than the graph, the nodes nearest to its best linked one."""
    slots, links = fabrics.hosts_of(fabric), fabrics.links_of(fabric)
    kept, whole = np.arange(len(slots)), None
    size = min(max(_FEWEST_SEARCHED, _NODES_A_TASK * tasks), search.MOST_TABLE_NODES)
    if len(slots) > size:
        nearest = np.sort(fabrics.from_centre(fabric)[:size])
        if slots[nearest].sum() >= tasks or slots.sum() < tasks:
            kept, whole = nearest, (search.Graph(len(slots), links, np.ones(len(links))), nearest)
            links = np.searchsorted(kept, links[np.isin(links, kept).all(axis=1)])
    if len(kept) > search.MOST_TABLE_NODES:
        raise CallError(
            f"--topology: only {search.MOST_TABLE_NODES:,} linked nodes of such a chip are "
            f"searched, and they have no room for {counted(tasks, 'task')}"
        )
    addresses = np.array([node.address for node in fabric.nodes])[kept]
    hops = search.shortest_paths(len(kept), links, 1, addresses)
    return _Nodes(hops, addresses, slots[kept], fabrics.islands_of(fabric, kept), whole)


def _report(
    project: Project, graph: TaskGraph, nodes: _Nodes, at: Ints, result: search.Result
) -> None:
    edges = [edge for edge in graph.edges if edge.weight]
    hops = nodes.hops_between(
        at[[edge.source for edge in edges]], at[[edge.target for edge in edges]]
    )
    # Summed again here, so that whole weights give an exact whole cost.
    cost = sum(edge.weight * int(count) for edge, count in zip(edges, hops, strict=True))
    bound = cost if result.is_proved else result.lower_bound
    if nodes.whole:  # what the search proved holds only for its own nodes
        bound = sum(edge.weight for edge in edges if edge.source != edge.target)
    if isinstance(cost, int) and isinstance(bound, float):
        bound = math.ceil(bound * (1 - 1e-12))
    placement = nodes.addresses[at].tolist()
    if project.as_json:
        say_json(
            {"placement": placement, "cost": cost, "lower_bound": bound, "optimal": bound == cost}
        )
        return
    verdict = (
        "the least possible" if bound == cost else f"and none can cost less than {bound:,.15g}"
    )
    lines = [f"placed {counted(graph.tasks, 'task')} at a cost of {cost:,.15g}, {verdict}"]
    width = len(str(graph.tasks - 1))
    lines += [f"  {task:>{width}} at ({x}, {y})" for task, (x, y) in enumerate(placement)]
    say("\n".join(lines))
