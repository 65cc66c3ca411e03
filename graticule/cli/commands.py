"""Finds what carries a command out, and reports its failure."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from graticule.cli.console import CallError, Status, harmless, note
from graticule.cli.excerpts import pointing
from graticule.cli.project import Project, RefusedError, say_json, tally
from graticule_backends.errors import FlagError, ProgramError, UsageError
from graticule_ide.located import FileDiagnostic


def carry_out(arguments: Namespace) -> Status:
    """Raises CallError."""
    project = Project(as_json=arguments.format == "json")
    name = f"chip {arguments.action}" if arguments.command == "chip" else arguments.command
    try:
        return _command(name)(project, arguments)
    except RefusedError as refusal:
        _report_refusal(project, arguments, refusal.diagnostics)
    except ProgramError as error:
        _report_refusal(project, arguments, project.workspace.locate_all(error.diagnostics))
    except FlagError as error:
        raise CallError(str(error), *pointing(error.text, error.offset)) from None
    except UsageError as error:
        raise CallError(str(error)) from None
    return Status.ERRORS


def _command(name: str) -> Callable[[Project, Namespace], Status]:
    """Only its own module is imported."""
    match name:
        case "new":
            from graticule.cli.starting import new_project as command
        case "doctor":
            from graticule.cli.doctor import doctor as command
        case "check":
            from graticule.cli.checking import check_files as command
        case "inspect":
            from graticule.cli.inspecting import inspect_entry as command
        case "run":
            from graticule.cli.running import run_entry as command
        case "simulate":
            from graticule.cli.simulating import simulate_system as command
        case "trace":
            from graticule.cli.simulating import read_trace as command
        case "view":
            from graticule.cli.viewing import write_map as command
        case "build":
            from graticule.cli.building import build_entry as command
        case "place":
            from graticule.cli.placing import place_graph as command
        case "explore":
            from graticule.cli.exploring import explore as command
        case "decompose":
            from graticule.cli.decomposing import decompose_entry as command
        case "test":
            from graticule.cli.testing import run_tests as command
        case "prove":
            from graticule.cli.proofs import prove_file as command
        case "import":
            from graticule.cli.importing import import_network as command
        case "chip export":
            from graticule.cli.exporting import export_chip as command
        case "chip import":
            from graticule.cli.charting import import_chip as command
        case "chip probe":
            from graticule.cli.charting import probe_host as command
        case "chip calibrate":
            from graticule.cli.calibrating import calibrate_chip as command
        case "fmt":
            from graticule.cli.formatting import format_files as command
        case "explain":
            from graticule.cli.explaining import explain as command
    return command


def _report_refusal(
    project: Project, arguments: Namespace, diagnostics: Sequence[FileDiagnostic]
) -> None:
    if project.as_json:
        say_json(project.json_of(diagnostics))
        return
    project.note_diagnostics(diagnostics)
    verb = vars(arguments).get("action", arguments.command)
    unnamed = {"place": "place the tasks", "test": "run the tests"}.get(verb, verb)
    action = f"{verb} `{arguments.name}`" if "name" in arguments else unnamed
    note(harmless(f"cannot {action}: {tally(diagnostics)}"))
    if vars(arguments).get("expects_input") and arguments.input is None:
        note("note: there was no input; `--input IN.json` or `--input -` gives one")
