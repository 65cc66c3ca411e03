"""The network as it is routed, with a relay at each tile that passes a channel on."""

from collections import defaultdict
from collections.abc import Sequence

from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.checks.deadlock import wiring_verdict
from graticule_analysis.checks.deadlock.summaries import lapsing_ports
from graticule_analysis.checks.deadlock.wiring import End, Wire, Wiring, wiring_of
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_backends.errors import ProgramError
from graticule_backends.placement.plan import Plan
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.imports import ROUTED_NETWORK
from graticule_language.names import Namespace, declared
from graticule_language.query import Database
from graticule_language.types import INT, Direction

_IN, _OUT = range(2)


def routed_verdict(db: Database, network: Network, plan: Plan) -> dict[str, object]:
    """Raises ProgramError if the routed network deadlocks."""
    wiring = wiring_of(network)[0]
    verdict = wiring_verdict(db, with_relays(db, wiring, plan.tiles, plan.routes))
    if verdict == "deadlock" and wiring_verdict(db, wiring) == "free":
        verdict = "undecided"  # relays only add room, so the two checks disagree
    if verdict == "deadlock":
        message = f"`{network.name}` deadlocks as it is routed"
        raise ProgramError([Diagnostic(Code.DEADLOCK, message, network.place)])
    relays = sum(len({arc.start for arc in route}) - 1 for route in plan.routes if route)
    return {"verdict": verdict, "relays": relays}


def relay_kernel(db: Database) -> BoundKernel:
    declaration = declared(db, ROUTED_NETWORK, Namespace.ITEMS, "relay")
    assert declaration
    return BoundKernel(declaration, (INT, INT), ())


def with_relays(
    db: Database, wiring: Wiring, tiles: Sequence[Tile], routes: Sequence[Route]
) -> Wiring:
    """Each channel has a lane of its own on a link, so no relay serves two.

    On the way to a single reader, each relay is just room for one more value. In a tree, each is a
    kernel. The buffers of links are left out, as is a silent channel's route: a network that is
    free of deadlock stays so with more room.
    """
    relay, kernels, wires = relay_kernel(db), [*wiring.kernels], []

    def add_relay() -> End:
        kernels.append(relay)
        return End(len(kernels) - 1, _IN)

    for wire, route in zip(wiring.wires, routes, strict=True):
        # A relay is taken to be supplied, so on a channel that falls silent it would seem stuck.
        if wire.writer.port in lapsing_ports(db, kernels[wire.writer.process], Direction.OUT):
            wires.append(wire)
            continue
        if len(wire.readers) == 1:
            wires.append(wire._replace(depth=wire.depth + max(len(route) - 1, 0)))
            continue
        readers, onward = defaultdict(list), defaultdict(list)
        for end in wire.readers:
            readers[tiles[end.process]].append(end)
        for arc in route:
            onward[arc.start].append(arc.end)
        pending = [(wire.writer, tiles[wire.writer.process])]
        for index, (sender, tile) in enumerate(pending):
            fed = [] if index else [*readers[tile]]
            fed += (end for following in onward[tile] for end in readers[following])
            relays = {following: add_relay() for following in onward[tile] if onward[following]}
            pending += ((end._replace(port=_OUT), following) for following, end in relays.items())
            if not relays:
                wires.append(Wire(wire.depth, sender, tuple(sorted(fed))))
                continue
            if fed and wire.depth:
                # The readers' buffers are no use to the relays beside them.
                own = add_relay()
                wires.append(Wire(wire.depth, own._replace(port=_OUT), tuple(fed)))
                fed = [own]
            wires.append(Wire(0, sender, (*fed, *relays.values())))
    return Wiring(tuple(kernels), tuple(wires))
