"""Times `compose` and `move` of examples/motors.grat beside kingdon and a C loop, on one thread.

    python benchmarks/kernels.py [--elements 1000000] [--repeats 9]

Figures are nanoseconds an element, the best of the repeats, with the contenders taking turns.
kingdon always allocates its result, so it is compared with a call that does too; the C loop never
does, so it is compared with a call that is given `out`. kingdon gets its best case in every row: a
contiguous array for each coefficient, and its `Point` type, whose weight is known to be 1.
It needs gcc and objdump, and exits with 1 if results disagree or a target is missed.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from kingdon import Algebra

import graticule
from graticule_backends.cpu.machine import Processor

HERE = Path(__file__).resolve().parent
MOTOR = ("e", "e01", "e02", "e03", "e12", "e13", "e23", "e0123")
POINT = ("e032", "e013", "e021")
TARGET_SPEEDUP = 5
# Arithmetic on whole vectors: x86-64's, then AArch64's.
PACKED = re.compile(r"\tv?(fn?m(add|sub)\d+|mul|add|sub)p[sd]\s|\tf(ml[as]|mul|add|sub)\s+v")
PGA = Algebra.fromname("3DPGA")


@dataclass(frozen=True)
class Row:
    case: str
    allocating: float
    kingdon: float
    into_out: float
    c_loop: float
    packed: int

    @property
    def meets_target(self) -> bool:
        return self.kingdon >= TARGET_SPEEDUP * self.allocating and self.packed > 0

    def __str__(self) -> str:
        return (
            f"| {self.case} | {self.allocating:.2f} | {self.kingdon:.1f} "
            f"| {self.kingdon / self.allocating:.1f}× | {self.into_out:.2f} | {self.c_loop:.2f} "
            f"| {self.into_out / self.c_loop:.2f} | {self.packed} |"
        )


def unit_motors(random: np.random.Generator, count: int) -> Any:
    turn = random.normal(size=(4, count))
    turn /= np.linalg.norm(turn, axis=0)
    rotor = PGA.multivector(**dict(zip(("e", "e12", "e31", "e23"), turn, strict=True)))
    shift = dict(zip(("e01", "e02", "e03"), random.normal(size=(3, count)), strict=True))
    return coefficients(PGA.multivector(e=1, **shift) * rotor, MOTOR)


def coefficients(multivector: Any, blades: Sequence[str]) -> Any:
    return np.stack([getattr(multivector, blade) for blade in blades], axis=-1)


def for_kingdon(array: Any) -> Any:
    columns = list(np.ascontiguousarray(array.T))
    if len(columns) == len(POINT):
        return PGA.point(columns)
    columns[MOTOR.index("e13")] *= -1
    names = [blade.replace("e13", "e31") for blade in MOTOR]
    return PGA.multivector(**dict(zip(names, columns, strict=True)))


def c_loop(name: str, dtype: str, order: str, folder: Path) -> Any:
    library = folder / f"{dtype}{order}.so"
    if not library.exists():
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        flags += [f"-DREAL={'float' if dtype == 'float32' else 'double'}"]
        flags += ["-DSEPARATE"] if order == "F" else []
        subprocess.run(["gcc", *flags, HERE / "kernels.c", "-o", library], check=True)
    function = ctypes.CDLL(str(library))[name]
    function.argtypes, function.restype = [ctypes.c_size_t, *[ctypes.c_void_p] * 3], None
    return function


def packed_instructions(object_code: bytes, folder: Path) -> int:
    file = folder / "kernel.o"
    file.write_bytes(object_code)
    listing = subprocess.run(["objdump", "-d", file], check=True, capture_output=True, text=True)
    return sum(bool(PACKED.search(line)) for line in listing.stdout.splitlines())


def best_times(contenders: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    best = [float("inf")] * len(contenders)
    for _ in range(repeats):
        for number, contender in enumerate(contenders):
            start = time.perf_counter_ns()
            contender()
            best[number] = min(best[number], time.perf_counter_ns() - start)
    return best


def measure(name: str, operands: Any, dtype: str, order: Any, repeats: int, folder: Path) -> Row:
    # Loaded afresh, so that the code it holds is the code that ran.
    ours = graticule.load(HERE.parent / "examples" / "motors.grat", threads=1)[name]
    a, b = (np.array(operand, dtype, order=order) for operand in operands)
    left, right = for_kingdon(a.copy()), for_kingdon(b.copy())
    out, loop = np.empty_like(b), c_loop(name, dtype, order, folder)
    pointers = [array.ctypes.data for array in (a, b, out)]

    def theirs() -> Any:
        return left * right if name == "compose" else left >> right

    expected = coefficients(theirs(), MOTOR if name == "compose" else POINT)
    tolerance = 200 * np.finfo(dtype).eps
    loop(len(a), *pointers)
    np.testing.assert_allclose(out, expected, tolerance, tolerance, err_msg="the C loop")
    out.fill(0)
    for result in (ours(a, b), ours(a, b, out=out)):
        np.testing.assert_allclose(result, expected, tolerance, tolerance, err_msg="Graticule")
    contenders = [
        lambda: ours(a, b),
        theirs,
        lambda: ours(a, b, out=out),
        lambda: loop(len(a), *pointers),
    ]
    allocating, kingdon, into_out, plain = (t / len(a) for t in best_times(contenders, repeats))
    (object_code,) = ours.object_code
    packed = packed_instructions(object_code, folder)
    return Row(f"{name}, {dtype}, {order} order", allocating, kingdon, into_out, plain, packed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--elements", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    random, count = np.random.default_rng(0), arguments.elements
    motors = unit_motors(random, count)
    operands = {
        "compose": (motors, unit_motors(random, count)),
        "move": (motors, random.normal(size=(count, 3))),
    }
    host = Processor.host()
    print(
        f"{count:,} elements on {host.name}, {8 * host.vector_bytes}-bit vectors, ns an element\n"
    )
    print(
        "| Case | Graticule | kingdon | Speed-up | With `out` | C loop | Time over C's | Packed |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, dtype, order in product(operands, ("float32", "float64"), "CF"):
            rows.append(
                measure(name, operands[name], dtype, order, arguments.repeats, Path(folder))
            )
            print(rows[-1], flush=True)
    missed = [row.case for row in rows if not row.meets_target]
    verdict = f"missed by {'; '.join(missed)}" if missed else "met"
    print(f"\nTarget, packed instructions and {TARGET_SPEEDUP}× kingdon's speed: {verdict}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
