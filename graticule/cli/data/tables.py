"""The values of a run as tables of numbers, whichever kind of file they came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from graticule.arrays import Array, table_dtype
from graticule_analysis.ir.arithmetic import FLOAT64
from graticule_analysis.ir.model import Function
from graticule_backends.backend import System
from graticule_backends.running.ports import families, nested
from graticule_backends.running.values import Decoder, encode
from graticule_language.diagnostics import Code
from graticule_language.places import Place
from graticule_language.prose import indexed
from graticule_language.types import Cell, Direction, Type, is_int, is_real, scalar_count, scalars

RESULT = "result"


@dataclass(frozen=True, slots=True)
class Spot:
    """A stretch of a line in a text file. Lines and columns count from 0, the end left out."""

    line: int = 0
    start: int = 0
    end: int = 0


class DataError(Exception):
    def __init__(self, code: Code, message: str, hint: str, spot: Spot | None = None) -> None:
        self.code, self.message, self.hint, self.spot = code, message, hint, spot or Spot()


@dataclass(frozen=True, slots=True)
class Field:
    """A parameter, a result or one port."""

    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class Signature:
    place: Place
    inputs: tuple[Field, ...]
    outputs: tuple[Field, ...]
    port_shapes: Mapping[str, tuple[int, ...]] | None  # by family, for a system

    @staticmethod
    def of(subject: Function | System) -> "Signature":
        if isinstance(subject, Function):
            inputs = tuple(Field(each.name, each.type) for each in subject.parameters)
            return Signature(subject.place, inputs, (Field(RESULT, subject.result),), None)
        channels = subject.network.channels
        inputs, outputs = (
            tuple(
                Field(channels[member].name, channels[member].token)
                for members in families(subject.network, direction).values()
                for member in members
            )
            for direction in (Direction.IN, Direction.OUT)
        )
        shapes = {each.family: each.shape for each in channels if each.port}
        return Signature(subject.place, inputs, outputs, shapes)

    @property
    def name(self) -> str:
        return self.place.declaration.name

    @property
    def is_system(self) -> bool:
        return self.port_shapes is not None

    @property
    def input_noun(self) -> str:
        return "input port" if self.is_system else "parameter"


@dataclass(frozen=True, slots=True)
class Tables:
    """For each field, a row of stored scalars for each value."""

    columns: Mapping[Field, Array]
    shape: tuple[int, ...] | None  # of a function's batch


def empty_table(field: Field, count: int) -> Array:
    return np.zeros((count, scalar_count(field.type)), table_dtype(field.type), order="F")


def port_names(family: str, shape: Sequence[int]) -> Iterator[tuple[str, tuple[int, ...]]]:
    for indices in product(*map(range, shape)):
        yield indexed(family, indices), indices


def to_json(signature: Signature, tables: Tables) -> object:
    """As `run` reads and prints it. Several leading axes become one."""
    values = {field.name: _encoded(field.type, table) for field, table in tables.columns.items()}
    if signature.port_shapes is None:
        calls = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        return calls[0] if tables.shape == () else calls
    names = {
        family: [name for name, _ in port_names(family, shape)]
        for family, shape in signature.port_shapes.items()
    }
    return {
        family: nested(signature.port_shapes[family], map(values.__getitem__, members))
        for family, members in names.items()
        if set(members) <= values.keys()
    }


def from_json(signature: Signature, output: Any) -> Tables:
    """Of what a run gave."""
    values: dict[str, Any] = {}
    shape: tuple[int, ...] | None = None
    if signature.port_shapes is None:
        calls, shape = (output, (len(output),)) if isinstance(output, list) else ([output], ())
        values[RESULT] = [call[RESULT] for call in calls]
    else:
        for family, lists in output.items():
            for name, indices in port_names(family, signature.port_shapes[family]):
                values[name] = lists
                for index in indices:
                    values[name] = values[name][index]
    decoder, columns = Decoder(signature.place, FLOAT64, checks_assumptions=False), {}
    for field in signature.outputs:
        rows = [decoder.row(field.type, value, field.name) for value in values[field.name]]
        table = np.array(rows, table_dtype(field.type))
        columns[field] = table.reshape(len(rows), scalar_count(field.type))
    return Tables(columns, shape)


def python_values(column: Array, kind: Cell) -> list[Any]:
    python = float if is_real(kind) else int if is_int(kind) else bool
    values: list[Any] = (column if column.dtype == object else column.astype(python)).tolist()
    return list(map(python, values)) if column.dtype == object else values


def _encoded(type_: Type, table: Array) -> list[object]:
    pairs = zip(table.T, scalars(type_), strict=True)
    cells = [python_values(column, kind) for column, kind in pairs]
    rows = zip(*cells, strict=True) if cells else [()] * len(table)
    return [encode(type_, row) for row in rows]
