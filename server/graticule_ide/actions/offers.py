"""The code actions for a stretch of a file, worked out from the declarations that it touches.

A fix to a declaration's body is tried first, so that the one which leaves nothing wrong comes first
and one that does not help is not offered. The checks of a system try their own.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from graticule_analysis.checks.declarations import body_findings
from graticule_ide.actions import retyping, trials
from graticule_ide.actions.combined import all_units, bare_projections, with_sequel
from graticule_ide.actions.missing_uses import missing_uses
from graticule_ide.actions.powers import powers
from graticule_ide.located import FileDiagnostic, FileFix
from graticule_ide.verdicts import findings
from graticule_ide.workspace import Workspace
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.elaborate.declarations import elaborate
from graticule_language.modules import overlapping
from graticule_language.places import Span
from graticule_language.prose import counted

# A selection may hold any number of diagnostics. Past this many, the checker's word is taken.
_MOST_TRIED = 4
_MISMATCHES = (Code.TYPE_MISMATCH, Code.DIMENSION_MISMATCH, Code.GRADE_MISMATCH)


@dataclass(frozen=True, slots=True)
class Action:
    fix: FileFix
    diagnostic: FileDiagnostic | None = None
    is_preferred: bool = False


def quick_fixes(workspace: Workspace, file: str, start: int, end: int) -> tuple[Action, ...]:
    """Those of each diagnostic that touches the stretch, or whose labels or edits do."""
    db = workspace.db
    actions: list[Action] = []
    tried = 0
    for declaration, _ in overlapping(db, file, start, end):
        is_parsed = not elaborate(db, declaration).misparsed
        of_body = body_findings(db, declaration).diagnostics
        for diagnostic in findings(db, declaration).diagnostics:
            located = workspace.locate(workspace.in_module_of(declaration, diagnostic))
            is_of_body = diagnostic in of_body
            # A system is mended far from where it fails, so a cursor on that clause's line will do.
            reach = (start, end) if is_of_body else _whole_lines(workspace, file, start, end)
            is_near = any(x.touches(file, start, end) for x in (located, *located.labels)) or any(
                edit.touches(file, *reach) for fix in located.fixes for edit in fix.edits
            )
            if not is_near:
                continue
            if is_parsed and is_of_body and tried < _MOST_TRIED:
                tried += 1
                actions += _best(workspace, diagnostic, located)
            else:
                actions += (Action(fix, located, fix is located.fixes[0]) for fix in located.fixes)
    distinct: dict[object, Action] = {}
    for action in actions:
        distinct.setdefault(action.fix.edits, action)
    return tuple(distinct.values())


def rewrites(workspace: Workspace, file: str, start: int, end: int) -> tuple[Action, ...]:
    """Changes that no diagnostic asks for. One that would cause an error is not offered."""
    db = workspace.db
    actions = []
    for declaration, base in overlapping(db, file, start, start):
        if elaborate(db, declaration).misparsed:
            continue
        cursor = Span(start - base, end - base)
        proposed = (
            *retyping.insertions(db, declaration, cursor),
            *retyping.narrowings(db, declaration, cursor),
        )
        for fix in map(workspace.locate_fix, proposed):
            if trials.outcome(db, declaration, fix.edits).is_harmless:
                actions.append(Action(fix))
    return tuple(actions)


def _whole_lines(workspace: Workspace, file: str, start: int, end: int) -> tuple[int, int]:
    text = workspace.db.file(file) or ""
    following = text.find("\n", end)
    return text.rfind("\n", 0, start) + 1, following if following >= 0 else len(text)


def _best(workspace: Workspace, diagnostic: Diagnostic, located: FileDiagnostic) -> list[Action]:
    db, declaration = workspace.db, diagnostic.place.declaration

    def tried(fixes: Iterable[FileFix]) -> list[tuple[FileFix, trials.Outcome]]:
        found = ((fix, trials.outcome(db, declaration, fix.edits, diagnostic)) for fix in fixes)
        return [(fix, outcome) for fix, outcome in found if outcome.cures]

    curing = []
    for fix, outcome in tried(_candidates(workspace, diagnostic, located)):
        curing.append((fix, outcome))
        if outcome.new_here and diagnostic.code in _MISMATCHES:
            curing += tried(with_sequel(workspace, declaration, fix))
    # Mending one mistake can uncover the next, so it is the fewest that counts and not none.
    fewest = min((outcome.new_here for _, outcome in curing), default=0)
    kept = [(fix, outcome) for fix, outcome in curing if outcome.new_here == fewest]
    kept.sort(key=lambda each: (each[1].new_elsewhere > 0, each[1].left))
    return [
        Action(_warned(fix, outcome.new_elsewhere), located, not rank and not outcome.new_elsewhere)
        for rank, (fix, outcome) in enumerate(kept)
    ]


def _candidates(
    workspace: Workspace, diagnostic: Diagnostic, located: FileDiagnostic
) -> list[FileFix]:
    """Of two that do as well, the earlier is preferred."""
    db = workspace.db
    if diagnostic.code is Code.UNKNOWN_NAME:
        return [*missing_uses(workspace, diagnostic), *located.fixes]
    if diagnostic.code not in _MISMATCHES:
        return list(located.fixes)
    wide = (
        *powers(db, diagnostic.place.declaration),
        *all_units(db, diagnostic),
        *bare_projections(db, diagnostic),
    )
    corrections = retyping.corrections(db, diagnostic)
    return [
        *map(workspace.locate_fix, wide),
        *located.fixes,
        *map(workspace.locate_fix, corrections),
    ]


def _warned(fix: FileFix, broken: int) -> FileFix:
    warning = f" (causes {counted(broken, 'error')} where it is used)" if broken else ""
    return FileFix(fix.title + warning, fix.edits)
