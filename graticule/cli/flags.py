"""The arguments of each command."""

import math
import re
import time
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress

_MOST_JOBS = 256
_TIME_UNITS = {"us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_TARGETS = "cpu, reference (the interpreter), or a chip that the file declares or uses"


def add_new(new: ArgumentParser) -> None:
    new.add_argument("folder", metavar="DIR", help="made if need be; no file in it is overwritten")


def add_check(check: ArgumentParser) -> None:
    check.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder to search")
    check.add_argument(
        "--format",
        choices=("text", "json", "sarif"),
        default="text",
        help="for people, for scripts, or for a code host's annotations",
    )


def add_inspect(inspect: ArgumentParser) -> None:
    _add_entry(inspect, "a function, system, chip or other declaration")
    inspect.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="T",
        help="also show the formats, error and memory on this chip, besides those after `on`",
    )


def add_run(run: ArgumentParser) -> None:
    _add_entry(run, "a function, system or network")
    run.add_argument(
        "--input",
        metavar="FILE",
        help='.csv, .tsv, .npy, .npz or JSON: {"parameter": value} or a list of those; for a '
        'system, {"port": [values]}; for a network, {"port": [[seconds] a source]}; '
        "- reads JSON from standard input",
    )
    run.add_argument(
        "-o", "--output", metavar="FILE", help="write the result to .json, .csv, .tsv, .npy or .npz"
    )
    run.add_argument("--target", default="cpu", metavar="T", help=f"{_TARGETS} (default: cpu)")
    _add_number(run)
    run.add_argument(
        "--as",
        dest="like",
        metavar="CHIP",
        help="with --target reference: compute in the formats that this chip selects",
    )
    _add_limits(run)
    run.add_argument(
        "--duration", type=_duration, metavar="TIME", help="how long a network runs: 1s, 250ms"
    )
    run.add_argument("--raster", metavar="OUT", help="draw a network's spikes in a .svg file")
    _add_policy(run)
    run.set_defaults(expects_input=True)


def add_simulate(simulate: ArgumentParser) -> None:
    _add_entry(simulate, "a system")
    simulate.add_argument("--input", metavar="FILE", help="as for run")
    simulate.add_argument(
        "--target",
        metavar="T",
        help="a chip, or reference for none (default: the first that the system names after `on`)",
    )
    _add_number(simulate)
    _add_limits(simulate)
    simulate.add_argument("--trace", metavar="OUT", help="write every event to this file")
    _add_perfetto(simulate)
    _add_policy(simulate)
    simulate.set_defaults(expects_input=True)


def add_trace(trace: ArgumentParser) -> None:
    trace.add_argument("file", metavar="TRACE", help="a file that `simulate --trace` wrote")
    _add_perfetto(trace)


def add_view(view: ArgumentParser) -> None:
    _add_entry(view, "a system; or a function, kernel or network, for its hypergraph alone")
    view.add_argument("-o", "--output", required=True, metavar="OUT", help="the page to write")
    view.add_argument("--input", metavar="FILE", help="as for run (default: made-up values)")
    view.add_argument("--target", metavar="T", help="as for simulate")
    view.add_argument(
        "--compare", metavar="C", help="also run on this chip, policy or 'CHIP with POLICY'"
    )
    _add_number(view)
    _add_limits(view)
    _add_policy(view)


def add_build(build: ArgumentParser) -> None:
    _add_entry(build, "a function, system or network")
    build.add_argument("--target", required=True, metavar="T", help=_TARGETS)
    build.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder to write")
    _add_number(build)
    build.add_argument(
        "--emit",
        metavar="KIND",
        help="also write ir, mlir, clifford, glsl, wgsl, "
        "nir (a network), promela (a system's model for Spin) or, for cpu, c, llvm or asm",
    )
    build.add_argument(
        "--arch",
        metavar="A",
        help="for cpu: native (the default: this very processor), x86_64, x86_64-v2, -v3 or -v4, "
        "or aarch64",
    )
    build.add_argument(
        "--afresh", action="store_true", help="do not keep the placement of an earlier build in DIR"
    )
    build.add_argument(
        "--verify", action="store_true", help="prove the optimised code equal to the unoptimised"
    )
    _add_policy(build)


def add_place(place: ArgumentParser) -> None:
    place.add_argument(
        "graph", metavar="GRAPH", help='JSON: {"tasks": N, "edges": [[task, task, weight], ...]}'
    )
    place.add_argument("--topology", required=True, metavar="T", help="such as 'grid(4, 4)'")
    place.add_argument(
        "--seconds",
        type=_seconds,
        metavar="S",
        help="end within this time (default: a fixed amount of work, and always the same answer)",
    )
    place.set_defaults(started=time.monotonic())


def add_explore(explore: ArgumentParser) -> None:
    _add_entry(explore, "a system")
    for flag, metavar, meaning in (
        ("--chip", "C,...", "chips (default: the file's; with --topology, those after `on`)"),
        ("--topology", "T,...", "in place of each chip's own, such as 'grid(2..=6, 2..=6)'"),
        ("--const", "NAME=V,...", "values of a constant, such as N=2..=6 or N=2,4,8"),
        ("--policy", "P,...", "policies, or default (default: that, and all of the file's)"),
    ):
        explore.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)
    explore.add_argument("--plot", metavar="OUT", help="draw the points in a .svg file")
    workers = explore.add_mutually_exclusive_group()
    workers.add_argument(
        "--jobs", type=_jobs, metavar="N", help="local processes (default: one a processor)"
    )
    workers.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster: tcp://HOST:PORT")
    explore.add_argument(
        "--journal", metavar="FILE", help="where to keep finished points (default: in the cache)"
    )
    explore.add_argument("--afresh", action="store_true", help="discard the journal's points")


def add_decompose(decompose: ArgumentParser) -> None:
    _add_entry(decompose, "a function, kernel or system")
    decompose.add_argument("--target", required=True, metavar="CHIP", help="the chip to fit")
    decompose.add_argument("--write", action="store_true", help="change FILE instead of printing")
    decompose.add_argument("--no-fuse", action="store_true", help="only split")


def add_test(test: ArgumentParser) -> None:
    test.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder to search")
    test.add_argument(
        "--target", default="reference", metavar="T", help="reference (default) or cpu"
    )
    _add_number(test)
    test.add_argument(
        "--filter", default="", metavar="TEXT", help="only tests with this in their name"
    )


def add_prove(prove: ArgumentParser) -> None:
    prove.add_argument("file", metavar="FILE", help="a .grat file")
    prove.add_argument("--emit", required=True, metavar="DIR", help="the folder to write")


def add_import(importing: ArgumentParser) -> None:
    importing.add_argument("file", metavar="FILE", help="a .nir file")
    importing.add_argument(
        "-o", "--output", metavar="OUT", help="a .grat file, with arrays beside it (default: print)"
    )
    importing.add_argument("--name", dest="network", metavar="NAME", help="what to call it")
    importing.add_argument(
        "--pulse",
        type=_duration,
        metavar="TIME",
        help="a spike is a 1 that lasts this long, such as 0.1ms (default: an impulse of area 1)",
    )
    importing.add_argument(
        "--force", action="store_true", help="replace OUT even if it was edited or is not ours"
    )


def add_fmt(fmt: ArgumentParser) -> None:
    fmt.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input"
    )
    fmt.add_argument(
        "--check", action="store_true", help="write nothing; the status is 1 if a file would change"
    )
    fmt.add_argument("--diff", action="store_true", help="as --check, and print the changes")


def add_explain(explain: ArgumentParser) -> None:
    explain.add_argument(
        "code", nargs="?", metavar="CODE", help="such as deadlock; leave it out for a list"
    )


def add_doctor(doctor: ArgumentParser) -> None:
    doctor.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="T",
        help="only this built-in target, or mesh; the status is 1 if it cannot run here",
    )


def add_lsp(lsp: ArgumentParser) -> None:
    lsp.add_argument("--stdio", action="store_true", help="accepted, as some editors pass it")


def add_format(command: ArgumentParser) -> None:
    command.add_argument(
        "--format", choices=("text", "json"), default="text", help="for people, or for scripts"
    )


def _add_entry(command: ArgumentParser, kinds: str) -> None:
    command.add_argument("file", metavar="FILE", help="a .grat file")
    command.add_argument("name", metavar="NAME", help=kinds)


def _add_number(command: ArgumentParser) -> None:
    command.add_argument("--number", metavar="F", help="what `real` is, such as float32 or posit16")


def _add_limits(command: ArgumentParser) -> None:
    command.add_argument("--take", type=_count, metavar="N", help="stop after N values an output")
    command.add_argument("--steps", type=_count, metavar="N", help="give up after N steps")


def _add_policy(command: ArgumentParser) -> None:
    command.add_argument(
        "--policy", metavar="P", help="place by this policy, not the one named after `with`"
    )


def _add_perfetto(command: ArgumentParser) -> None:
    command.add_argument("--perfetto", metavar="OUT", help="write a timeline for Perfetto")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number of seconds, more than 0")


def _duration(text: str) -> float:
    """In seconds."""
    found = re.fullmatch(r"([\d.eE+-]+) *\[?(\w+)\]?", text.strip())
    with suppress(ValueError):
        if found and found[2] in _TIME_UNITS:
            seconds = float(found[1]) * _TIME_UNITS[found[2]]
            if 0 < seconds < math.inf:
                return seconds
    raise ArgumentTypeError(f"{text!r} is not a time above 0 with its unit, such as 1s or 250ms")


def _jobs(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= _MOST_JOBS):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MOST_JOBS}")
    return int(text)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)
