"""What surrounds a position: syntax nodes, brackets, and the ever wider selections they make."""

import re
from collections.abc import Iterator

from graticule_language.modules import declaration_text, overlapping, parsed
from graticule_language.places import Declaration, Span
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.syntax.attempt import CLOSERS
from graticule_language.syntax.lexer import Token, tokenize

_UP_TO_COMMENT = re.compile(r'(?:[^"/\r\n]|"[^"\r\n]*"|/(?!/))*+(//[^\r\n]*)')


def nodes_around(db: Database, declaration: Declaration, span: Span) -> list[tree.Node]:
    """The outermost first."""
    found: list[tree.Node] = []
    candidates: Iterator[tree.Node] = filter(None, [parsed(db, declaration).sketch])
    while node := next((each for each in candidates if each.span.covers(span)), None):
        found.append(node)
        candidates = node.children()
    return found


def bracket_pairs(tokens: list[Token]) -> Iterator[tuple[Token, Token]]:
    """Inner pairs come first. A bracket without a partner is passed over."""
    opened: list[Token] = []
    waiting = dict.fromkeys(CLOSERS.values(), 0)
    for token in tokens:
        if token.kind in CLOSERS:
            opened.append(token)
            waiting[CLOSERS[token.kind]] += 1
        elif waiting.get(token.kind):
            closer = None
            while closer != token.kind:
                opener = opened.pop()
                closer = CLOSERS[opener.kind]
                waiting[closer] -= 1
            yield opener, token


def selections(db: Database, file: str, offset: int) -> list[Span]:
    """Offsets in the file. Each holds the one before, and the last is the whole file."""
    whole = Span(0, len(db.file(file) or ""))
    spans = {whole}
    for declaration, base in overlapping(db, file, offset, offset)[-1:]:
        within = _selections(db, declaration, offset - base)
        spans.update(Span(base + start, base + end) for start, end in within)
    if comment := _comment_at(db.file(file) or "", offset):
        spans.add(comment)
    chain: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.end - each.start, -each.start)):
        if not chain or span.covers(chain[-1]):
            chain.append(span)
    return chain


def _selections(db: Database, declaration: Declaration, offset: int) -> Iterator[Span]:
    text = declaration_text(db, declaration)
    tokens = tokenize(text)[:-1]
    touched = [token for token in tokens if token.span.touches(offset)]
    # Between a word and a mark, the word is what was meant.
    token = max(reversed(touched), key=lambda each: each.text[-1].isalnum(), default=None)
    seed = token.span if token else Span(offset, offset)
    if token:
        yield seed
    yield from (node.span for node in nodes_around(db, declaration, seed))
    for opener, closer in bracket_pairs(tokens):
        inside = text[opener.end : closer.start]
        content = Span(closer.start - len(inside.lstrip()), opener.end + len(inside.rstrip()))
        yield from (e for e in (content, opener.span.through(closer.span)) if e.covers(seed))
    yield Span(0, len(text))


def _comment_at(text: str, offset: int) -> Span | None:
    start = max(text.rfind(mark, 0, offset) for mark in "\r\n") + 1
    comment = _UP_TO_COMMENT.match(text, start)
    return Span(*comment.span(1)) if comment and comment.start(1) <= offset else None
