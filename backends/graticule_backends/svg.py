"""What the plots that Graticule draws have in common."""

import math
from collections.abc import Iterable
from html import escape
from typing import BinaryIO

_STYLE = (
    "text{font:12px sans-serif;fill:#24292f;white-space:pre}.title{font-size:17px;font-weight:bold}"
    ".faint{fill:#57606a}.middle{text-anchor:middle}.end{text-anchor:end}.bold{font-weight:bold}"
)


def document(
    kind: str, title: str, style: str, width: int, height: int, body: Iterable[str]
) -> str:
    size = f'width="{width}" height="{height}"'
    opening = f'{_opening(kind)} {size} viewBox="0 0 {width} {height}">'
    head = f"<title>{escaped(title)}</title><style>{_STYLE}{style}</style>"
    return "\n".join([opening, f'{head}<rect {size} fill="#fff"/>', *body, "</svg>\n"])


def is_document(kind: str, file: BinaryIO) -> bool:
    """Whether Graticule drew it, and so may replace it."""
    opening = _opening(kind).encode()
    return file.read(len(opening)) == opening


def _opening(kind: str) -> str:
    return f'<svg xmlns="http://www.w3.org/2000/svg" data-graticule-{kind}="1"'


def text(x: float, y: float, words: str, kind: str = "") -> str:
    return f'<text class="{kind}" x="{x:.1f}" y="{y:.1f}">{escaped(words)}</text>'


def escaped(words: str) -> str:
    """XML has no way to write most control characters."""
    return escape("".join(each if each.isprintable() else "\ufffd" for each in words))


def round_step(span: float, most: int) -> float:
    """The least of 1, 2, 5, 10 and so on that crosses the span in at most so many steps."""
    decade = 10.0 ** math.floor(math.log10(span / most))
    return next(n * decade for n in (1, 2, 5, 10, 20) if n * decade * most >= span)
