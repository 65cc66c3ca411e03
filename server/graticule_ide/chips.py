"""What is known of a chip: as data for `inspect`, and as lines for people."""

from collections import Counter
from collections.abc import Iterable, Iterator

from graticule_analysis.amounts import amount
from graticule_analysis.hardware.facts import ChipFacts, describe_chip, has_closed_form
from graticule_language.chips import Chip
from graticule_language.chips.fabric import Island, LinkClass, LinkKind, NodeClass, PowerState
from graticule_language.chips.interconnects import Interconnect
from graticule_language.chips.offered import selects
from graticule_language.imports import BUILT_IN_CHIPS
from graticule_language.prose import abridged, counted, listed
from graticule_language.query import Database

_MOST_NODES_WHILE_TYPING = 40_000
_MOST_LINKS_NAMED = 3
_MOST_CLASSES = 12


def describe(db: Database, chip: Chip) -> tuple[dict[str, object], list[str]]:
    facts = describe_chip(db, chip)
    if chip.grid is None:
        untiled = "No tiles: every kernel shares one memory"
        return _data(facts), [untiled, *_numbers(chip), *_attachment(chip)]
    bound = "" if facts.fiedler_is_exact else "at most "
    size = _size(chip, facts.nodes, facts.links)
    lines = [f"{size}, Fiedler value {bound}{facts.fiedler:.4g}", *_connectivity(facts)]
    node_classes, link_classes = _census(chip, facts.nodes, facts.links)
    classes = {
        "node_classes": {each.name: count for each, count in node_classes.items()},
        "link_classes": {each.name: count for each, count in link_classes.items()},
    }
    return {**_data(facts), **classes}, [
        *lines,
        *_parts(chip, node_classes, link_classes),
        *_cores(chip),
        *_numbers(chip),
        *_attachment(chip),
    ]


def summary_if_slow(chip: Chip) -> tuple[str, ...] | None:
    """What a hover says of a chip that is too large to measure while the user waits."""
    if has_closed_form(chip) or len(chip.fabric.nodes) <= _MOST_NODES_WHILE_TYPING:
        return None
    nodes, links = len(chip.fabric.nodes), len(chip.fabric.links)
    excuse = "Diameter and cut: too much to work out while you type; `graticule inspect` does"
    return _size(chip, nodes, links), excuse, *_parts(chip, *_census(chip, nodes, links))


def _cores(chip: Chip) -> Iterator[str]:
    if cores := chip.spiking:
        limits = (("neuron", cores.core_neurons), ("synapse", cores.core_synapses))
        if stated := [counted(most, noun) for noun, most in limits if most is not None]:
            yield f"Each node is a core for up to {listed(stated)}"


def _attachment(chip: Chip) -> Iterator[str]:
    if chip.attachment:
        is_assumed = chip.declaration.module == BUILT_IN_CHIPS
        yield f"Attached to the host by {interconnect_text(chip.attachment, is_assumed)}"


def interconnect_text(link: Interconnect, is_assumed: bool) -> str:
    figures = f"{amount(link.bandwidth, 'B/s')}, {amount(link.latency, 's')}"
    return f"`{link.name}` ({figures}{'; assumed' * is_assumed})"


def _numbers(chip: Chip) -> Iterator[str]:
    if not selects(chip):
        return
    from graticule_analysis.selection.offers import offers_of

    for heading, is_exact in (("`real`, the cheapest first", False), ("Exact accumulation", True)):
        offers = (str(each.representation) for each in offers_of(chip, is_exact))
        yield f"{heading}: {', '.join(offers) or 'none'}"


def _data(facts: ChipFacts) -> dict[str, object]:
    hops, cut = facts.diameter, facts.cut
    return {
        "nodes": facts.nodes,
        "links": facts.links,
        "fiedler": facts.fiedler,
        "fiedler_is_exact": facts.fiedler_is_exact,
        "diameter": hops[0] if hops and hops[0] == hops[1] else None,
        "diameter_bounds": hops,
        "pieces": facts.pieces,
        "all_reach_all": facts.all_reach_all,
        "cut": cut
        and {"sides": (cut.smaller_side, facts.nodes - cut.smaller_side), "links": cut.links},
    }


def _size(chip: Chip, nodes: int, links: int) -> str:
    assert chip.grid
    extent, form = f"{chip.grid.columns} × {chip.grid.rows}", chip.blueprint.form
    shape = (
        f"A {extent} {form}" if form in ("grid", "torus", "array") else f"Within {extent} addresses"
    )
    return f"{shape}: {counted(nodes, 'node')}, {counted(links, 'link')}"


def _connectivity(facts: ChipFacts) -> Iterator[str]:
    if facts.cut is None:
        return
    smaller, links = facts.cut
    if facts.diameter is None:
        smallest = counted(smaller, "node")
        yield f"It is in {facts.pieces:,} unlinked pieces; the smallest has {smallest}"
        return
    least, most = facts.diameter
    hops = counted(most, "hop") if least == most else f"between {least:,} and {most:,} hops"
    caveat = " if links were two-way; as it is, not every node can reach every other"
    yield f"Diameter: {hops}{'' if facts.all_reach_all else caveat}"
    named = abridged([f"{start}–{end}" for start, end in links], _MOST_LINKS_NAMED)
    sides = f"{counted(smaller, 'node')} from {facts.nodes - smaller:,}"
    yield f"Narrowest cut found: {counted(len(links), 'link')} dividing {sides}: {named}"


def _census(
    chip: Chip, nodes: int, links: int
) -> tuple[dict[NodeClass, int], dict[LinkClass, int]]:
    if chip.is_plain_grid:
        return {chip.blueprint.node: nodes}, {chip.blueprint.link: links} if links else {}
    fabric = chip.fabric
    of_nodes = Counter(node.node_class.name for node in fabric.nodes)
    of_links = Counter(link.link_class.name for link in fabric.links)
    return (
        {each: of_nodes[each.name] for each in fabric.node_classes},
        {each: of_links[each.name] for each in fabric.link_classes},
    )


def _parts(
    chip: Chip, node_classes: dict[NodeClass, int], link_classes: dict[LinkClass, int]
) -> Iterator[str]:
    if len(node_classes) == 1:
        yield f"Each node has {_node_class(*node_classes)}"
    else:
        yield from _few(
            f"{counted(count, f'`{each.name}` node')} with {_node_class(each)}"
            for each, count in node_classes.items()
        )
    if any(each.name != "local" or _link_class(each) != "rendezvous" for each in link_classes):
        yield from _few(
            f"{counted(count, f'`{each.name}` link')}: {_link_class(each)}"
            for each, count in link_classes.items()
        )
    if chip.is_plain_grid:
        return
    fabric = chip.fabric
    if fabric.hierarchy.parts:
        depth = counted(_depth(fabric.hierarchy), "level")
        yield f"Hierarchy: {counted(len(fabric.hierarchy.parts), 'part')}, {depth} deep"
    if fabric.boundary is not None:
        yield f"Boundary: {counted(len(fabric.boundary), 'node')}"
    if fabric.dead:
        yield f"Dead, and not counted: {counted(len(fabric.dead), 'node')}"


def _few(lines: Iterable[str]) -> list[str]:
    every = list(lines)
    if len(every) > _MOST_CLASSES + 1:
        every[_MOST_CLASSES:] = [f"… and {len(every) - _MOST_CLASSES:,} more classes"]
    return every


def _node_class(node: NodeClass) -> str:
    memory = "" if node.memory is None else f" and {node.memory:,} B"
    notes = [f"{counted(node.slots, 'slot')}{memory}"]
    for what, members in (("operations", node.operations), ("formats", node.formats)):
        if members is not None:
            notes.append(f"{what} {', '.join(sorted(members))}")
    if lacking := sorted(set(PowerState) - node.power_states):
        notes.append(f"never {listed(lacking, 'or')}")
    if node.voltage is not None:
        notes.append(f"{node.voltage:g} V")
    limits = (("fan-in", node.fan_in), ("fan-out", node.fan_out), *node.resources)
    notes += (f"{name} {count:,}" for name, count in limits if count is not None)
    return "; ".join(notes)


def _link_class(link: LinkClass) -> str:
    depth = f" to depth {link.depth:,}" if link.kind is LinkKind.BUFFERED else ""
    notes = [f"{link.kind.replace('_', ' ')}{depth}"]
    if link.one_way:
        notes.append("one-way")
    if link.lanes is not None:
        notes.append(counted(link.lanes, "lane"))
    return ", ".join(notes)


def _depth(island: Island) -> int:
    return max((1 + _depth(part) for part in island.parts), default=0)
