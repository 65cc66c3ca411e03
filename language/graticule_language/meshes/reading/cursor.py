"""Reads typed numbers in turn, from binary data or from text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graticule_language.meshes import MeshError
from graticule_language.meshes.boundaries import Indices

_CHUNK = re.compile(rb".{1,1000000}\S*", re.DOTALL)
_LARGEST_EXACT = 2**53
_PADDING = b"\0\x1a \t\r\n"

Fields = Sequence[tuple[str, int]]
"""Of a record: each field's NumPy type, and how many of it there are."""


class Cursor:
    """Text is turned into float64s at once, after which it reads like binary data of that type."""

    def __init__(self, data: bytes, byte_order: str | None) -> None:
        self._order = byte_order
        self._data = data if byte_order else b"".join(map(_numbers, _CHUNK.findall(data)))
        self.position = 0
        self.subject = "data"  # what is being read, for messages

    def finish(self) -> None:
        """What is left would be passed over, unless it only pads binary data."""
        rest = self._data[self.position :]
        if rest.strip(_PADDING) if self._order else rest:
            raise MeshError("it holds more numbers than its header promises")

    def room_for(self, fields: Fields) -> int:
        """How many such records are left."""
        size = sum(self._type(kind).itemsize * length for kind, length in fields)
        return (len(self._data) - self.position) // max(size, 1)

    def records(self, fields: Fields, count: int) -> list[NDArray[Any]]:
        """Field by field, each with a row for each record."""
        if count > self.room_for(fields):
            raise MeshError(f"it ends in the middle of its {self.subject}")
        if not count:
            return [np.zeros((0, length)) for _, length in fields]
        record = np.dtype([("", self._type(kind), (length,)) for kind, length in fields])
        table = np.frombuffer(self._data, record, count, self.position)
        self.position += table.nbytes
        return [table[name] for name in record.names or ()]

    def take(self, kind: str, count: int) -> NDArray[Any]:
        dtype = self._type(kind)
        if self.position + count * dtype.itemsize > len(self._data):
            raise MeshError(f"it ends in the middle of its {self.subject}")
        found = np.frombuffer(self._data, dtype, count, self.position)
        self.position += found.nbytes
        return found

    def counts(self, kind: str, count: int) -> list[int]:
        found = self.take(kind, count).tolist()
        if wrong := [each for each in found if not 0 <= each < _LARGEST_EXACT or each % 1]:
            raise MeshError(f"its {self.subject} have {wrong[0]} where a count should be")
        return list(map(int, found))

    def whole(self, numbers: NDArray[Any]) -> Indices:
        found = numbers.astype(np.int64).ravel()
        if numbers.dtype.kind == "f" and (is_wrong := found != numbers.ravel()).any():
            wrong = numbers.ravel()[np.argmax(is_wrong)]
            raise MeshError(f"its {self.subject} have {wrong} where a whole number should be")
        return found

    def _type(self, kind: str) -> np.dtype[Any]:
        return np.dtype(self._order + kind if self._order else "f8")


def _numbers(text: bytes) -> bytes:
    words = text.split()
    try:
        return np.fromiter(map(float, words), np.float64, len(words)).tobytes()
    except ValueError:
        wrong = next(word for word in words if not _is_number(word))
        raise MeshError(f"it has {excerpt(wrong)} where a number should be") from None


def _is_number(word: bytes) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def excerpt(text: bytes) -> str:
    """A little of a file, fit to be shown."""
    words = b" ".join(text[:200].split()).decode(errors="replace")
    shown = "".join(x if x.isprintable() and x not in "`\ufffd" else "?" for x in words)
    return f"`{shown[:40]}{'…' * (len(shown) > 40)}`"
