"""The commands, and the reading of a command line."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from graticule.cli import flags
from graticule.cli.chips import add_chip_commands
from graticule.cli.console import Status, note_remarks, say

_DESCRIPTION = "Check, run and build programs written in Graticule."
_EPILOG = "exit status: 0 no errors, 1 errors in the program or its data, 2 a wrong call"
_COMMANDS = (
    ("new", "start a project that checks, tests and runs", flags.add_new),
    ("check", "report the mistakes in files and in the modules that they use", flags.add_check),
    ("inspect", "show what is known of a declaration: type, unit, grades, cost", flags.add_inspect),
    ("run", "run a function, system or network on data, and print the result", flags.add_run),
    (
        "simulate",
        "run a system against a chip's costs: time, energy and activity",
        flags.add_simulate,
    ),
    ("trace", "print the report in a simulation's trace, or export the trace", flags.add_trace),
    ("view", "draw the map of a run, as one HTML file that works offline", flags.add_view),
    ("build", "compile a function, system or network into a folder", flags.add_build),
    ("place", "put a task graph on a topology, with the least weight × hops", flags.add_place),
    ("explore", "sweep chips, sizes and policies: energy, latency and area", flags.add_explore),
    (
        "decompose",
        "split what is too much for one node, and fuse small kernels",
        flags.add_decompose,
    ),
    ("test", "run the `test` declarations of files", flags.add_test),
    ("prove", "write a file's proof obligations as SMT-LIB2, for any solver", flags.add_prove),
    ("import", "write a NIR graph as the source of a network", flags.add_import),
    ("chip", "work with descriptions of chips", add_chip_commands),
    ("fmt", "lay out source files in the standard style", flags.add_fmt),
    ("explain", "say what a diagnostic code means, with examples", flags.add_explain),
    ("doctor", "say which outside tools are missing for which target", flags.add_doctor),
    ("lsp", "run the language server on standard input and output", flags.add_lsp),
)
_WITHOUT_USUAL_FORMAT = ("check", "chip", "lsp")


class _Last(Action):
    """Stores a flag's value. If that overrides an earlier one, it says so."""

    _is_given = False

    def __call__(
        self, _: ArgumentParser, namespace: Namespace, value: object, flag: str | None = None
    ) -> None:
        if self._is_given and value != getattr(namespace, self.dest):
            note_remarks([f"{flag} takes one value, so only the last is used"])
        self._is_given = True
        setattr(namespace, self.dest, value)


class _Parser(ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Last)


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    """Exits after --help, --version or a wrong call."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        say(f"graticule {version('graticule')}")
        parser.exit(Status.OK)
    if arguments.command is None:
        parser.exit(Status.WRONG_CALL, parser.format_help())
    return arguments


def _parser() -> ArgumentParser:
    parser = _Parser("graticule", description=_DESCRIPTION, epilog=_EPILOG, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, summary, add_arguments in _COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_arguments(command)
        if name not in _WITHOUT_USUAL_FORMAT:
            flags.add_format(command)
    return parser
