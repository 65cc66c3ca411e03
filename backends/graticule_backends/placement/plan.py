"""A placed and routed system."""

from collections.abc import Mapping
from dataclasses import dataclass

from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.hardware.floor import Tile
from graticule_language.policies import Term


@dataclass(frozen=True, slots=True)
class Plan:
    tiles: tuple[Tile, ...]  # for each process
    routes: tuple[Route, ...]  # for each wire
    terms: Mapping[Term, float]
    cost: float
    lower_bound: float = 0.0  # no plan costs less; it is `cost` once that is proved least
    fewest_hops: int = 0  # no plan has fewer

    @property
    def hops(self) -> int:
        return sum(map(len, self.routes))

    @property
    def is_optimal(self) -> bool:
        return self.lower_bound >= self.cost
