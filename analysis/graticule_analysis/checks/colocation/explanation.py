"""Puts a conflict into the user's own names, with its arithmetic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.colocation.counting import Apart, Outside, Resource, Shortage
from graticule_analysis.checks.colocation.memory import contents
from graticule_analysis.checks.colocation.problem import ONE_TILE, Extent, Pinned, Problem
from graticule_analysis.checks.colocation.solving import Refuted
from graticule_analysis.systems.network import Group, Network, Pin
from graticule_analysis.systems.wording import MOST_NAMED, abridged, anchored, names, quoted_clause
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.places import Place
from graticule_language.prose import counted, listed
from graticule_language.query import Database

_MOST_LABELS = 12  # of each kind


def _added(terms: Sequence[tuple[str, int]]) -> str:
    """`a` 400 B + `b` 400 B = 800 B"""
    words = [f"{name} {size:,} B" for name, size in terms]
    if len(terms) > MOST_NAMED:
        rest = terms[MOST_NAMED - 1 :]
        words[MOST_NAMED - 1 :] = [f"{len(rest):,} more {sum(size for _, size in rest):,} B"]
    total = f" = {sum(size for _, size in terms):,} B" if len(terms) > 1 else ""
    return " + ".join(words) + total


def _amount(count: int, resource: Resource) -> str:
    return counted(count, "slot") if resource is Resource.SLOTS else f"{count:,} B"


@dataclass(frozen=True, slots=True)
class Explainer:
    db: Database
    network: Network
    chip: Chip
    named_at: Place
    problem: Problem  # with the conflicting clauses alone
    stated: Sequence[Group | Pin]  # where each of those comes from

    def diagnostic(self, refuted: Refuted) -> Diagnostic:
        match refuted.argument:
            case Shortage() as shortage:
                message, labels, hint = self._shortage(shortage)
            case Outside(pin):
                message, labels, hint = self._outside(pin)
            case Apart() as apart:
                message, labels, hint = self._apart(apart)
            case None:
                message, labels, hint = self._searched(refuted.processes)
        labels = [*self._clause_labels(), *labels]
        if self.stated:
            code, place = Code.COLOCATION_INFEASIBLE, self.stated[-1].place
        else:
            code, place = Code.RESOURCE_EXCEEDED, self.named_at
        return anchored(Diagnostic(code, message, place, tuple(labels), hint), self.named_at)

    def _name(self, process: int) -> str:
        return f"`{self.network.processes[process].name}`"

    def _region(self, extent: Extent) -> str:
        columns, rows = self.problem.grid
        known = {(columns, 1): "row", (1, rows): "column", ONE_TILE: "node"}
        return known.get(extent, f"{extent[0]} × {extent[1]} block")

    def _shortage(self, shortage: Shortage) -> tuple[str, list[Label], str]:
        processes, resource = shortage.processes, shortage.resource
        labels = self._need_labels(processes, resource) + self._setting_labels(resource.value)
        if resource is Resource.MEMORY and len(processes) == 1:
            return self._too_large(processes[0])
        region = self._region(shortage.window)
        host = f"a {region} of `{self.chip.name}`"
        subject = f"{names(self.network, processes)} cannot share a {region}"
        if shortage.window == self.problem.grid and shortage.group is None:
            host = f"`{self.chip.name}`"
            subject = f"`{self.network.name}` does not fit on {host}"
        if shortage.window != ONE_TILE:
            labels += self._setting_labels("topology")
        arithmetic = (
            self._total(shortage, host) if shortage.most is None else self._crowding(shortage, host)
        )
        return f"{subject}: {arithmetic}", labels, self._hint(resource)

    def _total(self, shortage: Shortage, host: str) -> str:
        resource, tiles = shortage.resource, shortage.window[0] * shortage.window[1]
        if resource is Resource.SLOTS:
            needed = f"{counted(len(shortage.processes), 'kernel')} need a slot each"
        else:
            needed = _added([(self._name(p), self.problem.sizes[p]) for p in shortage.processes])
        offered = _amount(resource.offered(self.problem, shortage.window), resource)
        if tiles > 1:
            each = _amount(resource.offered(self.problem, ONE_TILE), resource)
            offered = f"{tiles:,} nodes × {each} = {offered}"
        return f"{needed}, but {host} has {offered}"

    def _crowding(self, shortage: Shortage, host: str) -> str:
        resource, kind = shortage.resource, self._region(shortage.bin)
        crowds = [
            f"{self._crowd(crowd)} ({_amount(resource.needed(self.problem, crowd), resource)})"
            for crowd in sorted(shortage.crowds)
        ]
        capacity = _amount(resource.offered(self.problem, shortage.bin), resource)
        return (
            f"a {kind} has {capacity}, so it holds at most {shortage.most} of {abridged(crowds)}; "
            f"there are {len(crowds):,} of them, but {host} has {counted(shortage.bins, kind)}"
        )

    def _crowd(self, crowd: Sequence[int]) -> str:
        if len(crowd) > 3:
            return f"{self._name(crowd[0])} with {len(crowd) - 1:,} others"
        return " + ".join(map(self._name, crowd))

    def _too_large(self, index: int) -> tuple[str, list[Label], str]:
        process = self.network.processes[index]
        stored = contents(self.db, self.network, process)
        message = (
            f"`{process.name}` does not fit on a node of `{self.chip.name}`: it needs "
            f"{_added([(each.description, each.size) for each in stored])}, "
            f"but a node has {self.problem.memory:,} B"
        )
        labels = self._need_labels([index], Resource.MEMORY)
        labels += (
            Label(each.place, f"{each.description} takes {each.size:,} B")
            for each in stored[:_MOST_LABELS]
        )
        hint = f"make {stored[0].description} smaller, or split the kernel in two"
        return message, labels + self._setting_labels("memory"), hint

    def _pinned(self, index: int) -> Pinned:
        return dict(self.problem.pins())[index]

    def _outside(self, index: int) -> tuple[str, list[Label], str]:
        (process, tile), (columns, rows) = self._pinned(index), self.problem.grid
        message = (
            f"{self._name(process)} is pinned at {tile}, outside `{self.chip.name}`, "
            f"whose nodes run from (0, 0) to {columns - 1, rows - 1}"
        )
        return message, self._setting_labels("topology"), "a pin is (column, row), counted from 0"

    def _apart(self, apart: Apart) -> tuple[str, list[Label], str]:
        first, second = (self._pinned(index) for index in sorted(apart.pins))
        if first.process == second.process:
            message = (
                f"{self._name(first.process)} is pinned at both {first.tile} and {second.tile}"
            )
            return message, [], "a kernel runs on one node: keep one of the pins"
        line = ("column", "row")[apart.axis]
        limit = f"share a {line}" if apart.span == 1 else f"lie within {counted(apart.span, line)}"
        message = (
            f"{self._name(first.process)} is pinned at {first.tile} and "
            f"{self._name(second.process)} at {second.tile}, but they must {limit}"
        )
        return message, [], "move a pin, or give the group a larger region"

    def _searched(self, processes: Sequence[int]) -> tuple[str, list[Label], str]:
        problem = self.problem
        sized = [process for process in processes if problem.sizes[process]]
        nodes = f"{problem.grid[0]} × {problem.grid[1]} nodes of {counted(problem.slots, 'slot')}"
        labels = self._setting_labels("topology") + self._setting_labels("slots")
        resource = Resource.MEMORY if sized and problem.slots > 1 else Resource.SLOTS
        if resource is Resource.MEMORY:
            needs = abridged([f"{self._name(each)} {problem.sizes[each]:,} B" for each in sized])
            nodes += f" and {problem.memory:,} B each, with {needs} to hold"
            labels += self._need_labels(sized, resource) + self._setting_labels("memory")
        places = dict.fromkeys(each.place for each in self.stated)
        clauses = abridged([quoted_clause(self.db, place) for place in places])
        failure = f"satisfies {clauses}" if clauses else "finds room for every kernel"
        message = (
            f"no placement of `{self.network.name}` on `{self.chip.name}` {failure}: "
            f"the chip has {nodes}"
        )
        return message, labels, self._hint(resource)

    def _hint(self, resource: Resource) -> str:
        remedies: list[str] = []
        if any(isinstance(each, Group) for each in self.stated):
            remedies += ("give the group a larger region", "split it")
        if any(isinstance(each, Pin) for each in self.stated):
            remedies.append("move a pin")
        if resource is Resource.MEMORY:
            remedies.append("reduce the kernels' state and the depths of the channels they read")
        elif not remedies:
            remedies.append("merge some kernels")
        return listed(remedies if self.stated else [*remedies, "use a larger chip"], "or")

    def _clause_labels(self) -> Iterable[Label]:
        labels: dict[Place, Label] = {}
        for each in self.stated:
            if isinstance(each, Pin):
                message = f"{self._name(each.process)} must be at {each.column, each.row}"
            else:
                message = f"{names(self.network, each.members)} must share a {each.region}"
            labels.setdefault(each.place, Label(each.place, message))
        return list(labels.values())[-_MOST_LABELS:]

    def _need_labels(self, processes: Sequence[int], resource: Resource) -> list[Label]:
        labels: dict[Place, Label] = {}
        for index in processes:
            place = self.network.processes[index].place
            if place not in labels and len(labels) < _MOST_LABELS:
                needed = _amount(resource.needed(self.problem, [index]), resource)
                labels[place] = Label(place, f"{self._name(index)} needs {needed}")
        return list(labels.values())

    def _setting_labels(self, setting: str) -> list[Label]:
        message = {
            "topology": f"`{self.chip.name}` has {counted(self.problem.grid[0], 'column')} "
            f"and {counted(self.problem.grid[1], 'row')}",
            "slots": f"a node hosts {counted(self.problem.slots, 'kernel')}",
            "memory": f"a node has {self.problem.memory:,} B",
        }[setting]
        place = dict(self.chip.settings).get(setting)
        if place is None:
            return [Label(self.named_at, f"{message}, as `{setting}` is not stated")]
        return [Label(place, message)]
