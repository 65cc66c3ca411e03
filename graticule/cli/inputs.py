"""Reading the JSON that `run` is given."""

import json
import sys
from pathlib import Path

from graticule.cli.console import CallError
from graticule.cli.project import Project, RefusedError
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code, Severity
from graticule_language.source import LineIndex, decode


def read_input(project: Project, given: str) -> object:
    try:
        text = decode(sys.stdin.buffer.read() if given == "-" else Path(given).read_bytes())
    except OSError as error:
        raise CallError(f"cannot read {given}: {error.strerror}") from None
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        code, offset = Code.SYNTAX, error.pos
        message = f"the input is not valid JSON: {reason[0].lower()}{reason[1:]}"
    except RecursionError:
        code, offset, message = Code.LIMIT_EXCEEDED, 0, "the input is nested too deeply"
    except ValueError:
        code, offset, message = Code.LIMIT_EXCEEDED, 0, "a number in the input has too many digits"
    end = min(offset + 1, len(text))
    lines = LineIndex(text)
    (line, column), (end_line, end_column) = lines.position(offset), lines.position(end)
    where = (offset, end, line + 1, column + 1, end_line + 1, end_column + 1)
    file = project.attach(given, text)
    raise RefusedError([FileDiagnostic(file, *where, code, Severity.ERROR, message)])
