"""One run whose input or output is a CSV or NumPy file."""

from dataclasses import fields, replace
from math import prod
from typing import Any, BinaryIO, NoReturn

import numpy as np

from graticule.arrays import leaves_of, put_together, take_apart, view
from graticule.cli.data.csv_files import CsvReader, write_csv
from graticule.cli.data.numpy_files import read_arrays, write_npy, write_npz
from graticule.cli.data.tables import (
    DataError,
    Signature,
    Spot,
    Tables,
    empty_table,
    from_json,
    to_json,
)
from graticule.cli.files import Format, format_of, read_json, text_of
from graticule.cli.project import Project, RefusedError
from graticule.cli.request import Request
from graticule.errors import RunError
from graticule.precision import Precision
from graticule.shares import usable_cores
from graticule_backends import pipeline
from graticule_backends.errors import RowError
from graticule_ide.located import FileDiagnostic, FileLabel, Location
from graticule_language.diagnostics import Code, Severity

# Fewer calls than this are made one by one, which counts their steps.
_SMALLEST_BATCH = 1000


class FileRun:
    """Raises RefusedError, ProgramError or UsageError."""

    def __init__(self, project: Project, request: Request) -> None:
        self._project = project
        self._request = request
        self._db = project.workspace.db
        _, job = pipeline.prepare_run(self._db, request.entry, request.options)
        self._signature = Signature.of(job.subject)
        self._precision = Precision(job.number)
        self._text = ""
        self._reader: CsvReader | None = None
        self._output: object = None  # Tables, or JSON
        self._shape: tuple[int, ...] | None = None
        self.notes: list[str] = []

    def run(self) -> None:
        given = self._request.input
        if format_of(given) is Format.JSON:
            self._run_singly(read_json(self._project, given, self._request.data))
            return
        try:
            # A real that overflows float32, or a change of unit, is infinite as it is in JSON.
            with np.errstate(all="ignore"):
                self._run_tables(self._read())
        except DataError as error:
            self._refuse(error)
        except MemoryError:
            hint = "split it, and see that its arrays do not broadcast to more than you meant"
            self._refuse(DataError(Code.LIMIT_EXCEEDED, "the input does not fit in memory", hint))

    def input_as_json(self) -> object:
        """Of a CSV or NumPy file, without running anything."""
        try:
            with np.errstate(all="ignore"):
                return to_json(self._signature, self._read())
        except DataError as error:
            self._refuse(error)

    def json(self) -> object:
        output = self._output
        return to_json(self._signature, output) if isinstance(output, Tables) else output

    def write(self, file: BinaryIO, format_: Format) -> None:
        tables = self._output
        if not isinstance(tables, Tables):
            tables = from_json(self._signature, tables)
        if self._shape is not None:
            tables = replace(tables, shape=self._shape)
        match format_:
            case Format.NPY:
                write_npy(file, tables, self._precision)
            case Format.NPZ:
                write_npz(file, tables, self._precision)
            case _:
                write_csv(file, tables, self._precision, "\t" if format_ is Format.TSV else ",")

    def _read(self) -> Tables:
        if not self._signature.inputs:
            message = f"`{self._signature.name}` takes no input"
            raise DataError(Code.TYPE_MISMATCH, message, "leave `--input` out")
        if format_of(self._request.input) in (Format.NPY, Format.NPZ):
            return read_arrays(self._signature, self._request.data)
        self._text = text_of(self._request.data)
        self._reader = CsvReader(self._db, self._signature, self._text)
        tables = self._reader.read()
        self.notes += self._reader.notes
        return tables

    def _run_tables(self, tables: Tables) -> None:
        self._shape = tables.shape
        if self._suits_batch(tables):
            self._output = self._run_batch(tables)
            return
        try:
            self._run_singly(to_json(self._signature, tables))
        except RowError as error:
            (diagnostic,) = self._project.workspace.locate_all(error.diagnostics)
            self._blame(diagnostic, error.index, error.is_bad_input)

    def _run_singly(self, data: object) -> None:
        result = self._request.run(self._db, data)
        self._output = result.output
        self.notes += result.notes

    def _suits_batch(self, tables: Tables) -> bool:
        request = self._request
        if request.options.target != "cpu" or request.steps is not None or tables.shape is None:
            return False
        return prod(tables.shape) >= _SMALLEST_BATCH

    def _run_batch(self, tables: Tables) -> Tables:
        from graticule.function import Function
        from graticule.module import Module

        arguments = []
        for field, table in tables.columns.items():
            leaves = leaves_of(field.name, field.type)
            arrays = (
                view(table, x.stream).astype(x.dtype(self._precision), copy=False) for x in leaves
            )
            arguments.append(put_together(field.type, arrays))
        file = self._request.file
        module = Module(file, self._db.file(file) or "", self._precision.number, "cpu")
        function = Function(module, module.export(self._request.name), usable_cores())
        try:
            value = function(*arguments)
        except RunError as error:
            (index,), diagnostic = error.index, error.diagnostic
            message = f"{diagnostic.message}, with the input `[{index}]`"
            self._blame(replace(diagnostic, message=message), index, is_bad_input=False)
        (result,) = self._signature.outputs
        table = empty_table(result, prod(tables.shape or ()))
        parts = take_apart(result.type, value, result.name)
        for leaf, part in zip(leaves_of(result.name, result.type), parts, strict=True):
            view(table, leaf.stream)[...] = part
        return Tables({result: table}, tables.shape)

    def _blame(self, diagnostic: FileDiagnostic, index: int, is_bad_input: bool) -> NoReturn:
        """Points at the row as well as at the source. The one at fault comes first."""
        if self._reader is None:
            raise RefusedError([diagnostic])
        row = _locate(self._project, self._request.input or "", self._text, self._reader.row(index))
        if not is_bad_input:
            label = FileLabel(**_place(row), message="with these values")
            raise RefusedError([replace(diagnostic, labels=(*diagnostic.labels, label))])
        label = FileLabel(**_place(diagnostic), message="its type is declared here")
        raise RefusedError([replace(diagnostic, **_place(row), labels=(label,))])

    def _refuse(self, error: DataError) -> NoReturn:
        raise refusal(self._project, self._request.input or "", self._text, error)


def refusal(project: Project, given: str, text: str, error: DataError) -> RefusedError:
    """For the input that was given by that name, and holds that text."""
    where = _place(_locate(project, given, text, error.spot))
    found = FileDiagnostic(
        **where, code=error.code, severity=Severity.ERROR, message=error.message, hint=error.hint
    )
    return RefusedError([found])


def _locate(project: Project, given: str, text: str, spot: Spot) -> Location:
    file = project.attach(given, text)
    lines, line = project.workspace.lines(file), spot.line
    start, end = lines.offset(line, spot.start), lines.offset(line, spot.end)
    return Location(file, start, end, line + 1, spot.start + 1, line + 1, spot.end + 1)


def _place(location: Location) -> dict[str, Any]:
    return {each.name: getattr(location, each.name) for each in fields(Location)}
