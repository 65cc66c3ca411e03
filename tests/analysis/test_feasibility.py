"""The joint check on chips of unlike nodes and links, from source text to what the user reads."""

from fractions import Fraction

import pytest

from graticule_analysis.checks.colocation import check_colocation, search
from graticule_analysis.checks.colocation.traffic import traffic_of
from graticule_analysis.systems.flatten import network
from tests.analysis.second_solver import assert_cvc5_agrees
from tests.support import Source

KERNELS = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel square(in x: int, out y: int) { loop { let v = recv(x); send(y, v * v); } }
kernel both(in x: int, out y: int) { loop { let v = recv(x); send(y, div(v * v, v)); } }
kernel root(in x: real, out y: real) { loop { send(y, sqrt(recv(x))); } }
kernel keep(in x: posit<16>, out y: posit<16>) { loop { send(y, recv(x)); } }
kernel join(in a[3]: int, out y: int) { loop { send(y, recv(a[0]) + recv(a[1]) + recv(a[2])); } }
kernel deal(in x: int, out y[7]: int) { loop { for i in 0..7 { send(y[i], recv(x)); } } }
"""
DSP_ROW = "operations = [op]; classes = [dsp(row == 0, operations = [op, mul])];"
SLOW_MIDDLE = "links = [slow(between = (column == 1, column == 2), bandwidth = 1[kB/s])];"
KILOHERTZ = "require throughput >= 1[kHz];"


def apart(kernel, count, clauses="", token="int"):
    return f"""(in x[{count}]: {token}, out y[{count}]: {token}) on board {{
        node w[i in 0..{count}] = {kernel}(x[i], y[i]); {clauses} }}"""


def pipeline(count, clauses="", copies=1):
    return f"""(in x[{copies}]: int, out y[{copies}]: int) on board {{
        chan c[{copies * (count - 1)}]: int;
        node a[k in 0..{copies}] = echo(x[k], c[k]);
        node w[i in 0..{copies * (count - 2)}] = echo(c[i], c[i + {copies}]);
        node z[k in 0..{copies}] = echo(c[{copies * (count - 2)} + k], y[k]); {clauses} }}"""


GATHER = """(in x[3]: int, out y: int) on board {
    chan c[3]: int; node w[i in 0..3] = echo(x[i], c[i]); node j = join(c, y); }"""
SCATTER = """(in x: int, out y[7]: int) on board {
    chan c[7]: int; node d = deal(x, c); node w[i in 0..7] = echo(c[i], y[i]); }"""
RING = """() on board { chan c[3]: int depth 1; node w[i in 0..3] = echo(c[i], c[(i + 1) % 3]); }"""
TWO_ACROSS = "pin a[0] at (0, 0); pin a[1] at (1, 0); pin z[0] at (5, 0); pin z[1] at (6, 0);"


def loaded(chip, system):
    return Source(f"{KERNELS} chip board {{ topology = {chip} }} system top{system}")


def placement_diagnostics(source):
    flat = network(source.db, source.declaration("top"))
    findings = check_colocation(source.db, flat, *flat.chips[0])
    assert_cvc5_agrees(findings)
    return findings.diagnostics


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(search.Search, "obligation", lambda _: pytest.fail("a solver searched"))


@pytest.mark.parametrize(
    ("chip", "system", "text", "ending"),
    [
        ("operations = [op, mul];", apart("root", 2, token="real"), "sqrt(recv(x))", "has that"),
        ("formats = [int32];", apart("root", 1, token="real"), "sqrt(recv(x))", "has that"),
        (
            "formats = [float32];",
            apart("keep", 1, token="posit<16>"),
            "x",
            "`artix7` and `ecp5` do",
        ),
        (
            "operations = [mul]; classes = [divider([(0, 0)], operations = [div])];",
            apart("both", 1),
            "v * v",
            "(`mul`) and division (`div`), but no node of `board` has them together",
        ),
    ],
)
def test_a_missing_capability_is_reported_where_it_is_needed(chip, system, text, ending):
    source = loaded(f"grid(2, 2); {chip}", system)
    (found,) = [each for each in source.diagnostics() if each.severity == "error"]
    assert (found.code, source.text_at(found.place)) == ("capability-missing", text)
    assert found.message.endswith(ending)


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(
    ("chip", "system", "part"),
    [
        ("grid(10, 10);", apart("echo", 101), "100 nodes × 1 slot = 100 slots"),
        ("carpet(2);", apart("echo", 65), "64 nodes × 1 slot = 64 slots"),
        (f"grid(30, 30); {DSP_ROW}", apart("square", 31), "30 `dsp` nodes × 1 slot = 30 slots"),
        ("grid(10, 10); boundary = edge;", apart("echo", 37), "36 boundary nodes × 1 slot"),
        ("grid(3, 3); fan_in = 2;", GATHER, "3 channels (`c[0]`, `c[1]` and `c[2]`), but a node"),
        ("grid(3, 3); fan_out = 6;", SCATTER, "it writes 7 channels"),
        ("grid(5, 1); link_lanes = 1;", GATHER, "the links into a node have at most 2 lanes"),
        ("grid(6, 2); dead = column == 2;", pipeline(7), "6 nodes × 1 slot = 6 slots"),
        ("dragon(3);", RING, "links join in both directions"),
        (f"grid(4, 2); {SLOW_MIDDLE}", pipeline(5, KILOHERTZ), "links of at least 4 kB/s"),
        (
            "array(4, 1); links = [all_four(among = all, kind = bus, bandwidth = 10[kB/s])];",
            pipeline(4, KILOHERTZ),
            "`c[0]` 4 kB/s + `c[1]` 4 kB/s + `c[2]` 4 kB/s = 12 kB/s",
        ),
    ],
)
def test_shortages_are_argued_without_a_search(chip, system, part):
    (found,) = placement_diagnostics(loaded(chip, system))
    assert found.code == "resource-exceeded"
    assert part in found.message


@pytest.mark.parametrize(
    ("chip", "system", "part"),
    [
        (f"grid(3, 3); {DSP_ROW}", apart("square", 2, "colocate w in column;"), "at most 1 slot"),
        (f"grid(3, 3); {DSP_ROW}", apart("square", 1, "pin w[0] at (1, 1);"), "`tile` node lacks"),
        ("grid(3, 3); dead = [(1, 1)];", apart("echo", 1, "pin w[0] at (1, 1);"), "a dead node"),
        ("carpet(1);", apart("echo", 1, "pin w[0] at (1, 1);"), "where `board` has no node"),
        (
            "grid(7, 2); dead = column == 3;",
            pipeline(3, "pin a[0] at (0, 0); pin z[0] at (6, 0);"),
            "in different parts of `board`",
        ),
        (
            "grid(9, 1); link_one_way = true;",
            pipeline(3, "pin a[0] at (5, 0); pin z[0] at (3, 0);"),
            "no route on `board` leads from `a[0]` to `z[0]`",
        ),
        (
            "grid(8, 2); link_lanes = 1; broken = [((3, 1), (4, 1))];",
            pipeline(3, TWO_ACROSS, copies=2),
            "all that leads across is (3, 0) → (4, 0) of 1 lane",
        ),
    ],
)
def test_clauses_conflict_with_the_chip_and_the_fixes_work(chip, system, part):
    source = loaded(chip, system)
    (found,) = placement_diagnostics(source)
    assert found.code == "colocation-infeasible"
    assert part in found.message
    assert found.fixes
    for fix in found.fixes:
        assert not placement_diagnostics(Source(source.fixed(fix))), fix.title


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(
    ("chip", "system"),
    [
        ("grid(3, 3); fan_in = 2; links = [west(step = (1, 0), kind = shared_memory)];", GATHER),
        ("grid(3, 3); fan_in = 2; slots = 2;", GATHER),
        ("dragon(6);", pipeline(64)),
        ("islands(grid(3, 3), 2, 2); link_lanes = 1; fan_in = 1;", pipeline(34)),
        ("grid(12, 6); dead = column == 3; boundary = edge;", pipeline(40)),
        (
            "grid(1000, 1000); link_lanes = 1;",
            pipeline(5, "pin a[0] at (0, 0); pin z[0] at (900, 900);"),
        ),
    ],
)
def test_placements_are_found_without_a_search(chip, system):
    assert not placement_diagnostics(loaded(chip, system))


def test_a_throughput_that_the_links_cannot_carry_is_an_error_in_the_editor():
    source = loaded(f"grid(4, 2); {SLOW_MIDDLE}", pipeline(5, KILOHERTZ))
    assert source.codes() == ["resource-exceeded"]


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(("line", "tile"), [("row", (0, 1)), ("column", (1, 0))])
def test_a_pin_holds_a_group_to_the_nodes_of_its_own_line(line, tile):
    clauses = f"colocate w in {line}; pin w[0] at {tile};"
    source = loaded("grid(60, 60); dead = [(1, 1)];", apart("echo", 60, clauses))
    (found,) = placement_diagnostics(source)
    assert found.message.endswith(
        f"60 kernels need a slot each, but {line} 1 of `board`, where `w[0]` is pinned, "
        "has 59 nodes × 1 slot = 59 slots"
    )


def test_traffic_follows_the_rates_back_from_the_required_output():
    source = Source("""
    kernel pairs(in x: int, out y: (int, bool)) { loop { send(y, (recv(x), true)); } }
    kernel third(in x: (int, bool), out y: int) {
        loop { let (v, _a) = recv(x); let _b = recv(x); let _c = recv(x); send(y, v); }
    }
    kernel twice(in x: int, out y: int) { loop { let v = recv(x); send(y, v); send(y, v); } }
    system top(in x: int, out y: int) {
        chan fast: (int, bool); chan slow: int;
        node a = pairs(x, fast); node b = third(fast, slow); node c = twice(slow, y);
        require throughput(y) >= 5[Hz];
    }""")
    found = traffic_of(source.db, network(source.db, source.declaration("top")))
    # Five outputs a second are 2.5 periods.
    assert [(each.volume, each.rate) for each in found] == [(15, Fraction(75, 2)), (4, 10)]


def test_a_channel_of_empty_values_has_no_rate_to_explain():
    source = Source("""
    struct Tick {}
    kernel p(in x: int, out t: Tick, out c[3]: int) {
        loop { let v = recv(x); send(t, Tick()); for i in 0..3 { send(c[i], v); } }
    }
    kernel q(in t: Tick, in c[3]: int, out y: int) {
        loop { let _t = recv(t); send(y, recv(c[0]) + recv(c[1]) + recv(c[2])); }
    }
    chip board { topology = grid(2, 2); link_bandwidth = 6[kB/s]; }
    system top(in x: int, out y: int) on board {
        chan t: Tick; chan c[3]: int; node m = p(x, t, c); node n = q(t, c, y);
        require throughput >= 1[kHz];
    }""")
    (found,) = placement_diagnostics(source)
    labels = [label.message for label in found.labels]
    assert "`t` goes from `m` to `n`" in labels
    assert "`c[0]` goes from `m` to `n`: 4 B a value at 1 kHz" in labels
