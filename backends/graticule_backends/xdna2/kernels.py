"""A function as the kernel that calls it on each token, and the design that runs it."""

from collections.abc import Sequence
from dataclasses import replace

from graticule_analysis.ir.model import (
    Block,
    Endpoint,
    Function,
    Op,
    Operation,
    Origin,
    Value,
    buffer_of,
)
from graticule_backends.backend import ARGUMENTS, RESULT
from graticule_backends.xdna2.design import Core, Design, End, Fifo, Tile
from graticule_language.types import NOTHING, Cell, Direction, Scalar, Tuple

_SHIM, _CORE = Tile(0, 0), Tile(0, 2)


def lone_function(function: Function, depth: int) -> Design:
    """One channel brings the rows of all its parameters as one, and another takes its result."""
    *inputs, output = function.body.parameters
    shim, core, place = End(_SHIM, depth), End(_CORE, depth), function.place
    fifos = (
        Fifo("arguments", place, _row(inputs), shim, (core,), channel=ARGUMENTS),
        Fifo("result", place, _row([output]), core, (shim,), channel=RESULT),
    )
    cores = (Core(function.name, _CORE, _as_kernel(function), (0, 1)),)
    return Design(function.name, place, cores, fifos)


def _row(buffers: Sequence[Value]) -> tuple[Cell, ...]:
    return tuple(kind for buffer in buffers for kind in buffer_of(buffer).kinds())


def _as_kernel(function: Function) -> Function:
    origin, buffers = Origin(function.place, function.result), function.body.parameters
    longest = max(buffer_of(each).length for each in buffers)
    numbers = [Value(Scalar.INT) for _ in range(max(longest, 2))]
    statics = [Operation(Op.CONSTANT, (), (each,), origin, at) for at, each in enumerate(numbers)]
    statics += [Operation(Op.ALLOCATE, (), (each,), origin) for each in buffers]
    stores = [
        Operation(Op.STORE, (buffer, numbers[cell], Value(kind)), (), origin)
        for buffer in buffers[:-1]
        for cell, kind in enumerate(buffer_of(buffer).kinds())
    ]
    loads = [
        Operation(Op.LOAD, (buffers[-1], numbers[cell]), (Value(kind),), origin)
        for cell, kind in enumerate(buffer_of(buffers[-1]).kinds())
    ]
    receive = Operation(Op.RECV, (numbers[0],), tuple(x.operands[2] for x in stores), origin)
    send = Operation(Op.SEND, (numbers[1], *(x.results[0] for x in loads)), (), origin)
    call = Block((), (receive, *stores, *function.body.operations, *loads, send), ())
    body = Block((), (*statics, Operation(Op.LOOP, (), (), origin, blocks=(call,))), ())
    ports = (
        Endpoint("arguments", Direction.IN, Tuple(tuple(x.type for x in function.parameters))),
        Endpoint("result", Direction.OUT, function.result),
    )
    return replace(function, parameters=(), result=NOTHING, ports=ports, body=body)
