"""Proves that what a plastic synapse holds stays within bounds, however long the network runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.spiking.claims import Claims
from graticule_analysis.checks.spiking.polynomials import range_of
from graticule_analysis.checks.spiking.specimens import likely_ends, shown
from graticule_analysis.checks.spiking.traces import Trace, shortest_gap
from graticule_analysis.precision import intervals as iv
from graticule_analysis.smtlib import real
from graticule_analysis.solver import Proof, Status, prove
from graticule_analysis.spiking.network import Connection, SpikingNetwork, Stdp
from graticule_language.diagnostics import Code, Diagnostic, Label, Severity
from graticule_language.query import Database
from graticule_language.units.unit import Unit

_BYTES = 3 * 8
_SLACK = 1e-9


@dataclass(frozen=True, slots=True)
class SynapseState:
    """The least and the greatest of each, in SI units."""

    weight: tuple[float, float]
    pre_trace: tuple[float, float]
    post_trace: tuple[float, float]
    proof: Proof | None  # None where a trace's bound is too large for a float
    bytes: int = _BYTES  # for those three in float64; no spike times are kept

    @property
    def is_proved(self) -> bool:
        return self.proof is not None and self.proof.status is Status.UNSAT


def synapse_state(db: Database, network: SpikingNetwork, connection: Connection) -> SynapseState:
    """Of a connection that learns."""
    rule = connection.learning
    assert rule is not None
    start = range_of(connection.weight)
    weights = iv.hull(start, iv.between(rule.lowest, rule.highest))
    pre = Trace(shortest_gap(network, connection.source.group) / rule.tau_plus)
    post = Trace(shortest_gap(network, connection.target.group) / rule.tau_minus)
    sides = (("pre", pre, rule.a_plus, "+"), ("post", post, rule.a_minus, "-"))
    spans = [iv.multiply(trace.span, iv.point(impulse)) for _, trace, impulse, _ in sides]
    proof = None
    if all(
        each.is_finite for each in (*spans, pre.span, post.span, iv.point(pre.decay + post.decay))
    ):
        claims = Claims()
        claims.keeps(claims.any_of("initial_weight", start), weights)
        weight = claims.any_of("weight", weights)
        for (name, trace, impulse, sign), span in zip(sides, spans, strict=True):
            after = trace.after_impulse(claims, name)
            claims.keeps(after, trace.span)
            claims.keeps(f"(* {real(impulse)} {after})", span)
            claims.keeps(_clipped(f"({sign} {weight} {claims.any_of(name, span)})", rule), weights)
        unit = _unit(network, connection)
        ranges = [_range(each.low, each.high, unit) for each in (weights, *spans)]
        claim = (
            f"each synapse of `{connection.name}` keeps its weight within {ranges[0]}, "
            f"and its traces within {ranges[1]} and {ranges[2]}"
        )
        proof = prove(db, "plasticity", claim, claims.obligation())
    return SynapseState(weights[:2], spans[0][:2], spans[1][:2], proof)


def check_plasticity(db: Database, network: SpikingNetwork) -> Findings:
    found = Findings()
    for connection in network.connections:
        if rule := connection.learning:
            state = synapse_state(db, network, connection)
            doubts = list(_starts_outside(connection, rule, _unit(network, connection)))
            if not state.is_proved:
                message = f"no bound was proved on what a synapse of `{connection.name}` holds"
                doubts.append(Diagnostic.undecided(message, rule.place))
            found += Findings(tuple(doubts), (state.proof,) if state.proof else ())
    return found


def _clipped(weight: str, rule: Stdp) -> str:
    low, high = real(rule.lowest), real(rule.highest)
    return f"(ite (< {weight} {low}) {low} (ite (> {weight} {high}) {high} {weight}))"


def _starts_outside(connection: Connection, rule: Stdp, unit: Unit) -> Iterator[Diagnostic]:
    least, most = likely_ends(connection.weight, connection.synapses)
    slack = _SLACK * max(abs(rule.lowest), abs(rule.highest))
    if least < rule.lowest - slack or most > rule.highest + slack:
        word, value = ("lowest", least) if least < rule.lowest - slack else ("highest", most)
        yield Diagnostic(
            Code.OUT_OF_RANGE,
            f"a weight of `{connection.name}` starts at {shown(value, unit)}, but learning keeps "
            f"it within {_range(rule.lowest, rule.highest, unit)}",
            connection.places.get("weight", connection.place),
            (Label(rule.places.get(word, rule.place), f"the {word} weight"),),
            "it is clipped at the first spike on either side",
            severity=Severity.WARNING,
        )


def _unit(network: SpikingNetwork, connection: Connection) -> Unit:
    return network.population(connection.target).model.states[connection.state].unit


def _range(low: float, high: float, unit: Unit) -> str:
    return f"{shown(low, unit)} to {shown(high, unit)}"
