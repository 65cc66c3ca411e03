"""Lays a design out on a chip, under the pins, groups and policy of its system."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graticule_analysis.checks.colocation.problem import Clause, Pinned, problem_of
from graticule_analysis.checks.deadlock import wiring_verdict
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.hardware.floor import floor_of
from graticule_analysis.systems.network import Network
from graticule_backends.backend import fail, refuse
from graticule_backends.errors import ProgramError
from graticule_backends.ga144.design import Design
from graticule_backends.ga144.geometry import BOOT_TILE, COLUMNS, ROWS, neighbours
from graticule_backends.ga144.layout import Arrangement, Board, Problem, arranged
from graticule_backends.ga144.stations import Circuit, Role, nodes_for_room
from graticule_language.chips import Chip, Grid
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Place
from graticule_language.policies import Policy, Spacing
from graticule_language.prose import counted, listed
from graticule_language.query import Database

_PIN_RESOURCE = "pins"
_MOST_FOR_ROOM = 48  # relays, past which depths are cut to what is proved enough


def board_of(db: Database, chip: Chip, place: Place) -> Board:
    """The nodes that a boot stream can reach. Raises ProgramError."""
    floor = floor_of(db, chip)
    if chip.grid != Grid(COLUMNS, ROWS) or floor.kind_at(BOOT_TILE) is None:
        message = f"the only F18A chip that can be built for is the GA144, unlike `{chip.name}`"
        refuse(place, message, f"give it `grid({COLUMNS}, {ROWS})`, with a node at {BOOT_TILE}")
    tiles = sorted(floor.reached(BOOT_TILE))
    numbers = {tile: number for number, tile in enumerate(tiles)}
    linked = (
        tuple(numbers[arc.end] for arc in floor.exits(tile) if arc.end in neighbours(tile))
        for tile in tiles
    )
    pins = (
        numbers[node.address]
        for node in chip.fabric.nodes
        if node.address in numbers and dict(node.node_class.resources).get(_PIN_RESOURCE)
    )
    return Board(tuple(tiles), tuple(linked), tuple(pins))


def placed(
    db: Database, design: Design, network: Network | None, chip: Chip, policy: Policy | None
) -> tuple[Circuit, Arrangement]:
    """Raises ProgramError, with only a warning if no layout was found and none was ruled out."""
    board = board_of(db, chip, design.place)
    clauses, spacings = _bonds(db, design, network, chip, policy) if network else ((), ())

    def attempt(design: Design) -> tuple[Circuit, Arrangement]:
        _check_count(design, board, chip, {Role.KERNEL: len(design.parts)})
        circuit = Circuit(design)
        _check_count(design, board, chip, Counter(each.role for each in circuit.stations))
        _check_pins(circuit, board, chip)
        _check_ports(circuit, board, clauses, network)
        links = tuple((link.start, link.end) for link in circuit.links)
        pins = frozenset(n for n, each in enumerate(circuit.stations) if each.role.has_pin)
        found = arranged(db, Problem(board, len(circuit.stations), links, pins, clauses, spacings))
        if found is None:
            raise ProgramError([_undecided(circuit, chip, policy if spacings else None)])
        return circuit, found

    if network and nodes_for_room(design) > _MOST_FOR_ROOM:
        return attempt(_shallowest(db, design, network))
    try:
        return attempt(design)
    except ProgramError:
        if not network or (shallow := _shallowest(db, design, network)) == design:
            raise
        return attempt(shallow)


def _shallowest(db: Database, design: Design, network: Network) -> Design:
    """With every channel cut to the least power of two, or none, that is proved not to deadlock."""
    wiring, most = wiring_of(network)[0], 0
    while any(wire.depth > most for wire in wiring.wires):
        wires = tuple(wire._replace(depth=min(wire.depth, most)) for wire in wiring.wires)
        if wiring_verdict(db, replace(wiring, wires=wires)) == "free":
            streams = (
                each if each.channel is None else replace(each, depth=min(each.depth, most))
                for each in design.streams
            )
            return replace(design, streams=tuple(streams))
        most = max(2 * most, 1)
    return design


def _bonds(
    db: Database, design: Design, network: Network, chip: Chip, policy: Policy | None
) -> tuple[tuple[Clause, ...], tuple[Spacing, ...]]:
    """Of a policy, the limits apply. Its weights do not: only the number of nodes is made small."""
    problem = problem_of(db, network, chip)[0]
    firsts = {part.process: n for n, part in reversed(list(enumerate(design.parts)))}
    clauses = tuple(
        Pinned(firsts[each.process], each.tile)
        if isinstance(each, Pinned)
        else each._replace(members=tuple(firsts[member] for member in each.members))
        for each in problem.clauses
    )
    if not policy or (policy.locality is None and not policy.thermal_separation):
        return clauses, ()
    from graticule_backends.placement.objective import objective_of
    from graticule_backends.placement.spacing import spacings_of

    spacings = spacings_of(network, objective_of(db, network, problem, policy), policy)
    return clauses, tuple(Spacing(firsts[a], firsts[b], *bounds) for a, b, *bounds in spacings)


def _check_count(design: Design, board: Board, chip: Chip, counts: dict[Role, int]) -> None:
    """Relays for depth are counted before they are made, since they may be millions."""
    counts = {**counts, Role.RELAY: nodes_for_room(design)}
    if sum(counts.values()) <= len(board.tiles):
        return
    shares = listed(counted(count, role) for role, count in counts.items() if count)
    message = (
        f"`{design.name}` needs at least {counted(sum(counts.values()), 'node')} ({shares}), "
        f"but `{chip.name}` has {len(board.tiles)}"
    )
    place, hint = design.place, "use fewer kernels"
    if counts[Role.RELAY] > counts[Role.KERNEL]:
        place = max(design.streams, key=lambda each: each.depth).place
        hint = "each value that a channel can hold takes a relay; keep them in a kernel's array"
    fail(Code.RESOURCE_EXCEEDED, place, message, hint)


def _check_pins(circuit: Circuit, board: Board, chip: Chip) -> None:
    ends = [each for each in circuit.stations if each.role.has_pin]
    if len(ends) > len(board.pins):
        message = (
            f"`{circuit.design.name}` needs {counted(len(ends), 'pin')}, one for each output and "
            f"each reader of an input, but `{chip.name}` has {len(board.pins)}"
        )
        hint = "carry several values in one port, as an array or a tuple"
        place = ends[len(board.pins)].place
        fail(Code.RESOURCE_EXCEEDED, place, message, hint)


def _check_ports(
    circuit: Circuit, board: Board, clauses: Sequence[Clause], network: Network | None
) -> None:
    links = dict(zip(board.tiles, map(len, board.neighbours), strict=True))
    for pin in (each for each in clauses if isinstance(each, Pinned)):
        station, have = circuit.stations[pin.process], links.get(pin.tile, 0)
        if network and len(station.links) > have:
            message = (
                f"`{station.name}` has {counted(len(station.links), 'channel')}, "
                f"but the node at {pin.tile} has {counted(have, 'neighbour')}"
            )
            place = next(each.place for each in network.pins if (each.column, each.row) == pin.tile)
            hint = "pin it away from the edge of the chip"
            fail(Code.COLOCATION_INFEASIBLE, place, message, hint)


def _undecided(circuit: Circuit, chip: Chip, policy: Policy | None) -> Diagnostic:
    design = circuit.design
    message = (
        f"cannot tell whether `{design.name}` fits on `{chip.name}`: no way to lay out its "
        f"{len(circuit.stations)} nodes with routes that do not cross was found within the budget, "
        "and none was ruled out"
    )
    relaxed = f"`{policy.name}`" if policy else "its pins and groups"
    hint = f"use fewer kernels or channels, or relax {relaxed}"
    return Diagnostic.undecided(message, design.place, hint)
