"""Folds the nodes without state, leaving what each neuron and output hears from each source."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from scipy import sparse

from graticule_backends.arrays import Reals
from graticule_backends.spiking.nir.reading import JUNCTION, Graph, Node
from graticule_backends.spiking.nir.windows import Shape, convolution, pooling
from graticule_language.prose import listed, quoted

SPIKING = ("IF", "LIF", "CubaLIF")
SMOOTH = ("I", "LI", "CubaLI")
_MAPS = (
    "Affine",
    "Linear",
    "Scale",
    "Delay",
    "Flatten",
    "Conv1d",
    "Conv2d",
    "SumPool2d",
    "AvgPool2d",
)
_MOST_ELEMENTS = 10_000_000
_KNOWN = ("Input", "Output", *SPIKING, *SMOOTH, *_MAPS)


@dataclass(frozen=True, slots=True)
class Path:
    matrices: Mapping[float, Any]  # by delay; each is CSR, with a column for each of the source's
    via: Node | None = None  # the last node on the way that has weights
    is_elementwise: bool = True


@dataclass(frozen=True, slots=True)
class Signal:
    shape: Shape
    paths: Mapping[Node, Path]  # by source: an Input or a neuron
    bias: Reals | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def heard(graph: Graph) -> dict[Node, Signal]:
    """For each neuron and Output. Raises NirError."""
    for node in graph.nodes:
        if node.kind not in (*_KNOWN, JUNCTION):
            Node(node.name, quoted(node.kind), {}).refuse(
                "has no counterpart in Graticule", f"these have: {listed(_KNOWN)}"
            )
        if node.kind == "Input" and node.sources:
            node.fail(f"cannot take an edge, but has one from {node.sources[0]}")
    ends = [each for each in graph.nodes if each.kind in ("Input", *SPIKING, *SMOOTH)]
    given = {each: _own_signal(each) for each in ends}
    waiting = {each: each.sources for each in graph.nodes if each not in given}
    try:
        order = [each for each in TopologicalSorter(waiting).static_order() if each not in given]
    except CycleError as cycle:
        cycle.args[1][0].refuse("is on a loop that passes through no neuron")
    for node in order:
        if not node.sources:
            node.fail("has no edge that leads to it")
        given[node] = _through(node, _sum(node, [given[each] for each in node.sources]))
    neurons = {
        node: _sum(node, [Signal(given[node].shape, {}), *(given[each] for each in node.sources)])
        for node in ends
        if node.kind != "Input"
    }
    return neurons | {node: given[node] for node in order if node.kind == "Output"}


def shape_of(node: Node) -> Shape:
    """Of an Input or a neuron."""
    shape = node.counts("shape", 1) if node.kind == "Input" else node.reals("r").shape
    node.within_limit(math.prod(shape), "elements", _MOST_ELEMENTS)
    return shape


def _own_signal(node: Node) -> Signal:
    shape = shape_of(node)
    return Signal(shape, {node: Path({0.0: sparse.eye_array(math.prod(shape), format="csr")})})


def _sum(node: Node, signals: list[Signal]) -> Signal:
    """Sizes must agree, but not shapes: some tools write dimensions of 1 that others leave out."""
    paths: dict[Node, Path] = {}
    for signal in signals:
        _require_size(node, signal, signals[0].size)
        for source, path in signal.paths.items():
            if other := paths.get(source):
                matrices = _by_delay([*other.matrices.items(), *path.matrices.items()])
                path = Path(
                    matrices, other.via or path.via, other.is_elementwise and path.is_elementwise
                )
            paths[source] = path
    biases = [each.bias for each in signals if each.bias is not None]
    return Signal(signals[0].shape, paths, np.sum(biases, axis=0) if biases else None)


def _require_size(node: Node, signal: Signal, size: int) -> None:
    if signal.size != size:
        node.fail(f"takes {size:,} values, but an edge brings it {signal.size:,}")


def _by_delay(matrices: Iterable[tuple[float, Any]]) -> dict[float, Any]:
    merged: dict[float, Any] = {}
    for delay, matrix in matrices:
        merged[delay] = merged[delay] + matrix if delay in merged else matrix
    return merged


def _through(node: Node, signal: Signal) -> Signal:
    match node.kind:
        case "Linear" | "Affine":
            weight = node.reals("weight")
            if weight.ndim < 2:
                node.fail("needs a `weight` of 2 dimensions or more")
            blocks = weight.reshape(-1, *weight.shape[-2:])
            matrix = sparse.block_diag([sparse.csr_array(each) for each in blocks], "csr")
            _require_size(node, signal, matrix.shape[1])
            bias = node.each("bias", matrix.shape[0]) if node.kind == "Affine" else None
            return _mapped(node, signal, matrix, bias, weight.shape[:-1])
        case "Scale":
            matrix = sparse.diags_array(node.each("scale", signal.size).copy(), format="csr")
            return _mapped(node, signal, matrix, None, signal.shape)
        case "Conv1d" | "Conv2d":
            return _mapped(node, signal, *convolution(node, signal.shape))
        case "SumPool2d" | "AvgPool2d":
            matrix, shape = pooling(node, signal.shape)
            return _mapped(node, signal, matrix, None, shape)
        case "Delay":
            return _delayed(node, signal)
        case "Flatten":
            return replace(signal, shape=_flat_shape(node, signal.shape))
    return signal


def _mapped(node: Node, signal: Signal, matrix: Any, bias: Reals | None, shape: Shape) -> Signal:
    if signal.bias is not None:
        bias = matrix @ signal.bias + (0.0 if bias is None else bias)
    paths = {}
    for source, path in signal.paths.items():
        uses = np.bincount(matrix.indices, minlength=signal.size)
        for each in path.matrices.values():
            most = min(float(uses @ np.diff(each.indptr)), matrix.shape[0] * each.shape[1])
            node.within_limit(most, "synapses")
        matrices = {delay: sparse.csr_array(matrix @ x) for delay, x in path.matrices.items()}
        paths[source] = Path(matrices, node, path.is_elementwise and node.kind == "Scale")
    return Signal(shape, paths, bias)


def _delayed(node: Node, signal: Signal) -> Signal:
    """A bias is taken to have been there before the start, so it is not delayed."""
    delays = node.each("delay", signal.size)
    if delays.min() < 0:
        node.fail("has a negative `delay`")
    distinct = np.unique(delays).tolist()
    paths = {}
    for source, path in signal.paths.items():
        node.within_limit(len(distinct) * len(path.matrices) * signal.size, "delayed values")
        matrices = _by_delay(
            (before + delay, sparse.diags_array((delays == delay) * 1.0, format="csr") @ matrix)
            for delay in distinct
            for before, matrix in path.matrices.items()
        )
        paths[source] = replace(path, matrices=matrices)
    return replace(signal, paths=paths)


def _flat_shape(node: Node, shape: Shape) -> Shape:
    first = int(node.each("start_dim", 1, 1.0)[0])
    last = int(node.each("end_dim", 1, -1.0)[0]) % max(1, len(shape)) + 1
    if last <= len(shape[:first]):
        return shape
    return (*shape[:first], math.prod(shape[first:last]), *shape[last:])
