"""Times the functions of kernels.grat beside hand-written C loops and kingdon, against the targets.

    python benchmarks/kernels.py [--elements 4096 1000000 4000000] [--effort 1]

Figures are nanoseconds an element on one thread, the best of many turns taken in rotation.

- The C loop (gcc -O3 -march=native) has a separate array for each coefficient in every row: the
  columns of the Fortran-ordered arguments. It allocates nothing, so it is compared with a call that
  is given `out`. From both, the time of the same call on 16 elements is subtracted, since the cost
  of a call has a target of its own. Arrays start on cache lines, at different places in a page.
- kingdon allocates its result, so it is compared with a call that does too, and nothing is
  subtracted. It gets its best case in every row: a contiguous array for each coefficient, and its
  `Point` type, whose weight is known to be 1. The allocator decides where our result starts, so the
  Fortran-ordered arguments are tried at two places, of which it can crowd only one.
- A further table shows what crowding costs.

It needs gcc and objdump. It fails if results disagree, and exits with 1 if a target is missed.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np
from kingdon import Algebra

import graticule
from graticule_backends.cpu.machine import Processor

HERE = Path(__file__).resolve().parent
MOTOR = ("e", "e01", "e02", "e03", "e12", "e13", "e23", "e0123")
POINT = ("e032", "e013", "e021")
PGA = Algebra.fromname("3DPGA")
# Arithmetic on whole vectors: x86-64's, then AArch64's.
PACKED = re.compile(r"\tv?(fn?m(add|sub)\d+|mul|add|sub)p[sd]\s|\tf(ml[as]|mul|add|sub)\s+v")
DTYPES = {"float32": "float", "float64": "double"}
IN_CACHE, FEW, PAGE = 4096, 16, 4096
APART = (0, 1280, 2560)  # where in a page the two arguments and the result start
TOGETHER = (16, 32, 48)

TIME_OVER_C = {"F": 1.15, "C": 2}
SPEED_OVER_KINGDON = {IN_CACHE: 10, 1_000_000: 5}
CALL_MICROSECONDS = 5
BYTES_BESIDE_THE_RESULT = 16_384

Call = Callable[[], object]


@dataclass(frozen=True)
class Case:
    title: str
    function: str
    loop: str
    operands: tuple[str, str]
    result: str
    kingdon: Callable[[Any, Any], Any] | None = None


CASES = (
    Case("1 motor, n points", "move", "move_all", ("motor", "points"), "points", PGA.sw),
    Case("n motors, n points", "move", "move", ("motors", "points"), "points", PGA.sw),
    Case("motor × motor", "compose", "compose", ("motors", "others"), "motors", PGA.gp),
    Case("`exp` of a bivector", "flow", "flow", ("screws", "times"), "motors"),
    Case("a branch", "bounce", "bounce", ("planes", "points"), "points"),
)


def samples() -> dict[str, Any]:
    random = np.random.default_rng(0)
    shapes = {"points": (3,), "screws": (6,), "planes": (4,), "times": ()}
    drawn = {name: random.normal(size=(IN_CACHE, *shape)) for name, shape in shapes.items()}
    motors, others = unit_motors(random), unit_motors(random)
    return {**drawn, "motors": motors, "others": others, "motor": motors[0]}


def unit_motors(random: np.random.Generator) -> Any:
    turn = random.normal(size=(4, IN_CACHE))
    turn /= np.linalg.norm(turn, axis=0)
    rotor = PGA.multivector(**dict(zip(("e", "e12", "e31", "e23"), turn, strict=True)))
    shift = dict(zip(("e01", "e02", "e03"), random.normal(size=(3, IN_CACHE)), strict=True))
    return coefficients(PGA.multivector(e=1, **shift) * rotor, MOTOR)


def coefficients(multivector: Any, blades: Sequence[str]) -> Any:
    return np.stack([getattr(multivector, blade) for blade in blades], axis=-1)


def for_kingdon(array: Any) -> Any:
    columns = list(array.T.copy())
    if len(columns) == len(POINT):
        return PGA.point(columns)
    columns[MOTOR.index("e13")] *= -1
    names = [blade.replace("e13", "e31") for blade in MOTOR]
    return PGA.multivector(**dict(zip(names, columns, strict=True)))


def placed(sample: Any, count: int, dtype: str, order: Any, offset: int) -> Any:
    """A batch that repeats the sample, and starts at that offset in a page."""
    if len(sample) != IN_CACHE:
        return sample.astype(dtype)
    shape = (count, *sample.shape[1:])
    memory = np.empty(prod(shape) * np.dtype(dtype).itemsize + PAGE, np.uint8)
    array = np.ndarray(shape, dtype, memory, (offset - memory.ctypes.data) % PAGE, order=order)
    for start in range(0, count, IN_CACHE):
        array[start : start + IN_CACHE] = sample[: count - start]
    return array


def best_times(contenders: Sequence[Call], turns: int, calls: int) -> list[float]:
    """In nanoseconds. Short calls are timed several at once, after one to fill the cache."""
    best = [inf] * len(contenders)
    for _, (number, contender) in product(range(turns), enumerate(contenders)):
        if calls > 1:
            contender()
        start = time.perf_counter_ns()
        for _ in range(calls):
            contender()
        best[number] = min(best[number], (time.perf_counter_ns() - start) / calls)
    return best


class Benchmark:
    def __init__(self, folder: Path, effort: float) -> None:
        self.missed = 0
        self._folder, self._effort = folder, effort
        self._samples = samples()
        self._library = graticule.load(HERE / "kernels.grat", threads=1)
        for dtype, real in DTYPES.items():
            flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-DREAL={real}"]
            command = ["gcc", *flags, HERE / "kernels.c", "-o", folder / f"{dtype}.so", "-lm"]
            subprocess.run(command, check=True)

    def throughput(self, count: int) -> None:
        speedup = SPEED_OVER_KINGDON.get(count)
        print(f"\n### {count:,} elements\n")
        print(
            "| Case | Type | Order | With `out` | C loop | Over C's (F ≤ 1.15, C ≤ 2) | Allocating "
            f"| kingdon | Speed-up{f' (≥ {speedup})' if speedup else ''} |"
        )
        print("|---|---|---|--:|--:|--:|--:|--:|--:|")
        for case, dtype in product(CASES, DTYPES):
            batches = {order: self._arrays(case, count, dtype, order, APART) for order in "FC"}
            function, theirs = self._library[case.function], self._verified(case, batches)
            moved = self._arrays(case, count, dtype, "F", [at + APART[1] // 2 for at in APART])
            contenders = [partial(function, a, b) for a, b, _ in (moved, *batches.values())]
            other, *times = self._times([*contenders, *filter(None, [theirs])], count)
            times[0] = min(times[0], other)
            *into_out, loop = self._net_times(case, batches, count)
            for order, ours, whole in zip(batches, into_out, times, strict=False):
                ratio = self._judged(ours / loop, ours <= TIME_OVER_C[order] * loop)
                cells = [case.title, dtype, order, f"{ours:.2f}", f"{loop:.2f}", ratio]
                cells += [f"{whole / count:.2f}", "", ""]
                if theirs:
                    gain = times[-1] / whole
                    verdict = self._judged(gain, gain >= speedup) if speedup else f"{gain:.2f}"
                    cells[-2:] = f"{times[-1] / count:.1f}", verdict
                print("|", " | ".join(cells), "|", flush=True)

    def crowded(self) -> None:
        print(f"\n### {IN_CACHE:,} elements, every column at much the same place in a page\n")
        print("| Case | Type | With `out` | C loop | Over C's (≤ 1.15) |\n|---|---|--:|--:|--:|")
        for case, dtype in product(CASES[:3], DTYPES):
            batches = {"F": self._arrays(case, IN_CACHE, dtype, "F", TOGETHER)}
            self._verified(case, batches)
            ours, loop = self._net_times(case, batches, IN_CACHE)
            ratio = self._judged(ours / loop, ours <= TIME_OVER_C["F"] * loop)
            print(f"| {case.title} | {dtype} | {ours:.2f} | {loop:.2f} | {ratio} |", flush=True)

    def calls(self) -> None:
        move, flow = self._library.move, self._library.flow
        motor, points, out = self._arrays(CASES[0], FEW, "float64", "C", APART)
        screw = self._samples["screws"][0]
        contenders = {
            f"{FEW} points": partial(move, motor, points),
            f"{FEW} points, with `out`": partial(move, motor, points, out=out),
            "One point": partial(move, motor, points[0]),
            "An array and a Python float": partial(flow, screw, 0.5),
            "A list and a Python int": partial(flow, screw.tolist(), 2),
        }
        print(f"\n### A whole call\n\n| Arguments | µs (≤ {CALL_MICROSECONDS}) |\n|---|--:|")
        for title, each in zip(contenders, self._times([*contenders.values()], FEW), strict=True):
            print(f"| {title} | {self._judged(each / 1e3, each / 1e3 <= CALL_MICROSECONDS)} |")

    def resources(self, count: int) -> None:
        print(f"\n### {count:,} elements, float32, C order\n")
        print("| Case | Packed instructions | Bytes beside the result | Speed-up on all cores |")
        print("|---|--:|--:|--:|")
        for case in CASES:
            a, b, out = self._arrays(case, count, "float32", "C", APART)
            # Loaded afresh, so that the code it holds is the code that ran.
            shared = graticule.load(HERE / "kernels.grat")[case.function]
            alone = self._library[case.function]
            np.testing.assert_array_equal(shared(a, b), alone(a, b))
            tracemalloc.start()
            result = shared(a, b)
            # The memory of a very large result is mapped, and so not traced.
            extra = tracemalloc.get_traced_memory()[1] - result.nbytes * result.flags.owndata
            tracemalloc.stop()
            packed = self._packed_instructions(shared.object_code[0])
            one, every = self._times([partial(f, a, b, out=out) for f in (alone, shared)], count)
            cells = [case.title, self._judged(packed, packed > 0, "d")]
            cells += [self._judged(extra, extra <= BYTES_BESIDE_THE_RESULT, ",")]
            print("|", " | ".join(cells), f"| {one / every:.2f} |", flush=True)

    def _arrays(
        self, case: Case, count: int, dtype: str, order: str, offsets: Sequence[int]
    ) -> list[Any]:
        pairs = zip((*case.operands, case.result), offsets, strict=True)
        return [placed(self._samples[name], count, dtype, order, at) for name, at in pairs]

    def _c_loop(self, case: Case, arrays: Sequence[Any]) -> Call:
        out = arrays[-1]
        loop = ctypes.CDLL(str(self._folder / f"{out.dtype}.so"))[case.loop]
        loop.argtypes, loop.restype = [*[ctypes.c_size_t] * 2, *[ctypes.c_void_p] * 3], None
        pitch = out.strides[1] // out.itemsize
        return partial(loop, len(out), pitch, *(array.ctypes.data for array in arrays))

    def _verified(self, case: Case, batches: dict[str, list[Any]]) -> Call | None:
        """Checks that all the contenders agree, and gives kingdon's."""
        *operands, out = batches["F"]
        self._c_loop(case, batches["F"])()
        rows = np.unique(np.linspace(0, len(out) - 1, 2 * IN_CACHE, dtype=int))
        tolerance = 2000 * np.finfo(out.dtype).eps
        agree = partial(np.testing.assert_allclose, out[rows], rtol=tolerance, atol=tolerance)
        for a, b, out in batches.values():
            out.fill(0)
            for given in (None, out):
                agree(self._library[case.function](a, b, out=given)[rows], err_msg=case.title)
        if case.kingdon is None:
            return None
        theirs = partial(case.kingdon, *map(for_kingdon, operands))
        blades = MOTOR if case.result == "motors" else POINT
        agree(coefficients(theirs(), blades)[rows], err_msg=f"{case.title}, by kingdon")
        return theirs

    def _net_times(self, case: Case, batches: dict[str, list[Any]], count: int) -> list[float]:
        """An element, without the cost of the call: ours on each batch, and then the C loop's."""
        function, contenders = self._library[case.function], []
        for length in (count, FEW):
            cut = {
                order: [array[:length] if len(array) == count else array for array in arrays]
                for order, arrays in batches.items()
            }
            contenders += [partial(function, a, b, out=out) for a, b, out in cut.values()]
            contenders.append(self._c_loop(case, cut["F"]))
        times, half = self._times(contenders, count), len(contenders) // 2
        pairs = zip(times[:half], times[half:], strict=True)
        return [(whole - few) / (count - FEW) for whole, few in pairs]

    def _times(self, contenders: Sequence[Call], count: int) -> list[float]:
        turns, calls = (300, 5) if count <= IN_CACHE else (1 + 16_000_000 // count, 1)
        return best_times(contenders, max(1, round(turns * self._effort)), calls)

    def _packed_instructions(self, object_code: bytes) -> int:
        file = self._folder / "kernel.o"
        file.write_bytes(object_code)
        listing = subprocess.run(["objdump", "-d", file], check=True, capture_output=True)
        return len(PACKED.findall(listing.stdout.decode()))

    def _judged(self, figure: float, passes: bool, style: str = ".2f") -> str:
        self.missed += not passes
        return f"{figure:{style}} {'pass' if passes else '**miss**'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--elements", type=int, nargs="+", default=[IN_CACHE, 1_000_000, 4_000_000])
    parser.add_argument("--effort", type=float, default=1, help="scales the number of turns")
    arguments = parser.parse_args()
    host = Processor.host()
    print(f"{host.name}, {8 * host.vector_bytes}-bit vectors. Times are in ns an element.")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), arguments.effort)
        for count in arguments.elements:
            benchmark.throughput(count)
        benchmark.crowded()
        benchmark.calls()
        benchmark.resources(max(arguments.elements))
    print(f"\nTargets missed: {benchmark.missed}")
    return 1 if benchmark.missed else 0


if __name__ == "__main__":
    sys.exit(main())
