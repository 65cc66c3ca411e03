"""The columns that a type has in a CSV file."""

from collections.abc import Iterator
from dataclasses import dataclass

from graticule.cli.data.tables import Field
from graticule_backends.abi.streams import streams
from graticule_language import types
from graticule_language.algebra.clifford import SCALAR, Blade
from graticule_language.display import show_unit
from graticule_language.types import Cell, Quantity, Scalar, Type
from graticule_language.units.unit import ONE, Unit


@dataclass(frozen=True, slots=True)
class Slot:
    """A real, an int, a bool or a multivector within a field."""

    field: Field
    path: str
    type: Type
    first: int  # its first cell in the field's row
    flags: tuple[int, ...]  # the cells of the optionals around it, the innermost last

    @property
    def is_multivector(self) -> bool:
        return isinstance(self.type, Quantity) and not self.type.form.is_real

    def columns(self) -> list["Column"]:
        if not isinstance(self.type, Quantity) or not self.is_multivector:
            return [Column(self, self.path)]
        (stream,), form = streams(self.type), self.type.form
        names = stream.blades or map(form.algebra.blade_name, form.blades)
        return [column for column in map(self.coefficient, names) if column]

    def coefficient(self, spelling: str) -> "Column | None":
        if not isinstance(self.type, Quantity) or not self.is_multivector:
            return None
        parsed = self.type.form.algebra.parse_blade(spelling)
        return Column(self, f"{self.path}.{spelling}", *parsed) if parsed else None


@dataclass(frozen=True, slots=True)
class Column:
    slot: Slot
    name: str
    blade: Blade = SCALAR
    sign: int = 1  # of the order in which the name has the blade's vectors

    @property
    def key(self) -> tuple[str, Blade]:
        """The same however it is spelt."""
        return self.slot.path, self.blade

    @property
    def kind(self) -> Cell:
        type_ = self.slot.type
        if isinstance(type_, Quantity):
            return type_.format or Scalar.REAL
        return types.scalars(type_)[0]

    @property
    def unit(self) -> Unit:
        type_ = self.slot.type
        if not isinstance(type_, Quantity):
            return ONE
        return type_.coefficient_unit(self.blade).plain

    @property
    def is_generic(self) -> bool:
        return any(base.startswith("'") for base, _ in self.unit.dimension)

    @property
    def heading(self) -> str:
        has_unit = self.unit.powers and not self.is_generic
        return f"{self.name} [{show_unit(self.unit)}]" if has_unit else self.name

    @property
    def storage(self) -> tuple[int, int] | None:
        """Its cell in the row, and its sign there. None if the type decides its value."""
        if not isinstance(self.slot.type, Quantity):
            return self.slot.first, 1
        for cell, (blade, sign) in enumerate(self.slot.type.form.stored, self.slot.first):
            if blade == self.blade:
                return cell, sign * self.sign
        return None

    @property
    def fixed(self) -> float:
        """Its value if it has no storage."""
        fixed = self.slot.type.form.fixed if isinstance(self.slot.type, Quantity) else ()
        return float(self.sign * dict(fixed).get(self.blade, 0))


def slots(field: Field) -> list[Slot]:
    return list(_slots(field, field.name, field.type, 0, ()))


def _slots(
    field: Field, path: str, type_: Type, first: int, flags: tuple[int, ...]
) -> Iterator[Slot]:
    match type_:
        case types.Tuple((_, inner), is_optional=True):
            yield from _slots(field, path, inner, first + 1, (*flags, first))
            return
        case types.Tuple(items):
            parts = [(f"[{index}]", item) for index, item in enumerate(items)]
        case types.Array(element, length):
            parts = [(f"[{index}]", element) for index in range(length)]
        case types.Struct(names=names, items=items):
            parts = [(f".{name}", item) for name, item in zip(names, items, strict=True)]
        case _:
            yield Slot(field, path, type_, first, flags)
            return
    for step, item in parts:
        yield from _slots(field, path + step, item, first, flags)
        first += types.scalar_count(item)
