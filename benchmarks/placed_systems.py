"""Builds systems of 10,000 kernels for a mesh: the time, the memory and how short the routes are.

Each build is the whole command, from checking the source to the report, in a process of its own.
All but the shuffle have a placement in which each channel takes one hop, which is the optimum.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PIPELINE = """
chip mesh {{ topology = {topology}; memory = 1[KiB]; link_energy = 1[pJ]; }}
kernel stage(in x: int, out y: int) {{ loop {{ send(y, recv(x) * 3 + 1); }} }}
const N = {side} * {side};
system top(in x: int, out y: int) on mesh {{
    chan c[N - 1]: int depth 2;
    node first = stage(x, c[0]);
    node w[i in 0..N - 2] = stage(c[i], c[i + 1]);
    node last = stage(c[N - 2], y);
}}
"""

# The cells are numbered in a scrambled order, which gives nothing away. The corners stand alone.
WAVEFRONT = """
chip mesh {{ topology = {topology}; memory = 1[KiB]; link_energy = 1[pJ]; }}
kernel stage(in x: int, out y: int) {{ loop {{ send(y, recv(x) * 3 + 1); }} }}
kernel cell(in west: int, in north: int, out east: int, out south: int) {{
    loop {{ let v = recv(west) + recv(north); send(east, v); send(south, v * 3); }}
}}
const S = {side} - 2;
fn across(k: int) -> int {{ k * 7919 % (S * S) }}
fn down(k: int) -> int {{ across(k) % S * S + div(across(k), S) }}
system top(in x[2 * S + 4]: int, out y[2 * S + 4]: int) on mesh {{
    chan h[S * S + S]: int depth 2;
    chan v[S * S + S]: int depth 2;
    node n[k in 0..S * S] = cell(h[across(k)], v[down(k)], h[across(k) + S], v[down(k) + S]);
    node left[i in 0..S] = stage(x[i], h[i]);
    node right[i in 0..S] = stage(h[S * S + i], y[i]);
    node above[i in 0..S] = stage(x[S + i], v[i]);
    node below[i in 0..S] = stage(v[S * S + i], y[S + i]);
    node corner[i in 0..4] = stage(x[2 * S + i], y[2 * S + i]);
}}
"""

# Ranks of two-way exchanges joined by perfect shuffles, which no plane can hold with short routes.
SHUFFLE = """
chip mesh {{ topology = {topology}; memory = 1[KiB]; link_energy = 1[pJ]; }}
kernel stage(in x: int, out y: int) {{ loop {{ send(y, recv(x) * 3 + 1); }} }}
kernel pair(in a: int, in b: int, out c: int, out d: int) {{
    loop {{ let (u, v) = (recv(a), recv(b)); send(c, u + v); send(d, u - v); }}
}}
const S = {side};
system top(in x[2 * S]: int, out y[2 * S]: int) on mesh {{
    chan c[S - 3][2 * S]: int depth 2;
    node first[i in 0..2 * S] = stage(x[i], c[0][i]);
    node n[r in 0..S - 4][i in 0..S] =
        pair(c[r][i], c[r][i + S], c[r + 1][2 * i], c[r + 1][2 * i + 1]);
    node last[i in 0..2 * S] = stage(c[S - 4][i], y[i]);
}}
"""

CASES = {
    "pipeline": (PIPELINE, "grid"),
    "wavefront": (WAVEFRONT, "grid"),
    "wavefront-torus": (WAVEFRONT, "torus"),
    "shuffle": (SHUFFLE, "grid"),
}


def measure(name: str, side: int) -> str:
    system, shape = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "top.grat"), Path(folder, "out")
        file.write_text(
            system.format(side=side, topology=f"{shape}({side}, {side})"), encoding="utf-8"
        )
        command = ["-m", "graticule", "build", str(file), "top", "--target", "mesh", "-o", str(out)]
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL) as build:
            _, status, usage = os.wait4(build.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"the build of the {name} failed")
        report = json.loads((out / "report.json").read_bytes())
    return (
        f"{name:<16} {len(report['placement']):>7,} {seconds:>7.1f} "
        f"{usage.ru_utime + usage.ru_stime:>7.1f} {usage.ru_maxrss / 1024:>6.0f} "
        f"{report['hops']:>7,} {len(report['routes']):>8,}  {report['optimal']!s:<6}  "
        f"{report['routed_deadlock']['verdict']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=100, help="of the chip (default: 100)")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    arguments = parser.parse_args()
    print("system           kernels  wall s   cpu s    MiB    hops channels  proved  deadlock")
    for name in arguments.case or CASES:
        print(measure(name, arguments.side), flush=True)


if __name__ == "__main__":
    main()
