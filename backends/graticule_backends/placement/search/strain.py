"""How far a move strains capacities and limits. Compiled, as part of the annealer's loop."""

from graticule_backends.placement.search.records import BREACHES, FORBIDDEN, NONE, State, measure


def strain_of(state: State, task: int, other: int, source: int, target: int, sign: int) -> float:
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
        gap = measure(rules.spacing, there if is_second else here, here if is_second else there)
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
            gap = measure(rules.distances, there if inward else here, here if inward else there)
            if rules.partners[pair] != counted and gap == FORBIDDEN:
                strain += 1.0
                state.counters[BREACHES] += sign
    return strain
