"""Gmsh's MSH 2 and 4.1, binary or text. Nodes and elements go by their tags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graticule_language.meshes import MeshError
from graticule_language.meshes.boundaries import Indices, Reals
from graticule_language.meshes.reading.assembly import assembled, owner
from graticule_language.meshes.reading.cursor import Cursor
from graticule_language.meshes.shape import Shape

_FORMAT = re.compile(
    rb"\$MeshFormat\s+(\d[\d.]{0,8})[ \t]+([01])[ \t]+([48])[ \t]*\r?\n(.{4})", re.S
)
_TRIANGLE, _QUADRANGLE, _TETRAHEDRON, _LINE, _POINT = 2, 3, 4, 1, 15
_NODES_OF = {_POINT: 1, _LINE: 2, _TRIANGLE: 3, _QUADRANGLE: 4, _TETRAHEDRON: 4}
_OTHERS = {5: "hexahedra", 6: "prisms", 7: "pyramids"}


class _Block(NamedTuple):
    kind: int
    tags: Indices
    nodes: Indices  # element by element


def read(contents: bytes) -> Shape:
    header = _FORMAT.search(contents)
    if header is None:
        raise MeshError("it has no `$MeshFormat` section that can be read")
    version, size = header[1].decode(), f"u{header[3].decode()}"
    order = None if header[2] == b"0" else "<" if header[4][0] == 1 else ">"
    if version == "4.1":
        tags, points = _nodes(_section(contents, "Nodes", order), size)
        cursor = _section(contents, "Elements", order)
        blocks = list(_elements(cursor, size))
    elif version.partition(".")[0] == "2":
        count, cursor = _counted_section(contents, "Nodes", order)
        listed, coordinates = cursor.records([("i4", 1), ("f8", 3)], count)
        tags, points = cursor.whole(listed), coordinates.astype(np.float64)
        count, cursor = _counted_section(contents, "Elements", order)
        blocks = list((_old_binary if order else _old_text)(cursor, count))
    else:
        raise MeshError(f"it is in MSH {version}; save it as version 4.1 or 2.2")
    cursor.finish()
    return _shape(tags, points, blocks)


def _shape(tags: Indices, points: Reals, blocks: list[_Block]) -> Shape:
    """Elements of a lower dimension than the mesh only mark parts of it, and are left out."""
    solids = [each for each in blocks if each.kind == _TETRAHEDRON and len(each.tags)]
    kept = solids or [each for each in blocks if each.kind in (_TRIANGLE, _QUADRANGLE)]
    if not kept or not len(tags):
        raise MeshError("it has no triangles or tetrahedra" if len(tags) else "it has no nodes")
    numbers = np.concatenate([each.tags for each in kept])
    sizes = np.concatenate([np.full(len(each.tags), _NODES_OF[each.kind]) for each in kept])
    nodes = np.concatenate([each.nodes for each in kept])
    order = np.argsort(tags, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(tags[order]) == 0)):
        raise MeshError(f"it has two nodes with the tag {tags[order[repeats[0]]]}")
    corners = order[np.searchsorted(tags[order], nodes).clip(max=len(tags) - 1)]
    if (is_absent := tags[corners] != nodes).any():
        at = int(np.argmax(is_absent))
        raise MeshError(
            f"element {owner(sizes, numbers, at)} names node {nodes[at]}, which it lacks"
        )
    return assembled(points, corners, sizes, tags, numbers, is_solid=bool(solids))


def _body(contents: bytes, name: str) -> bytes:
    start = re.search(rb"\n\$%b[ \t]*\r?\n" % name.encode(), contents)
    if start is None:
        raise MeshError(f"it has no `${name}` section")
    end = contents.find(b"$End" + name.encode(), start.end())
    if end < 0:
        raise MeshError(f"it ends before `$End{name}`")
    return contents[start.end() : end]


def _cursor(body: bytes, name: str, order: str | None) -> Cursor:
    cursor = Cursor(body, order)
    cursor.subject = name.lower()
    return cursor


def _section(contents: bytes, name: str, order: str | None) -> Cursor:
    return _cursor(_body(contents, name), name, order)


def _counted_section(contents: bytes, name: str, order: str | None) -> tuple[int, Cursor]:
    """Of MSH 2, where the count is text even in a binary file."""
    first, _, rest = _body(contents, name).partition(b"\n")
    return _cursor(first, name, None).counts("i4", 1)[0], _cursor(rest, name, order)


def _nodes(cursor: Cursor, size: str) -> tuple[Indices, Reals]:
    tags: list[Indices] = [np.zeros(0, np.int64)]
    points: list[Reals] = [np.zeros((0, 3))]
    for _ in range(cursor.counts(size, 4)[0]):
        dimension, _, is_parametric = cursor.counts("i4", 3)
        (count,) = cursor.counts(size, 1)
        tags.append(cursor.whole(cursor.take(size, count)))
        parameters = min(dimension, 3) if is_parametric else 0
        points.append(cursor.records([("f8", 3), ("f8", parameters)], count)[0])
    return np.concatenate(tags), np.concatenate(points).astype(np.float64)


def _elements(cursor: Cursor, size: str) -> Iterator[_Block]:
    for _ in range(cursor.counts(size, 4)[0]):
        kind, (count,) = cursor.counts("i4", 3)[2], cursor.counts(size, 1)
        tags, nodes = cursor.records([(size, 1), (size, _node_count(kind))], count)
        yield _Block(kind, cursor.whole(tags), cursor.whole(nodes))


def _old_binary(cursor: Cursor, left: int) -> Iterator[_Block]:
    while left > 0:
        kind, count, labels = cursor.counts("i4", 3)
        fields = [("i4", 1), ("i4", labels), ("i4", _node_count(kind))]
        tags, _, nodes = cursor.records(fields, count)
        yield _Block(kind, cursor.whole(tags), cursor.whole(nodes))
        left -= count


def _old_text(cursor: Cursor, left: int) -> Iterator[_Block]:
    """Each row has its own type and number of labels, so runs of like rows are sought."""
    reach = 1
    while left:
        start = cursor.position
        _, kind, labels = cursor.counts("i4", 3)
        cursor.position = start
        fields = [("i4", 1), ("i4", 2), ("i4", labels), ("i4", _node_count(kind))]
        reach = max(1, min(2 * reach, left, cursor.room_for(fields)))
        is_alike = (cursor.records(fields, reach)[1] == (kind, labels)).all(axis=1)
        reach = reach if is_alike.all() else int(np.argmin(is_alike))
        cursor.position = start
        tags, _, _, nodes = cursor.records(fields, reach)
        yield _Block(kind, cursor.whole(tags), cursor.whole(nodes))
        left -= reach


def _node_count(kind: int) -> int:
    if kind not in _NODES_OF:
        what = _OTHERS.get(kind, f"elements of type {kind}")
        raise MeshError(f"it has {what}, not just first-order faces and tetrahedra")
    return _NODES_OF[kind]
