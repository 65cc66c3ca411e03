"""What a module declares, with every name resolved."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from graticule_backends.xdna2.reader.syntax import ModuleError, Node, bytes_of, parse, shape_of

Tile = tuple[int, int]
Walk = tuple[tuple[int, int], ...]  # sizes and strides, outermost first
_T = TypeVar("_T")
_END = re.compile(r"(%\w+)(?: dimensions(?:To|From)Stream \[([^\]]*)\])?")
_DEFAULT_STACK = "1024"


class End(NamedTuple):
    tile: Tile
    depth: int
    walk: Walk


@dataclass(frozen=True, slots=True, eq=False)
class Array:
    """A buffer, or each object of a FIFO."""

    name: str
    line: int
    element: str
    length: int

    @property
    def bytes(self) -> int:
        return self.length * bytes_of(self.element)


@dataclass(frozen=True, slots=True, eq=False)
class Buffer(Array):
    tile: Tile
    cells: str  # its initial value, if any


@dataclass(frozen=True, slots=True, eq=False)
class Fifo(Array):
    producer: End
    consumers: tuple[End, ...]
    wants_dma: bool


class Link(NamedTuple):
    line: int
    whole: Fifo
    parts: tuple[tuple[Fifo, int], ...]  # with their offsets
    is_join: bool  # a link of one FIFO to another is a split into one part


class Core(NamedTuple):
    tile: Tile
    stack: int
    node: Node


class Transfer(NamedTuple):
    line: int
    fifo: Fifo
    argument: Array
    offset: int
    length: int
    descriptor: int
    issues_token: bool
    walk: Walk  # of each object


@dataclass(slots=True)
class Device:
    tiles: dict[str, Tile] = field(default_factory=dict)
    buffers: dict[str, Buffer] = field(default_factory=dict)  # by the name of the value
    fifos: dict[str, Fifo] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    cores: list[Core] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    awaited: list[Fifo] = field(default_factory=list)


def read_device(text: str) -> Device:
    """Raises ModuleError."""
    match parse(text):
        case [Node("module", regions=[[Node("aie.device", fields={"device": "npu2"}) as top]])]:
            device = Device()
        case _:
            raise ModuleError(1, "expected a module that holds one `aie.device(npu2)`")
    symbols: set[str] = set()
    for node in top.regions[0]:
        for name in filter(
            None, (*node.results, node.fields.get("name", node.attributes.get("sym_name")))
        ):
            if name in symbols:
                raise ModuleError(node.line, f"`{name}` is defined twice")
            symbols.add(name)
        _declare(device, node)
    return device


def find(table: Mapping[str, _T], name: str, node: Node) -> _T:
    if name not in table:
        raise ModuleError(node.line, f"`{name}` is not defined")
    return table[name]


def _declare(device: Device, node: Node) -> None:
    fields = node.fields
    match node.name, node.results:
        case "aie.tile", [result]:
            device.tiles[result] = int(fields["column"]), int(fields["row"])
        case "aie.buffer", [result]:
            name, tile = node.attributes.get("sym_name", result), _tile(device, node)
            shape = shape_of(fields["memref"])
            device.buffers[result] = Buffer(name, node.line, *shape, tile, fields["cells"])
        case "aie.objectfifo", []:
            device.fifos[fields["name"]] = _fifo(device, node)
        case "aie.objectfifo.link", []:
            device.links.append(_link(device, node))
        case "aie.core", _:
            stack = _whole(node.attributes.get("stack_size", _DEFAULT_STACK), node)
            device.cores.append(Core(_tile(device, node), stack, node))
        case "func.func", []:
            device.functions[fields["name"]] = node
        case "aiex.runtime_sequence", []:
            _sequence(device, node)
        case _:
            raise ModuleError(node.line, f"`{node.name}` cannot stand in a device like this")


def _tile(device: Device, node: Node) -> Tile:
    return find(device.tiles, node.values[0], node)


def _whole(text: str, node: Node) -> int:
    if not text.isdecimal():
        raise ModuleError(node.line, f"`{text}` is not a whole number")
    return int(text)


def _numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\b\d+", text)]


def _fifo(device: Device, node: Node) -> Fifo:
    fields = node.fields
    named = _END.findall(f"{fields['producer']}, {fields['consumers']}")
    depths = _numbers(fields["depths"])
    depths *= 1 if fields["depths"].startswith("[") else len(named)
    if len(depths) != len(named) or len(named) < 2 or 0 in depths:
        raise ModuleError(node.line, "each end of a FIFO needs a depth of 1 or more")
    ends = []
    for (tile, walk), depth in zip(named, depths, strict=True):
        numbers = _numbers(walk)
        steps = tuple(zip(numbers[::2], numbers[1::2], strict=False))
        ends.append(End(find(device.tiles, tile, node), depth, steps))
    wants_dma, shape = node.attributes.get("via_DMA") == "true", shape_of(fields["memref"])
    if not shape[1]:
        raise ModuleError(node.line, "the objects of a FIFO need a cell or more")
    return Fifo(fields["name"], node.line, *shape, ends[0], tuple(ends[1:]), wants_dma)


def _link(device: Device, node: Node) -> Link:
    sources, targets = (
        [find(device.fifos, name, node) for name in re.findall(r"\w+", node.fields[side])]
        for side in ("sources", "targets")
    )
    is_join = len(sources) > 1
    (whole, *others), parts = (targets, sources) if is_join else (sources, targets)
    offsets = _numbers(node.fields["joined" if is_join else "split"]) or [0]
    if others or len(offsets) != len(parts):
        raise ModuleError(node.line, "a link either splits or joins, with an offset for each part")
    return Link(node.line, whole, tuple(zip(parts, offsets, strict=True)), is_join)


def _sequence(device: Device, sequence: Node) -> None:
    typed = re.findall(r"(%\w+): (\w+<\w+>)", sequence.fields["arguments"])
    arguments = {name: Array(name, sequence.line, *shape_of(type_)) for name, type_ in typed}
    for node in sequence.regions[0]:
        attributes = node.attributes
        if node.name == "aiex.npu.dma_wait":
            device.awaited.append(find(device.fifos, attributes.get("symbol", "symbol"), node))
        elif node.name == "aiex.npu.dma_memcpy_nd":
            device.transfers.append(_transfer(device, node, find(arguments, node.values[0], node)))
        else:
            raise ModuleError(node.line, f"`{node.name}` cannot stand in a runtime sequence")


def _transfer(device: Device, node: Node, argument: Array) -> Transfer:
    attributes, sizes = node.attributes, _numbers(node.fields["sizes"])
    fifo = find(device.fifos, attributes.get("metadata", "metadata"), node)
    (objects, distance), *steps = zip(sizes, _numbers(node.fields["strides"]), strict=True)
    is_linear = sizes[1:3] == [1, 1] and steps[-1][1] == 1
    if objects > 1 and distance != math.prod(sizes[1:]):
        raise ModuleError(node.line, "the outermost dimension must count consecutive objects")
    part = argument, int(node.fields["offset"]), math.prod(sizes)
    descriptor = _whole(find(attributes, "id", node), node)
    issues = attributes.get("issue_token") == "true"
    return Transfer(node.line, fifo, *part, descriptor, issues, () if is_linear else tuple(steps))
