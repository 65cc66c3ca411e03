"""Parses one declaration. Any text gives a result, and diagnostics if it has mistakes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Declaration, Place, Span
from graticule_language.source import LINE_BREAK
from graticule_language.syntax import tree
from graticule_language.syntax.automaton import automaton
from graticule_language.syntax.builder import Builder
from graticule_language.syntax.habits import mark_returns
from graticule_language.syntax.lexer import Token, tokenize
from graticule_language.syntax.pasted import warn_of_look_alikes
from graticule_language.syntax.recovery import recover
from graticule_language.syntax.report import Report

_MOST_DIAGNOSTICS = 25


@dataclass(frozen=True, slots=True, eq=False)
class Parsed:
    """What other declarations see of the item is never a guess: it is as written, or `Missing`.

    In a recovered body, a name that is still to be typed is a `Name` with no text.
    """

    item: tree.Item | None
    documentation: str
    diagnostics: tuple[Diagnostic, ...]
    sketch: tree.Item | None  # the item with its guesses kept, for an editor to find names in


def parse(declaration: Declaration, text: str) -> Parsed:
    tokens = tokenize(text)
    if len(tokens) - 1 > limits.DECLARATION_TOKENS:
        message = f"a declaration is limited to {limits.DECLARATION_TOKENS:,} tokens"
        hint = "split it, or work a table out with a comprehension"
        return refused(Place(declaration, tokens[0].span), message, hint)
    tokens, report = mark_returns(tokens), Report(declaration, text)
    builder = Builder(report)
    item = sketch = _build(tokens, builder)
    if item is None and not builder.has_given_up:
        report = Report(declaration, text)
        item, sketch = _build_recovered(tokens, report)
    if not (report.diagnostics or text.isascii()):
        warn_of_look_alikes(tokens, report)
    diagnostics = sorted(report.diagnostics, key=lambda diagnostic: diagnostic.place.span)
    documentation = doc_text(LINE_BREAK.split(text[: tokens[0].start]))
    return Parsed(item, documentation, tuple(diagnostics[:_MOST_DIAGNOSTICS]), sketch)


def refused(place: Place, message: str, hint: str) -> Parsed:
    """For text that is too long to be read."""
    return Parsed(None, "", (Diagnostic(Code.LIMIT_EXCEEDED, message, place, hint=hint),), None)


def _build(tokens: list[Token], builder: Builder) -> tree.Item | None:
    return cast(tree.Item | None, automaton().run(tokens, builder, patience=builder))


def _build_recovered(
    tokens: list[Token], report: Report
) -> tuple[tree.Item | None, tree.Item | None]:
    """The item, and its sketch."""
    recovered = recover(tokens, report)
    if recovered is None:
        return None, None
    if recovered.first_guess is None:
        item = _build(recovered.tokens, Builder(report))
        return item, item
    # What the builder objects to in a statement that was guessed at may not be the user's doing.
    objections = Report(report.declaration, report.text)
    item = _build(recovered.tokens, Builder(objections))
    report.diagnostics += [
        objection
        for objection in objections.diagnostics
        if all(_are_apart(report.text, objection, other) for other in report.diagnostics)
    ]
    return _without_guesses(item, recovered.tokens, recovered.first_guess), item


def _are_apart(text: str, one: Diagnostic, other: Diagnostic) -> bool:
    first, second = sorted((one.place.span, other.place.span))
    return any(mark in text[first.end : second.start] for mark in ";{}")


def _without_guesses(item: tree.Item | None, tokens: list[Token], guess: int) -> tree.Item | None:
    """Keeps an item only if its signature was written out before the first guess."""
    opening = "=" if isinstance(item, tree.Const) else "{"
    body = next((token for token in tokens if token.kind == opening), None)
    if body is None or body.text != opening or guess < body.end:
        return None
    match item:
        case tree.Const():
            return replace(item, value=tree.Missing(item.value.span))
        case tree.Function(result=None):  # it would be inferred from the guess
            gap = item.parameters_span.end
            return replace(item, result=tree.Missing(Span(gap, gap)))
        case tree.Function() | tree.Kernel() | tree.System() | tree.Test() | tree.Spiking():
            return item
    return None


def doc_text(lines: Iterable[str]) -> str:
    """Of those that are doc comments. A rule of slashes is none."""
    stripped = (line.strip() for line in lines)
    kept = (line[3:] for line in stripped if line.startswith("///") and not line.startswith("////"))
    return "\n".join(line.removeprefix(" ") for line in kept)
