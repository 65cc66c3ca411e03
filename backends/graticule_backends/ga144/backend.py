"""The `ga144` target. Editing, building and running all take the same image from one query."""

from dataclasses import replace
from functools import partial

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.selection import Selection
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
from graticule_backends.ga144.boot import boot_stream, serial_bytes
from graticule_backends.ga144.estimates import estimates_of
from graticule_backends.ga144.image import Image, linked, words_in
from graticule_backends.ga144.kernels import design_of, network_on, selection_of
from graticule_backends.ga144.placing import board_of, placed
from graticule_backends.ga144.replay import run_as_declared
from graticule_backends.ga144.report import Report
from graticule_backends.ga144.requirements import doubts
from graticule_backends.ga144.running import PACE, run_function
from graticule_backends.ga144.source import source_of
from graticule_backends.running.calls import run_for_each_call
from graticule_language.chips import Chip
from graticule_language.diagnostics import Diagnostic, Severity, has_errors
from graticule_language.elaborate.declarations import elaborate
from graticule_language.elaborate.policies import policy_of
from graticule_language.places import Declaration
from graticule_language.policies import Policy
from graticule_language.query import Database, query

_NOTES = ("the binary words ran in a simulator of the GA144, not on the chip",)


@query
def _image(
    db: Database, entry: Declaration, chip: Chip, policy: Policy | None
) -> Image | tuple[Diagnostic, ...]:
    if flat := network_on(db, entry, chip):
        found = check_colocation(db, flat, chip, flat.named_at(chip), is_rated=False)
        if has_errors(found.diagnostics):
            return found.diagnostics
        policy = policy or policy_of(db, entry)
    try:
        return linked(*placed(db, design_of(db, entry, chip), flat, chip, policy))
    except ProgramError as refusal:
        return refusal.diagnostics


@query
def _report(db: Database, entry: Declaration, chip: Chip, policy: Policy | None) -> Report | None:
    image = _image(db, entry, chip, policy)
    return Report(image, estimates_of(image)) if isinstance(image, Image) else None


def _key(job: Job) -> tuple[Database, Declaration, Chip, Policy | None]:
    assert job.chip
    return job.db, job.entry, job.chip, job.policy


def image_of(job: Job) -> Image:
    """Raises ProgramError."""
    image = _image(*_key(job))
    if isinstance(image, Image):
        return image
    raise ProgramError(replace(each, severity=Severity.ERROR) for each in image)


def _reselect(job: Job) -> Selection:
    if job.selection and not job.selection.shares:  # unrolling changes no named format
        return job.selection
    db, entry, chip, _ = _key(job)
    return selection_of(db, entry, chip)


def _assess(job: Job) -> tuple[Diagnostic, ...]:
    image = _image(*_key(job))
    if not isinstance(image, Image):
        return image
    stated = elaborate(job.db, job.entry).requirements
    if stated and (report := _report(*_key(job))) and report.estimates:
        return tuple(doubts(stated, image, report.estimates))
    return ()


def _describe(job: Job) -> Description | None:
    report = _report(*_key(job))
    return report.description() if report else None


def _build(job: Job) -> Artifacts:
    image, report = image_of(job), _report(*_key(job))
    assert report and job.chip
    board = board_of(job.db, job.chip, job.subject.place)
    around = zip(board.tiles, board.neighbours, strict=True)
    links = {tile: [board.tiles[each] for each in others] for tile, others in around}
    files = {
        f"{job.stem}.ga": source_of(image).encode(),
        f"{job.stem}.bin": image.binary,
        f"{job.stem}.boot": serial_bytes(boot_stream(words_in(image.binary), links)),
    }
    return Artifacts(files, report.data(), doubts=_assess(job))


def _runner(job: Job) -> FunctionRunner:
    call_all = run_for_each_call(partial(run_function, image_of(job)), PACE)
    return FunctionRunner(call_all, checks_inputs=True, notes=_NOTES)


def _system_runner(job: Job) -> SystemRunner:
    assert isinstance(job.subject, System)
    run = partial(run_as_declared, image_of(job), job.subject.network)
    return SystemRunner(run, PACE, checks_inputs=True, notes=_NOTES)


BACKEND = Backend(
    _build,
    _runner,
    assess=_assess,
    describe=_describe,
    system_runner=_system_runner,
    reselect=_reselect,
)
