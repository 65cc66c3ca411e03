"""Topologies that are listed outright, or made of others."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

from graticule_language.chips.blueprint import LOCAL, Pair, Selection, Style, Written
from graticule_language.chips.fabric import Address, Island
from graticule_language.chips.layout import FaultError, Layout, Site, Wire, Workshop
from graticule_language.chips.selection import Selector
from graticule_language.chips.shapes.lattices import full_grid
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

_BRIDGE, _ACCESS = Style("bridge"), Style("access")
_ROOT, _BRANCH, _TRUNK, _LATERAL = map(Style, ("root", "branch", "trunk", "lateral"))
_DIGITS = 6  # of a distance in pitches, so that rounding breaks no tie


class _Board:
    """Collects copies of layouts, each in a cell as large as itself."""

    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.sites: list[Site] = []
        self.wires: list[Wire] = []
        self.parts: list[Island] = []

    def put(self, part: Layout, address: Address, point: complex) -> Sequence[int]:
        """Returns the copy's gates."""
        first, (across, up), shift = len(self.sites), address, point - part.bounds[0]
        self.sites += (
            Site((column + across, row + up), at + shift, style, tier)
            for (column, row), at, style, tier in part.sites
        )
        self.wires += (Wire(start + first, end + first, style) for start, end, style in part.wires)
        nodes = tuple(range(first, len(self.sites)))
        self.parts.append(Island(nodes, _shifted(part.parts, first)))
        return [gate + first for gate in part.gates] or nodes

    def add(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1

    def nearest(self, among: Sequence[int], point: complex) -> int:
        self.shop.spend(len(among) // 2)
        return min(among, key=lambda node: round(abs(self.sites[node].point - point), _DIGITS))

    def join(self, starts: Sequence[int], ends: Sequence[int], style: Style) -> None:
        """Links the two nodes that face each other."""
        middle = sum(self.sites[node].point for node in ends) / len(ends)
        start = self.nearest(starts, middle)
        self.wires.append(Wire(start, self.nearest(ends, self.sites[start].point), style))

    def layout(self, gates: Sequence[int] = ()) -> Layout:
        return Layout(self.sites, self.wires, tuple(self.parts), gates)


def graph(
    shop: Workshop,
    nodes: Sequence[Written],
    links: Sequence[Pair] = (),
    positions: Sequence[tuple[float, float]] | None = None,
) -> Layout:
    shop.allow(len(nodes), len(links))
    seen: set[Address] = set()
    for address, span in nodes:
        if address in seen or min(address) < 0:
            fault = (
                "is listed twice" if address in seen else "is negative, but addresses start at 0"
            )
            raise FaultError(Code.TYPE_MISMATCH, f"{address} {fault}", span)
        seen.add(address)
    points = [complex(*each.address) for each in nodes]
    if positions is not None:
        if len(positions) != len(nodes):
            sizes = f"{counted(len(nodes), 'node')} but {counted(len(positions), 'position')}"
            raise shop.fault(Code.TYPE_MISMATCH, f"this has {sizes}")
        points = [complex(*each) / shop.pitch for each in positions]
    bare = Layout([Site(each.address, at) for each, at in zip(nodes, points, strict=True)], ())
    return Layout(bare.sites, [Wire(*bare.ends(*pair)) for pair in links])


def without(shop: Workshop, whole: Layout, nodes: Selection) -> Layout:
    lost = Selector(shop, whole).some(nodes)
    if len(lost) == len(whole.sites):
        raise FaultError(Code.TYPE_MISMATCH, "this leaves no node", nodes.span)
    shop.allow(len(whole.sites), len(whole.wires))
    return whole.leaving_out(lost)


def beside(shop: Workshop, left: Layout, right: Layout) -> Layout:
    return _abutted(shop, left, right, (1, 0))


def above(shop: Workshop, upper: Layout, lower: Layout) -> Layout:
    """Rows count upwards, so the lower part keeps its addresses."""
    return _abutted(shop, lower, upper, (0, 1))


def nest(shop: Workshop, outer: Layout, inner: Layout) -> Layout:
    copies, count = len(outer.sites), len(inner.sites)
    shop.allow(copies * count, copies * len(inner.wires) + len(outer.wires))
    board, (columns, rows), cell = _Board(shop), inner.extent, _size(inner)
    gates = [
        board.put(inner, (column * columns, row * rows), _stretched(point, cell))
        for (column, row), point, _, _ in outer.sites
    ]
    for start, end, style in outer.wires:
        board.join(gates[start], gates[end], _BRIDGE if style == LOCAL else style)
    board.parts = list(_grouped(outer.parts, range(copies), board.parts))
    return board.layout([gate for copy in outer.gates for gate in gates[copy]])


def islands(shop: Workshop, island: Layout, columns: int, rows: int, levels: int = 1) -> Layout:
    """Each bridge stands in a spare column to the right of its island."""
    for _ in range(levels):
        count = columns * rows
        shop.allow(count * (len(island.sites) + 1), count * (len(island.wires) + 3))
        board, (width, height), size = _Board(shop), island.extent, _size(island)
        plan, tier, bridges = full_grid(columns, rows), _top_tier(island) + 1, []
        for (column, row), point, _, _ in plan.sites:
            (left, bottom), corner = (
                (column * (width + 1), row * height),
                _stretched(point, size + 1),
            )
            gates = board.put(island, (left, bottom), corner)
            at = corner + complex(size.real, (size.imag - 1) / 2)
            bridge = board.add(Site((left + width, bottom + (height - 1) // 2), at, _BRIDGE, tier))
            board.wires.append(Wire(board.nearest(gates, at), bridge, _ACCESS))
            bridges.append(bridge)
        board.wires += (Wire(bridges[start], bridges[end], _BRIDGE) for start, end, _ in plan.wires)
        island = board.layout(bridges)
    return island


def tree(
    shop: Workshop, leaf: Layout, branches: int, levels: int = 2, lateral: float = 0, seed: int = 0
) -> Layout:
    """Children stand in a row and in a column by turns, so that the chip stays near square."""
    leaves, count = branches**levels, len(leaf.sites)
    forks = sum(branches**level for level in range(levels))
    shop.allow(leaves * count + forks, leaves * (len(leaf.wires) + 1) + forks)
    grown = leaf
    for level in range(levels):
        grown = _fork(shop, grown, branches, level % 2, _ROOT if level == levels - 1 else _BRANCH)
    if not lateral:
        return grown
    board, chance = _Board(shop), Random(seed)
    board.put(grown, (0, 0), grown.bounds[0])
    families = [grown.parts]
    for _ in range(levels - 1):
        families = [part.parts for family in families for part in family]
    shop.allow(links=len(families) * branches * (branches - 1) // 2)
    for family in families:
        for one, other in combinations(family, 2):
            if chance.random() < lateral:
                board.join(one.nodes, other.nodes, _LATERAL)
    return Layout(board.sites, board.wires, grown.parts, grown.gates)


def _fork(shop: Workshop, child: Layout, branches: int, axis: int, style: Style) -> Layout:
    shop.spend(branches * (len(child.sites) + len(child.wires)) // 2)
    board, (width, height), size = _Board(shop), child.extent, _size(child)
    if axis == 0:
        cells = [((each * width, 0), complex(each * size.real)) for each in range(branches)]
        address = (branches * width - 1) // 2, height
        point = complex((branches * size.real - 1) / 2, size.imag)
    else:
        cells = [((0, each * height), each * size.imag * 1j) for each in range(branches)]
        address = width, (branches * height - 1) // 2
        point = complex(size.real, (branches * size.imag - 1) / 2)
    gates = [board.put(child, *cell) for cell in cells]
    parent = board.add(Site(address, point, style, _top_tier(child) + 1))
    board.wires += [Wire(parent, board.nearest(each, point), _TRUNK) for each in gates]
    return board.layout([parent])


def _abutted(shop: Workshop, first: Layout, second: Layout, step: Address) -> Layout:
    shop.allow(len(first.sites) + len(second.sites), len(first.wires) + len(second.wires))
    board, (across, up) = _Board(shop), step
    shift = first.extent[0] * across, first.extent[1] * up
    starts = board.put(first, (0, 0), 0j)
    ends = board.put(second, shift, _stretched(complex(*step), _size(first)))
    seam = [
        Wire(start, len(first.sites) + end, _BRIDGE)
        for (column, row), start in first.index.items()
        if (end := second.index.get((column + across - shift[0], row + up - shift[1]))) is not None
    ]
    board.wires += seam
    if not seam:
        board.join(starts, ends, _BRIDGE)
    return board.layout()


def _size(layout: Layout) -> complex:
    """Of the cell that it needs, with a pitch to spare."""
    low, high = layout.bounds
    return high - low + complex(1, 1)


def _stretched(point: complex, cell: complex) -> complex:
    return complex(point.real * cell.real, point.imag * cell.imag)


def _top_tier(layout: Layout) -> int:
    return max(site.tier for site in layout.sites)


def _shifted(parts: Iterable[Island], first: int) -> tuple[Island, ...]:
    return tuple(
        Island(tuple(node + first for node in nodes), _shifted(inner, first))
        for nodes, inner in parts
    )


def _grouped(
    parts: Sequence[Island], members: Iterable[int], copies: Sequence[Island]
) -> tuple[Island, ...]:
    """The outer hierarchy, with each of its nodes replaced by a copy's."""
    inside = {node for part in parts for node in part.nodes}
    groups = (
        Island(
            tuple(node for copy in nodes for node in copies[copy].nodes),
            _grouped(inner, nodes, copies),
        )
        for nodes, inner in parts
    )
    return (*groups, *(copies[each] for each in members if each not in inside))
