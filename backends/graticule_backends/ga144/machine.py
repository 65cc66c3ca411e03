"""Simulates the whole chip: nodes that meet at their ports, each with a clock of its own."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from heapq import heappop, heappush

from graticule_analysis.hardware.floor import Tile
from graticule_backends.ga144.geometry import neighbours, node_number, port_towards, wake_port
from graticule_backends.ga144.host import Pin
from graticule_backends.ga144.instructions import DOWN, IO_REGISTER, LEFT, NO_PORT, RIGHT, UP
from graticule_backends.ga144.node import PAUSE, Access, Fault, Node

_PORT_BITS = (RIGHT ^ NO_PORT) | (DOWN ^ NO_PORT) | (LEFT ^ NO_PORT) | (UP ^ NO_PORT)

Watcher = Callable[[Access], None]  # told of each operation at a port, as it begins


@dataclass(eq=False, slots=True)
class Seat:
    """A node on the chip."""

    tile: Tile
    node: Node
    pin: Pin | None
    running: Generator[Access, int, None]
    watcher: Watcher | None
    access: Access = PAUSE  # what it does next, or is asleep in
    is_asleep: bool = False
    slept_ps: int = 0
    charged: int = 0  # of its instructions
    partners: dict[int, tuple["Seat", ...]] = field(default_factory=dict)  # by address
    received: Counter[Tile] = field(default_factory=Counter)  # words, from each neighbour

    @property
    def now(self) -> int:
        return self.node.running_ps + self.slept_ps


class Machine:
    """Port operations happen in order of time. Nodes that are not given never answer."""

    def __init__(
        self,
        nodes: Mapping[Tile, Node],
        pins: Mapping[Tile, Pin],
        watchers: Mapping[Tile, Watcher] | None = None,
    ) -> None:
        watching = watchers or {}
        self.seats = {
            at: Seat(at, node, pins.get(at), node.run(), watching.get(at))
            for at, node in nodes.items()
        }
        self.is_halted = False  # set from outside, to end a run early
        self._due: list[tuple[int, Tile]] = []

    def run(self, spend: Callable[[int], None]) -> None:
        """Until every node sleeps. `spend` is told the instructions. Raises Fault."""
        seats, due = self.seats, self._due
        for seat in seats.values():
            self._resume(seat, None)
        while due and not self.is_halted:
            now, tile = heappop(due)
            seat = seats[tile]
            done = seat.node.instructions
            spend(done - seat.charged)
            seat.charged = done
            if seat.access is PAUSE:
                self._resume(seat, 0)
            else:
                self._meet(seat, now)

    def _resume(self, seat: Seat, answer: int | None) -> None:
        """Runs a node as far as the next thing that another node could see."""
        try:
            access = next(seat.running) if answer is None else seat.running.send(answer)
            while seat.pin and (answer := self._at_pin(seat, seat.pin, access)) is not None:
                access = seat.running.send(answer)
            address = access[0]
            if address not in seat.partners and access is not PAUSE:
                seat.partners[address] = self._partners(seat, address)
        except Fault as fault:
            raise Fault(f"node {node_number(seat.tile):03}: {fault}") from None
        if seat.watcher and access is not PAUSE:
            seat.watcher(access)
        seat.access, seat.is_asleep = access, False
        heappush(self._due, (seat.node.running_ps + seat.slept_ps, seat.tile))

    @staticmethod
    def _at_pin(seat: Seat, pin: Pin, access: Access) -> int | None:
        (address, word), now = access, seat.now
        if address == IO_REGISTER:
            if word is None:
                return pin.read(now)
            pin.write(word, now)
            return 0
        if word is None and address == wake_port(seat.tile) and (woken := pin.woken(now)):
            seat.slept_ps += woken - now
            return 0
        return None

    def _partners(self, seat: Seat, address: int) -> tuple[Seat, ...]:
        if (address ^ NO_PORT) & ~_PORT_BITS:
            raise Fault(f"nothing is simulated at address {address:#x}")
        return tuple(
            self.seats[each]
            for each in neighbours(seat.tile)
            if each in self.seats
            and (port_towards(seat.tile, each) ^ NO_PORT) & (address ^ NO_PORT)
        )

    def _meet(self, seat: Seat, now: int) -> None:
        address, word = seat.access
        ready = [
            other
            for other in seat.partners[address]
            if other.is_asleep
            and (other.access[1] is None) != (word is None)
            and seat in other.partners[other.access[0]]
        ]
        if not ready:
            seat.is_asleep = True
            return
        if word is None and len(ready) > 1:
            raise Fault(f"node {node_number(seat.tile):03}: two nodes write to one read")
        for other in ready:
            other.slept_ps = now - other.node.running_ps
            if word is None:
                word = other.access[1]
                seat.received[other.tile] += 1
            else:
                other.received[seat.tile] += 1
            self._resume(other, word)
        self._resume(seat, word)
