"""Times kernels beside a plain device copy of the same bytes, with all arrays on the device.

On a real GPU, a memory-bound kernel should reach 85% of the copy's bandwidth.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from graticule.module import Module
from graticule_analysis.ir.model import Function
from graticule_backends.abi.streams import Layout
from graticule_backends.c.interface import pointers_of
from graticule_backends.errors import UsageError
from graticule_backends.gpu.device import Device, open_device, upload
from graticule_backends.gpu.languages import CUDA, OPENCL
from graticule_backends.gpu.launching import Geometry, Kernel
from graticule_backends.gpu.plan import Variant
from graticule_backends.tables import table
from graticule_language.formats import FLOAT32

EXAMPLES = Path(__file__).parents[1] / "examples"
# The file, the function, and how many of its arrays are uniform.
CASES = (
    ("motors.grat", "move", 1),
    ("motors.grat", "compose", 0),
    ("clifford_layer.grat", "layer", 2),
)
ORDERS = {"C": Layout.PACKED, "Fortran": Layout.PLANAR}
HEADINGS = ("function", "order", "kernel GB/s", "copy GB/s", "of the copy")
QUEUED = 10  # launches for each wait, whose cost would otherwise show


def seconds(device: Device, work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        for _ in range(QUEUED):
            work()
        device.finish()
        times.append((time.perf_counter() - start) / QUEUED)
    return min(times[1:])


def measured(
    device: Device, function: Function, uniform: int, order: str, size: int, repeats: int
) -> tuple[str, ...]:
    sizes = [each.stream.size for group in pointers_of(function) for each in group]
    a_element = FLOAT32.bytes * sum(sizes[uniform:])
    count, rng = size // a_element, np.random.default_rng(0)
    lengths = [*sizes[:uniform], *(count * each for each in sizes[uniform:])]
    memories = [upload(device, rng.random(each, np.float32)) for each in lengths]
    variant = Variant((Layout.BROADCAST,) * uniform + (ORDERS[order],) * (len(sizes) - uniform))
    kernel = Kernel(device, function, FLOAT32, variant)
    ours = seconds(
        device, partial(kernel.run, device, Geometry(count, variant, ()), memories), repeats
    )
    # A copy reads half of the bytes that it moves, and writes the other half.
    moved = count * a_element
    ends = [upload(device, np.ones(moved // 2, np.uint8)) for _ in range(2)]
    copy = seconds(device, partial(device.copy, *ends, moved // 2), repeats)
    rates = (f"{moved / each / 1e9:.1f}" for each in (ours, copy))
    return (function.name, order, *rates, f"{copy / ours:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=("cuda", "opencl"), default="opencl")
    parser.add_argument("--megabytes", type=int, default=1024, help="moved by each launch")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    try:
        device = open_device(CUDA if options.target == "cuda" else OPENCL)
    except UsageError as error:
        sys.exit(str(error))
    rows, size = [], options.megabytes << 20
    for file, name, uniform in CASES:
        path = EXAMPLES / file
        function = (
            Module(str(path), path.read_text("utf-8"), FLOAT32, options.target).export(name).code
        )
        assert isinstance(function, Function)
        rows += [measured(device, function, uniform, x, size, options.repeats) for x in ORDERS]
    print(device.name, *table([HEADINGS, *rows]), sep="\n")


if __name__ == "__main__":
    main()
