"""Fires each edge's rule once all its sources have values, and again whenever one changes."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from heapq import heappop, heappush

from graticule_analysis.saturation import (
    aggregates,
    arithmetic,
    assertions,
    calls,
    derivatives,
    formats,
    functions,
    geometry,
    optionals,
    predicates,
    spiking,
    variables,
)
from graticule_analysis.saturation.firing import Firing, Postponed, Surroundings, Value
from graticule_language.diagnostics import DiagnosticError
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.types import UNKNOWN, Unknown

_SPIKING_CLAUSES = (
    *(Rule.RATE, Rule.FIRING, Rule.NEURON, Rule.NETWORK, Rule.POPULATION),
    *(Rule.SLICE, Rule.COINCIDENCE, Rule.CONNECT, Rule.LEARNING, Rule.MONITOR),
)
# These have a type of their own, and check what they can, even if a source is unknown.
_TOLERANT = frozenset(
    {Rule.EXPECT, Rule.CALL, Rule.STRUCT, Rule.SEND, Rule.NODE, Rule.IF, Rule.FOR, Rule.COLOCATE}
    | {Rule.BARRIER, Rule.ARGUMENT, *_SPIKING_CLAUSES}
)


def saturate(around: Surroundings, values: dict[Vertex, Value]) -> Mapping[Vertex, Firing]:
    """Fills in `values`, which `around` shows to the rules, and gives each edge's last firing."""
    edges = around.graph.edges
    rules = _rules()
    users = defaultdict(list)
    for vertex, edge in edges.items():
        for source in edge.sources:
            users[source].append(vertex)
    firings: dict[Vertex, Firing] = {}
    ready = [vertex for vertex, edge in edges.items() if not edge.sources]
    while ready:
        # A variable widens only after a whole pass, so its users fire once more, not once a store.
        widening: set[Vertex] = set()
        queued = set(ready)
        while ready:
            around.db.checkpoint()
            vertex = heappop(ready)
            queued.remove(vertex)
            if not all(source in values for source in edges[vertex].sources):
                continue
            firing = firings[vertex] = Firing(around, vertex)
            value = _fire(firing, rules)
            if values.get(vertex) == value:
                continue
            values[vertex] = value
            for user in users[vertex]:
                if user not in queued:
                    queued.add(user)
                    heappush(ready, user)
            if firing.edge.rule is Rule.UPDATE and firing.edge.detail.variable in edges:
                widening.add(firing.edge.detail.variable)
        ready = sorted(widening)
    return firings


def _fire(firing: Firing, rules: Mapping[Rule, Callable[[Firing], Value]]) -> Value:
    rule = firing.edge.rule
    is_blind = rule not in _TOLERANT and any(
        isinstance(firing.type(source), Unknown) for source in firing.sources
    )
    if rule is not Rule.ERROR and not is_blind:
        try:
            return formats.settle(firing, rules[rule](firing))
        except Postponed:
            pass
        except DiagnosticError as error:
            firing.diagnostics.append(error.diagnostic)
            firing.equations.clear()
            firing.fits.clear()
    return firing.fresh(UNKNOWN)


@cache
def _rules() -> Mapping[Rule, Callable[[Firing], Value]]:
    """Built on use, since the rule for a call leads back to this module."""
    return {
        Rule.PARAMETER: variables.parameter,
        Rule.READ: variables.read,
        Rule.LET: variables.same_value,
        Rule.ASSUME: variables.same_value,
        Rule.VARIABLE: variables.variable,
        Rule.UPDATE: variables.update,
        Rule.EXPECT: variables.expected,
        Rule.IF: variables.statement,
        Rule.FOR: variables.statement,
        Rule.LOOP: variables.statement,
        Rule.COLOCATE: variables.statement,
        Rule.BARRIER: variables.statement,
        Rule.PIN: variables.statement,
        Rule.COUNTER: variables.counter,
        Rule.MERGE: variables.merge,
        Rule.EXIT: variables.merge,
        Rule.CARRY: variables.carry,
        Rule.NUMBER: arithmetic.number,
        Rule.BOOLEAN: arithmetic.boolean,
        Rule.NOT: arithmetic.logical_not,
        Rule.NEGATE: arithmetic.sign,
        Rule.PLUS: arithmetic.sign,
        Rule.ADD: arithmetic.addition,
        Rule.SUBTRACT: arithmetic.addition,
        Rule.EQUATION: arithmetic.addition,
        Rule.COMPARE: arithmetic.comparison,
        Rule.MIN: arithmetic.extremum,
        Rule.MAX: arithmetic.extremum,
        Rule.ABS: arithmetic.absolute,
        Rule.ANGLE: arithmetic.angle,
        Rule.ATAN2: arithmetic.atan2,
        Rule.INTEGER: arithmetic.integer_operation,
        Rule.TO_REAL: arithmetic.to_real,
        Rule.FLOOR: arithmetic.floor,
        Rule.BLADE: geometry.blade,
        Rule.PRODUCT: geometry.product,
        Rule.SANDWICH: geometry.sandwich,
        Rule.DIVIDE: functions.quotient,
        Rule.INVERSE: functions.inverse,
        Rule.POWER: functions.power,
        Rule.SQRT: functions.square_root,
        Rule.EXP: functions.exponential,
        Rule.LOG: functions.logarithm,
        Rule.REVERSE: geometry.reverse,
        Rule.DUAL: geometry.complement,
        Rule.UNDUAL: geometry.complement,
        Rule.GRADE: geometry.grade_part,
        Rule.NORM: functions.norm,
        Rule.NORMALIZE: functions.normalize,
        Rule.TUPLE: aggregates.tuple_value,
        Rule.ARRAY: aggregates.array_value,
        Rule.REPEAT: aggregates.uniform_array,
        Rule.MAP: aggregates.uniform_array,
        Rule.STRUCT: aggregates.struct_value,
        Rule.FIELD: aggregates.field,
        Rule.ITEM: aggregates.unpacked_item,
        Rule.INDEX: aggregates.index,
        Rule.SOME: optionals.some,
        Rule.NONE: optionals.none,
        Rule.UNWRAP: optionals.part,
        Rule.ASSERT: assertions.assertion,
        Rule.SUM: aggregates.reduction,
        Rule.DOT: aggregates.reduction,
        Rule.SIDE_OF_PLANE: predicates.side_of_plane,
        Rule.CALL: calls.call,
        Rule.MESH: aggregates.mesh_value,
        Rule.BOUNDARIES: variables.statement,
        Rule.CONSTANT: calls.constant,
        Rule.DERIVATIVE: derivatives.derivative,
        Rule.CHANNEL: calls.channel,
        Rule.SEND: calls.send,
        Rule.RECV: calls.receive,
        Rule.NODE: calls.node,
        Rule.STATE: variables.parameter,
        Rule.CLOCK: spiking.clock,
        Rule.REFRESH: spiking.refresh,
        Rule.ARGUMENT: spiking.argument,
        Rule.DRAW: spiking.generated,
        Rule.TABLE: spiking.generated,
        **dict.fromkeys(_SPIKING_CLAUSES, variables.statement),
    }
