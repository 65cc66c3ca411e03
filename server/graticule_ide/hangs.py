"""Which errors a simulation or a map goes ahead with.

Any error stops `run` and `build`. These two differ only because they are how one looks into a hang
or a missed requirement.
"""

from collections.abc import Sequence

from graticule_backends.simulation import HANGS, SIMULATED_ANYWAY
from graticule_ide.located import FileDiagnostic
from graticule_ide.symbols.occurrences import occurrences
from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Declaration
from graticule_language.query import Database

_NAMED_BY_NO_FLAG = ("fn", "kernel", "system", "network")


def obstacles(workspace: Workspace, file: str, entry: Declaration) -> tuple[FileDiagnostic, ...]:
    """The file's diagnostics, if among them is an error that rules the run out.

    A system that hangs does not wait for unrelated code to be mended.
    """
    db, found = workspace.db, workspace.check(file)
    errors = [x for x in found if x.is_error and x.code not in SIMULATED_ANYWAY]
    used = _used_by(db, entry) if errors else set()
    if any(_is_hang_in(db, x, used) for x in found):
        unused = set(modules.declarations(db, file)) - used
        aside = [each for each in unused if modules.keyword(db, each) in _NAMED_BY_NO_FLAG]
        errors = [x for x in errors if not any(_is_in(db, x, each) for each in aside)]
    return found if errors else ()


def after_run(
    workspace: Workspace,
    entry: Declaration,
    checked: Sequence[FileDiagnostic],
    failures: Sequence[Diagnostic],
) -> tuple[FileDiagnostic, ...]:
    """The check's and the run's. A hang that the run met is not also told as foreseen."""
    db = workspace.db
    met = _used_by(db, entry) if any(x.code is Code.DEADLOCK for x in failures) else set()
    kept = (x for x in checked if not _is_hang_in(db, x, met))
    return (*kept, *workspace.locate_all(failures))


def _is_hang_in(db: Database, diagnostic: FileDiagnostic, used: set[Declaration]) -> bool:
    """A nested system's hang is reported there, and not in the system around it."""
    return diagnostic.code in HANGS and any(_is_in(db, diagnostic, each) for each in used)


def _is_in(db: Database, diagnostic: FileDiagnostic, declaration: Declaration) -> bool:
    start = diagnostic.start - modules.offset(db, declaration)
    length = len(modules.declaration_text(db, declaration))
    return diagnostic.file == declaration.module and 0 <= start < length


def _used_by(db: Database, entry: Declaration) -> set[Declaration]:
    used, pending = {entry}, [entry]
    while pending:
        named = {each.symbol.owner for each in occurrences(db, pending.pop())}
        fresh = [each for each in named - used if each]
        used.update(fresh)
        pending += fresh
    return used
