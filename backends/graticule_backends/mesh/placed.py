"""A system that has been placed, routed and checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.hardware.floor import AXES, Tile
from graticule_backends.mesh.validation import Margin
from graticule_backends.placement.plan import Plan
from graticule_language.policies import Policy, Term

if TYPE_CHECKING:
    from graticule_backends.placement.objective import Objective


@dataclass(frozen=True, slots=True)
class Placement:
    plan: Plan
    routes: Mapping[int, Route]  # by channel; a system's own ports have none
    policy: Policy | None
    objective: Objective = field(compare=False)
    margins: Mapping[str, Margin]  # the least of each kind of limit
    fingerprints: Sequence[str]  # for each process

    @property
    def relays(self) -> list[Tile]:
        """The tiles that host nothing, and only pass values on."""
        return sorted({arc.end for route in self.plan.routes for arc in route} - {*self.plan.tiles})

    def summary(self) -> dict[str, float | bool]:
        """Estimates by which to compare chips and policies. The energy is that of one period."""
        plan, used = self.plan, [*set(self.plan.tiles), *self.relays]
        energy = plan.terms[Term.EXECUTION_ENERGY] + plan.terms[Term.COMMUNICATION_ENERGY]
        return {
            "energy_joules": tidy(energy),
            "latency_seconds": tidy(plan.terms[Term.CRITICAL_PATH]),
            "area_square_metres": tidy(self._area(used)) if used else 0.0,
            "nodes_used": len(used),
            "hops": plan.hops,
            "cost": tidy(plan.cost),
            "optimal": plan.is_optimal,
        }

    def _area(self, tiles: Sequence[Tile]) -> float:
        """Of the box around them, each a square as wide as the pitch."""
        chip = self.objective.floor.chip
        pitch = chip.blueprint.pitch
        if chip.is_plain_grid:
            points = [(column * pitch, row * pitch) for column, row in tiles]
        else:
            points = [chip.fabric.nodes[chip.fabric.index[tile]].position for tile in tiles]
        width, height = (max(p[at] for p in points) - min(p[at] for p in points) for at in AXES)
        return (width + pitch) * (height + pitch)


def tidy(number: float) -> float:
    """Without the last digits, which adding up has blurred."""
    return float(f"{number:.12g}")
