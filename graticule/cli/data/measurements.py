"""Reads a CSV file of measured runs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graticule.cli.data.csv_files import CsvReader
from graticule.cli.data.headings import Headings
from graticule.cli.data.sheet import Sheet
from graticule.cli.data.tables import DataError, Field, Signature, Spot
from graticule_backends.cartography.calibration.counts import COSTS, DURATIONS
from graticule_language.diagnostics import Code
from graticule_language.places import Place
from graticule_language.prose import listed, quoted
from graticule_language.query import Database
from graticule_language.suggestions import closest
from graticule_language.types import Quantity, optional
from graticule_language.units.built_in import built_in_unit
from graticule_language.units.unit import ONE

_UNITS = {"time": "s", "energy": "J", **dict.fromkeys(DURATIONS, "s")}
_COUNTS = tuple(COSTS["energy"])
_TEXTS = ("system", "input")
_SMALLEST, _LARGEST = 1e-30, 1e30
_HINT = "give `time [s]` or `energy [J]`, and either `system` and `input` or some of " + listed(
    f"`{name}`" for name in _COUNTS
)


class Row(NamedTuple):
    line: int  # from 1
    measured: Mapping[str, float]
    counts: Mapping[str, float]
    texts: Mapping[str, str]


class Measurements:
    """Raises DataError. Units are those of the module of `place`."""

    def __init__(self, db: Database, place: Place, text: str) -> None:
        fields = [_field(name) for name in (*COSTS, *_COUNTS)]
        known = Headings(db, Signature(place, tuple(fields), (), None), _is_text)
        self._sheet = Sheet(text, known.recognises, _HINT)
        self._positions: dict[str, int] = {}
        for position, heading in enumerate(self._sheet.headings):
            self._take_heading(position, heading, *known.meaning(heading))
        self._check_columns()
        present = tuple(field for field in fields if field.name in self._positions)
        reader = CsvReader(db, Signature(place, present, (), None), text, is_taken=_is_text)
        self._tables = {field.name: table for field, table in reader.read().columns.items()}
        self.rows = list(self._rows())
        self.notes = reader.notes
        if not self.rows:
            message = "there is no measured run"
            raise DataError(Code.TYPE_MISMATCH, message, "give each a row", self._heading_spot(0))

    def spot(self, row: Row, column: str) -> Spot:
        return self._sheet.cell(row.line - 1, self._positions[column])[0]

    def _heading_spot(self, position: int) -> Spot:
        return self._sheet.cell(self._sheet.top, position)[0]

    def _take_heading(self, position: int, text: str, name: str | None, has_unit: bool) -> None:
        spot = self._heading_spot(position)
        if name in _UNITS and not has_unit:
            hint = f"write it as in `{name} [u{_UNITS[name]}]`"
            raise DataError(Code.DIMENSION_MISMATCH, f"{quoted(text)} needs a unit", hint, spot)
        if name or _is_text(text):
            self._positions[name or _word(text)] = position
            return
        # Passing over a slip would spread its cost over the others.
        word = _word(text).partition("[")[0].strip()
        names = (*COSTS, *_COUNTS, *_TEXTS)
        slips = [x for x in names if word in (f"{x}s", x.removesuffix("s"))]
        if slips := slips or (closest(word, names) if len(word) > 3 else []):
            hint = f"write `{slips[0]}`, or something unlike it for a column to pass over"
            raise DataError(Code.UNKNOWN_NAME, f"{quoted(text)} is not a known column", hint, spot)

    def _check_columns(self) -> None:
        for names, lack in (
            (COSTS, "no column holds a measurement"),
            ((*_COUNTS, "system"), "no column says what the runs did"),
        ):
            if self._positions.keys().isdisjoint(names):
                raise DataError(Code.TYPE_MISMATCH, lack, _HINT, self._heading_spot(0))

    def _rows(self) -> Iterator[Row]:
        sheet = self._sheet
        cells = (row for chunk in sheet.chunks(keeps_empty_rows=True) for row in chunk)
        for index, row in enumerate(cells):
            numbers = {name: float(x[index, 1]) for name, x in self._tables.items() if x[index, 0]}
            texts = {x: row[self._positions[x]].strip() for x in _TEXTS if x in self._positions}
            found = Row(
                sheet.lines[index] + 1,
                {name: value for name, value in numbers.items() if name in COSTS},
                {name: value for name, value in numbers.items() if name not in COSTS},
                {name: value for name, value in texts.items() if value},
            )
            if found.measured or found.counts or found.texts:
                self._check(found)
                yield found

    def _check(self, row: Row) -> None:
        def refuse(column: str, problem: str, hint: str, code: Code = Code.TYPE_MISMATCH) -> None:
            message = f"the `{column}` in line {row.line} {problem}"
            raise DataError(code, message, hint, self.spot(row, column))

        for name, value in (*row.measured.items(), *row.counts.items()):
            if not (_SMALLEST <= value <= _LARGEST or (value == 0 and name in row.counts)):
                hint = "a measurement is above 0, and a count 0 or more; leave a missing one empty"
                refuse(name, f"cannot be {value:g}", hint, Code.OUT_OF_RANGE)
        if not row.measured:
            column = next(name for name in COSTS if name in self._positions)
            refuse(column, "gives no value", "fill it in, or remove its row")
        if "system" in row.texts:
            for name in row.counts:
                refuse(
                    name, "is beside a `system`", "give a run its counts or its system, not both"
                )
            return
        for name in [x for x in _COUNTS if x in self._positions] or ["system"]:
            if name not in row.counts:
                refuse(name, "gives no value", "fill it in; a count may be 0")


def _field(name: str) -> Field:
    return Field(name, optional(Quantity(built_in_unit(_UNITS[name]) if name in _UNITS else ONE)))


def _word(heading: str) -> str:
    return heading.strip().removeprefix("#").strip().casefold()


def _is_text(heading: str) -> bool:
    return _word(heading) in _TEXTS
