"""The annealer's inner loop. It is compiled, so it keeps to what `translation` knows."""

import math
from dataclasses import dataclass

from graticule_backends.placement.search.arrays import Ints, Reals, Singles

TABLE, LATTICE, POINTS = range(3)
COST, BEST_COST = range(2)
SEED, BREACHES, UPHILL = range(3)
THRESHOLDS = 4096
NONE = -1
_FORBIDDEN = math.inf
_FAR_MOVES = 16  # one move in this many goes anywhere


@dataclass(frozen=True, slots=True)
class Ruler:
    shape: int
    count: int
    table: Singles
    x: Reals
    y: Reals
    x_period: float
    y_period: float
    x_step: float
    y_step: float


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


def sweep(state: State, moves: int, temperature: float, pressure: float) -> int:
    """Tries moves and swaps. A breach of a capacity or a limit costs `pressure` or more."""
    rules = state.rules
    since_kept = 0
    for _ in range(moves):
        since_kept += 1
        task = rules.movable[_below(state, rules.movable_count)]
        source = state.node_of[task]
        target = _target(state, task)
        if target == source or rules.slots[target] == 0:
            continue
        other = _evicted(state, target)
        if other != NONE and rules.is_pinned[other]:
            continue
        change = _site_change(rules, task, other, source, target) if rules.has_site_costs else 0.0
        if change == _FORBIDDEN:
            continue
        change += _pair_change(state, task, other, source, target)
        allowance = temperature * rules.thresholds[_below(state, THRESHOLDS)]
        strain = 0.0
        breaches = state.counters[BREACHES]
        if rules.is_constrained and (breaches or change <= allowance):
            strain -= _strain(state, task, other, source, target, -1)
            _exchange(state, task, other, source, target)
            strain += _strain(state, task, other, source, target, 1)
            _exchange(state, task, other, target, source)
        if change + pressure * strain > allowance:
            state.counters[BREACHES] = breaches
            continue
        _commit(state, task, other, source, target)
        state.costs[COST] += change
        if change + pressure * strain > 0.001 * temperature:
            state.counters[UPHILL] += 1
        # Copying at every improvement would be most of the work on a large problem.
        if since_kept * 16 >= rules.tasks and _keep_if_best(state):
            since_kept = 0
    return _keep_if_best(state)


def _below(state: State, limit: int) -> int:
    seed = (int(state.counters[SEED]) * 6364136223846793005 + 1442695040888963407) & _SEED_MASK
    state.counters[SEED] = seed
    return ((seed >> 32) * limit) >> 31


_SEED_MASK = 2**63 - 1


def _target(state: State, task: int) -> int:
    """Mostly a node near the task, or near one of its partners."""
    rules = state.rules
    if _below(state, _FAR_MOVES) == 0:
        home = int(rules.homes[task])
        return home if home != NONE and _below(state, 2) else _below(state, rules.nodes)
    first = rules.pair_starts[task]
    count = rules.pair_starts[task + 1] - first
    if count and not rules.is_dense and _below(state, 2):
        task = rules.partners[first + _below(state, count)]
    choice = _below(state, rules.near_count + 1)
    if choice == rules.near_count:
        return int(state.node_of[task])
    return int(rules.near[state.node_of[task] * rules.near_count + choice])


def _evicted(state: State, node: int) -> int:
    """The task to swap with, if any."""
    count = state.guest_counts[node]
    guest = int(state.first_guest[node])
    if state.rules.slots[node] == 1:
        return guest
    if count < state.rules.slots[node] and _below(state, 2):
        return NONE
    for _ in range(_below(state, count)):
        guest = state.next_guest[guest]
    return guest


def _measure(ruler: Ruler, a: int, b: int) -> float:
    if ruler.shape == TABLE:
        return float(ruler.table[a * ruler.count + b])
    across = float(abs(ruler.x[a] - ruler.x[b]))
    along = float(abs(ruler.y[a] - ruler.y[b]))
    if ruler.shape == POINTS:
        return math.sqrt(across * across + along * along)
    across = min(across, ruler.x_period - across)
    return across * ruler.x_step + min(along, ruler.y_period - along) * ruler.y_step


def _site_change(rules: Rules, task: int, other: int, source: int, target: int) -> float:
    change = _site_cost(rules, task, target) - _site_cost(rules, task, source)
    if other != NONE:
        change += _site_cost(rules, other, source) - _site_cost(rules, other, target)
    return change


def _site_cost(rules: Rules, task: int, node: int) -> float:
    moving = 0.0 if node == rules.homes[task] else rules.move_costs[task]
    return float(rules.site_costs[rules.kinds[task] * rules.nodes + node] + moving)


def _pair_change(state: State, task: int, other: int, source: int, target: int) -> float:
    rules = state.rules
    if rules.is_dense:
        row = task * rules.nodes
        change = float(state.pulls[row + target] - state.pulls[row + source])
        if other != NONE:
            row = other * rules.nodes
            change += state.pulls[row + source] - state.pulls[row + target]
            between = rules.dense_distances[source * rules.nodes + target]
            change += 2 * rules.dense_weights[task * rules.tasks + other] * between
        return change
    change = _pull_change(state, task, source, target)
    if other != NONE:
        state.node_of[task] = target
        change += _pull_change(state, other, target, source)
        state.node_of[task] = source
    return change


def _pull_change(state: State, task: int, source: int, target: int) -> float:
    rules = state.rules
    change = 0.0
    for pair in range(rules.pair_starts[task], rules.pair_starts[task + 1]):
        there = state.node_of[rules.partners[pair]]
        if rules.is_inward[pair]:
            before = _measure(rules.distances, there, source)
            after = _measure(rules.distances, there, target)
        else:
            before = _measure(rules.distances, source, there)
            after = _measure(rules.distances, target, there)
        change += rules.weights[pair] * (min(after, rules.far) - min(before, rules.far))
    return change


def _strain(state: State, task: int, other: int, source: int, target: int, sign: int) -> float:
    """How badly the two tasks and nodes breach the constraints. Also counts the breaches."""
    strain = _overload(state, source, sign) + _overload(state, target, sign)
    strain += _stretch(state, task, NONE, sign)
    return strain if other == NONE else strain + _stretch(state, other, task, sign)


def _overload(state: State, node: int, sign: int) -> float:
    rules = state.rules
    strain = 0.0
    for resource in range(rules.resources):
        entry = node * rules.resources + resource
        excess = state.loads[entry] - rules.capacities[entry]
        if excess > 0:
            strain += 0.25 + excess * rules.resource_scales[resource]
            state.counters[BREACHES] += sign
    return strain


def _stretch(state: State, task: int, counted: int, sign: int) -> float:
    rules = state.rules
    here = state.node_of[task]
    strain = 0.0
    for limit in range(rules.limit_starts[task], rules.limit_starts[task + 1]):
        there = state.node_of[rules.limited[limit]]
        is_second = rules.is_second[limit]
        gap = _measure(rules.spacing, there if is_second else here, here if is_second else there)
        if rules.limited[limit] != counted and (
            gap < rules.least[limit] or gap > rules.most[limit]
        ):
            excess = (
                rules.least[limit] - gap if gap < rules.least[limit] else gap - rules.most[limit]
            )
            strain += 0.25 + min(excess * rules.spacing_scale, rules.nodes)
            state.counters[BREACHES] += sign
    if not rules.is_connected:
        for pair in range(rules.pair_starts[task], rules.pair_starts[task + 1]):
            there = state.node_of[rules.partners[pair]]
            inward = rules.is_inward[pair]
            gap = _measure(rules.distances, there if inward else here, here if inward else there)
            if rules.partners[pair] != counted and gap == _FORBIDDEN:
                strain += 1.0
                state.counters[BREACHES] += sign
    return strain


def _exchange(state: State, task: int, other: int, source: int, target: int) -> None:
    _carry(state, task, source, target)
    if other != NONE:
        _carry(state, other, target, source)


def _carry(state: State, task: int, source: int, target: int) -> None:
    resources = state.rules.resources
    state.node_of[task] = target
    for resource in range(resources):
        demand = state.rules.demands[task * resources + resource]
        state.loads[source * resources + resource] -= demand
        state.loads[target * resources + resource] += demand


def _commit(state: State, task: int, other: int, source: int, target: int) -> None:
    rules = state.rules
    _exchange(state, task, other, source, target)
    _relist(state, task, source, target)
    if other != NONE:
        _relist(state, other, target, source)
    if rules.is_dense:
        for node in range(rules.nodes):
            after = rules.dense_distances[target * rules.nodes + node]
            state.shift[node] = after - rules.dense_distances[source * rules.nodes + node]
        for partner in range(rules.tasks):
            weight = rules.dense_weights[task * rules.tasks + partner]
            if other != NONE:
                weight -= rules.dense_weights[other * rules.tasks + partner]
            if weight != 0:
                for node in range(rules.nodes):
                    state.pulls[partner * rules.nodes + node] += weight * state.shift[node]


def _relist(state: State, task: int, source: int, target: int) -> None:
    guest = state.first_guest[source]
    if guest == task:
        state.first_guest[source] = state.next_guest[task]
    else:
        while state.next_guest[guest] != task:
            guest = state.next_guest[guest]
        state.next_guest[guest] = state.next_guest[task]
    state.next_guest[task] = state.first_guest[target]
    state.first_guest[target] = task
    state.guest_counts[source] -= 1
    state.guest_counts[target] += 1


def _keep_if_best(state: State) -> int:
    if state.counters[BREACHES] or state.costs[COST] >= state.costs[BEST_COST]:
        return 0
    state.costs[BEST_COST] = state.costs[COST]
    for task in range(state.rules.tasks):
        state.best[task] = state.node_of[task]
    return 1
