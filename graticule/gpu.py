"""Calls a function's kernel on arrays, and runs a system's, on a GPU."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from graticule import outputs
from graticule.arrays import Array, Leaf
from graticule.device_arrays import DeviceArray
from graticule.errors import CompileError, DeviceError, RunError
from graticule.module import Module
from graticule.precision import Precision
from graticule.walk import Shape, batch_shape, result_order
from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.backend import RunSystem, System
from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.gpu import cuda
from graticule_backends.gpu.device import Device, open_device, upload
from graticule_backends.gpu.languages import CUDA, OPENCL, Language
from graticule_backends.gpu.launching import Kernel, geometry_of
from graticule_backends.gpu.limits import refuse_unfit
from graticule_backends.gpu.schedule import schedule_of
from graticule_backends.gpu.streaming import SystemProgram


def _language(module: Module) -> Language:
    return CUDA if module.target == "cuda" else OPENCL


@contextmanager
def _reported(module: Module) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise DeviceError(str(error)) from None
    except ProgramError as error:
        raise CompileError(map(module.locate, error.diagnostics)) from None


def system_runner(module: Module, system: System, number: NumberFormat) -> RunSystem:
    with _reported(module):
        for code in dict.fromkeys(system.code):
            refuse_unfit(code, Cells(number), _language(module))
        schedule = schedule_of(system)
        program = SystemProgram(open_device(_language(module)), schedule, number)
    return _reported(module)(program.run)


class GpuCaller:
    def __init__(
        self, module: Module, function: Function, inputs: Sequence[Leaf], results: Sequence[Leaf]
    ) -> None:
        self._module, self._function, self._language = module, function, _language(module)
        self._inputs, self._results, self._leaves = inputs, results, (*inputs, *results)
        self._fitting: set[NumberFormat] = set()
        self._compiling = Lock()
        self.kernels: dict[Hashable, Kernel] = {}

    def call(self, values: Sequence[object]) -> Sequence[Array]:
        """Takes a value for each input and perhaps for each result, and gives all the arrays."""
        with _reported(self._module):
            return self._call(values)

    def _call(self, values: Sequence[object]) -> Sequence[Array]:
        count, leaves = len(self._inputs), self._leaves
        residents = [self._resident(*pair) for pair in zip(leaves, values, strict=False)]
        seen = [x.outline if x else value for x, value in zip(residents, values, strict=True)]
        kinds = [leaf.stream.scalar for leaf in leaves]
        precision = Precision.of(self._module.number, kinds, seen, count)
        if precision.number not in self._fitting:
            refuse_unfit(self._function, Cells(precision.number), self._language)
            self._fitting.add(precision.number)
        arrays = [
            self._array(at, value, residents[at], precision) for at, value in enumerate(values)
        ]
        shape = batch_shape(self._inputs, arrays[:count])
        for leaf, array in zip(self._results, arrays[count:], strict=False):
            outputs.check_shape(leaf, array, shape)
        outputs.check_memory(leaves, arrays, count)
        order, model = (
            result_order(self._inputs, arrays[:count]),
            next(filter(None, residents), None),
        )
        for leaf in leaves[len(values) :]:
            wanted = ((*shape, *leaf.stream.shape), leaf.dtype(precision), order)
            made = model and DeviceArray.of(leaf.name, model.new(leaf.name, *wanted))
            residents.append(made)
            arrays.append(made.outline if made else np.empty(*wanted))
        if 0 not in shape:
            self._run(shape, arrays, residents, precision.number)
        return [x.owner if x else array for x, array in zip(residents, arrays, strict=True)]

    def _resident(self, leaf: Leaf, value: object) -> DeviceArray | None:
        return DeviceArray.of(leaf.name, value) if self._language is CUDA else None

    def _array(
        self, position: int, value: object, resident: DeviceArray | None, precision: Precision
    ) -> Array:
        leaf = self._leaves[position]
        if resident is None:
            if position < len(self._inputs):
                return leaf.convert(value, precision)
            return outputs.as_output(leaf, value, precision)
        wanted, found = leaf.dtype(precision), resident.outline.dtype
        if found != wanted:
            raise TypeError(f"`{leaf.name}` is on the GPU, so it must be {wanted}, not {found}")
        return resident.outline

    def _run(
        self,
        shape: Shape,
        arrays: Sequence[Array],
        residents: Sequence[DeviceArray | None],
        number: NumberFormat,
    ) -> None:
        count = len(self._inputs)
        device, ordinal, must_wait = self._device(residents)
        laid = [array if x else _dense(array) for array, x in zip(arrays, residents, strict=True)]
        geometry = geometry_of(shape, [leaf.stream for leaf in self._leaves], laid)
        with self._compiling:
            key = ordinal, number, geometry.variant
            if key not in self.kernels:
                self.kernels[key] = Kernel(device, self._function, number, geometry.variant)
            kernel = self.kernels[key]
        memories: list[Any] = []
        snapshots = []
        written = {x.outline.ctypes.data for x in residents[count:] if x}
        for position, array in enumerate(laid):
            address, is_input = array.ctypes.data, position < count
            if not residents[position]:
                memories.append(
                    upload(device, array) if is_input else device.allocate(array.nbytes)
                )
            elif is_input and address in written and not kernel.works_in_place:
                low, high = byte_bounds(array)
                snapshots.append(device.allocate(high - low))
                device.copy(snapshots[-1], cuda.Memory(low), high - low)
                memories.append(cuda.Memory(snapshots[-1].address + address - low))
            else:
                memories.append(cuda.Memory(address))
        failure = kernel.run(device, geometry, memories)
        if must_wait or snapshots:
            device.finish()
        if failure:
            index = tuple(map(int, np.unravel_index(failure[0], shape)))
            raise RunError(self._module.locate(failure[1]), index)
        for position in (at for at in range(count, len(laid)) if not residents[at]):
            device.read(memories[position], laid[position])
            if laid[position] is not arrays[position]:
                arrays[position][...] = laid[position]

    def _device(self, residents: Sequence[DeviceArray | None]) -> tuple[Device, int, bool]:
        """Where the arrays are, and whether their one stream cannot be left to order the work."""
        found = [each for each in residents if each and each.outline.size]
        if not found:
            return open_device(self._language), 0, True
        ordinal, *others = {cuda.ordinal_of(each.outline.ctypes.data) for each in found}
        if others:
            raise ValueError("the arrays must all be on one GPU")
        device = cuda.open_cuda(ordinal)
        streams = list(dict.fromkeys(each.stream for each in found if each.stream))
        for stream in streams[1:]:
            device.on(stream).finish()
        is_ordered = len(streams) == 1 and all(each and each.stream for each in residents)
        return device.on(streams[0]) if streams else device, ordinal, not is_ordered


def _dense(array: Array) -> Array:
    """With no gaps and no repeats, in the machine's byte order."""
    if 0 in array.strides and array.size:
        array = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    if array.dtype.isnative and array.flags.forc:
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")
