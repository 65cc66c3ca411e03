"""Builds systems of 10,000 kernels for a mesh: the time, the memory and how short the routes are.

Each build is the whole command, from checking the source to the report, in a process of its own.
All but the shuffle have a placement in which each channel takes one hop, which is the optimum.

The peer is the best of SciPy's orderings of the same graph, renumbered: reverse Cuthill-McKee
along a snake, and the Laplacian's two lowest modes sorted into columns and rows, at 32 angles.
Its time is for placing alone, as it neither checks, routes nor writes anything.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, laplacian, reverse_cuthill_mckee
from scipy.sparse.linalg import eigsh

from benchmarks.processes import measured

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


def orderings(edges: np.ndarray, side: int) -> Iterator[np.ndarray]:
    """Each lists the tasks column by column."""
    count = side * side
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), (count, count)).tocsr()
    graph = graph + graph.T
    snake = reverse_cuthill_mckee(graph, symmetric_mode=True).reshape(side, side).copy()
    snake[1::2] = snake[1::2, ::-1].copy()
    yield snake.ravel()
    pieces, labels = connected_components(graph)
    joined = np.flatnonzero(labels == np.bincount(labels, minlength=pieces).argmax())
    matrix, start = (
        laplacian(graph[joined][:, joined]),
        np.random.default_rng(0).random(len(joined)),
    )
    values, modes = eigsh(matrix.tocsc(), 3, sigma=-1e-9, v0=start)
    # Tasks that stand alone go to a corner.
    points = np.ones((count, 2))
    points[joined] = modes[:, np.argsort(values)[1:]]
    for turn in np.exp(1j * np.linspace(0, np.pi, 32, endpoint=False)):
        turned = (points @ (1, 1j)) * turn
        columns = np.argsort(turned.real).reshape(side, side)
        yield np.take_along_axis(columns, np.argsort(turned.imag[columns]), 1).ravel()


def peer(routes: list[list[list[list[int]]]], side: int, wraps: bool) -> tuple[int, float]:
    """Its hops and seconds. Each kernel had a tile to itself, so routes' ends give the graph."""
    ends = np.array([(route[0][0], route[-1][1]) for route in routes]) @ (side, 1)
    edges = np.random.default_rng(0).permutation(side * side)[ends].astype(np.int32)

    def hops(order: np.ndarray) -> int:
        cells = np.stack(np.divmod(np.argsort(order), side), axis=1)
        gaps = np.abs(cells[edges[:, 0]] - cells[edges[:, 1]])
        return int((np.minimum(gaps, side - gaps) if wraps else gaps).sum())

    start = time.perf_counter()
    return min(map(hops, orderings(edges, side))), time.perf_counter() - start


def measure(name: str, side: int) -> str:
    system, shape = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "top.grat"), Path(folder, "out")
        file.write_text(
            system.format(side=side, topology=f"{shape}({side}, {side})"), encoding="utf-8"
        )
        command = ["-m", "graticule", "build", str(file), "top", "--target", "mesh", "-o", str(out)]
        build = measured(Path(folder), *command)
        report = json.loads((out / "report.json").read_bytes())
    peer_hops, peer_seconds = peer(list(report["routes"].values()), side, shape == "torus")
    return (
        f"{name:<16} {len(report['placement']):>7,} {build.wall:>7.1f} "
        f"{build.busy:>7.1f} {build.mebibytes:>6.0f} "
        f"{report['hops']:>7,} {len(report['routes']):>8,}  {report['optimal']!s:<6}  "
        f"{report['routed_deadlock']['verdict']:<9} {peer_hops:>10,} {peer_seconds:>8.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=100, help="of the chip (default: 100)")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    arguments = parser.parse_args()
    print(
        "system           kernels  wall s   cpu s    MiB    hops channels  proved  deadlock "
        " SciPy hops  SciPy s"
    )
    for name in arguments.case or CASES:
        print(measure(name, arguments.side), flush=True)


if __name__ == "__main__":
    main()
