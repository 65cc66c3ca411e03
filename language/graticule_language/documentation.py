"""The doc comments inside a declaration."""

import re
from itertools import takewhile

from graticule_language.modules import declaration_text
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.source import LINE_BREAK
from graticule_language.syntax.parser import doc_text

_INTRODUCERS = re.compile(
    r"\s*(?:(?:let|var|in|out|chan|node|broadcast|state|population|coincidence|connect)\s+)*"
)


def comment_above(db: Database, name: Place) -> str:
    """The `///` lines above a field, a parameter or a local that starts its own line."""
    before = declaration_text(db, name.declaration)[: name.span.start]
    *above, own = LINE_BREAK.split(before)
    if not _INTRODUCERS.fullmatch(own):
        return ""
    comments = takewhile(lambda line: line.startswith("///"), map(str.strip, reversed(above)))
    return doc_text(reversed(list(comments)))
