"""A placed and routed system, as a report for scripts and as text for people."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.colocation.problem import Tile
from graticule_analysis.systems.network import Network
from graticule_backends.placement import Plan, Route
from graticule_backends.tables import table
from graticule_language.chips import Chip
from graticule_language.prose import counted

_ESTIMATE_BASIS = (
    "estimated from the chip's link costs, for one value on every channel and no contention; "
    "not measured"
)


@dataclass(frozen=True, slots=True)
class Listing:
    network: Network
    chip: Chip
    plan: Plan
    routes: Mapping[int, Route]  # by channel
    sizes: Sequence[int]  # for each process
    code_files: Sequence[str]  # likewise

    def report(self) -> dict[str, object]:
        names = [process.name for process in self.network.processes]
        report: dict[str, object] = {
            "placement": dict(zip(names, map(list, self.plan.tiles), strict=True)),
            "hops": self.plan.hops,
            "optimal": self.plan.is_optimal,
            "lower_bound": self.plan.lower_bound,
            "routes": {
                self.network.channels[channel].name: [list(map(list, hop)) for hop in route]
                for channel, route in self.routes.items()
            },
            "memory": dict(zip(names, self.sizes, strict=True)),
            "tiles": [{"at": list(tile), "memory": used} for tile, used in self._memory_used()],
            "code": dict(zip(names, self.code_files, strict=True)),
        }
        if estimates := self._estimates():
            report["estimates"] = {**estimates, "basis": _ESTIMATE_BASIS}
        return report

    def text(self) -> str:
        plan = self.plan
        quality = "proved optimal"
        if not plan.is_optimal:
            quality = f"not proved optimal; no placement has fewer than {plan.lower_bound:,}"
        nodes = [
            (process.name, str(tile), f"{size:,} B", file)
            for process, tile, size, file in zip(
                self.network.processes, plan.tiles, self.sizes, self.code_files, strict=True
            )
        ]
        routes = [
            (self.network.channels[channel].name, str(len(route)), _paths(route))
            for channel, route in self.routes.items()
        ]
        lines = [
            f"{self.network.name} on {self.chip.name}: {counted(plan.hops, 'hop')}, {quality}",
            "",
            *table([("node", "(column, row)", "memory", "code"), *nodes]),
            "",
            *table([("channel", "hops", "route"), *routes]),
        ]
        return "\n".join(lines) + "\n"

    def _memory_used(self) -> list[tuple[Tile, int]]:
        used: Counter[Tile] = Counter()
        for tile, size in zip(self.plan.tiles, self.sizes, strict=True):
            used[tile] += size
        return sorted(used.items())

    def _estimates(self) -> dict[str, float]:
        longest = max(map(_farthest, self.routes.values()), default=0)
        costs = (
            ("link_energy_joules", self.chip.link_energy, self.plan.hops),
            ("longest_route_latency_seconds", self.chip.link_latency, longest),
        )
        return {key: float(f"{cost * hops:.12g}") for key, cost, hops in costs if cost is not None}


def _farthest(route: Route) -> int:
    hops: dict[Tile, int] = {}
    for start, end in route:
        hops[end] = hops.get(start, 0) + 1
    return max(hops.values(), default=0)


def _paths(route: Route) -> str:
    """A tree as paths, each after the first branching from an earlier one."""
    paths: list[list[Tile]] = []
    ending_at: dict[Tile, list[Tile]] = {}
    for start, end in route:
        if start not in ending_at:
            paths.append([start])
        ending_at[end] = ending_at.pop(start, paths[-1])
        ending_at[end].append(end)
    return "; ".join(" -> ".join(map(str, path)) for path in paths) or "within one node"
