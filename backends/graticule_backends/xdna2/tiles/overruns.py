"""Puts an overrun into the user's own names, with its sum."""

from collections.abc import Sequence

from graticule_analysis.checks.colocation.memory import Stored
from graticule_analysis.systems.wording import names
from graticule_backends.xdna2.tiles.array import (
    DMA_IN,
    DMA_OUT,
    MEMORY,
    SUMMED,
    Role,
    role_of,
    tile_name,
)
from graticule_backends.xdna2.tiles.demands import Demands
from graticule_backends.xdna2.tiles.ledger import Charge, Overrun
from graticule_backends.xdna2.tiles.streams import Cut
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.prose import abridged, listed

RESOURCE_NAMES = (
    "DMA channels in",
    "DMA channels out",
    "bytes of memory",
    "buffer descriptors",
    "locks",
    "words in one transfer",
    "objects under one lock",
)
_SHARING = "a channel to one neighbouring core takes none, as the two share memory"
_HINTS = (
    f"{_SHARING}; or join the streams first",
    f"{_SHARING}, and a `broadcast` channel takes one for all its readers",
    "use smaller arrays or values or shallower channels, or split the kernel in two",
    "a DMA takes one for each object: use shallower channels, or a memory tile between the two",
    "each FIFO takes two, so use fewer channels",
    "send the value in smaller pieces",
    "use a shallower channel of larger values",
)
_SPREAD = "spread the streams over several memory tiles, or use one `broadcast` channel"
_MOST_TERMS = 20


def overrun_diagnostic(demands: Demands, overrun: Overrun, is_forced: bool) -> Diagnostic:
    puzzle, network, (tile, resource, charges, _) = demands.puzzle, demands.network, overrun
    tasks = list(dict.fromkeys(each.task for each in charges))
    terms = [term for each in charges for term in _terms(demands, each, resource)]
    is_pinned = tasks[0] in puzzle.pins
    host = tile_name(tile) if is_pinned else f"a {role_of(tile).name.lower()} tile"
    amounts = f"{overrun.need:,} of {puzzle.array.limits[tile][resource]:,}"
    message = (
        f"{names(network, tasks)} {'need' if tasks[1:] else 'needs'} {amounts} "
        f"{RESOURCE_NAMES[resource]} on {host}: {_added(terms, resource)}"
    )
    if not is_forced:
        message = f"no placement of `{network.name}` fits; in the nearest, {message}"
    labels = {
        each.place: Label(each.place, f"{each.description} takes {each.size:,}")
        for each in reversed(terms[:_MOST_TERMS])
    }
    is_spread = role_of(tile) is Role.MEMORY and resource in (DMA_IN, DMA_OUT)
    hint, place = _SPREAD if is_spread else _HINTS[resource], network.processes[tasks[0]].place
    return Diagnostic(Code.RESOURCE_EXCEEDED, message, place, (*reversed(labels.values()),), hint)


def _terms(demands: Demands, charge: Charge, resource: int) -> Sequence[Stored]:
    if charge.flow is None:
        return demands.footprints[charge.task].items
    flow, amount = demands.puzzle.flows[charge.flow], int(charge.load[resource])
    channel = demands.network.channels[flow.channel]
    name = f"`{channel.name}`"
    if resource == MEMORY and amount > flow.size and not amount % flow.size:
        name += f" ({amount // flow.size} × {flow.size:,})"
    return [Stored(name, amount, channel.place)]


def _added(terms: Sequence[Stored], resource: int) -> str:
    if resource in (DMA_IN, DMA_OUT):
        return abridged([each.description for each in terms], _MOST_TERMS)
    terms = sorted(terms, key=lambda each: -each.size)
    words = [f"{each.size:,} for {each.description}" for each in terms[:_MOST_TERMS]]
    if rest := sum(each.size for each in terms[_MOST_TERMS:]):
        words.append(f"{rest:,} for the rest")
    return " + ".join(words) if resource in SUMMED else listed(words)


def _channels(demands: Demands, flows: Sequence[int]) -> str:
    channels = (demands.network.channels[demands.puzzle.flows[each].channel] for each in flows)
    return abridged([f"`{each.name}`" for each in channels], _MOST_TERMS)


def cut_diagnostic(demands: Demands, cut: Cut) -> Diagnostic:
    line = ("column", "row")[cut.axis]
    message = (
        f"`{demands.network.name}` needs {len(cut.flows):,} of {cut.ports:,} stream ports from "
        f"{line} {cut.start} to {line} {cut.end}: {_channels(demands, cut.flows)}"
    )
    hint = "join some of the streams, or bring their kernels together"
    return Diagnostic(Code.RESOURCE_EXCEEDED, message, demands.named_at, hint=hint)


def shim_diagnostics(demands: Demands) -> list[Diagnostic]:
    """Each port takes a DMA channel of some shim."""
    array, found = demands.puzzle.array, []
    shims = array.tiles[Role.SHIM]
    for resource, end, what in ((DMA_OUT, 0, "inputs"), (DMA_IN, -1, "outputs")):
        flows = [at for at, each in enumerate(demands.ends) if each[end] is None]
        if len(flows) > (has := sum(array.limits[each][resource] for each in shims)):
            message = (
                f"the {what} of `{demands.network.name}` need {len(flows):,} of {has:,} "
                f"{RESOURCE_NAMES[resource]} on the shim tiles: {_channels(demands, flows)}"
            )
            hint = "carry several in one port, which a memory tile splits or joins"
            found.append(Diagnostic(Code.RESOURCE_EXCEEDED, message, demands.named_at, hint=hint))
    return found
