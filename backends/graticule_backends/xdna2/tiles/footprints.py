"""What a kernel's program takes of a core's memory."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from graticule_analysis.checks.colocation.memory import Stored, bytes_of
from graticule_analysis.code import kernel_state
from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.model import Function, Op, Value, buffer_of
from graticule_analysis.systems.network import BoundKernel
from graticule_backends.xdna2.cores import STACK_BYTES, Plan, Port
from graticule_backends.xdna2.objects import WORD_BYTES, buffer_bytes, object_shape
from graticule_language.query import Database, bulky_query
from graticule_language.types import Cell, holds_array, scalar_count

Rows = tuple[tuple[Cell, ...], ...]  # of each port


class Footprint(NamedTuple):
    items: tuple[Stored, ...]  # the largest first
    copies: Mapping[int, int]  # by port: the bytes that it adds unless it may hold an object


@bulky_query
def footprint(
    db: Database, kernel: BoundKernel, code: Function, rows: Rows, number: NumberFormat
) -> Footprint:
    """An array that the kernel declares counts even if its code does without it, as on any chip.

    Raises ProgramError if the kernel computes in a format that a core lacks.
    """

    def size(buffer: Value) -> int:
        return buffer_bytes(buffer, number)

    def planned(may_hold: bool) -> Plan:
        return Plan(code, [Port("", *object_shape(row, number), may_hold) for row in rows], number)

    held = planned(may_hold=True)
    in_place, copies = held.tokens.in_place, dict.fromkeys(range(len(rows)), 0)
    for buffer in (
        in_place.keys() - planned(may_hold=False).tokens.in_place.keys() if in_place else ()
    ):
        copies[cast("int", held.facts.known(in_place[buffer][0].operands[0]))] += size(buffer)
    buffers = [x.results[0] for x in code.body.walk() if x.op in (Op.ALLOCATE, Op.TABLE)]
    buffers.sort(key=in_place.__contains__)
    items = []
    for name, type_, place in ((x.name, x.type, x.place) for x in kernel_state(db, kernel)):
        if own := next((x for x in buffers if buffer_of(x).length == scalar_count(type_)), None):
            buffers.remove(own)
        if own not in in_place and (own or holds_array(type_)):
            items.append(Stored(f"`{name}`", size(own) if own else bytes_of(type_), place))
    others = sum(size(each) for each in buffers if each not in in_place)
    # A word for the next object of each FIFO, and one for the number of a check that fails.
    words = len(rows) + any(each.op is Op.CHECK for each in code.body.walk())
    items += (
        Stored("unnamed arrays", others, code.place),
        Stored("the stack", STACK_BYTES, code.place),
        Stored("counters", words * WORD_BYTES, code.place),
    )
    return Footprint(tuple(sorted((x for x in items if x.size), key=lambda x: -x.size)), copies)
