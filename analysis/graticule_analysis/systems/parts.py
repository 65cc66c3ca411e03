"""Which chip each node of a system is on, and the part of the system that one chip holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Barrier, Channel, Network
from graticule_analysis.systems.sizes import nested_systems
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.modules import keyword
from graticule_language.names import built_in_chip
from graticule_language.places import Declaration, Place
from graticule_language.query import Database, query
from graticule_language.types import Direction


@dataclass(frozen=True, slots=True)
class Part:
    """Its network has a port for each channel that crosses to or from another chip."""

    network: Network
    processes: tuple[int, ...]  # the numbers that they have in the whole
    channels: tuple[int, ...]  # likewise
    tapped: tuple[Channel, ...]  # written and read here and read elsewhere too, which no port is


def host(db: Database) -> Chip:
    declaration = built_in_chip(db, "cpu")
    found = declaration and chip(db, declaration)
    assert found
    return found


def spread(db: Database, entry: Declaration) -> Network | None:
    """The network of a system of which some node names its chip."""
    is_spread = keyword(db, entry) == "system" and _has_node_with_chip(db, entry)
    flat = network(db, entry) if is_spread else None
    return flat if flat and flat.node_chips else None


@query
def _has_node_with_chip(db: Database, system: Declaration) -> bool:
    """Found without unrolling, since a code lens asks it of every system."""
    nodes = elaborate(db, system).graph.with_rule(Rule.NODE)
    return any(edge.detail.chip for _, edge in nodes) or any(
        _has_node_with_chip(db, each) for each in nested_systems(db, system)
    )


def home_of(db: Database, whole: Network, target: Chip | None) -> Chip:
    """The chip of the nodes that name none: the target, unless that is one node's own."""
    named = [each for each, _ in whole.chips]
    if target and (target in named or all(target != each for each, _ in whole.node_chips)):
        return target
    return named[0] if named else host(db)


def chips_of(db: Database, whole: Network, target: Chip | None) -> tuple[Chip, ...]:
    """For each process."""
    own: dict[Declaration | None, Chip] = {each.declaration: each for each, _ in whole.node_chips}
    own[None] = home_of(db, whole, target)
    return tuple(own[each.chip] for each in whole.processes)


def sites_of(db: Database, whole: Network) -> list[tuple[Chip, Place]]:
    """Each chip that holds a part, and where it is named. The system's own come first."""
    found: dict[Declaration, tuple[Chip, Place]] = {}
    for each, place in (*(whole.chips or [(host(db), whole.place)]), *whole.node_chips):
        if any(each == other for other in set(chips_of(db, whole, each))):
            found.setdefault(each.declaration, (each, place))
    return list(found.values())


def hosted(db: Database, system: Declaration, target: Chip) -> Network | None:
    """What a build for the chip is of: all of the system, unless some nodes are elsewhere."""
    return part_on(db, system, target).network if spread(db, system) else network(db, system)


@query
def part_on(db: Database, system: Declaration, target: Chip) -> Part:
    whole = network(db, system)
    assert whole
    chips = chips_of(db, whole, target)
    kept = [at for at, each in enumerate(chips) if each.declaration == target.declaration]
    numbers = {old: new for new, old in enumerate(kept)}
    channels, tapped = _channels(whole, numbers)
    renumbered = {old: new for new, old in enumerate(channels)}
    processes = tuple(
        replace(
            each,
            connections=tuple(replace(x, channel=renumbered[x.channel]) for x in each.connections),
        )
        for each in map(whole.processes.__getitem__, kept)
    )
    groups = (replace(each, members=_among(each.members, numbers)) for each in whole.groups)
    part = Network(
        whole.place,
        tuple(channels.values()),
        processes,
        tuple(each for each in groups if each.members),
        tuple(replace(x, process=numbers[x.process]) for x in whole.pins if x.process in numbers),
        tuple(each for each in (*whole.chips, *whole.node_chips) if each[0] == target)[:1],
        tuple(Barrier(_among(each.members, numbers), each.place) for each in whole.barriers),
    )
    return Part(part, tuple(kept), tuple(channels), tuple(tapped))


def _among(members: Sequence[int], numbers: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(numbers[each] for each in members if each in numbers)


def _channels(whole: Network, kept: Mapping[int, int]) -> tuple[dict[int, Channel], list[Channel]]:
    here, elsewhere = set[tuple[int, Direction]](), set[tuple[int, Direction]]()
    for at, process in enumerate(whole.processes):
        ends = ((each.channel, each.direction) for each in process.connections)
        (here if at in kept else elsewhere).update(ends)
    channels, tapped = {}, []
    for number, channel in enumerate(whole.channels):
        is_read, is_written = ((number, way) in here for way in (Direction.IN, Direction.OUT))
        is_leaving = is_written and (number, Direction.IN) in elsewhere
        if is_read and (number, Direction.OUT) in elsewhere:
            channel = replace(channel, port=Direction.IN, barrier=None)
        elif is_leaving and is_read:
            tapped.append(channel)
        elif is_leaving:
            channel = replace(channel, port=Direction.OUT, barrier=None)
        if is_read or is_written:
            channels[number] = channel
    # An array of channels stays one only if all of it is here, and all alike.
    sizes = Counter(each.family for each in whole.channels)
    alike = Counter((each.family, each.port) for each in channels.values())
    for number, channel in channels.items():
        if alike[channel.family, channel.port] != sizes[channel.family]:
            channels[number] = replace(channel, family=channel.name, shape=())
    return channels, tapped


def on_one_chip_only(whole: Network, tool: str, target: Chip | None = None) -> Diagnostic:
    """For whatever would put all the nodes of a spread system on one target."""
    others = [each for each in whole.node_chips if each[0] != target]
    own, place = (others or whole.node_chips)[0]
    node = next(each for each in whole.processes if each.chip == own.declaration)
    message = (
        f"{tool} takes every node of `{whole.name}` to be on one target, "
        f"but {'' if others else 'only some, such as '}`{node.name}`"
        f"{' is' if others else ', are'} on `{own.name}`"
    )
    hint = "`graticule run --target reference` runs each node in the formats of its own chip"
    return Diagnostic(Code.CAPABILITY_MISSING, message, place, hint=hint)
