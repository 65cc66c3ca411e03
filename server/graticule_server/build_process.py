"""The child process of a build: it reads an order and writes the outcome, both as JSON."""

import json
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graticule_ide.entries import UnknownEntryError, find_entry
from graticule_ide.located import FileDiagnostic
from graticule_ide.workspace import Workspace
from graticule_language.prose import counted
from graticule_server.streams import take_stdout


@dataclass(frozen=True, slots=True)
class Order:
    file: str
    name: str
    target: str
    directory: str
    buffers: dict[str, str]


def carry_out(order: Order) -> dict[str, object]:
    # The server imports this module for `Order`, and must not pay for the back ends.
    from graticule_backends import pipeline
    from graticule_backends.errors import ProgramError, UsageError

    workspace = Workspace()
    for file, text in order.buffers.items():
        workspace.open(file, text)
    try:
        diagnostics = workspace.check(order.file)
    except OSError as error:
        return {"bad_request": f"cannot read {order.file}: {error.strerror}"}
    try:
        entry = find_entry(workspace, order.file, order.name)
        if entry is None or any(each.is_error for each in diagnostics):
            return _failure(order, diagnostics)
        options = pipeline.Options(target=order.target)
        return {"report": pipeline.build(workspace.db, entry, options, Path(order.directory))}
    except (UnknownEntryError, UsageError) as error:
        return {"bad_request": str(error)}
    except ProgramError as error:
        return _failure(order, workspace.locate_all(error.diagnostics))


def _failure(order: Order, diagnostics: Sequence[FileDiagnostic]) -> dict[str, object]:
    errors = [each for each in diagnostics if each.is_error] or diagnostics
    first = errors[0]
    message = f"cannot build `{order.name}`: {Path(first.file).name}:{first.line}: {first.message}"
    if len(errors) > 1:
        message += f" (and {counted(len(errors) - 1, 'more error')})"
    return {"failure": message, "diagnostics": [each.to_json() for each in diagnostics]}


def main() -> None:
    # A cancelled build unwinds, so that it clears away what it had half written.
    signal.signal(signal.SIGTERM, lambda _signal, _frame: sys.exit(1))
    with take_stdout() as output:
        output.write(json.dumps(carry_out(Order(**json.load(sys.stdin.buffer)))).encode())


if __name__ == "__main__":
    main()
