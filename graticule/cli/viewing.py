"""Carries out `view`."""

from argparse import Namespace
from typing import BinaryIO

from graticule.cli import request
from graticule.cli.console import Status, harmless, note_remarks, say
from graticule.cli.files import check_replaceable, read_bytes, replacing
from graticule.cli.project import Project, RefusedError, say_json, status_of
from graticule.cli.simulating import ProgressNotes, read_input
from graticule_backends.map.request import Request
from graticule_backends.pipeline import Options
from graticule_backends.targets import REFERENCE
from graticule_ide.hangs import obstacles
from graticule_ide.maps import draw_map
from graticule_language.modules import keyword
from graticule_language.places import Declaration

_MARK = b'<meta name="generator" content="Graticule map">'
_HEAD_BYTES = 1000


def write_map(project: Project, arguments: Namespace) -> Status:
    file, entry = project.load_entry(arguments)
    check_replaceable(arguments.output, "a map", _is_map)
    wanted = Request(
        _input(project, arguments, file, entry),
        arguments.target,
        arguments.policy,
        arguments.compare,
        arguments.number,
        arguments.take,
        arguments.steps,
        ProgressNotes(),
    )
    drawn = draw_map(project.workspace, file, entry, wanted, project.name_file)
    if drawn.page is None:
        raise RefusedError(drawn.diagnostics)
    with replacing(arguments.output) as output:
        output.write(drawn.page.encode())
    note_remarks(drawn.notes)
    if project.as_json:
        say_json({**project.json_of(drawn.diagnostics), "page": arguments.output})
    else:
        project.note_diagnostics(drawn.diagnostics)
        say(harmless(f"wrote the map of `{arguments.name}` to {arguments.output}"))
    return status_of(drawn.diagnostics)


def _input(project: Project, arguments: Namespace, file: str, entry: Declaration) -> object:
    if arguments.input is None:
        return None
    given = read_bytes(arguments.input)
    if keyword(project.workspace.db, entry) != "system":  # nothing else is run
        return None
    if errors := obstacles(project.workspace, file, entry):  # a table is read by the ports' types
        raise RefusedError(errors)
    options = Options(REFERENCE, arguments.number)
    run = request.Request(file, arguments.name, entry, options, arguments.input, given, None, None)
    data = read_input(project, run)
    return {} if data is None else data


def _is_map(file: BinaryIO) -> bool:
    head = file.read(_HEAD_BYTES)
    return head.startswith(b"<!doctype html>") and _MARK in head
