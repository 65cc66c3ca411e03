"""A point of a sweep, and what became of it. Both travel, and are kept, as JSON."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

DEFAULT_POLICY = "default"


@dataclass(frozen=True, slots=True)
class Point:
    """Names are as the explored file spells them, and values are source text."""

    chip: str
    topology: str | None = None  # None keeps the chip's own
    constants: tuple[tuple[str, str], ...] = ()
    policy: str | None = None  # None is what a build would take

    def to_json(self) -> dict[str, object]:
        return {**asdict(self), "constants": dict(self.constants)}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Point":
        return Point(**{**data, "constants": tuple(data["constants"].items())})


class Verdict(StrEnum):
    PLACED = "placed"
    UNFIT = "unfit"
    UNDECIDED = "undecided"
    INVALID = "invalid"  # the chip or the program has errors at this point
    FAILED = "failed"  # through no fault of the program's, so it is tried again next time


class Figures(NamedTuple):
    energy_joules: float
    latency_seconds: float
    area_square_metres: float


@dataclass(frozen=True, slots=True)
class Estimate:
    figures: Figures
    nodes_used: int
    hops: int
    optimal: bool
    undecided_requirements: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Setback:
    verdict: Verdict
    reason: str
    code: str | None = None
    file: str | None = None  # from the explored file's folder
    line: int | None = None


Outcome = Estimate | Setback


def outcome_to_json(outcome: Outcome) -> dict[str, object]:
    fields = asdict(outcome)
    if isinstance(outcome, Setback):
        return fields
    del fields["figures"]
    return {"verdict": Verdict.PLACED, **outcome.figures._asdict(), **fields}


def outcome_from_json(data: dict[str, Any]) -> Outcome:
    verdict = Verdict(data["verdict"])
    if verdict is not Verdict.PLACED:
        return Setback(**{**data, "verdict": verdict})
    figures = Figures(*(data[key] for key in Figures._fields))
    doubts = tuple(data["undecided_requirements"])
    return Estimate(figures, data["nodes_used"], data["hops"], data["optimal"], doubts)
