"""`graticule chip`: the commands that read and write descriptions of chips."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from graticule.cli.console import Status

if TYPE_CHECKING:
    from graticule.cli.project import Project


def add_chip_commands(group: ArgumentParser) -> None:
    commands = group.add_subparsers(
        dest="action", title="commands", metavar="COMMAND", required=True
    )

    def command(name: str, summary: str) -> ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.add_argument(
            "--format", choices=("text", "json"), default="text", help="for people, or for scripts"
        )
        return parser

    export = command("export", "write a chip's nodes and links as GraphML")
    export.add_argument("file", metavar="FILE", help="a .grat file")
    export.add_argument("name", metavar="NAME", help="a chip of that file, or a built-in one")
    export.add_argument("-o", "--output", required=True, metavar="OUT", help="a .graphml file")


def chip_command(project: Project, arguments: Namespace) -> Status:
    from graticule.cli.exporting import export_chip

    commands = {"export": export_chip}
    return commands[arguments.action](project, arguments)
