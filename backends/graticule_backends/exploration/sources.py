"""All that a worker is given of a program. It reads none of the user's files."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePath

from graticule_analysis.database import open_database
from graticule_language.imports import is_standard, used_modules
from graticule_language.query import Database
from graticule_language.source import decode

_FOLDER = PurePath("/explored")  # only a name
_PACKAGES = ("graticule_grammar", "graticule_language", "graticule_analysis", "graticule_backends")
_SUFFIXES = (".py", ".grat", ".lark")


@dataclass(frozen=True, slots=True)
class Sources:
    root: str
    system: str
    texts: Mapping[str, str]  # by path from the root's folder

    @staticmethod
    def gather(db: Database, file: str, system: str) -> "Sources":
        root = PurePath(file)
        own = (each for each in used_modules(db, file) if each == file or not is_standard(each))
        texts = {PurePath(p).relative_to(root.parent).as_posix(): db.file(p) or "" for p in own}
        return Sources(root.name, system, texts)

    def open(self) -> tuple[Database, str]:
        """A new database, and the root's path in it."""
        texts = {str(_FOLDER / name): text for name, text in self.texts.items()}

        def read(path: str) -> str | None:
            if is_standard(path) and Path(path).is_file():
                return decode(Path(path).read_bytes())
            return texts.get(path)

        return open_database(read), str(_FOLDER / self.root)

    def digest(self) -> str:
        """Changes with anything that a point's outcome depends on."""
        content = (compiler_digest(), self.root, self.system, sorted(self.texts.items()))
        return hashlib.sha256(ascii(content).encode()).hexdigest()


def source_name(path: str) -> str | None:
    """The inverse of `Sources.open`; None for the standard library."""
    return None if is_standard(path) else PurePath(path).relative_to(_FOLDER).as_posix()


@cache
def compiler_digest() -> str:
    """Of the files' content, so that two machines can tell whether they would agree."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        files = (each for each in folder.rglob("*") if each.suffix in _SUFFIXES)
        for name in sorted(each.relative_to(folder).as_posix() for each in files):
            digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
