"""What a target hands to the pipeline, which alone writes to disk."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Artifacts:
    files: Mapping[str, bytes]  # by path relative to the output folder
    report: Mapping[str, object] = field(default_factory=dict)  # the target's own keys
