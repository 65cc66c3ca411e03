"""How a compiled kernel, which returns whenever it has to wait, is resumed.

All that outlives a return is in a block of state that the caller provides, zeroed at first:
`HEADER`, then a token in cells of `TOKEN_CELL` bytes, then buffers and saved values.
"""

import struct
from dataclasses import dataclass
from enum import IntEnum

from graticule_analysis.ir.model import Function
from graticule_language.places import Place
from graticule_language.types import scalar_count

HEADER = struct.Struct("=qii")  # the steps left, the site of the last return, and its port
TOKEN_CELL = 8


class Event(IntEnum):
    """Why the routine returned."""

    ENDED = 0
    SEND = 1
    RECV = 2
    PAUSED = 3
    FAILED = 4
    SPENT = 5


@dataclass(frozen=True, slots=True)
class Site:
    event: Event
    place: Place
    message: str = ""  # of a check


@dataclass(frozen=True, slots=True)
class Frame:
    """What the caller must know of a routine's state."""

    size: int
    parameters: tuple[int, ...]  # the offsets of the body's own buffers
    sites: tuple[Site, ...]  # numbered from 1


def token_cells(function: Function) -> int:
    return max((scalar_count(port.token) for port in function.ports), default=0)
