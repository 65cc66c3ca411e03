"""Expected figures are added up from the manual's rules, with a different digit for each cost."""

import pytest

from graticule_ide.inspection import inspect
from tests.analysis.second_solver import cvc5_status
from tests.support import Source

PRELUDE = """
chip line {
    topology = grid(4, 1);
    port_time = 1[ns]; op_time = 10[ns]; mul_time = 100[ns]; link_latency = 1000[ns];
    port_energy = 1[pJ]; op_energy = 10[pJ]; mul_energy = 100[pJ]; link_energy = 1000[pJ];
    running_power = 0; blocked_power = 0; asleep_power = 0; sleep_after = 1[s];
}
kernel add(in x: int, out y: int) { loop { send(y, recv(x) + 7); } }
kernel square(in x: int, out y: int) { loop { let v = recv(x); send(y, v * v); } }
kernel keep(in x: int, out y: int) { loop { let v = recv(x); if v > 0 { send(y, v); } } }
kernel grind(in x: int, out y: int) {
    loop { var v = recv(x); if v > 0 { for _i in 0..50 { v = v * v; } } send(y, v); }
}
"""
PINS = "pin a at (0, 0); pin b at (1, 0);"


def pair(condition, pins=PINS, depth="", first="add", on="on line"):
    """With the defaults, a value takes 12 ns in `a`, 1,000 ns on `p` and 102 ns in `b`."""
    return Source(f"""{PRELUDE}
    system top(in x: int, out y: int) {on} {{
        chan p: int{depth}; node a = {first}(x, p); node b = square(p, y); {pins}
        require {condition};
    }}""")


def only(source):
    (diagnostic,) = source.diagnostics()
    return diagnostic


# The latency starts when `x` has been read, so it leaves out that `recv`; `b` has issued its own
# by the time the value arrives. The period is `a`'s 12 ns, the way there and the way back.
@pytest.mark.parametrize(
    ("met", "unmet"),
    [
        ("latency <= 1112[ns]", "latency < 1112[ns]"),
        ("1.112[us] >= first_latency(y)", "1.111[us] >= first_latency(y)"),
        ("throughput >= 1 / 2013[ns]", "throughput >= 1 / 2011[ns]"),
        ("energy <= 1114[pJ]", "energy <= 1113[pJ]"),
        ("(latency < 1[s] and energy < 1[J])", "(latency < 1[s] and energy < 1[pJ])"),
    ],
)
def test_a_limit_is_decided_exactly_and_proved(met, unmet):
    for source, codes in ((pair(met), []), (pair(unmet), ["unmet-requirement"])):
        assert source.codes() == codes
        proofs = [p for each in source.findings() for p in each.proofs if p.check == "timing"]
        assert {cvc5_status(proof.obligation) for proof in proofs} == {"unsat"}


def test_the_critical_path_is_added_up_and_marked():
    source = pair("latency <= 1[us]")
    found = only(source)
    assert found.message.endswith(
        "is 1.112 us, but must be at most 1 us: 11 ns in `a` + 1 us on `p` + 101 ns in `b`"
    )
    assert [source.text_at(label.place) for label in found.labels] == [
        "send(y, recv(x) + 7)",
        "p",
        "send(y, v * v)",
    ]


def test_the_fix_is_the_least_depth_that_is_enough():
    source = pair("throughput >= 900[kHz]")
    (fix,) = only(source).fixes
    assert "chan p: int depth 2;" in source.fixed(fix)
    assert Source(source.fixed(fix)).codes() == []
    assert pair("throughput >= 900[kHz]", depth=" depth 1").codes() == ["unmet-requirement"]


def test_no_fix_breaks_another_requirement():
    assert only(pair("throughput >= 900[kHz] and latency <= 1112[ns]")).fixes == ()


def test_where_no_depth_helps_it_says_so():
    found = only(pair("throughput >= 2[MHz]", depth=" depth 9"))
    assert (found.fixes, found.hint) == ((), "no depth can help, as that link is never idle")


@pytest.mark.parametrize(
    ("limit", "codes"),
    [("1[us]", ["unmet-requirement"]), ("2[us]", ["undecided"]), ("20[us]", [])],
)
def test_before_placement_the_nodes_are_one_to_three_links_apart(limit, codes):
    assert pair(f"latency <= {limit}", pins="").codes() == codes


@pytest.mark.parametrize(
    ("limit", "codes"),
    [("1[us]", ["unmet-requirement"]), ("6[us]", ["undecided"]), ("6.2[us]", [])],
)
def test_work_that_follows_the_data_is_bounded_both_ways(limit, codes):
    assert pair(f"first_latency <= {limit}", first="grind").codes() == codes


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"first": "keep"}, "depends on data"),
        ({"on": "", "pins": ""}, "names no chip"),
        ({"on": "on cpu", "pins": ""}, "states no costs"),
    ],
)
def test_what_cannot_be_timed_is_never_passed(options, reason):
    found = only(pair("latency <= 1[s]", **options))
    assert found.code == "undecided"
    assert reason in found.message


def test_a_system_with_parameters_is_not_passed_either():
    header = "system top(in x: int, out y: int, k: int)"
    source = Source(f"{PRELUDE} {header} {{ node a = add(x, y); require latency < 1[s]; }}")
    assert "has parameters" in only(source).message


def test_a_deadlock_is_the_only_error():
    clauses = "chan p: int; chan q: int; node a = add(p, q); node b = add(q, p);"
    source = Source(f"{PRELUDE} system top() on line {{ {clauses} require latency < 1[s]; }}")
    assert source.codes() == ["deadlock"]


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("latency <= 2[kg]", "dimension-mismatch"),
        ("latency <= 2", "dimension-mismatch"),
        ("throughput >= 2[us]", "dimension-mismatch"),
        ("energy <= 2[W]", "dimension-mismatch"),
        ("latency <= -1[s]", "type-mismatch"),
        ("latency(y, y) <= 1[s]", "type-mismatch"),
        ("latency(x) <= 1[s]", "unknown-name"),
        ("latency >= 1[s]", "undecided"),
        ("latency == 1[s]", "undecided"),
    ],
)
def test_a_faulty_clause(condition, code):
    assert pair(condition).codes() == [code]


def test_a_misspelt_measure_is_mended():
    source = pair("latncy <= 1[s]")
    assert Source(source.fixed(only(source).fixes[0])).codes() == []


def test_an_edit_to_a_cost_changes_the_verdict():
    source = pair("latency <= 1112[ns]")
    assert source.codes() == []
    source.edit(source.text.replace("mul_time = 100", "mul_time = 101"))
    assert source.codes() == ["unmet-requirement"]


def test_inspect_has_the_figures():
    source = pair("latency <= 1[s]")
    found = inspect(source.db, source.declaration("top"))
    timing = found.data["timing"]
    assert timing["latency_seconds"] == {"min": 1112e-9, "max": 1112e-9}
    assert timing["throughput_per_second"]["min"] == pytest.approx(1 / 2012e-9)
    assert timing["outputs"]["y"]["energy_joules"]["max"] == pytest.approx(1114e-12)
    assert [(step["name"], step["seconds"]) for step in timing["critical_path"]] == [
        ("a", 11e-9),
        ("p", 1e-6),
        ("b", 101e-9),
    ]
    assert sum(step["seconds"] for step in timing["bottleneck"]) == pytest.approx(2012e-9)
    # Two values cover the 2 us round trip of a link that takes one each microsecond.
    assert (timing["full_throughput_depths"], timing["depths_are_least"]) == ({"p": 2}, True)
    assert "Latency: 1.112 us" in found.lines


def test_a_large_system_is_timed_only_if_it_requires_something():
    def timing(clause):
        nodes = "node a[i in 0..501] = add(x[i], y[i]);"
        source = Source(
            f"{PRELUDE} system top(in x[501]: int, out y[501]: int) {{ {nodes} {clause} }}"
        )
        return inspect(source.db, source.declaration("top")).data["timing"]

    assert "so large a system" in timing("")["undecided"]
    assert timing("require latency < 1[s];")["latency_seconds"] == {"min": 2e-9, "max": 2e-9}


def test_a_build_is_not_said_to_settle_what_depends_on_data():
    found = only(pair("latency <= 5[us]", pins="", first="grind"))
    assert found.hint.startswith("that depends on data as well as the placement")
