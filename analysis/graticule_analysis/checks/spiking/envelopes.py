"""Ranges that a neuron's states cannot leave before its first spike, for linear equations.

A state is the sum of what each synapse has left in it, which is a `Trace`, and of a rest that
relaxes towards a level set by the other states. Finding the ranges only suggests; Z3 decides.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from graticule_analysis.checks.spiking.claims import Claims
from graticule_analysis.checks.spiking.polynomials import (
    Polynomial,
    bounds,
    expanded,
    quotient,
    total_of,
)
from graticule_analysis.checks.spiking.traces import Trace
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.intervals import EVERYTHING, Interval
from graticule_analysis.smtlib import real_sum
from graticule_analysis.spiking.model import Affine

_SHARE = iv.between(0.0, 1.0)


@dataclass(frozen=True, slots=True)
class Drive:
    """Synapses onto one state of one neuron."""

    state: int
    gap: float  # the shortest time between two spikes of one of them
    total: Interval  # from the sum of their negative weights to that of their positive ones


@dataclass(frozen=True, slots=True)
class _Row:
    """`x' = leak * (level - x)` or, if nothing leaks, `x' = level`."""

    leak: Interval
    constant: Interval
    couplings: dict[int, Interval]

    def level(self, spans: Sequence[Interval]) -> Interval:
        return total_of(
            [self.constant, *(iv.multiply(x, spans[n]) for n, x in self.couplings.items())]
        )


class Linear:
    def __init__(
        self, rows: Sequence[Affine], given: Sequence[Polynomial], initial: list[Interval]
    ) -> None:
        self._rows = [_row(n, each, given) for n, each in enumerate(rows)]
        self._initial = initial
        try:
            needs = {n: row.couplings for n, row in enumerate(self._rows)}
            self._order = list(TopologicalSorter(needs).static_order())
        except CycleError:
            self._order = []

    def spans(self, drives: Sequence[Drive]) -> list[Interval]:
        spans = [EVERYTHING] * len(self._rows)
        for n in self._order:
            left = (iv.multiply(x.total, self._trace(x).span) for x in drives if x.state == n)
            spans[n] = total_of([self._rest(n, spans), *left])
        return spans

    def claims(self, drives: Sequence[Drive], spans: Sequence[Interval]) -> Claims:
        claims = Claims()
        states = [claims.any_of("state", each) for each in spans]
        for n, row in enumerate(self._rows):
            if spans[n][:2] == EVERYTHING[:2]:
                continue
            span = self._rest(n, spans)
            claims.keeps(claims.any_of("initial", self._initial[n]), span)
            terms = (
                f"(* {claims.any_of('coupling', x)} {states[m]})" for m, x in row.couplings.items()
            )
            level = real_sum([claims.any_of("constant", row.constant), *terms])
            rest, share = claims.any_of("rest", span), claims.any_of("share", _SHARE)
            pull = f"(- {level} {rest})" if row.leak.high else level
            claims.keeps(f"(+ {rest} (* {share} {pull}))", span)
            for side in (0, 1):
                if math.isfinite(spans[n][side]):
                    extremes = (
                        self._left(claims, x, side)
                        for x in drives
                        if x.state == n and x.total[side]
                    )
                    half = (
                        Interval(spans[n].low, math.inf)
                        if not side
                        else Interval(-math.inf, spans[n].high)
                    )
                    claims.keeps(real_sum([rest, *extremes]), half)
        return claims

    def _left(self, claims: Claims, drive: Drive, side: int) -> str:
        trace = self._trace(drive)
        claims.keeps(trace.after_impulse(claims, "trace"), trace.span)
        weights = claims.any_of("weights", iv.point(drive.total[side]))
        return f"(* {weights} {claims.any_of('trace', trace.span)})"

    def _trace(self, drive: Drive) -> Trace:
        return Trace(min(max(0.0, self._rows[drive.state].leak.low) * drive.gap, iv.LARGEST))

    def _rest(self, n: int, spans: Sequence[Interval]) -> Interval:
        row, start = self._rows[n], self._initial[n]
        level = row.level(spans)
        if row.leak.low > 0:
            return iv.hull(start, level)
        if row.leak.low or row.leak.high:
            return EVERYTHING
        return iv.between(
            start.low if level.low >= 0 else -math.inf, start.high if level.high <= 0 else math.inf
        )


def _row(state: int, row: Affine, given: Sequence[Polynomial]) -> _Row:
    own = expanded(row.factors[state], given)
    leak = {product: iv.negate(factor) for product, factor in own.items()}

    def over_leak(part: Polynomial) -> Interval:
        return bounds(quotient(part, leak) if leak else part)

    others = {n: expanded(each, given) for n, each in enumerate(row.factors) if n != state}
    couplings = {n: over_leak(each) for n, each in others.items() if each}
    return _Row(bounds(leak), over_leak(expanded(row.constant, given)), couplings)
