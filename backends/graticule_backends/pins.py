"""The lines that a user adds to an FPGA's constraints, which a later build must not lose."""

import re
from collections.abc import Mapping

from graticule_language.source import as_utf8

_SUFFIXES = (".lpf", ".xdc")
_KEY = "constraints"
# For a report that lacks the key: how each line of `fpga/constraints.py` starts.
_GENERATED = re.compile(
    rb'# Written by Graticule\.|FREQUENCY PORT "clk" |create_clock -name clk '
    rb'|(UGROUP "|create_pblock |(add_cells_to|resize)_pblock \[get_pblocks )colocate_\d'
)


def may_hold_pins(name: str) -> bool:
    return name.endswith(_SUFFIXES)


def record_of(files: Mapping[str, bytes]) -> dict[str, object]:
    """What a report holds so that the next build can tell its lines from the user's."""
    lines = [x for name in filter(may_hold_pins, files) for x in files[name].decode().splitlines()]
    return {_KEY: list(filter(None, lines))} if lines else {}


def added_lines(constraints: bytes, report: Mapping[str, object]) -> bytes:
    """In their order, and ready to follow the generated ones. A changed line counts as added."""
    lines = as_utf8(constraints).splitlines()
    if isinstance(recorded := report.get(_KEY), list):
        ours = {str(each).encode(errors="replace") for each in recorded}
        kept = [line for line in lines if line.strip() not in ours]
    else:
        kept = [line for line in lines if not _GENERATED.match(line)]
    added = b"\n".join(kept).strip()
    return b"\n" + added + b"\n" if added else b""
