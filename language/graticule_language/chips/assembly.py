"""Builds a fabric from a blueprint."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from graticule_language import limits
from graticule_language.chips.blueprint import Blueprint, Borrowed, Shape, Style
from graticule_language.chips.census import Census
from graticule_language.chips.fabric import Fabric, Island, Link, LinkClass, LinkKind, Node
from graticule_language.chips.layout import Fault, FaultError, Layout, Site, Wire, Workshop
from graticule_language.chips.rules import Draft
from graticule_language.chips.shapes import GENERATORS
from graticule_language.chips.shapes.lattices import full_grid
from graticule_language.components import strongly_connected
from graticule_language.diagnostics import Code

T = TypeVar("T")

_STEPS_A_SHAPE = 1_000  # chips made of chips can repeat a small shape exponentially often


class Survey(NamedTuple):
    extent: tuple[int, int]
    faults: tuple[Fault, ...] = ()


def survey(blueprint: Blueprint) -> Survey:
    """A blueprint can be assembled only if this finds no fault."""
    if sides := _plain_sides(blueprint):
        return Survey(sides, tuple(_oversize(blueprint, sides, limits.CHIP_NODES, "nodes")))
    shop = Workshop(blueprint.pitch, blueprint.shape.span)
    try:
        Census().refuse_oversize(shop, blueprint.shape)
        draft = _draft(shop, blueprint)
    except FaultError as error:
        return Survey((1, 1), (error.fault,))
    extent = draft.layout.extent
    too_wide = _oversize(blueprint, extent, limits.CHIP_ADDRESSES, "addresses, gaps included")
    return Survey(extent, (*draft.faults, *too_wide, *_mixed_supplies(blueprint, draft.layout)))


def assemble(blueprint: Blueprint) -> Fabric:
    if sides := _plain_sides(blueprint):
        return _fabric(blueprint, full_grid(*sides))
    draft = _draft(Workshop(blueprint.pitch, blueprint.shape.span), blueprint)
    sites = draft.layout.sites
    living = draft.layout.leaving_out(draft.dead)
    pins = draft.boundary and frozenset(
        living.index[sites[each].address] for each in draft.boundary
    )
    dead = _nodes(blueprint, [sites[each] for each in sorted(draft.dead)])
    return replace(_fabric(blueprint, living), boundary=pins or None, dead=dead)


def _plain_sides(blueprint: Blueprint) -> tuple[int, int] | None:
    if not (blueprint.is_plain_grid and isinstance(blueprint.shape, Shape)):
        return None
    sides = dict(blueprint.shape.arguments)
    return sides["columns"], sides["rows"]


def _oversize(
    blueprint: Blueprint, sides: tuple[int, int], most: int, what: str
) -> Iterator[Fault]:
    if (count := sides[0] * sides[1]) > most:
        message = f"this is {count:,} {what}, and the limit is {most:,}"
        yield Fault(Code.LIMIT_EXCEEDED, message, blueprint.shape.span)


def _mixed_supplies(blueprint: Blueprint, layout: Layout) -> Iterator[Fault]:
    styles = {site.style.name: site.style for site in layout.sites}
    spans = {rule.style.name: rule.span for rule in blueprint.node_rules}
    supplies: dict[str, tuple[str, float]] = {}
    for name in sorted(styles, key=lambda each: spans.get(each, (0, 0))):
        found = styles[name].over(blueprint.node_settings).node_class()
        if found.domain is not None and found.voltage is not None:
            first, voltage = supplies.setdefault(found.domain, (name, found.voltage))
            if voltage != found.voltage:
                yield Fault(
                    Code.TYPE_MISMATCH,
                    f"`{name}` runs at {found.voltage:g} V and `{first}` at {voltage:g} V, "
                    "but they are in one domain",
                    spans.get(name, blueprint.shape.span),
                    "give one of them another `domain`",
                )


def _draft(shop: Workshop, blueprint: Blueprint) -> Draft:
    return Draft(shop, _lay_out(shop, blueprint.shape), blueprint)


def _lay_out(shop: Workshop, shape: Shape | Borrowed) -> Layout:
    if isinstance(shape, Borrowed):
        return _borrowed(shop, shape)
    arguments = {
        name: _lay_out(shop, value) if isinstance(value, Shape | Borrowed) else value
        for name, value in shape.arguments
    }
    shop.span = shape.span
    shop.spend(_STEPS_A_SHAPE)
    return GENERATORS[shape.form](shop, **arguments)


def _borrowed(shop: Workshop, shape: Borrowed) -> Layout:
    """The living part of another chip. Its classes keep all it states, under longer names."""
    blueprint, pitch = shape.blueprint, shop.pitch
    shop.pitch = blueprint.pitch
    try:
        draft = _draft(shop, blueprint)
        shop.spend(_STEPS_A_SHAPE + len(draft.layout.sites) + len(draft.layout.wires))
    except FaultError as error:
        # Only a limit can fail here, and its place is in the other declaration.
        raise FaultError(error.fault.code, error.fault.message, shape.span) from None
    shop.pitch, living = pitch, draft.layout.leaving_out(draft.dead)

    def renamed(style: Style) -> Style:
        return Style(f"{shape.name}_{style.name}", style.settings)

    nodes = _by_name(living.sites, lambda style: renamed(style.over(blueprint.node_settings)))
    links = _by_name(living.wires, lambda style: renamed(style.over(blueprint.link_settings)))
    scale = blueprint.pitch / pitch
    sites = [
        Site(at, point * scale, nodes[style.name], tier) for at, point, style, tier in living.sites
    ]
    wires = [Wire(start, end, links[style.name]) for start, end, style in living.wires]
    return Layout(sites, wires, living.parts, living.gates)


def _by_name(styled: Iterable[Site | Wire], convert: Callable[[Style], T]) -> dict[str, T]:
    styles = {each.style.name: each.style for each in styled}
    return {name: convert(style) for name, style in styles.items()}


def _nodes(blueprint: Blueprint, sites: Sequence[Site]) -> tuple[Node, ...]:
    classes = _by_name(sites, lambda style: style.over(blueprint.node_settings).node_class())
    pitch = blueprint.pitch
    return tuple(
        Node(address, (point.real * pitch, point.imag * pitch), classes[style.name])
        for address, point, style, _ in sites
    )


def _fabric(blueprint: Blueprint, layout: Layout) -> Fabric:
    classes = _by_name(layout.wires, lambda style: style.over(blueprint.link_settings).link_class())
    points, pitch = [site.point for site in layout.sites], blueprint.pitch
    links = [
        Link(start, end, shared, shared.length or abs(points[start] - points[end]) * pitch)
        for start, end, style in layout.wires
        for shared in (classes[style.name],)
    ]
    for each in classes.values():
        if each.kind is LinkKind.BUS:
            _separate(links, each)
    hierarchy = Island(tuple(range(len(points))), layout.parts)
    return Fabric(_nodes(blueprint, layout.sites), tuple(links), hierarchy)


def _separate(links: list[Link], bus: LinkClass) -> None:
    """Copies of a bus share nothing, so each connected piece becomes a class of its own."""
    members = [index for index, link in enumerate(links) if link.link_class is bus]
    neighbours: dict[int, list[int]] = {}
    for start, end, _, _ in map(links.__getitem__, members):
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    piece_of = {node: piece for piece in strongly_connected(neighbours) for node in piece}
    pieces = dict.fromkeys(piece_of[node] for node in neighbours)
    classes = {piece: replace(bus, name=f"{bus.name}[{n}]") for n, piece in enumerate(pieces)}
    for index in members if len(pieces) > 1 else ():
        links[index] = links[index]._replace(link_class=classes[piece_of[links[index].start]])
