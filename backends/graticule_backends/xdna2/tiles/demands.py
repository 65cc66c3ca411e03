"""What a system asks of the array, with the names and places that a puzzle leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from graticule_analysis.checks.colocation.problem import Problem, problem_of
from graticule_analysis.checks.deadlock.wiring import End, channel_ends
from graticule_analysis.systems.network import Group, Network, Pin
from graticule_backends.backend import Job, System, refuse
from graticule_backends.xdna2.objects import object_bytes
from graticule_backends.xdna2.tiles.array import Array, Role, array_of
from graticule_backends.xdna2.tiles.feeds import proved_depths
from graticule_backends.xdna2.tiles.footprints import Footprint, Rows, footprint
from graticule_backends.xdna2.tiles.movers import Obstacle, move_of
from graticule_backends.xdna2.tiles.puzzle import Flow, Puzzle, Task, Terminal
from graticule_backends.xdna2.tiles.walks import Junction, junction_of
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.types import Cell

Ends = tuple[End | None, ...]  # the writer first; None for the host


@dataclass(frozen=True, slots=True)
class Demands:
    db: Database
    network: Network
    named_at: Place  # of the chip
    puzzle: Puzzle
    stated: tuple[Group | Pin, ...]  # for each clause
    junctions: Sequence[Junction | Obstacle]  # for each task: what it would be on a memory tile
    footprints: Sequence[Footprint]  # and on a core
    ends: Sequence[Ends]  # for each flow
    rows: Sequence[tuple[Cell, ...]]  # likewise


def demands_of(job: Job) -> Demands:
    """Raises ProgramError."""
    db, system, chip = job.db, job.subject, job.chip
    assert isinstance(system, System) and chip
    network = system.network
    named_at = network.named_at(chip)
    if chip.grid is None:
        hint = "give it a topology such as `array(8, 6)`"
        refuse(named_at, f"`{chip.name}` has no tiles to place a system on", hint)
    array, rows = array_of(db, chip), _rows(job, network)
    wires = list(_wires(db, network))
    junctions = [_junction(job, array, system, at, rows[at]) for at in range(len(rows))]
    footprints = [
        footprint(db, process.kernel, code, own, job.number)
        for process, code, own in zip(network.processes, system.code, rows, strict=True)
    ]

    def terminal(end: End | None) -> Terminal:
        if end is None:
            return Terminal(None)
        own = junctions[end.process]
        parts = len(own.offsets) if isinstance(own, Junction) and own.whole == end.port else 0
        return Terminal(end.process, footprints[end.process].copies[end.port], parts)

    tasks = tuple(
        Task(sum(x.size for x in own.items), *_suits(junction))
        for own, junction in zip(footprints, junctions, strict=True)
    )
    firsts = (next(filter(None, ends)) for *_, ends in wires)
    carried = [rows[each.process][each.port] for each in firsts]
    flows = tuple(
        Flow(channel, depth, object_bytes(row, job.number), tuple(map(terminal, ends)))
        for (channel, depth, ends), row in zip(wires, carried, strict=True)
    )
    problem, stated = problem_of(db, network, chip, is_rated=False)
    puzzle = Puzzle(array, _restricted(problem, array, tasks), tasks, flows)
    ends = [each for *_, each in wires]
    return Demands(db, network, named_at, puzzle, stated, junctions, footprints, ends, carried)


def _suits(junction: Junction | Obstacle) -> tuple[bool, bool]:
    """Whether it can be a link, and whether that is better than a core."""
    return (True, not junction.is_plain) if isinstance(junction, Junction) else (False, False)


def _restricted(problem: Problem, array: Array, tasks: Sequence[Task]) -> Problem:
    """To the groups, the pins and the slots."""
    cores = {array.floor.kind_at(tile) for tile in array.tiles[Role.CORE]}
    pairs = zip(problem.hosts, tasks, strict=True)
    hosts = tuple(own if task.can_link else own & cores for own, task in pairs)
    return replace(problem, sizes=(0,) * len(tasks), hosts=hosts)


def _rows(job: Job, network: Network) -> list[Rows]:
    carried = job.rows()
    return [
        tuple(tuple(carried[each.channel]) for each in process.connections)
        for process in network.processes
    ]


def _wires(db: Database, network: Network) -> Iterator[tuple[int, int, Ends]]:
    """With their channels and depths. An input whose readers may drift apart has one for each."""
    proved = proved_depths(db, network)
    for index, (writers, readers) in enumerate(channel_ends(network)):
        channel = network.channels[index]
        if writers and len({x.process for x in readers}) < len(readers):
            message = f"a kernel reads `{channel.name}` twice, but a tile is one reader of a FIFO"
            refuse(channel.place, message, "receive each value once, and use it twice")
        if writers:
            host = [None] if channel.port or not readers else []
            yield index, channel.depth if readers else 0, (writers[0], *readers, *host)
        elif index in proved:
            yield index, proved[index], (None, *readers)
        else:
            yield from ((index, 0, (None, reader)) for reader in readers)


def _junction(job: Job, array: Array, system: System, task: int, rows: Rows) -> Junction | Obstacle:
    code, network = system.code[task], system.network
    if isinstance(move := move_of(job.db, code), Obstacle):
        return move
    channel = network.processes[task].connections[move.whole].channel
    far = Role.SHIM if network.channels[channel].port else Role.CORE
    far_dimensions = 0 if network.channels[channel].broadcast else array.dimensions(far)
    found = junction_of(move, rows, job.number, array.dimensions(Role.MEMORY), far_dimensions)
    return Obstacle(found, code.place) if isinstance(found, str) else found
