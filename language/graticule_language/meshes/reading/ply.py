"""PLY, as text or in either byte order. Vertices and faces count from 0."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graticule_language.meshes import MeshError
from graticule_language.meshes.boundaries import Indices
from graticule_language.meshes.reading.assembly import assembled
from graticule_language.meshes.reading.cursor import Cursor, excerpt
from graticule_language.meshes.shape import Shape

_END = re.compile(rb"^end_header[ \t]*\r?\n", re.MULTILINE)
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNER_LISTS = ("vertex_indices", "vertex_index")
_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float": "f4", "double": "f8", "float32": "f4", "float64": "f8",
}  # fmt: skip


class _Property(NamedTuple):
    name: str
    kind: str
    length_kind: str | None = None  # of a list


@dataclass(frozen=True, slots=True)
class _Element:
    name: str
    count: int
    properties: list[_Property]


class _Column(NamedTuple):
    values: NDArray[Any]
    lengths: Indices


def read(contents: bytes) -> Shape:
    end = _END.search(contents)
    if not contents.startswith(b"ply"):
        raise MeshError("it does not start with `ply`")
    if end is None:
        raise MeshError("it ends before `end_header`")
    order, elements = _header(contents[: end.start()])
    cursor, columns = Cursor(contents[end.end() :], order), {}
    for element in elements:
        if element.count and element.properties:
            cursor.subject = f"`{element.name}` elements"
            found = _uniform(cursor, element) or _one_by_one(cursor, element)
            columns[element.name] = {
                each.name: column for each, column in zip(element.properties, found, strict=True)
            }
    cursor.finish()
    vertex, face = columns.get("vertex", {}), columns.get("face", {})
    if not all(axis in vertex and (vertex[axis].lengths == 1).all() for axis in "xyz"):
        raise MeshError("it has no vertices with `x`, `y` and `z`")
    listed = next((face[name] for name in _CORNER_LISTS if name in face), None)
    if listed is None:
        raise MeshError("it has no faces with `vertex_indices`")
    points = np.stack([vertex[axis].values.ravel() for axis in "xyz"], axis=1).astype(np.float64)
    cursor.subject = "faces"
    numbers = np.arange(len(points)), np.arange(len(listed.lengths))
    return assembled(points, cursor.whole(listed.values), listed.lengths, *numbers)


def _header(text: bytes) -> tuple[str | None, list[_Element]]:
    form, elements = None, []
    for number, line in enumerate(text.splitlines(), 1):
        match line.decode("ascii", "replace").split():
            case [] | ["ply"] | ["comment" | "obj_info", *_]:
                pass
            case ["format", word, _] if word in _BYTE_ORDERS:
                form = word
            case ["element", name, count] if re.fullmatch(r"[\w-]+ \d{1,18}", f"{name} {count}"):
                elements.append(_Element(name, int(count), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _TYPES[kind]))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= set(_TYPES):
                elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[size]))
            case _:
                raise MeshError(f"line {number}, {excerpt(line)}, does not belong in a PLY header")
    if form is None:
        raise MeshError("its header has no `format`")
    return _BYTE_ORDERS[form], elements


def _row(cursor: Cursor, element: _Element) -> list[NDArray[Any]]:
    return [
        cursor.take(kind, cursor.counts(length_kind, 1)[0] if length_kind else 1)
        for _, kind, length_kind in element.properties
    ]


def _uniform(cursor: Cursor, element: _Element) -> list[_Column] | None:
    """All the rows at once, if their lists are as long as those of the first."""
    start = cursor.position
    lengths = list(map(len, _row(cursor, element)))
    cursor.position = start
    fields = []
    for (_, kind, length_kind), length in zip(element.properties, lengths, strict=True):
        fields += [(length_kind or kind, int(bool(length_kind))), (kind, length)]
    present = min(element.count, cursor.room_for(fields))
    found = cursor.records(fields, present)
    if present < element.count or any(
        (stated != length).any() for stated, length in zip(found[::2], lengths, strict=True)
    ):
        cursor.position = start
        return None
    pairs = zip(found[1::2], lengths, strict=True)
    return [_Column(values, np.full(element.count, length)) for values, length in pairs]


def _one_by_one(cursor: Cursor, element: _Element) -> list[_Column]:
    # No row is shorter than this, since a face has three corners. Most cut files fail here.
    least = [(each.length_kind or each.kind, 1) for each in element.properties]
    least += [(each.kind, 3) for each in element.properties if each.name in _CORNER_LISTS]
    if cursor.room_for(least) < element.count:
        raise MeshError(f"it is too short to hold its {element.count:,} {cursor.subject}")
    rows = [_row(cursor, element) for _ in range(element.count)]
    return [
        _Column(np.concatenate(parts), np.fromiter(map(len, parts), np.int64))
        for parts in zip(*rows, strict=True)
    ]
