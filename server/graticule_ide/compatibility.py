"""The compatibility matrix: how a system, or a group of it, fits each chip in view."""

from collections.abc import Iterator, Mapping

from graticule_analysis.checks.colocation.compatibility import Compatibility, Fit, compatibility
from graticule_analysis.checks.declarations import findings
from graticule_analysis.checks.findings import Referral
from graticule_analysis.systems.flatten import network
from graticule_language.diagnostics import Code, Severity, has_errors
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.names import chips_in_view, spelling
from graticule_language.places import Declaration, Place
from graticule_language.prose import abridged
from graticule_language.query import Database

Matrix = Mapping[str, Compatibility]


def matrix(db: Database, system: Declaration, group: Place | None = None) -> Matrix:
    """By the chips' names, led by those after `on`. Empty if the system cannot be laid out."""
    if (flat := network(db, system)) is None:
        return {}
    names = {
        each.declaration: spelling(db, system.module, each.declaration)
        for each, _ in (*flat.chips, *flat.node_chips)
    }
    for each in chips_in_view(db, system.module):
        names.setdefault(each, each.name)
    chips = ((name, chip(db, each)) for each, name in names.items())
    rows = ((name, each and compatibility(db, system, each, group)) for name, each in chips)
    found = {name: row for name, row in rows if row}
    checked = findings(db, system)
    for referral in () if has_errors(checked.diagnostics) else checked.referrals:
        name = names.get(referral.chip)
        if name in found and (room := found[name].room):
            found[name] = _assessed(db, system, referral, room)
    return found


def _assessed(db: Database, system: Declaration, referral: Referral, room: str) -> Compatibility:
    from graticule_ide.assessments import assessment

    doubts = assessment(db, system, referral)
    if error := next((each for each in doubts if each.severity is Severity.ERROR), None):
        return Compatibility(Fit.CANNOT, error.message)
    if doubt := next((each for each in doubts if each.code is Code.UNDECIDED), None):
        return Compatibility(Fit.UNDECIDED, doubt.message)
    return Compatibility(Fit.FITS, room)


def group_at(db: Database, system: Declaration, offset: int) -> Place | None:
    """The `colocate` clause around an offset in the declaration."""
    graph = elaborate(db, system).graph
    places = (graph.place(vertex) for vertex, _ in graph.with_rule(Rule.COLOCATE))
    return next((each for each in places if each.span.start <= offset < each.span.end), None)


def matrix_data(rows: Matrix) -> dict[str, object]:
    return {name: {"fit": str(row.fit), "reason": row.reason} for name, row in rows.items()}


def matrix_lines(rows: Matrix) -> Iterator[str]:
    """Chips with the same answer share a line, and those with none come last."""
    chips: dict[Compatibility, list[str]] = {}
    for name, row in rows.items():
        chips.setdefault(row, []).append(f"`{name}`")
    for row in sorted(chips, key=lambda each: each.fit is Fit.UNDECIDED):
        yield f"On {abridged(chips[row])}: {row.fit} — {row.reason}"
