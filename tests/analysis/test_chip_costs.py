import pytest

from graticule_analysis.costs import Crossing, Price, Pricing, Work, costs_of
from graticule_language.chips import COST_SETTINGS
from graticule_language.elaborate.chips import chip
from tests.support import Source

NANOSECOND = 10**6


def declared(settings, more=""):
    return Source(f"chip board {{ topology = grid(2, 2); {settings} }} {more}")


def costs(source):
    assert source.codes() == []
    return costs_of(chip(source.db, source.declaration("board")))


@pytest.mark.parametrize(
    ("setting", "code"),
    [
        *((f"{name} = 1[kg];", "dimension-mismatch") for name in COST_SETTINGS),
        ("link_bandwidth = 1[GHz];", "dimension-mismatch"),
        ("wake_time = -1[ns];", "type-mismatch"),
        ("link_bandwidth = 0;", "type-mismatch"),
        ("op_time = 1e300[s];", "limit-exceeded"),
    ],
)
def test_wrong_settings(setting, code):
    assert declared(setting).codes() == [code]


def test_unstated_operations_follow_the_chips_own_op():
    found = costs(declared("op_time = 1 / 400[MHz]; op_energy = 7[pJ]; div_time = 0.1[us];"))
    assert found.of(Work.MUL) == Price(5 * NANOSECOND, 14e-12)
    assert found.of(Work.DIV) == Price(100 * NANOSECOND, 70e-12)
    assert set(COST_SETTINGS) - set(found.assumed) == {"op_time", "op_energy", "div_time"}
    assert set(COST_SETTINGS) - set(costs_of(None).figures) == {"link_bandwidth"}


def test_a_link_with_and_without_a_bandwidth():
    link = "link_latency = 3[ns]; link_energy = 2[pJ];"
    assert costs(declared(link)).crossing(64) == Crossing(3 * NANOSECOND, 3 * NANOSECOND, 2e-12)
    crossing = costs(declared(f"{link} link_bandwidth = 32[Gbit/s];")).crossing(64)
    assert crossing == Crossing(16 * NANOSECOND, 19 * NANOSECOND, 2e-12)


def test_a_stretch_of_code_is_priced_by_kind():
    # Each kind has a digit: two loads and a store, a root, a division, a product and a sum.
    kinds = ("op", "mul", "div", "math", "memory")
    source = declared(
        " ".join(f"{kind}_time = {10**digit}[ns];" for digit, kind in enumerate(kinds)),
        "fn f(a: real, b: real) -> real { -sqrt(a * b + a) / b }",
    )
    code = source.code("f")
    assert Pricing(costs(source), code).price(code.body.operations).time == 31_111 * NANOSECOND
