"""How the checks of a system speak of its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graticule_analysis.systems.network import Channel, Network
from graticule_language.diagnostics import Diagnostic, Edit, Fix, Label
from graticule_language.modules import source_at
from graticule_language.places import Place
from graticule_language.prose import abridged, quoted
from graticule_language.query import Database

MOST_NAMED = 6


def names(network: Network, processes: Iterable[int]) -> str:
    return abridged([f"`{network.processes[index].name}`" for index in processes])


def quoted_clause(db: Database, place: Place) -> str:
    return quoted(source_at(db, place).rstrip(";"))


def named_depths(depths: Iterable[tuple[Channel, int]]) -> str:
    return abridged([f"{_declared_name(channel)} depth {depth}" for channel, depth in depths])


def _declared_name(channel: Channel) -> str:
    """A depth in a nested system is that of all its instances, so none of them is named."""
    path, _, name = channel.family.rpartition(".")
    return f"`{name}`" + f" in `{channel.depth_place.declaration.name}`" * bool(path)


def depth_fix(depths: Sequence[tuple[Channel, int]]) -> Fix:
    edits = []
    for channel, depth in depths:
        span = channel.depth_place.span
        text = f" depth {depth}" if span.start == span.end else str(depth)
        edits.append(Edit(channel.depth_place, text))
    return Fix(f"Give {named_depths(depths)}", tuple(edits))


def anchored(diagnostic: Diagnostic, fallback: Place) -> Diagnostic:
    """Moves a diagnostic that points into another declaration to `fallback`, leaving a label."""
    if diagnostic.place.declaration == fallback.declaration:
        return diagnostic
    labels = diagnostic.labels
    if all(label.place != diagnostic.place for label in labels):
        labels = (Label(diagnostic.place, f"in `{diagnostic.place.declaration.name}`"), *labels)
    return replace(diagnostic, place=fallback, labels=labels)
