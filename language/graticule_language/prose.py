"""Small helpers for writing messages."""

from collections.abc import Iterable, Sequence

_LONGEST_QUOTE = 40


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    words = [str(item) for item in items]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def listed_names(names: Iterable[object], conjunction: str = "and") -> str:
    """Each between backticks."""
    return listed((f"`{name}`" for name in names), conjunction)


def abridged(words: Sequence[str], shown: int = 5) -> str:
    """`a, b and c`, or the first few `and 94 more`. It never says `and 1 more`."""
    rest = len(words) - shown
    return listed(words if rest < 2 else [*words[:shown], f"{rest:,} more"])


def indexed(name: str, indices: Iterable[int]) -> str:
    """`w[0][1]`, as one of a family of nodes, ports or channels is known everywhere."""
    return name + "".join(f"[{index}]" for index in indices)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted(source: str) -> str:
    """Source text on one line, shortened, between backticks."""
    text = " ".join(source.split()).replace("`", "'")
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 1] + "…"
    return f"`{text}`"


def printable(text: str) -> str:
    """With a space for each character that could end or disguise a comment's line."""
    return text if text.isprintable() else "".join(x if x.isprintable() else " " for x in text)
