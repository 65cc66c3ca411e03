"""The targets of the `fpga` family."""

import sys
from collections.abc import Iterator, Mapping, Sequence

from graticule_analysis.ir.interpreter import Budget, Row
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import (
    ARGUMENTS,
    RESULT,
    Backend,
    FunctionRunner,
    Job,
    System,
    SystemRunner,
)
from graticule_backends.errors import ProgramError
from graticule_backends.fpga.bench import Trial, bench
from graticule_backends.fpga.circt import circt
from graticule_backends.fpga.constraints import constraints
from graticule_backends.fpga.design import Design, design_of
from graticule_backends.fpga.report import description
from graticule_backends.fpga.samples import interpreter, sample_trial
from graticule_backends.fpga.simulation import Simulated, find_simulator, simulate
from graticule_backends.fpga.verilog import verilog
from graticule_backends.reference import PACE as INTERPRETER_PACE
from graticule_backends.running.calls import as_token
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_language.diagnostics import DiagnosticError, has_errors
from graticule_language.prose import counted

_PACE = 100_000  # clock cycles, which are this target's steps


def _sound(job: Job) -> Design:
    design = design_of(job)
    if has_errors(diagnostics := tuple(design.diagnostics())):
        raise ProgramError(diagnostics)
    return design


def _build(job: Job) -> Artifacts:
    design = _sound(job)
    (suffix, text), trial = constraints(design), sample_trial(design)
    files = {
        f"{job.stem}.v": verilog(design.top),
        f"{job.stem}_tb.v": bench(design, trial),
        f"{job.stem}.{suffix}": text,
    }
    if job.emit == "circt":
        files[f"{job.stem}.mlir"] = circt(design.top)
    report = {**description(design).data, "warnings": [x.message for x in design.diagnostics()]}
    report["values_tested"] = sum(map(len, (trial.expected or {}).values()))
    return Artifacts({name: each.encode() for name, each in files.items()}, report)


class _Simulator:
    def __init__(self, job: Job) -> None:
        self._job, self._design = job, _sound(job)
        self.notes = (
            f"the Verilog was simulated with `{find_simulator().name}`, not run on a board",
        )

    def call_all(self, calls: Sequence[Sequence[Row]], steps: int | None) -> Iterator[Row]:
        rows = [*map(as_token, calls)]
        cycles = 2 * self._design.pace.cadences[0].interval + _PACE if steps is None else steps
        done = simulate(self._design, Trial({ARGUMENTS: rows}, None, cycles, steps is None))
        yield from done.outputs[RESULT]
        self._check_ending(done, cycles)

    def run(
        self, inputs: Mapping[int, Sequence[Row]], allowance: Allowance, take: int | None
    ) -> Outcome:
        job, design, cycles = self._job, self._design, allowance.budget.steps
        assert isinstance(job.subject, System)
        done = simulate(design, Trial(inputs, None, cycles, allowance.is_default, take))
        self._check_ending(done, cycles)
        # A circuit that is stuck looks like one that has run out of input, and it has more room
        # than was declared. So the interpreter says how the run ends, though it gives no value.
        limit = Allowance(None if allowance.is_default else sys.maxsize, INTERPRETER_PACE)
        declared = interpreter(design, job.subject, inputs, limit, take).run()
        outputs = {at: rows[: len(declared.outputs[at])] for at, rows in done.outputs.items()}
        return Outcome(outputs, declared.unread, tuple(self._differences(done, declared)))

    def _differences(self, done: Simulated, declared: Outcome) -> Iterator[str]:
        for at, rows in done.outputs.items():
            name = self._design.topology.channels[at].stream.name
            if (extra := len(rows) - len(declared.outputs[at])) > 0:
                yield (
                    f"the circuit would go on to send {counted(extra, 'value')} more on `{name}`, "
                    "as its pipelines add room to the channels"
                )
            elif extra:
                yield (
                    f"`{name}` has {counted(-extra, 'value')} fewer than on `reference`, "
                    "where a reader of a `broadcast` input can fall any way behind the others"
                )

    def _check_ending(self, done: Simulated, cycles: int) -> None:
        if done.failed:
            raise DiagnosticError(self._design.checks[done.failed - 1])
        if not done.has_ended:
            Budget(cycles).spend(cycles + 1, self._job.subject.place)


def _runner(job: Job) -> FunctionRunner:
    own = _Simulator(job)
    return FunctionRunner(own.call_all, checks_inputs=True, notes=own.notes)


def _system_runner(job: Job) -> SystemRunner:
    own = _Simulator(job)
    return SystemRunner(own.run, _PACE, checks_inputs=True, notes=own.notes)


BACKEND = Backend(
    _build,
    _runner,
    listings=("verilog", "circt"),
    assess=lambda job: tuple(design_of(job).diagnostics()),
    describe=lambda job: description(design_of(job)),
    system_runner=_system_runner,
)
