"""What the benchmarks of the chips' back ends have in common."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchmarks.processes import measured
from graticule_backends.tables import table

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def timed(repeats: int, *command: str | Path) -> tuple[str, dict]:
    """The median time of a Python command that prints JSON, and what it prints."""
    runs = [measured(Path.cwd(), *command) for _ in range(repeats)]
    return f"{statistics.median(each.wall for each in runs):.2f}", json.loads(runs[-1].output)


def built(source: Path, name: str, target: str, folder: Path, repeats: int = 1) -> tuple[str, dict]:
    """The time of the whole command, and its report."""
    flags = ("--target", target, "--afresh", "-o", folder, "--format", "json")
    return timed(repeats, "-m", "graticule", "build", source, name, *flags)


def show(headings: tuple[str, ...], rows: Sequence[Iterable[object]]) -> None:
    if rows:
        print(*table([headings, *(tuple(map(str, row)) for row in rows)]), "", sep="\n", flush=True)


def show_examples(
    description: str,
    headings: tuple[str, ...],
    programs: Iterable[tuple[str, str]],
    row: Callable[[Path, str, Path, int], Iterable[object]],
) -> None:
    """A whole benchmark. `row` is given a source, a name, a folder to build in, and `--repeats`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as root:
        show(headings, [row(EXAMPLES / file, x, Path(root, x), repeats) for file, x in programs])
