"""What passes between the server and the child process that builds, runs, tests or draws."""

import pickle
from dataclasses import dataclass, field
from enum import StrEnum

from graticule_ide.located import FileDiagnostic

DEFAULT_TARGET = "cpu"
LENGTH_BYTES = 8
# A child that is inside LLVM, a solver or compiled code cannot act on the request to stop.
SECONDS_TO_STOP = 1.0


class Command(StrEnum):
    BUILD = "graticule.buildTarget"
    RUN = "graticule.runEntry"
    TEST = "graticule.runTests"
    MAP = "graticule.drawMap"


@dataclass(frozen=True, slots=True)
class Order:
    command: Command
    file: str
    name: str  # empty for every test of the file
    target: str  # empty for a map on the declaration's own chip
    directory: str
    buffers: dict[str, str]
    input: object = None  # None for an example
    uris: dict[str, str] = field(default_factory=dict)  # of the open files
    is_inline: bool = False  # a map is sent back, and not written

    @property
    def writes_directory(self) -> bool:
        return self.command is Command.BUILD or (self.command is Command.MAP and not self.is_inline)


@dataclass(frozen=True, slots=True)
class Stage:
    message: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """A failure has no result. A bad request has no diagnostics either."""

    summary: str
    result: dict[str, object] | None = None
    diagnostics: tuple[FileDiagnostic, ...] = ()


def framed(message: Stage | Outcome) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data
