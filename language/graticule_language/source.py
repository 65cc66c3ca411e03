"""Source text: decoding a file, and converting between offsets and editor positions."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, count
from operator import add
from typing import Literal

from graticule_language import limits

# What a column counts: code points, bytes or 16-bit units, under the names that LSP gives them.
Encoding = Literal["utf-32", "utf-8", "utf-16"]

# Of a source file. So many are past the limit in any encoding, so no more need be read.
ENOUGH_BYTES = 4 * (limits.FILE_CHARACTERS + 2)
BYTE_ORDER_MARK = "\ufeff"
LINE_BREAK = re.compile(r"\r\n?|\n")


def encoding_of(data: bytes) -> str:
    """UTF-8, -16 or -32, with its byte order, told from a mark or a first character in ASCII."""
    found = json.detect_encoding(data).removesuffix("-sig")
    if found in ("utf-16", "utf-32"):
        return f"{found}-le" if data[0] == 0xFF else f"{found}-be"
    return found


def decode(data: bytes) -> str:
    """The text of a file, without its byte order mark. Bad bytes become U+FFFD."""
    return data.decode(encoding_of(data), errors="replace").removeprefix(BYTE_ORDER_MARK)


def encode_like(old: bytes, text: str) -> bytes:
    """New text for a file, in the encoding that it has, and with a mark if it has one."""
    encoding = encoding_of(old)
    mark = BYTE_ORDER_MARK.encode(encoding)
    return mark * old.startswith(mark) + text.encode(encoding)


def as_utf8(data: bytes) -> bytes:
    """Without a mark, for a reader of bytes. UTF-8 is not checked, as binary data may follow."""
    if encoding_of(data) == "utf-8":
        return data.removeprefix(BYTE_ORDER_MARK.encode())
    return decode(data).encode()


def newline_of(text: str) -> str:
    """What new lines should end in: as the first one does."""
    return found[0] if (found := LINE_BREAK.search(text)) else "\n"


class LineIndex:
    """Lines and columns, from 0. A position out of range moves to the nearest one in range."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Replacements of the same length; together they are three times as fast as a regex.
        plain = text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text
        lengths = map(len, plain.split("\n")[:-1])
        self._starts: list[int] = list(map(add, accumulate(lengths, initial=0), count()))

    @property
    def line_count(self) -> int:
        return len(self._starts)

    def line(self, number: int) -> str:
        """A line without its line break; empty if there is no such line."""
        if not 0 <= number < len(self._starts):
            return ""
        is_last = number + 1 == len(self._starts)
        end = len(self._text) if is_last else self._starts[number + 1]
        return self._text[self._starts[number] : end].rstrip("\r\n")

    def position(self, offset: int, encoding: Encoding = "utf-32") -> tuple[int, int]:
        """The line and column of a code point offset."""
        offset = min(max(offset, 0), len(self._text))
        number = bisect_right(self._starts, offset) - 1
        before = self._text[self._starts[number] : offset].rstrip("\r")
        return number, _width(before, encoding)

    def offset(self, line: int, column: int, encoding: Encoding = "utf-32") -> int:
        """The code point offset of a position. A column inside a character means its start."""
        if line < 0:
            return 0
        if line >= len(self._starts):
            return len(self._text)
        return self._starts[line] + _characters(self.line(line), max(column, 0), encoding)


def _width(text: str, encoding: Encoding) -> int:
    if encoding == "utf-32" or text.isascii():
        return len(text)
    # JSON can carry half of a surrogate pair, so an editor's text may hold one.
    if encoding == "utf-8":
        return len(text.encode("utf-8", errors="surrogatepass"))
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def _characters(line: str, column: int, encoding: Encoding) -> int:
    """How many whole characters of the line fit in `column` units."""
    if encoding == "utf-32" or line.isascii():
        return min(column, len(line))
    counts = range(min(column, len(line)) + 1)
    return bisect_right(counts, column, key=lambda count: _width(line[:count], encoding)) - 1


def shared_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """How much two sequences have in common at the start, and how much of the rest at the end."""
    shortest = min(len(one), len(other))
    head = _longest(shortest, lambda low, high: one[low:high] == other[low:high])
    tail = _longest(
        shortest - head,
        lambda low, high: (
            one[len(one) - high : len(one) - low] == other[len(other) - high : len(other) - low]
        ),
    )
    return head, tail


def _longest(limit: int, agree: Callable[[int, int], bool]) -> int:
    """The longest length from 0 over which two texts agree, comparing each stretch once."""
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low
