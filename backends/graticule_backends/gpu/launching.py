"""Runs a function's kernel on a batch of arrays that are on a device, or on rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout, Stream, packed_strides, signature_streams
from graticule_backends.c.interface import scalars_of
from graticule_backends.c.names import Names
from graticule_backends.gpu.batch import batch_kernel
from graticule_backends.gpu.device import NO_FAILURE, Array, Device, launch_checked, upload
from graticule_backends.gpu.languages import DeviceDialect, source_file
from graticule_backends.gpu.plan import Variant, plan_of
from graticule_language.diagnostics import Diagnostic, DiagnosticError
from graticule_language.types import scalar_count

_SYMBOL = "grat_batch"


@dataclass(frozen=True, slots=True)
class Geometry:
    """A kernel's variant, and the numbers that it takes after its pointers."""

    count: int
    variant: Variant
    numbers: tuple[int, ...]


def geometry_of(
    shape: tuple[int, ...], streams: Sequence[Stream], arrays: Sequence[Array]
) -> Geometry:
    """Only the arrays' shapes and strides are looked at."""
    count, layouts, strides = prod(shape), [], list[int]()
    if count >= NO_FAILURE:
        raise ValueError(f"a batch has at most {NO_FAILURE - 1:,} elements, not {count:,}")
    batch = shape or (1,)
    for stream, array in zip(streams, arrays, strict=True):
        whole = np.broadcast_to(array, (*batch, *stream.shape), subok=True)
        steps = [stride // array.itemsize for stride in whole.strides]
        expected = {
            Layout.PACKED: packed_strides(whole.shape, 1),
            Layout.BROADCAST: (*[0] * len(batch), *packed_strides(stream.shape, 1)),
            Layout.PLANAR: (*packed_strides(batch, 1), *packed_strides(stream.shape, count)),
        }
        axes = [axis for axis, length in enumerate(whole.shape) if length > 1 and whole.size]
        fitting = (x for x, usual in expected.items() if all(steps[n] == usual[n] for n in axes))
        layouts.append(next(fitting, Layout.STRIDED))
        strides += steps if layouts[-1] is Layout.STRIDED else []
    later = batch[1:] if strides else ()
    return Geometry(count, Variant(tuple(layouts), 1 + len(later)), (*later, *strides))


class Kernel:
    def __init__(
        self, device: Device, function: Function, number: NumberFormat, variant: Variant
    ) -> None:
        dialect, language = DeviceDialect(number), device.language
        self.plan = plan_of(function, dialect.cells, variant)
        self.works_in_place = self.plan.works_in_place
        tables, code = batch_kernel(_SYMBOL, self.plan, language, dialect, Names())
        self.source = source_file(language, dialect, [*tables, "", *code])
        self._program = device.compile(self.source)
        self._checks = list(function.checks())

    def run(
        self, device: Device, geometry: Geometry, memories: Sequence[Any]
    ) -> tuple[int, Diagnostic] | None:
        """On a batch that is not empty. Gives the first element that failed, and why."""
        groups = min(-(-geometry.count // self.plan.elements_a_group), device.most_groups)
        arguments = [geometry.count, *memories, *geometry.numbers]
        kernel = (self._program, _SYMBOL, groups, self.plan.size)
        return launch_checked(device, kernel, arguments, self._checks)


def call_all(
    device: Device, function: Function, number: NumberFormat, calls: Sequence[Sequence[Row]]
) -> Iterator[Row]:
    """In one launch. It raises DiagnosticError on reaching the first call that failed."""
    cells, count = Cells(number), len(calls)
    if not count:
        return
    *parameters, results = signature_streams(function)
    memories = []
    for at, group in enumerate(parameters):
        for stream in group:
            wanted = [cell for cell, _ in scalars_of(stream)]
            rows = ([call[at][cell] for cell in wanted] for call in calls)
            table = [cells.rounded(row, [stream.scalar]) for row in rows]
            memories.append(upload(device, np.array(table, cells.struct_codes([stream.scalar]))))
    outputs = [np.empty((count, x.size), cells.struct_codes([x.scalar])) for x in results]
    targets = [device.allocate(output.nbytes) for output in outputs]
    variant = Variant((Layout.PACKED,) * (len(memories) + len(targets)))
    kernel = Kernel(device, function, number, variant)
    failure = kernel.run(device, Geometry(count, variant, ()), [*memories, *targets])
    rows_out = np.empty((count, scalar_count(function.result)), object)
    for stream, output, target in zip(results, outputs, targets, strict=True):
        device.read(target, output)
        rows_out[:, [cell for cell, _ in scalars_of(stream)]] = output
    yield from map(tuple, rows_out[: failure[0] if failure else count].tolist())
    if failure:
        raise DiagnosticError(failure[1])
