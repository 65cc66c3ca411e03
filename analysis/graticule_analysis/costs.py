"""What computing, communicating and waiting cost on a chip. Every figure is an estimate.

Times are whole ticks, so that they add up and compare exactly. Energies are joules, powers watts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from graticule_analysis.ir.cost import counted_arithmetic
from graticule_analysis.ir.model import ELEMENTARY, Function, Op, Operation
from graticule_language.chips import COST_SETTINGS, Chip
from graticule_language.chips.fabric import Link, LinkClass, LinkKind, NodeClass, PowerState
from graticule_language.chips.prices import Prices

BASIS = "estimated from a cost model; nothing was measured on hardware"
TICKS_A_SECOND = 10**15
EVENTS_A_TURN = 64  # that take no time, after which a node lets the others go on


class Work(StrEnum):
    """The kinds of operation. A chip prices each with `KIND_time` and `KIND_energy`."""

    OP = "op"
    MUL = "mul"
    DIV = "div"
    MATH = "math"
    MEMORY = "memory"
    PORT = "port"


# Round figures for a small processor, taken from no real device.
_DEFAULTS = {
    "op_time": 1e-9,
    "op_energy": 1e-12,
    "link_latency": 1e-9,
    "link_energy": 1e-12,
    "running_power": 1e-4,
    "blocked_power": 1e-5,
    "asleep_power": 1e-7,
    "sleep_after": 1e-7,
    "sleep_energy": 0.0,
    "wake_time": 0.0,
    "wake_energy": 0.0,
}
_DEFAULT_OPS = {Work.MUL: 2, Work.DIV: 10, Work.MATH: 20, Work.MEMORY: 1, Work.PORT: 1}

_ARITHMETIC_WORK = {
    Op.MUL: Work.MUL,
    Op.ACCUMULATE: Work.MUL,
    **dict.fromkeys((Op.DIV, Op.FLOOR_DIV, Op.MOD), Work.DIV),
    **dict.fromkeys((Op.SQRT, *ELEMENTARY), Work.MATH),
}
_OTHER_WORK = {Op.LOAD: Work.MEMORY, Op.STORE: Work.MEMORY, Op.SEND: Work.PORT, Op.RECV: Work.PORT}


@dataclass(frozen=True, slots=True)
class Price:
    time: int = 0
    energy: float = 0.0

    def __add__(self, more: Price) -> Price:
        return Price(self.time + more.time, self.energy + more.energy)

    def __mul__(self, times: int) -> Price:
        return Price(self.time * times, self.energy * times)


@dataclass(frozen=True, slots=True)
class Crossing:
    """One value over one link, from the moment that the link is free to take it."""

    occupied: int  # until the link can take the next
    time: int  # until it has arrived
    energy: float


@dataclass(frozen=True, slots=True)
class Costs:
    figures: Mapping[str, float]  # by setting, in SI units; `link_bandwidth` only if it is stated
    assumed: tuple[str, ...]  # the settings that the chip leaves out
    link: LinkClass

    def time(self, setting: str) -> int:
        return ticks(self.figures[setting])

    def of(self, work: Work) -> Price:
        return Price(self.time(f"{work}_time"), self.figures[f"{work}_energy"])

    def crossing(self, size: int) -> Crossing:
        """`size` is in bytes. A link of no stated bandwidth carries one value at a time, a
        buffered one as many as its depth, and shared memory any number."""
        latency, energy = self.time("link_latency"), self.figures["link_energy"]
        if "link_bandwidth" not in self.figures:
            is_shared = self.link.kind is LinkKind.SHARED_MEMORY
            return Crossing(0 if is_shared else latency // (self.link.depth or 1), latency, energy)
        occupied = round(size * TICKS_A_SECOND / _decimal(self.figures["link_bandwidth"]))
        return Crossing(occupied, occupied + latency, energy)


def costs_of(chip: Chip | None, part: NodeClass | Link | None = None, trial: Prices = ()) -> Costs:
    """Of the chip, or of one class of its nodes or one link. Without a chip, all is assumed.

    `trial` stands in for the chip's own figures, but not for those in which the part differs.
    """
    part = part or (chip.blueprint.node if chip else NodeClass())
    stated = dict((*(chip.costs if chip else ()), *part.costs))
    own = dict(chip.costs if chip else ())
    stated |= {name: figure for name, figure in trial if stated.get(name) == own.get(name)}
    figures = {**_DEFAULTS, **stated}
    for work, ops in _DEFAULT_OPS.items():
        for measure in ("time", "energy"):
            default = _decimal(figures[f"op_{measure}"]) * ops
            figures.setdefault(f"{work}_{measure}", float(default))
    if isinstance(part, NodeClass):
        _keep_to_states(figures, part.power_states)
    link = chip.blueprint.link if chip else LinkClass()
    assumed = tuple(name for name in COST_SETTINGS if name not in stated)
    return Costs(figures, assumed, part.link_class if isinstance(part, Link) else link)


def _keep_to_states(figures: dict[str, float], states: frozenset[PowerState]) -> None:
    """A node that lacks a state stays in the one above it: unable to block, it polls."""
    if PowerState.BLOCKED not in states:
        figures["blocked_power"] = figures["running_power"]
    if PowerState.ASLEEP not in states:
        figures["asleep_power"] = figures["blocked_power"]
        figures.update(sleep_energy=0.0, wake_time=0.0, wake_energy=0.0)


class Pricing:
    """The prices of the operations of one scalar function or kernel.

    The arithmetic that costs anything is what a hover counts: not negations, choices, addresses,
    checks or loop counters.
    """

    def __init__(self, costs: Costs, function: Function) -> None:
        self._prices = {work: costs.of(work) for work in Work}
        self._counted = counted_arithmetic(function.body)

    def work(self, operation: Operation) -> Work | None:
        if operation in self._counted:
            return _ARITHMETIC_WORK.get(operation.op, Work.OP)
        return _OTHER_WORK.get(operation.op)

    def price(self, operations: Iterable[Operation]) -> Price:
        """Of running each once. The blocks inside a branch or a loop are not included."""
        kinds = filter(None, map(self.work, operations))
        return sum((self._prices[work] for work in kinds), Price())


def ticks(time: float) -> int:
    return round(_decimal(time) * TICKS_A_SECOND)


def seconds(time: int) -> float:
    return time / TICKS_A_SECOND


def _decimal(figure: float) -> Fraction:
    """The number as it was written, rather than the double nearest to it."""
    return Fraction(repr(figure))
