"""Fills a kernel's arrays at compile time, where it starts by filling them with constants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graticule_analysis.ir.dataflow import free_values
from graticule_analysis.ir.interpreter import run_function
from graticule_analysis.ir.model import (
    STATICS,
    WAITING,
    Block,
    Buffer,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    walk,
)
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_language.diagnostics import DiagnosticError
from graticule_language.types import Number

_OUTWARD = WAITING | {Op.CHECK}
_STEPS = 100 * RAM_WORDS

Contents = Mapping[Value, Sequence[Number | None]]


def preloaded(kernel: Function) -> tuple[Block, Contents]:
    """The body without that work, and what it leaves in each buffer. None is a cell never set."""
    operations = kernel.body.operations
    statics = [each for each in operations if each.op in STATICS]
    known = {each.results[0] for each in statics}
    early: list[Operation] = []
    for operation in operations:
        reads = set(free_values(operation))
        is_fill = operation.op is Op.STORE or (operation.op is Op.FOR and not operation.results)
        if is_fill and reads <= known and not any(each.op in _OUTWARD for each in operation.walk()):
            early.append(operation)
        else:
            known -= {value for value in reads if isinstance(value.type, Buffer)}
    stores = (each for each in walk(early) if each.op is Op.STORE)
    try:
        contents = {
            buffer: _contents(kernel, buffer, statics, early)
            for buffer in dict.fromkeys(store.operands[0] for store in stores)
        }
    except DiagnosticError:
        return kernel.body, {}
    done = set(early)
    return replace(kernel.body, operations=tuple(x for x in operations if x not in done)), contents


def _contents(
    kernel: Function, buffer: Value, statics: Sequence[Operation], early: Sequence[Operation]
) -> Sequence[Number | None]:
    """The buffer is made the result of a function, for the interpreter to run."""
    if buffer_of(buffer).length > _STEPS:
        return ()  # far too large for a node, whatever it holds
    others = (each for each in statics if each.results[0] is not buffer)
    body = Block((buffer,), (*others, *early), ())
    return run_function(replace(kernel, body=body), (), steps=_STEPS)
