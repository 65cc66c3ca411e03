"""What report.json, `inspect` and a hover say of a system's layout."""

from collections.abc import Mapping, Sequence
from math import inf

from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_backends.backend import Description
from graticule_backends.xdna2.design import Design, Fifo, Link
from graticule_backends.xdna2.reader import limits
from graticule_backends.xdna2.tiles.array import SUMMED, Array, Load, tile_name
from graticule_backends.xdna2.tiles.overruns import RESOURCE_NAMES
from graticule_language.prose import counted, listed


def with_layout(
    found: Description, design: Design, network: Network, array: Array, used: limits.Usage
) -> Description:
    """The amounts `used` are those that the module's text takes."""
    plan, parts = design.plan, dict(found.parts)
    assert plan
    placement = {each.name: at for each, at in zip(network.processes, plan.tiles, strict=True)}
    for link in design.links:
        parts[link.name] = (_doing(design, link),)
    for name, tile in placement.items():
        parts[name] = (_use(tile, used[tile], array.limits[tile]), *parts[name])
    for fifo in design.fifos:
        if fifo.name not in placement:
            parts[fifo.name] = (*parts[fifo.name], _course(fifo))
    data = {
        "placement": {name: list(tile) for name, tile in placement.items()},
        "hops": plan.hops,
        "routes": {each.name: [[list(a), list(b)] for a, b in each.route] for each in design.fifos},
        "links": [_link_data(design, each, placement[each.name]) for each in design.links],
    }
    shared = sum(each.is_shared for each in design.fifos)
    summary = (
        f"{counted(plan.hops, 'hop')} between kernels; {counted(shared, 'FIFO')} in shared memory, "
        f"and {counted(len(design.links), 'link')} on memory tiles"
    )
    return Description({**data, **found.data}, (found.lines[0], summary, *found.lines[1:]), parts)


def _use(tile: Tile, used: Mapping[str, Mapping[str, int]], has: Load) -> str:
    amounts = (
        f"{sum(used[name].values()):,}{f' of {has[at]:,}' if has[at] < inf else ''} {name}"
        for at, name in zip(SUMMED, RESOURCE_NAMES, strict=False)
    )
    return f"on {tile_name(tile)}: {listed(amounts)}"


def _doing(design: Design, link: Link) -> str:
    def named(fifos: Sequence[int]) -> str:
        return listed(f"`{design.fifos[each].name}`" for each in fifos)

    verb = "joins" if link.sources[1:] else "splits" if link.targets[1:] else "forwards"
    return f"a link, with no core, that {verb} {named(link.sources)} into {named(link.targets)}"


def _course(fifo: Fifo) -> str:
    readers = listed(tuple(each.tile) for each in fifo.consumers)
    return f"from {tuple(fifo.producer.tile)} to {readers}, in {counted(len(fifo.route), 'hop')}"


def _link_data(design: Design, link: Link, tile: Tile) -> dict[str, object]:
    sources, targets = ([design.fifos[x].name for x in own] for own in (link.sources, link.targets))
    return {"name": link.name, "tile": list(tile), "sources": sources, "targets": targets}
