"""Carries out `run`, and prints or writes its result."""

import json
from collections.abc import Iterable

from graticule.cli.console import harmless, note, say
from graticule.cli.files import Format, format_of, read_json, replacing
from graticule.cli.project import Project, say_json
from graticule.cli.request import Request


def run_request(project: Project, request: Request, output: str | None) -> None:
    if format_of(request.input) is format_of(output) is Format.JSON:
        result = request.run(project.workspace.db, read_json(project, request.input, request.data))
        _note_all(result.notes)
        _give_json(result.output, output)
    else:
        _run_with_tables(project, request, output)
    if output is None:
        return
    if project.as_json:
        say_json({"output": output})
    else:
        say(harmless(f"wrote {output}"))


def _run_with_tables(project: Project, request: Request, output: str | None) -> None:
    from graticule.cli.data.run import FileRun

    run = FileRun(project, request)
    run.run()
    _note_all(run.notes)
    if output is None or format_of(output) is Format.JSON:
        _give_json(run.json(), output)
        return
    with replacing(output) as file:
        run.write(file, format_of(output))


def _note_all(notes: Iterable[str]) -> None:
    for remark in notes:
        note(harmless(f"note: {remark}"))


def _give_json(result: object, output: str | None) -> None:
    if output is None:
        say_json(result)
        return
    with replacing(output) as file:
        file.write(f"{json.dumps(result)}\n".encode())
