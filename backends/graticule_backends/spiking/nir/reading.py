"""Reads a NIR file into one flat graph.

`nir.read` is not used: it loads whatever a file asks for, refuses shapes that other tools write,
and does not say which node is at fault.
"""

import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import h5py
import numpy as np

from graticule_backends.arrays import Reals
from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.prose import quoted

_MOST_TIDIED = 100_000
_ENDS = ("Input", "Output")
JUNCTION = "junction"  # the kind of a nested graph's Input and Output


class NirError(Exception):
    """The file is damaged, or holds something that has no counterpart."""

    def __init__(self, message: str, hint: str | None = None, code: Code = Code.SYNTAX) -> None:
        super().__init__(message)
        self.message, self.hint, self.code = message, hint, code


@dataclass(frozen=True, eq=False)
class Node:
    name: str  # after those of the graphs around it, with dots between
    kind: str
    fields: Mapping[str, Any]
    sources: list["Node"] = field(default_factory=list)

    def __str__(self) -> str:
        return f"the {self.kind} node {quoted(self.name)}"

    @property
    def notes(self) -> "Node":
        found = self.fields.get("metadata")
        return Node(self.name, self.kind, found if isinstance(found, dict) else {})

    def reals(self, name: str, default: float | None = None) -> Reals:
        if name not in self.fields and default is None:
            self.fail(f"has no `{name}`")
        found = np.asarray(self.fields.get(name, default))
        if found.dtype.kind not in "biuf" or not found.size or not np.isfinite(found).all():
            self.fail(f"has a `{name}` that is not made of finite numbers")
        if found.dtype == np.float32 and found.size <= _MOST_TIDIED:
            found = found.astype(str)  # so that 0.1 does not become 0.10000000149
        return found.astype(np.float64)

    def each(self, name: str, size: int, default: float | None = None) -> Reals:
        """One number for each of `size` elements."""
        found = self.reals(name, default).ravel()
        if found.size not in (1, size):
            self.fail(f"has {found.size:,} numbers in `{name}`, for {size:,} elements")
        return np.broadcast_to(found, size)

    def counts(self, name: str, least: int, length: int | None = None) -> tuple[int, ...]:
        found = self.reals(name).ravel() if length is None else self.each(name, length)
        if (
            (found != np.floor(found)).any()
            or found.min() < least
            or found.max() > limits.NIR_NUMBERS
        ):
            self.fail(f"needs whole numbers from {least} to {limits.NIR_NUMBERS:,} in `{name}`")
        return tuple(map(int, found))

    def fail(self, fault: str) -> NoReturn:
        raise NirError(f"{self} {fault}")

    def refuse(self, fault: str, hint: str | None = None) -> NoReturn:
        raise NirError(f"{self} {fault}", hint, Code.CAPABILITY_MISSING)

    def within_limit(self, count: float, noun: str, most: int = limits.NIR_NUMBERS) -> None:
        if count > most:
            message = f"{self} comes to more than {most:,} {noun}"
            raise NirError(message, code=Code.LIMIT_EXCEEDED)


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: tuple[Node, ...]
    notes: Node


def read_graph(data: bytes) -> Graph:
    """Raises NirError."""
    try:
        with h5py.File(io.BytesIO(data), "r") as file:
            contents = _Loader().group(file, 0)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        if not data.startswith(b"\x89HDF"):
            raise NirError("this is not a NIR file: it is not in the HDF5 format") from None
        raise NirError(f"this HDF5 file is damaged or cut short: {error}") from None
    if "node" not in contents:
        raise NirError("this HDF5 file holds no NIR graph: it has no group called `node`")
    whole = _node("node", contents["node"])
    if whole.kind != "NIRGraph":
        raise NirError(f"this file holds a lone {quoted(whole.kind)} node, and no graph")
    return Graph(tuple(_flattened(whole, "").values()), whole.notes)


class _Loader:
    """A small file can describe a vast or endless one."""

    def __init__(self) -> None:
        self._bytes = self._entries = 0

    def group(self, group: Any, depth: int) -> dict[str, Any]:
        self._entries += len(group)
        if depth > limits.NIR_DEPTH or self._entries > limits.NIR_OBJECTS:
            message = "this file has too many groups, or nests them too deeply"
            raise NirError(message, code=Code.LIMIT_EXCEEDED)
        return {name: self._entry(group, name, depth) for name in sorted(group)}

    def _entry(self, group: Any, name: str, depth: int) -> Any:
        elsewhere = NirError(f"{quoted(name)} in {quoted(group.name)} is a link, not data")
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise elsewhere
        entry = group[name]
        if isinstance(entry, h5py.Group):
            return self.group(entry, depth + 1)
        if not isinstance(entry, h5py.Dataset) or entry.shape is None:
            return None
        if entry.external or entry.is_virtual:
            raise elsewhere
        self._bytes += math.prod(entry.shape) * max(8, entry.dtype.itemsize)
        if self._bytes > 8 * limits.NIR_NUMBERS:
            message = f"this file holds more than {limits.NIR_NUMBERS:,} numbers"
            raise NirError(message, code=Code.LIMIT_EXCEEDED)
        value = entry[()]
        return _text(value) if isinstance(value, bytes) else value


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _node(name: str, fields: object) -> Node:
    if not isinstance(fields, dict) or not isinstance(fields.get("type"), str):
        raise NirError(f"the node {quoted(name)} has no `type`")
    return Node(name, fields["type"], fields)


def _flattened(graph: Node, prefix: str) -> dict[str, Node]:
    """By their names within this graph."""
    if not isinstance(listed := graph.fields.get("nodes"), dict):
        graph.fail("has no `nodes`")
    nodes: dict[str, Node] = {}
    nested: dict[str, list[Node]] = {}
    for name, fields in listed.items():
        node = _node(prefix + name, fields)
        if node.kind == "NIRGraph":
            inner = _flattened(node, f"{node.name}.")
            nested[name] = [each for key, each in inner.items() if key in fields["nodes"]]
            members = {f"{name}.{key}": each for key, each in inner.items()}
        else:
            members = {
                name: Node(node.name, JUNCTION, fields) if prefix and node.kind in _ENDS else node
            }
        if clash := members.keys() & nodes.keys():
            graph.fail(f"has two nodes called {quoted(min(clash))}")
        nodes |= members

    def end(name: str, kind: str) -> Node:
        if name in nodes:
            return nodes[name]
        where = f"the graph {quoted(graph.name)}" if prefix else "the graph"
        if name not in nested:
            raise NirError(f"{where} has an edge at {quoted(name)}, but no such node")
        ends = [each for each in nested[name] if each.fields["type"] == kind]
        if len(ends) != 1:
            fault = f"{where} has an edge at {quoted(name)}, a graph with {len(ends)} {kind} nodes"
            raise NirError(fault, f"an edge must name one of them, as `{name}.NODE`")
        return ends[0]

    for source, target in _edges(graph):
        end(target, "Input").sources.append(end(source, "Output"))
    return nodes


def _edges(graph: Node) -> Iterator[tuple[str, str]]:
    edges = graph.fields.get("edges")
    if not isinstance(edges, np.ndarray) or (edges.size and edges.shape[1:] != (2,)):
        graph.fail("has no list of `edges`")
    return ((_text(source), _text(target)) for source, target in edges.reshape(-1, 2))
