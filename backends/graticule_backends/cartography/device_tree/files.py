"""The files of one device tree, whichever directive asks for them."""

import re
from pathlib import Path

from graticule_backends.cartography.chart import SourceError
from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.source import decode

Where = tuple[str, int]
"""The file and the line that are being read."""


class Files:
    """It counts what is read, since a few small files can include each other without end."""

    def __init__(self) -> None:
        self._opened = self._bytes = 0

    def contents(self, path: str, where: Where, depth: int = 0) -> bytes:
        """Raises OSError or SourceError. `depth` is the number of includes that led here."""
        if not Path(path).is_file():  # a device or a pipe might never end
            raise FileNotFoundError(path)
        if depth > limits.DEVICE_TREE_INCLUDES:
            hint = "remove the include, or guard the file"
            raise SourceError("this file includes itself", *where, hint=hint)
        self._opened += 1
        if self._opened > limits.DEVICE_TREE_FILES:
            raise too_large(f"more than {limits.DEVICE_TREE_FILES:,} files are included", where)
        with Path(path).open("rb") as file:
            contents = file.read(limits.DEVICE_TREE_BYTES + 1)
        self.count(len(contents), where)
        return contents

    def text(self, path: str, where: Where, depth: int = 0) -> str:
        text = decode(self.contents(path, where, depth)).removeprefix("\ufeff")
        return re.sub(r"\r\n?", "\n", text) + "\n"

    def count(self, size: int, where: Where) -> None:
        self._bytes += size
        if self._bytes > limits.DEVICE_TREE_BYTES:
            most = f"{limits.DEVICE_TREE_BYTES:,} bytes"
            raise too_large(f"this tree's files and macros come to more than {most}", where)


def too_large(message: str, where: Where) -> SourceError:
    return SourceError(message, *where, code=Code.LIMIT_EXCEEDED)
