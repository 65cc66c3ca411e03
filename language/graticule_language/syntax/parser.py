"""Parses one declaration. Any text gives a result, and diagnostics if it has mistakes."""

from dataclasses import dataclass
from typing import cast

from graticule_language.diagnostics import Diagnostic
from graticule_language.places import Declaration, Span
from graticule_language.syntax import tree
from graticule_language.syntax.automaton import automaton
from graticule_language.syntax.builder import Builder
from graticule_language.syntax.lexer import tokenize
from graticule_language.syntax.report import Report


@dataclass(frozen=True, slots=True, eq=False)
class Parsed:
    item: tree.Item | None
    documentation: str
    diagnostics: tuple[Diagnostic, ...]


def parse(declaration: Declaration, text: str) -> Parsed:
    report = Report(declaration, text)
    tokens = tokenize(text)
    item = cast(tree.Item | None, automaton().run(tokens, Builder(report)))
    if item is None:
        report.error(Span(0, len(text)), "this declaration does not parse")
    return Parsed(item, _documentation(text[: tokens[0].start]), tuple(report.diagnostics))


def _documentation(comments: str) -> str:
    lines = (line.strip() for line in comments.replace("\r", "\n").split("\n"))
    kept = (line[3:] for line in lines if line.startswith("///") and not line.startswith("////"))
    return "\n".join(line.removeprefix(" ") for line in kept)
