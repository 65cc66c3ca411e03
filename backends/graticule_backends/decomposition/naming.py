"""Names that are not yet in use."""

import re
from collections.abc import Iterable
from itertools import count

from graticule_grammar import RESERVED

_WORD = re.compile(r"[^\W\d]\w*")


class Names:
    def __init__(self, texts: Iterable[str]) -> None:
        """Every word of the texts is taken."""
        self._taken = {*RESERVED, *(word for text in texts for word in _WORD.findall(text))}

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def fresh(self, stem: str) -> str:
        numbered = (f"{stem}_{number}" for number in count(2))
        name = next(x for x in numbered if x not in self._taken) if stem in self._taken else stem
        self._taken.add(name)
        return name
