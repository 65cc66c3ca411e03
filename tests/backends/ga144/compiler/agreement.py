"""Runs one node's assembled words in the simulator, and the same code in the interpreter."""

from dataclasses import dataclass
from itertools import cycle

from graticule_analysis.ir.interpreter import Budget, Program, Receive, Send
from graticule_analysis.ir.model import buffer_of
from graticule_analysis.selection.queries import select_function, select_system
from graticule_backends.ga144.compiler import compile_node, declared_layout, sent_layout
from graticule_backends.targets import find_chip
from graticule_language import modules
from graticule_language.diagnostics import Diagnostic, DiagnosticError
from graticule_language.formats import Fixed
from graticule_language.types import Direction, Scalar, Tuple, scalar_count
from tests.backends.ga144.bench import run_node

EDGES = [
    sign * (1 << bits) + off
    for bits in (0, 15, 16, 17, 18, 31, 34)
    for sign in (1, -1)
    for off in (-1, 0, 1)
]


class Refused(Exception):
    """By an earlier stage, as for a real that nothing bounds."""


class Node:
    """A function, or the first kernel of a system, compiled for the GA144."""

    def __init__(self, source, name, unrolled=None, process=0, **options):
        db, entry = source.db, source.declaration(name)
        self.is_kernel = modules.keyword(db, entry) == "system"
        select = select_system if self.is_kernel else select_function
        selection = select(db, entry, find_chip(db, source.path, "ga144"), None, unrolled)
        if isinstance(selection, Diagnostic):
            raise Refused(selection.message)
        self.function = function = selection.code[process]
        if self.is_kernel:
            network = selection.work.network
            sent = {
                end.channel: sent_layout(code, port, selection.wholes)
                for each, code in zip(network.processes, selection.code, strict=True)
                for port, end in enumerate(each.connections)
                if end.direction is Direction.OUT
            }
            self.layouts = [
                sent.get(end.channel)
                or declared_layout(
                    network.channels[end.channel].token, selection.channels[end.channel]
                )
                for end in network.processes[process].connections
            ]
            self.inward = [n for n, x in enumerate(function.ports) if x.direction is Direction.IN]
        else:
            kinds = [
                kind
                for buffer in function.body.parameters[:-1]
                for kind in buffer_of(buffer).kinds()
            ]
            arguments = Tuple(tuple(each.type for each in function.parameters))
            self.layouts = [
                declared_layout(arguments, kinds),
                sent_layout(function, 1, selection.wholes),
            ]
            self.inward = [0]
        self.code = compile_node(
            function, self.layouts, selection.wholes, selection.saturating, **options
        )

    def inputs(self, rng, count):
        """Rows for each port, of which many cells are at an edge."""
        return {
            port: [tuple(map(_cell, cycle([rng]), x.kinds, x.bounds)) for _ in range(count)]
            for port in self.inward
            for x in [self.layouts[port]]
        }

    def simulated(self, inputs):
        words = {
            port: [word for row in rows for word in self.layouts[port].encode(row)]
            for port, rows in inputs.items()
        }
        trial = run_node(self.code.items, words)
        sent = {
            port: [
                self.layouts[port].decode(out[at : at + size]) for at in range(0, len(out), size)
            ]
            for port, out in trial.outputs.items()
            for size in [self.layouts[port].words]
        }
        return Run(sent, trial.stop and trial.stop.reason)

    def interpreted(self, inputs):
        sent, program = {}, Program(self.function)
        try:
            for port, row in (self._sends if self.is_kernel else self._calls)(program, inputs):
                sent.setdefault(port, []).append(row)
        except DiagnosticError as error:
            return Run(sent, error.diagnostic)
        return Run(sent, None)

    def _calls(self, program, inputs):
        for row in map(iter, inputs[0]):
            sizes = (scalar_count(each.type) for each in self.function.parameters)
            yield 1, program.call([[next(row) for _ in range(n)] for n in sizes], Budget())

    def _sends(self, program, inputs):
        waiting = {port: iter(rows) for port, rows in inputs.items()}
        kernel, row = program.start(Budget()), None
        while True:
            try:
                event, row = kernel.send(row), None
            except StopIteration:
                return
            if isinstance(event, Send):
                yield event.port, event.row
            elif isinstance(event, Receive) and (row := next(waiting[event.port], None)) is None:
                return


@dataclass(frozen=True)
class Run:
    sent: dict
    failure: Diagnostic | None


def _cell(rng, kind, bounds):
    low, high = bounds
    choices = [
        rng.choice([low, high, min(high, low + 1), max(low, high - 1)]),
        rng.choice(EDGES),
        rng.randint(-9, 9),
        rng.randint(low, high) >> rng.randrange((high - low).bit_length() + 1),
    ]
    whole = rng.choice([*(x for x in choices if low <= x <= high), rng.randint(low, high)])
    if isinstance(kind, Fixed):
        return kind.decode(whole)
    return bool(whole) if kind is Scalar.BOOL else whole


def disagreement(node, rng, tokens=12):
    """The inputs and both runs, if they differ. A function's calls are made one by one too."""
    inputs = node.inputs(rng, tokens)
    alone = [] if node.is_kernel else [{0: [row]} for row in inputs[0]]
    for each in [*alone, inputs]:
        found, expected = node.simulated(each), node.interpreted(each)
        if found != expected:
            return each, found, expected
    return None
