"""Markdown in which the user's text can only ever be text."""

import re

_CODE_SPAN = re.compile(r"(`[^`\n]+`)")
_MARKUP = re.compile(r"([\\`*_<>&#~|]|\](?=[(:\[])|^\s*[-+=])", re.MULTILINE)


def code_block(source: str) -> str:
    longest = max(map(len, re.findall("`+", source)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}graticule\n{source}\n{fence}"


def plain(text: str) -> str:
    """Keeps code between backticks as code, and disarms any other markup."""
    pieces = _CODE_SPAN.split(text)
    return "".join(
        piece if position % 2 else _MARKUP.sub(_escaped, piece)
        for position, piece in enumerate(pieces)
    )


def _escaped(match: re.Match[str]) -> str:
    found = match[0]
    return f"{found[:-1]}\\{found[-1]}"
