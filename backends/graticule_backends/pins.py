"""The lines that a user adds to an FPGA's constraints, which a later build must not lose."""

import re

_SUFFIXES = (".lpf", ".xdc")
# How each line of `fpga/constraints.py` starts.
_GENERATED = re.compile(
    rb'# Written by Graticule\.|FREQUENCY PORT "clk" |create_clock -name clk '
    rb'|(UGROUP "|create_pblock |(add_cells_to|resize)_pblock \[get_pblocks )colocate_\d'
)


def may_hold_pins(name: str) -> bool:
    return name.endswith(_SUFFIXES)


def added_lines(constraints: bytes) -> bytes:
    """In their order, and ready to follow the generated ones."""
    lines = constraints.removeprefix(b"\xef\xbb\xbf").splitlines()
    added = b"\n".join(line for line in lines if not _GENERATED.match(line)).strip()
    return b"\n" + added + b"\n" if added else b""
