"""Which modules a file could `use`, and where a new `use` goes."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.imports import STANDARD_MODULES, imports, module_path, used_modules
from graticule_language.query import Database
from graticule_language.source import newline_of

_SUFFIX = ".grat"
_USUAL = ("vga3", "pga3")  # offered before other standard modules that would do as well
_TRAILING_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")
# Blank lines and plain comments, up to the last blank line among them.
_FILE_HEADING = re.compile(r"\ufeff?(?:(?:[ \t]*//[^\r\n]*(?:\r\n?+|\n))*[ \t]*(?:\r\n?+|\n))*")


class Insertion(NamedTuple):
    offset: int
    text: str


def usable_modules(workspace: Workspace, file: str) -> dict[str, str]:
    """The path of each by its dotted name, the user's own first."""
    folder = Path(file).parent
    paths = set(workspace.project_files())
    with suppress(OSError):  # the file may lie outside the project's folders
        paths.update(map(str, folder.glob(f"*{_SUFFIX}")))
    # Strings, as paths would take milliseconds of each completion in a large project.
    inside = f"{str(folder).rstrip(os.sep)}{os.sep}"
    found = {}
    for path in sorted(paths):
        parts = path.removeprefix(inside).removesuffix(_SUFFIX).split(os.sep)  # noqa: PTH206
        is_module = path.startswith(inside) and path.endswith(_SUFFIX)
        if is_module and all(map(str.isidentifier, parts)):
            found[".".join(parts)] = path
    for name in (*_USUAL, *STANDARD_MODULES):
        found[f"std.{name}"] = module_path(file, ("std", name))
    return found


def would_cycle(db: Database, file: str, module: str) -> bool:
    return file in used_modules(db, module)


def new_use(db: Database, file: str, line: str) -> Insertion:
    """On the line after the last `use`, or else below the comment that opens the file."""
    text = db.file(file) or ""
    line_break = newline_of(text)
    if uses := imports(db, file):
        last = uses[-1].declaration
        end = modules.offset(db, last) + len(modules.declaration_text(db, last))
        comment = _TRAILING_COMMENT.match(text, end)
        return Insertion(comment.end() if comment else end, line_break + line)
    heading = _FILE_HEADING.match(text)
    return Insertion(heading.end() if heading else 0, line + line_break * 2)
