"""Plans the order in which native code walks a batch, from its arrays' shapes and strides."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from graticule.arrays import Array, Leaf
from graticule_backends.abi.streams import Layout
from graticule_backends.cpu.strided import Strides, pack_walk
from graticule_language.prose import listed

Shape = tuple[int, ...]
Order = Literal["C", "F"]

# An inner loop shorter than this would fill no vector, so a longer axis takes its place.
_SHORT_AXIS = 16


@dataclass(frozen=True, slots=True)
class Walk:
    shape: Shape
    axes: tuple[int, ...]  # those longer than 1, the fastest first
    layouts: tuple[Layout, ...]
    packed: bytes

    def index(self, position: int) -> tuple[int, ...]:
        index = [0] * len(self.shape)
        for axis in self.axes:
            position, index[axis] = divmod(position, self.shape[axis])
        return tuple(index)


def batch_shape(leaves: Sequence[Leaf], arrays: Sequence[Array]) -> Shape:
    shapes = {
        leaf.name: leaf.batch_shape(array) for leaf, array in zip(leaves, arrays, strict=True)
    }
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        given = listed(f"{shape} of `{name}`" for name, shape in shapes.items() if shape)
        raise ValueError(f"the leading axes {given} do not broadcast together") from None


def result_order(leaves: Sequence[Leaf], arrays: Sequence[Array]) -> Order:
    """Fortran order if the largest batch among the arguments runs along its first axis."""

    def weight(pair: tuple[Leaf, Array]) -> tuple[int, int]:
        leaf, array = pair
        return prod(leaf.batch_shape(array)), array.size

    if not arrays:
        return "C"
    leaf, array = max(zip(leaves, arrays, strict=True), key=weight)
    axes = zip(array.shape, array.strides, strict=True)
    strides = [abs(stride) for length, stride in axes if length > 1 and stride]
    is_batch = prod(leaf.batch_shape(array)) > 1
    return "F" if is_batch and strides and strides[0] < strides[-1] else "C"


def plan_walk(shape: Shape, leaves: Sequence[Leaf], arrays: Sequence[Array]) -> Walk:
    """The results' arrays come last, and the walk follows the order of the very last."""
    strides = [_batch_strides(shape, *pair) for pair in zip(leaves, arrays, strict=True)]
    runs = _merged_axes(shape, strides)
    lengths = [prod(shape[axis] for axis in run) for run in runs]
    if runs and lengths[0] < _SHORT_AXIS:
        longest = lengths.index(max(lengths))
        runs.insert(0, runs.pop(longest))
        lengths.insert(0, lengths.pop(longest))
    described, layouts = [], []
    for leaf, array, along in zip(leaves, arrays, strides, strict=True):
        element, *outer = [along[run[0]] for run in runs] or [0]
        own = array.strides[array.ndim - len(leaf.stream.shape) :]
        described.append(Strides(tuple(outer), element, own))
        layouts.append(described[-1].layout(leaf.stream, array.itemsize))
    packed = pack_walk(lengths[0] if runs else 1, lengths[1:], described)
    return Walk(shape, tuple(axis for run in runs for axis in run), tuple(layouts), packed)


def _batch_strides(shape: Shape, leaf: Leaf, array: Array) -> list[int]:
    """Zero along the axes that the array is broadcast over."""
    own = leaf.batch_shape(array)
    strides = [stride * (length > 1) for length, stride in zip(own, array.strides, strict=False)]
    return [0] * (len(shape) - len(own)) + strides


def _merged_axes(shape: Shape, strides: Sequence[Sequence[int]]) -> list[list[int]]:
    """Runs of axes that are as good as one axis in every array, the fastest first."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    runs: list[list[int]] = []
    for axis in sorted(axes, key=lambda axis: abs(strides[-1][axis])):
        if runs and all(each[axis] == each[runs[-1][-1]] * shape[runs[-1][-1]] for each in strides):
            runs[-1].append(axis)
        else:
            runs.append([axis])
    return runs
