"""Finding the declaration that a user names in a command."""

from difflib import get_close_matches
from pathlib import Path

from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.diagnostics import Code
from graticule_language.names import lookup
from graticule_language.places import Declaration
from graticule_language.prose import abridged, quoted

_NAMES_LISTED = 8


class UnknownEntryError(Exception):
    """The file has no declaration of that name."""


def find_entry(workspace: Workspace, file: str, name: str) -> Declaration | None:
    """None if a syntax error, or the file's size, may be hiding the name.

    Raises UnknownEntryError if it is simply not there.
    """
    db = workspace.db
    entry = lookup(db, file, name)
    if entry is not None:
        return entry
    if modules.is_oversize(db, file):
        return None
    if any(each.code is Code.SYNTAX and each.is_error for each in workspace.check(file)):
        return None
    own = modules.declarations(db, file)
    names = list(dict.fromkeys(each.name for each in own if lookup(db, file, each.name) == each))
    raise UnknownEntryError(f"{Path(file).name} has no {quoted(name)}; {_advice(name, names)}")


def _advice(name: str, names: list[str]) -> str:
    if similar := get_close_matches(name, names, n=1):
        return f"did you mean `{similar[0]}`?"
    if not names:
        return "it declares nothing"
    return f"it declares {abridged([f'`{each}`' for each in names], _NAMES_LISTED)}"
