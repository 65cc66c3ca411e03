"""A node's properties by their bytes, so that decompiled trees read like written ones."""

from collections.abc import Iterator

from devicetree import dtlib
from devicetree.dtlib import Node

_CELL = 4


def _bytes(node: Node, name: str) -> bytes:
    return bytes(node.props[name].value) if name in node.props else b""


def cells(node: Node, name: str) -> list[int]:
    data = _bytes(node, name)
    if len(data) % _CELL:
        raise dtlib.DTError(f"`{name}` of {node.path} should be 32-bit numbers, as in `<1>`")
    return [int.from_bytes(data[at : at + _CELL]) for at in range(0, len(data), _CELL)]


def number(node: Node, name: str, width: int = 1) -> int | None:
    """The first, of at most `width` cells."""
    found = cells(node, name)[:width]
    return _joined(found) if found else None


def strings(node: Node, name: str) -> list[str]:
    return _bytes(node, name).decode(errors="replace").split("\0")[:-1]


def text(node: Node, name: str) -> str:
    return next(iter(strings(node, name)), "")


def targets(node: Node, name: str, arguments: str = "") -> list[Node]:
    """`arguments` is the property by which each target says how many cells follow it."""
    found, rest = [], cells(node, name)
    while rest:
        if (target := node.dt.phandle2node.get(rest[0])) is None:
            raise dtlib.DTError(f"`{name}` of {node.path} refers to no node")
        found.append(target)
        rest = rest[1 + (number(target, arguments) or 0) :]
    return found


def target(node: Node, name: str) -> Node | None:
    return next(iter(targets(node, name)), None)


def is_enabled(node: Node) -> bool:
    return text(node, "status") in ("", "okay", "ok") and (
        node.parent is None or is_enabled(node.parent)
    )


def label(node: Node) -> str:
    return str(node.labels[0] if node.labels else node.name)


def region_sizes(node: Node) -> Iterator[int]:
    address, size = number(node.parent, "#address-cells"), number(node.parent, "#size-cells")
    # The specification's defaults.
    address, size = 2 if address is None else address, 1 if size is None else size
    found = cells(node, "reg")
    for at in range(0, len(found) - address - size + 1, address + size or 1):
        cells_of_size = found[at + address : at + address + size]
        if any(cells_of_size[:-2]):
            raise dtlib.DTError(f"`reg` of {node.path} has a size of more than 64 bits")
        yield _joined(cells_of_size[-2:])


def _joined(parts: list[int]) -> int:
    return sum(part << 32 * place for place, part in enumerate(reversed(parts)))
