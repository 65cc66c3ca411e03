"""Times `graticule.load` and a first call in fresh processes, beside kingdon's first sandwich.

NumPy is imported before the clock starts, since both need it. Each figure is the median of five.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MOTORS = Path(__file__).parent.parent / "examples" / "motors.grat"
RUNS = 5

TEMPLATE = """
import time, numpy as np
start = time.perf_counter()
{prepare}
ready = time.perf_counter()
{call}
print(ready - start, time.perf_counter() - ready)
"""
GRATICULE = TEMPLATE.format(
    prepare=f"import graticule; lib = graticule.load({str(MOTORS)!r})",
    call="lib.move(np.eye(8)[0], np.zeros((100, 3)))",
)
KINGDON = TEMPLATE.format(
    prepare="from kingdon import Algebra; pga = Algebra(3, 0, 1)",
    call="pga.evenmv(list(np.eye(8)[0])) >> pga.trivector(np.ones((4, 100)))",
)


def timed(program: str, cache: str) -> list[float]:
    variables = {**os.environ, "XDG_CACHE_HOME": cache}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    output = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    return [float(each) for each in output.split()]


def main() -> None:
    samples: dict[str, list[list[float]]] = {"first load": [], "later load": [], "kingdon": []}
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            for name, runs in samples.items():
                runs.append(timed(KINGDON if name == "kingdon" else GRATICULE, cache))
    print("| | Import and load, s | First call, s |\n|---|--:|--:|")
    for name, runs in samples.items():
        load, call = map(statistics.median, zip(*runs, strict=True))
        print(f"| {name.capitalize()} | {load:.2f} | {call:.2f} |")


if __name__ == "__main__":
    main()
