"""Reports what a kernel does that no node of a chip can."""

from collections.abc import Sequence
from itertools import combinations, islice

from graticule_analysis.checks.colocation.needs import (
    ANY_REAL,
    BOUNDARY,
    OPERATIONS,
    Needs,
    needs_of,
    place_of_need,
)
from graticule_analysis.checks.colocation.words import need_text, setting_label
from graticule_analysis.checks.wording import chips_that
from graticule_analysis.hardware.floor import Kind, floor_of
from graticule_analysis.systems.network import Network, Process
from graticule_analysis.systems.wording import anchored
from graticule_language.chips import Chip
from graticule_language.chips.fabric import Operation
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.places import Place
from graticule_language.prose import abridged, listed
from graticule_language.query import Database

_MOST_REPORTED = 8
_MOST_COMBINED = 4  # needs, of which a smallest set that no node meets is looked for


def missing_capabilities(
    db: Database, network: Network, chip: Chip, named_at: Place
) -> tuple[Diagnostic, ...]:
    """One for each of `unmet_needs`, where it arises unless that is in another file."""
    kinds = list(floor_of(db, chip).hosts.values())
    return tuple(
        _diagnostic(db, network, chip, named_at, kinds, process, needs)
        for process, needs in unmet_needs(db, network, chip)
    )


def unmet_needs(db: Database, network: Network, chip: Chip) -> list[tuple[Process, Sequence[str]]]:
    """Once for each kernel and cause. A chip without tiles is a single node."""
    if not (floor := floor_of(db, chip)).is_choosy:
        return []
    unmet: dict[Needs, list[tuple[str, ...]]] = {}
    first_users: dict[tuple[object, tuple[str, ...]], Process] = {}
    for process, needs in zip(network.processes, needs_of(db, network), strict=True):
        if needs not in unmet:
            unmet[needs] = _unmet([needs.lacks(*kind[:2]) for kind in floor.hosts.values()])
        for each in unmet[needs]:
            first_users.setdefault((process.kernel.declaration, each), process)
    return [(process, each) for (_, each), process in islice(first_users.items(), _MOST_REPORTED)]


def _unmet(lacks: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Each need that every kind lacks or, failing those, the fewest that none has together."""
    if not all(lacks):
        return []
    needs = list(dict.fromkeys(need for each in lacks for need in each))
    for count in range(1, _MOST_COMBINED + 1):
        sets = combinations(needs, count)
        if found := [s for s in sets if all(set(s).intersection(each) for each in lacks)]:
            return found if count == 1 else found[:1]
    return [tuple(needs)]


def _diagnostic(
    db: Database,
    network: Network,
    chip: Chip,
    named_at: Place,
    kinds: Sequence[Kind],
    process: Process,
    needs: Sequence[str],
) -> Diagnostic:
    places = [place_of_need(db, network, process, need) for need in needs]
    labels = [Label(at, f"this needs {need_text(n)}") for at, n in zip(places, needs, strict=True)]
    labels.append(
        Label(process.place, f"`{process.name}` runs `{process.kernel.declaration.name}`")
    )
    for setting in dict.fromkeys(map(_setting, needs)):
        labels.append(setting_label(chip, named_at, setting, _offered(kinds, setting)))
    ending = "has them together" if needs[1:] else "has that"
    message = (
        f"`{process.name}` of `{network.name}` needs {listed(map(need_text, needs))}, "
        f"but no node of `{chip.name}` {ending}"
    )
    if able := chips_that(db, named_at.declaration.module, lambda other: _has(db, other, needs)):
        message += f"; {able}"
    hint = "split the kernel between nodes" if needs[1:] else "do without it, or use another chip"
    found = Diagnostic(Code.CAPABILITY_MISSING, message, places[0], tuple(labels), hint)
    if places[0].declaration.module == named_at.declaration.module:
        return found
    is_own = process.place.declaration == named_at.declaration
    return anchored(found, process.place if is_own else named_at)


def _has(db: Database, chip: Chip, needs: Sequence[str]) -> bool:
    """Only for named formats and exact accumulation: nearly every chip has the rest."""
    formats = frozenset(needs) - OPERATIONS
    if {BOUNDARY, ANY_REAL} & formats or not (formats or Operation.EXACT in needs):
        return False
    wanted = Needs(frozenset(needs) - formats, formats)
    return any(not wanted.lacks(*kind[:2]) for kind in floor_of(db, chip).hosts.values())


def _setting(need: str) -> str:
    return need if need == BOUNDARY else "operations" if need in OPERATIONS else "formats"


def _offered(kinds: Sequence[Kind], setting: str) -> str:
    if setting == BOUNDARY:
        names = dict.fromkeys(f"`{kind.node_class.name}`" for kind in kinds if kind.is_boundary)
        return f"kernels on the boundary run on {abridged(list(names)) or 'no'} nodes"
    offers = {}
    for node_class in (kind.node_class for kind in kinds):
        stated = node_class.operations if setting == "operations" else node_class.formats
        words = "any" if stated is None else ", ".join(sorted(stated)) or "none"
        offers[node_class.name] = f"`{node_class.name}` ({words})"
    return f"the {setting} are those of {abridged(list(offers.values()))}"
