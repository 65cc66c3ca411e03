"""What a target hands to the pipeline, which alone writes to disk."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graticule_language.diagnostics import Diagnostic

if TYPE_CHECKING:
    from graticule_backends.placement.plan import Plan


# Four bytes a character still leave room for a suffix in a file's name.
_LONGEST_STEM = 60


def file_stem(name: str) -> str:
    return name[:_LONGEST_STEM]


@dataclass(frozen=True, slots=True)
class Artifacts:
    files: Mapping[str, bytes]  # by path relative to the output folder
    report: Mapping[str, object] = field(default_factory=dict)  # the target's own keys
    plan: "Plan | None" = None  # where a system was placed
    doubts: tuple[Diagnostic, ...] = ()  # of the target's own, each at a requirement

    def __or__(self, other: "Artifacts") -> "Artifacts":
        files, report = {**self.files, **other.files}, {**self.report, **other.report}
        return Artifacts(files, report, self.plan or other.plan, self.doubts + other.doubts)
