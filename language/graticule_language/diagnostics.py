"""What the user is told about a mistake: where, why, and how to mend it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from graticule_language.places import Place


class Code(StrEnum):
    SYNTAX = "syntax"
    UNKNOWN_NAME = "unknown-name"
    LOOK_ALIKE_NAME = "look-alike-name"
    TYPE_MISMATCH = "type-mismatch"
    DIMENSION_MISMATCH = "dimension-mismatch"
    GRADE_MISMATCH = "grade-mismatch"
    UNPROVED_FACT = "unproved-fact"
    ALWAYS_ZERO = "always-zero"
    DEADLOCK = "deadlock"
    RATE_MISMATCH = "rate-mismatch"
    UNCONNECTED_PORT = "unconnected-port"
    SHARED_PORT = "shared-port"
    COLOCATION_INFEASIBLE = "colocation-infeasible"
    RESOURCE_EXCEEDED = "resource-exceeded"
    CAPABILITY_MISSING = "capability-missing"
    MESH_TOPOLOGY = "mesh-topology"
    COARSE_STEP = "coarse-step"
    NEVER_FIRES = "never-fires"
    LIMIT_EXCEEDED = "limit-exceeded"
    UNDECIDED = "undecided"
    OUT_OF_RANGE = "out-of-range"
    OVERFLOW = "overflow"
    UNDEFINED_VALUE = "undefined-value"
    LOSSY_CROSSING = "lossy-crossing"
    GENERAL_TYPE = "general-type"
    REDUNDANT_BARRIER = "redundant-barrier"
    UNMET_REQUIREMENT = "unmet-requirement"
    ASSUMED_COSTS = "assumed-costs"
    TEST_FAILED = "test-failed"
    INTERNAL_ERROR = "internal-error"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"


@dataclass(frozen=True, slots=True)
class Label:
    place: Place
    message: str


@dataclass(frozen=True, slots=True)
class Edit:
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    edits: tuple[Edit, ...]

    @staticmethod
    def replacing(title: str, place: Place, text: str) -> "Fix":
        return Fix(title, (Edit(place, text),))


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """The message stands alone and names both sides; the labels point at them."""

    code: Code
    message: str
    place: Place
    labels: tuple[Label, ...] = ()
    hint: str | None = None
    fixes: tuple[Fix, ...] = ()
    severity: Severity = Severity.ERROR

    @staticmethod
    def undecided(
        message: str,
        place: Place,
        hint: str | None = None,
        labels: tuple[Label, ...] = (),
        fixes: tuple[Fix, ...] = (),
    ) -> "Diagnostic":
        """There is no verdict, which is neither a pass nor an error."""
        return Diagnostic(Code.UNDECIDED, message, place, labels, hint, fixes, Severity.WARNING)


class DiagnosticError(Exception):
    """Unwinds to the nearest point that can record a diagnostic and carry on."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)
