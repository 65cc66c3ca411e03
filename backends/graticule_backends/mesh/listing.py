"""A placed and routed system, as a report for scripts and as text for people."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from graticule_analysis.amounts import amount
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.costs import BASIS
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_backends.mesh.placed import Placement, tidy
from graticule_backends.mesh.schedule import schedule_of
from graticule_backends.tables import table
from graticule_language.chips import Chip
from graticule_language.policies import Term
from graticule_language.prose import counted

_ESTIMATE_BASIS = (
    "estimated from the chip's link costs, for one value on every channel and no contention; "
    "not measured"
)


@dataclass(frozen=True, slots=True)
class Listing:
    network: Network
    chip: Chip
    placement: Placement
    deadlock: Mapping[str, object]
    sizes: Sequence[int]  # for each process
    code_files: Sequence[str]  # likewise

    def report(self) -> dict[str, object]:
        placement, plan = self.placement, self.placement.plan
        names = [process.name for process in self.network.processes]
        routes = {self.network.channels[at].name: route for at, route in placement.routes.items()}
        report: dict[str, object] = {
            "placement": dict(zip(names, map(list, plan.tiles), strict=True)),
            "hops": plan.hops,
            "optimal": plan.is_optimal,
            "lower_bound": plan.fewest_hops,
            "policy": placement.policy and placement.policy.name,
            "cost": self._cost(),
            "admissibility": self._admissibility(),
            "routed_deadlock": self.deadlock,
            "routes": {
                name: [[list(arc.start), list(arc.end)] for arc in route]
                for name, route in routes.items()
            },
            "relays": list(map(list, placement.relays)),
            "schedule": list(schedule_of(self.network, placement)),
            "memory": dict(zip(names, self.sizes, strict=True)),
            "tiles": [{"at": list(tile), "memory": used} for tile, used in self._memory_used()],
            "code": dict(zip(names, self.code_files, strict=True)),
            "fingerprints": dict(zip(names, placement.fingerprints, strict=True)),
        }
        if len(placement.objective.floor.link_classes) > 1:
            report["route_links"] = {
                name: [arc.link_class.name for arc in route] for name, route in routes.items()
            }
        if estimates := self._estimates():
            report["estimates"] = {**estimates, "basis": _ESTIMATE_BASIS}
        return report

    def text(self) -> str:
        plan, policy = self.placement.plan, self.placement.policy
        quality = "proved optimal"
        if not plan.is_optimal:
            quality = f"not proved optimal; no placement costs less than {plan.lower_bound:,.6g}"
        nodes = [
            (process.name, str(tile), f"{size:,} B", file)
            for process, tile, size, file in zip(
                self.network.processes, plan.tiles, self.sizes, self.code_files, strict=True
            )
        ]
        routes = [
            (self.network.channels[channel].name, str(len(route)), _paths(route))
            for channel, route in self.placement.routes.items()
        ]
        where = f"{self.chip.name} with {policy.name}" if policy else self.chip.name
        lines = [
            f"{self.network.name} on {where}: {counted(plan.hops, 'hop')}, {quality}",
            "",
            *table([("term", "estimate", "cost"), *self._term_rows()]),
            "",
            *table([("node", "(column, row)", "memory", "code"), *nodes]),
            "",
            *table([("channel", "hops", "route"), *routes]),
        ]
        return "\n".join(lines) + "\n"

    def _term_rows(self) -> Iterator[tuple[str, str, str]]:
        plan, weights = self.placement.plan, self.placement.objective.weights
        for term, value in plan.terms.items():
            figure = amount(value, term.unit) if term.unit else f"{value:,.6g}"
            cost = f"{weights[term] * value:,.6g}" if weights[term] else "-"
            yield term.replace("_", " "), figure, cost
        yield "total", "", f"{plan.cost:,.6g}"

    def _cost(self) -> dict[str, object]:
        plan, weights = self.placement.plan, self.placement.objective.weights
        terms = {
            term.value: {
                "value": tidy(plan.terms[term]),
                "unit": term.unit,
                "weight": tidy(weights[term]),
                "cost": tidy(weights[term] * plan.terms[term]),
            }
            for term in Term
        }
        bound = tidy(plan.lower_bound)
        return {"total": tidy(plan.cost), "lower_bound": bound, "terms": terms, "basis": BASIS}

    def _admissibility(self) -> dict[str, object]:
        margins = self.placement.margins
        shares = {kind: tidy(max(each.share, 0.0)) for kind, each in margins.items()}
        return {
            "margin": min(shares.values(), default=1.0),
            "limits": {k: {"margin": shares[k], "at": each.where} for k, each in margins.items()},
        }

    def _memory_used(self) -> list[tuple[Tile, int]]:
        used: Counter[Tile] = Counter()
        for tile, size in zip(self.placement.plan.tiles, self.sizes, strict=True):
            used[tile] += size
        return sorted(used.items())

    def _estimates(self) -> dict[str, float]:
        tariff, routes = self.placement.objective.tariff, self.placement.plan.routes

        def is_stated(setting: str) -> bool:
            return any(setting not in link.assumed for link in tariff.grades)

        def slowest(route: Route) -> float:
            times: dict[Tile, float] = {}
            for arc in route:
                times[arc.end] = (
                    times.get(arc.start, 0.0) + tariff.link(arc).figures["link_latency"]
                )
            return max(times.values(), default=0.0)

        found = {}
        if is_stated("link_energy"):
            links = (tariff.link(arc) for route in routes for arc in route)
            found["link_energy_joules"] = tidy(fsum(each.figures["link_energy"] for each in links))
        if is_stated("link_latency"):
            found["longest_route_latency_seconds"] = tidy(max(map(slowest, routes), default=0.0))
        return found


def _paths(route: Route) -> str:
    """A tree as paths, each after the first branching from an earlier one."""
    paths: list[list[Tile]] = []
    ending_at: dict[Tile, list[Tile]] = {}
    for start, end, *_ in route:
        if start not in ending_at:
            paths.append([start])
        ending_at[end] = ending_at.pop(start, paths[-1])
        ending_at[end].append(end)
    return "; ".join(" -> ".join(map(str, path)) for path in paths) or "within one node"
