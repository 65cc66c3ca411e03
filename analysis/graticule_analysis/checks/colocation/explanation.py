"""Puts a conflict into the user's own names, with its arithmetic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.colocation.arguments import (
    Apart,
    Cut,
    Homeless,
    Outside,
    Resource,
    Severed,
    Shortage,
)
from graticule_analysis.checks.colocation.problem import Pinned
from graticule_analysis.checks.colocation.shortfalls import (
    Account,
    crossing,
    homeless,
    shortage,
    tied,
)
from graticule_analysis.checks.colocation.solving import Refuted
from graticule_analysis.checks.colocation.words import MOST_LABELS, Words, quantity
from graticule_analysis.hardware.floor import Amount, bandwidth_of, limit
from graticule_analysis.systems.network import Group, Pin
from graticule_analysis.systems.wording import anchored, quoted_clause
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.places import Place
from graticule_language.prose import abridged, counted, listed

_REMEDIES = {
    Resource.MEMORY: "reduce the kernels' state and the depths of the channels they read",
    Resource.FAN_IN: "gather the channels in stages",
    Resource.FAN_OUT: "hand the values on in stages",
    Resource.LANES: "send the values over fewer channels",
    Resource.BANDWIDTH: "require less throughput",
}
_LIMITS = {
    Resource.FAN_IN: "a node may read only {}",
    Resource.FAN_OUT: "a node may write only {}",
    Resource.LANES: "a link may have only {}",
    Resource.BANDWIDTH: "a link may carry only {}",
}


@dataclass(frozen=True, slots=True)
class Explainer:
    words: Words  # whose problem has the conflicting clauses alone
    stated: Sequence[Group | Pin]  # where each of those comes from

    def diagnostic(self, refuted: Refuted) -> Diagnostic:
        message, labels, remedy = self.account(refuted)
        named_at = self.words.named_at
        if self.stated:
            code, place = Code.COLOCATION_INFEASIBLE, self.stated[-1].place
        else:
            code, place = Code.RESOURCE_EXCEEDED, named_at
        labels = list(dict.fromkeys((*self._clause_labels(), *labels)))
        hint = self._hint(remedy) if isinstance(remedy, Resource) else remedy
        return anchored(Diagnostic(code, message, place, tuple(labels), hint), named_at)

    def account(self, refuted: Refuted) -> Account:
        match argument := refuted.argument:
            case Outside(pin):
                return self._outside(pin)
            case Apart():
                return self._apart(argument)
            case Homeless():
                return homeless(self.words, argument)
            case Shortage():
                return shortage(self.words, argument)
            case Severed():
                return self._severed(argument)
            case Cut():
                return crossing(self.words, argument)
        return self._searched(refuted.processes)

    def _pins(self, indices: Iterable[int]) -> list[Pinned]:
        pins = dict(self.words.problem.pins())
        return [pins[index] for index in sorted(indices)]

    def _outside(self, index: int) -> Account:
        words, ((process, tile),) = self.words, self._pins([index])
        floor, label = words.problem.floor, words.topology()
        columns, rows = floor.extent
        if not (0 <= tile[0] < columns and 0 <= tile[1] < rows):
            where = f"outside {words.chip}, whose nodes run from (0, 0) to {columns - 1, rows - 1}"
        elif any(node.address == tile for node in floor.chip.fabric.dead):
            where, label = f"a dead node of {words.chip}", words.setting("dead", f"{tile} is dead")
        else:
            where = f"where {words.chip} has no node"
        message = f"{words.name(process)} is pinned at {tile}, {where}"
        return Account(message, [label], "a pin is (column, row), counted from 0")

    def _both(self, first: Pinned, second: Pinned) -> str:
        name = self.words.name
        return (
            f"{name(first.process)} is pinned at {first.tile} and "
            f"{name(second.process)} at {second.tile}"
        )

    def _apart(self, apart: Apart) -> Account:
        first, second = self._pins(apart.pins)
        if first.process == second.process:
            name = self.words.name(first.process)
            message = f"{name} is pinned at both {first.tile} and {second.tile}"
            return Account(message, [], "a kernel runs on one node: keep one of the pins")
        line = ("column", "row")[apart.axis]
        span = f"share a {line}" if apart.span == 1 else f"lie within {counted(apart.span, line)}"
        message = f"{self._both(first, second)}, but they must {span}"
        return Account(message, [], "move a pin, or give the group a larger region")

    def _severed(self, severed: Severed) -> Account:
        reason, labels = tied(self.words, severed.tie)
        pins = self._both(*self._pins(severed.pins))
        message = f"{pins}, in different parts of {self.words.chip}, but {reason}"
        return Account(message, labels, "move a pin")

    def _searched(self, processes: Sequence[int]) -> Account:
        words, problem = self.words, self.words.problem
        sized = [process for process in processes if problem.sizes[process]]
        resource = Resource.MEMORY if sized and problem.slots > 1 else Resource.SLOTS
        kinds = problem.floor.hosts
        labels = [words.topology(), *words.capacity(Resource.SLOTS, kinds)]
        nodes = abridged([self._nodes(kind, resource) for kind in kinds])
        if resource is Resource.MEMORY:
            needs = abridged([f"{words.name(each)} {problem.sizes[each]:,} B" for each in sized])
            nodes += f", with {needs} to hold"
            labels += words.need_labels(sized, resource) + words.capacity(resource, kinds)
        goals = [quoted_clause(words.db, p) for p in dict.fromkeys(e.place for e in self.stated)]
        failure = f"satisfies {abridged(goals)}" if goals else "finds room for every kernel"
        if streams := [index for index, _ in problem.streams_among(processes)]:
            limits, resource = self._channel_limits()
            failure += f" and carries {words.channels(streams)}"
            nodes += f"; {limits}"
            labels += words.stream_labels(streams, any(each.rate for each in problem.streams))
        message = f"no placement of `{words.network.name}` on {words.chip} {failure}"
        return Account(f"{message}: the chip has {nodes}", labels, resource)

    def _nodes(self, index: int, resource: Resource) -> str:
        floor = self.words.problem.floor
        kind = floor.kinds[index]
        nodes = counted(kind.nodes, self.words.kind(index))
        if floor.is_uniform:
            nodes = f"{floor.extent[0]} × {floor.extent[1]} nodes"
        is_sized = resource is Resource.MEMORY and kind.node_class.memory is not None
        return (
            f"{nodes} of {counted(kind.slots, 'slot')}" + f" and {kind.memory:,} B each" * is_sized
        )

    def _channel_limits(self) -> tuple[str, Resource]:
        """Those that could bind, and the first of them."""
        problem = self.words.problem
        floor, count = problem.floor, len(problem.streams)
        nodes, links = [kind.node_class for kind in floor.kinds], floor.link_classes
        rate = sum(each.rate for each in problem.streams)
        stated: list[tuple[Resource, set[Amount], Amount]] = [
            (Resource.FAN_IN, {limit(each.fan_in) for each in nodes}, count),
            (Resource.FAN_OUT, {limit(each.fan_out) for each in nodes}, count),
            (Resource.LANES, {limit(each.lanes) for each in links}, count),
            (Resource.BANDWIDTH, set(map(bandwidth_of, links)), rate),
        ]
        limits = {
            resource: _LIMITS[resource].format(listed((quantity(n, resource) for n in tight), "or"))
            for resource, figures, most in stated
            if (tight := sorted(each for each in figures if each < most))
        }
        parted = ["not every node can reach every other"] * (not floor.is_connected)
        return listed([*limits.values(), *parted]), next(iter(limits), Resource.SLOTS)

    def _hint(self, resource: Resource) -> str:
        remedies: list[str] = []
        if any(isinstance(each, Group) for each in self.stated):
            remedies += ("give the group a larger region", "split it")
        if any(isinstance(each, Pin) for each in self.stated):
            remedies.append("move a pin")
        if resource in _REMEDIES:
            remedies.append(_REMEDIES[resource])
        elif not remedies:
            remedies.append("merge some kernels")
        return listed(remedies if self.stated else [*remedies, "use a larger chip"], "or")

    def _clause_labels(self) -> Iterable[Label]:
        labels: dict[Place, Label] = {}
        for each in self.stated:
            if isinstance(each, Pin):
                message = f"{self.words.name(each.process)} must be at {each.column, each.row}"
            else:
                message = f"{self.words.names(each.members)} must share a {each.region}"
            labels.setdefault(each.place, Label(each.place, message))
        return list(labels.values())[-MOST_LABELS:]
