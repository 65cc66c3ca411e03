"""Calls a function's native code on arrays.

A plan holds all that follows from the arrays' shapes, strides and dtypes, so a call like an earlier
one checks only that these are the same.
"""

import struct
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from itertools import pairwise
from math import prod
from threading import Lock

import numpy as np

from graticule import outputs
from graticule.arrays import FLOAT32, FLOAT64, Array, DType, Leaf, real_dtype
from graticule.errors import RunError
from graticule.walk import Order, Shape, Walk, batch_shape, plan_walk, result_order
from graticule_analysis.ir import arithmetic
from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.model import Function
from graticule_backends.cpu.machine import Processor
from graticule_backends.cpu.strided import StridedFunction, Variant
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Diagnostic

# In NumPy's C interface, the pointer to an array's data follows the object's header.
_DATA_OFFSET = object.__basicsize__
_PLANS_KEPT = 256
_ALIGNED_ELEMENTS = 16
# Operations and scalars moved. With less work than this, starting a thread does not pay.
_WORK_A_THREAD = 4_000_000
# A batch of more than this is taken not to fit in the cache.
_CACHE_BYTES = 32 << 20


@dataclass(frozen=True, slots=True)
class _Plan:
    walk: Walk
    code: StridedFunction
    bounds: tuple[int, ...]  # of each thread's share of the walk
    allocations: tuple[tuple[Shape, DType, Order], ...]


class Caller:
    def __init__(
        self,
        function: Function,
        inputs: Sequence[Leaf],
        results: Sequence[Leaf],
        threads: int,
        locate: Callable[[Diagnostic], FileDiagnostic],
    ) -> None:
        self._function = function
        self._inputs, self._results, self._leaves = inputs, results, (*inputs, *results)
        self._threads = threads
        self._locate = locate
        self._work = 1 + sum(astuple(cost(function))) + sum(x.stream.size for x in self._leaves)
        self._addresses = struct.Struct(f"={len(self._leaves)}Q").pack
        self._plans: dict[Hashable, _Plan] = {}
        self._compiling = Lock()
        self.variants: dict[Variant, StridedFunction] = {}

    def call(self, values: Sequence[object]) -> list[Array]:
        """Takes a value for each input and perhaps for each result, and gives all the arrays."""
        arrays: list[Array] = [value for value in values if type(value) is np.ndarray]
        plan = self._plans.get(_key(arrays)) if len(arrays) == len(values) else None
        if plan is not None:
            return self._execute(plan, arrays)
        return self._convert_and_call(values)

    def _convert_and_call(self, values: Sequence[object]) -> list[Array]:
        count = len(self._inputs)
        arguments, given = values[:count], values[count:]
        real = real_dtype(self._inputs, arguments)
        if real is None and given:
            real = real_dtype(self._results, given)
        real = FLOAT64 if real is None else real
        arrays = [leaf.convert(x, real) for leaf, x in zip(self._inputs, arguments, strict=True)]
        targets = [
            outputs.as_output(*pair, real) for pair in zip(self._results, given, strict=False)
        ]
        arrays += [x if x.dtype.isnative else x.astype(x.dtype.newbyteorder("=")) for x in targets]
        key = _key(arrays)
        plan = self._plans.get(key) or self._plan(key, arrays, real)
        self._execute(plan, arrays)
        for target, written in zip(targets, arrays[count:], strict=False):
            if target is not written:
                target[...] = written
        return arrays

    def _execute(self, plan: _Plan, arrays: list[Array]) -> list[Array]:
        if len(arrays) > len(self._inputs):
            outputs.check_memory(self._leaves, arrays, len(self._inputs))
        for allocation in plan.allocations:
            arrays.append(np.empty(*allocation))
        addresses, code, bounds = self._addresses(*map(id, arrays)), plan.code, plan.bounds
        if len(bounds) == 2 and not code.scratch_bytes:
            status = code.run(plan.walk.packed, addresses, 0, bounds[1], None)
        else:
            status = _run_shares(plan, addresses)
        if status:
            position, diagnostic = code.failure(status)
            raise RunError(self._locate(diagnostic), plan.walk.index(position))
        return arrays

    def _plan(self, key: Hashable, arrays: Sequence[Array], real: DType) -> _Plan:
        arguments, given = arrays[: len(self._inputs)], arrays[len(self._inputs) :]
        shape = batch_shape(self._inputs, arguments)
        for leaf, array in zip(self._results, given, strict=False):
            outputs.check_shape(leaf, array, shape)
        order = result_order(self._inputs, arguments)
        allocations = tuple(
            ((*shape, *leaf.stream.shape), leaf.dtype(real), order)
            for leaf in self._results[len(given) :]
        )
        # Never touched, so these cost no memory: only their strides are wanted.
        samples = [np.empty(*allocation) for allocation in allocations]
        walk = plan_walk(shape, self._leaves, [*arrays, *samples])
        count = prod(shape)
        bounds = _divide(count, min(self._threads, count * self._work // _WORK_A_THREAD))
        number = arithmetic.FLOAT32 if real == FLOAT32 else arithmetic.FLOAT64
        is_long = sum(array.nbytes for array in (*arrays, *samples)) > _CACHE_BYTES
        code = self._code(Variant(number, walk.layouts, is_long))
        if len(self._plans) >= _PLANS_KEPT:
            self._plans.clear()
        plan = self._plans[key] = _Plan(walk, code, bounds, allocations)
        return plan

    def _code(self, variant: Variant) -> StridedFunction:
        with self._compiling:
            if variant not in self.variants:
                code = StridedFunction(self._function, variant, _DATA_OFFSET, Processor.host())
                self.variants[variant] = code
            return self.variants[variant]


def _key(arrays: Sequence[Array]) -> Hashable:
    return tuple([(array.shape, array.strides, array.dtype) for array in arrays])


def _divide(count: int, threads: int) -> tuple[int, ...]:
    shares = max(1, min(threads, count))
    # Where it costs no balance, every share starts as well aligned as the first.
    unit = _ALIGNED_ELEMENTS if count > shares * _ALIGNED_ELEMENTS**2 else 1
    return (*(count * share // shares // unit * unit for share in range(shares)), count)


def _run_shares(plan: _Plan, addresses: bytes) -> int:
    """The status of the first share that failed, or 0."""

    def run(share: tuple[int, int]) -> int:
        scratch = np.empty(plan.code.scratch_bytes, np.uint8)
        return int(plan.code.run(plan.walk.packed, addresses, *share, scratch.ctypes.data))

    first, *others = pairwise(plan.bounds)
    if not others:
        return run(first)
    # Threads that last only for the call leave nothing behind to break in a forked process.
    with ThreadPoolExecutor(len(others)) as pool:
        rest = pool.map(run, others)
        return next(filter(None, (run(first), *rest)), 0)
