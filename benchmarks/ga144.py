"""Builds the GA144 examples: their nodes, their words, and the time that the whole command takes.

The peer is ga-tools, which assembles the source that the build wrote. It compiles nothing, so its
time is a floor, and its words are a check. Chlorophyll, a compiler for this chip, is not run.
"""

import sys
from pathlib import Path

from benchmarks.builds import built, show_examples, timed
from graticule_backends.ga144.geometry import node_number
from graticule_backends.ga144.image import words_in

PROGRAMS = (("sensor.grat", "sensor"), ("ga144.grat", "fir"), ("ga144.grat", "crc16"))
HEADINGS = (
    *("program", "nodes", "relays", "kernel words", "all words", "kernel ns", "kernel pJ"),
    *("build s", "ga-tools s", "same words"),
)


def row(source: Path, name: str, folder: Path, repeats: int) -> tuple[object, ...]:
    seconds, report = built(source, name, "ga144", folder, repeats)
    peer = (Path(sys.executable).with_name("ga"), folder / f"{name}.ga", "--json")
    peer_seconds, assembled = timed(repeats, *peer)
    image = words_in((folder / f"{name}.bin").read_bytes())
    ours = {str(node_number(tile)): list(words) for tile, words in image.items()}
    kernels = [each for each in report["nodes"] if each["role"] == "kernel"]
    relays = sum(each["role"] == "relay" for each in report["nodes"])
    return (
        *(name, len(report["nodes"]) - relays, relays),
        *(sum(each["words"] for each in kernels), report["words"]),
        round(sum(each["time_seconds"] for each in kernels) * 1e9),
        round(sum(each["energy_joules"] for each in kernels) * 1e12),
        *(seconds, peer_seconds),
        ours == {number: node["ram"] for number, node in assembled["nodes"].items()},
    )


if __name__ == "__main__":
    show_examples(__doc__, HEADINGS, PROGRAMS, row)
    print("Nodes are without relays. Kernel time and energy are simulated, for one input value.")
