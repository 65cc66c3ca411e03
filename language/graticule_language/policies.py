"""What a `policy` declaration says: what a placement is to make small, and what it must keep to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from graticule_language.places import Place

PREFERENCE = 1000.0
"""The weight of a preference that is just `true`."""


class Term(StrEnum):
    """A part of a placement's cost."""

    EXECUTION_ENERGY = "execution_energy"
    COMMUNICATION_ENERGY = "communication_energy"
    CRITICAL_PATH = "critical_path"
    MEMORY_PRESSURE = "memory_pressure"
    SYNCHRONISATION_WASTE = "synchronisation_waste"
    INSTRUCTIONS = "instructions"
    HOPS = "hops"
    POLLING = "polling"

    @property
    def unit(self) -> str:
        """Empty for a count or a ratio."""
        if self in (Term.EXECUTION_ENERGY, Term.COMMUNICATION_ENERGY):
            return "J"
        return "s" if self in (Term.CRITICAL_PATH, Term.SYNCHRONISATION_WASTE) else ""


class Setting(NamedTuple):
    example: str
    meaning: str
    term: Term | None = None  # that it weighs
    is_preference: bool = False  # which is added to the chip's default weights, and may be `true`


# fmt: off
SETTINGS: Mapping[str, Setting] = {
    "execution_weight": Setting(
        "1[1/pJ]", "The cost of the energy of operations.", Term.EXECUTION_ENERGY),
    "communication_weight": Setting(
        "1[1/pJ]", "The cost of the energy of links.", Term.COMMUNICATION_ENERGY),
    "critical_path_weight": Setting(
        "1[1/ns]", "The cost of the time of the slowest chain of kernels.", Term.CRITICAL_PATH),
    "memory_weight": Setting(
        "10", "The cost of the used share of the fullest tile's memory.", Term.MEMORY_PRESSURE),
    "synchronisation_weight": Setting(
        "1[1/ns]", "The cost of the time spent waiting awake.", Term.SYNCHRONISATION_WASTE),
    "fewest_instructions": Setting(
        "true", "Prefers tiles that need fewer instructions.", Term.INSTRUCTIONS, True),
    "shortest_messages": Setting(
        "true", "Prefers fewer hops, whatever they carry.", Term.HOPS, True),
    "sleep_over_polling": Setting(
        "true", "Prefers tiles that can block and sleep.", Term.POLLING, True),
    "locality": Setting("2", "The most hops between kernels for each unit of their distance."),
    "positions": Setting("[a(0, 0), b(1, 0)]", "Where nodes lie, for `locality`."),
    "thermal_separation": Setting("2", "The fewest hops between two kernels that run hot."),
    "thermal_budget": Setting("1[mW]", "The power that two close kernels may draw; else none."),
}
# fmt: on


class Positions(NamedTuple):
    node: str  # with or without indices
    points: tuple[tuple[float, float], ...]  # of each of its replicas
    place: Place


@dataclass(frozen=True, slots=True)
class Policy:
    """Figures are in SI units."""

    place: Place  # of the name
    weights: tuple[tuple[Term, float], ...] = ()
    preferences: tuple[tuple[Term, float], ...] = ()
    locality: float | None = None
    positions: tuple[Positions, ...] = ()
    thermal_separation: int = 0
    thermal_budget: float = 0.0

    @property
    def name(self) -> str:
        return self.place.declaration.name


class Spacing(NamedTuple):
    """The hops that a policy allows between two kernels."""

    first: int
    second: int
    least: float
    most: float
