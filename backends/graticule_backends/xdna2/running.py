"""The host's side of a run: rows to objects and back, and what stopped it."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from graticule_analysis.code import function_code
from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Program, Row
from graticule_analysis.ir.model import Function, buffer_of
from graticule_backends.mlir.cells import in_memory
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_backends.xdna2.module import Module
from graticule_backends.xdna2.objects import decode, encode
from graticule_backends.xdna2.reader.device import Core, Device
from graticule_backends.xdna2.reader.machine import Machine, Wait
from graticule_backends.xdna2.reader.numbers import from_bytes
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.externals import Passed
from graticule_language.prose import listed
from graticule_language.query import Database
from graticule_language.types import Number

_WAITS_SHOWN = 8


class Run:
    def __init__(
        self,
        module: Module,
        device: Device,
        number: NumberFormat,
        db: Database,
        inputs: Mapping[int, Sequence[Row]],
        allowance: Allowance,
    ) -> None:
        self._module = module
        self._number = number
        self._inputs = inputs
        self._allowance = allowance
        self._cores = {tuple(each.tile): each for each in module.design.cores}
        self._fifos = dict(zip(module.symbols, module.design.fifos, strict=True))
        objects = {
            symbol: [encode(fifo.row, row, number) for row in inputs[fifo.channel]]
            for symbol, fifo in self._fifos.items()
            if fifo.channel is not None and fifo.channel in inputs
        }
        self._kernels = {}
        for call in {x.external.symbol: x for body in module.bodies for x in body.calls}.values():
            code = cast("Function", function_code(db, call.function.place.declaration))
            self._kernels[call.external.symbol] = Program(code, number), call, code
        self._machine = Machine(device, objects, self)
        self._progress = 0
        self._failure: Diagnostic | None = None
        self._fed = list(objects)

    def finish(self, take: int | None) -> Outcome:
        """Raises DiagnosticError if a check fails, the allowance is spent, or cores deadlock."""
        machine = self._machine
        is_stuck = machine.run(lambda: self._has_enough(take))
        if is_stuck and self._failure:
            raise DiagnosticError(self._failure)
        if is_stuck and (waits := machine.endless_waits()):
            raise DiagnosticError(self._deadlock(waits))
        outputs, unread = {}, dict.fromkeys(self._inputs, 0)
        for symbol, fifo in self._fifos.items():
            if fifo.channel in unread:
                left = len(self._inputs[fifo.channel]) - machine.taken(symbol)
                unread[fifo.channel] = max(unread[fifo.channel], left)
            elif fifo.channel is not None:
                objects = machine.outputs[symbol][:take]
                outputs[fifo.channel] = [decode(fifo.row, x, self._number) for x in objects]
        return Outcome(outputs, unread)

    def spend(self, steps: int, core: Core) -> None:
        self._allowance.budget.spend(steps, self._cores[core.tile].code.place)

    def call(self, name: str, arguments: Sequence[Any], core: Core) -> None:
        """An object file for the device cannot run here, so the function's body stands for it."""
        program, call, code = self._kernels[name]
        rows: list[Sequence[Number]] = [
            [0] * buffer_of(x).length for x in code.body.parameters[:-1]
        ]
        for passed, cells in zip(call.external.arguments, arguments, strict=True):
            if isinstance(passed, Passed) and passed.parameter is not None:
                rows[passed.parameter] = cells.reshape(-1).tolist()
        result = program.call(rows, self._allowance.budget)
        kind = buffer_of(code.body.parameters[-1]).pattern[0]
        for passed, cells in zip(call.external.arguments, arguments, strict=True):
            if isinstance(passed, Passed) and passed.is_result:
                data = encode([kind] * len(result), result, self._number)
                cells[:] = from_bytes(data, in_memory([kind], self._number))[: len(result)]

    def _has_enough(self, take: int | None) -> bool:
        machine = self._machine
        for core, body in zip(self._module.design.cores, self._module.bodies, strict=True):
            if body.fault and (check := machine.first_cell(body.fault)):
                self._failure = self._failure or body.checks[check - 1]
                if take is None:
                    raise DiagnosticError(self._failure)
                machine.halt(core.tile)  # what it has sent already may be enough
        counts = [len(each) for each in machine.outputs.values()]
        progress = sum(map(machine.taken, self._fed)) + sum(min(x, take or 0) for x in counts)
        if progress > self._progress:
            self._progress = progress
            self._allowance.renew()
        return take is not None and bool(counts) and min(counts) >= take

    def _deadlock(self, waits: Sequence[Wait]) -> Diagnostic:
        design = self._module.design
        parts = (
            f"`{self._cores[tile].name}` waits to {'send on' if is_producer else 'receive'} "
            f"`{self._fifos[fifo].name}`"
            for tile, fifo, is_producer in waits[:_WAITS_SHOWN]
        )
        message = f"`{design.name}` deadlocks on this input: {listed(parts)}"
        hint = "`graticule check` says whether deeper channels or another order of events cure it"
        return Diagnostic(Code.DEADLOCK, message, design.place, hint=hint)
