"""Visits the states of a network whose kernels branch on data, for every outcome of the branches.

Once the outcomes are given the network is a Kahn network, and any fair scheduler finds its knots.
So interleavings need no trying: in each step, every node that can move does.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from graticule_analysis.checks.deadlock.automata import ENDED, Automaton
from graticule_analysis.checks.deadlock.waits import Knot, Wait, knot_among
from graticule_analysis.checks.deadlock.wiring import Wire, links

_MOST_STATES = 4_000
_BUDGET = 400_000  # numbers in all the states that are produced

State = tuple[tuple[int, ...], tuple[int, ...]]
"""Each node's state, and each link's unread values: -1 once an offer at depth 0 has been taken."""


@dataclass(frozen=True, slots=True)
class Exploration:
    automata: tuple[Automaton, ...]
    wires: tuple[Wire, ...]
    states: tuple[State, ...]  # all there are, if there is no knot and the budget was enough
    knot: Knot
    work: int


def explore(
    automata: Sequence[Automaton], wires: Sequence[Wire], checkpoint: Callable[[], None]
) -> Exploration:
    network = _Network(automata, wires)
    size, work = len(automata) + len(network.links), 0
    seen: dict[State, None] = {}
    fills = (0,) * len(network.links)
    # Depth first, so that a deep channel that can fill is soon full.
    pending = [(product(*(automaton.starts for automaton in automata)), fills)]
    knot: Knot = ()
    while pending and not knot and len(seen) <= _MOST_STATES and work <= _BUDGET:
        choices, fills = pending[-1]
        if (nodes := next(choices, None)) is None:
            pending.pop()
            continue
        work += size
        if (nodes, fills) not in seen:
            checkpoint()
            seen[nodes, fills] = None
            ports = [each.ports[state] for each, state in zip(automata, nodes, strict=True)]
            knot = knot_among(list(network.waits(ports, fills)))
            options, later = network.step(nodes, ports, fills)
            pending.append((product(*options), later))
    states = () if pending else tuple(seen)
    return Exploration(tuple(automata), tuple(wires), states, knot, 3 * work)


class _Network:
    def __init__(self, automata: Sequence[Automaton], wires: Sequence[Wire]) -> None:
        self.links = list(links(wires))
        self._automata = automata
        self._depths = [wires[link.wire].depth for link in self.links]

    def waits(self, ports: Sequence[int], fills: Sequence[int]) -> Iterator[Wait]:
        for link, depth, fill in zip(self.links, self._depths, fills, strict=True):
            _, (writer, write_port), (reader, read_port) = link
            is_sending, is_receiving = ports[writer] == write_port, ports[reader] == read_port
            if is_sending and fill >= depth and not is_receiving:
                yield Wait(link, True, ports[reader] == ENDED)
            elif is_receiving and fill + (is_sending and not depth) <= 0 and ports[writer] != ENDED:
                yield Wait(link, False)

    def step(
        self, nodes: Sequence[int], ports: Sequence[int], fills: Sequence[int]
    ) -> tuple[list[tuple[int, ...]], tuple[int, ...]]:
        """The states that each node may be in next, and the links' unread values then."""
        moves = [port >= 0 for port in ports]
        starved = set()
        for link, depth, fill in zip(self.links, self._depths, fills, strict=True):
            _, (writer, write_port), (reader, read_port) = link
            is_sending = ports[writer] == write_port
            if is_sending and fill >= depth:
                moves[writer] = False
            if ports[reader] == read_port and fill + (is_sending and depth == 0) <= 0:
                moves[reader] = False
                if ports[writer] == ENDED:
                    starved.add(reader)
        later = tuple(
            fill
            + (moves[writer] and ports[writer] == write_port)
            - (moves[reader] and ports[reader] == read_port)
            for (_, (writer, write_port), (reader, read_port)), fill in zip(
                self.links, fills, strict=True
            )
        )
        options = [
            automaton.following[state] if moves[node] else (0 if node in starved else state,)
            for node, (automaton, state) in enumerate(zip(self._automata, nodes, strict=True))
        ]
        return options, later
