"""The annealer's inner loop. It is compiled, so it keeps to what `translation` knows."""

from graticule_backends.placement.search.records import (
    BEST_COST,
    BREACHES,
    COST,
    FORBIDDEN,
    NONE,
    SEED,
    THRESHOLDS,
    UPHILL,
    Rules,
    State,
    measure,
)
from graticule_backends.placement.search.strain import strain_of

_SEED_MASK = 2**63 - 1
_FAR_MOVES = 16  # one move in this many goes anywhere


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
        if change == FORBIDDEN:
            continue
        change += _pair_change(state, task, other, source, target)
        allowance = temperature * rules.thresholds[_below(state, THRESHOLDS)]
        strain = 0.0
        breaches = state.counters[BREACHES]
        if rules.is_constrained and (breaches or change <= allowance):
            strain -= strain_of(state, task, other, source, target, -1)
            _exchange(state, task, other, source, target)
            strain += strain_of(state, task, other, source, target, 1)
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
            before = measure(rules.distances, there, source)
            after = measure(rules.distances, there, target)
        else:
            before = measure(rules.distances, source, there)
            after = measure(rules.distances, target, there)
        change += rules.weights[pair] * (min(after, rules.far) - min(before, rules.far))
    return change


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
