"""The `reference` target: the interpreter that defines the language."""

from graticule_analysis.ir.cost import cost_report
from graticule_analysis.ir.interpreter import Program
from graticule_analysis.ir.printer import print_function
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import Backend, Job, Runner, System

PACE = 2_500_000


def ir_files(job: Job) -> dict[str, bytes]:
    text = "\n".join(print_function(function).rstrip("\n") + "\n" for function in job.bodies)
    return {f"{job.stem}.ir": text.encode()}


def _build(job: Job) -> Artifacts:
    report = {} if isinstance(job.subject, System) else cost_report(job.subject)
    return Artifacts(ir_files(job), report)


def _runner(job: Job) -> Runner:
    return Runner(Program, PACE, checks_inputs=True)


BACKEND = Backend(_build, _runner)
