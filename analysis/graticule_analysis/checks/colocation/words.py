"""How the messages speak of a problem's processes, streams, nodes and amounts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graticule_analysis.amounts import amount
from graticule_analysis.checks.colocation.arguments import Resource
from graticule_analysis.checks.colocation.needs import ANY_REAL, BOUNDARY
from graticule_analysis.checks.colocation.problem import Problem
from graticule_analysis.checks.colocation.traffic import traffic_of
from graticule_analysis.hardware.floor import ONE_TILE, Amount, Extent
from graticule_analysis.systems.network import Channel, Network
from graticule_analysis.systems.wording import MOST_NAMED, names
from graticule_language.chips import Chip
from graticule_language.diagnostics import Label
from graticule_language.places import Place
from graticule_language.prose import abridged, counted
from graticule_language.query import Database

MOST_LABELS = 12  # of each kind
NO_VERDICT = "no placement was found within the budget, and none was ruled out"

_NEEDS = {
    "op": "basic arithmetic (`op`)",
    "mul": "multiplication (`mul`)",
    "div": "division (`div`)",
    "math": "library functions (`math`)",
    "exact": "exact accumulation (`exact`)",
    ANY_REAL: "a format for reals",
    BOUNDARY: "a place on the boundary",
}
_COUNTED = {
    Resource.SLOTS: "slot",
    Resource.FAN_IN: "channel",
    Resource.FAN_OUT: "channel",
    Resource.LANES: "lane",
}
_LINK_SETTINGS = (Resource.LANES, Resource.BANDWIDTH)


def need_text(need: str) -> str:
    return _NEEDS.get(need, f"the format `{need}`")


def quantity(number: Amount, resource: Resource) -> str:
    if resource is Resource.BANDWIDTH:
        return amount(float(number), "B/s")
    return counted(int(number), _COUNTED[resource]) if resource in _COUNTED else f"{number:,} B"


def added(terms: Sequence[tuple[str, Amount]], resource: Resource = Resource.MEMORY) -> str:
    """`a` 400 B + `b` 400 B = 800 B"""
    words = [f"{name} {quantity(size, resource)}" for name, size in terms[:MOST_NAMED]]
    if len(terms) > MOST_NAMED:
        rest = [size for _, size in terms[MOST_NAMED - 1 :]]
        words[-1] = f"{len(rest):,} more {quantity(sum(rest), resource)}"
    total = f" = {quantity(sum(size for _, size in terms), resource)}" if terms[1:] else ""
    return " + ".join(words) + total


def setting_label(chip: Chip, named_at: Place, setting: str, message: str) -> Label:
    """At the setting, or else at the classes that may state it."""
    places, is_link = dict(chip.settings), setting in _LINK_SETTINGS
    own, classes = (f"link_{setting}", "links") if is_link else (setting, "classes")
    if place := places.get(own) or places.get(classes):
        return Label(place, message)
    return Label(named_at, f"{message}, as `{own}` is not stated")


@dataclass(frozen=True, slots=True)
class Words:
    db: Database
    network: Network
    problem: Problem
    named_at: Place

    @property
    def chip(self) -> str:
        return f"`{self.problem.floor.chip.name}`"

    def name(self, process: int) -> str:
        return f"`{self.network.processes[process].name}`"

    def names(self, processes: Iterable[int]) -> str:
        return names(self.network, processes)

    def channel(self, stream: int) -> Channel:
        return self.network.channels[self.problem.streams[stream].channel]

    def channels(self, streams: Iterable[int]) -> str:
        return abridged([f"`{self.channel(each).name}`" for each in streams])

    def carried(self, needs: Sequence[tuple[int, Amount]], resource: Resource) -> str:
        """`a` and `b` (2 channels), or their rates added up."""
        if resource is Resource.BANDWIDTH:
            return added([(f"`{self.channel(at).name}`", rate) for at, rate in needs], resource)
        return f"{counted(len(needs), 'channel')} ({self.channels(at for at, _ in needs)})"

    def region(self, extent: Extent) -> str:
        columns, rows = self.problem.grid
        known = {(columns, 1): "row", (1, rows): "column", ONE_TILE: "node"}
        return known.get(extent, f"{extent[0]} × {extent[1]} block")

    def kind(self, index: int) -> str:
        """`node`, or with as much as tells it from the other kinds."""
        kinds = self.problem.floor.kinds
        own = kinds[index]
        namesakes = sum(each.node_class.name == own.node_class.name for each in kinds)
        side = ("interior ", "boundary ")[own.is_boundary] * (namesakes > 1)
        return side + f"`{own.node_class.name}` " * (namesakes < len(kinds)) + "node"

    def a_kind(self, index: int) -> str:
        kind = self.kind(index)
        return f"{'an' if kind.lstrip('`').startswith(tuple('aeio')) else 'a'} {kind}"

    def setting(self, setting: str, message: str) -> Label:
        return setting_label(self.problem.floor.chip, self.named_at, setting, message)

    def topology(self) -> Label:
        floor = self.problem.floor
        size = f"{counted(floor.extent[0], 'column')} and {counted(floor.extent[1], 'row')}"
        if not floor.is_uniform:
            size = f"{counted(floor.nodes, 'living node')} in {size}"
        return self.setting("topology", f"{self.chip} has {size}")

    def capacity(self, resource: Resource, kinds: Iterable[int]) -> list[Label]:
        """Of slots or memory."""
        offers = []
        for index in sorted(kinds):
            kind = self.problem.floor.kinds[index]
            if resource is Resource.SLOTS:
                offers.append(f"{self.a_kind(index)} hosts {counted(kind.slots, 'kernel')}")
            elif kind.node_class.memory is not None:
                offers.append(f"{self.a_kind(index)} has {kind.memory:,} B")
        return [self.setting(resource, abridged(offers))] if offers else []

    def need_labels(self, processes: Iterable[int], resource: Resource) -> list[Label]:
        labels: dict[Place, Label] = {}
        for index in processes:
            place = self.network.processes[index].place
            if place not in labels and len(labels) < MOST_LABELS:
                needed = 1 if resource is Resource.SLOTS else self.problem.sizes[index]
                labels[place] = Label(
                    place, f"{self.name(index)} needs {quantity(needed, resource)}"
                )
        return list(labels.values())

    def stream_labels(self, streams: Sequence[int], is_rated: bool) -> list[Label]:
        """At the channels and, where their rates count, at the requirements behind those."""
        labels: dict[Place, Label] = {}
        traffic = {e.channel: e for e in traffic_of(self.db, self.network)} if is_rated else {}
        for index in streams:
            stream, channel = self.problem.streams[index], self.channel(index)
            if channel.place in labels or len(labels) >= MOST_LABELS:
                continue
            message = f"`{channel.name}` goes from {self.name(stream.writer)} to "
            message += self.names(stream.readers)
            if (each := traffic.get(stream.channel)) and each.requirement:
                pace = amount(float(each.rate / each.size), "Hz")
                message += f": {each.size:,} B a value at {pace}"
                labels[each.requirement] = Label(each.requirement, "this sets the channels' rates")
            labels[channel.place] = Label(channel.place, message)
        return list(labels.values())
