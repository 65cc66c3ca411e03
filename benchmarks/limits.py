"""Measures what each refusal costs, and how time and memory grow below the limits.

    python -m benchmarks.limits [refusals] [commands] [server] [growth]

A command runs in a fork of this process, so its time leaves out Python's start, which is measured
once. The server is the real one, on standard input and output. Times are the processor's. It needs
Linux, and ends with status 1 if a refusal is missing or takes over 2 s or 1 GB.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.lsp_client import launched
from benchmarks.processes import waited_for
from graticule import cli
from tests.oversize import CASES, COMMON, calls, chip, lines, main, nested, network, pipeline

MOST_SECONDS, MOST_MEGABYTES = 2, 1000
GRATICULE = [sys.executable, "-m", "graticule"]
COMMANDS = {
    "check": "check main.grat",
    "fmt": "fmt --check main.grat",
    "inspect": "inspect main.grat main",
    "run": "run main.grat main --input input.json",
    "build": "build main.grat main --target cpu -o out",
    "view": "view main.grat main -o map.html",
}
REQUESTS = ("hover", "completion", "semanticTokens/full")
_KILLED_AFTER = 30  # seconds


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    is_refused: bool

    @property
    def is_prompt(self) -> bool:
        return self.seconds <= MOST_SECONDS and self.megabytes <= MOST_MEGABYTES


def _strip(triangles: int) -> str:
    points = "".join(f"v {n // 2} {n % 2} 0\n" for n in range(triangles + 2))
    faces = (f"f {n + 1 + n % 2} {n + 2 - n % 2} {n + 3}\n" for n in range(triangles))
    Path("strip.obj").write_text(points + "".join(faces))
    return 'mesh strip { file = "strip.obj"; }\n'


def _token(cells: int) -> str:
    ports = f"in a: [int; {cells}], out b: [int; {cells}]"
    return (
        f"kernel k({ports}) {{ loop {{ send(b, recv(a)); }} }}\n"
        f"system main({ports}) on xdna2 {{ node n = k(a, b); }}\n"
    )


_RANDOM = "connect c = random(cells, cells[0..1000].v, probability = 0.1, weight = 0.1[mV]);"
_LOOP = "var t = x; {} t"
# What grows, its usual size, the command, and the program of a size.
DIMENSIONS: Mapping[str, tuple[int, str, Callable[[int], str]]] = {
    "functions": (100, "check", lambda n: lines("fn f#(x: real[m]) -> real[m] { x * # }", n)),
    "functions, fmt": (100, "fmt", lambda n: lines("fn f#(x: real[m]) -> real[m] {x*#}", n)),
    "statements": (200, "check", lambda n: main(lines("let a# = a@ + 1;", n) + "a0", "a0: real")),
    "mistakes": (100, "check", lambda n: main(lines("let value# = missing#;", n) + "x")),
    "unit mistakes": (20, "check", lambda n: main(lines("let a# = x + #[m];", n) + "x")),
    "parameters": (100, "check", lambda n: f"fn f({lines('a#,', n)}) {{ ({lines('a#,', n)}) }}"),
    "terms": (150, "check", lambda n: main(" + ".join(["x"] * n))),
    "nested branches": (30, "check", lambda n: main(nested("if x > 0 {", "x", "} else { 1 }", n))),
    "nested loops": (
        30,
        "check",
        lambda n: main(_LOOP.format(nested("for i in 0..99 {", "t = sin(t);", "}", n))),
    ),
    "inlined calls": (60, "check", lambda n: calls("sin(x)", "sin(f@(x))", n)),
    "table entries": (1_000, "check", lambda n: f"const T = [{lines('#.5,', n)}];"),
    "constant steps": (
        10_000,
        "check",
        lambda n: f"const S = sum([sin(real(i)) for i in 0..{n}]);",
    ),
    "array elements": (10_000, "run", lambda n: main(f"sum([x * real(i) for i in 0..{n}])")),
    "blades": (
        25,
        "inspect",
        lambda n: (
            f"algebra G = clifford({n.bit_length()}, 0, 0);fn main(a: G, b: G<1>) {{ a * b }}"
        ),
    ),
    "nodes": (500, "check", pipeline),
    "nodes on a chip": (
        200,
        "check",
        lambda n: "chip board { topology = grid(64, 64); }\n" + pipeline(n, "on board"),
    ),
    "token cells": (500, "check", _token),
    "chip nodes": (3_000, "check", lambda n: chip(f"torus({n // 100}, 100)")),
    "mesh triangles": (10_000, "check", _strip),
    "neurons": (10_000, "run", lambda n: network(n, _RANDOM + "monitor cells[0..9];")),
    "neurons on loihi2": (2_000, "check", lambda n: network(n, _RANDOM, "on loihi2")),
}


def measured(command: str, text: str) -> Cost:
    """In the current folder."""
    Path("main.grat").write_text(text)
    Path("input.json").write_text('{"x": 1}' if "fn main(x" in text else "{}")
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (_KILLED_AFTER, _KILLED_AFTER))
            with Path("said.json").open("w") as said, Path(os.devnull).open("w") as nowhere:
                os.dup2(said.fileno(), 1)
                os.dup2(nowhere.fileno(), 2)
            cli.main([*COMMANDS[command].split(), "--format", "json"])
            sys.stdout.flush()
        finally:
            os._exit(0)
    ending = waited_for(child)
    if not (said := Path("said.json").read_text()):
        raise RuntimeError(f"`{COMMANDS[command]}` gave no answer for: {text[:200]}")
    codes = {each["code"] for each in json.loads(said).get("diagnostics", ())}
    return Cost(ending.busy, ending.mebibytes, "limit-exceeded" in codes)


def refusals() -> Iterator[bool]:
    print(f"\n{'check':20}{'s':>7}{'MB':>7}")
    for name, case in CASES.items():
        cost = measured("check", case.text())
        is_good = cost.is_refused and cost.is_prompt
        print(f"{name:20}{cost.seconds:7.2f}{cost.megabytes:7.0f}{'' if is_good else '  MISSED'}")
        yield is_good


def commands() -> Iterator[bool]:
    others = [each for each in COMMANDS if each != "check"]
    print(f"\n{'s; - no refusal':20}{''.join(f'{each:>9}' for each in others)}{'most MB':>9}")
    for name, case in COMMON.items():
        costs = {each: measured(each, case.text()) for each in others}
        cells = "".join(f"{x.seconds:8.2f}{' ' if x.is_refused else '-'}" for x in costs.values())
        print(f"{name:20} {cells}{max(each.megabytes for each in costs.values()):8.0f}")
        # These two look only at the text, or at one declaration.
        yield all(
            x.is_prompt and (x.is_refused or each in ("fmt", "inspect"))
            for each, x in costs.items()
        )


def server() -> Iterator[bool]:
    titles = ("diagnostics", "hover", "completion", "tokens")
    print(f"\n{'server, s':20}{''.join(f'{each:>12}' for each in titles)}{'peak MB':>9}")
    with (
        tempfile.TemporaryDirectory() as folder,
        launched([*GRATICULE, "lsp"], Path(folder)) as lsp,
    ):
        file = Path(folder, "main.grat")
        file.write_text(main("x"))
        lsp.open(file, "graticule")
        for name, case in COMMON.items():
            text, marks = case.text(), [lsp.processor_seconds()]
            lsp.replace(file, text)
            lsp.await_code(file, "limit-exceeded")
            marks.append(lsp.processor_seconds())
            before = text[: len(text) // 2]
            middle = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
            for request in REQUESTS:
                where = {"position": middle} if "/" not in request else {}
                lsp.request(
                    f"textDocument/{request}", {"textDocument": {"uri": file.as_uri()}, **where}
                )
                marks.append(lsp.processor_seconds())
            times = [after - first for first, after in pairwise(marks)]
            peak = lsp.megabytes("VmHWM")
            print(f"{name:20}{''.join(f'{each:12.2f}' for each in times)}{peak:9.0f}")
            yield Cost(max(times), peak, is_refused=True).is_prompt


def growth() -> Iterator[bool]:
    print(f"\n{'usual, and ten times':20}{'size':>8}{'s':>7}{'s':>7}{'ratio':>7}{'MB':>7}{'MB':>7}")
    for name, (size, command, program) in DIMENSIONS.items():
        usual, large = (measured(command, program(each)) for each in (size, 10 * size))
        times = f"{usual.seconds:7.2f}{large.seconds:7.2f}{large.seconds / usual.seconds:7.1f}"
        print(f"{name:20}{size:8,}{times}{usual.megabytes:7.0f}{large.megabytes:7.0f}")
        yield not large.is_refused


def _start_up() -> None:
    """Also loads here what every check needs, so that no fork has to."""
    Path("main.grat").write_text(main("x + 1[m] / 1[m]"))
    subprocess.run([*GRATICULE, "check", "main.grat"], check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"a whole check of one line takes {usage.ru_utime + usage.ru_stime:.2f} s")
    cli.main(["check", "main.grat"])


def report() -> int:
    parts = {each.__name__: each for each in (refusals, commands, server, growth)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part called {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        _start_up()
        misses = sum(not is_good for each in chosen for is_good in parts[each]())
    print(f"\n{misses} missed")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(report())
