"""Cores that share memory, whether a device tree or the operating system tells of them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from graticule_backends.cartography.chart import Basis, Chart, Expression, Settings
from graticule_backends.cartography.spelling import resources, size_text, some_of
from graticule_language.chips.fabric import Address

SHARED_MEMORY: Settings = {"kind": Expression("shared_memory")}


class Cache(NamedTuple):
    name: str  # `l1d`, `l2`
    size: int | None
    identity: Hashable  # equal for the cores that share it


def in_rows(clusters: Sequence[Hashable]) -> list[Address]:
    """Given each core's cluster, its address: a cluster is a row."""
    rows = {cluster: row for row, cluster in enumerate(dict.fromkeys(clusters))}
    filled: Counter[Hashable] = Counter()
    addresses = []
    for cluster in clusters:
        addresses.append((filled[cluster], rows[cluster]))
        filled[cluster] += 1
    return addresses


def sharing(
    memberships: Iterable[tuple[Address, str, Hashable]],
) -> dict[frozenset[Address], str]:
    """From (core, name, identity) of what cores share: each set of several, the smallest first."""
    members: dict[tuple[str, Hashable], set[Address]] = {}
    for address, name, identity in memberships:
        members.setdefault((name, identity), set()).add(address)
    groups: dict[frozenset[Address], str] = {}
    for (name, _), found in sorted(members.items(), key=lambda item: len(item[1])):
        if len(found) > 1:
            groups.setdefault(frozenset(found), name)
    return groups


def cache_settings(caches: Iterable[Cache]) -> Settings:
    sizes = {f"{each.name}_kib": each.size // 1024 for each in caches if each.size}
    return {"resources": resources(sizes.items())} if sizes else {}


def note_caches(chart: Chart, caches: Iterable[Cache]) -> None:
    counts = Counter((name, size) for name, size, _ in dict.fromkeys(caches))
    if sized := [
        f"{n} × {name} of {size_text(size)}" for (name, size), n in counts.items() if size
    ]:
        chart.note(Basis.READ, f"Caches: {', '.join(sized)}. Their sizes are `resources`.")
    if unsized := [name for name, size in counts if not size]:
        chart.note(Basis.UNKNOWN, f"The size of the {some_of(unsized)} cache.")
    if not counts:
        chart.note(Basis.UNKNOWN, "Caches.")


def memory_share(size: int, cores: int) -> int:
    """Rounded down to a figure that is easy to read."""
    share = size // cores
    return share - share % next((unit for unit in (2**20, 2**10) if share >= 16 * unit), 1)
