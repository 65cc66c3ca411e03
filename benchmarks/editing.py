"""Times `graticule lsp` beside `ty server`, through real standard input and output.

    python benchmarks/editing.py [small] [file] [project] [endurance] [--edits 60]

Both servers get code of the same shape: ten-line functions, each calling two earlier ones. Each
edit makes or mends a mistake, and is timed until diagnostics for that version say so.
The comparison needs ty, Astral's Python type checker: `pip install ty`. Memory is read from /proc.
"""

import argparse
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lsp_client import Client, launched

EDITED = "    let d = v * t", "    d = v * t"
LAUNCHES = 5
ENDURANCE_EDITS = 10_000

Results = dict[str, list[float]]


@dataclass(frozen=True)
class Subject:
    name: str
    command: list[str]
    language: str
    suffix: str
    function: Callable[[int, str, str], str]
    use: str  # a line that imports the module `{}`
    mistake: str  # to go before the first operand of the edited line
    statement: str  # a line that is a mistake in itself, whatever number stands for `{}`


def graticule_function(number: int, first: str, second: str) -> str:
    return f"""fn f{number}(x: real[m], t: real[s]) -> real[m] {{
    let v = x / t;
    let a = v / t;
    let d = v * t + a * t * t / 2;
    let p = {first};
    let q = {second};
    let r = p + q * {number + 2};
    if r > x {{ r - x }} else {{ r + d }}
}}

"""


def python_function(number: int, first: str, second: str) -> str:
    return f"""def f{number}(x: float, t: float) -> float:
    v = x / t
    a = v / t
    d = v * t + a * t * t / 2
    p = {first}
    q = {second}
    r = p + q * {number + 2}
    return r - x if r > x else r + d


"""


def program(subject: Subject, functions: int, first: int = 0) -> str:
    """One of the modules of a project, all of which have this many functions."""

    def calls(number: int) -> tuple[str, str]:
        return (f"f{number - 1}(d, t)", f"f{number // 2}(x, t)") if number else ("d", "x")

    own = range(first, first + functions)
    callees = {callee for number in own if number for callee in (number - 1, number // 2)}
    used = sorted({callee // functions for callee in callees if callee < first})
    return "".join(
        [
            *(subject.use.format(f"m{module}") for module in used),
            *(subject.function(number, *calls(number)) for number in own),
        ]
    )


@contextmanager
def opened(subject: Subject, functions: int, modules: int = 1) -> Iterator[tuple[Client, Path]]:
    """A new server that has checked the middle module of a project."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"m{number}{subject.suffix}") for number in range(modules)]
        for number, file in enumerate(files):
            file.write_text(program(subject, functions, number * functions))
        with launched(subject.command, Path(folder)) as client:
            client.open(files[modules // 2], subject.language)
            yield client, files[modules // 2]


def timed(action: Callable[..., None], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def edited_places(file: Path) -> Iterator[tuple[int, int]]:
    lines = enumerate(file.read_text().split("\n"))
    places = [(number, line.index("v * t")) for number, line in lines if line.startswith(EDITED)]
    chance = random.Random(0)
    while True:
        yield chance.choice(places)


def time_edits(subject: Subject, client: Client, file: Path, edits: int) -> Results:
    results: Results = defaultdict(list)
    for number, (line, column) in enumerate(islice(edited_places(file), edits // 2), 2):
        at, after = (line, column), (line, column + len(subject.mistake))
        results["edit within a line"] += [
            timed(client.edit, file, at, at, subject.mistake),
            timed(client.edit, file, at, after, ""),
        ]
        results["edit that adds or removes a line"] += [
            timed(client.edit, file, (line, 0), (line, 0), subject.statement.format(number)),
            timed(client.edit, file, (line, 0), (line + 1, 0), ""),
        ]
        results["hover on a variable"].append(timed(client.ask_at, "hover", file, at))
        call = line + 1, column
        results["hover on a call"].append(timed(client.ask_at, "hover", file, call))
        # As an editor does it: the request follows the keystroke at once.
        client.change(file, at, at, "f + ")
        typed = line, column + 1
        results["completion, just after a keystroke"].append(
            timed(client.ask_at, "completion", file, typed)
        )
        client.edit(file, at, (line, column + 4), "")
    return results


def small(subject: Subject, _edits: int) -> Results:
    """30 lines"""
    launches = []
    for _ in range(LAUNCHES):
        with opened(subject, 3) as (client, _):
            launches.append(client.milliseconds_running())
    return {"launch to diagnostics": launches}


def one_file(subject: Subject, edits: int) -> Results:
    """10,000 lines in one file"""
    with opened(subject, 1000) as (client, file):
        cold = {"launch to diagnostics": [client.milliseconds_running()]}
        return cold | time_edits(subject, client, file, edits)


def project(subject: Subject, edits: int) -> Results:
    """100,000 lines in 100 files"""
    with opened(subject, 100, 100) as (client, file):
        results = {"launch to diagnostics": [client.milliseconds_running()]}
        early = time_edits(subject, client, file, edits)
        results["edit, while closed files are checked"] = early["edit within a line"]
        client.await_rest()
        results["launch to rest"] = [client.milliseconds_running()]
        results |= time_edits(subject, client, file, edits)
        return results | {"peak memory, MB": [client.megabytes("VmHWM")]}


def endurance(subject: Subject, _edits: int) -> Results:
    """10,000 edits of 10,000 lines, no two mistakes alike"""
    results = {}
    with opened(subject, 1000) as (client, file):
        numbers = range(2, ENDURANCE_EDITS + 1, 2)
        for number, (line, _) in zip(numbers, edited_places(file), strict=False):
            client.edit(file, (line, 0), (line, 0), subject.statement.format(number))
            client.edit(file, (line, 0), (line + 1, 0), "")
            if number % (ENDURANCE_EDITS // 4) == 0:
                results[f"memory after {number:,} edits, MB"] = [client.megabytes()]
    return results


TRIALS = {"small": small, "file": one_file, "project": project, "endurance": endurance}


def subjects() -> list[Subject]:
    command = [sys.executable, "-m", "graticule", "lsp"]
    found = [
        Subject(
            *("graticule", command, "graticule", ".grat", graticule_function),
            *("use {};\n", "t + ", "    let w = x + t * {};\n"),
        )
    ]
    ty = shutil.which("ty", path=sysconfig.get_path("scripts")) or shutil.which("ty")
    if not ty:
        print("ty is missing, so there is no comparison: pip install ty", file=sys.stderr)
        return found
    name = subprocess.check_output([ty, "--version"], text=True).strip()
    peer = Subject(
        *(name, [ty, "server"], "python", ".py", python_function),
        *("from {} import *\n", '"" + ', '    w = x + "{}"\n'),
    )
    return [*found, peer]


def summary(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:,.0f}"
    return f"{statistics.median(values):,.1f} ({max(values):,.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trials", nargs="*", help=f"some of {', '.join(TRIALS)}; all if none")
    parser.add_argument("--edits", type=int, default=60, help="of each kind")
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - TRIALS.keys():
        parser.error(f"there is no trial {unknown.pop()}")

    servers = subjects()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{'milliseconds: median (worst)':<42}", *(f"{each.name:>20}" for each in servers))
    for trial in (TRIALS[name] for name in arguments.trials or TRIALS):
        results = [trial(subject, arguments.edits) for subject in servers]
        print(trial.__doc__)
        for row in results[0]:
            print(f"  {row:<40}", *(f"{summary(each[row]):>20}" for each in results), flush=True)


if __name__ == "__main__":
    main()
