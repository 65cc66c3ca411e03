"""As `envelopes`, for polynomial equations: a box that Euler's steps never leave."""

import math
from collections.abc import Sequence

from graticule_analysis.checks.spiking.claims import Claims
from graticule_analysis.checks.spiking.envelopes import Drive
from graticule_analysis.checks.spiking.polynomials import (
    Polynomial,
    Unknown,
    bounds,
    expanded,
    scaled,
    total_of,
)
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.intervals import EVERYTHING, Interval
from graticule_analysis.smtlib import real, real_product, real_sum
from graticule_analysis.spiking.formulas import Formula

_MOST_ROUNDS = 120
_FIRST_STRIDE = 1e-3  # of a state's size
_GROWTH = 1.15

_Powers = tuple[tuple[int, int], ...]  # of states


class Euler:
    def __init__(
        self,
        slopes: Sequence[Formula],
        given: Sequence[Polynomial],
        initial: list[Interval],
        step: float,
        ceiling: tuple[int, float],
    ) -> None:
        states = {Unknown(EVERYTHING, len(given) + n): n for n in range(len(slopes))}
        own: list[Polynomial] = [{((each, 1),): iv.ONE} for each in states]
        self._rates = [_in_states(expanded(each, [*given, *own]), states) for each in slopes]
        self._initial, self._step = initial, step
        self._watched, self._ceiling = ceiling  # past which a box is of no use

    def spans(self, drives: Sequence[Drive]) -> list[Interval]:
        """Each side moves out until a step from it leads back in."""
        box, jumps = [list(each[:2]) for each in self._initial], self._jumps(drives)
        strides: dict[tuple[int, int], float] = {}
        for _ in range(_MOST_ROUNDS):
            is_settled = True
            for n, ends in enumerate(box):
                for side, sign in ((0, -1), (1, 1)):
                    face = [
                        iv.point(ends[side]) if m == n else iv.between(*x)
                        for m, x in enumerate(box)
                    ]
                    move = sign * (self._step * self._rate(n, face)[side] + jumps[n][side])
                    if not math.isfinite(move) or box[self._watched][1] >= self._ceiling:
                        return [EVERYTHING] * len(box)
                    if move > 0:
                        stride = strides.get((n, side), _FIRST_STRIDE * abs(ends[side]) or move)
                        ends[side] += sign * stride
                        strides[n, side], is_settled = stride * _GROWTH, False
            if is_settled:
                return [iv.between(*each) for each in box]
        return [EVERYTHING] * len(box)

    def claims(self, drives: Sequence[Drive], spans: Sequence[Interval]) -> Claims:
        claims = Claims()
        states = [claims.any_of("state", each) for each in spans]
        for n, jump in enumerate(self._jumps(drives)):
            claims.keeps(claims.any_of("initial", self._initial[n]), spans[n])
            terms = (
                real_product(
                    [claims.any_of("factor", x), *(states[m] for m, k in powers for _ in range(k))]
                )
                for powers, x in self._rates[n].items()
            )
            moved = f"(+ {states[n]} (* {real(self._step)} {real_sum(terms)}))"
            for end in dict.fromkeys(jump[:2]):
                claims.keeps(f"(+ {moved} {real(end)})", spans[n])
        return claims

    def _jumps(self, drives: Sequence[Drive]) -> list[Interval]:
        return [total_of(x.total for x in drives if x.state == n) for n in range(len(self._rates))]

    def _rate(self, state: int, spans: Sequence[Interval]) -> Interval:
        """Its own value is put in first, so that `5 * g - v * g` counts the range of `g` once."""
        factors: dict[_Powers, Interval] = {}
        for powers, factor in self._rates[state].items():
            own = scaled(factor, ((spans[n], k) for n, k in powers if n == state))
            others = tuple(each for each in powers if each[0] != state)
            factors[others] = iv.add(factors.get(others, iv.ZERO), own)
        return total_of(scaled(x, ((spans[n], k) for n, k in of)) for of, x in factors.items())


def _in_states(polynomial: Polynomial, states: dict[Unknown, int]) -> dict[_Powers, Interval]:
    """A state is never a divisor, as its range holds zero."""
    factors: dict[_Powers, Interval] = {}
    for product, factor in polynomial.items():
        powers = tuple((states[each], n) for each, n in product if each in states)
        rest = tuple((each, n) for each, n in product if each not in states)
        factors[powers] = iv.add(factors.get(powers, iv.ZERO), bounds({rest: factor}))
    return factors
