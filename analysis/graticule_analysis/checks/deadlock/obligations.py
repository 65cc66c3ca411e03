"""Each verdict as a question for the solver.

Counts are taken afresh from the schedules, so the solver checks the execution's arithmetic too.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from graticule_analysis.checks.deadlock.balance import Imbalance
from graticule_analysis.checks.deadlock.execution import Wait
from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.schedule import rates
from graticule_analysis.checks.deadlock.structure import blocks, has_cycle, processes_of
from graticule_analysis.checks.deadlock.verdict import Completed, Stuck
from graticule_analysis.checks.deadlock.wiring import End, Link, links
from graticule_analysis.solver import DEFAULT_BUDGET, Assertion, Obligation

# Beyond these sizes the solver is given a certificate to check, and not a problem to solve.
MOST_BLAMED = 32
_MOST_EVENTS = 160


def _declared(names: Sequence[str], sort: str) -> str:
    return "\n".join(f"(declare-const {name} {sort})" for name in names)


def _certificate(definitions: str, assertions: Sequence[Assertion]) -> Obligation:
    """It has no unknowns, so the solver's work grows only with its length."""
    budget = DEFAULT_BUDGET + 10 * sum(len(assertion.formula) for assertion in assertions)
    return Obligation("QF_LIA", definitions, tuple(assertions), budget)


def counts_at(model: Model, positions: Sequence[int]) -> list[Counter[int]]:
    """Each node's events so far, by port."""
    points = list(zip(model.schedules, positions, strict=True))
    counts = {point: point[0].counts(point[1]) for point in dict.fromkeys(points)}
    return [counts[point] for point in points]


def waiting(stuck: Stuck, waits: Sequence[Wait]) -> Obligation:
    """Unsatisfiable if the blocked operations cannot be given times. `wait3` names `waits[3]`."""
    conditions = list(_dependence(stuck, waits))
    if len(waits) > MOST_BLAMED:
        # The times are eliminated: the waits all hold, and they close into a cycle.
        conditions += (
            f"(= {wait.awaited.process} {following.blocked.process})"
            for wait, following in pairwise((*waits, waits[0]))
        )
        return _certificate("", [Assertion(f"(not (and {' '.join(conditions)}))")])
    nodes = sorted({end.process for wait in waits for end in (wait.blocked, wait.awaited)})
    assertions = [Assertion(f"(< next{node} never)") for node in nodes]
    for index, (wait, condition) in enumerate(zip(waits, conditions, strict=True)):
        earlier = "never" if wait.is_abandoned else f"next{wait.awaited.process}"
        formula = f"(=> {condition} (< {earlier} next{wait.blocked.process}))"
        assertions.append(Assertion(formula, f"wait{index}"))
    names = ["never", *(f"next{node}" for node in nodes)]
    return Obligation("QF_LRA", _declared(names, "Real"), tuple(assertions))


def _dependence(stuck: Stuck, waits: Sequence[Wait]) -> Iterator[str]:
    """Whether each operation needs one that the other node has yet to do.

    A receive follows the send of its value, and a send follows the receive that makes room for it.
    """
    model = stuck.part.model
    counts = counts_at(model, stuck.outcome.positions)
    for wait in waits:
        wire, writer, reader = wait.link
        sent, taken = counts[writer.process][writer.port], counts[reader.process][reader.port]
        if wait.is_send:
            yield f"(>= (- {sent} {taken}) {model.wires[wire].depth})"
        else:
            yield f"(>= {taken} {sent})"


def balancing(imbalance: Imbalance) -> Obligation:
    """Unsatisfiable if no positive speeds let both paths carry all that is sent along them."""
    flows = [flow for path in imbalance.paths for flow in path]
    if len(flows) > MOST_BLAMED:
        return _equal_gains(imbalance)
    names = [f"speed{node}" for node in processes_of(flow.link for flow in flows)]
    assertions = [Assertion(f"(> {name} 0.0)") for name in names]
    for index, ((_, writer, reader), sent, taken) in enumerate(flows):
        equation = f"(= (* {sent}.0 speed{writer.process}) (* {taken}.0 speed{reader.process}))"
        assertions.append(Assertion(equation, f"flow{index}"))
    return Obligation("QF_LRA", _declared(names, "Real"), tuple(assertions))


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
    return _certificate("", [Assertion(f"(= (* {left}) (* {right}))")])


def completing(run: Completed) -> tuple[str, Obligation]:
    """What the obligation shows if it is satisfiable, and the obligation."""
    repeating = tuple(_balance_equations(run))
    if sum(run.positions) > _MOST_EVENTS:
        claim = "the run that was found keeps within the channels' depths, and its period balances"
        return claim, _certificate("", (*repeating, *_occupancies(run)))
    names = [
        f"t{node}_{event}" for node, count in enumerate(run.positions) for event in range(count)
    ]
    assertions = (*repeating, *map(Assertion, _orderings(run)))
    claim = "the port events up to the end, or through a period that balances, can be ordered"
    return claim, Obligation("QF_LIA", _declared(names, "Int"), assertions)


def _balance_equations(run: Completed) -> Iterator[Assertion]:
    cycles = {node: count for period in run.balance.periods for node, count in period.items()}
    counts = run.model.of_cycles(rates)
    for _, *ends in links(run.model.wires):
        if all(end.process in cycles for end in ends):
            sent, taken = (f"(* {cycles[node]} {counts[node][port]})" for node, port in ends)
            yield Assertion(f"(= {sent} {taken})")


def _occupancies(run: Completed) -> Iterator[Assertion]:
    counts = counts_at(run.model, run.positions)
    for wire, writer, reader in links(run.model.wires):
        depth = run.model.wires[wire].depth
        sent, taken = counts[writer.process][writer.port], counts[reader.process][reader.port]
        on_offer = int(depth == 0)
        yield Assertion(f"(<= {taken} (+ {sent} {on_offer}) (+ {taken} {depth} {on_offer}))")


def _orderings(run: Completed) -> Iterator[str]:
    """`t2_5` is when node 2 completes its event 5. `false` stands for a missing event."""
    reached: defaultdict[End, list[int]] = defaultdict(list)
    for node, (schedule, count) in enumerate(zip(run.model.schedules, run.positions, strict=True)):
        yield from (f"(< t{node}_{a} t{node}_{b})" for a, b in pairwise(range(count)))
        for event, port in enumerate(islice(schedule.ports(), count + 1)):
            reached[End(node, port)].append(event)

    def times(end: End) -> list[str]:
        return [f"t{end.process}_{e}" for e in reached[end] if e < run.positions[end.process]]

    for wire, writer, reader in links(run.model.wires):
        depth = run.model.wires[wire].depth
        sends, receives = times(writer), times(reader)
        for number, send in enumerate(sends[depth:]):
            yield f"(< {receives[number]} {send})" if number < len(receives) else "false"
        for number, receive in enumerate(receives):
            if number >= len(sends if depth else reached[writer]):
                yield "false"
            elif depth:
                yield f"(< {sends[number]} {receive})"
            elif offer := reached[writer][number]:
                yield f"(< t{writer.process}_{offer - 1} {receive})"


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
    definitions = "\n".join(f"(define-fun {name} () Int {rank})" for name, rank in ranks.items())
    assertions = []
    for vertex, others in neighbours.items():
        earlier = " ".join(f"(ite (<= {other} {vertex}) 1 0)" for other in others)
        assertions.append(Assertion(f"(<= (+ 0 {earlier}) 1)"))
    return _certificate(definitions, assertions)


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
