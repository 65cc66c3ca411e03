"""The states that an exploration found, as an invariant for the solver to prove.

The network's steps are stated afresh here, so that a state which the exploration missed, or a knot
that it overlooked, makes the obligation satisfiable. All numbers are bit-vectors, and a link's is
one more than its unread values.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graticule_analysis.checks.deadlock.automata import ENDED
from graticule_analysis.checks.deadlock.exploration import Exploration
from graticule_analysis.checks.deadlock.wiring import links
from graticule_analysis.smtlib import declaration, definition, every, some
from graticule_analysis.solver import DEFAULT_BUDGET, Assertion, Obligation


def escaping(found: Exploration) -> Obligation:
    """Unsatisfiable if the states hold every start, are closed under steps, and have no knot."""
    return _Encoding(found).obligation()


class _Encoding:
    def __init__(self, found: Exploration) -> None:
        self._automata = found.automata
        self._links = list(links(found.wires))
        self._depths = [found.wires[link.wire].depth for link in self._links]
        self._rows = [(*nodes, *(fill + 1 for fill in fills)) for nodes, fills in found.states]
        largest = [len(automaton.ports) - 1 for automaton in self._automata]
        largest += (
            max(column) + 1 for column in list(zip(*self._rows, strict=True))[len(largest) :]
        )
        self._widths = [number.bit_length() for number in largest]
        self._lines: list[str] = []

    def obligation(self) -> Obligation:
        size = len(self._automata)
        for column, width in enumerate(self._widths):
            self._lines += (declaration(f"{v}{column}", f"(_ BitVec {width})") for v in "xy")
        self._lines += (declaration(f"stuck{node}", "Bool") for node in range(size))
        start = every(
            [
                *(self._among("y", node, each.starts) for node, each in enumerate(self._automata)),
                *(self._among("y", size + link, [1]) for link in range(len(self._links))),
            ]
        )
        inside, stays_inside = self._invariant("x"), self._invariant("y")
        escapes = f"(and (or {start} {every(self._step())}) (not {stays_inside}))"
        assertions = (Assertion(inside), Assertion(f"(or {escapes} {self._knot()})"))
        return Obligation("QF_BV", "\n".join(self._lines), assertions, 10 * DEFAULT_BUDGET)

    def _number(self, column: int, number: int) -> str:
        return f"(_ bv{number} {self._widths[column]})"

    def _among(self, vector: str, column: int, numbers: Iterable[int]) -> str:
        return some(f"(= {vector}{column} {self._number(column, each)})" for each in numbers)

    def _define(self, name: str, formula: str) -> str:
        self._lines.append(definition(name, "Bool", formula))
        return name

    def _invariant(self, vector: str) -> str:
        """A decision diagram, built from the last column back, with equal parts shared."""
        below = dict.fromkeys(self._rows, "true")
        for column in reversed(range(len(self._widths))):
            branches: defaultdict[tuple[int, ...], defaultdict[str, list[int]]]
            branches = defaultdict(lambda: defaultdict(list))
            for row, name in sorted(below.items()):
                branches[row[:-1]][name].append(row[-1])
            names: dict[str, str] = {}
            below = {}
            for row, cases in branches.items():
                formula = some(
                    f"(and {self._among(vector, column, numbers)} {name})"
                    for name, numbers in cases.items()
                )
                if formula not in names:
                    names[formula] = self._define(f"{vector}{column}_{len(names)}", formula)
                below[row] = names[formula]
        return below[()]

    def _at(self, node: int, port: int) -> str:
        ports = self._automata[node].ports
        return self._among("x", node, (state for state, each in enumerate(ports) if each == port))

    def _holds(self, link: int, values: int) -> str:
        """At least that many unread values."""
        column = len(self._automata) + link
        if values + 1 >= 1 << self._widths[column]:
            return "false"
        return f"(bvuge x{column} {self._number(column, values + 1)})"

    def _step(self) -> Iterator[str]:
        hindrances: list[list[str]] = [[] for _ in self._automata]
        starvations: list[list[str]] = [[] for _ in self._automata]
        for link, ((_, writer, reader), depth) in enumerate(
            zip(self._links, self._depths, strict=True)
        ):
            sends = self._define(f"sends{link}", self._at(*writer))
            takes = self._define(f"takes{link}", self._at(*reader))
            there = self._holds(link, 1) if depth else f"(and {sends} {self._holds(link, 0)})"
            ready = self._define(f"ready{link}", there)
            hindrances[writer.process].append(f"(and {sends} {self._holds(link, depth)})")
            hindrances[reader.process].append(f"(and {takes} (not {ready}))")
            ended = self._at(writer.process, ENDED)
            starvations[reader.process].append(f"(and {takes} (not {ready}) {ended})")
        for node, automaton in enumerate(self._automata):
            resting = self._among("x", node, [0, 1])
            moves = self._define(f"moves{node}", f"(not {some([resting, *hindrances[node]])})")
            onward = some(
                f"(and {self._among('x', node, [state])} {self._among('y', node, later)})"
                for state, later in enumerate(automaton.following)
            )
            still = f"(= y{node} (ite {some(starvations[node])} {self._number(node, 0)} x{node}))"
            yield f"(ite {moves} {onward} {still})"
        for link, (_, writer, reader) in enumerate(self._links):
            column = len(self._automata) + link
            one, zero = self._number(column, 1), self._number(column, 0)
            added = f"(ite (and sends{link} moves{writer.process}) {one} {zero})"
            removed = f"(ite (and takes{link} moves{reader.process}) {one} {zero})"
            yield f"(= y{column} (bvsub (bvadd x{column} {added}) {removed}))"

    def _knot(self) -> str:
        """Some nodes are stuck, and each of them sends to an ended node or waits for another."""
        reasons: Sequence[list[str]] = [[] for _ in self._automata]
        for link, (_, (writer, _), (reader, _)) in enumerate(self._links):
            full = f"sends{link} {self._holds(link, self._depths[link])} (not takes{link})"
            reasons[writer].append(f"(and {full} (or stuck{reader} {self._at(reader, ENDED)}))")
            reasons[reader].append(f"(and takes{link} (not ready{link}) stuck{writer})")
        stuck = [f"stuck{node}" for node in range(len(reasons))]
        causes = (f"(=> {name} {some(each)})" for name, each in zip(stuck, reasons, strict=True))
        return every([some(stuck), *causes])
