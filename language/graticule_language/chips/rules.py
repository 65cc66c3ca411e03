"""Applies a chip's classes and defects to its topology."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations

from graticule_language.chips.blueprint import (
    Between,
    Blueprint,
    LinkRule,
    NodeRule,
    Pair,
    Selection,
    Steps,
    Style,
)
from graticule_language.chips.layout import Fault, FaultError, Layout, Site, Wire, Workshop
from graticule_language.chips.selection import Selector
from graticule_language.diagnostics import Code
from graticule_language.prose import listed_names
from graticule_language.suggestions import closest, question

_LINKS_A_STEP = 4


class Draft:
    """A mistake in one rule is recorded, and the others still apply."""

    def __init__(self, shop: Workshop, topology: Layout, blueprint: Blueprint) -> None:
        self._shop, self._topology = shop, topology
        self._selector = Selector(shop, topology)
        self._sites, self._wires = list(topology.sites), list(topology.wires)
        self.faults: list[Fault] = []
        self.boundary: set[int] | None = None
        self.dead: set[int] = set()
        for node_rule in blueprint.node_rules:
            with self._recorded():
                self._classify(node_rule)
        for link_rule in blueprint.link_rules:
            with self._recorded():
                self._link(link_rule)
        with self._recorded():
            self._break(blueprint.broken)
        with self._recorded():
            self._kill(blueprint.dead)
        with self._recorded():
            self._bound(blueprint.boundary)
        self.layout = Layout(self._sites, self._wires, topology.parts, topology.gates)
        """With its dead nodes."""

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        try:
            yield
        except FaultError as error:
            if error.fault.code is Code.LIMIT_EXCEEDED:
                raise
            self.faults.append(error.fault)

    def _classify(self, rule: NodeRule) -> None:
        self._shop.span, named, name = rule.span, self._selector.named, rule.style.name
        known = named.setdefault(name, set())  # so that a mistake here is not reported at each use
        if rule.nodes:
            chosen, style = self._selector.some(rule.nodes), rule.style
            named[name] = known | chosen
            # One name is one class, so it takes in the topology's nodes of that name.
            if known:
                chosen = chosen | {each for each in known if self._sites[each].style.name == name}
        else:
            chosen = {each for each in known if self._sites[each].style.name == name}
            if not known:
                others = (each for each in named if named[each])
                raise self._nothing_called(name, "nodes", others, f"`{name}(row == 0, …)`")
            style = rule.style.over(self._topology.sites[min(known)].style.settings)
        self._shop.spend(len(chosen))
        for node in chosen:
            address, point, _, tier = self._sites[node]
            self._sites[node] = Site(address, point, style, tier)

    def _link(self, rule: LinkRule) -> None:
        self._shop.span, style, wires = rule.span, rule.style, self._wires
        self._shop.spend(len(wires) // _LINKS_A_STEP)
        alike = [index for index, wire in enumerate(wires) if wire.style.name == style.name]
        if alike:
            style = style.over(wires[alike[0]].style.settings)
        for index in alike:
            wires[index] = Wire(wires[index].start, wires[index].end, style)
        if rule.links is None:
            if not alike:
                others = dict.fromkeys(wire.style.name for wire in wires)
                how = "`between`, `pairs`, `step` or `among`"
                raise self._nothing_called(style.name, "links", others, how)
        elif isinstance(rule.links, Between):
            self._restyle(rule.links, style)
        else:
            added = [Wire(start, end, style) for start, end in self._pairs(rule.links)]
            if not added:
                raise self._shop.fault(Code.TYPE_MISMATCH, f"`{style.name}` adds no link")
            self._shop.allow(links=len(wires) + len(added), made=len(added))
            wires += added

    def _restyle(self, sides: Between, style: Style) -> None:
        starts, ends = self._selector.some(sides.starts), self._selector.some(sides.ends)
        changed = False
        for index, (one, other, _) in enumerate(self._wires):
            for start, end in ((one, other), (other, one)):
                if start in starts and end in ends:
                    self._wires[index], changed = Wire(start, end, style), True
                    break
        if not changed:
            message = f"no link joins the two sides of `{style.name}`"
            raise self._shop.fault(Code.TYPE_MISMATCH, message, "`pairs` and `step` add links")

    def _pairs(self, links: Steps | Selection | tuple[Pair, ...]) -> Iterable[tuple[int, int]]:
        if isinstance(links, tuple):
            return (self._topology.ends(*pair) for pair in links)
        if isinstance(links, Selection):
            members = sorted(self._selector.some(links))
            self._shop.allow(links=len(members) * (len(members) - 1) // 2, made=0)
            return combinations(members, 2)
        index, (across, up) = self._topology.index, links.step
        self._shop.spend(len(index) // _LINKS_A_STEP)
        starts, ends = (
            self._selector.some(side) if side else range(len(index))
            for side in (links.starts, links.ends)
        )
        return (
            (start, end)
            for (column, row), start in index.items()
            if (end := index.get((column + across, row + up), start)) != start
            and start in starts
            and end in ends
        )

    def _break(self, pairs: tuple[Pair, ...]) -> None:
        if not pairs:
            return
        lost = {frozenset(self._topology.ends(*pair)): pair for pair in pairs}
        linked = {frozenset(wire[:2]) for wire in self._wires}
        for ends, (start, end) in lost.items():
            if ends not in linked:
                message = f"no link joins {start.address} and {end.address}"
                self.faults.append(Fault(Code.UNKNOWN_NAME, message, start.span.through(end.span)))
        self._wires = [wire for wire in self._wires if frozenset(wire[:2]) not in lost]

    def _kill(self, selection: Selection | None) -> None:
        if selection:
            dead = self._selector.some(selection)
            if len(dead) == len(self._sites):
                raise FaultError(Code.TYPE_MISMATCH, "this leaves no living node", selection.span)
            self.dead = dead

    def _bound(self, selection: Selection | None) -> None:
        if selection:
            self.boundary = self._selector.some(selection) - self.dead
            if not self.boundary:
                message = "every node of the boundary is dead"
                raise FaultError(Code.TYPE_MISMATCH, message, selection.span)

    def _nothing_called(self, name: str, what: str, others: Iterable[str], how: str) -> FaultError:
        known = list(others)
        hint = question(closest(name, known)) or f"choose its {what} with {how}"
        having = f", only {listed_names(known)}" if known else ""
        message = f"the topology has no {what} called `{name}`{having}"
        return self._shop.fault(Code.UNKNOWN_NAME, message, hint)
