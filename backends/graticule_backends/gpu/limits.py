"""Refuses the code that no kernel can hold."""

from graticule_analysis.ir.model import Buffer, Function, Op, Quire, kind_of
from graticule_backends.abi.cells import Cells
from graticule_backends.backend import refuse
from graticule_backends.c.interface import pointers_of
from graticule_backends.gpu.languages import Language
from graticule_backends.gpu.plan import buffer_bytes, made_by
from graticule_backends.soft.conversions import is_encoded

_THREAD_BYTES = 64 << 10
_MOST_ARRAYS = 120  # OpenCL promises a kernel 1,024 bytes of arguments


def refuse_unfit(function: Function, cells: Cells, language: Language) -> None:
    """Raises ProgramError."""
    name, place = f"`{function.name}`", function.place
    values = [(value, place) for value in function.body.parameters]
    values += [(x, each.origin.place) for each in function.body.walk() for x in each.results]
    for value, where in values:
        if isinstance(value.type, Quire):
            refuse(where, "a GPU has no exact accumulation", "use `sum` or `dot`")
        kinds = value.type.pattern if isinstance(value.type, Buffer) else (kind_of(value),)
        for of in filter(is_encoded, map(cells.format, dict.fromkeys(kinds))):
            refuse(where, f"a GPU has no `{of.name}`", "use `float32` or `float64`")
    if (arrays := sum(map(len, pointers_of(function)))) > _MOST_ARRAYS:
        message = f"{name} takes and gives {arrays} arrays, and a kernel at most {_MOST_ARRAYS}"
        refuse(place, message, "put values of one type together in an array")
    if (size := buffer_bytes(made_by(function, Op.ALLOCATE), cells)) > _THREAD_BYTES:
        message = f"the arrays of {name} take {size:,} B, and a thread has {_THREAD_BYTES:,} B"
        refuse(place, message, "write it for one element of the array, and call it on a batch")
    size = buffer_bytes(made_by(function, Op.TABLE), cells)
    if language.table_bytes and size > language.table_bytes:
        room = f"{language.name} promises {language.table_bytes:,} B"
        refuse(
            place, f"the constants of {name} take {size:,} B, and {room}", "pass them as arguments"
        )
