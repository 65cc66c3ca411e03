"""Puts a build's files in a folder that may hold an earlier build, and the user's own files.

Everything is written to a staging folder first, beside links to what it replaces, and then renamed
into place. A journal lets a failure among the renames be undone: at once or, if the process was
killed, by the next build.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from graticule_backends.errors import UsageError
from graticule_backends.pins import added_lines, may_hold_pins, record_of
from graticule_backends.replacing import locked, settle, undisturbed

REPORT = "report.json"
ARRAYS_OF = "arrays_of"
"""The key of a report whose files a program reads, and no build could make again."""
_FORMAT_KEY, _FORMAT = "graticule_report", 1
_STAGING = ".graticule-staging"


def publish(
    directory: Path, files: Mapping[str, bytes], summary: Mapping[str, object]
) -> dict[str, object]:
    """Writes the files and a report that lists them, and gives the report."""
    report = {_FORMAT_KEY: _FORMAT, **summary, **record_of(files), "files": sorted(files)}
    contents = {**files, REPORT: (json.dumps(report, indent=2, allow_nan=False) + "\n").encode()}
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with locked(directory):
            source = earlier_report(directory).get(ARRAYS_OF)
            if source and ARRAYS_OF not in summary:
                raise UsageError(f"{directory} holds the arrays of {source}; choose another folder")
            _replace(directory, contents)
    except OSError as error:
        reason = "it is not a folder" if directory.is_file() else error.strerror or str(error)
        raise UsageError(f"cannot write to {directory}: {reason}") from error
    return report


def earlier_report(directory: Path) -> Mapping[str, object]:
    """It is empty unless the folder holds a build by this version."""
    with suppress(OSError):
        report = _read_json(directory / REPORT)
        if isinstance(report, dict) and report.get(_FORMAT_KEY) == _FORMAT:
            return report
    return {}


def _replace(directory: Path, contents: Mapping[str, bytes]) -> None:
    staging = directory / _STAGING
    _recover(directory)
    ours = _previous_files(directory)
    for name in contents:
        if not _is_inside(directory, name) or (
            name not in ours and os.path.lexists(directory / name)
        ):
            raise UsageError(
                f"{directory / name} is in the way, and no earlier build wrote it; "
                "move it, or choose another folder"
            )
    stale = [name for name in ours if name not in contents]
    contents = _with_pins(directory, contents, ours)
    staging.mkdir()
    try:
        _stage(directory, contents, ours)
        _write(staging / "journal.new", json.dumps([*stale, *contents]).encode())
        (staging / "journal.new").replace(staging / "journal")
        with undisturbed():
            for name in stale:
                (directory / name).unlink()
            for name in contents:
                _move(staging / "new" / name, directory / name)
            (staging / "journal").unlink()
    finally:
        _recover(directory)


def _with_pins(
    directory: Path, contents: Mapping[str, bytes], ours: Sequence[str]
) -> Mapping[str, bytes]:
    whole, report = dict(contents), earlier_report(directory)
    for name in filter(may_hold_pins, ours):
        if not (added := added_lines((directory / name).read_bytes(), report)):
            continue
        if name not in whole:
            raise UsageError(
                f"{directory / name} holds lines of yours, and this build would remove it; "
                "move it, or choose another folder"
            )
        whole[name] += added
    return whole


def _stage(directory: Path, contents: Mapping[str, bytes], ours: Sequence[str]) -> None:
    for name, data in contents.items():
        _write(directory / _STAGING / "new" / name, data)
    for name in ours:
        backup = directory / _STAGING / "old" / name
        backup.parent.mkdir(parents=True, exist_ok=True)
        _duplicate(directory / name, backup)


def _duplicate(source: Path, target: Path) -> None:
    """A link where there can be one, since it needs no room on a disk that may be full."""
    target.unlink(missing_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def _recover(directory: Path) -> None:
    """Undoes a replacement that did not finish, and clears the staging folder away."""
    staging = directory / _STAGING
    if staging.is_symlink() or not staging.exists():
        return
    journal = _names(directory, _read_json(staging / "journal"))
    for name in journal:
        backup = staging / "old" / name
        if os.path.lexists(backup) and _is_inside(staging, f"old/{name}"):
            # A duplicate, so that being killed here too leaves the journal true.
            _duplicate(backup, staging / "restored")
            _move(staging / "restored", directory / name)
        elif not os.path.lexists(staging / "new" / name):
            (directory / name).unlink(missing_ok=True)
    (staging / "journal").unlink(missing_ok=True)
    shutil.rmtree(staging)


def _previous_files(directory: Path) -> list[str]:
    report = _read_json(directory / REPORT)
    if not isinstance(report, dict) or _FORMAT_KEY not in report:
        return []
    if report[_FORMAT_KEY] != _FORMAT:
        raise UsageError(
            f"{directory} holds a build by another version of Graticule; "
            "remove it, or choose another folder"
        )
    names = dict.fromkeys([*_names(directory, report.get("files")), REPORT])
    return [name for name in names if (directory / name).is_file()]


def _names(directory: Path, listing: object) -> list[str]:
    """The paths in a list read from disk that can be trusted."""
    names = listing if isinstance(listing, list) else []
    return [name for name in names if isinstance(name, str) and _is_inside(directory, name)]


def _is_inside(directory: Path, name: str) -> bool:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or str(path) != name:
        return False
    try:
        return (directory / name).parent.resolve() == directory.resolve() / path.parent
    except (ValueError, RuntimeError):
        return False


def _read_json(path: Path) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(path.read_bytes()) if path.is_file() else None
    return None


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        settle(file)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
