"""What people call dimensions, and the coherent SI unit that they would write for one."""

from types import MappingProxyType

from graticule_language.units.built_in import built_in_unit, in_base_units
from graticule_language.units.unit import Dimension, Unit

_QUANTITIES = {
    "m": "a length", "m^2": "an area", "m^3": "a volume", "s": "a time", "kg": "a mass",
    "A": "a current", "K": "a temperature", "mol": "an amount of substance",
    "cd": "a luminous intensity", "B": "an amount of data", "B s^-1": "a data rate",
    "s^-1": "a frequency or rate", "m s^-1": "a velocity", "m s^-2": "an acceleration",
    "m s^-3": "a jerk", "kg m s^-1": "a momentum", "N": "a force", "Pa": "a pressure",
    "J": "an energy or torque", "W": "a power", "C": "a charge", "V": "a voltage",
    "F": "a capacitance", "ohm": "a resistance", "S": "a conductance", "Wb": "a magnetic flux",
    "T": "a magnetic field", "H": "an inductance", "V m^-1": "an electric field",
    "kg m^-3": "a density", "kg m^2": "a moment of inertia", "N m^-1": "a stiffness",
    "J s": "an angular momentum",
}  # fmt: skip
_NAMES = MappingProxyType(
    {built_in_unit(definition).dimension: name for definition, name in _QUANTITIES.items()}
)
_DERIVED_UNITS = MappingProxyType(
    {
        unit.dimension: unit
        for unit in map(
            built_in_unit, ("N", "Pa", "J", "W", "C", "V", "F", "ohm", "S", "Wb", "T", "H")
        )
    }
)


def quantity_name(dimension: Dimension) -> str | None:
    """`a velocity`, with its article."""
    return _NAMES.get(dimension)


def coherent(unit: Unit) -> Unit:
    """The coherent SI unit of the same dimension: the user's own spelling, if that is one."""
    plain = unit.plain
    is_coherent = all(
        atom.factor == 1 and not atom.offset and not atom.symbol.startswith("delta_")
        for atom, _ in plain.powers
    )
    in_bases = all(atom.dimension == ((atom.symbol, 1),) for atom, _ in plain.powers)
    if is_coherent and not in_bases and len(plain.powers) <= 2:
        return plain
    return _DERIVED_UNITS.get(plain.dimension) or in_base_units(plain.dimension)


def simplified(unit: Unit) -> Unit:
    """The coherent unit, for one such as `km*s/h` with two scales of a dimension. `mm/m` stays."""
    dimensions = [atom.dimension for atom, _ in unit.plain.powers if atom.dimension]
    is_ratio = len(dimensions) == 2 and not unit.dimension
    return unit if is_ratio or len(set(dimensions)) == len(dimensions) else coherent(unit)
