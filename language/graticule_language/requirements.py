"""What `require` clauses say."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from graticule_language.places import Place
from graticule_language.units.unit import Unit

ERROR_MEASURES = ("error", "relative_error")
CLOCK, SAMPLE_RATE = RATE_MEASURES = ("clock", "sample_rate")


class Measure(StrEnum):
    LATENCY = "latency"
    FIRST_LATENCY = "first_latency"
    THROUGHPUT = "throughput"
    ENERGY = "energy"

    @property
    def unit(self) -> str:
        return {Measure.THROUGHPUT: "Hz", Measure.ENERGY: "J"}.get(self, "s")


@dataclass(frozen=True, slots=True)
class Requirement:
    """A throughput must reach its limit. Any other measure must stay within it."""

    measure: Measure
    port: str | None  # None for every output
    limit: Fraction  # in the measure's unit
    is_strict: bool
    place: Place  # of the comparison


@dataclass(frozen=True, slots=True)
class Rate:
    """What a circuit is built to reach: its clock, or the values a second that its inputs take."""

    measure: str
    port: str | None  # None for every input
    limit: Fraction  # Hz
    is_strict: bool
    place: Place  # of the comparison


@dataclass(frozen=True, slots=True)
class ErrorLimit:
    """How far a result, or what an output port carries, may be from its value over the reals."""

    is_relative: bool
    port: str | None  # None for a function's result, or for every output
    limit: Fraction  # in coherent SI units
    is_strict: bool
    place: Place  # of the comparison
    unit: Unit  # as written; it binds the numbers of that dimension
    limit_place: Place
