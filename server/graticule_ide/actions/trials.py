"""Tries an edit on the workspace and takes it back, to see what it would cure and cause."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from graticule_analysis.checks.declarations import body_findings
from graticule_ide.located import FileEdit
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.modules import declarations, overlapping, parsed
from graticule_language.places import Declaration, Span, spliced
from graticule_language.query import Database
from graticule_language.syntax import tree

_MOST_USERS = 8  # checked after a change to what a declaration offers others


@dataclass(frozen=True, slots=True)
class Outcome:
    cures: bool
    new_here: int  # errors and warnings, in the declaration itself
    new_elsewhere: int
    left: int  # in the declaration itself, old and new

    @property
    def is_harmless(self) -> bool:
        return not self.new_here and not self.new_elsewhere


def edited(db: Database, edits: Iterable[FileEdit]) -> dict[str, str]:
    """The new text of each file that they touch."""
    by_file: dict[str, list[tuple[Span, str]]] = {}
    for edit in edits:
        by_file.setdefault(edit.file, []).append((Span(edit.start, edit.end), edit.text))
    return {file: spliced(db.file(file) or "", own) for file, own in by_file.items()}


@contextmanager
def applied(db: Database, edits: Iterable[FileEdit]) -> Iterator[None]:
    texts = edited(db, edits)
    originals = {file: db.file(file) or "" for file in texts}
    try:
        _set_files(db, texts)
        yield
    finally:
        _set_files(db, originals)


def outcome(
    db: Database, subject: Declaration, edits: Sequence[FileEdit], target: Diagnostic | None = None
) -> Outcome:
    """Only the quick checks are run: of the subject, what is edited, and a few of its users."""
    others = [each for each in _affected(db, edits) if each != subject]
    before, others_before = _problems(db, [subject]), _problems(db, others)
    with applied(db, edits):
        # An edit to a `use` changes what the declaration is called.
        remaining = [subject] if subject in declarations(db, subject.module) else []
        after, others_after = _problems(db, remaining), _problems(db, others)
        cures = not any(elaborate(db, each).misparsed for each in remaining)
    if target is not None:
        key = (target.code, target.severity, target.message)
        cures &= after[key] < before[key]
        before[key] -= cures
    elsewhere = _growth(others_before, others_after)
    return Outcome(cures, _growth(before, after), elsewhere, _growth(Counter(), after))


_Problems = Counter[tuple[Code, Severity, str]]


def _problems(db: Database, subjects: Iterable[Declaration]) -> _Problems:
    found = (each for subject in subjects for each in body_findings(db, subject).diagnostics)
    return Counter((each.code, each.severity, each.message) for each in found)


def _growth(before: _Problems, after: _Problems) -> int:
    """By code, since a message quotes text that the edit may have changed."""
    was, now = (
        Counter(code for code, severity, _ in each.elements() if severity is not Severity.HINT)
        for each in (before, after)
    )
    return (now - was).total()


def _affected(db: Database, edits: Sequence[FileEdit]) -> list[Declaration]:
    found: dict[Declaration, None] = {}
    for edit in edits:
        for declaration, base in overlapping(db, edit.file, edit.start, edit.end):
            if definition(db, declaration) is not None:
                found[declaration] = None
                if _reaches_users(db, declaration, edit.start - base):
                    found |= dict.fromkeys(islice(users(db, declaration), _MOST_USERS))
    return list(found)


def _reaches_users(db: Database, declaration: Declaration, offset: int) -> bool:
    item = parsed(db, declaration).item
    has_stated_result = isinstance(item, tree.Function) and item.result is not None
    if isinstance(item, tree.Function | tree.Kernel) and offset > item.body.span.start:
        return isinstance(item, tree.Function) and not has_stated_result
    return True


def users(db: Database, declaration: Declaration) -> Iterator[Declaration]:
    """The declarations of its own module that name it. Only those with the word are looked into."""
    path, name = declaration.module, re.escape(declaration.name)
    seen = {declaration}
    for word in re.finditer(rf"{name}(?!\w)", db.file(path) or ""):
        for user, _ in overlapping(db, path, *word.span()):
            if user not in seen:
                seen.add(user)
                if any(each.subject == declaration for each in elaborate(db, user).mentions):
                    yield user


def _set_files(db: Database, texts: dict[str, str]) -> None:
    for file, text in texts.items():
        db.set_file(file, text)
