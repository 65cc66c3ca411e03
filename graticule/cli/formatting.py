"""`graticule fmt`."""

import difflib
import os
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graticule.cli.console import CallError, Status, harmless, note, say, say_exactly
from graticule.cli.files import check_rewritable, error_at, read_bytes, replacing
from graticule.cli.project import Project, say_json, source_files, tally
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code
from graticule_language.format.modules import format_module
from graticule_language.prose import counted
from graticule_language.source import ENOUGH_BYTES, decode, encode_like, encoding_of

_STANDARD_INPUT = "-"


@dataclass(frozen=True, slots=True)
class _Outcome:
    given: str
    old: bytes
    new: bytes
    errors: Sequence[FileDiagnostic] = ()

    @property
    def is_changed(self) -> bool:
        return self.old != self.new


def format_files(project: Project, arguments: Namespace) -> Status:
    is_filter = _STANDARD_INPUT in arguments.paths
    if is_filter and len(arguments.paths) > 1:
        raise CallError("`-` is standard input, and cannot be given with other paths")
    names = arguments.paths if is_filter else source_files(arguments.paths)
    outcomes = [_format(project, given) for given in names]
    changed = [each for each in outcomes if each.is_changed]
    errors = [error for each in outcomes for error in each.errors]
    is_dry = arguments.check or arguments.diff
    if not (is_dry or is_filter):
        _write_all(changed)

    if project.as_json:
        files = [_json_of(each, arguments.diff, is_filter) for each in outcomes]
        say_json({**project.json_of(errors), "files": files})
    elif is_filter and not is_dry:
        project.note_diagnostics(errors)
        say_exactly(outcomes[0].new)
    elif arguments.diff:
        project.note_diagnostics(errors)
        say_exactly("".join(map(_diff, changed)).encode(errors="surrogateescape"))
        note(_summary(outcomes, is_dry))
    else:
        project.say_diagnostics(errors)
        for each in changed:
            say(harmless(f"{'would format' if is_dry else 'formatted'} {each.given}"))
        say(_summary(outcomes, is_dry))
    return Status.ERRORS if errors or (is_dry and changed) else Status.OK


def _format(project: Project, given: str) -> _Outcome:
    """A file with any error stays as it is."""
    if given != _STANDARD_INPUT and _is_huge(given):
        refusal = format_module(project.workspace.db, project.workspace.load(given)).diagnostics
        return _Outcome(given, b"", b"", project.workspace.locate_all(refusal))
    data = read_bytes(given)
    text, encoding = decode(data), encoding_of(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        offset = len(decode(data[: error.start]))
        message = f"this is not valid {encoding.upper()}; save the file as UTF-8 to format it"
        return _Outcome(
            given, data, data, [error_at(project, given, text, offset, Code.SYNTAX, message)]
        )
    result = format_module(project.workspace.db, project.attach(given, text))
    if result.diagnostics:
        return _Outcome(given, data, data, project.workspace.locate_all(result.diagnostics))
    return _Outcome(given, data, encode_like(data, result.text))


def _is_huge(given: str) -> bool:
    """Whether it is past the limit whatever it holds, and so need not be read whole."""
    return os.access(given, os.R_OK) and Path(given).stat().st_size >= ENOUGH_BYTES


def _write_all(changed: Sequence[_Outcome]) -> None:
    for each in changed:
        check_rewritable(each.given)
    for each in changed:
        with replacing(each.given) as file:
            file.write(each.new)
            if read_bytes(each.given) != each.old:
                raise CallError(f"{each.given} changed while it was being formatted; try again")


def _json_of(outcome: _Outcome, with_diff: bool, with_text: bool) -> dict[str, object]:
    entry: dict[str, object] = {"file": outcome.given, "changed": outcome.is_changed}
    if with_diff:
        entry["diff"] = _diff(outcome)
    if with_text and not outcome.errors:
        entry["text"] = outcome.new.decode(encoding_of(outcome.new))
    return entry


def _diff(outcome: _Outcome) -> str:
    """As `patch` reads it, for which only a line feed ends a line."""
    if not outcome.is_changed:
        return ""
    old, new = (
        re.findall(r"[^\n]*\n|[^\n]+", data.decode(encoding_of(data)))
        for data in (outcome.old, outcome.new)
    )
    lines = difflib.unified_diff(old, new, outcome.given, outcome.given)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _summary(outcomes: Sequence[_Outcome], is_dry: bool) -> str:
    changed = sum(each.is_changed for each in outcomes)
    summary = f"{changed:,} of {counted(len(outcomes), 'file')} "
    summary += "would change" if is_dry else "changed"
    if refused := [each for each in outcomes if each.errors]:
        errors = tally([error for each in refused for error in each.errors])
        summary += f"; {len(refused):,} left unformatted, with {errors}"
    return summary
