"""Lays out C source."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate

from graticule_language.prose import printable

_WIDTH = 100
_INDENT = "    "
# The end of a comment, the start of a nested one, and a trigraph.
_MEANINGFUL_PAIRS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")
_UNSAFE_BYTE = re.compile(rb'[^ -~]|["\\?]')
# Where a line may be broken, the best first.
_BREAKS = (r"(?<=[,;]) ", r" (?=[?:] |&& |\|\| |[<>]=? )", r" (?=[-+] )", r" (?=[*/%&|^] )")


def remark(text: str) -> str:
    """A comment on one line, whatever the text."""
    return f"/* {_harmless(text)} */"


def string(text: str) -> str:
    """A literal of plain ASCII, with no trigraph in it."""
    return '"' + _UNSAFE_BYTE.sub(lambda x: b"\\%03o" % x[0][0], text.encode()).decode() + '"'


def comment(lines: Iterable[str]) -> list[str]:
    wrapped = [part for line in lines for part in _wrapped_prose(line)]
    if len(wrapped) == 1 and len(wrapped[0]) < _WIDTH - len("/*  */"):
        return [remark(wrapped[0])]
    return ["/*", *(f" * {_harmless(line)}".rstrip() for line in wrapped), " */"]


def _wrapped_prose(line: str) -> list[str]:
    indent = " " * (len(line) - len(line.lstrip(" ")))
    width = _WIDTH - len(" * ")
    hanging = indent[: width // 2] + (_INDENT if indent else "")
    return textwrap.wrap(line, width, subsequent_indent=hanging, break_on_hyphens=False) or [""]


def _harmless(text: str) -> str:
    text = printable(text).rstrip()
    # A backslash at the end would join the next line to this one.
    return _MEANINGFUL_PAIRS.sub(" ", text) + ("." if text.endswith("\\") else "")


class Lines:
    """Indented lines of code. Long ones are broken."""

    def __init__(self, depth: int = 0) -> None:
        self.lines: list[str] = []
        self._depth = depth

    def add(self, code: str, is_list: bool = False) -> None:
        indent = _INDENT * self._depth
        hanging, start = indent + ("" if is_list else _INDENT), 0
        while len(code) - start > (room := max(_WIDTH - len(indent), _WIDTH // 2)):
            cut = _best_break(code[start : start + room + len(" && ")], room)
            if cut is None:
                break
            self.lines.append(indent + code[start : start + cut])
            indent, start = hanging, start + cut + 1
        self.lines.append(indent + code[start:])

    def remark(self, text: str) -> None:
        self.lines.append(_INDENT * self._depth + remark(text))

    def label(self, name: str) -> None:
        self.lines.append(f"{_INDENT * (self._depth - 1)}{name}:;")

    def paragraph(self) -> None:
        if self.lines and self.lines[-1] and not self.lines[-1].endswith("{"):
            self.lines.append("")

    @contextmanager
    def braces(self, head: str, tail: str = "") -> Iterator[None]:
        if head == "else":
            self.lines[-1] += " else {"
        else:
            self.add(f"{head} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self.add(f"}}{tail}")


def _best_break(code: str, room: int) -> int | None:
    """In the second half of the line if possible, and inside as few brackets as possible."""
    depths = list(accumulate((each in "([") - (each in ")]") for each in code))
    ranked = [
        (cut < room // 2, depths[cut], rank, -cut)
        for rank, pattern in enumerate(_BREAKS)
        for cut in (found.start() for found in re.finditer(pattern, code))
        if 0 < cut <= room
    ]
    return -min(ranked)[-1] if ranked else None
