"""`graticule inspect`."""

from argparse import Namespace

from graticule.cli.console import CallError, Status, say_lines
from graticule.cli.project import Project, RefusedError, say_json
from graticule_ide.inspection import Inspection, inspect
from graticule_language.chips import Chip
from graticule_language.modules import keyword
from graticule_language.places import Declaration


def inspect_entry(project: Project, arguments: Namespace) -> Status:
    _, entry = project.load_entry(arguments)
    answer = inspect(project.workspace.db, entry, _chips(project, entry, arguments.target))
    if not isinstance(answer, Inspection):
        raise RefusedError(project.workspace.locate_all(answer))
    if project.as_json:
        say_json(answer.data)
    else:
        say_lines(answer.page.text.split("\n"))
    return Status.OK


def _chips(project: Project, entry: Declaration, names: list[str]) -> list[Chip | None]:
    if not names:
        return []
    from graticule_backends.targets import find_chip

    db = project.workspace.db
    if keyword(db, entry) not in ("fn", "system", "network"):
        takes = "--target is for a `fn` or a `system`, or a `network`"
        raise CallError(f"{takes}, and `{entry.name}` is none of those")
    return [find_chip(db, entry.module, each) for each in names]
