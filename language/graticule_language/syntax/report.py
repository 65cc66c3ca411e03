"""Collects the syntax diagnostics of one declaration."""

from collections.abc import Iterable

from graticule_language.diagnostics import Code, Diagnostic, Edit, Fix, Label, Severity
from graticule_language.places import Declaration, Place, Span
from graticule_language.prose import quoted
from graticule_language.source import LINE_BREAK


class Report:
    def __init__(self, declaration: Declaration, text: str) -> None:
        self.declaration = declaration
        self.text = text
        self.diagnostics: list[Diagnostic] = []

    def error(
        self,
        span: Span,
        message: str,
        hint: str | None = None,
        *fixes: Fix,
        labels: Iterable[tuple[Span, str]] = (),
        code: Code = Code.SYNTAX,
        severity: Severity = Severity.ERROR,
    ) -> None:
        placed = tuple(Label(self._place(where), text) for where, text in labels)
        place = self._place(span)
        self.diagnostics.append(Diagnostic(code, message, place, placed, hint, fixes, severity))

    def fix(self, title: str, *edits: tuple[Span, str]) -> Fix:
        return Fix(title, tuple(Edit(self._place(span), text) for span, text in edits))

    def rewrite(self, span: Span, text: str) -> Fix:
        return self.fix(f"Write {quoted(text)}", (span, text))

    def parenthesise(self, span: Span) -> Fix:
        return self.rewrite(span, f"({span.of(self.text)})")

    def quote(self, span: Span) -> str:
        return quoted(span.of(self.text))

    def breaks_line(self, start: int, end: int) -> bool:
        return LINE_BREAK.search(self.text, start, end) is not None

    def _place(self, span: Span) -> Place:
        return Place(self.declaration, span)
