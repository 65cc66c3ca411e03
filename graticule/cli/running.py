"""`graticule run`."""

import json
from argparse import Namespace

from graticule.cli.console import CallError, Status, harmless, note_remarks, say
from graticule.cli.files import Format, check_output, format_of, read_bytes, read_json, replacing
from graticule.cli.project import Project, say_json
from graticule.cli.request import Request
from graticule_backends.pipeline import Options
from graticule_language.modules import keyword


def run_entry(project: Project, arguments: Namespace) -> Status:
    file, entry = project.load_entry(arguments)
    is_network = keyword(project.workspace.db, entry) == "network"
    arguments.expects_input = not is_network  # without any, a network's ports are silent
    if arguments.output is not None:
        check_output(arguments.output, [file, *filter(None, [arguments.input])])
    data = b"" if arguments.input is None else read_bytes(arguments.input)
    project.note_diagnostics(project.require_sound(file))
    if arguments.output is not None:  # checking has shown which arrays the program reads
        check_output(arguments.output, project.workspace.db.known_data())
    options = Options(
        arguments.target, arguments.number, policy=arguments.policy, like=arguments.like
    )
    request = Request(
        file, arguments.name, entry, options, arguments.input, data, arguments.take, arguments.steps
    )
    if is_network:
        from graticule.cli.networks import run_network

        run_network(project, request, arguments.duration, arguments.output, arguments.raster)
    elif arguments.duration is not None or arguments.raster is not None:
        raise CallError(f"--duration and --raster are for a `network`, not for `{entry.name}`")
    else:
        run_request(project, request, arguments.output)
    return Status.OK


def run_request(project: Project, request: Request, output: str | None) -> None:
    if format_of(request.input) is format_of(output) is Format.JSON:
        result = request.run(project.workspace.db, read_json(project, request.input, request.data))
        note_remarks(result.notes)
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
    note_remarks(run.notes)
    if output is None or format_of(output) is Format.JSON:
        _give_json(run.json(), output)
        return
    with replacing(output) as file:
        run.write(file, format_of(output))


def _give_json(result: object, output: str | None) -> None:
    if output is None:
        say_json(result)
        return
    with replacing(output) as file:
        file.write(f"{json.dumps(result)}\n".encode())
