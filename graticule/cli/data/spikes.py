"""Reads the input spikes of a network from CSV: a row a spike, or a column of times a source."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from graticule.arrays import Array
from graticule.cli.data.csv_files import CsvReader
from graticule.cli.data.headings import Headings
from graticule.cli.data.sheet import Sheet
from graticule.cli.data.tables import DataError, Field, Signature
from graticule_analysis.spiking.network import Input, SpikingNetwork
from graticule_backends.arrays import row_starts
from graticule_backends.running.values import names_of
from graticule_backends.spiking.inputs import ports_of
from graticule_language.diagnostics import Code
from graticule_language.prose import counted, quoted
from graticule_language.query import Database
from graticule_language.types import Int, Quantity
from graticule_language.units.built_in import built_in_atom, built_in_unit
from graticule_language.units.unit import Unit

# The headings that simulators and recording software write. NEST's are `sender` and `time_ms`.
_TIMES = [
    Field(name + suffix, Quantity(Unit.of(second)))
    for name in ("time", "t", "times", "spike_time", "spike_times", "timestamp")
    for suffix, unit in (("", "s"), *((mark + x, x) for mark in "_/" for x in ("s", "ms", "us")))
    if (second := built_in_atom(unit))
]
_SOURCE_WORDS = "neuron neuron_id neuron_index source sender senders channel index i id"
_SOURCES = [Field(name, Int()) for name in _SOURCE_WORDS.split()]
_PORTS = ("group", "port", "input", "population")


class SpikeReader:
    """Raises DataError."""

    def __init__(self, db: Database, network: SpikingNetwork, text: str) -> None:
        self._db = db
        self._network = network
        self._text = text
        self._ports = {each.name: each for each in ports_of(network).values()}
        self.notes: list[str] = []

    def read(self) -> dict[str, list[Array]]:
        """For each port, the seconds of each source."""
        if not self._ports:
            message = f"`{self._network.name}` takes no input"
            raise DataError(Code.TYPE_MISMATCH, message, "leave `--input` out")
        by_source = {name: list(_source_fields(port)) for name, port in self._ports.items()}
        wide = [field for fields in by_source.values() for field in fields]
        known = Headings(self._db, self._signature([*wide, *_TIMES, *_SOURCES]), _is_port)
        hint = f"give the columns `neuron` and `time [ms]`, or a column a source: `{wide[0].name}`"
        sheet = Sheet(self._text, known.recognises, hint)
        names = [known.meaning(each)[0] for each in sheet.headings]
        if not any(field.name in names for field in wide):
            return self._read_rows(sheet, names, hint)
        reader = CsvReader(self._db, self._signature(wide, is_ragged=True), self._text)
        tables, self.notes = reader.read().columns, reader.notes
        time = next((x.name for x in _TIMES if x.name in names), None)
        if time and all(np.isin(each, (0, 1)).all() for each in tables.values()):
            message = (
                f"this looks like a raster of 0s and 1s at each `{time}`, not like spike times"
            )
            spot = sheet.cell(sheet.top, names.index(time))[0]
            raise DataError(Code.TYPE_MISMATCH, message, hint, spot)
        # NumPy and MATLAB fill the shorter columns with NaN.
        times = {field: table[~np.isnan(table)] for field, table in tables.items()}
        return {name: [times[each] for each in fields] for name, fields in by_source.items()}

    def _signature(self, fields: Sequence[Field], is_ragged: bool = False) -> Signature:
        return Signature(self._network.place, tuple(fields), (), {} if is_ragged else None)

    def _read_rows(
        self, sheet: Sheet, names: Sequence[str | None], hint: str
    ) -> dict[str, list[Array]]:
        time, source = (
            next((x for x in each if x.name in names), None) for each in (_TIMES, _SOURCES)
        )
        column = next((n for n, each in enumerate(sheet.headings) if _is_port(each)), None)
        for is_missing, lack in (
            (time is None, "when each spike is"),
            (
                source is None and any(x.size > 1 for x in self._ports.values()),
                "whose each spike is",
            ),
        ):
            if is_missing:
                spot = sheet.cell(sheet.top, 0)[0]
                raise DataError(Code.TYPE_MISMATCH, f"no column says {lack}", hint, spot)
        assert time is not None
        assert isinstance(time.type, Quantity)
        fields = [time, source] if source else [time]
        reader = CsvReader(self._db, self._signature(fields), self._text, _is_port)
        tables, self.notes = reader.read().columns, reader.notes
        if source and source.name.startswith("sender"):
            self.notes.append(f"`{source.name}` was read as counting from 0; NEST counts from 1")
        seconds = tables[time][:, 0] / float(1 / time.type.unit.factor)
        members = tables[source][:, 0].astype(np.int64) if source else np.zeros(len(seconds), int)
        owners = self._owners(sheet, column, len(seconds))

        def refuse(wrong: Array, field: Field | None, problem: str, hint: str) -> None:
            for row in np.flatnonzero(wrong)[:1].tolist():
                line = reader.row(row).line
                spot, text = sheet.cell(line, names.index(field and field.name))
                message = f"{quoted(text)}, in line {line + 1}, {problem}"
                raise DataError(Code.OUT_OF_RANGE, message, hint, spot)

        is_bad = ~np.isfinite(seconds) | (seconds < 0)
        refuse(is_bad, time, "is not the time of a spike", "a run starts at 0")
        trains = {}
        for name, port in self._ports.items():
            is_own = owners == name
            is_outside = is_own & ((members < 0) | (members >= port.size))
            span = f"`{name}` has {counted(port.size, 'source')}, numbered from 0"
            refuse(is_outside, source, f"is not a source of `{name}`", span)
            own = members[is_own]
            starts = row_starts(np.bincount(own, minlength=port.size))[1:-1]
            trains[name] = np.split(seconds[is_own][np.argsort(own, kind="stable")], starts)
        return trains

    def _owners(self, sheet: Sheet, column: int | None, count: int) -> Array:
        """The name of each row's port."""
        ports = list(self._ports)
        hint = f"the inputs of `{self._network.name}` are {names_of(ports)}"
        if column is None:
            if len(ports) > 1:
                message = "no column `group` says which input each spike is for"
                raise DataError(Code.TYPE_MISMATCH, message, hint, sheet.cell(sheet.top, 0)[0])
            return np.broadcast_to(np.array(ports[0]), count)
        cells = [row[column].strip() for chunk in sheet.chunks(False) for row in chunk]
        others = [each for each in dict.fromkeys(cells) if each not in ports]
        # A file that a run wrote has the network's other groups too.
        for other in others:
            if not any(other == group.name for group in self._network.groups):
                spot = sheet.cell(sheet.lines[cells.index(other)], column)[0]
                raise DataError(Code.UNKNOWN_NAME, f"{quoted(other)} is not an input", hint, spot)
        if others:
            self.notes.append(
                f"the rows of {names_of(others)} went unused, as no input has that name"
            )
        return np.array(cells, str)


def _source_fields(port: Input) -> Iterator[Field]:
    names = (f"{port.name}[{n}]" for n in range(port.size)) if port.size > 1 else [port.name]
    return (Field(name, Quantity(built_in_unit("s"))) for name in names)


def _is_port(heading: str) -> bool:
    return re.sub(r"^\s*#", "", heading).strip().casefold() in _PORTS
