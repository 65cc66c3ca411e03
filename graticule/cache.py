"""Keeps checked modules and compiled code on disk, so that a later `load` need not redo them.

Nothing here can fail a load: an entry that is stale, damaged or unwritable is simply not used.
"""

import hashlib
import io
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from fractions import Fraction
from pathlib import Path

import graticule_analysis
import graticule_backends
import graticule_grammar
import graticule_ide
import graticule_language
from graticule_grammar.cache_folder import cache_folder
from graticule_language.algebra.polynomial import Polynomial

_FORMAT = 1
_ENTRIES_KEPT = 2_000
_PACKAGES = (
    graticule_grammar,
    graticule_language,
    graticule_analysis,
    graticule_backends,
    graticule_ide,
)
_DIGEST_BYTES = 32


class Cache:
    """Entries are found by a digest of the compiler's own files and of the keys given."""

    def __init__(self) -> None:
        self._folder = _private_folder()
        self._compiler = _compiler_stamp()

    def read(self, *key: str) -> object:
        if self._folder is None:
            return None
        try:
            stored = (self._folder / self._name(key)).read_bytes()
            digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if digest != hashlib.sha256(content).digest():
                return None
            return _DataUnpickler(io.BytesIO(content)).load()
        except (OSError, pickle.UnpicklingError):
            return None

    def write(self, value: object, *key: str) -> None:
        if self._folder is None:
            return
        # A reader that meets a half-written file sees a wrong digest, so no lock is needed.
        with suppress(OSError, RecursionError):
            content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            (self._folder / self._name(key)).write_bytes(hashlib.sha256(content).digest() + content)
            _prune(self._folder)

    def _name(self, key: tuple[str, ...]) -> str:
        return hashlib.sha256(ascii((self._compiler, key)).encode()).hexdigest()


class _DataUnpickler(pickle.Unpickler):
    """Builds the compiler's plain data, and calls nothing else."""

    def find_class(self, module: str, name: str) -> type:
        if module == "fractions" or module.partition(".")[0].startswith("graticule"):
            found = super().find_class(module, name)
            if isinstance(found, type) and (
                is_dataclass(found) or issubclass(found, Enum | tuple | Fraction | Polynomial)
            ):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def _private_folder() -> Path | None:
    base = cache_folder()
    if base is None or os.environ.get("GRATICULE_CACHE") == "0":
        return None
    folder = base / "modules"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    # It holds code that will be run, so nobody else may be able to write to it.
    is_shared = hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022)
    return None if is_shared else folder


def _compiler_stamp() -> str:
    """Changes with any of the compiler's files, so a checkout that is being edited is safe too."""
    stamps: list[object] = [_FORMAT, sys.version]
    roots = [*(package.__path__[0] for package in _PACKAGES), str(Path(__file__).parent)]
    while roots:
        for entry in sorted(os.scandir(roots.pop()), key=lambda each: each.name):
            if entry.is_file():
                status = entry.stat()
                stamps.append((entry.path, status.st_size, status.st_mtime_ns))
            elif entry.name != "__pycache__":
                roots.append(entry.path)
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()


def _prune(folder: Path) -> None:
    entries = list(folder.iterdir())
    if len(entries) > _ENTRIES_KEPT:
        entries.sort(key=lambda each: each.stat().st_mtime_ns)
        for entry in entries[: len(entries) // 2]:
            entry.unlink()
