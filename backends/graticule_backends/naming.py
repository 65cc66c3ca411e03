"""Names that are not yet in use, for the source that Graticule writes."""

import re
from collections.abc import Container, Iterable
from itertools import chain, count

from graticule_grammar import RESERVED

_WORD = re.compile(r"[^\W\d]\w*")


class Names:
    def __init__(self, texts: Iterable[str]) -> None:
        """Every word of the texts is taken."""
        self._taken = {*RESERVED, *(word for text in texts for word in _WORD.findall(text))}

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def fresh(self, stem: str) -> str:
        self._taken.add(name := unused(stem, self._taken))
        return name


def unused(stem: str, *taken: Container[str]) -> str:
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(name for name in names if not any(name in each for each in taken))


def identifier(text: str, taken: Container[str] = ()) -> str:
    """A name that is like any text."""
    stem = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or "unnamed"
    return unused(f"n{stem}" if stem[0].isdigit() else stem, taken, RESERVED)
