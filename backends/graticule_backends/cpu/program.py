"""Runs a function or a kernel natively, behind the interface of the interpreter's `Program`."""

import ctypes
from collections.abc import Sequence

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Budget, Kernel, Receive, Row, Send, failed_check
from graticule_analysis.ir.model import Function, buffer_of
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.kernels import HEADER, TOKEN_CELL, Event
from graticule_backends.backend import Runner
from graticule_backends.cpu.machine import Processor, compile_module, link
from graticule_backends.cpu.resumable import write_resumable
from graticule_backends.cpu.writer import Module
from graticule_language.diagnostics import DiagnosticError
from graticule_language.types import Number, scalars

_MOST_STEPS = 1 << 62


class NativeProgram:
    def __init__(self, function: Function, number: NumberFormat) -> None:
        module, self._cells = Module(), Cells(number)
        self._frame = write_resumable(module, "resume", function, self._cells)
        code = compile_module(module, Processor.host()).object_code
        self._resume = link(code, "resume", ctypes.c_int32, ctypes.c_void_p)
        self._buffers = [buffer_of(parameter) for parameter in function.body.parameters]
        self._codecs = [self._cells.buffer_codec(buffer) for buffer in self._buffers]
        self._tokens = [
            self._cells.codec(scalars(port.token), TOKEN_CELL) for port in function.ports
        ]

    def call(self, rows: Sequence[Sequence[Number]], budget: Budget) -> Row:
        state, offsets = bytearray(self._frame.size), self._frame.parameters
        for number, row in enumerate(rows):
            rounded = self._cells.rounded(row, self._buffers[number].pattern)
            self._codecs[number].pack_into(state, offsets[number], *rounded)
        for event in self._run(state, budget):
            raise ValueError(f"a function has no ports, but reached {event}")
        return self._codecs[-1].unpack_from(state, offsets[-1])

    def start(self, budget: Budget) -> Kernel:
        """The reals of the tokens that it is sent must be rounded to its format."""
        return self._run(bytearray(self._frame.size), budget)

    def _run(self, state: bytearray, budget: Budget) -> Kernel:
        resume, sites, tokens = self._resume, self._frame.sites, self._tokens
        pointer = ctypes.byref(ctypes.c_char.from_buffer(state))
        number = 0
        while True:
            granted = min(budget.left, _MOST_STEPS)
            HEADER.pack_into(state, 0, granted, number, 0)
            resume(pointer)
            left, number, port = HEADER.unpack_from(state)
            site = sites[number - 1]
            # This raises if the routine returned for want of steps.
            budget.spend(granted - left, site.place)
            match site.event:
                case Event.SEND:
                    yield Send(port, tokens[port].unpack_from(state, HEADER.size), site.place)
                case Event.RECV:
                    row = yield Receive(port, site.place)
                    tokens[port].pack_into(state, HEADER.size, *row or ())
                case Event.PAUSED:
                    yield None
                case Event.FAILED:
                    raise DiagnosticError(failed_check(site.message, site.place))
                case _:
                    return


RUNNER = Runner(NativeProgram, pace=500_000_000)
