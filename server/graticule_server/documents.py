"""The editor's open documents, and the paths by which the workspace knows them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from graticule_ide.disk import absolute
from graticule_language.source import Encoding, LineIndex


@dataclass(frozen=True)
class Document:
    uri: str
    version: int
    text: str

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def edited(
        self, change: types.TextDocumentContentChangeEvent, encoding: Encoding
    ) -> "Document":
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return Document(self.uri, self.version, change.text)
        start, end = offsets(self.lines, change.range, encoding)
        return Document(self.uri, self.version, self.text[:start] + change.text + self.text[end:])


def offsets(lines: LineIndex, stretch: types.Range, encoding: Encoding) -> tuple[int, int]:
    start = lines.offset(stretch.start.line, stretch.start.character, encoding)
    end = lines.offset(stretch.end.line, stretch.end.character, encoding)
    return min(start, end), max(start, end)


def file_of(uri: str, root: Path) -> str:
    """A document that is no file counts as one in `root`, so that its `use` and builds work."""
    return absolute(_path_in(uri) or root / quote(uri, safe="", errors="surrogatepass"))


def linked_folders(folders: Sequence[str]) -> dict[Path, Path]:
    """The folders by their real paths, where those lie in none of them."""
    real = {Path(os.path.realpath(each)): Path(each) for each in folders}
    return {path: real[path] for path in real if not any(map(path.is_relative_to, folders))}


def _path_in(uri: str) -> str | None:
    """pygls takes `localhost` for another machine, and loses names that are not UTF-8."""
    try:
        parts = urlsplit(uri)
        if parts.netloc.lower() == "localhost":
            parts = parts._replace(netloc="")
        if parts.scheme == "file" and not parts.netloc and os.name == "posix":
            return os.fsdecode(unquote_to_bytes(parts.path))
        return to_fs_path(parts.geturl())
    except ValueError:
        return None
