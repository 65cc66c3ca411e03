"""Holds a rewriting to the original: no new diagnostic, and the same outputs on seeded runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from random import Random
from typing import NamedTuple

from graticule_analysis.checks.declarations import findings
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.interpreter import Program
from graticule_analysis.ir.model import Function
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Network
from graticule_backends import reference
from graticule_backends.decomposition.draft import Draft
from graticule_backends.running.scheduler import Allowance, Scheduler
from graticule_language import modules
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, Severity
from graticule_language.places import Declaration
from graticule_language.query import Database
from graticule_language.types import (
    Array,
    Bool,
    Direction,
    Int,
    Number,
    Quantity,
    Struct,
    Tuple,
    Type,
    scalar_count,
)

MISFITS = (Code.RESOURCE_EXCEEDED, Code.CAPABILITY_MISSING, Code.COLOCATION_INFEASIBLE)

# How many values each input gets, and how large they are. Small ones are more often valid indices.
_TRIALS = ((12, 3), (24, 1000), (300, 40))
_STEPS = 60_000
_MOST_NUMBERS = 20_000  # in the values of one input


class _Run(NamedTuple):
    outputs: Mapping[str, Sequence[str]]  # as text, in which -0.0 and NaN compare as bits do
    failure: Diagnostic | None


class Baseline:
    """What the draft does now, for its systems that are about to change."""

    def __init__(self, draft: Draft, systems: Sequence[Network]) -> None:
        self._draft = draft
        self._codes = Counter(each.code for each in problems(draft))
        self._runs = {each.place.declaration: _runs(draft.db, each) for each in systems}
        self.compared = 0

    def new_problem(self) -> Diagnostic | None:
        """Whether the systems fit their chips is left until every change has been made."""
        found = [each for each in problems(self._draft) if each.code not in MISFITS]
        more = Counter(each.code for each in found) - self._codes
        return next((each for each in reversed(found) if each.code in more), None)

    def objection(self) -> str | None:
        if problem := self.new_problem():
            return f"it would cause `{problem.code}`: {problem.message}"
        self.compared = 0
        for system, runs in self._runs.items():
            if (changed := network(self._draft.db, system)) is None:
                return f"`{system.name}` would not compile"
            for before, after in zip(runs, _runs(self._draft.db, changed), strict=True):
                if difference := self._difference(system, before, after):
                    return difference
        return None

    def _difference(self, system: Declaration, before: _Run, after: _Run) -> str | None:
        if after.failure and not before.failure and after.failure.code is not Code.LIMIT_EXCEEDED:
            return f"`{system.name}` would stop: {after.failure.message}"
        for port, old in before.outputs.items():
            new = after.outputs[port]
            both = min(len(old), len(new))
            is_cut_short = before.failure or after.failure
            if old[:both] != new[:both] or (len(old) != len(new) and not is_cut_short):
                return f"the output `{port}` of `{system.name}` would not stay the same bit for bit"
            self.compared += both
        return None


def problems(draft: Draft) -> Iterator[Diagnostic]:
    for declaration in modules.declarations(draft.db, draft.file):
        found = findings(draft.db, declaration).diagnostics
        yield from (each for each in found if each.severity is not Severity.HINT)


def _runs(db: Database, system: Network) -> list[_Run]:
    programs = {}
    for kernel in dict.fromkeys(process.kernel for process in system.processes):
        code = kernel_code(db, kernel, True)
        if not isinstance(code, Function):
            raise DiagnosticError(code)
        programs[kernel] = Program(code)
    started = [programs[process.kernel] for process in system.processes]
    ports = {number: each for number, each in enumerate(system.channels) if each.port}
    runs = []
    for seed, (count, size) in enumerate(_TRIALS):
        db.checkpoint()
        random = Random(seed)
        inputs = {}
        for number, port in ports.items():
            if port.port is Direction.IN:
                # Inputs end at different times, which must end the same outputs as before.
                length = min(count, ceil(_MOST_NUMBERS / max(1, scalar_count(port.token))))
                values = range(length + random.randrange(4))
                inputs[number] = [tuple(_sample(port.token, random, size)) for _ in values]
        scheduler = Scheduler(system, started, inputs, Allowance(_STEPS, reference.PACE), None)
        scheduler.advance()
        outputs = scheduler.outcome().outputs.items()
        streams = {ports[number].name: [repr((*row,)) for row in rows] for number, rows in outputs}
        runs.append(_Run(streams, scheduler.failure))
    return runs


def _sample(type_: Type, random: Random, size: int) -> Iterator[Number]:
    match type_:
        case Bool():
            yield random.random() < 0.5
        case Int(bounds=None):
            yield random.randint(-(size // 4), size)
        case Int(bounds=bounds) if bounds:
            low, high = bounds.whole
            yield random.randint(low, max(low, high))
        case Quantity(bounds=bounds):
            ends = (bounds.low, bounds.high) if bounds else (-size / 4, size)
            yield from (random.uniform(*ends) for _ in range(scalar_count(type_)))
        case Tuple(items) | Struct(items=items):
            for item in items:
                yield from _sample(item, random, size)
        case Array(element, length):
            for _ in range(length):
                yield from _sample(element, random, size)
