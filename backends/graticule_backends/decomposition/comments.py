"""The comments around the statements of a block."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graticule_language.places import Span

_COMMENT = re.compile(r"//[^\r\n]*")


class Comments(NamedTuple):
    before: tuple[str, ...] = ()
    beside: str = ""
    after: tuple[str, ...] = ()

    def around(self, code: str) -> list[str]:
        return [*self.before, f"{code} {self.beside}", *self.after]

    @property
    def lines(self) -> tuple[str, ...]:
        return (*self.before, *filter(None, [self.beside]), *self.after)


def comments_in(text: str) -> tuple[str, ...]:
    """Text is no value in a kernel, so `//` always starts a comment there."""
    return tuple(each.rstrip() for each in _COMMENT.findall(text))


def comments_around(text: str, block: Span, statements: Sequence[Span]) -> list[Comments]:
    found = []
    start = block.start
    for number, statement in enumerate(statements, start=1):
        is_last = number == len(statements)
        gap = text[statement.end : block.end if is_last else statements[number].start]
        line, _, rest = gap.partition("\n")
        before = comments_in(text[start : statement.start])
        found.append(Comments(before, "".join(comments_in(line)), comments_in(rest) * is_last))
        start = statement.end + len(line)
    return found
