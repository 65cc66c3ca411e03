"""A function or a system, as far as the choice of its formats is concerned."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from random import Random

from graticule_analysis.checks.precision.limits import goal
from graticule_analysis.checks.precision.marking import with_literals
from graticule_analysis.ir.interpreter import Budget, Program
from graticule_analysis.ir.model import Function
from graticule_analysis.lowering.functions import structured, structured_kernel
from graticule_analysis.precision.analysis import DEFAULT_STEPS, Precision, analyse
from graticule_analysis.precision.bounds import Bound
from graticule_analysis.precision.inputs import promised
from graticule_analysis.precision.intervals import Interval
from graticule_analysis.precision.networks import Arriving, analyse_network
from graticule_analysis.precision.state import Subject
from graticule_analysis.saturation.results import Instance
from graticule_analysis.selection.fixed.primitives import with_primitives
from graticule_analysis.selection.transform import has_plain_reals
from graticule_analysis.systems.network import Network
from graticule_language.chips import Chip
from graticule_language.diagnostics import DiagnosticError
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.requirements import ErrorLimit
from graticule_language.types import Direction, Type, is_real, scalars

_SAMPLING_STEPS = 50_000
_LEANINGS = (0.0, 1.0, *(0.5,) * 6, *(None,) * 8)  # towards the high end; None for anywhere


@dataclass(frozen=True, slots=True)
class Output:
    """A function's result, or an output port of a system."""

    name: str
    family: str | None  # what an error bound calls it
    type: Type
    row: tuple[Bound, ...]

    @property
    def reals(self) -> list[Bound]:
        cells = zip(self.row, scalars(self.type), strict=False)
        return [bound for bound, kind in cells if is_real(kind)]


@dataclass(frozen=True, slots=True, eq=False)
class Analysis:
    bodies: Sequence[Precision]
    outputs: tuple[Output, ...]
    channels: Sequence[tuple[Bound, ...] | None] = ()  # None where nothing is ever sent


@dataclass(frozen=True, eq=False)
class Work:
    """A function has one body, and a system one for each process."""

    db: Database
    place: Place
    code: tuple[Function, ...]
    chips: tuple[Chip | None, ...]  # for each body
    limits: tuple[ErrorLimit, ...]
    network: Network | None = None
    finer_steps: int | None = None  # to spend on subdividing a function's inputs, each time

    def analysed(
        self,
        subjects: Sequence[Subject],
        is_for_ranges: bool = False,
        arriving: Arriving | None = None,
    ) -> Analysis:
        self.db.checkpoint()
        if self.network is None:
            type_ = self.code[0].result
            steps = self.finer_steps
            enough = goal(self.limits, type_) if self.limits and not is_for_ranges else True
            subdivide = enough if steps else False
            body = analyse(subjects[0], None, steps or DEFAULT_STEPS, subdivide, self.db.checkpoint)
            return Analysis([body], (Output("result", None, type_, body.result),))
        found = analyse_network(
            self.network, subjects, checkpoint=self.db.checkpoint, arriving=arriving
        )
        return Analysis(found.processes, outputs_of(self.network, found.channels), found.channels)

    @cached_property
    def users(self) -> list[list[int]]:
        """The bodies that have plain reals, chip by chip."""
        with_reals = set(filter(has_plain_reals, set(self.code)))
        found: dict[object, list[int]] = {}
        for body, (code, chip) in enumerate(zip(self.code, self.chips, strict=True)):
            if code in with_reals:
                found.setdefault(chip and chip.declaration, []).append(body)
        return list(found.values())

    @cached_property
    def in_doubles(self) -> Analysis:
        return self.analysed(_subjects(self.code), is_for_ranges=True)

    @cached_property
    def sampled_size(self) -> float:
        """The largest real that a function gives at a few points in its ranges, or else 0."""
        code = self.code[0]
        rows = [[x.ideal for x, _ in promised(p.name, p.type)] for p in code.parameters]
        if self.network or not all(each.is_finite for row in rows for each in row):
            return 0.0
        program, budget, chance = Program(code), Budget(_SAMPLING_STEPS), Random(0)
        kinds, sizes = scalars(code.result), [0.0]
        for lean in _LEANINGS:
            given = [[_between(x, chance, lean) for x in row] for row in rows]
            with suppress(DiagnosticError):
                cells = zip(program.call(given, budget), kinds, strict=True)
                sizes += (abs(x) for x, kind in cells if is_real(kind) and isfinite(x))
        return max(sizes)

    def as_written(self) -> Analysis:
        """In doubles, where what folding the constants lost is as much as the rest."""
        db = self.db
        if self.network:
            sources = [structured_kernel(db, each.kernel) for each in self.network.processes]
        else:
            sources = [structured(db, Instance(self.place.declaration), frozenset())]
        marked = {
            x: with_literals(db, x) for x in dict.fromkeys(sources) if isinstance(x, Function)
        }
        found = (marked.get(x) if isinstance(x, Function) else None for x in sources)
        pairs = zip(found, self.code, strict=True)
        return self.analysed(_subjects([x if isinstance(x, Function) else own for x, own in pairs]))

    @cached_property
    def primitive(self) -> tuple[tuple[Function, ...], Analysis]:
        """The code from which fixed point starts, and its analysis in doubles."""
        changed = {each: with_primitives(each) for each in dict.fromkeys(self.code)}
        code = tuple(changed[each] for each in self.code)
        if code == self.code:
            return code, self.in_doubles
        return code, self.analysed(_subjects(code), is_for_ranges=True)

    def bounded(self, outputs: Sequence[Output]) -> Iterator[tuple[ErrorLimit, Output]]:
        for limit in self.limits:
            yield from ((limit, x) for x in outputs if limit.port in (None, x.name, x.family))

    def channels_of(self, body: int) -> list[int]:
        """By port."""
        connections = self.network.processes[body].connections if self.network else ()
        return [each.channel for each in connections]

    def inputs(self) -> Iterator[tuple[str, Type, Place]]:
        if self.network is None:
            yield from ((each.name, each.type, each.place) for each in self.code[0].parameters)
        else:
            ports = (each for each in self.network.channels if each.port is Direction.IN)
            yield from ((each.name, each.token, each.place) for each in ports)


def outputs_of(network: Network, rows: Sequence[tuple[Bound, ...] | None]) -> tuple[Output, ...]:
    return tuple(
        Output(channel.name, channel.family, channel.token, row)
        for channel, row in zip(network.channels, rows, strict=True)
        if channel.port is Direction.OUT and row is not None
    )


def _between(values: Interval, chance: Random, lean: float | None) -> float:
    share = chance.random() if lean is None else chance.random() < lean
    return values.low * (1 - share) + values.high * share


def _subjects(code: Sequence[Function]) -> list[Subject]:
    shared = {each: Subject(each) for each in code}
    return [shared[each] for each in code]
