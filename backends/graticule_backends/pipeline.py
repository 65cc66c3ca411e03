"""Builds or runs a function or a system for a target. The caller has refused files with errors."""

from dataclasses import dataclass, replace
from pathlib import Path

from graticule_analysis.code import folding, function_code, kernel_code
from graticule_analysis.ir.arithmetic import FLOAT64, NumberFormat
from graticule_analysis.ir.model import Function
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import chips_of, on_one_chip_only, spread
from graticule_backends import across, reference, targets
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import Backend, FunctionRunner, Job, System, fail
from graticule_backends.errors import ProgramError, UsageError, reported, stop_at_errors, succeeded
from graticule_backends.exports import SHADERS, export_files, export_kinds
from graticule_backends.output import earlier_report, publish
from graticule_language import modules
from graticule_language.chips import Chip
from graticule_language.chips.offered import selects
from graticule_language.diagnostics import Code
from graticule_language.elaborate.declarations import name_place
from graticule_language.formats import FLOAT32, NUMBERS
from graticule_language.places import Declaration
from graticule_language.prose import listed, quoted
from graticule_language.query import Database


@dataclass(frozen=True, slots=True)
class Options:
    target: str = "cpu"
    number: str | None = None
    emit: str | None = None
    arch: str | None = None
    policy: str | None = None
    afresh: bool = False  # rather than from the placement of an earlier build in the same folder
    like: str | None = None  # the chip in whose formats `reference` is to compute
    verify: bool = False


@dataclass(frozen=True, slots=True)
class RunResult:
    output: object  # ready for `json.dumps`
    notes: tuple[str, ...]


def build(db: Database, entry: Declaration, options: Options, directory: Path) -> dict[str, object]:
    """Writes the artifacts and gives the report. Raises ProgramError or UsageError."""
    if modules.keyword(db, entry) == "network":
        from graticule_backends.spiking import pipeline as networks

        return networks.build(db, entry, options, directory)
    backend, job = prepare(db, entry, options)
    earlier = {} if options.afresh else earlier_report(directory)
    if (earlier.get("name"), earlier.get("target")) == (entry.name, options.target):
        job = replace(job, earlier=earlier)
    listing = _listing(job)
    if options.verify:
        from graticule_backends.verification import verification

        listing |= verification(job)
    made = backend.build(job) | listing
    if isinstance(job.subject, System):
        from graticule_backends.timing import timing_report

        timing = timing_report(db, job.subject.network, job.chip, made.plan, made.doubts)
        made |= Artifacts({}, timing)
    return _publish(directory, options, job, made)


def build_listing(
    db: Database, entry: Declaration, options: Options, directory: Path
) -> dict[str, object]:
    """As `build`, but leaves out the target's own files, so a system that deadlocks will do."""
    _, job = prepare(db, entry, options)
    return _publish(directory, options, job, _listing(job))


def _listing(job: Job) -> Artifacts:
    """What `--emit` asks for, if it is the same for every target."""
    if job.emit == "promela":
        from graticule_backends.promela import promela_model

        if spread(job.db, job.entry):  # a part alone says nothing of deadlock
            job = replace(job, subject=_lower(job.db, job.entry, job.number))
        return promela_model(job)
    return Artifacts(reference.ir_files(job) if job.emit == "ir" else export_files(job))


def _publish(directory: Path, options: Options, job: Job, made: Artifacts) -> dict[str, object]:
    summary: dict[str, object] = {
        "target": options.target,
        "name": job.entry.name,
        "number": job.number.word,
    }
    if job.selection and job.selection.word:
        summary |= {"number": "fixed", "word_bits": job.selection.word}
    elif job.selection and not (job.selection.shares or options.number):
        summary["number"] = None  # it has no plain reals, and the chip may have no float64
    if whole := spread(job.db, job.entry):
        home = targets.find_chip(job.db, job.entry.module, options.like or options.target)
        summary |= across.report(job, whole, home)
        if job.selection and job.chip is None:
            summary = {key: each for key, each in summary.items() if key != "word_bits"}
            summary["number"] = "mixed"
    return publish(directory, made.files, {**summary, **made.report})


def run(
    db: Database,
    entry: Declaration,
    options: Options,
    data: object,
    take: int | None = None,
    steps: int | None = None,
) -> RunResult:
    """`data` is parsed JSON, and None stands for `{}`. Raises ProgramError or UsageError."""
    from graticule_backends.running.calls import run_calls
    from graticule_backends.running.ports import run_system

    check_limits(take, steps)
    backend, job = prepare_run(db, entry, options)
    data = {} if data is None else data
    doubts = [each.message for each in job.selection.diagnostics] if job.selection else []
    if options.number and job.chip is None and spread(db, entry):
        doubts.append(f"--number has set aside the chips' formats: every real is {options.number}")
    with reported():
        if isinstance(job.subject, System):
            whole = (backend.system_runner or backend.runner)(job)
            assert not isinstance(whole, FunctionRunner)
            output, notes = run_system(job.subject, whole, job.number, data, take, steps)
            return RunResult(output, (*doubts, *whole.notes, *notes))
        runner = backend.runner(job)
        results = run_calls(job.subject, runner, job.number, data, steps)
        return RunResult(results, (*doubts, *runner.notes))


def check_limits(take: int | None, steps: int | None) -> None:
    for flag, value in (("--take", take), ("--steps", steps)):
        if value is not None and value < 0:
            raise UsageError(f"{flag} cannot be negative, but is {value}")


def prepare_run(db: Database, entry: Declaration, options: Options) -> tuple[Backend, Job]:
    """As `prepare`, but one chip's part of a system will not do."""
    chip = targets.find_chip(db, entry.module, options.target)
    if chip and (whole := spread(db, entry)) and set(chips_of(db, whole, chip)) != {chip}:
        raise ProgramError([on_one_chip_only(whole, f"`--target {options.target}`", chip)])
    return prepare(db, entry, options)


def prepare(db: Database, entry: Declaration, options: Options) -> tuple[Backend, Job]:
    """Checks the options, and lowers the entry. Raises ProgramError or UsageError."""
    chip = targets.find_chip(db, entry.module, options.target)
    number = number_format(options)
    subject = _lower(db, entry, number)
    backend = targets.find_backend(chip, subject.place)
    # Asked for a model of a function, `promela_model` says better what is wrong.
    models = ["promela"] if isinstance(subject, System) or options.emit == "promela" else []
    kinds = (*backend.listings, "ir", *export_kinds(chip), *models)
    check_listing_and_arch(options, kinds, backend.architectures)
    if options.emit in SHADERS and options.number not in (None, FLOAT32.word):
        raise UsageError(f"a shader computes in float32, not in `--number {options.number}`")
    policy = targets.find_policy(db, entry.module, options.policy, chip)
    job = Job(db, entry, subject, chip, number, options.emit, options.arch, policy)
    if options.like is not None:
        if chip is not None:
            raise UsageError(f"--as is for `--target reference`, not for `{options.target}`")
        chip = targets.find_chip(db, entry.module, options.like)
    if spread(db, entry):
        if job.chip is None:
            return backend, job if options.number else across.in_own_formats(job, chip)
        job = across.only_own_nodes(job, job.chip, is_forced=options.number is not None)
    return backend, _selected(job, chip, number if options.number else None)


def _selected(job: Job, chip: Chip | None, number: NumberFormat | None) -> Job:
    """In the formats that the chip chooses, if it does."""
    if not selects(chip):
        return job
    from graticule_analysis.selection import select

    found = succeeded(select(job.db, job.entry, chip, number))
    stop_at_errors(found.diagnostics)
    old = job.subject
    if chip and targets.has_backend(chip):
        reselect = targets.find_backend(chip, old.place).reselect
        found = reselect(replace(job, chip=chip, selection=found)) if reselect else found
    subject = replace(old, code=found.code) if isinstance(old, System) else found.code[0]
    return replace(job, subject=subject, number=found.number or FLOAT64, selection=found)


def check_listing_and_arch(
    options: Options, listings: tuple[str, ...], architectures: tuple[str, ...]
) -> None:
    _choose(f"--emit for `{options.target}`", options.emit, listings)
    if options.arch is not None and not architectures:
        raise UsageError(f"--arch is for `--target cpu`, not for `{options.target}`")
    _choose("--arch", options.arch, architectures)


def _choose(flag: str, choice: str | None, choices: tuple[str, ...]) -> None:
    if choice is not None and choice not in choices:
        known = listed((f"`{each}`" for each in choices), "or")
        raise UsageError(f"{flag} takes {known}, not {quoted(choice)}")


def number_format(options: Options) -> NumberFormat:
    _choose("--number", options.number, tuple(NUMBERS))
    return NUMBERS[options.number or FLOAT64.word]


def lower(
    db: Database, entry: Declaration, number: NumberFormat = FLOAT64, user: str = "this command"
) -> Function | System:
    """The scalar code of a function or a system, for one target. Raises as `prepare` does."""
    if whole := spread(db, entry):
        raise ProgramError([on_one_chip_only(whole, user)])
    return _lower(db, entry, number)


def _lower(db: Database, entry: Declaration, number: NumberFormat) -> Function | System:
    keyword = modules.keyword(db, entry)
    if keyword == "fn":
        return succeeded(function_code(db, entry, *folding(number)))
    if keyword == "network":
        what = f"`{entry.name}` is a `network`, and this takes a `fn` or a `system`"
        raise UsageError(f"{what}; `graticule run` and `graticule build` take a network")
    if keyword != "system":
        what = f"`{entry.name}` is declared with `{keyword}`"
        raise UsageError(f"{what}; only a `fn`, a `system` or a `network` can be built or run")
    flat = standalone(db, entry)
    code = (
        succeeded(kernel_code(db, process.kernel, True, *folding(number)))
        for process in flat.processes
    )
    return System(flat, tuple(code))


def standalone(db: Database, entry: Declaration) -> Network:
    """Of a system. Raises ProgramError."""
    flat = network(db, entry)
    if flat is None:
        message = f"`{entry.name}` cannot run alone: it has parameters besides its ports, or errors"
        hint = "give it its arguments in a `node` of another system"
        fail(Code.TYPE_MISMATCH, name_place(db, entry), message, hint)
    return flat
