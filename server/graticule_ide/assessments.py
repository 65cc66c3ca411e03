"""What back ends say of the chips named after `on`. Importing this loads the build pipeline."""

from dataclasses import replace
from typing import TYPE_CHECKING

from graticule_analysis.checks.declarations import findings
from graticule_analysis.checks.findings import Findings, Referral, inside, unchecked
from graticule_backends import pipeline, targets
from graticule_backends.backend import Backend, Description, Job, NetworkBackend, NetworkJob
from graticule_backends.errors import ProgramError, UsageError
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate.chips import chip
from graticule_language.modules import keyword
from graticule_language.names import spelling
from graticule_language.places import Declaration
from graticule_language.query import Database, query

if TYPE_CHECKING:
    from graticule_analysis.selection import Selection


@query
def assessments(db: Database, entry: Declaration) -> Findings:
    referrals = findings(db, entry).referrals
    return Findings(tuple(each for to in referrals for each in assessment(db, entry, to)))


@query
def description(db: Database, entry: Declaration, target: Declaration) -> Description | None:
    """None if the entry cannot be built for the chip, or its back end has nothing to add."""
    try:
        if keyword(db, entry) == "network":
            name = spelling(db, entry.module, target)
            network_backend, network_job = _prepared_network(db, entry, name)
            return network_backend.describe(network_job)
        backend, job = _prepared(db, entry, target)
        return backend.describe(job)
    except (ProgramError, UsageError):
        return None


def built_selection(db: Database, entry: Declaration, target: Declaration) -> "Selection | None":
    """None if the entry cannot be built for the chip."""
    try:
        return _prepared(db, entry, target)[1].selection
    except (ProgramError, UsageError):
        return None


@query
def assessment(db: Database, entry: Declaration, to: Referral) -> tuple[Diagnostic, ...]:
    target = chip(db, to.chip)
    if target is None:
        return ()
    is_network = keyword(db, entry) == "network"
    if not (is_network or targets.has_backend(target)):
        # Its formats are still checked, and the file still builds for other targets.
        message = f"`{entry.name}` cannot be built for `{target.name}`, which runs only networks"
        hint = "only its number formats are checked against the chip"
        lack = Diagnostic(Code.CAPABILITY_MISSING, message, to.place, hint=hint)
        return (replace(lack, severity=Severity.WARNING),)
    try:
        doubts = doubts_of(db, entry, spelling(db, entry.module, to.chip))
    except ProgramError as refusal:
        # A type error is reported where it stands, and so is a range that only a build needs.
        told = {x.place for x in findings(db, entry).diagnostics if x.code is Code.UNDECIDED}
        doubts = tuple(
            each
            for each in refusal.diagnostics
            if each.code is not Code.TYPE_MISMATCH
            if each.code is not Code.CAPABILITY_MISSING or each.place not in told
        )
    except UsageError as refusal:
        return (unchecked(to.chip, to.place, str(refusal)),)
    # The line at fault is best, but an editor shows a file's findings only in that file.
    summary = f"this cannot be built for `{to.chip.name}`"
    return tuple(
        each if each.place.declaration.module == entry.module else inside(to.place, each, summary)
        for each in doubts
    )


def doubts_of(db: Database, entry: Declaration, target: str) -> tuple[Diagnostic, ...]:
    """The first steps of a build: all that can refuse it. Raises ProgramError or UsageError."""
    if keyword(db, entry) == "network":
        network_backend, network_job = _prepared_network(db, entry, target)
        return network_backend.assess(network_job)
    backend, job = pipeline.prepare(db, entry, pipeline.Options(target))
    return backend.assess(job)


def _prepared(db: Database, entry: Declaration, target: Declaration) -> tuple[Backend, Job]:
    return pipeline.prepare(db, entry, pipeline.Options(spelling(db, entry.module, target)))


def _prepared_network(
    db: Database, entry: Declaration, target: str
) -> tuple[NetworkBackend, NetworkJob]:
    from graticule_backends.spiking.pipeline import prepare

    return prepare(db, entry, pipeline.Options(target))
