"""What the annealer's compiled loops read and write."""

import math
from dataclasses import dataclass

from graticule_backends.arrays import Ints, Reals, Singles

COST, BEST_COST = range(2)
SEED, BREACHES, UPHILL = range(3)
THRESHOLDS = 4096
NONE = -1
FORBIDDEN = math.inf


@dataclass(frozen=True, slots=True)
class Ruler:
    is_table: int  # or else a lattice
    count: int
    table: Singles
    x: Reals
    y: Reals
    x_period: float
    y_period: float


@dataclass(frozen=True, slots=True)
class Rules:
    """A problem, flattened. A task's pairs and limits each lie between two `starts`."""

    tasks: int
    nodes: int
    distances: Ruler
    far: float  # what no way at all counts as
    is_connected: int
    pair_starts: Ints
    partners: Ints
    weights: Reals
    is_inward: Ints
    movable_count: int
    movable: Ints
    is_pinned: Ints
    near_count: int
    near: Ints
    slots: Ints
    has_site_costs: int
    kinds: Ints
    site_costs: Reals
    homes: Ints
    move_costs: Reals
    is_constrained: int
    resources: int
    demands: Ints
    capacities: Ints
    resource_scales: Reals
    spacing: Ruler
    spacing_scale: float
    limit_starts: Ints
    limited: Ints
    is_second: Ints
    least: Reals
    most: Reals
    is_dense: int
    dense_weights: Reals  # task by task
    dense_distances: Reals  # node by node
    thresholds: Reals  # quantiles of the exponential distribution


@dataclass(frozen=True, slots=True)
class State:
    rules: Rules
    node_of: Ints
    best: Ints
    guest_counts: Ints
    first_guest: Ints
    next_guest: Ints
    loads: Ints
    pulls: Reals  # where dense, what each task's pairs would cost from each node
    shift: Reals
    costs: Reals
    counters: Ints


def measure(ruler: Ruler, a: int, b: int) -> float:
    if ruler.is_table:
        return float(ruler.table[a * ruler.count + b])
    across = float(abs(ruler.x[a] - ruler.x[b]))
    along = float(abs(ruler.y[a] - ruler.y[b]))
    return min(across, ruler.x_period - across) + min(along, ruler.y_period - along)
