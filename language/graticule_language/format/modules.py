"""Formats a file, one declaration at a time."""

from dataclasses import dataclass
from itertools import groupby

from graticule_language import limits, modules
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.format.changes import differ_only_in_layout
from graticule_language.format.concrete import Gap, parse_concrete, shape
from graticule_language.format.document import BREAK, COMMENT_MARK, WIDTH, Concat, render
from graticule_language.format.layout import layout
from graticule_language.format.spacing import between_items, comments_in
from graticule_language.places import Declaration, Place, Span
from graticule_language.query import Database, query
from graticule_language.source import BYTE_ORDER_MARK, LINE_BREAK, newline_of
from graticule_language.syntax.outline import split

_COMMENT_DISTANCE = 2
_MOST_PASSES = 4


@dataclass(frozen=True, slots=True)
class Formatted:
    text: str
    diagnostics: tuple[Diagnostic, ...]  # why some declarations are left as they were


def format_module(db: Database, path: str) -> Formatted:
    """A declaration that does not parse is left as it is, and so is the space around it."""
    text = db.file(path) or ""
    newline = newline_of(text)
    result = _format_lines(db, path, newline)
    # The first line may have been joined to one that was left as it was, with another ending.
    if result.diagnostics and (settled := newline_of(result.text)) != newline:
        return _format_lines(db, path, settled)
    return result


def _format_lines(db: Database, path: str, newline: str) -> Formatted:
    text = db.file(path) or ""
    end = int(text.startswith(BYTE_ORDER_MARK))
    done = [text[:end]]
    run: list[str] = []  # since the last declaration that was left
    diagnostics: list[Diagnostic] = []
    declarations = modules.declarations(db, path)
    for declaration in declarations:
        db.checkpoint()
        start = modules.offset(db, declaration)
        gap, end = text[end:start], start + len(modules.declaration_text(db, declaration))
        result = _format_declaration(db, declaration)
        if not isinstance(result, str):
            done += [_finish("".join(run), newline), gap, text[start:end]]
            diagnostics += result
            run = []
        elif diagnostics and not run:
            done.append(gap)
            run.append(result)
        else:
            run += [_between(gap, is_first=not run, is_last=False), result]
    if diagnostics and not run:
        done.append(text[end:])
    else:
        run.append(_between(text[end:], is_first=not run, is_last=True))
    new = "".join([*done, _finish("".join(run), newline)])
    if len(new) > limits.FILE_CHARACTERS >= len(text):
        return Formatted(text, (*diagnostics, *map(_too_long, declarations[:1])))
    if new != text and not (differ_only_in_layout(text, new) and _outline(text) == _outline(new)):
        return Formatted(text, (*diagnostics, *map(_fault, declarations[:1])))
    return Formatted(new, tuple(diagnostics))


@query
def _format_declaration(db: Database, declaration: Declaration) -> str | tuple[Diagnostic, ...]:
    found = modules.parsed(db, declaration).diagnostics
    if errors := tuple(each for each in found if each.severity is Severity.ERROR):
        return errors
    limits.allow_deep_nesting()
    return _settled(modules.declaration_text(db, declaration)) or (_fault(declaration),)


def _settled(original: str) -> str | None:
    """A layout that parses as the original does, and that formatting again would not change."""
    text, tree = LINE_BREAK.sub("\n", original), parse_concrete(original)
    if tree is None:
        return None
    meaning = shape(tree)
    for _ in range(_MOST_PASSES):
        marked = render(layout(tree))
        new = _finish(marked, "\n")
        if new == text:
            return marked
        text, tree = new, parse_concrete(new)
        if tree is None or shape(tree) != meaning or len(split(new)) != 1:
            return None
        if not differ_only_in_layout(original, new):
            return None
    return None


def _between(text: str, is_first: bool, is_last: bool) -> str:
    """The comments and blank lines outside the declarations."""
    gap = Gap.of("\n" + text if is_first else text)
    parts = [*comments_in(gap), BREAK] if is_last else between_items(gap, BREAK)
    written = render(Concat(parts))
    return written.lstrip("\n") if is_first else written


def _finish(marked: str, newline: str) -> str:
    """Lines up the comments that follow code on neighbouring lines, if there is room."""
    lines: list[str] = []
    rows = (line.partition(COMMENT_MARK) for line in marked.split("\n"))
    for has_comments, group in groupby(rows, key=lambda row: bool(row[1])):
        codes, _, comments = zip(*group, strict=True)
        if not has_comments:
            lines += codes
            continue
        column = max(map(len, codes))
        if column + _COMMENT_DISTANCE + max(map(len, comments)) > WIDTH:
            column = 0
        for code, comment in zip(codes, comments, strict=True):
            lines.append(code.ljust(column) + " " * _COMMENT_DISTANCE + comment)
    return newline.join(lines)


def _outline(text: str) -> list[tuple[str, bool]]:
    """The declarations, and which have doc comments."""
    return [(each.keyword, each.text.startswith("///")) for each in split(text)]


def _too_long(declaration: Declaration) -> Diagnostic:
    message = f"formatted, this file would be over {limits.FILE_CHARACTERS:,} characters long"
    place = Place(declaration, Span(0, 1))
    return Diagnostic(Code.LIMIT_EXCEEDED, message, place, hint="split it into modules")


def _fault(declaration: Declaration) -> Diagnostic:
    message = "this is left unformatted, as no layout was found that is sure to mean the same"
    hint = "this is a fault in Graticule; please report it"
    return Diagnostic(Code.INTERNAL_ERROR, message, Place(declaration, Span(0, 1)), hint=hint)
