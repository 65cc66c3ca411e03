"""Adapts a loop to a batch that does not fit in the cache.

An ordinary store first reads the cache line that it is about to overwrite. Storing straight to
memory saves that traffic, but only some addresses allow it, which is decided when the code runs.
"""

from collections.abc import Sequence
from dataclasses import replace

from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout
from graticule_backends.cpu.transfer import Access, bypass_alignment
from graticule_backends.cpu.writer import Operand, Routine, integer


def for_long_batch(
    routine: Routine, cells: Cells, accesses: Sequence[Sequence[Access]], lanes: int
) -> list[list[Access]]:
    *arguments, results = ([replace(each, is_long=True) for each in group] for group in accesses)
    sources = [access.pointer for group in arguments for access in group]
    for number, access in enumerate(results):
        item = cells.size(access.stream.scalar)
        alignment = bypass_alignment(access.layout, item * lanes)
        if alignment is not None:
            results[number] = replace(
                access, bypass=_may_bypass(routine, access, alignment, sources)
            )
    return [*arguments, results]


def _may_bypass(
    routine: Routine, access: Access, alignment: int, sources: Sequence[Operand]
) -> Operand:
    bits = routine.cast("ptrtoint", access.pointer, "i64")
    for stride in access.strides if access.layout is Layout.PLANAR else ():
        bits = routine.binary("or", bits, stride)
    allowed = routine.compare(
        "icmp eq", routine.binary("and", bits, integer(alignment - 1)), integer(0)
    )
    # A result that replaces an argument is in the cache already.
    for source in sources:
        allowed = routine.binary("and", allowed, routine.compare("icmp ne", access.pointer, source))
    return allowed
