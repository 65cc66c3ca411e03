"""Runs a system's stages one after another, over all the values of a run."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Row
from graticule_backends.abi.cells import Cells
from graticule_backends.gpu.device import Array, Device, launch_checked, upload
from graticule_backends.gpu.schedule import StaticSchedule, count, events_of
from graticule_backends.gpu.stages import system_source
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.types import Direction, scalars

_ALIGNMENT = 128


class SystemProgram:
    def __init__(self, device: Device, schedule: StaticSchedule, number: NumberFormat) -> None:
        self._device, self._schedule, self._cells = device, schedule, Cells(number)
        source, self._kernels = system_source(schedule, device.language, number)
        self._program = device.compile(source) if self._kernels else None
        self._kinds = [scalars(each.token) for each in schedule.network.channels]

    def run(
        self, inputs: Mapping[int, Sequence[Row]], allowance: Allowance, take: int | None
    ) -> Outcome:
        """Raises DiagnosticError. A step is a send or a receive."""
        device, schedule, network = self._device, self._schedule, self._schedule.network
        lengths = {channel: len(rows) for channel, rows in inputs.items()}
        events = events_of(schedule, lengths, take)
        if not allowance.is_default:
            allowance.budget.spend(sum(events), network.place)
        lengths |= {at: count(schedule, events, end) for at, end in schedule.writers.items()}
        planes, offsets = self._lay_out(lengths)
        host = np.zeros(offsets[-1], np.uint8)

        def columns(channel: int) -> list[Array]:
            codes = enumerate(self._cells.struct_codes(self._kinds[channel]))
            start, plane = offsets[channel], planes[channel]
            return [np.frombuffer(host, x, lengths[channel], start + n * plane) for n, x in codes]

        for channel, rows in inputs.items():
            rounded = (self._cells.rounded(row, self._kinds[channel]) for row in rows)
            for column, values in zip(columns(channel), zip(*rounded, strict=True), strict=False):
                column[:] = values
        plan, firsts = list[int](), []
        for stage in schedule.stages:
            firsts.append(len(plan))
            for process in stage:
                plan.append(events[process])
                for each in network.processes[process].connections:
                    plan += offsets[each.channel], planes[each.channel]
        table, memory = upload(device, np.array(plan, np.int64)), upload(device, host)
        for stage, kernel, first in zip(schedule.stages, self._kernels, firsts, strict=True):
            a_pass = schedule.a_pass(stage)
            passes = events[stage[0]] // sum(a_pass) if a_pass else 0
            groups = min(passes // kernel.size + 1, device.most_groups)
            launch = (self._program, kernel.symbol, groups, kernel.size)
            if failure := launch_checked(device, launch, [first, table, memory], kernel.checks):
                raise DiagnosticError(failure[1])
        device.read(memory, host)

        outputs, unread = dict[int, Sequence[Row]](), dict.fromkeys(inputs, 0)
        for channel, declared in enumerate(network.channels):
            if declared.port is Direction.OUT:
                rows = list(zip(*(column.tolist() for column in columns(channel)), strict=True))
                outputs[channel] = (rows or [()] * lengths[channel])[:take]
        for channel, end in schedule.readers:
            if channel in inputs:
                left = lengths[channel] - count(schedule, events, end)
                unread[channel] = max(unread[channel], left)
        return Outcome(outputs, unread)

    def _lay_out(self, lengths: Mapping[int, int]) -> tuple[list[int], list[int]]:
        """The size of a plane of each channel, and the offset of each channel and of the end."""
        planes, sizes = [], []
        for channel, kinds in enumerate(self._kinds):
            size = lengths.get(channel, 0) * max(map(self._cells.size, kinds), default=1)
            planes.append(size + -size % _ALIGNMENT)
            sizes.append(planes[-1] * max(len(kinds), 1))
        if sum(sizes) > limits.GPU_CHANNEL_BYTES:
            message = (
                f"the channels would hold {sum(sizes):,} B, "
                f"and a run has {limits.GPU_CHANNEL_BYTES:,} B"
            )
            hint = "give it fewer values at a time, or a smaller `--take`"
            place = self._schedule.network.place
            raise DiagnosticError(Diagnostic(Code.LIMIT_EXCEEDED, message, place, hint=hint))
        return planes, list(accumulate(sizes, initial=0))
