"""A declaration's parse tree with nothing left out: every token, and the comments before it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, cast

from graticule_grammar.tables import Production, Tables, tables
from graticule_language.places import Span
from graticule_language.source import LINE_BREAK
from graticule_language.syntax.automaton import Automaton
from graticule_language.syntax.lexer import Token, tokenize

_COMMENT = re.compile(r"(//[^\r\n]*)")


class Comment(NamedTuple):
    text: str
    breaks: int  # line breaks before it: none if it follows code, two after a blank line


class Gap(NamedTuple):
    """What stands between two tokens."""

    comments: tuple[Comment, ...] = ()
    breaks: int = 0  # after the last comment

    @staticmethod
    def of(text: str) -> "Gap":
        if text in ("", " "):
            return _PLAIN
        parts = _COMMENT.split(text)
        breaks = [len(LINE_BREAK.findall(space)) for space in parts[::2]]
        return Gap(tuple(map(Comment, map(str.rstrip, parts[1::2]), breaks)), breaks[-1])


_PLAIN = Gap()


@dataclass(frozen=True, slots=True, eq=False)
class Leaf:
    kind: str
    text: str
    gap: Gap  # before it

    @property
    def first(self) -> "Leaf":
        return self

    @property
    def last(self) -> "Leaf":
        return self


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    kind: str  # the grammar's alias for the production, or else its rule
    rule: str
    children: "list[Element]"
    first: Leaf
    last: Leaf

    @property
    def gap(self) -> Gap:
        return self.first.gap


Element = Leaf | Node


def parse_concrete(text: str) -> Node | None:
    """None if the text is not one declaration."""
    tokens = tokenize(text)
    return cast(Node | None, _automaton().run(tokens, _Builder(text, tokens)))


def shape(tree: Node) -> list[tuple[str, str | int]]:
    """All that gives a tree its meaning. Commas do not: a tuple of one is a kind of node."""
    found: list[tuple[str, str | int]] = []
    waiting: list[Element] = [tree]
    while waiting:
        element = waiting.pop()
        if isinstance(element, Leaf):
            found.append((element.kind, element.text))
        else:
            children = [child for child in element.children if child.kind != ","]
            found.append((element.kind, len(children)))
            waiting += children
    return found


class _Builder:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._gaps: dict[int, Gap] = {}
        end, held = 0, ""
        for token in tokens:
            between, end = text[end : token.start], token.end
            if held:
                between, held = f"{held}\n{between.lstrip()}", ""
            if token.kind == "," and "//" in between:  # a comma belongs before the comment
                between, held = "", between.rstrip()
            self._gaps[token.start] = Gap.of(between)

    def build(self, action: str, span: Span, children: list[Any]) -> Node:
        rule, _, kind = action.partition(" ")
        elements = [self._leaf(each) if type(each) is Token else each for each in children]
        return Node(kind, rule, elements, elements[0].first, elements[-1].last)

    def cut(self, value: object, span: Span) -> None:
        return None

    def _leaf(self, token: Token) -> Leaf:
        if token.kind == "=" and token.text == ">=":  # the second half, in `let v: G3<1>= a;`
            return Leaf("=", "=", _PLAIN)
        return Leaf(token.kind, token.text, self._gaps[token.start])


@cache
def _automaton() -> Automaton:
    """The parser's own table, with productions that drop no token."""
    grammar = tables()
    productions = [_keeping_all(each) for each in grammar["productions"]]
    return Automaton(cast(Tables, {**grammar, "productions": productions}))


def _keeping_all(production: Production) -> Production:
    rule, size, action = production["rule"], production["size"], production["action"]
    if action != "_" and (action or size > 1):
        action = f"{rule} {rule if action in ('', 'items') else action}"
    return Production(rule=rule, size=size, action=action, children=list(range(size)))
