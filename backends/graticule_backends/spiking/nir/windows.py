"""Convolution and pooling as sparse matrices, with PyTorch's meaning, which is NIR's."""

import math
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from graticule_backends.arrays import Reals
from graticule_backends.spiking.nir.reading import Node

Shape = tuple[int, ...]


def convolution(node: Node, shape: Shape) -> tuple[Any, Reals, Shape]:
    """The matrix, the bias and the shape of the result."""
    axes, weight = 1 if node.kind == "Conv1d" else 2, node.reals("weight")
    if weight.ndim != axes + 2:
        node.fail(f"needs a `weight` of {axes + 2} dimensions, not of {weight.ndim}")
    channels, *extent = _image(node, shape, axes)
    (groups,), (made, taken, *kernel) = node.counts("groups", 1, 1), weight.shape
    if taken * groups != channels or made % groups:
        node.fail(f"has weights for {taken * groups} channels, but is given {channels}")
    taps, result = _taps(node, extent, kernel, node.counts("dilation", 1, axes))
    node.within_limit(weight.size * math.prod(result), "synapses")
    mixes = np.moveaxis(weight.reshape(groups, made // groups, taken, -1), -1, 0)
    parts = (
        sparse.kron(sparse.block_diag(list(a)), b, "csr") for a, b in zip(mixes, taps, strict=True)
    )
    bias = np.repeat(node.each("bias", made, 0.0), math.prod(result))
    return sparse.csr_array(sum(parts)), bias, (made, *result)


def pooling(node: Node, shape: Shape) -> tuple[Any, Shape]:
    channels, *extent = _image(node, shape, 2)
    taps, result = _taps(node, extent, list(node.counts("kernel_size", 1, 2)), (1, 1))
    node.within_limit(channels * len(taps) * math.prod(result), "synapses")
    window = sum(taps) / (len(taps) if node.kind == "AvgPool2d" else 1)
    return sparse.csr_array(sparse.kron(sparse.identity(channels), window)), (channels, *result)


def _image(node: Node, shape: Shape, axes: int) -> Shape:
    while len(shape) > axes + 1 and shape[0] == 1:
        shape = shape[1:]
    if len(shape) != axes + 1:
        node.fail(f"takes channels and {axes} more dimensions, but is given the shape {shape}")
    return shape


def _taps(
    node: Node, extent: list[int], kernel: list[int], dilation: Shape
) -> tuple[list[Any], Shape]:
    """For each place in the kernel, the matrix that picks what it sees; and the result's extent."""
    axes, named = len(extent), node.fields.get("padding")
    reach = [step * (size - 1) for size, step in zip(kernel, dilation, strict=True)]
    stride = node.counts("stride", 1, axes)
    if not isinstance(named, str):
        padding = [2 * each for each in node.counts("padding", 0, axes)]
    elif named == "valid" or (named == "same" and set(stride) == {1}):
        padding = reach if named == "same" else [0] * axes
    else:
        node.fail("needs a `padding` of numbers, `valid` or, with a stride of 1, `same`")
    result = tuple((extent[i] + padding[i] - reach[i] - 1) // stride[i] + 1 for i in range(axes))
    if min(result) < 1:
        node.fail(f"has a kernel that is larger than its input, of {tuple(extent)}")
    node.within_limit(math.prod(result) * math.prod(kernel), "synapses")

    def picks(axis: int, tap: int) -> Any:
        rows = np.arange(result[axis])
        seen = rows * stride[axis] + tap * dilation[axis] - padding[axis] // 2
        inside = (seen >= 0) & (seen < extent[axis])
        cells = np.ones(inside.sum()), (rows[inside], seen[inside])
        return sparse.csr_array(cells, shape=(result[axis], extent[axis]))

    lines = [[picks(axis, tap) for tap in range(kernel[axis])] for axis in range(axes)]
    return [sparse.kron(*x, "csr") if axes == 2 else x[0] for x in product(*lines)], result
