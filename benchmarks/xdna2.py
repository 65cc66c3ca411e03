"""Builds the XDNA2 examples: the time that the whole command takes, and what the report predicts.

There is no peer, as AMD's compiler starts where this build ends. Cycles are estimates.
"""

from pathlib import Path

from benchmarks.builds import built, show_examples

PROGRAMS = (
    ("xdna2_block.grat", "block"),
    ("xdna2_matmul.grat", "int8"),
    ("xdna2_matmul.grat", "bf16"),
)
HEADINGS = ("program", "cores", "FIFOs", "est. cycles", "est. busy", "est. of peak", "build s")


def row(source: Path, name: str, folder: Path, repeats: int) -> tuple[object, ...]:
    seconds, report = built(source, name, "xdna2", folder, repeats)
    estimate = report["estimate"]
    counts = (len(report["cores"]), len(report["fifos"]), estimate["cycles"])
    shares = (f"{estimate[key]:.1%}" for key in ("busy", "utilisation"))
    return (name, *counts, *shares, seconds)


if __name__ == "__main__":
    show_examples(__doc__, HEADINGS, PROGRAMS, row)
