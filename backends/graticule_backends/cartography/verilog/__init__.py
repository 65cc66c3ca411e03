"""Charts the tiles of a SystemVerilog design and the wiring between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pyslang import ast

from graticule_analysis.amounts import amount
from graticule_backends.cartography.chart import Basis, Chart, Expression, Group, Kind, Site, Tie
from graticule_backends.cartography.lattices import arrange
from graticule_backends.cartography.spelling import resources, size_text, some_of
from graticule_backends.cartography.verilog.contents import Contents, Inventory
from graticule_backends.cartography.verilog.design import Design, Member, Sources, Symbol, spelt
from graticule_backends.cartography.verilog.hierarchy import divide
from graticule_backends.cartography.verilog.nets import Nets
from graticule_backends.cartography.verilog.traffic import Flow, Traffic, trace
from graticule_language import limits
from graticule_language.chips.fabric import Address
from graticule_language.prose import counted

_LONGEST_VALUE = 20


def chart_verilog(sources: Sources, tiles: Sequence[str] = (), clock: float | None = None) -> Chart:
    """`tiles` are their modules, and `clock` is in hertz. Raises SourceError or UsageError."""
    return _Survey(Design(sources), tiles, clock).chart


class _Survey:
    def __init__(self, design: Design, named: Sequence[str], clock: float | None) -> None:
        top, self._clock, self._inventory = design.top, clock, Inventory()
        self.chart = Chart(top.name, f"The SystemVerilog module {top.name}.")
        hierarchy = divide(top, self._inventory, named)
        nets, count = Nets(design, hierarchy.containers), len(hierarchy.tiles)
        self._units = [*hierarchy.tiles, *([each] for each in hierarchy.others)]
        terminals = [[x for y in unit for x in nets.terminals(y.symbol)] for unit in self._units]
        traffic = trace(nets, terminals, count)
        addresses = arrange(count, traffic.flows, _by_index([x[0] for x in hierarchy.tiles]))
        self._note_parameters(top)
        if not named:
            modules = some_of(tile[0].symbol.definition.name for tile in hierarchy.tiles)
            self.chart.note(Basis.ASSUMED, f"A tile is an instance of {modules}; see `--tile`.")
        self._add_sites(addresses, traffic)
        self._add_links(addresses, traffic)
        if missing := sorted(self._inventory.of(top).missing):
            what = "What is in, and what passes through, the modules that no file defines"
            self.chart.note(Basis.UNKNOWN, f"{what}: {some_of(missing)}.")
        if design.errors:
            places = some_of(f"{Path(each.file).name}:{each.line}" for each in design.errors)
            self.chart.note(Basis.UNKNOWN, f"The logic and wiring around the errors at {places}.")
        self.chart.note(Basis.UNKNOWN, "Times, energies, power states and number formats.")

    def _contents(self, units: Iterable[int]) -> Contents:
        found = Contents()
        for unit in units:
            for member in self._units[unit]:
                found.add(self._inventory.of(member.symbol))
        return found

    def _modules(self, units: Iterable[int]) -> str:
        return some_of(self._units[unit][0].symbol.definition.name for unit in sorted(units))

    def _note_parameters(self, top: Symbol) -> None:
        values = [
            f"{each.name} = {spelt(each.value)}"
            for each in top.body.parameters
            if isinstance(each, ast.ParameterSymbol) and not each.isLocalParam
            if len(spelt(each.value)) <= _LONGEST_VALUE
        ]
        if values:
            self.chart.note(Basis.READ, f"Parameters: {some_of(values)}.")

    def _add_sites(self, addresses: Sequence[Address], traffic: Traffic) -> None:
        chart, parts = self.chart, [[tile] for tile in range(len(addresses))]
        for unit, tile in traffic.attached.items():
            parts[tile].append(unit)
        whole = self._contents(unit for units in parts for unit in units)
        for address, units in zip(addresses, parts, strict=True):
            instance = self._units[units[0]][0].symbol
            kind = _tile_kind(instance.definition.name, self._contents(units), whole)
            chart.sites[address] = Site(instance.hierarchicalPath, kind)
        models = Counter(site.kind.name for site in chart.sites.values())
        chart.note(Basis.READ, f"Tiles: {some_of(f'{n} × {x}' for x, n in models.items())}.")
        if traffic.attached:
            attached = self._modules(traffic.attached)
            chart.note(Basis.DERIVED, f"Taken as parts of the one tile they serve: {attached}.")
        if whole.memories:
            arrays = (f"{x} ({size_text(-(-n // 8))} in all)" for x, n in whole.memories.items())
            chart.note(Basis.READ, f"`memory` is that of the arrays {some_of(arrays)}.")
        if whole.queues:
            queues = some_of(whole.queues)
            chart.note(Basis.ASSUMED, f"By their names, these hold traffic, not state: {queues}.")
        if lacking := [
            x.kind.name for x in chart.sites.values() if "memory" not in x.kind.settings
        ]:
            chart.note(Basis.UNKNOWN, f"The memory of {some_of(lacking)}, so it is not limited.")
        if whole.multipliers or whole.dividers:
            rule = "`operations` follow from the `*`, `/` and `%` between signals in each tile"
            chart.note(Basis.DERIVED, f"{rule}; remove them if software does the rest.")
        else:
            chart.note(Basis.UNKNOWN, "What tiles compute: none has a multiplier or divider.")

    def _add_links(self, addresses: Sequence[Address], traffic: Traffic) -> None:
        chart = self.chart
        kinds = {pair: self._link_kind(flow) for pair, flow in sorted(traffic.flows.items())}
        for (start, end), kind in kinds.items():
            one_way = kinds.get((end, start)) != kind
            if one_way or start < end:
                chart.ties.append(Tie(addresses[start], addresses[end], kind, one_way))
        for members, flow in traffic.buses.items():
            kind = Kind(f"bus{flow.width}", {"kind": Expression("bus"), **self._rate(flow)})
            chart.groups.append(Group(frozenset(addresses[each] for each in members), kind))
            if flow.through:
                joint = self._modules(flow.through)
                chart.note(Basis.ASSUMED, f"What joins {len(members)} tiles is a bus: {joint}.")
        chart.boundary = {addresses[tile] for tile in traffic.boundary}

        flows = [*traffic.flows.values(), *traffic.buses.values()]
        if flows:
            widths = some_of(map(str, sorted({flow.width for flow in flows})))
            chart.note(Basis.READ, f"Links, whose widest ports have {widths} bits.")
        elif len(addresses) > 1:
            chart.note(Basis.UNKNOWN, "How tiles communicate: no data passes between them.")
        if flows and self._clock:
            rate = amount(self._clock, "Hz")
            chart.note(Basis.DERIVED, f"`bandwidth` is a link's whole width each cycle of {rate}.")
        elif flows:
            chart.note(Basis.UNKNOWN, "Bandwidth, which needs the frequency: see `--clock`.")
        if traffic.narrow:
            narrow = counted(traffic.narrow, "narrow connection")
            chart.note(Basis.ASSUMED, f"Taken for control rather than data: {narrow}.")
        if chart.boundary:
            chart.note(Basis.READ, f"The top's ports reach {counted(len(chart.boundary), 'tile')}.")
        else:
            chart.note(Basis.UNKNOWN, "The boundary: no port of the top is for some tiles alone.")

    def _rate(self, flow: Flow) -> dict[str, float]:
        return {"bandwidth": flow.width / 8 * self._clock} if self._clock else {}

    def _link_kind(self, flow: Flow) -> Kind:
        settings: dict[str, float | Expression] = {**self._rate(flow)}
        between = self._contents(flow.through)
        if between.is_clocked:
            depth = min(max(between.queue_depth, 1), limits.CHANNEL_DEPTH)
            settings |= {"kind": Expression("buffered"), "depth": depth}
            buffers = self._modules(flow.through)
            self.chart.note(Basis.DERIVED, f"A link through {buffers} is buffered.")
        return Kind(f"wires{flow.width}", settings)


def _tile_kind(module: str, contents: Contents, whole: Contents) -> Kind:
    settings: dict[str, float | Expression] = {}
    counts = {"multipliers": contents.multipliers, "dividers": contents.dividers}
    if any(counts.values()):
        settings["resources"] = resources(item for item in counts.items() if item[1])
    if contents.missing:
        return Kind(module, settings)  # there may be more than was seen, so nothing is limited
    if contents.memories:
        settings["memory"] = -(-contents.memories.total() // 8)
    if whole.multipliers or whole.dividers:
        able = ["op", *["mul"] * bool(contents.multipliers), *["div"] * bool(contents.dividers)]
        settings["operations"] = Expression(f"[{', '.join(able)}]")
    return Kind(module, settings)


def _by_index(tiles: Sequence[Member]) -> list[Address] | None:
    """For tiles from two nested loops: the outer one counts rows."""
    indices = [tile.indices for tile in tiles]
    if {len(each) for each in indices} != {2} or len(set(indices)) < len(indices):
        return None
    rows, columns = (
        {index: rank for rank, index in enumerate(sorted(set(axis)))}
        for axis in zip(*indices, strict=True)
    )
    return [(columns[inner], rows[outer]) for outer, inner in indices]
