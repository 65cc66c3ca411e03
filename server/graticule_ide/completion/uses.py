"""The modules that a `use` can name."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graticule_ide.completion.items import Item, Kind, Rank
from graticule_ide.completion.site import Site
from graticule_ide.lexical import is_name
from graticule_ide.workspace import Workspace
from graticule_language.imports import STANDARD_MODULES, module_path
from graticule_language.syntax import tree

_SUFFIX = ".grat"


def modules(site: Site) -> Iterator[Item]:
    path, marker = site.ancestors[-2:]
    if not isinstance(path, tree.Path):
        return
    before = tuple(part.text for part in path.parts if part.span.start < marker.span.start)
    if before[:1] == ("std",):
        yield from (_standard(site, name, name) for name in STANDARD_MODULES if len(before) == 1)
        return
    folder = Path(site.path).parent.joinpath(*before)
    for entry in sorted(_entries(site.workspace, folder)):
        name = entry.name.removesuffix(_SUFFIX)
        if is_name(name) and str(entry) != site.path:
            if entry.suffix == _SUFFIX:
                yield Item(name, Kind.MODULE, Rank.OWN, entry.name)
            elif before or name != "std":
                yield Item(name, Kind.FOLDER, Rank.USED, f"{name}/")
    if not before:
        yield Item("std", Kind.FOLDER, Rank.USED, "the standard library")
        if not site.is_followed_by("."):
            yield from (_standard(site, name, f"std.{name}") for name in STANDARD_MODULES)


def _standard(site: Site, name: str, label: str) -> Item:
    """Its file's first line says what it is for."""
    text = site.db.file(module_path(site.path, ("std", name))) or ""
    summary = text.partition("\n")[0].removeprefix("//").strip()
    return Item(label, Kind.MODULE, Rank.BUILT_IN, documentation=summary)


def _entries(workspace: Workspace, folder: Path) -> set[Path]:
    """Its modules, saved or not, and its folders."""
    unsaved = (Path(each) for each in workspace.buffers if Path(each).is_relative_to(folder))
    found = {folder.joinpath(*each.relative_to(folder).parts[:1]) for each in unsaved}
    with suppress(OSError):
        found.update(each for each in folder.iterdir() if each.suffix == _SUFFIX or each.is_dir())
    return found
