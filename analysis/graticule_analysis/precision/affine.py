"""Sums of unknowns, each between -1 and 1. Two values that share unknowns are correlated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import inf

from graticule_analysis.ir.model import Origin
from graticule_analysis.precision.intervals import TINY, Interval
from graticule_language.components import postorder

_MOST_TERMS = 400
SLACK = 2.0**-50  # covers the few roundings that any one coefficient goes through here
_SUM_SLACK = 1 + _MOST_TERMS * SLACK


class Unknown:
    """It stands for `own` of error made at `origin`, and for shares of earlier sums."""

    __slots__ = ("origin", "own", "shares")

    def __init__(
        self, origin: Origin | None, own: float, shares: Sequence[tuple[float, Affine]]
    ) -> None:
        self.origin = origin
        self.own = own
        self.shares = shares


class Affine:
    """Immutable. One without a bound has a single term, which says where the bound was lost."""

    __slots__ = ("radius", "terms")

    def __init__(self, terms: dict[Unknown, float]) -> None:
        self.terms = terms
        total = sum(map(abs, terms.values()), 0.0)
        self.radius = total * _SUM_SLACK if len(terms) > 1 else total


NOTHING = Affine({})

Part = tuple[Interval, Affine, float]
"""A slope, the sum that it multiplies, and a bound on the size of what that sum stands for."""


def fresh(size: float, origin: Origin | None = None) -> Affine:
    return Affine({Unknown(origin, size, ()): size}) if size else NOTHING


def standing_for(size: float, earlier: Affine) -> Affine:
    """A new unknown that is correlated with nothing, but has the same causes."""
    return Affine({Unknown(None, 0.0, ((1.0, earlier),)): size}) if size else NOTHING


def combine(parts: Sequence[Part], own: float = 0.0, origin: Origin | None = None) -> Affine:
    """The sum of the parts, and of something no larger than `own`."""
    terms: dict[Unknown, float] = {}
    shares = []
    rest = own
    for slope, form, size in parts:
        if not size or not slope.magnitude:
            continue
        if size == inf:
            return form if form.radius == inf else fresh(inf, origin)
        if not slope.is_finite:
            return fresh(inf, origin)
        factor = slope.middle if form.radius < inf else 0.0
        share = max(slope.high - factor, factor - slope.low) * size
        if factor:
            share += abs(factor) * form.radius * SLACK + _MOST_TERMS * TINY
            _accumulate(terms, factor, form)
        shares.append((share, form))
        rest += share + TINY
    return _with_rest(terms, rest, Unknown(origin, own, shares))


def _accumulate(terms: dict[Unknown, float], factor: float, form: Affine) -> None:
    if not terms:
        scaled = form.terms if factor == 1 else {u: factor * c for u, c in form.terms.items()}
        terms.update(scaled)
        return
    for unknown, coefficient in form.terms.items():
        terms[unknown] = terms.get(unknown, 0.0) + factor * coefficient


def _with_rest(terms: dict[Unknown, float], rest: float, unknown: Unknown) -> Affine:
    if len(terms) >= _MOST_TERMS:
        smallest = sorted(terms, key=lambda each: abs(terms[each]))[: len(terms) - _MOST_TERMS // 2]
        merged = Affine({each: terms.pop(each) for each in smallest})
        unknown.shares = (*unknown.shares, (merged.radius, merged))
        rest += merged.radius
    if rest:
        terms[unknown] = rest * (1 + SLACK)
    result = Affine(terms)
    return result if result.radius < inf else Affine({unknown: inf})


def common_part(a: Affine, b: Affine) -> tuple[dict[Unknown, float], Affine, Affine]:
    """The terms that both have, and what is left of each."""
    shared = {}
    for unknown, mine in a.terms.items():
        theirs = b.terms.get(unknown, 0.0)
        if theirs and (mine > 0) == (theirs > 0):
            shared[unknown] = min(mine, theirs, key=abs)
    first, second = (
        Affine({u: c - shared.get(u, 0.0) for u, c in each.terms.items() if shared.get(u) != c})
        for each in (a, b)
    )
    return shared, first, second


def either(a: Affine, b: Affine, own: float = 0.0, origin: Origin | None = None) -> Affine:
    """Covers both and all between them, plus something no larger than `own`."""
    if inf in (a.radius, b.radius):
        return a if a.radius == inf else b
    shared, *rests = common_part(a, b)
    larger = max(rests, key=lambda each: each.radius)
    unknown = Unknown(origin, own, ((larger.radius, larger),))
    return _with_rest(shared, larger.radius + own, unknown)


def causes(form: Affine) -> dict[Origin, float]:
    """What fraction of the sum's size goes back to each operation."""
    weights: defaultdict[Unknown | Affine, float] = defaultdict(float, {form: 1.0})
    found: defaultdict[Origin, float] = defaultdict(float)
    for node in _latest_first(form):
        own = node.own if isinstance(node, Unknown) else 0.0
        links = _links(node)
        total = own + sum(size for size, _ in links)
        if isinstance(node, Unknown) and node.origin is not None and (own or not total):
            found[node.origin] += weights[node] * _fraction(own, total)
        for size, earlier in links:
            weights[earlier] += weights[node] * _fraction(size, total)
    return {origin: weight for origin, weight in found.items() if weight}


def _fraction(size: float, total: float) -> float:
    return 1.0 if size == total else size / total


def _links(node: Unknown | Affine) -> Sequence[tuple[float, Unknown | Affine]]:
    if isinstance(node, Unknown):
        return [link for link in node.shares if link[0]]
    return [(abs(size), unknown) for unknown, size in node.terms.items() if size]


def _latest_first(form: Unknown | Affine) -> list[Unknown | Affine]:
    order = postorder([form], lambda node: (each for _, each in reversed(_links(node))))
    return list(order)[::-1]
