"""The files that commands read and write."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from typing import BinaryIO

from graticule.cli.console import CallError
from graticule.cli.json_slips import RepeatedKeyError, repetition, slip, unambiguous
from graticule.cli.project import Project, RefusedError
from graticule_backends.replacing import replacement
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code, Severity
from graticule_language.prose import listed, printable
from graticule_language.source import decode, encode_like, encoding_of


class Format(Enum):
    JSON = ".json"
    CSV = ".csv"
    TSV = ".tsv"
    NPY = ".npy"
    NPZ = ".npz"


_FORMATS = {each.value: each for each in Format}


def format_of(given: str | None) -> Format:
    """Without a file or a known suffix, as with a pipe, it is JSON."""
    return _FORMATS.get(Path(given or "").suffix.lower(), Format.JSON)


def check_output(given: str, needed: Sequence[str]) -> None:
    """Before the run, so that no work is lost. `needed` are the files that it reads."""
    path = Path(given)
    check_suffix("--output", given, *_FORMATS)
    for other in needed:
        with suppress(OSError):
            found = os.fstat(sys.stdin.fileno()) if other == "-" else Path(other).stat()
            if os.path.samestat(path.stat(), found):
                raise CallError(f"--output {given} would replace the input; choose another file")
    check_writable(given)


def check_suffix(flag: str, given: str, *suffixes: str) -> None:
    if Path(given).suffix.lower() not in suffixes:
        raise CallError(f"{flag} takes a file that ends in {listed(suffixes, 'or')}, not {given}")


def check_writable(given: str) -> None:
    path = Path(given)
    with _writing(given):
        if path.exists() and not path.is_file():
            raise CallError(f"cannot write {given}: it is not an ordinary file")
        if not path.parent.is_dir():
            raise CallError(f"cannot write {given}: there is no folder {path.parent}")


def check_rewritable(given: str) -> None:
    """Of the user's own source. Renaming over it would pass by its permissions."""
    if not Path(given).is_file():
        raise CallError(f"cannot write {given}: it is not an ordinary file")
    if not (os.access(given, os.W_OK) and Path(given).stat().st_mode & 0o222):
        raise CallError(f"cannot write {given}: it is read-only")


def check_replaceable(given: str, noun: str, is_ours: Callable[[BinaryIO], bool]) -> None:
    """As `check_writable`, and the file must be absent, empty or one of our own."""
    check_writable(given)
    with suppress(OSError):
        if not Path(given).exists() or not Path(given).stat().st_size:
            return
        with Path(given).open("rb") as file:
            if is_ours(file):
                return
    raise CallError(
        f"{given} is in the way, and is not {noun} that Graticule wrote; "
        "move it, or choose another file"
    )


@contextmanager
def replacing(given: str) -> Iterator[BinaryIO]:
    """A file that takes the place of the one given, all at once, if nothing fails."""
    with _writing(given), replacement(Path(given)) as file:
        yield file


def rewrite(given: str, saved: bytes, original: str, text: str) -> None:
    """In the encoding of the bytes `saved`, and only if the file still holds `original`."""
    with replacing(given) as file:
        file.write(encode_like(saved, text))
        if read_bytes(given) != encode_like(saved, original):
            encoding = encoding_of(saved).upper()
            raise CallError(f"{given} has changed meanwhile, or is not valid {encoding}")


@contextmanager
def _writing(given: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CallError(f"cannot write {given}: {error.strerror or error}") from None


def read_bytes(given: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if given == "-" else Path(given).read_bytes()
    except OSError as error:
        raise CallError(f"cannot read {given}: {error.strerror}") from None


def text_of(data: bytes) -> str:
    """Of a data file. Windows-1252 is what a spreadsheet saves, unless it is told otherwise."""
    text = decode(data)
    if "\ufffd" in text and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("cp1252")
    return text


def read_json(project: Project, given: str | None, data: bytes) -> object:
    if given is None:
        return None
    text, hint = text_of(data), None
    try:
        return json.loads(text, object_pairs_hook=unambiguous)
    except RepeatedKeyError as error:
        code, offset = Code.SYNTAX, repetition(text, key := error.args[0])
        message = f"this object already has another value for `{printable(key)}`"
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        code, offset, hint = Code.SYNTAX, error.pos, slip(text, error.pos)
        message = f"the input is not valid JSON: {reason[0].lower()}{reason[1:]}"
    except RecursionError:
        code, offset, message = Code.LIMIT_EXCEEDED, 0, "the input is nested too deeply"
    except ValueError:
        code, offset, message = Code.LIMIT_EXCEEDED, 0, "a number in the input has too many digits"
    raise RefusedError([error_at(project, given, text, offset, code, message, hint)])


def error_at(
    project: Project,
    given: str,
    text: str,
    offset: int,
    code: Code,
    message: str,
    hint: str | None = None,
) -> FileDiagnostic:
    """A complaint about one character of a file."""
    where = project.workspace.where(project.attach(given, text), offset, min(offset + 1, len(text)))
    return FileDiagnostic(*where, code, Severity.ERROR, message, hint=hint)
