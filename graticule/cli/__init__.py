"""The command line. Each command imports what it needs when it runs, so that start-up is quick."""

import atexit
import gc
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from graticule.cli.arguments import parse_arguments
from graticule.cli.console import CallError, Status, harmless, note, note_lines, prepare_streams
from graticule.cli.interrupts import ending_on_interrupt

# The database grows steadily and makes little garbage, so frequent collections find nothing.
_OBJECTS_A_COLLECTION = 500_000


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    prepare_streams()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(_skip_last_collection)
    try:
        with ending_on_interrupt() if argv is None else nullcontext():
            return _run(argv)
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except CallError as error:
        note_lines((f"graticule: {error}", *error.excerpt))
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        note(harmless(f"graticule: internal error: {error!r}; PYTHONDEVMODE=1 shows where"))
    return Status.WRONG_CALL


def _skip_last_collection() -> None:
    """Python would collect every object, only to exit. But slang's bindings list any left over."""
    if "pyslang" not in sys.modules:
        gc.freeze()


def _run(argv: Sequence[str] | None) -> Status:
    arguments = parse_arguments(argv)
    if arguments.command == "lsp":
        from graticule_server.stdio import serve

        serve()
    if arguments.command == "place":
        from graticule_backends.placement.search import compile_ahead

        compile_ahead()
    from graticule.cli.commands import carry_out

    return carry_out(arguments)
