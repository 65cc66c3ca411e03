"""Runs `graticule place` beside SciPy's `quadratic_assignment` and plain CP-SAT.

FOLDER holds instances as JSON: `rows`, `cols`, `tasks`, `edges`, the `best` known cost, and whether
that is `proven`. Shuffled grids follow them. Tasks are renumbered, and every cost is worked out
here from the placement. The command's time includes its start-up; the peers' does not.
"""

import json
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from ortools.sat.python import cp_model
from scipy.optimize import quadratic_assignment

from benchmarks.processes import measured

MOST_PEER_TASKS = 1024
# Columns, rows, the share of edges kept, and the heaviest weight.
GRIDS = [
    (12, 12, 1, 1),
    (12, 12, 0.8, 9),
    (32, 32, 1, 1),
    (32, 32, 0.8, 9),
    (16, 64, 0.9, 9),
    (100, 100, 1, 1),
    (100, 100, 0.9, 9),
]


@dataclass(frozen=True)
class Instance:
    name: str
    columns: int
    rows: int
    tasks: int
    edges: np.ndarray
    best: int
    is_proven: bool

    def renumbered(self, seed: int) -> "Instance":
        numbers = np.random.default_rng(seed).permutation(self.tasks)
        return replace(self, edges=np.column_stack([numbers[self.edges[:, :2]], self.edges[:, 2]]))

    def gap(self, cells: np.ndarray | None) -> str:
        if cells is None:
            return "none"
        assert len(np.unique(cells, axis=0)) == self.tasks
        assert np.all((cells >= 0) & (cells < (self.columns, self.rows)))
        first, second, weights = self.edges.T
        cost = weights @ np.abs(cells[first] - cells[second]).sum(axis=1)
        return f"{cost / self.best - 1:.2%}"


def instances(folder: Path) -> Iterator[Instance]:
    published = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    for each in sorted(published, key=lambda each: each["tasks"]):
        size = each["cols"], each["rows"], each["tasks"]
        yield Instance(each["name"], *size, np.array(each["edges"]), each["best"], each["proven"])
    for columns, rows, kept, heaviest in GRIDS:
        rng, tasks = np.random.default_rng(0), columns * rows
        pairs = [(task, task + 1) for task in range(tasks) if (task + 1) % columns]
        pairs += [(task, task + columns) for task in range(tasks - columns)]
        edges = np.column_stack([pairs, rng.integers(1, heaviest + 1, len(pairs))])
        edges = edges[rng.random(len(edges)) < kept]
        name = f"{columns}x{rows}" + (f", {kept:.0%} of edges" if kept < 1 else "")
        yield Instance(name, columns, rows, tasks, edges, edges[:, 2].sum(), True)


def with_graticule(instance: Instance, seconds: float) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph.json")
        graph.write_text(json.dumps({"tasks": instance.tasks, "edges": instance.edges.tolist()}))
        topology = f"grid({instance.columns}, {instance.rows})"
        flags = ["--topology", topology, "--seconds", str(seconds), "--format", "json"]
        process = measured(Path(folder), "-m", "graticule", "place", graph, *flags)
    report = json.loads(process.output)
    proved = "yes" if report["optimal"] else "no"
    gap = instance.gap(np.array(report["placement"]))
    return [gap, proved, f"{process.wall:.1f}", f"{process.mebibytes:.0f}"]


def with_scipy(instance: Instance, seconds: float) -> np.ndarray:
    """The best of as many random starts of its FAQ method as begin within the time."""
    nodes = instance.columns * instance.rows
    cells = np.column_stack(np.divmod(np.arange(nodes), instance.columns)[::-1])
    hops = np.abs(cells[:, None] - cells).sum(axis=2)
    flows = np.zeros((nodes, nodes))
    np.add.at(flows, tuple(instance.edges.T[:2]), instance.edges[:, 2])
    options = {"P0": "randomized", "rng": np.random.default_rng(0)}
    deadline, results = time.monotonic() + seconds, []
    while not results or time.monotonic() < deadline:
        results.append(quadratic_assignment(flows + flows.T, hops, options=options))
    return cells[min(results, key=lambda each: each.fun).col_ind[: instance.tasks]]


def with_cp_sat(instance: Instance, seconds: float) -> np.ndarray | None:
    model, sizes = cp_model.CpModel(), (instance.columns, instance.rows)
    at = [[model.new_int_var(0, size - 1, "") for size in sizes] for _ in range(instance.tasks)]
    model.add_all_different(column + instance.columns * row for column, row in at)
    terms = []
    for first, second, weight in instance.edges.tolist():
        gaps = [model.new_int_var(0, size - 1, "") for size in sizes]
        for gap, a, b in zip(gaps, at[first], at[second], strict=True):
            model.add_abs_equality(gap, a - b)
        model.add(sum(gaps) >= 1)
        terms.append(weight * sum(gaps))
    model.minimize(sum(terms))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 2
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return np.array([[solver.value(each) for each in cell] for cell in at])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0, help="of the renumbering")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="instances with this in their name"
    )
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"there is no folder {arguments.folder}")
    peers = {} if arguments.no_peers else {"SciPy": with_scipy, "CP-SAT": with_cp_sat}
    headings = ["Instance", "Tasks", "Best", "Graticule", "Proved", "Seconds", "MiB", *peers]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for instance in instances(arguments.folder):
        if arguments.only not in instance.name:
            continue
        instance = instance.renumbered(arguments.seed)
        best = f"{instance.best:,}" + ("" if instance.is_proven else " (known)")
        row = [instance.name, f"{instance.tasks:,}", best]
        row += with_graticule(instance, arguments.seconds)
        for peer in peers.values():
            is_run = instance.tasks <= MOST_PEER_TASKS
            row.append(instance.gap(peer(instance, arguments.seconds)) if is_run else "not run")
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
