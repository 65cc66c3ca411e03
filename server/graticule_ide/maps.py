"""The map of a declaration, from the workspace's text, saved or not."""

from collections.abc import Callable
from dataclasses import dataclass

from graticule_backends.errors import ProgramError
from graticule_backends.map.document import page_of
from graticule_backends.map.request import Request
from graticule_backends.map.scene import scene_of
from graticule_backends.map.sources import Sources
from graticule_ide.hangs import after_run, obstacles
from graticule_ide.located import FileDiagnostic
from graticule_ide.workspace import Workspace
from graticule_language.places import Declaration


@dataclass(frozen=True, slots=True)
class Map:
    page: str | None  # None if errors kept it from being drawn
    diagnostics: tuple[FileDiagnostic, ...]  # the file's, and those of the run
    notes: tuple[str, ...] = ()


def draw_map(
    workspace: Workspace,
    file: str,
    entry: Declaration,
    request: Request,
    name_file: Callable[[str], str] = str,
) -> Map:
    """It takes as long as a build and a run. Raises UsageError."""
    if errors := obstacles(workspace, file, entry):
        return Map(None, errors)
    found = workspace.check(file)
    try:
        scene = scene_of(workspace.db, entry, request, Sources(workspace.db, name_file))
    except ProgramError as error:
        return Map(None, workspace.locate_all(error.diagnostics))
    return Map(page_of(scene.data), after_run(workspace, entry, found, scene.failures), scene.notes)
