"""Reads and writes CSV: a row for each call of a function, or a column group for each port."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import BinaryIO

import numpy as np

from graticule.arrays import Array
from graticule.cli.data.columns import Column, slots
from graticule.cli.data.headings import Heading, Headings
from graticule.cli.data.numbers import NONE, Cell, CellError, Numbers, State
from graticule.cli.data.sheet import Sheet
from graticule.cli.data.tables import (
    DataError,
    Field,
    Signature,
    Spot,
    Tables,
    empty_table,
    python_values,
)
from graticule.precision import Precision
from graticule_backends.running.assumptions import RELATIVE_ERROR
from graticule_language.diagnostics import Code
from graticule_language.display import show_type
from graticule_language.formats import INT32, Integer, nearest_double
from graticule_language.prose import counted, quoted
from graticule_language.query import Database
from graticule_language.types import Scalar

_ROWS_A_WRITE = 16_384
_LARGEST_EXACT = 2**53


@dataclass(frozen=True, slots=True)
class _Read:
    heading: Heading
    values: Array
    states: Array


class CsvReader:
    """Raises DataError."""

    def __init__(
        self,
        db: Database,
        signature: Signature,
        text: str,
        is_taken: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._signature = signature
        self._known = Headings(db, signature, is_taken)
        self._sheet = Sheet(text, self._known.recognises, self._known.hint)
        self.notes: list[str] = []

    def read(self) -> Tables:
        sheet = self._sheet
        if sheet.has_title:
            self.notes.append(f"the {counted(sheet.top, 'line')} above the headings went unused")
        headings = self._known.resolve(
            sheet.headings, lambda position: sheet.cell(sheet.top, position)[0], self.notes
        )
        try:
            groups: dict[Field, list[_Read]] = {field: [] for field in self._signature.inputs}
            for read in self._columns(headings):
                groups[read.heading.column.slot.field].append(read)
            tables = {field: self._table(field, group) for field, group in groups.items()}
        except CellError as error:
            line, position = sheet.lines[error.cell.row], error.cell.position
            spot, text = sheet.cell(line, position)
            text = error.cell.text or text
            where = f"{quoted(sheet.headings[position])} in line {line + 1}"
            subject = f"{quoted(text)}, the {where}," if text else f"the {where}"
            raise DataError(error.code, f"{subject} {error.problem}", error.hint, spot) from None
        return Tables(tables, None if self._signature.is_system else (len(sheet.lines),))

    def row(self, index: int) -> Spot:
        line = self._sheet.lines[index]
        return Spot(line, 0, self._sheet.cell(line, len(self._sheet.headings))[0].end)

    def _columns(self, headings: Sequence[Heading], separator: str = "") -> Iterator[_Read]:
        sheet, optional = self._sheet, [bool(each.column.slot.flags) for each in headings]
        numbers, first = Numbers(sheet.delimiter != ";", separator), 0
        parts = {each.position: [(np.zeros(0), np.zeros(0, np.int8))] for each in headings}
        kinds = {each.position: each.column.kind for each in headings}
        for chunk in sheet.chunks(any(optional) if self._signature.is_system else all(optional)):
            for position, texts in enumerate(zip(*chunk, strict=True)):
                if position in parts:
                    parts[position].append(numbers.read(texts, kinds[position], first, position))
            first += len(chunk)
        if numbers.late_separator and not separator:
            yield from self._columns(headings, numbers.late_separator)
            return
        numbers.finish()
        if numbers.has_decimal_commas and sheet.delimiter != ";":
            self.notes.append("the numbers were read as having decimal commas")
        if (cell := numbers.presumed) and sheet.delimiter != ",":
            self.notes.append(f"the point in {quoted(cell.text)} was read as a decimal one")
        for heading in headings:
            values, states = zip(*parts.pop(heading.position), strict=True)
            yield _Read(heading, np.concatenate(values), np.concatenate(states))

    def _table(self, field: Field, group: Sequence[_Read]) -> Array:
        count = len(self._sheet.lines)
        if self._signature.is_system:
            ends = (np.flatnonzero(read.states)[-1:] + 1 for read in group)
            count = max((int(end) for found in ends for end in found), default=0)
            if count < len(self._sheet.lines) and any(x.heading.column.slot.flags for x in group):
                self.notes.append(f"empty cells end `{field.name}`; write `{NONE}` for that value")
        table = empty_table(field, count)
        for read in group:
            for flag in read.heading.column.slot.flags:
                table[read.states[:count] == State.VALUE, flag] = 1
        for read in group:
            _fill(table, read)
        return table


def _fill(table: Array, read: _Read) -> None:
    heading, column = read.heading, read.heading.column
    given, flags = read.states[: len(table)] == State.VALUE, column.slot.flags

    def refuse(wrong: Array, problem: str, hint: str, code: Code = Code.TYPE_MISMATCH) -> None:
        if wrong.any():
            raise CellError(Cell(int(wrong.argmax()), heading.position, ""), problem, hint, code)

    if flags:
        hint = "fill every cell of an optional value, or none of them"
        refuse((table[:, flags[-1]] == 1) & ~given, "gives no value", hint)
    else:
        refuse(~given, "gives no value", "fill it in, or remove its row")
    values = _converted(read.values[: len(table)], heading)
    if isinstance(of := INT32 if column.kind is Scalar.INT else column.kind, Integer):
        refuse(values != np.floor(values), "is not an int", "write a whole number")
        hint = f"{'an int' if of == INT32 else f'`{of.name}`'} is from {of.lowest} to {of.highest}"
        refuse(values < of.lowest, "is too low", hint, Code.OUT_OF_RANGE)
        refuse(values > of.highest, "is too large", hint, Code.OUT_OF_RANGE)
        hint = "give integers from 2^53 upwards in a JSON or NumPy file"
        refuse(abs(values) >= _LARGEST_EXACT, "has too many digits", hint, Code.OUT_OF_RANGE)
    if storage := column.storage:
        cell, sign = storage
        table[:, cell] = np.where(given, sign * values, 0)
        return
    differs = given & ~np.isclose(values, column.fixed, rtol=RELATIVE_ERROR, atol=0)
    problem = f"must be {column.fixed:g} in a `{show_type(column.slot.type)}`"
    code = Code.UNPROVED_FACT if column.fixed else Code.GRADE_MISMATCH
    refuse(
        differs, problem, "correct the value; a column that the type fixes may be left out", code
    )


def _converted(values: Array, heading: Heading) -> Array:
    """Dividing by 1000 rounds once, and multiplying by 0.001 twice."""
    above, below = heading.factor.as_integer_ratio()
    if max(above, below) <= _LARGEST_EXACT:
        scaled: Array = values * above / below
    else:
        scaled = values * nearest_double(heading.factor)
    return scaled + nearest_double(heading.offset) if heading.offset else scaled


def write_csv(file: BinaryIO, tables: Tables, precision: Precision, delimiter: str) -> None:
    # Among ports, an empty cell is where a shorter one has ended.
    absent = NONE if tables.shape is None else ""
    columns = [
        (column, table)
        for field, table in tables.columns.items()
        for slot in slots(field)
        for column in slot.columns()
    ]
    headings = io.StringIO()
    writer = csv.writer(headings, delimiter=delimiter, lineterminator="\n")
    writer.writerow(column.heading for column, _ in columns)
    file.write(headings.getvalue().encode())
    for start in range(0, max(map(len, tables.columns.values()), default=0), _ROWS_A_WRITE):
        texts = (
            _texts(column, table[start : start + _ROWS_A_WRITE], precision, absent)
            for column, table in columns
        )
        # A lone empty cell is quoted, or its row would be a blank line.
        rows = (delimiter.join(row) or '""' for row in zip_longest(*texts, fillvalue=""))
        file.write("".join(f"{row}\n" for row in rows).encode())


def _texts(column: Column, table: Array, precision: Precision, absent: str) -> list[str]:
    storage = column.storage
    values = storage[1] * table[:, storage[0]] if storage else np.full(len(table), column.fixed)
    values = values + 0.0 if column.slot.is_multivector else values
    if column.kind is Scalar.BOOL:
        texts = ["true" if value else "false" for value in values.tolist()]
    elif (dtype := precision.dtype(column.kind)) == np.float32:
        texts = list(map(str, values.astype(dtype)))
    else:
        texts = list(map(str, python_values(values, column.kind)))
    for flag in column.slot.flags:
        for row in np.flatnonzero(table[:, flag] == 0).tolist():
            texts[row] = absent
    return texts
