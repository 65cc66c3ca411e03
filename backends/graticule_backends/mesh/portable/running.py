"""Compiles a build with the C compiler on PATH, and runs its harness."""

import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from graticule_analysis.ir.interpreter import Receive, Row, Send, failed_check
from graticule_backends.abi.kernels import Event
from graticule_backends.mesh.portable.program import ALL_NODES, Program, word
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_backends.running.state import connect
from graticule_backends.running.waits import Wait, deadlock_of
from graticule_backends.soft.conversions import is_encoded
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.types import Cell, Direction, Number, Scalar

PACE = 100_000_000
# Optimising would take longer than nearly every run does.
_FLAGS = ("-std=c99", "-O0", "-ffp-contract=off")
_LARGEST_COUNT = 1 << 62


class UnusableCompilerError(Exception):
    """It says why, as a clause."""


class Harness:
    def __init__(self, program: Program, compiler: str) -> None:
        """Raises UnusableCompilerError."""
        self._program = program
        try:
            folder = Path(tempfile.mkdtemp(prefix="graticule-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._executable = folder / "harness"
            self._compile(folder, compiler)
        except OSError as error:
            raise UnusableCompilerError(error.strerror or str(error)) from None

    def _compile(self, folder: Path, compiler: str) -> None:
        files = self._program.files(is_joined=True)
        # Starting the compiler takes most of the time. No kernel is to see the harness's macros.
        sources = (
            name for name in (ALL_NODES, "routes.c", "runtime.c", "harness.c") if name in files
        )
        files["all.c"] = "".join(map(files.pop, sources))
        (folder / "kernels").mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        command = [compiler, *_FLAGS, "all.c", "-lm", "-o", self._executable.name]
        done = _call(command, "", folder)
        if done.returncode:
            lines = done.stderr.splitlines() or [f"it ended with status {done.returncode}"]
            raise UnusableCompilerError(next((x for x in lines if "error" in x), lines[0]))
        _call([str(self._executable), "--help"], "")  # A folder may forbid running programs.

    def run(
        self, inputs: Mapping[int, Sequence[Row]], allowance: Allowance, take: int | None
    ) -> Outcome:
        network, steps = self._program.network, min(allowance.budget.steps, _LARGEST_COUNT)
        command = [str(self._executable), "--records"]
        command += "--idle-steps" if allowance.is_default else "--steps", str(steps)
        command += () if take is None else ("--take", str(min(take, _LARGEST_COUNT)))
        done = _call(command, "".join(self._lines(inputs)))
        records: dict[str, list[list[int]]] = {}
        for line in done.stderr.splitlines() if done.returncode in (0, 1) else ():
            kind, *numbers = line.split()
            records.setdefault(kind, []).append(list(map(int, numbers)))
        if done.returncode:
            self._explain(records, allowance)
            reason = done.stderr.strip() or f"it ended with status {done.returncode}"
            message = f"the harness of `{network.name}` failed: {reason}"
            raise DiagnosticError(Diagnostic(Code.INTERNAL_ERROR, message, network.place))
        unread = {record[0]: record[1] for record in records.get("unread", ())}
        return Outcome(self._outputs(done.stdout), unread)

    def _lines(self, inputs: Mapping[int, Sequence[Row]]) -> Iterator[str]:
        program = self._program
        for channel, rows in inputs.items():
            name, kinds = word(program.network.channels[channel]), program.rows[channel]
            for row in rows:
                cells = (self._written(*each) for each in zip(row, kinds, strict=True))
                yield f"{name} {' '.join(cells)}\n"

    def _written(self, value: Number, kind: Cell) -> str:
        cells = self._program.cells
        stored = cells.stored_value(value, kind)
        return repr(float(stored)) if cells.in_memory(kind).is_real else str(int(stored))

    def _outputs(self, text: str) -> dict[int, list[Row]]:
        program = self._program
        channels = enumerate(program.network.channels)
        ports = {word(each): number for number, each in channels if each.port is Direction.OUT}
        outputs: dict[int, list[Row]] = {number: [] for number in ports.values()}
        for name, *words in map(str.split, text.splitlines()):
            cells = zip(words, program.rows[ports[name]], strict=True)
            outputs[ports[name]].append(tuple(self._read(*each) for each in cells))
        return outputs

    def _read(self, text: str, kind: Cell) -> Number:
        cells = self._program.cells
        if kind is Scalar.BOOL:
            return text == "1"
        if is_encoded(format_ := cells.format(kind)):
            return format_.decode(int(text) % (1 << format_.bits))
        return float(text) if cells.in_memory(kind).is_real else int(text)

    def _explain(self, records: Mapping[str, list[list[int]]], allowance: Allowance) -> None:
        """Raises the diagnostic that the reference would."""
        network, kernels = self._program.network, self._program.kernels
        for process, number in records.get("stop", ()):
            site = kernels[process].sites[number - 1]
            if site.event is Event.FAILED:
                raise DiagnosticError(failed_check(site.message, site.place))
            allowance.budget.spend(allowance.budget.left + 1, site.place)
        for (process,) in records.get("endless", ()):
            allowance.run_out_of_events(network.processes[process].place)
        nodes, waits = connect(network, {})[0], []
        for process, number, port, other, has_ended in records.get("wait", ()):
            site, nodes[other].has_ended = kernels[process].sites[number - 1], bool(has_ended)
            is_sending = site.event is Event.SEND
            event = Send(port, (), site.place) if is_sending else Receive(port, site.place)
            waits.append(Wait(nodes[process], event, nodes[other]))
        if waits:
            raise DiagnosticError(deadlock_of(network, waits))


def _call(
    command: Sequence[str], given: str, folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        input=given,
        capture_output=True,
        cwd=folder,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
