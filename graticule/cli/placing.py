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
from graticule_backends.placement import search
from graticule_backends.placement.search.arrays import Ints
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

if TYPE_CHECKING:
    from graticule_language.chips import Chip

# The usual topology is read here, since loading the language takes a good part of a short search.
_PLAIN_GRID = re.compile(r" *grid\( *([1-9][0-9]{0,2}) *, *([1-9][0-9]{0,2}) *\) *")
_PREFIX = "chip placed_on { topology = "
_SPARE_SECONDS, _SPARE_SHARE = 0.25, 0.03  # to start Python, and to print and exit
_WHOLLY_SEARCHED = 32  # tasks
_ROOM = 4  # times the rows or columns that the tasks need


@dataclass(frozen=True, slots=True)
class _Nodes:
    hops: search.Lattice | search.Table
    addresses: Ints
    slots: Ints | int = 1
    hierarchy: Ints | None = None


def place_graph(project: Project, arguments: Namespace) -> Status:
    deadline = None
    if arguments.seconds is not None:
        deadline = arguments.started + arguments.seconds * (1 - _SPARE_SHARE) - _SPARE_SECONDS
    if plain := _PLAIN_GRID.fullmatch(arguments.topology):
        chip, columns, rows = None, int(plain[1]), int(plain[2])
    else:
        chip, columns, rows = _chip(project, arguments.topology)
    graph = TaskGraph(project, arguments.graph)
    if chip is None or chip.is_plain_grid:
        room, nodes = columns * rows, _corner(columns, rows, min(graph.tasks, columns * rows))
    else:
        nodes = _fabric(chip, columns, rows)
        room = sum(node.node_class.slots > 0 for node in chip.fabric.nodes)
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
        if result.is_proved:
            graph.refuse(("edges",), Code.RESOURCE_EXCEEDED, f"there is no {aim}")
        graph.refuse(("edges",), Code.LIMIT_EXCEEDED, f"the search ended without finding a {aim}")
    _report(project, graph, nodes, result.nodes, result)
    return Status.OK


def _chip(project: Project, topology: str) -> tuple["Chip", int, int]:
    """With its columns and rows."""
    from graticule_ide.entries import find_entry
    from graticule_language.elaborate.chips import chip as declared_chip

    workspace = project.workspace
    file = workspace.open("--topology.grat", f"{_PREFIX}{topology}\n; }}")
    for each in workspace.check(file):
        if each.is_error:
            column = min(max(each.start - len(_PREFIX), 0), len(topology)) + 1
            raise CallError(f"--topology {topology!r}, column {column}: {each.message}")
    entry = find_entry(workspace, file, "placed_on")
    chip = declared_chip(workspace.db, entry) if entry else None
    if chip is None or chip.grid is None:
        raise CallError(f"--topology {topology!r} has no nodes to place tasks on")
    return chip, chip.grid.columns, chip.grid.rows


def _corner(columns: int, rows: int, tasks: int) -> _Nodes:
    """An empty row or column can be closed up at no cost, so more than one a task is no use.

    Beyond the sizes that are proved, it is cut further, to leave room only for a long, thin shape.
    """
    side = max(min(tasks, _WHOLLY_SEARCHED), math.ceil(_ROOM * math.sqrt(tasks)), 1)
    length = min(max(side, _ROOM * tasks // min(columns, rows)), max(tasks, 1))
    lattice = search.Lattice(min(columns, length), min(rows, length))
    return _Nodes(lattice, lattice.cells)


def _fabric(chip: "Chip", columns: int, rows: int) -> _Nodes:
    fabric = chip.fabric
    slots = np.array([min(node.node_class.slots, 1) for node in fabric.nodes])
    addresses = np.array([node.address for node in fabric.nodes])
    if chip.blueprint.form == "torus" and chip.blueprint.keeps_its_shape and slots.all():
        lattice = search.Lattice(columns, rows, wraps=(True, True))
        return _Nodes(lattice, lattice.cells)
    if len(addresses) > search.MOST_TABLE_NODES:
        raise CallError(
            f"--topology has {len(addresses):,} nodes; only a grid or torus may have more than "
            f"{search.MOST_TABLE_NODES:,}"
        )
    links = [(node, other) for node, exits in enumerate(fabric.exits) for other, _ in exits]
    hops = search.shortest_paths(len(addresses), links, 1, addresses)
    levels, islands = [], fabric.hierarchy.parts
    while islands:
        levels.append(np.full(len(addresses), -1))
        for label, island in enumerate(islands):
            levels[-1][list(island.nodes)] = label
        islands = tuple(part for island in islands for part in island.parts)
    return _Nodes(hops, addresses, slots, np.array(levels))


def _report(
    project: Project, graph: TaskGraph, nodes: _Nodes, at: Ints, result: search.Result
) -> None:
    edges = [edge for edge in graph.edges if edge.weight]
    hops = nodes.hops.between(
        at[[edge.source for edge in edges]], at[[edge.target for edge in edges]]
    )
    # Summed again here, so that whole weights give an exact whole cost.
    cost = sum(edge.weight * int(count) for edge, count in zip(edges, hops, strict=True))
    bound = cost if result.is_proved else result.lower_bound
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
