"""`graticule new`."""

import os
import shlex
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from graticule.cli.console import CallError, Status, say_lines
from graticule.cli.project import Project, say_json

_MAIN = """\
const G = 9.81[m/s^2];

/// How far a body falls from rest.
fn fall(t: real[s]) -> real[m] {
    G * t ** 2 / 2
}

test fall {
    assert_near(fall(2[s]), 19.62[m], 1[mm]);
    assert_near(fall(500[ms]), 4[ft], 1[cm]);
}
"""
_FILES = {"main.grat": _MAIN, "input.json": '{"t": 2}\n', ".gitignore": "/build/\n"}
# A repository often has this already, and the project works with any.
_OPTIONAL = ".gitignore"
_NEXT = (
    "graticule check .",
    "graticule test .",
    "graticule run main.grat fall --input input.json",
    "graticule build main.grat fall --target cpu -o build",
)


def new_project(project: Project, arguments: Namespace) -> Status:
    if not arguments.folder:
        raise CallError("the folder needs a name; `.` is this one")
    folder = Path(arguments.folder)
    present = [name for name in _FILES if os.path.lexists(folder / name)]
    if taken := [name for name in present if name != _OPTIONAL]:
        raise CallError(f"{folder / taken[0]} exists, so nothing was written; name another folder")
    files = [name for name in _FILES if name not in present]
    try:
        _write(folder, files)
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise CallError(f"cannot write {error.filename or folder}: {reason}") from None
    if project.as_json:
        say_json({"folder": arguments.folder, "files": files})
        return Status.OK
    enter = [] if folder.samefile(".") else [f"cd {shlex.quote(str(folder))}"]
    lines = ["wrote:", *(f"  {folder / name}" for name in files), "next:"]
    say_lines([*lines, *(f"  {each}" for each in (*enter, *_NEXT))])
    return Status.OK


def _write(folder: Path, files: list[str]) -> None:
    """All or none, so that the command can be tried again."""
    folder.mkdir(parents=True, exist_ok=True)
    made: list[Path] = []
    try:
        for name in files:
            with (folder / name).open("xb") as file:
                made.append(folder / name)
                file.write(_FILES[name].encode())
    except BaseException:
        for path in made:
            with suppress(OSError):
                path.unlink()
        raise
