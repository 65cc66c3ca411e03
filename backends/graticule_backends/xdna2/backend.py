"""The `xdna2` target. Editing, building and running all verify the text of the module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.selection import Selection, select_function, select_system
from graticule_analysis.systems.network import Network
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import (
    Backend,
    Description,
    FunctionRunner,
    Job,
    System,
    SystemRunner,
)
from graticule_backends.errors import ProgramError
from graticule_backends.running.calls import run_for_each_call
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_backends.xdna2.design import Design
from graticule_backends.xdna2.kernels import lone_function
from graticule_backends.xdna2.layout import lay_out
from graticule_backends.xdna2.module import UNCHECKED, Module, write_module
from graticule_backends.xdna2.reader.device import Device
from graticule_backends.xdna2.reader.limits import usage
from graticule_backends.xdna2.report import description
from graticule_backends.xdna2.tiles.array import array_of
from graticule_backends.xdna2.tiles.usage import with_layout
from graticule_backends.xdna2.verdict import refuse_unknown_kinds, refuse_vast_data, verified
from graticule_language.diagnostics import Diagnostic, has_errors
from graticule_language.imports import BUILT_IN_CHIPS
from graticule_language.query import Database

_PACE = 500_000
_UNROLLED = 7  # any longer array stays in memory, where vectors can reach it


@dataclass(frozen=True, slots=True)
class Built:
    module: Module
    device: Device
    number: NumberFormat
    db: Database

    def run(
        self, inputs: Mapping[int, Sequence[Row]], allowance: Allowance, take: int | None
    ) -> Outcome:
        from graticule_backends.xdna2.running import Run  # which brings NumPy

        return Run(self.module, self.device, self.number, self.db, inputs, allowance).finish(take)


@dataclass(slots=True)
class _Latest:
    """A hover or a build follows the check of the same design. A query would keep the text and
    the tree of one for every edit, since each edit makes new code."""

    source: object = None
    built: Built | None = None


def built(job: Job) -> Built:
    """Raises ProgramError."""
    for code in job.bodies:
        refuse_unknown_kinds(code, job.number)
        refuse_vast_data(code, job.number)
    layout = lay_out(job) if isinstance(job.subject, System) else None
    latest, source = job.db.tool(_Latest), (job.subject, job.chip, job.number, layout)
    if latest.built is None or latest.source != source:
        latest.built, latest.source = _written(job, layout), source
    return latest.built


def _written(job: Job, layout: Design | None) -> Built:
    """It may ask no query, as what it gives is kept with no record of that."""
    db, subject, number = job.db, job.subject, job.number

    def write(design: Design, network: Network | None = None, is_npu2: bool = True) -> Built:
        module = write_module(design, network, number, db.checkpoint)
        return Built(module, verified(module, is_npu2), number, db)

    if isinstance(subject, System):
        assert layout and job.chip
        # The layout has kept to the chip's own limits, which are `npu2`'s only if it is built in.
        return write(layout, subject.network, job.chip.declaration.module == BUILT_IN_CHIPS)
    try:
        return write(lone_function(subject, depth=2))
    except ProgramError:  # It may still fit if moving and computing do not overlap.
        return write(lone_function(subject, depth=1))


def _rolled(job: Job) -> Selection:
    """With more of its loops left as loops, unless that costs it a proof or its format."""
    select = select_system if isinstance(job.subject, System) else select_function
    usual = job.selection
    assert usual
    rolled = select(job.db, job.entry, job.chip, job.number if usual.is_forced else None, _UNROLLED)
    if isinstance(rolled, Diagnostic) or has_errors(rolled.diagnostics):
        return usual
    return rolled if rolled.number == usual.number else usual


def _file(job: Job) -> str:
    return f"{job.stem}.mlir"


def _assess(job: Job) -> tuple[Diagnostic, ...]:
    built(job)
    return ()


def _description(job: Job, made: Built) -> Description:
    found = description(made.module, made.device, made.number, _file(job))
    if not (isinstance(job.subject, System) and job.chip):
        return found
    array, used = array_of(job.db, job.chip), usage(made.device)
    return with_layout(found, made.module.design, job.subject.network, array, used)


def _build(job: Job) -> Artifacts:
    made = built(job)
    files = {_file(job): made.module.text.encode()}
    return Artifacts(files, _description(job, made).data, made.module.design.plan)


def _notes(module: Module) -> tuple[str, ...]:
    symbols = dict.fromkeys(call.external.symbol for body in module.bodies for call in body.calls)
    return (
        f"the emitted text was parsed, verified and run by Graticule; {UNCHECKED}",
        *(f"the body of its function ran in place of the kernel `{each}`" for each in symbols),
    )


def _runner(job: Job) -> FunctionRunner:
    made = built(job)
    return FunctionRunner(run_for_each_call(made.run, _PACE), notes=_notes(made.module))


def _system_runner(job: Job) -> SystemRunner:
    made = built(job)
    return SystemRunner(made.run, _PACE, notes=_notes(made.module))


BACKEND = Backend(
    _build,
    _runner,
    assess=_assess,
    describe=lambda job: _description(job, built(job)),
    system_runner=_system_runner,
    reselect=_rolled,
)
