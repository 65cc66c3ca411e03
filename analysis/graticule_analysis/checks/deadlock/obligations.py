"""The verdicts that rest on a few nodes, or on a network's shape, as questions for the solver."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from graticule_analysis.checks.deadlock.balance import Imbalance
from graticule_analysis.checks.deadlock.structure import blocks, has_cycle, processes_of
from graticule_analysis.checks.deadlock.waits import Blockage
from graticule_analysis.checks.deadlock.wiring import Link, Wiring
from graticule_analysis.smtlib import declared, integer
from graticule_analysis.solver import DEFAULT_BUDGET, Assertion, Obligation, Proof, Status, prove
from graticule_language.query import Database

# Beyond this size the solver is given a certificate to check, and not a problem to solve.
_LONGEST_SOLVED = 32


class Claim(NamedTuple):
    """The text holds if the solver gives the obligation that status."""

    text: str
    obligation: Obligation
    status: Status

    def proof(self, db: Database) -> Proof | None:
        """None unless the solver confirms it."""
        found = prove(db, "deadlock", self.text, self.obligation)
        return found if found.status is self.status else None


def certificate(declarations: str, formulas: Iterable[str]) -> Obligation:
    """It leaves the solver next to nothing to search for, so the work grows with its length."""
    distinct = dict.fromkeys(formulas)
    budget = DEFAULT_BUDGET + 10 * sum(map(len, distinct))
    return Obligation("QF_LIA", declarations, tuple(map(Assertion, distinct)), budget)


def waiting(wiring: Wiring, blockage: Blockage) -> Obligation:
    """Unsatisfiable if the blocked operations cannot be given times."""
    waits, conditions = blockage.knot, list(_dependence(wiring, blockage))
    if len(waits) > _LONGEST_SOLVED:
        # The times are eliminated: the waits all hold, and they close into a cycle.
        conditions += (
            f"(= {wait.awaited.process} {following.blocked.process})"
            for wait, following in pairwise((*waits, waits[0]))
        )
        return certificate("", [f"(not (and {' '.join(conditions)}))"])
    nodes = sorted({end.process for wait in waits for end in (wait.blocked, wait.awaited)})
    assertions = [Assertion(f"(< next{node} never)") for node in nodes]
    for index, (wait, condition) in enumerate(zip(waits, conditions, strict=True)):
        earlier = "never" if wait.is_abandoned else f"next{wait.awaited.process}"
        formula = f"(=> {condition} (< {earlier} next{wait.blocked.process}))"
        assertions.append(Assertion(formula, f"wait{index}"))
    names = ["never", *(f"next{node}" for node in nodes)]
    return Obligation("QF_LRA", declared(names, "Real"), tuple(assertions))


def _dependence(wiring: Wiring, blockage: Blockage) -> Iterator[str]:
    """Whether each operation needs one that the other node has yet to do.

    A receive follows the send of its value, and a send follows the receive that makes room for it.
    """
    for wait in blockage.knot:
        wire, writer, reader = wait.link
        sent, taken = blockage.moved[writer], blockage.moved[reader]
        if wait.is_send:
            yield f"(>= (- {sent} {taken}) {wiring.wires[wire].depth})"
        else:
            yield f"(>= {taken} {sent})"


def balancing(imbalance: Imbalance) -> Obligation:
    """Unsatisfiable if no positive speeds let both paths carry all that is sent along them."""
    flows = [flow for path in imbalance.paths for flow in path]
    if len(flows) > _LONGEST_SOLVED:
        return _equal_gains(imbalance)
    names = [f"speed{node}" for node in processes_of(flow.link for flow in flows)]
    assertions = [Assertion(f"(> {name} 0.0)") for name in names]
    for index, ((_, writer, reader), sent, taken) in enumerate(flows):
        equation = f"(= (* {sent}.0 speed{writer.process}) (* {taken}.0 speed{reader.process}))"
        assertions.append(Assertion(equation, f"flow{index}"))
    return Obligation("QF_LRA", declared(names, "Real"), tuple(assertions))


def _equal_gains(imbalance: Imbalance) -> Obligation:
    """The same with the speeds eliminated."""
    sides: tuple[list[int], list[int]] = ([1], [1])
    for side, path in enumerate(imbalance.paths):
        process = imbalance.start
        for flow in path:
            gain = flow.gain(process)
            sides[side].append(gain.numerator)
            sides[1 - side].append(gain.denominator)
            process = flow.other(process)
    left, right = (" ".join(map(str, side)) for side in sides)
    return certificate("", [f"(= (* {left}) (* {right}))"])


def forest(all_links: Sequence[Link]) -> Obligation:
    """Satisfiable if, with each cyclic block drawn as a hub, the channels form no cycle.

    The latest vertex of any cycle would have two neighbours that are no later.
    """
    neighbours: defaultdict[str, list[str]] = defaultdict(list)
    for index, block in enumerate(blocks(all_links)):
        hub, *spokes = (f"node{node}" for node in processes_of(block))
        if has_cycle(block):
            hub, spokes = f"block{index}", [hub, *spokes]
        for spoke in spokes:
            neighbours[hub].append(spoke)
            neighbours[spoke].append(hub)
    ranks = _breadth_first_ranks(neighbours)
    formulas = []
    for vertex, others in neighbours.items():
        # Each neighbour is given by how much later than the vertex it is.
        gaps = (ranks[other] - ranks[vertex] for other in others)
        earlier = " ".join(f"(ite (<= {integer(gap)} 0) 1 0)" for gap in gaps)
        formulas.append(f"(<= (+ 0 {earlier}) 1)")
    return certificate("", formulas)


def _breadth_first_ranks(neighbours: dict[str, list[str]]) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for root in neighbours:
        pending = deque([root])
        while pending:
            vertex = pending.popleft()
            if vertex not in ranks:
                ranks[vertex] = len(ranks)
                pending += neighbours[vertex]
    return ranks
