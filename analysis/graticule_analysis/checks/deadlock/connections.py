"""Checks that each channel has one writer and, unless it is a broadcast, one reader."""

from collections.abc import Iterator, Sequence

from graticule_analysis.checks.deadlock.wiring import End, channel_ends
from graticule_analysis.systems.network import Channel, Network
from graticule_analysis.systems.wording import anchored, names
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.places import Place
from graticule_language.prose import abridged
from graticule_language.types import Direction

_MOST_LABELS = 8


def check_connections(network: Network) -> tuple[Diagnostic, ...]:
    """The channels of one declaration that are wrong in the same way are reported together."""
    faults: dict[tuple[Place, str, bool], list[tuple[Channel, list[End], list[End]]]] = {}
    for channel, (writers, ends) in zip(network.channels, channel_ends(network), strict=True):
        readers = _distinct(network, ends) if len(ends) > 1 else ends
        for lack in _lacks(channel, writers, readers):
            faults.setdefault((channel.place, lack, False), []).append((channel, writers, readers))
        for role in _shared_roles(channel, writers, readers):
            faults.setdefault((channel.place, role, True), []).append((channel, writers, readers))
    diagnostics = []
    for (_, role, is_shared), cases in faults.items():
        channel, writers, readers = cases[0]
        if is_shared:
            found = _shared(network, channel, role, writers if role == "writer" else readers)
        else:
            found = _unconnected(network, [case[0] for case in cases], role, writers, readers)
        diagnostics.append(anchored(found, network.place))
    return tuple(diagnostics)


def _lacks(channel: Channel, writers: list[End], readers: list[End]) -> Iterator[str]:
    missing = []
    if not writers and channel.port is not Direction.IN:
        missing.append("writer")
    if not readers and channel.port is not Direction.OUT:
        missing.append("reader")
    if missing:
        yield " and no ".join(missing)


def _shared_roles(channel: Channel, writers: list[End], readers: list[End]) -> Iterator[str]:
    # An input that nothing reads is reported as unconnected.
    if len(writers) + (channel.port is Direction.IN and bool(readers)) > 1:
        yield "writer"
    if len(readers) > 1 and not channel.broadcast:
        yield "reader"


def _distinct(network: Network, readers: list[End]) -> list[End]:
    """Those behind one `broadcast` input of a nested system count as one."""
    firsts: dict[str | End, End] = {}
    for end in readers:
        firsts.setdefault(network.processes[end.process].connections[end.port].through or end, end)
    return list(firsts.values())


def _kind(channel: Channel) -> str:
    return {None: "channel", Direction.IN: "input", Direction.OUT: "output"}[channel.port]


def _labels(network: Network, ends: Sequence[End], verb: str) -> tuple[Label, ...]:
    labels = []
    for index, port in ends[:_MOST_LABELS]:
        process = network.processes[index]
        labels.append(Label(process.connections[port].place, f"`{process.name}` {verb} it here"))
    return tuple(labels)


def _unconnected(
    network: Network, channels: list[Channel], lack: str, writers: list[End], readers: list[End]
) -> Diagnostic:
    first = channels[0]
    named = abridged([f"`{channel.name}`" for channel in channels])
    subject = f"s {named} have" if len(channels) > 1 else f" {named} has"
    direction = {"writer": "an `out` port", "reader": "an `in` port"}.get(
        lack, "an `out` port of one node and an `in` port"
    )
    return Diagnostic(
        Code.UNCONNECTED_PORT,
        f"the {_kind(first)}{subject} no {lack}",
        first.place,
        _labels(network, writers, "writes") + _labels(network, readers, "reads"),
        hint=f"pass `{first.name}` to {direction} of a node, or remove it",
    )


def _shared(network: Network, channel: Channel, role: str, ends: list[End]) -> Diagnostic:
    labels = _labels(network, ends, "writes" if role == "writer" else "reads")
    users = names(network, [end.process for end in ends])
    if role == "writer" and channel.port is Direction.IN:
        message = f"the input `{channel.name}` is written from outside, so {users} cannot write it"
        hint = "send on a `chan` instead, and merge the two in a kernel"
        return Diagnostic(Code.SHARED_PORT, message, labels[0].place, labels, hint)
    if role == "writer":
        hint = "give each writer a channel of its own, and merge them in a kernel"
    else:
        hint = f"declare `{channel.family}` as `broadcast` to give every reader every value"
    message = (
        f"the {_kind(channel)} `{channel.name}` has {len(ends):,} {role}s, "
        f"{users}, but can have only one"
    )
    return Diagnostic(Code.SHARED_PORT, message, labels[1].place, labels, hint)
