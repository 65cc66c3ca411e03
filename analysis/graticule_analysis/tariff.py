"""What each node and each link of a chip with tiles costs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from graticule_analysis.costs import Costs, costs_of
from graticule_analysis.hardware.floor import Arc, Floor, Tile, floor_of
from graticule_language.chips import COST_SETTINGS, Chip
from graticule_language.chips.fabric import Link, NodeClass
from graticule_language.chips.prices import Prices
from graticule_language.query import Database, query


@query
def tariff_of(db: Database, chip: Chip) -> Tariff:
    return Tariff(floor_of(db, chip))


def assumed_by(nodes: Iterable[Costs], links: Iterable[Costs]) -> dict[str, float | None]:
    """The settings that any of them leaves out, each with the figure that is taken for it."""
    own = list(nodes), list(links)
    return {
        setting: costs.figures.get(setting)
        for setting in COST_SETTINGS
        for costs in own[setting.startswith("link_")]
        if setting in costs.assumed
    }


class Transmission(NamedTuple):
    """One turn on a link or a bus. The end of its `arc` stands for all its `ends`."""

    start: Tile  # the writer's, or the one that stands for an earlier transmission
    arc: Arc  # the slowest
    ends: tuple[Tile, ...]


class Tariff:
    """Links of one grade cost the same."""

    def __init__(self, floor: Floor, trial: Prices = ()) -> None:
        self.floor, self._trial = floor, trial
        self.kinds = [costs_of(floor.chip, kind.node_class, trial) for kind in floor.kinds]

    def node_class(self, tile: Tile) -> NodeClass:
        return self.floor.kinds[self.kind(tile)].node_class

    def kind(self, tile: Tile) -> int:
        kind = self.floor.kind_at(tile)
        assert kind is not None
        return kind

    def node(self, tile: Tile) -> Costs:
        return self.kinds[self.kind(tile)]

    def link(self, arc: Arc) -> Costs:
        return self.grades[self.grade(arc)]

    def transmissions(self, route: Sequence[Arc]) -> list[Transmission]:
        """A value that is put on a bus reaches all its readers there together."""
        together: dict[tuple[Tile, Hashable], list[Arc]] = {}
        for arc in route:
            together.setdefault((arc.start, arc.pool), []).append(arc)
        found, stand_ins = [], dict[Tile, Tile]()
        for (start, _), arcs in together.items():
            slowest = max(arcs, key=self._latency) if arcs[1:] else arcs[0]
            ends = tuple(arc.end for arc in arcs)
            stand_ins.update(dict.fromkeys(ends, slowest.end))
            found.append(Transmission(stand_ins.get(start, start), slowest, ends))
        return found

    def _latency(self, arc: Arc) -> float:
        return self.link(arc).figures["link_latency"]

    def grade(self, arc: Arc) -> int:
        return (
            0 if self.floor.is_plain else self._graded[1][arc.start, arc.end, arc.link_class.name]
        )

    @cached_property
    def grades(self) -> list[Costs]:
        """There is always one, even on a chip without links."""
        chip = self.floor.chip
        own = Link(0, 0, chip.blueprint.link, chip.blueprint.pitch)
        links = [] if self.floor.is_plain else self._graded[0]
        return [costs_of(chip, link, self._trial) for link in links or [own]]

    @cached_property
    def _graded(self) -> tuple[list[Link], Mapping[tuple[Tile, Tile, str], int]]:
        """A link of each grade, and the grade of each way."""
        fabric, ways = self.floor.chip.fabric, {}
        grades: dict[Hashable, tuple[int, Link]] = {}
        for link in fabric.links:
            name = link.link_class.name
            grade, _ = grades.setdefault((name, link.costs), (len(grades), link))
            start, end = fabric.nodes[link.start].address, fabric.nodes[link.end].address
            ways[start, end, name] = grade
            ways.setdefault((end, start, name), grade)
        return [link for _, link in grades.values()], ways
