"""A system's time and energy where a build puts it, and the requirements that a build must meet."""

from collections.abc import Iterable

from graticule_analysis.checks.timing import Ruling, Site, rulings, states_costs
from graticule_analysis.checks.timing.estimate import GLANCE, THOROUGH
from graticule_analysis.checks.timing.report import Json, timing_json
from graticule_analysis.checks.timing.terrain import Layout
from graticule_analysis.checks.timing.verdicts import Verdict
from graticule_analysis.systems.network import Network
from graticule_backends.errors import stop_at_errors
from graticule_backends.placement.plan import Plan
from graticule_language.chips import Chip
from graticule_language.diagnostics import Diagnostic
from graticule_language.modules import declaration_text
from graticule_language.query import Database


def timing_report(
    db: Database,
    network: Network,
    chip: Chip | None,
    plan: Plan | None,
    doubts: Iterable[Diagnostic] = (),
) -> Json:
    """Raises ProgramError if a requirement is not met.

    Requirements bind the chips that the system names or, if it names none, every target.
    One at which the target has `doubts` of its own is not reported as met.
    """
    system, named = network.place.declaration, [each for each, _ in network.chips]
    site = Site(system, chip, Layout(plan.tiles, plan.routes) if plan else None)
    found = rulings(db, site, THOROUGH) if not named or chip in named else []
    diagnostics = [each for ruling in found for each in ruling.findings.diagnostics]
    stop_at_errors(diagnostics)
    report: Json = {}
    if states_costs(chip):
        report["timing"] = timing_json(db, site, THOROUGH if found else GLANCE)
    if found:
        text = declaration_text(db, system)
        notes = {each.place: each.message for each in doubts}
        report["requirements"] = [_entry(x, text, notes.get(x.requirement.place)) for x in found]
    return report


def _entry(ruling: Ruling, text: str, doubt: str | None) -> Json:
    verdict = ruling.verdict
    note = next((each.message for each in ruling.findings.diagnostics), None)
    if doubt and verdict is Verdict.MET:
        verdict, note = Verdict.UNDECIDED, doubt
    clause = " ".join(ruling.requirement.place.span.of(text).split())
    return {"clause": clause, "verdict": verdict.value, "note": note}
