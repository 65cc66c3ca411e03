"""Where an analysis has got to: each value's bound now, and what has been seen so far."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from graticule_analysis.ir.arithmetic import format_of
from graticule_analysis.ir.model import Block, Function, Op, Operation, Origin, Value, kind_of
from graticule_analysis.precision.bounds import Bound, hull
from graticule_analysis.precision.conditions import Conditions, Differences
from graticule_analysis.precision.constants import Constants
from graticule_analysis.precision.hazards import Hazard, Risk
from graticule_analysis.precision.memory import Writable
from graticule_analysis.precision.sinking import with_branches
from graticule_language.formats import FLOAT64, Format, RealFormat

_GRACE = 1000
Run = Callable[[Block], None]


class Unreachable(Exception):
    """No run gets past this point."""


@dataclass(frozen=True, slots=True, eq=False)
class Subject:
    """Scalar code, and the format that `real` stands for in it."""

    function: Function
    real: RealFormat = FLOAT64
    # For a library function that will be approximated: all that the approximation loses.
    approximations: Mapping[Value, float] = field(default_factory=dict)


class Layout:
    """What is worked out once from the code alone."""

    def __init__(self, subject: Subject, checkpoint: Callable[[], None]) -> None:
        self.checkpoint = checkpoint
        self.subject = subject
        self.constants = Constants()
        self.body = with_branches(subject.function.body)
        self.definitions = {x: each for each in self.body.walk() for x in each.results}
        self._stores: dict[Operation, tuple[Value, ...]] = {}

    def format(self, value: Value) -> Format:
        return format_of(kind_of(value), self.subject.real)

    def stores(self, operation: Operation) -> tuple[Value, ...]:
        """The buffers that a branch or a loop may write."""
        if operation not in self._stores:
            buffers = (each.operands[0] for each in operation.walk() if each.op is Op.STORE)
            self._stores[operation] = tuple(dict.fromkeys(buffers))
        return self._stores[operation]


@dataclass(slots=True)
class Record:
    values: dict[Value, Bound] = field(default_factory=dict)
    sent: dict[int, tuple[Bound, ...]] = field(default_factory=dict)
    hazards: dict[tuple[Operation, Risk], Hazard] = field(default_factory=dict)
    # Ports whose tokens rounding may put out of step, and where.
    astray: dict[int, Origin] = field(default_factory=dict)

    def see(self, value: Value, bound: Bound) -> None:
        earlier = self.values.get(value)
        self.values[value] = bound if earlier is None else hull(earlier, bound)

    def send(self, port: int, row: Sequence[Bound]) -> None:
        self.sent[port] = tuple(map(hull, self.sent.get(port, row), row))

    def warn(self, hazard: Hazard) -> None:
        key = hazard.operation, hazard.kind
        earlier = self.hazards.get(key)
        if earlier is None or (hazard.is_shown and not earlier.is_shown):
            self.hazards[key] = hazard
        elif hazard.is_shown == earlier.is_shown:
            self.hazards[key] = replace(hazard, subject=hull(earlier.subject, hazard.subject))


class State:
    def __init__(self, layout: Layout, steps: int) -> None:
        self.layout = layout
        self.values: dict[Value, Bound] = {}
        self.buffers: dict[Value, Writable] = {}
        self.differences: Differences = {}
        self.conditions = Conditions(layout.definitions, self.values)
        self.record: Record | None = Record()  # None during a trial
        self.astray: Origin | None = None  # a branch or loop around here that rounding can change
        self.is_at_boundary = False
        self.steps = steps
        self.allowance = steps  # what a loop that starts now may spend
        self.spent = 0.0

    @property
    def is_exhausted(self) -> bool:
        return self.spent > 2 * self.steps

    @property
    def is_overdrawn(self) -> bool:
        """Even hurried inductions multiply when they are nested."""
        return self.spent > 4 * self.steps + _GRACE

    def define(self, values: Sequence[Value], bounds: Sequence[Bound]) -> None:
        for value, bound in zip(values, bounds, strict=True):
            self.values[value] = bound
            if self.record:
                self.record.see(value, bound)

    def report(self, hazard: Hazard) -> None:
        if self.record:
            self.record.warn(hazard)

    def saved(self, buffers: Sequence[Value]) -> Mapping[Value, Writable]:
        self.spent += sum(len(self.buffers[each].known) for each in buffers) / 256
        return {each: self.buffers[each].copy() for each in buffers}

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What happens inside is not recorded."""
        record, self.record = self.record, None
        try:
            yield
        finally:
            self.record = record

    @contextmanager
    def gone_astray(self, origin: Origin | None) -> Iterator[None]:
        earlier, self.astray = self.astray, self.astray or origin
        try:
            yield
        finally:
            self.astray = earlier
