"""The arithmetic of each argument in which a chip has too little of something."""

from collections.abc import Sequence
from typing import NamedTuple

from graticule_analysis.checks.colocation.arguments import (
    Bar,
    Bins,
    Cut,
    Excess,
    Homeless,
    Resource,
    Shortage,
    Tie,
    Unable,
)
from graticule_analysis.checks.colocation.memory import contents
from graticule_analysis.checks.colocation.needs import needs_of, place_of_need
from graticule_analysis.checks.colocation.words import (
    MOST_LABELS,
    Words,
    added,
    need_text,
    quantity,
)
from graticule_analysis.hardware.floor import ONE_TILE, Arc
from graticule_analysis.systems.wording import MOST_NAMED
from graticule_language.chips.fabric import LinkKind
from graticule_language.diagnostics import Label
from graticule_language.prose import abridged, counted, listed


class Account(NamedTuple):
    message: str
    labels: list[Label]
    remedy: Resource | str  # what to have more of, or a hint


def homeless(words: Words, argument: Homeless) -> Account:
    processes, tile = argument.processes, argument.tile
    is_anywhere = words.problem.floor.is_uniform and not any(map(_is_gate, argument.bars))
    accounts = [_barred(words, argument, bar) for bar in argument.bars]
    reasons = list(dict.fromkeys(each.message for each in accounts))
    if len(reasons) > MOST_NAMED:
        reasons[MOST_NAMED - 1 :] = [f"and likewise on {len(reasons) - MOST_NAMED + 1} more kinds"]
    node = "a node" if tile is None or is_anywhere else f"the node at {tile}"
    if words.problem.grid == ONE_TILE and len(processes) > 1:
        subject = f"`{words.network.name}` does not fit on {words.chip}"
    elif len(processes) > 1:
        subject = f"{words.names(processes)} cannot share {node}"
    else:
        subject = f"{words.name(processes[0])} does not fit on {node} of {words.chip}"
    if not accounts:
        return Account(f"{subject}: no node has a slot", [words.topology()], Resource.SLOTS)
    labels = [label for each in accounts for label in each.labels]
    return Account(f"{subject}: {'; '.join(reasons)}", labels, accounts[-1].remedy)


def _is_gate(bar: Bar) -> bool:
    return isinstance(bar, Excess) and bar.resource not in (Resource.SLOTS, Resource.MEMORY)


def _barred(words: Words, argument: Homeless, bar: Bar) -> Account:
    host, processes = words.a_kind(bar.kind), argument.processes
    if isinstance(bar, Unable):
        return _unable(words, bar)
    if _is_gate(bar):
        return _gate(
            words, bar, "they" if processes[1:] else "it", "that node" if argument.tile else host
        )
    labels = words.need_labels((process for process, _ in bar.needs), bar.resource)
    labels += words.capacity(bar.resource, [bar.kind])
    offered = quantity(bar.offered, bar.resource)
    if bar.resource is Resource.MEMORY and len(bar.needs) == 1:
        stored = contents(words.db, words.network, words.network.processes[bar.needs[0][0]])
        labels += (
            Label(e.place, f"{e.description} takes {e.size:,} B") for e in stored[:MOST_LABELS]
        )
        who = words.name(bar.needs[0][0]) if processes[1:] else "it"
        needed = added([(each.description, each.size) for each in stored])
        hint = f"make {stored[0].description} smaller, or split the kernel in two"
        return Account(f"{who} needs {needed}, but {host} has {offered}", labels, hint)
    needed = _needed(words, [process for process, _ in bar.needs], bar.resource)
    return Account(f"{needed}, but {host} of {words.chip} has {offered}", labels, bar.resource)


def _needed(words: Words, processes: Sequence[int], resource: Resource) -> str:
    if resource is Resource.MEMORY:
        return added([(words.name(each), words.problem.sizes[each]) for each in processes])
    if len(processes) == 1:
        return "it needs a slot"
    return f"{counted(len(processes), 'kernel')} need a slot each"


def _unable(words: Words, bar: Unable) -> Account:
    db, network, kind = words.db, words.network, words.problem.floor.kinds[bar.kind]
    name, process = words.name(bar.process), network.processes[bar.process]
    lacks = needs_of(db, network)[bar.process].lacks(*kind[:2])
    labels = [
        Label(place_of_need(db, network, process, each), f"{name} needs {need_text(each)} here")
        for each in lacks
    ]
    needed = listed(map(need_text, lacks)) if lacks else "a processor"
    message = f"{name} needs {needed}, which {words.a_kind(bar.kind)} lacks"
    return Account(message, labels, Resource.SLOTS)


def _gate(words: Words, bar: Excess, subject: str, host: str) -> Account:
    resource, streams = bar.resource, [at for at, _ in bar.needs]
    verb = ("read" if bar.is_inward else "write") + "s" * (subject == "it")
    needed = f"{subject} {verb} {words.carried(bar.needs, resource)}"
    if bar.spared:
        spared = quantity(bar.spared, resource) if resource is Resource.BANDWIDTH else bar.spared
        way = "or its memory " * (resource.startswith("fan") and words.problem.floor.shares_memory)
        needed += f", of which sharing the node {way}saves at most {spared}"
    if resource in (Resource.FAN_IN, Resource.FAN_OUT):
        offered = f"{host} has a `{resource}` of {bar.offered}"
    else:
        links = f"the links {'into' if bar.is_inward else 'out of'} {host}"
        offered = f"{links} have at most {quantity(bar.offered, resource)}"
    if not bar.offered and resource in (Resource.LANES, Resource.BANDWIDTH):
        offered = f"no link leads {'into' if bar.is_inward else 'out of'} {host}"
        source = words.topology()
    else:
        source = words.setting(resource, offered)
    labels = [*words.stream_labels(streams, resource is Resource.BANDWIDTH), source]
    return Account(f"{needed}, but {offered}", labels, resource)


def shortage(words: Words, argument: Shortage) -> Account:
    processes, resource, problem = argument.processes, argument.resource, words.problem
    if resource is Resource.MEMORY:
        processes = [process for process in processes if problem.sizes[process]]
    labels = words.need_labels(processes, resource) + words.capacity(resource, argument.kinds)
    labels.append(words.topology())
    region = words.region(argument.window)
    host = f"a {region} of {words.chip}"
    subject = f"{words.names(argument.processes)} cannot share a {region}: "
    if argument.window == problem.grid and argument.group is None:
        host, subject = words.chip, f"`{words.network.name}` does not fit on {words.chip}: "
    if argument.pin is not None:
        pin = dict(problem.pins())[argument.pin]
        line = f"row {pin.tile[1]}" if region == "row" else f"column {pin.tile[0]}"
        host = f"{line} of {words.chip}, where {words.name(pin.process)} is pinned,"
    if argument.tie:
        reason, tie_labels = tied(words, argument.tie)
        host, subject, labels = "the best such part", f"{subject}{reason}; ", labels + tie_labels
    if not argument.kinds.issuperset(problem.floor.hosts):
        kinds = listed(map(words.a_kind, sorted(argument.kinds)), "or")
        subject += f"only {kinds} can take {words.names(processes)}; "
        labels += _confinement(words, processes[0], argument.kinds)
    if argument.is_crowded:
        return Account(subject + _crowding(words, argument, host), labels, resource)
    is_bound = argument.window != problem.grid and not problem.floor.is_uniform
    offered = f"{'at most ' * (is_bound and argument.pin is None)}{_supplied(words, argument)}"
    message = f"{subject}{_needed(words, processes, resource)}, but {host} has {offered}"
    return Account(message, labels, resource)


def _confinement(words: Words, process: int, kinds: frozenset[int]) -> list[Label]:
    """What one of the processes needs that the other kinds of node lack."""
    able = kinds | words.problem.hosts[process]
    unable = (Unable(at, process) for at in words.problem.floor.hosts if at not in able)
    return [label for bar in unable for label in _unable(words, bar).labels]


def _bin(words: Words, argument: Shortage, bins: Bins) -> str:
    return words.region(argument.bin) if bins.kind is None else words.kind(bins.kind)


def _supplied(words: Words, argument: Shortage) -> str:
    resource, supply = argument.resource, argument.supply
    total = quantity(sum(each.number * each.capacity for each in supply), resource)
    if sum(each.number for each in supply) <= 1:
        return total
    terms = (
        f"{counted(each.number, _bin(words, argument, each))} × {quantity(each.capacity, resource)}"
        for each in supply
    )
    return f"{' + '.join(terms)} = {total}"


def _crowding(words: Words, argument: Shortage, host: str) -> str:
    resource, supply = argument.resource, argument.supply
    crowds = [
        f"{_crowd(words, crowd)} ({quantity(weight, resource)})"
        for crowd, weight in sorted(zip(argument.crowds, argument.weights, strict=True))
    ]
    holds = (
        f"{f'a {words.region(argument.bin)}' if each.kind is None else words.a_kind(each.kind)} "
        f"has {quantity(each.capacity, resource)}, so it holds at most {each.most}"
        for each in supply
    )
    bins = listed(counted(each.number, _bin(words, argument, each)) for each in supply)
    return (
        f"{listed(holds)} of {abridged(crowds)}; "
        f"there are {len(crowds):,} of them, but {host} has {bins}"
    )


def _crowd(words: Words, crowd: Sequence[int]) -> str:
    if len(crowd) > 3:
        return f"{words.name(crowd[0])} with {len(crowd) - 1:,} others"
    return " + ".join(map(words.name, crowd))


def tied(words: Words, tie: Tie) -> tuple[str, list[Label]]:
    rate = quantity(tie.rate, Resource.BANDWIDTH)
    links = f"links of at least {rate}" if tie.rate else "links"
    reason = (
        f"{words.channels(tie.streams)} {'keep' if tie.streams[1:] else 'keeps'} "
        f"{words.names(tie.processes)} in one part that {links} join"
        f"{' in both directions' * tie.is_both_ways}"
    )
    labels = words.stream_labels(tie.streams, bool(tie.rate))
    if tie.rate:
        return reason, [*labels, words.setting(Resource.BANDWIDTH, f"links have less than {rate}")]
    return reason, [*labels, words.topology()]


def _link(arc: Arc) -> str:
    is_bus = arc.link_class.kind is LinkKind.BUS
    return f"the bus `{arc.link_class.name}`" if is_bus else f"{arc.start} → {arc.end}"


def crossing(words: Words, cut: Cut) -> Account:
    resource, steps = cut.resource, [step for chain in cut.chains for step in chain]
    labels = words.stream_labels([step.stream for step in steps], resource is Resource.BANDWIDTH)
    writers = words.names(dict.fromkeys(chain[0].writer for chain in cut.chains))
    readers = words.names(dict.fromkeys(chain[-1].reader for chain in cut.chains))
    if not cut.links:
        message = (
            f"no route on {words.chip} leads from {writers} to {readers}, "
            f"so it cannot carry {words.channels(step.stream for step in steps)}"
        )
        return Account(message, [*labels, words.topology()], Resource.SLOTS)
    streams = words.problem.streams
    lightest = (min(chain, key=lambda step: streams[step.stream].rate) for chain in cut.chains)
    needs = [(step.stream, weight) for step, weight in zip(lightest, cut.weights, strict=True)]
    needed = words.carried(needs, resource)
    if len(steps) > len(cut.chains):
        needed = f"no less than {needed}"
    links = [
        (f"{_link(arc)} of", room) for arc, room in zip(cut.links, cut.capacities, strict=True)
    ]
    way, which = f"go from {writers} to {readers}", "all that leads across is"
    if cut.is_whole_chip:
        way, which = "go from one node to another", "all that it has is"
    message = (
        f"{words.chip} cannot carry {needed}, which must {way}: {which} {added(links, resource)}"
    )
    total = quantity(sum(cut.capacities), resource)
    return Account(
        message, [*labels, words.setting(resource, f"those links have {total}")], resource
    )
