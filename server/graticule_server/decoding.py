"""Where a message departs from lsprotocol's types, and what can be kept of it."""

import logging
from collections.abc import Callable
from typing import Any

_log = logging.getLogger(__name__)

_Path = tuple[str | int, ...]


def place_of(error: BaseException) -> str:
    """Such as `params.position.line`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in _path(error))
    return "".join(steps).removeprefix(".")


def drop_misfits(capabilities: dict[str, Any], convert: Callable[[Any], object]) -> None:
    """A client may speak an older or a newer LSP. What `convert` refuses counts as unsupported."""
    while True:
        try:
            convert(capabilities)
        except Exception as error:
            _log.warning("ignored the client's capability %s", place_of(error))
            if not _drop(capabilities, _path(error)):
                capabilities.clear()
                return
        else:
            return


def _drop(holder: Any, path: _Path) -> bool:
    """The innermost part on the path that is there. Says whether there was one."""
    if not path:
        return False
    keys = range(len(holder)) if isinstance(holder, list) else holder
    if not isinstance(holder, list | dict) or path[0] not in keys:
        return False
    step: Any = path[0]
    if not _drop(holder[step], path[1:]):
        del holder[step]
    return True


def _path(error: BaseException) -> _Path:
    """cattrs nests its errors as the data is nested, and notes a field or an index on each."""
    if not isinstance(error, BaseExceptionGroup):
        return ()
    inner = error.exceptions[0]
    for note in getattr(inner, "__notes__", ()):
        if isinstance(note.index, int):
            return note.index, *_path(inner)
        if hasattr(note, "name"):
            first, *rest = note.name.rstrip("_").split("_")
            return first + "".join(map(str.capitalize, rest)), *_path(inner)
    return _path(inner)
