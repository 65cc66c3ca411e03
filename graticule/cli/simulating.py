"""Carries out `simulate` and `trace`."""

import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from graticule.cli.console import CallError, Status, note, note_lines, note_remarks, say_lines
from graticule.cli.files import (
    Format,
    check_replaceable,
    format_of,
    read_bytes,
    read_json,
    replacing,
)
from graticule.cli.project import Project, RefusedError, say_json, status_of
from graticule.cli.request import Request
from graticule_analysis.amounts import amount
from graticule_backends.pipeline import Options
from graticule_backends.simulation import Progress, Simulation, simulate
from graticule_backends.simulation.perfetto import PerfettoWriter, is_export
from graticule_backends.simulation.summary import summary
from graticule_backends.simulation.trace import (
    Recorder,
    TraceError,
    TraceWriter,
    damage_reported,
    is_trace,
    replay,
)
from graticule_backends.targets import REFERENCE
from graticule_ide.hangs import after_run, obstacles
from graticule_ide.located import FileDiagnostic
from graticule_language.prose import counted

_LONGEST_SILENCE = 30.0


class _Output(NamedTuple):
    noun: str
    writer: Callable[[BinaryIO], Recorder]
    is_ours: Callable[[BinaryIO], bool]


_TRACE = _Output("a trace", TraceWriter, is_trace)
_PERFETTO = _Output("an export for Perfetto", PerfettoWriter, is_export)


def simulate_system(project: Project, arguments: Namespace) -> Status:
    file, entry = project.load_entry(arguments)
    outputs = _outputs((arguments.trace, _TRACE), (arguments.perfetto, _PERFETTO))
    given = b"" if arguments.input is None else read_bytes(arguments.input)
    if errors := obstacles(project.workspace, file, entry):
        raise RefusedError(errors)
    found = project.workspace.check(file)
    options = Options(REFERENCE, arguments.number)
    request = Request(file, arguments.name, entry, options, arguments.input, given, None, None)
    data = read_input(project, request)
    with _recording(outputs) as recorders:
        simulation = simulate(
            project.workspace.db,
            entry,
            data,
            target=arguments.target,
            policy=arguments.policy,
            number=arguments.number,
            take=arguments.take,
            steps=arguments.steps,
            recorders=recorders,
            progress=ProgressNotes(),
        )
    diagnostics = after_run(project.workspace, entry, found, simulation.failures)
    _show(project, simulation, diagnostics)
    note_lines(f"wrote {path}" for path, _ in outputs)
    return status_of(diagnostics)


def read_trace(project: Project, arguments: Namespace) -> Status:
    outputs = _outputs((arguments.perfetto, _PERFETTO))
    try:
        with Path(arguments.file).open("rb") as file, _recording(outputs) as recorders:
            report = replay(file, recorders)
            with damage_reported():
                lines = list(summary(report, {}))
    except OSError as error:
        raise CallError(f"cannot read {arguments.file}: {error.strerror or error}") from None
    except TraceError as error:
        raise CallError(f"{arguments.file} {error}") from None
    if project.as_json:
        say_json(report)
    else:
        say_lines(lines)
    note_lines(f"wrote {path}" for path, _ in outputs)
    return Status.OK


def read_input(project: Project, request: Request) -> object:
    if format_of(request.input) is Format.JSON:
        return read_json(project, request.input, request.data)
    from graticule.cli.data.run import FileRun

    reader = FileRun(project, request)
    data = reader.input_as_json()
    note_remarks(reader.notes)
    return data


def _show(project: Project, simulation: Simulation, diagnostics: Sequence[FileDiagnostic]) -> None:
    if project.as_json:
        say_json({**project.json_of(diagnostics), "output": simulation.output, **simulation.report})
    else:
        say_lines(summary(simulation.report, simulation.output))
        project.note_diagnostics(diagnostics)
    note_remarks(simulation.notes)


def _outputs(*choices: tuple[str | None, _Output]) -> list[tuple[str, _Output]]:
    """Those asked for. They are checked before the run, so that no work is lost."""
    outputs = [(given, kind) for given, kind in choices if given is not None]
    if len({os.path.realpath(given) for given, _ in outputs}) < len(outputs):
        raise CallError("--trace and --perfetto need a file each")
    for given, kind in outputs:
        check_replaceable(given, kind.noun, kind.is_ours)
    return outputs


@contextmanager
def _recording(outputs: Sequence[tuple[str, _Output]]) -> Iterator[list[Recorder]]:
    with ExitStack() as files:
        yield [kind.writer(files.enter_context(replacing(given))) for given, kind in outputs]


class ProgressNotes:
    """None for a short run, and ever rarer for a long one, so as not to flood a log."""

    def __init__(self) -> None:
        self._due, self._silence = 0.0, 1.0

    def __call__(self, progress: Progress) -> None:
        if not progress.events or time.monotonic() < self._due:
            return
        self._silence = min(2 * self._silence, _LONGEST_SILENCE)
        self._due = time.monotonic() + self._silence
        line = (
            f"simulating: {counted(progress.events, 'event')}, at {amount(progress.seconds, 's')}"
        )
        if progress.given:
            line += f", with {progress.read / progress.given:.0%} of the input read"
        note(line)
