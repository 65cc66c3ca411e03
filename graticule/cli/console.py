"""Writing to the terminal, or to whatever stands in for it."""

import io
import os
import sys
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from typing import TextIO

# Controls, invisible formatting (which can reorder a line), line breaks and half characters.
_HARMFUL_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


class Status(IntEnum):
    OK = 0
    ERRORS = 1
    WRONG_CALL = 2
    INTERRUPTED = 130


class CallError(Exception):
    """The command was called wrongly, or a file that it names cannot be used."""

    def __init__(self, message: str, *excerpt: str) -> None:
        super().__init__(message)
        self.excerpt = excerpt


def prepare_streams() -> None:
    if isinstance(out := sys.stdout, io.TextIOWrapper) and isinstance(out.buffer, io.RawIOBase):
        # Under PYTHONUNBUFFERED, nothing would notice that a full disk took only part of a write.
        raw = io.FileIO(out.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), out.encoding, line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(result: str | bytes) -> None:
    """Prints to standard output. If its reader has gone, the command still ends as it would."""
    error = _write(sys.stdout, result)
    if error and not isinstance(error, BrokenPipeError):
        raise CallError(f"cannot write the output: {error.strerror}")


def say_lines(lines: Iterable[str]) -> None:
    """They may hold the user's text."""
    say("\n".join(map(harmless, lines)))


def say_exactly(data: bytes) -> None:
    """Prints source text: byte for byte, except to a terminal."""
    if sys.stdout is not None and sys.stdout.isatty():
        for line in data.decode(errors="replace").splitlines():
            say(harmless(line.expandtabs()))
    else:
        say(data)


def note(message: str) -> None:
    _write(sys.stderr, message)


def note_lines(lines: Iterable[str]) -> None:
    """They may hold the user's text."""
    for line in lines:
        note(harmless(line))


def note_remarks(remarks: Iterable[str]) -> None:
    note_lines(f"note: {each}" for each in remarks)


def wants_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream is not None and stream.isatty()


def harmless(text: str) -> str:
    """One line in which nothing can command a terminal, a character for a character."""
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in _HARMFUL_CATEGORIES else c for c in text)


def _write(stream: TextIO | None, text: str | bytes) -> OSError | None:
    if stream is None:
        return None
    try:
        if isinstance(text, bytes):
            stream.buffer.write(text)
            stream.flush()
        else:
            print(text, file=stream, flush=True)
    except OSError as error:
        # Otherwise Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None
