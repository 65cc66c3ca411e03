"""`graticule explore`."""

import hashlib
import math
import time
from argparse import Namespace
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from graticule.cli.console import CallError, Status, harmless, note, say_lines
from graticule.cli.files import check_replaceable, check_suffix, check_writable, replacing
from graticule.cli.project import Project, say_json, status_of
from graticule.shares import usable_cores
from graticule_backends import pipeline
from graticule_backends.errors import UsageError
from graticule_backends.exploration import cluster
from graticule_backends.exploration.journal import FORMAT, Journal
from graticule_backends.exploration.plot import is_plot, plot
from graticule_backends.exploration.points import Outcome, Point, Setback, Verdict
from graticule_backends.exploration.processes import evaluate_locally
from graticule_backends.exploration.report import Report
from graticule_backends.exploration.sources import Sources
from graticule_backends.exploration.sweep import Choices, points_of
from graticule_grammar.cache_folder import private_folder
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate.declarations import name_place
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.prose import counted

# A sweep is how one looks for a chip, or for constants, without these.
_OF_THE_CHIP = (
    Code.COLOCATION_INFEASIBLE,
    Code.RESOURCE_EXCEEDED,
    Code.CAPABILITY_MISSING,
    Code.UNMET_REQUIREMENT,
)
_OF_THE_CONSTANTS = (Code.DEADLOCK, Code.RATE_MISMATCH)
_SHORTEST_SILENCE, _LONGEST_SILENCE = 1.0, 30.0


def explore(project: Project, arguments: Namespace) -> Status:
    file, system = project.load_entry(arguments)
    db = project.workspace.db
    if (kind := keyword(db, system)) != "system":
        raise CallError(f"`{arguments.name}` is declared with `{kind}`; only a system is explored")
    _check_flags(arguments)
    spared = (*_OF_THE_CHIP, *(_OF_THE_CONSTANTS if arguments.const else ()))
    found = project.require_sound(file, spared=spared)
    project.note_diagnostics([each for each in found if each.severity is Severity.WARNING])
    pipeline.lower(db, system)
    choices = Choices(arguments.chip, arguments.topology, arguments.const, arguments.policy)
    points = points_of(db, file, system, choices)
    sources = Sources.gather(db, file, arguments.name)
    outcomes = _outcomes(arguments, file, sources, points)
    report = Report(arguments.name, outcomes)
    errors = [] if report.placed() else _none_placed(project, system, outcomes.values())
    if project.as_json:
        say_json({**report.to_json(), **project.json_of(errors)})
    else:
        say_lines(report.lines())
    if arguments.plot is not None:
        with replacing(arguments.plot) as image:
            image.write(plot(report).encode())
        _tell(f"wrote {arguments.plot}")
    return status_of(errors)


def _none_placed(
    project: Project, system: Declaration, outcomes: Iterable[Outcome]
) -> list[FileDiagnostic]:
    """An error for each code among the points, with the first reason that has it."""
    reasons: dict[Code, str] = {}
    for each in outcomes:
        if isinstance(each, Setback):
            uncoded = Code.INTERNAL_ERROR if each.verdict is Verdict.FAILED else Code.TYPE_MISMATCH
            reasons.setdefault(Code(each.code or uncoded), each.reason)
    place = name_place(project.workspace.db, system)
    return [
        project.workspace.locate(Diagnostic(code, f"no point was placed: {reason}", place))
        for code, reason in reasons.items()
    ]


def _check_flags(arguments: Namespace) -> None:
    """Before the sweep, so that no work is lost."""
    if arguments.scheduler is not None:
        cluster.check_scheduler(arguments.scheduler)
    if arguments.journal is not None:
        check_writable(arguments.journal)
    if arguments.plot is not None:
        check_suffix("--plot", arguments.plot, ".svg")
        check_replaceable(arguments.plot, "a plot", is_plot)
        if (
            arguments.journal
            and Path(arguments.plot).resolve() == Path(arguments.journal).resolve()
        ):
            raise CallError("--plot and --journal need a file each")


def _outcomes(
    arguments: Namespace, file: str, sources: Sources, points: Sequence[Point]
) -> dict[Point, Outcome]:
    with ExitStack() as stack:
        if journal := _open_journal(arguments, file, sources):
            stack.callback(journal.close)
        known = {each: found for each in points if journal and (found := journal.find(each))}
        if known:
            _tell(f"the journal has {len(known):,} of {counted(len(points), 'point')}")
        if left := [each for each in points if each not in known]:
            progress = _Progress(len(known), len(points))
            for point, outcome in stack.enter_context(closing(_evaluate(arguments, sources, left))):
                known[point] = outcome
                try:
                    if journal:
                        journal.add(point, outcome)
                except OSError as error:
                    journal = None
                    _cannot_resume(error)
                progress.advance(outcome)
    return {each: known[each] for each in points}


def _evaluate(
    arguments: Namespace, sources: Sources, points: Sequence[Point]
) -> Generator[tuple[Point, Outcome], None, None]:
    work = f"exploring {counted(len(points), 'point')}"
    if arguments.scheduler is not None:
        _tell(f"{work} on {arguments.scheduler}")
        return cluster.evaluate_on_cluster(sources, points, arguments.scheduler, _tell)
    jobs = min(arguments.jobs or usable_cores(), len(points))
    _tell(f"{work} with {counted(jobs, 'worker')}")
    return evaluate_locally(sources, points, jobs)


def _open_journal(arguments: Namespace, file: str, sources: Sources) -> Journal | None:
    given = arguments.journal
    try:
        if given is None:
            journal = _cached_journal(file, sources, arguments.afresh)
        else:
            journal = Journal(Path(given), sources.digest(), afresh=arguments.afresh)
    except OSError as error:
        if given is not None:
            raise CallError(f"cannot write {given}: {error.strerror or error}") from None
        _cannot_resume(error)
        return None
    if journal and journal.was_stale:
        _tell("note: the sources or Graticule have changed, so the journal starts anew")
    return journal


def _cached_journal(file: str, sources: Sources, afresh: bool) -> Journal | None:
    if (folder := private_folder("explorations")) is None:
        return None
    path = folder / hashlib.sha256(ascii((FORMAT, file, sources.system)).encode()).hexdigest()
    with suppress(UsageError):
        return Journal(path, sources.digest(), afresh=afresh)
    path.unlink(missing_ok=True)  # here it is not someone's file, but a damaged journal
    return Journal(path, sources.digest())


def _cannot_resume(error: OSError) -> None:
    _tell(f"note: cannot keep a journal ({error.strerror or error}), so this will not resume")


def _tell(line: str) -> None:
    note(harmless(line))


class _Progress:
    """Ever rarer in a long sweep, so as not to flood a log."""

    def __init__(self, done: int, total: int) -> None:
        self._resumed, self._done, self._total, self._failed = done, done, total, 0
        self._started, self._due = time.monotonic(), -math.inf

    def advance(self, outcome: Outcome) -> None:
        self._done += 1
        self._failed += isinstance(outcome, Setback) and outcome.verdict is Verdict.FAILED
        now, left = time.monotonic(), self._total - self._done
        if left and now < self._due:
            return
        taken, new = now - self._started, self._done - self._resumed
        self._due = now + min(max(taken / 10, _SHORTEST_SILENCE), _LONGEST_SILENCE)
        line = f"explored {self._done:,} of {self._total:,}"
        if self._failed:
            line += f", of which {self._failed:,} failed"
        if left and new > 1:
            line += f"; about {math.ceil(taken / new * left):,} s to go"
        note(line)
