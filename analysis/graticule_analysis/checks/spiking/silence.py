"""The `never-fires` check: neurons that stay below their threshold whatever the inputs do.

Every neuron is first taken to be silent. Any that may fire, given those already woken, is woken,
until none is left to wake. None of the rest can then be the first to fire, so none ever does.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.spiking.envelopes import Drive, Linear
from graticule_analysis.checks.spiking.euler import Euler
from graticule_analysis.checks.spiking.polynomials import bounds, expanded, parameters_of, range_of
from graticule_analysis.checks.spiking.specimens import shown
from graticule_analysis.checks.spiking.traces import shortest_gap
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.intervals import Interval
from graticule_analysis.smtlib import real
from graticule_analysis.solver import Proof, Status, prove
from graticule_analysis.spiking.linearity import affine_results
from graticule_analysis.spiking.model import Crossing
from graticule_analysis.spiking.network import (
    Coincidence,
    Connection,
    Group,
    OneToOne,
    Poisson,
    Population,
    Slice,
    Sparse,
    SpikingNetwork,
)
from graticule_language.diagnostics import Code, Diagnostic, Label, Severity
from graticule_language.query import Database

_MARGIN = 1e-9  # of the threshold, so that rounding in a run cannot reach it
_MOST_PAIRS_COUNTED = 10_000

_Part = tuple[int, int]  # members of a group that all have the same connections


@dataclass(frozen=True, slots=True)
class _Quiet:
    drives: tuple[Drive, ...]
    spans: list[Interval]


class _Cells:
    def __init__(self, population: Population, crossing: Crossing, step: float) -> None:
        self.population, self.crossing, self._step = population, crossing, step
        self._given = parameters_of(population.parameters)
        self.threshold = bounds(expanded(crossing.level, self._given)).low

    @cached_property
    def dynamics(self) -> Linear | Euler:
        model = self.population.model
        initial = [
            bounds(expanded(state.initial, self._given)) if stated is None else range_of(stated)
            for state, stated in zip(model.states, self.population.initial, strict=True)
        ]
        if (rows := model.linear) is not None:
            return Linear(rows, self._given, initial)
        # With its states taken for parameters, each rate is one formula.
        slopes = [each.constant if each else math.inf for each in affine_results(model.rates, 0)]
        ceiling = self.crossing.state, self.threshold
        return Euler(slopes, self._given, initial, self._step, ceiling)

    def quiet(self, drives: tuple[Drive, ...]) -> _Quiet | None:
        if not math.isfinite(self.threshold) or not all(each.total.is_finite for each in drives):
            return None
        spans = self.dynamics.spans(drives)
        peak = spans[self.crossing.state].high
        is_below = peak < self.threshold - _MARGIN * max(abs(self.threshold), abs(peak))
        return _Quiet(drives, spans) if is_below else None


def silent_neurons(db: Database, network: SpikingNetwork) -> Findings:
    return _Search(db, network).findings()


class _Search:
    def __init__(self, db: Database, network: SpikingNetwork) -> None:
        self._db, self._network = db, network
        self._incoming = defaultdict[int, list[Connection]](list)
        self._listeners = defaultdict[int, dict[int, None]](dict)
        for each in network.connections:
            self._incoming[each.target.group].append(each)
            self._listeners[each.source.group][each.target.group] = None
        self._cells: dict[int, _Cells] = {}
        self._silent = defaultdict[int, dict[_Part, _Quiet | None]](dict)
        self._gaps = [shortest_gap(network, n) for n in range(len(network.groups))]
        for n, group in enumerate(network.groups):
            if isinstance(group, Coincidence):
                self._silent[n] = {(0, 1): None}
                for source in group.sources:
                    self._listeners[source.group][n] = None
            elif _has_no_spikes(group):
                self._silent[n] = {(0, group.size): None}
            elif (
                isinstance(group, Population) and (firing := group.model.firing) and firing.crossing
            ):
                self._cells[n] = _Cells(group, firing.crossing, network.step)
                targets = (each.target for each in self._incoming[n])
                cuts = {0, group.size, *(end for x in targets for end in (x.start, x.stop))}
                self._silent[n] = dict.fromkeys(pairwise(sorted(cuts)))

    def findings(self) -> Findings:
        pending = dict.fromkeys(self._silent)
        while True:
            self._settle(pending)
            proofs = {
                (n, part): self._proof(n, part) for n in self._cells for part in self._silent[n]
            }
            unproved = [key for key, each in proofs.items() if each.status is not Status.UNSAT]
            if not unproved:
                return Findings(tuple(self._warnings()), tuple(proofs.values()))
            for n, part in unproved:
                del self._silent[n][part]
                pending |= self._listeners[n]

    def _settle(self, pending: dict[int, None]) -> None:
        while pending:
            del pending[n := next(iter(pending))]
            group, before = self._network.groups[n], self._silent[n]
            if isinstance(group, Coincidence):
                if sum(map(self._awake, group.sources)) >= group.needed:
                    self._silent[n] = {}
            elif cells := self._cells.get(n):
                found = {part: cells.quiet(self._drives(n, part)) for part in before}
                self._silent[n] = {part: quiet for part, quiet in found.items() if quiet}
            if len(self._silent[n]) < len(before):
                pending |= self._listeners[n]

    def _awake(self, members: Slice) -> int:
        parts = self._silent[members.group]
        return members.size - sum(
            max(0, min(b, members.stop) - max(a, members.start)) for a, b in parts
        )

    def _reaching(self, group: int, part: _Part) -> Iterator[Connection]:
        incoming = self._incoming[group]
        return (x for x in incoming if x.target.start <= part[0] < x.target.stop and x.synapses)

    def _drives(self, group: int, part: _Part) -> tuple[Drive, ...]:
        totals: dict[tuple[int, float], Interval] = {}
        for each in self._reaching(group, part):
            if awake := self._awake(each.source):
                key = each.state, self._gaps[each.source.group]
                total = iv.multiply(_weights(each), iv.point(float(_fan_in(each, awake))))
                totals[key] = iv.add(totals.get(key, iv.ZERO), total)
        return tuple(Drive(*key, total) for key, total in totals.items())

    def _proof(self, group: int, part: _Part) -> Proof:
        cells, quiet = self._cells[group], self._silent[group][part]
        assert quiet is not None
        claims = cells.dynamics.claims(quiet.drives, quiet.spans)
        peak = claims.any_of("watched", quiet.spans[cells.crossing.state])
        claims.claim(f"(< {peak} {real(cells.threshold)})")
        claim = f"{_named(cells.population, part)} never reaches its threshold"
        return prove(self._db, "firing", claim, claims.obligation())

    def _warnings(self) -> Iterator[Diagnostic]:
        """Neurons that are silent because they listen to silent ones are no further news."""
        for n, cells in self._cells.items():
            for part, quiet in self._silent[n].items():
                sources = [x.source for x in self._reaching(n, part) if _weights(x).high > 0]
                if quiet and not any(self._is_told(each, n) for each in sources):
                    yield self._warning(cells, part, quiet, list(self._reaching(n, part)))
                    break

    def _is_told(self, source: Slice, listener: int) -> bool:
        group = self._network.groups[source.group]
        if self._awake(source) == source.size:
            return False
        if isinstance(group, Coincidence):
            return any(self._is_told(each, listener) for each in group.sources)
        return source.group < listener and source.group in self._cells

    def _warning(
        self, cells: _Cells, part: _Part, quiet: _Quiet, reaching: list[Connection]
    ) -> Diagnostic:
        population = cells.population
        state = population.model.states[cells.crossing.state]
        peak = quiet.spans[cells.crossing.state].high
        message = (
            f"{_named(population, part)} can never fire: `{state.name}` cannot rise above "
            f"{shown(peak, state.unit)}, and its threshold is {shown(cells.threshold, state.unit)}"
        )
        if not reaching:
            hint = "no connection reaches it"
        elif not quiet.drives:
            hint = "nothing that is connected to it can be the first to fire"
        else:
            hint = "that is so even if all its sources spike as often as they can"
        labels = tuple(
            Label(x.places.get("weight", x.place), f"`{x.name}` reaches it") for x in reaching
        )
        return Diagnostic(
            Code.NEVER_FIRES, message, population.place, labels, hint, severity=Severity.WARNING
        )


def _has_no_spikes(group: Group) -> bool:
    if isinstance(group, Poisson):
        return range_of(group.rate).high <= 0
    return isinstance(group, Population) and group.model.firing is None


def _named(population: Population, part: _Part) -> str:
    is_whole = part == (0, population.size)
    return f"`{population.name}`" if is_whole else f"`{population.name}[{part[0]}..{part[1]}]`"


def _weights(connection: Connection) -> Interval:
    """With zero among them, as a source may also stay silent."""
    span, rule = iv.hull(range_of(connection.weight), iv.ZERO), connection.learning
    return iv.hull(span, iv.between(rule.lowest, rule.highest)) if rule else span


def _fan_in(connection: Connection, awake: int) -> int:
    """The most synapses that can bring spikes to one target."""
    match connection.pattern:
        case OneToOne():
            return 1
        case Sparse(pairs) if pairs.shape[0] <= _MOST_PAIRS_COUNTED:
            return max(Counter(pairs.cells.cells[1::2]).values())
        case Sparse(pairs):
            return pairs.shape[0]
    return awake
