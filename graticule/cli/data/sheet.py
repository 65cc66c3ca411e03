"""Splits the text of a CSV file into a row of headings and rows of cells."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from graticule.cli.data.tables import DataError, Spot
from graticule.cli.json_slips import workbook_hint
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

# The first wins a tie, so in a file of one column a comma is taken to be part of a number.
_DELIMITERS = "\t;,|"
_MOST_TITLE_LINES = 100
_MOST_HEADING_LINES = 32
_ROWS_A_CHUNK = 1024


class Sheet:
    def __init__(self, text: str, is_heading: Callable[[str], bool], hint: str) -> None:
        """The headings are in the line near the top that has the most of them."""
        self._utf8 = text.encode()  # a StringIO would take four bytes a character
        self.lines = array("q")  # where each row starts
        best = 0
        lines = list(islice(self._lines(), _MOST_TITLE_LINES))
        for number in range(len(lines)):
            for delimiter in _DELIMITERS:
                cells, height = _record(lines[number : number + _MOST_HEADING_LINES], delimiter)
                if (score := sum(map(is_heading, cells))) > best:
                    best, self.top, self.delimiter, self.headings = score, number, delimiter, cells
                    self._first = number + height
        if not best:
            if not text.strip():
                raise DataError(Code.TYPE_MISMATCH, "the input is empty", hint)
            message = "the input has no row of headings with a known name"
            first = Spot(0, 0, len(lines[0].rstrip("\r\n")))
            raise DataError(Code.TYPE_MISMATCH, message, workbook_hint(text) or hint, first)
        while not self.headings[-1].strip():
            self.headings.pop()

    @property
    def has_title(self) -> bool:
        return any(line.strip(f" \r\n{_DELIMITERS}") for line in islice(self._lines(), self.top))

    def chunks(self, keeps_empty_rows: bool) -> Iterator[list[list[str]]]:
        """Rows with a cell for each heading."""
        del self.lines[:]
        rows = self._rows(keeps_empty_rows)
        while chunk := list(islice(rows, _ROWS_A_CHUNK)):
            yield chunk

    def cell(self, line: int, position: int) -> tuple[Spot, str]:
        """Where a cell is and what it holds. One that the line lacks is at its end."""
        text = next(islice(self._lines(), line, None), "").rstrip("\r\n")
        others = f"[^{re.escape(self.delimiter)}]*"
        cells = re.finditer(
            f'(?:^|{re.escape(self.delimiter)})(?=( *"(?:[^"]|"")*"|{others}))\\1', text
        )
        spans = [found.span(1) for found in cells]
        start, end = spans[position] if position < len(spans) else (len(text), len(text))
        return Spot(line, start, end), text[start:end].strip().strip('"')

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._utf8), "utf-8", newline="")

    def _rows(self, keeps_empty_rows: bool) -> Iterator[list[str]]:
        width, first = len(self.headings), self._first
        lines = islice(self._lines(), first, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        line, blank = first, None
        try:
            for row in reader:
                if (row and row[0].strip()) or "".join(row).strip() or (keeps_empty_rows and row):
                    self._check(row, line, first + reader.line_num, blank)
                    self.lines.append(line)
                    yield row if len(row) == width else (row + [""] * width)[:width]
                elif keeps_empty_rows and width == 1:
                    blank = line
                line = first + reader.line_num
        except csv.Error as error:
            message = f"line {line + 1} is not valid CSV: {error}"
            raise DataError(Code.SYNTAX, message, "close its quotes", Spot(line)) from None

    def _check(self, row: list[str], line: int, next_line: int, blank: int | None) -> None:
        width = len(self.headings)
        if blank is not None:
            message = f"line {blank + 1} is empty, which could be a gap or the value `none`"
            raise DataError(Code.SYNTAX, message, "remove it, or write `none`", Spot(blank))
        if next_line > line + 1 and any(_holds_a_row(each, self.delimiter, width) for each in row):
            message = f"a quote that opens in line {line + 1} takes in the rows below it"
            raise DataError(Code.SYNTAX, message, "close it, or remove it", Spot(line))
        if len(row) > width and "".join(row[width:]).strip():
            message = f"line {line + 1} has {len(row)} cells, under {counted(width, 'heading')}"
            hint = "give each column a heading, and put quotes around a number that has a comma"
            raise DataError(Code.SYNTAX, message, hint, self.cell(line, width)[0])


def _record(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The cells of the first row, and how many lines it takes: a heading may be wrapped in quotes.

    Where its quotes do not pair up, or would take in a row, the first line is read alone.
    """
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        cells = next(reader)
        if not any(_holds_a_row(each, delimiter, max(len(cells), 2)) for each in cells):
            return cells, reader.line_num
    with suppress(csv.Error):
        return next(csv.reader(lines[:1], delimiter=delimiter, skipinitialspace=True)), 1
    return [], 1


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    return any(line.count(delimiter) >= width - 1 for line in cell.splitlines()[1:])
