"""The source files under a workspace's folders."""

import os
import time
from collections import deque
from collections.abc import Iterable

_NOT_SEARCHED = frozenset({"node_modules", "__pycache__", "site-packages"})
# An editor may be opened on a whole home folder. The files nearest the top are the ones found.
_MOST_ENTRIES = 50_000
# A search is not repeated until this many times its own length has passed.
_REST = 50


class Sources:
    def __init__(self, folders: Iterable[str] = ()) -> None:
        self._folders = tuple(folders)
        self._files: tuple[str, ...] = ()
        self._fresh_until = 0.0

    def forget(self) -> None:
        self._fresh_until = 0.0

    def files(self) -> tuple[str, ...]:
        began = time.monotonic()
        if began >= self._fresh_until:
            self._files = _search(self._folders)
            self._fresh_until = began + _REST * (time.monotonic() - began)
        return self._files


def _search(roots: Iterable[str]) -> tuple[str, ...]:
    """Hidden folders hold environments and caches, and hidden files are editors' locks."""
    pending, found, seen = deque(roots), set[str](), 0
    while pending and seen < _MOST_ENTRIES:
        try:
            with os.scandir(pending.popleft()) as entries:
                for entry in entries:
                    seen += 1
                    if entry.name.startswith(".") or entry.name in _NOT_SEARCHED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif entry.name.endswith(".grat") and entry.is_file():
                        found.add(entry.path)
        except (OSError, ValueError):
            continue
    return tuple(sorted(found))
