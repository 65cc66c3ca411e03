"""What a placed and routed system costs: a weighted sum of terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import fsum
from typing import NamedTuple

from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.costs import Costs, seconds
from graticule_analysis.hardware.floor import Floor, Tile
from graticule_analysis.systems.network import Network
from graticule_analysis.tariff import Tariff, tariff_of
from graticule_backends.placement.chains import Chains, Flights
from graticule_backends.placement.workload import Workload, workload_of
from graticule_language.chips.fabric import PowerState
from graticule_language.policies import Policy, Term
from graticule_language.query import Database

Terms = Mapping[Term, float]

_FOR_A_PICOJOULE, _FOR_A_NANOSECOND = 1e12, 1e9


def weights_of(tariff: Tariff, policy: Policy | None) -> Terms:
    """Without weights of its own, a policy takes the chip's: energy if it states any, else time
    if it states any, else hops."""
    stated = {
        setting
        for costs in (*tariff.kinds, *tariff.grades)
        for setting in costs.figures
        if setting not in costs.assumed and not setting.startswith(("sleep", "wake"))
    }
    weights: dict[Term, float] = {Term.HOPS: 1.0}
    if policy and policy.weights:
        weights = dict(policy.weights)
    elif any(each.endswith("_energy") for each in stated):
        weights = dict.fromkeys(
            (Term.EXECUTION_ENERGY, Term.COMMUNICATION_ENERGY), _FOR_A_PICOJOULE
        )
    elif any(each.endswith(("_time", "_latency")) for each in stated):
        weights = {Term.CRITICAL_PATH: _FOR_A_NANOSECOND}
    for term, weight in policy.preferences if policy else ():
        weights[term] = weights.get(term, 0.0) + weight
    return {term: weights.get(term, 0.0) for term in Term}


class Freight(NamedTuple):
    """What one net adds for each link that it crosses, by the link's grade."""

    terms: Sequence[Terms]
    prices: tuple[float, ...]  # the terms, weighted
    times: tuple[float, ...]  # for one value to cross
    holds: tuple[float, ...]  # until the next can follow


class Objective:
    """All but the critical path and the memory pressure add up over processes and links."""

    def __init__(
        self, problem: Problem, workload: Workload, tariff: Tariff, weights: Terms
    ) -> None:
        self.problem, self.workload, self.tariff, self.weights = problem, workload, tariff, weights
        self.chains = Chains(workload)
        self._site_terms = [
            {kind: self._on_kind(process, kind) for kind in cycles}
            for process, cycles in enumerate(workload.cycles)
        ]
        sites = [{k: self.cost(terms) for k, terms in row.items()} for row in self._site_terms]
        leasts = [min(row.values()) for row in sites]
        self.fixed = fsum(leasts)
        """What the processes cost wherever they are."""
        self.sites = [
            {kind: cost - least for kind, cost in row.items()}
            for row, least in zip(sites, leasts, strict=True)
        ]
        """For each process, what each kind that may host it adds to that."""
        keys = [(net.values, net.traffic.size, net.is_rendezvous) for net in workload.nets]
        freights = {key: self._freight(*key) for key in dict.fromkeys(keys)}
        self.freights = [freights[key] for key in keys]

    @property
    def floor(self) -> Floor:
        return self.problem.floor

    def cost(self, terms: Terms) -> float:
        return fsum(self.weights[term] * amount for term, amount in terms.items())

    def terms(self, tiles: Sequence[Tile], routes: Sequence[Route]) -> Terms:
        parts: dict[Term, list[float]] = {term: [] for term in Term}
        grade, kind = self.tariff.grade, self.tariff.kind
        shares = [row[kind(tile)] for row, tile in zip(self._site_terms, tiles, strict=True)]
        for freight, route in zip(self.freights, routes, strict=True):
            shares += (freight.terms[grade(arc)] for arc in route)
        for share in shares:
            for term, amount in share.items():
                parts[term].append(amount)
        longest = self.chains.longest(self.times(tiles), self.flights(tiles, routes))
        totals = {term: fsum(amounts) for term, amounts in parts.items()}
        return {**totals, Term.CRITICAL_PATH: longest, Term.MEMORY_PRESSURE: self.pressure(tiles)}

    def times(self, tiles: Sequence[Tile]) -> list[float]:
        """Of each process's cycle."""
        pairs = zip(self.workload.cycles, tiles, strict=True)
        return [cycles[self.tariff.kind(tile)].time for cycles, tile in pairs]

    def least_times(self) -> list[float]:
        return [min(each.time for each in cycles.values()) for cycles in self.workload.cycles]

    def quickest_flights(self, hops: int) -> Flights:
        """If every reader were so many of the fastest links away."""
        return [
            dict.fromkeys(net.traffic.readers, hops * min(freight.times))
            for net, freight in zip(self.workload.nets, self.freights, strict=True)
        ]

    def flights(self, tiles: Sequence[Tile], routes: Sequence[Route]) -> Flights:
        found = []
        for net, freight, route in zip(self.workload.nets, self.freights, routes, strict=True):
            away = {tiles[net.traffic.writer]: 0.0}
            for arc in route:
                away[arc.end] = away[arc.start] + freight.times[self.tariff.grade(arc)]
            found.append({reader: away[tiles[reader]] for reader in net.traffic.readers})
        return found

    def pressure(self, tiles: Sequence[Tile]) -> float:
        used: Counter[Tile] = Counter()
        for tile, size in zip(tiles, self.problem.sizes, strict=True):
            used[tile] += size
        kinds, kind = self.floor.kinds, self.tariff.kind
        return max((n / kinds[kind(at)].memory for at, n in used.items() if n), default=0.0)

    def _on_kind(self, process: int, kind: int) -> Terms:
        cycle, repeats = self.workload.cycles[process][kind], self.workload.repeats[process]
        figures = self.tariff.kinds[kind].figures
        states, busy = self.floor.kinds[kind].node_class.power_states, repeats * cycle.time
        polled = 0.0 if PowerState.BLOCKED in states else self.workload.periods[process] - busy
        if PowerState.ASLEEP in states:
            waits = repeats * max(sum(cycle.rates.values()), 1)
            polled = min(polled, waits * figures["sleep_after"])
        return {
            Term.EXECUTION_ENERGY: repeats * cycle.energy,
            Term.SYNCHRONISATION_WASTE: max(polled, 0.0),
            Term.INSTRUCTIONS: busy / figures["op_time"] if figures["op_time"] else 0.0,
            Term.POLLING: len(PowerState) - len(states),
        }

    def _freight(self, values: int, size: int, is_rendezvous: bool) -> Freight:
        def terms_on(link: Costs) -> Terms:
            crossing = link.crossing(size)
            handshake = seconds(crossing.time + link.time("link_latency")) * is_rendezvous
            return {
                Term.COMMUNICATION_ENERGY: values * crossing.energy,
                Term.SYNCHRONISATION_WASTE: values * handshake,
                Term.HOPS: 1.0,
            }

        terms = [terms_on(link) for link in self.tariff.grades]
        crossings = [link.crossing(size) for link in self.tariff.grades]
        times = tuple(seconds(each.time) for each in crossings)
        holds = tuple(seconds(each.occupied) for each in crossings)
        return Freight(terms, tuple(map(self.cost, terms)), times, holds)


def objective_of(
    db: Database, network: Network, problem: Problem, policy: Policy | None
) -> Objective:
    tariff = tariff_of(db, problem.floor.chip)
    return Objective(problem, workload_of(db, network, problem), tariff, weights_of(tariff, policy))
