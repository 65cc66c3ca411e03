"""Works out what the headings of a CSV file mean: which column each is, and in what unit."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from graticule.cli.data.columns import Column, Slot, slots
from graticule.cli.data.tables import RESULT, DataError, Signature, Spot
from graticule_backends.running.values import names_of
from graticule_language import types
from graticule_language.diagnostics import Code
from graticule_language.display import describe_unit, show_unit
from graticule_language.elaborate import units
from graticule_language.elaborate.context import Context
from graticule_language.look_alikes import appearance
from graticule_language.prose import quoted
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.syntax.parser import parse
from graticule_language.units.built_in import is_step
from graticule_language.units.unit import ONE, Unit, confuses_turns, conversion

_WITH_UNIT = re.compile(r"(.*)\[([^\[\]]*)\]|([^(]*)\(([^\[\]]*)\)", re.DOTALL)
_WITH_BLADE = re.compile(r"(.*)[._ ](\w+)", re.DOTALL)
_SYMBOLS = {
    "º": "°",
    "℃": "°C",
    "℉": "°F",
    "°C": "degC",
    "°F": "degF",
    "°": "deg",
    "⁻¹": "^-1",
    "⁻²": "^-2",
    "⁻³": "^-3",
    "²": "^2",
    "³": "^3",
    "·": "*",
    "⋅": "*",
    "×": "*",
    "−": "-",
    "–": "-",
}
# Capitals that were put on a whole heading turn milli into mega, and pico into peta.
_MEGA = re.compile(r"\b(?!(?:MM|MIN)\b)[MP]\w")
_LONGEST_HEADING = 1000
_EXAMPLES = 8


@dataclass(frozen=True, slots=True)
class Heading:
    position: int  # in its row
    column: Column
    factor: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)


class Headings:
    def __init__(
        self, db: Database, signature: Signature, is_taken: Callable[[str], bool] = lambda _: False
    ) -> None:
        """`is_taken` knows the headings of columns that the caller reads itself."""
        self._is_taken = is_taken
        self._db = db
        self._signature = signature
        self.slots = [slot for field in signature.inputs for slot in slots(field)]
        self._exact = {slot.path: slot for slot in self.slots}
        self._loose: dict[str, list[Slot]] = {}
        self._roots = {_loosely(_root(field.name)) for field in signature.inputs}
        for slot in self.slots:
            self._loose.setdefault(_loosely(slot.path), []).append(slot)
        if len(signature.inputs) == 1:
            # So that one run can read what another wrote.
            for slot in self.slots:
                path = RESULT + slot.path.removeprefix(slot.field.name)
                self._loose.setdefault(_loosely(path), [slot])

    @property
    def hint(self) -> str:
        names = [each.heading for slot in self.slots[: _EXAMPLES + 1] for each in slot.columns()]
        shown = ", ".join(f"`{name}`" for name in names[:_EXAMPLES])
        more = " and so on" if names[_EXAMPLES:] else ""
        return f"the columns of `{self._signature.name}` are {shown or 'none'}{more}"

    def recognises(self, text: str) -> bool:
        return bool(self._split(text)[0]) or self._is_taken(text)

    def meaning(self, text: str) -> tuple[str | None, bool]:
        """The name of a heading's column, and whether the heading gives a unit."""
        columns, _, unit = self._split(text)
        return columns[0].name if columns else None, unit is not None

    def resolve(
        self, row: Sequence[str], spot: Callable[[int], Spot], notes: list[str]
    ) -> list[Heading]:
        found: dict[object, Heading] = {}
        strangers = []
        for position, text in enumerate(row):
            columns, name, unit = self._split(text)
            if not columns:
                strangers += [] if self._is_taken(text) else [position]
                continue
            if columns[1:]:
                message = f"{quoted(text)} could be {names_of([each.name for each in columns])}"
                raise DataError(Code.UNKNOWN_NAME, message, "write it exactly", spot(position))
            (column,) = columns
            if earlier := found.get(column.key):
                message = f"{quoted(row[earlier.position])} and {quoted(text)} are one column"
                raise DataError(Code.TYPE_MISMATCH, message, "keep one of them", spot(position))
            try:
                scale = () if unit is None else self._scale(column, text.strip(), name, unit, notes)
            except DataError as error:
                error.spot = spot(position)
                raise
            found[column.key] = Heading(position, column, *scale)
        self._check_coverage(list(found.values()), row, strangers, spot, notes)
        return list(found.values())

    def _check_coverage(
        self,
        headings: Sequence[Heading],
        row: Sequence[str],
        strangers: Sequence[int],
        spot: Callable[[int], Spot],
        notes: list[str],
    ) -> None:
        """A strange heading is passed over only if it cannot be a slip for one that is missing."""
        keys = {heading.column.key for heading in headings}
        paths = {path for path, _ in keys}
        by_position = {heading.position: heading for heading in headings}
        absent = [
            column
            for slot in self.slots
            for column in slot.columns()
            if column.key not in keys and column.storage
        ]
        for position in strangers:
            text = row[position].strip()
            if text and (absent or _loosely(_root(text)) in self._roots):
                message = f"{quoted(text)} is not a column of `{self._signature.name}`"
                message += f", and `{absent[0].name}` is missing" if absent else ""
                raise DataError(Code.UNKNOWN_NAME, message, self.hint, spot(position))
            note = f"column {position + 1}{f', {quoted(text)},' if text else ''} was not used"
            before = by_position.get(position - 1)
            if before and text and self._could_be_unit(text, before.column, row[before.position]):
                name = before.column.name
                note += f"; if it is the unit of `{name}`, write `{name} [{text}]`"
            notes.append(note)
        for column in absent:
            if column.slot.path not in paths:
                message = f"the input has no column `{column.name}`"
                whole = Spot(spot(0).line, 0, spot(len(row) - 1).end)
                raise DataError(Code.TYPE_MISMATCH, message, self.hint, whole)
        if absent:
            notes.append(f"0 was taken for {names_of([column.name for column in absent])}")

    def _could_be_unit(self, text: str, column: Column, heading: str) -> bool:
        """As in `side, mm`, where the comma has made two headings of one."""
        if self.meaning(heading)[1] or len(text) > _LONGEST_HEADING:
            return False
        try:
            return self._unit(text).dimension == column.unit.dimension
        except DataError:
            return False

    def _split(self, text: str) -> tuple[list[Column], str, str | None]:
        """The columns that a heading may mean, the name in it, and the unit in it."""
        text = text.strip().removeprefix("#").strip()
        if len(text) > _LONGEST_HEADING:
            return [], text, None
        columns, found = self._columns(text), _WITH_UNIT.fullmatch(text)
        if columns or not found:
            return columns, text, None
        name, unit = (part.strip() for part in found.groups() if part is not None)
        return self._columns(name), name, unit

    def _columns(self, name: str) -> list[Column]:
        if plain := [slot for slot in self._slots(name) if not slot.is_multivector]:
            return [Column(slot, slot.path) for slot in plain]
        path, blade = found.groups() if (found := _WITH_BLADE.fullmatch(name)) else ("", "")
        columns = (x.coefficient(blade) or x.coefficient(blade.lower()) for x in self._slots(path))
        return list(filter(None, columns))

    def _slots(self, path: str) -> list[Slot]:
        return [self._exact[path]] if path in self._exact else self._loose.get(_loosely(path), [])

    def _scale(
        self, column: Column, heading: str, name: str, spelt: str, notes: list[str]
    ) -> tuple[Fraction, Fraction]:
        try:
            given = self._unit(spelt)
        except DataError:
            if spelt.islower() or _MEGA.search(spelt):
                raise
            given = self._unit(spelt.lower())
        wanted = column.unit
        is_recased = name != column.name and heading in (heading.upper(), heading.title())
        is_doubtful = _MEGA.search(spelt.replace("MS", "ms"))
        if is_recased and given.dimension != wanted.dimension and not is_doubtful:
            with suppress(DataError):  # `TIME [S]` and `TIME [MS]` are not in siemens
                if (small := self._unit(spelt.lower())).dimension == wanted.dimension:
                    given, spelt = small, spelt.lower()
        about = f"the column {quoted(heading)} is {describe_unit(given)}"
        if column.is_generic:
            message = f"{about}, but `{column.name}` is generic over its unit"
            raise DataError(Code.DIMENSION_MISMATCH, message, "leave the unit out")
        scale = conversion(given, wanted)
        mixes_steps = (given.offset and is_step(wanted)) or (wanted.offset and is_step(given))
        is_scaled = scale[0] != 1 or scale[1] != 0
        is_real = types.is_real(column.kind)
        if given.dimension != wanted.dimension or mixes_steps or (is_scaled and not is_real):
            needed = (
                describe_unit(wanted) if is_real else f"a plain `{types.cell_name(column.kind)}`"
            )
            hint = f"give it in a unit that converts, as in `{column.heading}`"
            raise DataError(Code.DIMENSION_MISMATCH, f"{about}, but should be {needed}", hint)
        if is_scaled and is_recased and _MEGA.search(spelt):
            message = f"{about}, unless its capitals hide a smaller unit"
            hint = f"write `{column.name} [{spelt}]`, with the unit in the case that you mean"
            raise DataError(Code.DIMENSION_MISMATCH, message, hint)
        if confuses_turns(given, wanted):
            notes.append(
                f"{quoted(heading)} is used as [{show_unit(wanted)}], which may be wrong by 2π: "
                "1 Hz converts to 1 rad/s, and 1 turn/s to 2π of either"
            )
        elif is_scaled:
            notes.append(
                f"{quoted(heading)} was converted: [{show_unit(given)}] to [{show_unit(wanted)}]"
            )
        return scale

    def _unit(self, spelt: str) -> Unit:
        """As the source would read it, so that it may be a unit that the module declares."""
        text, entry = spelt, self._signature.place.declaration
        for symbol, replacement in _SYMBOLS.items():
            text = text.replace(symbol, replacement)
        if text in ("", "-"):
            return ONE
        parsed, context = parse(entry, f"const x = 1[{text}];"), Context(self._db, entry, ())
        match parsed.item:
            case tree.Const(value=tree.Number(unit=tree.UnitExpression() as expression)):
                unit = None if parsed.diagnostics else units.unit(context, expression)
                if unit is not None:
                    return unit
        hint = "write it as in the source, such as `mm` or `kg*m/s^2`"
        for problem in context.diagnostics:
            raise DataError(problem.code, problem.message, problem.hint or hint)
        raise DataError(Code.SYNTAX, f"{quoted(spelt)} is not a unit", hint)


def _root(heading: str) -> str:
    return re.split(r"[.\[]", heading, maxsplit=1)[0]


def _loosely(name: str) -> str:
    return re.sub(r"[\s._-]", "", appearance(name)).casefold()
