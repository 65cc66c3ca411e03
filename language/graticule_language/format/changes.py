"""The smallest edits that turn a text into its formatted self."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from graticule_grammar.tables import tables

_LAYOUT = r"\s,\ufeff\u200b"


class Change(NamedTuple):
    start: int
    end: int
    text: str


def differ_only_in_layout(old: str, new: str) -> bool:
    return _fixed().findall(old) == _fixed().findall(new)


def changes(old: str, new: str, start: int, end: int) -> list[Change]:
    """Those on the lines that a range touches, and on any that are joined to them."""
    return [
        change
        for first, last, found in _lines(old, new)
        if first <= end and start <= last
        for change in found
    ]


def _lines(old: str, new: str) -> Iterator[tuple[int, int, list[Change]]]:
    """Each stretch between the line breaks that both texts have: its ends, and its changes."""
    first = 0
    found: list[Change] = []
    is_comma_moving = False  # it may come from below a comment, and its two edits are not parted
    for (start, before), (_, after) in zip(_gaps(old), _gaps(new), strict=True):
        old_cut, new_cut = _last_line_start(before), _last_line_start(after)
        is_comma_moving |= after.count(",") > before.count(",")
        is_comma_moving &= old.startswith("//", start + len(before))
        if old_cut and new_cut and not is_comma_moving and "," not in before[old_cut:]:
            found += _change(start, before[:old_cut], after[:new_cut])
            yield first, start + old_cut - 1, found
            first = start + old_cut
            found = _change(first, before[old_cut:], after[new_cut:])
        else:
            found += _change(start, before, after)
    yield first, len(old), found


@cache
def _fixed() -> re.Pattern[str]:
    """All that formatting leaves as it is, and in order: everything but white space and commas."""
    grammar = tables()
    tokens = (each for name, each in grammar["patterns"].items() if name not in grammar["ignored"])
    kept = "|".join([*tokens, r"//(?:[^\r\n]*\S)?", rf"[^{_LAYOUT}]"])
    return re.compile(rf"({kept})[{_LAYOUT}]*+")  # or each space would be tried as every token


def _gaps(text: str) -> Iterator[tuple[int, str]]:
    end = 0
    for fixed in _fixed().finditer(text):
        yield end, text[end : fixed.start()]
        end = fixed.end(1)
    yield end, text[end:]


def _last_line_start(gap: str) -> int:
    return max(gap.rfind("\n"), gap.rfind("\r")) + 1


def _change(start: int, before: str, after: str) -> list[Change]:
    """None or one. It never starts or ends inside a CRLF, where an editor has no position."""
    if before == after:
        return []
    old, new = (re.findall(r"(?s)\r\n|.", each) for each in (before, after))
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    same = 0
    while same < min(len(old), len(new)) and old[same] == new[same]:
        same += 1
    kept, whole = len("".join(old[:same])), len("".join(old))
    return [Change(start + kept, start + whole, "".join(new[same:]))]
