"""Fixes for an unknown name that another module has, and for a misspelt `use` of one's own."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from graticule_ide.importing import new_use, usable_modules, would_cycle
from graticule_ide.located import FileEdit, FileFix
from graticule_ide.workspace import Workspace
from graticule_language import names
from graticule_language.diagnostics import Diagnostic
from graticule_language.imports import imports, is_standard
from graticule_language.modules import declaration_text, keyword, outline
from graticule_language.names import Namespace
from graticule_language.places import Declaration, Place
from graticule_language.query import Database
from graticule_language.suggestions import closest

_BLADE = re.compile("e[0-9oi]+")


def missing_uses(workspace: Workspace, diagnostic: Diagnostic) -> Iterator[FileFix]:
    db, place = workspace.db, diagnostic.place
    file, text = place.declaration.module, declaration_text(db, place.declaration)
    name = place.span.of(text)
    if keyword(db, place.declaration) == "use":
        yield from _misspelt(workspace, place, "".join(name.split()))
        return
    if not name.isidentifier() or text[: place.span.start].endswith("."):
        return
    is_qualifier = text[place.span.end :].startswith(".")
    known = {use.path: use for use in imports(db, file)}
    words = set(re.findall(r"\w+", db.file(file) or ""))
    offering = [
        (dotted, path)
        for dotted, path in usable_modules(workspace, file).items()
        if (is_qualifier and name == Path(path).stem) or _offers(db, file, path, name)
        if not would_cycle(db, file, path)
    ]

    def unlikeliness(module: tuple[str, str]) -> tuple[bool, bool, int]:
        path = module[1]
        wanted = sum(each.name in words for each, _ in outline(db, path))
        return path not in known, is_standard(path), -wanted

    for dotted, path in sorted(offering, key=unlikeliness):
        last = dotted.rpartition(".")[2]
        is_alias = is_qualifier and name == last
        if path in known and (alias := known[path].alias):
            written = alias if is_alias else f"{alias}.{name}"
            yield FileFix(f"Write `{written}`", (workspace.edit(place, written),))
        elif is_alias:
            yield _added(workspace, file, f"use {dotted} as {last};")
        elif path not in known and not _clashes(db, file, path, words):
            yield _added(workspace, file, f"use {dotted};")
        elif path not in known:
            added = _added(workspace, file, f"use {dotted} as {last};")
            qualified = workspace.edit(place, f"{last}.{name}")
            yield FileFix(f"{added.title} and write `{last}.{name}`", (*added.edits, qualified))


def _misspelt(workspace: Workspace, place: Place, written: str) -> Iterator[FileFix]:
    file = place.declaration.module
    own = {
        dotted: path
        for dotted, path in usable_modules(workspace, file).items()
        if not dotted.startswith("std.")
    }
    last = written.rpartition(".")[2]
    moved = [each for each in own if each != written and each.rpartition(".")[2] == last]
    for dotted in moved or closest(written, own):
        if not would_cycle(workspace.db, file, own[dotted]):
            yield FileFix(f"Write `{dotted}`", (workspace.edit(place, dotted),))


def _offers(db: Database, file: str, path: str, name: str) -> bool:
    if _BLADE.fullmatch(name):  # which, where there is an algebra already, was meant for that
        has_algebra = any(names.visible_with(db, file, "algebra"))
        return not has_algebra and bool(names.own_blade_algebras(db, path))
    return name in (db.file(path) or "") and any(
        names.declared(db, path, namespace, name)
        for namespace in (Namespace.ITEMS, Namespace.UNITS)
    )


def _clashes(db: Database, file: str, path: str, words: Set[str]) -> bool:
    """Whether bringing in all of its names would make one of the file's words mean two things."""
    own_blades, blades = names.own_blade_algebras(db, file), names.blade_algebras(db, file)
    if blades and not own_blades and names.own_blade_algebras(db, path):
        return True
    meanings = (
        names.resolve(db, file, namespace, declaration.name)
        for declaration, introducer in outline(db, path)
        if declaration.name in words and (namespace := names.namespace_of(introducer))
    )
    return any(isinstance(each, Declaration) and each.module != file for each in meanings)


def _added(workspace: Workspace, file: str, line: str) -> FileFix:
    at, inserted = new_use(workspace.db, file, line)
    return FileFix(f"Add `{line}`", (FileEdit(*workspace.where(file, at, at), inserted),))
