"""What a back end is given, and what it must offer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NoReturn, Protocol

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Budget, Kernel, Row
from graticule_analysis.ir.model import Function
from graticule_analysis.systems.network import Network
from graticule_backends.artifacts import Artifacts, file_stem
from graticule_backends.errors import ProgramError
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Declaration, Place
from graticule_language.policies import Policy
from graticule_language.query import Database
from graticule_language.types import Cell, Number, scalars

if TYPE_CHECKING:
    from graticule_analysis.selection import Selection
    from graticule_analysis.spiking.network import SpikingNetwork
    from graticule_backends.running.scheduler import Allowance, Outcome
    from graticule_backends.spiking.recording import Recording
    from graticule_backends.spiking.stimulus import Stimulus


@dataclass(frozen=True, slots=True)
class System:
    network: Network
    code: tuple[Function, ...]  # for each process; equal kernels share theirs

    @property
    def place(self) -> Place:
        return self.network.place


@dataclass(frozen=True, slots=True)
class Job:
    db: Database
    entry: Declaration
    subject: Function | System
    chip: Chip | None  # None for `reference`
    number: NumberFormat
    emit: str | None
    arch: str | None = None
    policy: Policy | None = None  # instead of the system's own
    earlier: Mapping[str, object] | None = None  # the report of the build that this replaces
    # Where the chip chooses its formats, `subject` is this code, with no plain real left in it.
    selection: "Selection | None" = None

    @property
    def stem(self) -> str:
        """What the files of a build are named after."""
        return file_stem(self.entry.name)

    @property
    def bodies(self) -> tuple[Function, ...]:
        """The function, or each of the system's kernels once."""
        subject = self.subject
        return tuple(dict.fromkeys(subject.code)) if isinstance(subject, System) else (subject,)

    def rows(self) -> Sequence[Sequence[Cell]]:
        """The kinds of a token's cells, for each channel of the system."""
        assert isinstance(self.subject, System)
        if self.selection:
            return self.selection.channels
        row_of = cache(scalars)
        return [row_of(each.token) for each in self.subject.network.channels]


@dataclass(frozen=True, slots=True)
class NetworkJob:
    """A spiking network has no formats to select and no kernels to place, so it is no `Job`."""

    db: Database
    entry: Declaration
    network: "SpikingNetwork"
    chip: Chip | None  # None for `reference`
    emit: str | None = None
    arch: str | None = None

    @property
    def stem(self) -> str:
        return file_stem(self.entry.name)


class Startable(Protocol):
    """A kernel, ready to run."""

    def start(self, budget: Budget) -> Kernel: ...


class Executable(Startable, Protocol):
    """A function or kernel, ready to run. The interpreter's `Program` defines what these do."""

    def call(self, rows: Sequence[Sequence[Number]], budget: Budget) -> Row: ...


@dataclass(frozen=True, slots=True)
class Runner:
    load: Callable[[Function, NumberFormat], Executable]
    pace: int  # roughly the steps it takes in a second, from which the default limits follow
    checks_inputs: bool = False  # against their types' facts and ranges
    notes: tuple[str, ...] = ()


# From the arguments of each call, and `--steps`, to each result. It raises DiagnosticError.
CallAll = Callable[[Sequence[Sequence[Row]], int | None], Iterator[Row]]

# Where a function is built as a system, each call is one token on each of these channels.
ARGUMENTS, RESULT = range(2)


@dataclass(frozen=True, slots=True)
class FunctionRunner:
    """For a target that runs what it built of a function, and cannot start a kernel alone."""

    call_all: CallAll
    checks_inputs: bool = False
    notes: tuple[str, ...] = ()


# From the rows of each input, by channel, and `--take`. It raises DiagnosticError.
RunSystem = Callable[[Mapping[int, Sequence[Row]], "Allowance", int | None], "Outcome"]


@dataclass(frozen=True, slots=True)
class SystemRunner:
    """For a target whose build of a system runs as a whole, channels and all."""

    run: RunSystem
    pace: int
    checks_inputs: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Description:
    """What a build would come to, for hover and `inspect`."""

    data: Mapping[str, object]  # ready for `json.dumps`
    lines: tuple[str, ...]
    # For the hover of each `node` or `chan`, by its name in the flattened network.
    parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Backend:
    """Its functions raise ProgramError."""

    build: Callable[[Job], Artifacts]
    runner: Callable[[Job], Runner | FunctionRunner]  # the second needs a `system_runner`
    listings: tuple[str, ...] = ()  # what `--emit` may ask for, besides `ir`
    architectures: tuple[str, ...] = ()  # what `--arch` may ask for
    # Why the job may not fit, from the checks that `build` begins with. It is quick and cached.
    assess: Callable[[Job], tuple[Diagnostic, ...]] = lambda _: ()
    describe: Callable[[Job], Description | None] = lambda _: None
    # Without one, the common scheduler runs a system, and `runner` each of its kernels.
    system_runner: Callable[[Job], SystemRunner | Runner] | None = None
    # The formats of a build, if its code is not that of the usual selection. `--as` takes them too.
    reselect: "Callable[[Job], Selection] | None" = None


@dataclass(frozen=True, slots=True)
class NetworkBackend:
    """As a `Backend`, for spiking networks."""

    build: Callable[[NetworkJob], Artifacts]
    run: Callable[[NetworkJob, "Stimulus"], "Recording"]
    listings: tuple[str, ...] = ()
    architectures: tuple[str, ...] = ()
    assess: Callable[[NetworkJob], tuple[Diagnostic, ...]] = lambda _: ()
    describe: Callable[[NetworkJob], Description | None] = lambda _: None


def refuse(place: Place, message: str, hint: str) -> NoReturn:
    """Says that a target cannot do what was asked of it."""
    fail(Code.CAPABILITY_MISSING, place, message, hint)


def fail(code: Code, place: Place, message: str, hint: str | None = None) -> NoReturn:
    raise ProgramError([Diagnostic(code, message, place, hint=hint)])
