"""Checks a system whose nodes name their chips: each chip's part, and the channels between."""

from collections.abc import Iterator, Sequence

from graticule_analysis.crossings.ways import Crossing, crossings_of
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import chips_of
from graticule_analysis.systems.wording import anchored, quoted_clause
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.query import Database


def split_groups(db: Database, whole: Network, target: Chip | None) -> Iterator[Diagnostic]:
    chips = chips_of(db, whole, target)
    for group in whole.groups:
        firsts = {chips[each].declaration: each for each in reversed(group.members)}
        if len(firsts) > 1:
            a, b = ((whole.processes[x], chips[x].name) for x in sorted(firsts.values())[:2])
            message = (
                f"{quoted_clause(db, group.place)} cannot hold: "
                f"`{a[0].name}` is on `{a[1]}`, and `{b[0].name}` is on `{b[1]}`"
            )
            labels = tuple(Label(node.place, f"on `{name}`") for node, name in (a, b))
            hint = "put the members on one chip, or make a group for each chip"
            found = Diagnostic(Code.COLOCATION_INFEASIBLE, message, group.place, labels, hint)
            yield anchored(found, whole.place)


def crossing_warnings(db: Database, whole: Network, target: Chip | None) -> Iterator[Diagnostic]:
    crossings = crossings_of(db, whole, target)
    yield from _without_a_way(whole, crossings)
    if crossings:
        from graticule_analysis.crossings.blame import breaches
        from graticule_analysis.selection import Selection, select_whole

        found = select_whole(db, whole.place.declaration, target)
        if isinstance(found, Selection):
            yield from breaches(found, crossings)


def _without_a_way(whole: Network, crossings: Sequence[Crossing]) -> Iterator[Diagnostic]:
    """Once for each pair of chips."""
    lost: dict[frozenset[str], Crossing] = {}
    for each in (each for each in crossings if not each.way):
        lost.setdefault(frozenset((each.source.name, each.target.name)), each)
    for each in lost.values():
        channel, source, target = whole.channels[each.channel], each.source.name, each.target.name
        subject = f"`{channel.name}`" if channel.barrier is None else "this barrier"
        message = (
            f"{subject} crosses from `{source}` to `{target}`, but no way between them is known"
        )
        hint = (
            f"state one, as in `link {source}, {target} = spi(bandwidth = 1[MB/s], "
            "latency = 2[us]);`, or give the chip an `attachment` to the host"
        )
        found = Diagnostic.undecided(message, channel.place, hint)
        yield anchored(found, whole.place)
