import math
import random
from fractions import Fraction

import pytest

from graticule_language.display import show_type
from graticule_language.elaborate.declarations import definition
from graticule_language.names import spelling
from graticule_language.types import Quantity, leaves
from graticule_language.units.built_in import UNPREFIXED
from tests.support import Source


# Expected sizes are those of NIST SP 811, appendix B.
@pytest.mark.parametrize(
    ("unit", "si", "size"),
    [
        ("ft", "m", 0.3048),
        ("mi", "m", 1609.344),
        ("acre", "m^2", 4046.8564224),
        ("gal", "m^3", 3.785412e-3),
        ("mph", "m/s", 0.44704),
        ("knot", "m/s", 0.5144444),
        ("oz", "kg", 2.834952e-2),
        ("lbf", "N", 4.448222),
        ("slug", "kg", 14.59390),
        ("psi", "Pa", 6894.757),
        ("hp", "W", 745.6999),
        ("BTU", "J", 1055.056),
        ("kWh", "J", 3.6e6),
        ("MeV", "J", 1.602177e-13),
        ("hPa", "N/m^2", 100),
        ("mL", "m^3", 1e-6),
        ("mg", "kg", 1e-6),
        ("dam", "m", 10),
        ("um", "m", 1e-6),
        ("\N{MICRO SIGN}m", "m", 1e-6),
        ("\N{GREEK SMALL LETTER MU}m", "m", 1e-6),
        ("k\N{OHM SIGN}", "V/A", 1e3),
        ("mT", "kg/(A*s^2)", 1e-3),
        ("pF", "A^2*s^4/(kg*m^2)", 1e-12),
        ("mH", "kg*m^2/(A^2*s^2)", 1e-3),
        ("MiB", "B", 1048576),
        ("deg", "1", math.pi / 180),
        ("km^(1/2)", "m^(1/2)", math.sqrt(1000)),
    ],
)
def test_sizes(unit, si, size):
    source = Source(f"fn f(x: real[{unit}]) -> real[{si}] {{ x }}")
    assert source.codes() == []
    assert source.call("f", [1.0])[0] == pytest.approx(size, rel=1e-6)


def test_a_value_stays_in_its_unit_when_nothing_needs_converting():
    source = Source("fn f(a: real[mm], b: real[mm]) -> real[mm] { a + b }")
    assert source.call("f", [0.1], [0.2]) == (0.1 + 0.2,)


def random_type(chance, depth=0):
    symbols = [*UNPREFIXED, "km", "µs", "'u", "pixel", "other.lap"]
    factors = [
        f"{symbol}^({Fraction(chance.choice([-3, -1, 1, 1, 2]), chance.choice([1, 1, 2, 3]))})"
        for symbol in chance.sample(symbols, chance.randint(1, 4))
    ]
    unit = f"[{'*'.join(factors)}]"
    choices = [
        lambda: f"real{unit}",
        lambda: f"real{unit} in -1.5..=1e20",
        lambda: "int in 0..8",
        lambda: chance.choice(["G", "G<1>", "G<0, 2>", "G<e21, e3>", "p.Line", "p.PGA<3>"]),
        lambda: chance.choice(["p.Motor", "bool", "fixed<4, 12>", "G<1> where self * self == 1"]),
        lambda: f"[{random_type(chance, depth + 1)}; {chance.randint(1, 9)}]",
        lambda: f"({random_type(chance, depth + 1)}, {random_type(chance, depth + 1)})",
        lambda: f"({random_type(chance, depth + 1)},)",
    ]
    return chance.choice(choices[:5] if depth > 1 else choices)()


def test_a_printed_type_parses_back_to_itself():
    chance = random.Random(1)
    preamble = "use std.pga3 as p; use other as other; unit pixel; algebra G = clifford(3, 0, 0);\n"
    source = Source("", {"other.grat": "unit lap = 400[m];"})

    def meaning(written):
        source.edit(f"{preamble}fn f(x: {written}) {{ }}")
        assert source.codes() == [], written
        return definition(source.db, source.declaration("f")).parameters[0].type

    def show(type_):
        return show_type(type_, lambda each: spelling(source.db, source.path, each))

    def sizes(type_):
        return [
            (leaf.unit.dimension, leaf.unit.factor, leaf.form, leaf.bounds, leaf.format)
            if isinstance(leaf, Quantity)
            else leaf
            for leaf in leaves(type_)
        ]

    for _ in range(150):
        first = meaning(random_type(chance))
        second = meaning(show(first))
        assert show(second) == show(first)
        assert sizes(second) == sizes(first)
