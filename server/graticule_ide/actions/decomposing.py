"""Splitting and fusing kernels. Offering it is quick, and the edit waits until it is chosen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from graticule_analysis.checks.declarations import findings
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Network
from graticule_ide.located import FileDiagnostic, FileEdit
from graticule_ide.workspace import Workspace
from graticule_language import modules, names
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.places import Declaration, Place, Span
from graticule_language.prose import listed
from graticule_language.query import Database
from graticule_language.source import shared_ends

_MISFITS = (Code.RESOURCE_EXCEEDED, Code.CAPABILITY_MISSING, Code.COLOCATION_INFEASIBLE)
_MOST_CHIPS = 3  # for a function, which may name none


class DecompositionError(Exception):
    """What was offered turns out not to be possible."""


@dataclass(frozen=True, slots=True)
class Request:
    """Plain enough to be handed to an editor, and handed back."""

    file: str
    name: str
    chip: str
    splits: bool = True
    fuses: bool = False
    must_fit: bool = False


@dataclass(frozen=True, slots=True)
class Offer:
    title: str
    request: Request
    diagnostic: FileDiagnostic | None = None  # that it cures


def offers(
    workspace: Workspace, file: str, start: int, end: int, shown: Iterable[object] = ()
) -> Iterator[Offer]:
    """On a diagnostic that says a system does not fit, and on the name of a declaration.

    `shown` are the codes of the editor's diagnostics there. A system's may stand in a kernel, and
    without one no request should wait for every system to be checked.
    """
    db = workspace.db
    for declaration, base in modules.overlapping(db, file, start, start):
        kind = modules.keyword(db, declaration)
        systems: Iterable[Declaration] = [declaration] * (kind == "system")
        if kind != "system" and any(code in _MISFITS for code in shown):
            systems = modules.declared_with(db, file, "system")
        cures = [each for system in systems for each in _cures(workspace, system, start, end)]
        yield from cures
        is_routine = kind in ("fn", "kernel", "system")
        if is_routine and not cures and elaborate(db, declaration).name.touches(start - base):
            yield from _refactorings(db, declaration, kind)


def _cures(workspace: Workspace, system: Declaration, start: int, end: int) -> Iterator[Offer]:
    db, file = workspace.db, system.module
    for diagnostic in findings(db, system).diagnostics:
        if diagnostic.code not in _MISFITS or (found := network(db, system)) is None:
            continue
        located = workspace.locate(workspace.in_module_of(system, diagnostic))
        if not any(each.touches(file, start, end) for each in (located, *located.labels)):
            continue
        for target in _tiled(found):
            request = Request(file, system.name, _spelling(db, file, target), must_fit=True)
            if kernels := [each for each in _unfit(db, found, target) if each.module == file]:
                named = listed(f"`{each.name}`" for each in kernels)
                yield Offer(f"Split {named} to fit `{target.name}`", request, located)
            elif f"`{target.name}`" in diagnostic.message and _can_fuse(db, found, target):
                yield Offer(f"Fuse neighbouring kernels to fit `{target.name}`", request, located)
        return


def _refactorings(db: Database, declaration: Declaration, kind: str) -> Iterator[Offer]:
    file, name = declaration.module, declaration.name
    if elaborate(db, declaration).misparsed:
        return
    if kind == "fn":
        named = [each for each, _ in elaborate(db, declaration).chips]
        chips = (chip(db, each) for each in named or modules.declared_with(db, file, "chip"))
        for target in [each for each in chips if each and each.places_kernels][:_MOST_CHIPS]:
            request = Request(file, name, _spelling(db, file, target))
            yield Offer(f"Turn `{name}` into kernels for `{target.name}`", request)
        return
    systems = [declaration] if kind == "system" else modules.declared_with(db, file, "system")
    offered = {}
    for found in filter(None, (network(db, each) for each in systems)):
        for target in _tiled(found):
            spelling = _spelling(db, file, target)
            if kind == "kernel" and declaration in _unfit(db, found, target):
                offered[f"Split `{name}` to fit `{target.name}`"] = Request(file, name, spelling)
            elif kind == "system" and _can_fuse(db, found, target):
                request = Request(file, name, spelling, splits=False, fuses=True)
                offered[f"Fuse neighbouring kernels for `{target.name}`"] = request
    yield from (Offer(*each) for each in offered.items())


def edit_for(workspace: Workspace, request: Request) -> FileEdit:
    """Raises DecompositionError."""
    from graticule_backends.decomposition import Decomposition, decompose

    db, file = workspace.db, request.file
    subject = names.lookup(db, file, request.name)
    named = names.lookup(db, file, request.chip) or names.built_in_chip(db, request.chip)
    target = chip(db, named) if named else None
    is_routine = subject and modules.keyword(db, subject) in ("fn", "kernel", "system")
    if not subject or not is_routine or subject.module != file or not target or not target.grid:
        raise DecompositionError("the file has changed since this was offered")
    result = decompose(db, subject, target, splits=request.splits, fuses=request.fuses)
    if isinstance(result, Decomposition) and request.must_fit and result.remaining:
        result = decompose(db, subject, target)
    if not isinstance(result, Decomposition):
        hint = f" ({result.hint})" if result.hint else ""
        raise DecompositionError(result.message + hint)
    if request.must_fit and result.remaining:
        raise DecompositionError(f"that would not be enough: {result.remaining[0]}")
    old = db.file(file) or ""
    if result.text == old:
        raise DecompositionError("any change would alter a result or break a requirement")
    start, kept = shared_ends(old, result.text)
    # An editor cannot place an edit between a carriage return and its line feed.
    start -= old[:start].endswith("\r")
    kept -= kept > 0 and old[: len(old) - kept].endswith("\r")
    base = modules.offset(db, subject)
    place = Place(subject, Span(start - base, len(old) - kept - base))
    return workspace.edit(place, result.text[start : len(result.text) - kept])


def _tiled(system: Network) -> list[Chip]:
    return [each for each, _ in system.chips if each.places_kernels]


def _spelling(db: Database, file: str, target: Chip) -> str:
    return names.spelling(db, file, target.declaration)


def _unfit(db: Database, system: Network, target: Chip) -> list[Declaration]:
    from graticule_backends.decomposition.room import Room, demands

    room, asked = Room(db, target), zip(system.processes, demands(db, system), strict=True)
    return list(dict.fromkeys(x.kernel.declaration for x, need in asked if not room.classes(*need)))


def _can_fuse(db: Database, system: Network, target: Chip) -> bool:
    from graticule_backends.decomposition.fusion import has_neighbours
    from graticule_backends.decomposition.room import Room

    return has_neighbours(db, Room(db, target), system)
