"""The flags of `graticule chip`, whose commands read and write descriptions of chips."""

import re
from argparse import ArgumentParser, ArgumentTypeError

from graticule.cli.flags import add_format

_FORCE = "replace OUT even if it was written or edited by someone else"
_LONGEST_LOOP = 10


def add_chip_commands(group: ArgumentParser) -> None:
    commands = group.add_subparsers(
        dest="action", title="commands", metavar="COMMAND", required=True
    )

    def command(name: str, summary: str) -> ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_format(parser)
        return parser

    export = command("export", "write a chip's nodes and links as GraphML")
    export.add_argument("file", metavar="FILE", help="a .grat file")
    export.add_argument("name", metavar="NAME", help="a chip of that file, or a built-in one")
    export.add_argument("-o", "--output", required=True, metavar="OUT", help="a .graphml file")

    _add_import(command("import", "write a chip from a device tree or from SystemVerilog"))
    probe = command("probe", "measure this host, and write it as a chip")
    probe.add_argument(
        "--seconds",
        type=_seconds,
        default=0.1,
        metavar="S",
        help="how long to time each loop (default: 0.1)",
    )
    _add_chip_output(probe)
    _add_calibrate(command("calibrate", "fit a chip's costs to measured runs"))


def _add_import(parser: ArgumentParser) -> None:
    def repeated(*flags: str, metavar: str, help: str) -> None:
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=help)

    parser.add_argument("files", nargs="+", metavar="FILE", help=".dts files, or .sv and .v files")
    repeated("-I", "--include", metavar="DIR", help="a folder of included files")
    repeated("-D", "--define", metavar="NAME[=VALUE]", help="a macro")
    parser.add_argument("--top", metavar="MODULE", help="the top module, if several could be")
    repeated("--tile", metavar="MODULE", help="a module whose instances are tiles (default: guess)")
    repeated("-G", "--parameter", metavar="NAME=VALUE", help="a parameter of the top module")
    parser.add_argument(
        "--clock", type=_frequency, metavar="F", help="such as 500MHz, for the links' bandwidth"
    )
    parser.add_argument(
        "--keep-going", action="store_true", help="chart a design that parses but has errors"
    )
    _add_chip_output(parser)


def _add_chip_output(parser: ArgumentParser) -> None:
    parser.add_argument("--name", dest="chip", metavar="NAME", help="what to call the chip")
    parser.add_argument("-o", "--output", metavar="OUT", help="a .grat file (default: print it)")
    parser.add_argument("--force", action="store_true", help=_FORCE)


def _add_calibrate(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .grat file")
    parser.add_argument("name", metavar="NAME", help="a chip of that file")
    parser.add_argument("runs", metavar="RUNS", help="a CSV file with a row for each measured run")
    parser.add_argument(
        "--hold", action="append", default=[], metavar="COST", help="keep a cost as the chip has it"
    )
    parser.add_argument(
        "--overhead", action="store_true", help="also fit a fixed amount for each measurement"
    )
    parser.add_argument(
        "--class", dest="node_class", metavar="CLASS", help="the runs were on nodes of this class"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("-o", "--output", metavar="OUT", help="write FILE here, with the new costs")
    output.add_argument("--in-place", action="store_true", help="write the new costs into FILE")
    parser.add_argument("--force", action="store_true", help=_FORCE)


def _frequency(text: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,12})?) *\[?([kMG]?)Hz\]?", text)
    if not found or not float(found[1]):
        raise ArgumentTypeError(f"{text!r} is not a frequency such as 500MHz")
    return float(found[1]) * {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}[found[2]]


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _LONGEST_LOOP:
        raise ArgumentTypeError(f"{text!r} is not a time above 0 and up to {_LONGEST_LOOP}")
    return float(text)
