"""The deadlock check, from source text to what the user reads."""

import pytest

from graticule_analysis.checks.deadlock import check_deadlock
from graticule_analysis.systems.flatten import network
from tests.analysis.second_solver import assert_cvc5_agrees
from tests.support import Source

KERNELS = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel fork(in x: int, out a: int, out b: int) { loop { let v = recv(x); send(a, v); send(b, v); } }
kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
kernel keep(in x: int, out y: int) { loop { let v = recv(x); if v > 0 { send(y, v); } } }
kernel some(out y: int, n: int) { for i in 0..n { send(y, i); } }
kernel first(in x: int, out y: int, n: int) { for _i in 0..n { send(y, recv(x)); } }
kernel gather(in x: int, out y: int, k: int) {
    loop {
        var total = 0;
        for _i in 0..k { total = total + recv(x); }
        for _i in 0..k { send(y, total); }
    }
}
"""


def diamond(arm, body="", skip=""):
    """A fork and a join, with `arm` on one side."""
    kernel = f"kernel arm(in x: int, out y: int) {{ {body} }}" if body else ""
    return f"""{kernel}
    system top(in x: int, out y: int) {{
        chan p: int; chan q: int; chan skip: int{skip};
        node split = fork(x, p, skip);
        node stage = {arm};
        node merge = add(q, skip, y);
    }}"""


def checked(text):
    source = Source(KERNELS + text)
    report = check_deadlock(source.db, network(source.db, source.declaration("top")))
    assert tuple(source.diagnostics()) == report.findings.diagnostics
    assert_cvc5_agrees(report.findings)
    return source, report


def verdict(text):
    return checked(text)[1].verdict


def only_diagnostic(text, code):
    source, report = checked(text)
    (diagnostic,) = report.findings.diagnostics
    assert diagnostic.code == code
    for fix in diagnostic.fixes:
        assert Source(source.fixed(fix)).codes() == [], fix.title
    return source, diagnostic


def test_a_ring_that_receives_first_shows_its_cycle():
    source, found = only_diagnostic(
        """system top() {
            chan there: int; chan back: int;
            node left = echo(back, there); node right = echo(there, back);
        }""",
        "deadlock",
    )
    assert found.message == (
        "`top` deadlocks: `left` waits to receive on `back` from `right`, "
        "which waits to receive on `there` from `left`"
    )
    assert source.text_at(found.place) == "top"
    assert [source.text_at(label.place) for label in found.labels] == ["recv(x)"] * 2
    assert found.hint.startswith("no depth can help")
    assert found.fixes[0].title.startswith("Start `echo` with `send(y, 0);`")


@pytest.mark.parametrize("k", [1, 2, 5, 64, 1000])
def test_a_skip_connection_needs_room_for_all_but_one_gathered_value(k):
    text = diamond(f"gather(p, q, {k})")
    if k == 1:
        assert verdict(text) == "free"
        return
    _, found = only_diagnostic(text, "deadlock")
    assert [fix.title for fix in found.fixes] == [f"Give `skip` depth {k - 1}"]
    _, found = only_diagnostic(diamond(f"gather(p, q, {k})", skip=f" depth {k - 2}"), "deadlock")
    assert [fix.title for fix in found.fixes] == [f"Give `skip` depth {k - 1}"]


@pytest.mark.parametrize(("depth", "expected"), [(4, "free"), (2, "free"), (1, "deadlock")])
def test_two_sends_then_two_receives(depth, expected):
    text = f"""
    kernel talk(in x: int, out y: int) {{
        loop {{ send(y, 1); send(y, 2); let _a = recv(x); let _b = recv(x); }}
    }}
    system top() {{
        chan p: int depth {depth}; chan q: int depth {depth};
        node a = talk(p, q); node b = talk(q, p);
    }}"""
    assert verdict(text) == expected


@pytest.mark.parametrize(("value", "swaps"), [("1", True), ("v", False)])
def test_only_independent_statements_are_swapped(value, swaps):
    _, found = only_diagnostic(
        f"""kernel ask(in x: int, out y: int) {{ loop {{ let v = recv(x); send(y, {value}); }} }}
        system top() {{ chan p: int; chan q: int; node a = ask(p, q); node b = echo(q, p); }}""",
        "deadlock",
    )
    titles = [fix.title for fix in found.fixes]
    assert ("In `ask`, move `send(y, 1)` before `let v = recv(x)`" in titles) == swaps
    assert any(title.startswith("In ") for title in titles) == swaps


def test_the_instances_of_a_nested_system_share_one_depth():
    inner = diamond("gather(p, q, k)").replace(
        "top(in x: int, out y: int", "arm(in x: int, out y: int, k: int"
    )
    outer = "chan m: int; node a = arm(x, m, 1); node b = arm(m, y, 9);"
    _, found = only_diagnostic(
        f"{inner}\nsystem top(in x: int, out y: int) {{ {outer} }}", "deadlock"
    )
    assert "`b.split` waits to send on `b.skip`" in found.message
    assert found.hint == "give `skip` in `arm` depth 8, the least that cures it"


def test_replicated_channels_share_one_depth():
    _, found = only_diagnostic(
        """system top(in x[3]: int, out y[3]: int) {
            chan p[3]: int; chan q[3]: int; chan skip[3]: int;
            node split[i in 0..3] = fork(x[i], p[i], skip[i]);
            node stage[i in 0..3] = gather(p[i], q[i], 2 + 2 * i);
            node merge[i in 0..3] = add(q[i], skip[i], y[i]);
        }""",
        "deadlock",
    )
    assert [fix.title for fix in found.fixes] == ["Give `skip` depth 5"]


@pytest.mark.parametrize(
    "body",
    [
        "var n = 0; loop { let v = recv(x); if n == 0 { send(y, v); } n = (n + 1) % 2; }",
        "var n = 0; loop { let v = recv(x); n = n + 1; if n % 2 == 0 { send(y, v); } }",
        "var n = 0; loop { let v = recv(x); n = n + 1; if band(n, 1) == 0 { send(y, v); } }",
        "var odd = false; loop { let v = recv(x); if odd { send(y, v); } odd = not odd; }",
        "var s = [0; 40]; loop { let v = recv(x); if s[7] == 0 { send(y, v); } s[7] = 1 - s[7]; }",
        "loop { send(y, recv(x) + recv(x)); }",
    ],
)
def test_halving_one_arm_is_a_rate_mismatch(body):
    source, found = only_diagnostic(diamond("arm(p, q)", body, " depth 1000000"), "rate-mismatch")
    assert "1 round to keep up with `skip`" in found.message
    assert "1/2 of a round to keep up with `p` → `q`" in found.message
    assert {source.text_at(label.place)[:4] for label in found.labels} == {"send", "recv"}


PAIRS = "let v = recv(x); if n % {0} == {0} - 1 {{ for _i in 0..{0} {{ send(y, v); }} }}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("loop { let v = recv(x); if v > 0 { send(y, v); } else { send(y, 0); } }", "free"),
        (
            "var n = 0; loop { if recv(x) > n { send(y, n); } else { send(y, 0); } n = n + 1; }",
            "free",
        ),
        (f"var n = 0; loop {{ {PAIRS.format(4)} n = n + 1; }}", "free"),
        (f"var n = 0; loop {{ {PAIRS.format(3)} n = (n + 1) % 3; }}", "free"),
        (f"var n = 0; loop {{ {PAIRS.format(3)} n = n + 1; }}", "undecided"),
        (f"var n = 0; loop {{ {PAIRS.format(7)} n = n + 1; }}", "deadlock"),
        ("loop { let v = recv(x); if v > 0 { send(y, v); } }", "deadlock"),
        ("loop { var v = recv(x); while v > 9 at most 5 { v = v - 9; } send(y, v); }", "free"),
        ("loop { let v = recv(x); while v > 9 at most 5 { send(y, v); } }", "deadlock"),
        ("loop { var n = 0; while n < 2 at most 5 { send(y, recv(x)); n = n + 1; } }", "free"),
        ("loop { for _i in 0..recv(x) { send(y, 1); } }", "deadlock"),
        ("var n = 0; loop { n = n + recv(x); if n % 2 == 0 { send(y, n); } }", "deadlock"),
        ("var go = true; loop { let v = recv(x); if go { send(y, v); } go = v > 0; }", "deadlock"),
    ],
)
def test_what_a_kernel_follows_decides_whether_there_is_a_verdict(body, expected):
    assert verdict(diamond("arm(p, q)", body, " depth 3")) == expected


WARM_UP = "var n = {}; loop {{ let v = recv(x); if n >= {} {{ send(y, v); }} n = {}; }}"


def test_a_warm_up_whose_counter_runs_on_is_blamed_on_its_wrapping():
    text = diamond("arm(p, q)", WARM_UP.format(0, 3, "n + 1"), " depth 3")
    source, found = only_diagnostic(text, "undecided")
    assert "loses step when it wraps; no deadlock was found before then" in found.message
    assert source.text_at(found.labels[0].place) == "n + 1"
    assert "`n = min(n + 1, 3);`" in found.hint
    assert [fix.title for fix in found.fixes] == ["Keep `n` in range with `n = min(n + 1, 3);`"]


def test_a_deadlock_beside_a_counter_that_runs_on_gets_its_least_depth():
    source, report = checked(diamond("arm(p, q)", WARM_UP.format(0, 3, "n + 1"), " depth 1"))
    (found,) = report.findings.diagnostics
    assert found.hint.endswith("depth 3, the least that cures it until a kernel's counter wraps")
    assert Source(source.fixed(found.fixes[0])).codes() == ["undecided"]


def test_independent_faults_are_each_reported_with_their_own_cure():
    source, report = checked("""
    kernel half(in x: int, out y: int) { loop { send(y, recv(x) + recv(x)); } }
    system top(in x[2]: int, out y[2]: int) {
        chan ring[5]: int; node w[i in 0..5] = echo(ring[i], ring[i]);
        chan p: int; chan q: int; chan skip: int;
        node f = fork(x[0], p, skip); node g = gather(p, q, 4); node j = add(q, skip, y[0]);
        chan a: int; chan b: int; chan c: int;
        node s = fork(x[1], a, c); node h = half(a, b); node m = add(b, c, y[1]);
    }""")
    mismatch, rings, skip = report.findings.diagnostics
    assert mismatch.code == "rate-mismatch"
    assert rings.hint.startswith("no depth can help, as `w[0]`")
    assert [fix.title for fix in skip.fixes] == ["Give `skip` depth 3"]
    for cured in (rings, skip):
        assert sorted(Source(source.fixed(cured.fixes[0])).codes()) == ["deadlock", "rate-mismatch"]


def test_the_last_of_many_faults_cures_all_that_are_not_shown():
    clauses = (f"chan c{n}: int; node w{n} = lead(c{n}, c{n});" for n in range(11))
    _, report = checked(f"""
    kernel lead(in x: int, out y: int) {{ loop {{ send(y, 0); let _v = recv(x); }} }}
    system top() {{ {" ".join(clauses)} }}""")
    deepened = [len(each.fixes[0].edits) for each in report.findings.diagnostics]
    assert deepened == [1] * 7 + [4]


def test_an_output_that_is_read_inside_cannot_be_deepened():
    _, found = only_diagnostic(
        """system top(in x: int, out y: int, out z: int) {
            chan p: int; chan q: int;
            node f = fork(x, p, y); node g = gather(p, q, 3); node j = add(q, y, z);
        }""",
        "deadlock",
    )
    assert found.hint.startswith("`y` is an output, which has no depth")


@pytest.mark.parametrize(("start", "first"), [(0, 4), (-9, -5), (2147483600, 0)])
def test_a_warm_up_that_is_too_long_or_comes_round_again_deadlocks(start, first):
    body = WARM_UP.format(start, first, "n + 1")
    assert verdict(diamond("arm(p, q)", body, " depth 3")) == "deadlock"


def test_a_counter_that_wraps_one_day_hides_no_filter_further_on():
    text = f"""kernel warm(in x: int, out y: int) {{ {WARM_UP.format(0, 1, "n + 1")} }}
    system top(in x: int, out y: int) {{
        chan p[2]: int; chan q[2]: int; chan skip[2]: int depth 3; chan m: int;
        node f = fork(x, p[0], skip[0]); node a = FIRST(p[0], q[0]); node j = add(q[0], skip[0], m);
        node g = fork(m, p[1], skip[1]); node b = LAST(p[1], q[1]); node k = add(q[1], skip[1], y);
    }}"""
    for first, last in (("warm", "keep"), ("keep", "warm")):
        assert verdict(text.replace("FIRST", first).replace("LAST", last)) == "deadlock"


def test_undecided_is_a_warning_that_points_at_the_branch():
    source, found = only_diagnostic(
        diamond("keep(p, q)").replace("x: int", "x: int in 1..9"), "undecided"
    )
    assert found.severity == "warning"
    assert "`stage`" in found.message
    assert source.text_at(found.labels[0].place).startswith("if v > 0")


def test_filters_off_every_cycle_are_free():
    text = """system top(in x: int, out y: int) {
        chan a: int; chan p: int; chan q: int; chan skip: int; chan b: int;
        node before = keep(x, a);
        node split = fork(a, p, skip); node stage = echo(p, q); node merge = add(q, skip, b);
        node after = keep(b, y);
    }"""
    assert verdict(text) == "free"
    assert verdict(text.replace("echo(p, q)", "gather(p, q, 3)")) == "deadlock"


def test_a_ring_of_filters_deadlocks_before_any_data_matters():
    text = "system top() { chan p: int; chan q: int; node a = keep(p, q); node b = keep(q, p); }"
    assert verdict(text) == "deadlock"


def test_a_send_to_an_ended_node():
    text = "system top(out y: int) { chan c: int; node a = some(c, 5); node b = first(c, y, 3); }"
    _, found = only_diagnostic(text, "deadlock")
    assert found.message.endswith("`a` waits to send on `c` to `b`, which has ended")
    assert [fix.title for fix in found.fixes] == ["Give `c` depth 2"]
    assert verdict(text.replace("y, 3", "y, 9")) == "free"
    assert verdict(text.replace("first(c, y, 3)", "keep(c, y)")) == "free"
    endless = text.replace("some(c, 5)", "echo(x, c)").replace("top(", "top(in x: int, ")
    assert only_diagnostic(endless, "deadlock")[1].hint.startswith("no depth can help")


def test_a_self_loop_needs_a_buffer():
    _, found = only_diagnostic(
        """kernel count(in x: int, out y: int) { send(y, 0); loop { send(y, recv(x) + 1); } }
        system top() { chan c: int; node a = count(c, c); }""",
        "deadlock",
    )
    assert [fix.title for fix in found.fixes] == ["Give `c` depth 1"]


@pytest.mark.parametrize(
    ("clauses", "code", "message"),
    [
        ("node a = echo(x, y); chan c[9]: int;", "unconnected-port", "the channels `c[0]`, "),
        ("chan c: int; node a = fork(x, y, c);", "unconnected-port", "the channel `c` has no read"),
        ("node a = some(y, 1);", "unconnected-port", "the input `x` has no reader"),
        ("node a = echo(x, y); node b = some(y, 1);", "shared-port", "the output `y` has 2 writ"),
        ("chan c: int; node a = echo(x, c); node b = add(c, c, y);", "shared-port", "the channel"),
    ],
)
def test_bad_wiring_is_reported_alone(clauses, code, message):
    text = f"system top(in x: int, out y: int) {{ {clauses} }}"
    assert only_diagnostic(text, code)[1].message.startswith(message)
    assert verdict(text) == "undecided"


def test_an_edit_to_arithmetic_proves_nothing_again():
    source, _ = checked(diamond("gather(p, q, 3)", skip=" depth 2"))
    before = source.db.executions.copy()
    source.edit(source.text.replace("total + recv(x)", "total * 3 - recv(x)"))
    assert source.codes() == []
    repeated = source.db.executions - before
    assert repeated["trace"] == 1
    assert repeated["decide"] == repeated["_freedom"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("starter", "expected"), [("lead", "free"), ("echo", "deadlock")])
def test_a_large_ring_gets_a_certificate(starter, expected):
    text = f"""
    kernel lead(in x: int, out y: int) {{ send(y, 0); loop {{ send(y, recv(x)); }} }}
    system top() {{
        chan c[2000]: int;
        node head = {starter}(c[1999], c[0]);
        node w[i in 0..1999] = echo(c[i], c[i + 1]);
    }}"""
    _, report = checked(text)
    assert report.verdict == expected
    assert report.findings.proofs


DEAF = """
kernel deaf(in setting: int, out y: int) {{ let v = recv(setting); loop {{ send(y, v); }} }}
system top({ports}out y: int) {{ chan c: int depth 2; node a = {writer}; node b = deaf(c, y); }}"""


def test_a_port_that_is_fed_but_no_longer_read_is_a_rate_mismatch():
    text = DEAF.format(ports="in x: int, ", writer="echo(x, c)")
    source, found = only_diagnostic(text, "rate-mismatch")
    assert found.message.endswith(
        "`a` sends 1 value a round on `c`, "
        "but `b` runs on without receiving from its port `setting`"
    )
    assert [source.text_at(label.place) for label in found.labels] == ["send(y, recv(x))", "c"]


@pytest.mark.parametrize(("count", "expected"), [(3, "free"), (4, "deadlock")])
def test_an_unread_channel_may_hold_all_that_is_ever_sent(count, expected):
    writer = f"echo(few, c); chan few: int; node source = some(few, {count})"
    assert verdict(DEAF.format(ports="", writer=writer)) == expected


def test_an_output_that_is_read_inside_has_no_depth_to_raise():
    _, found = only_diagnostic(
        """system top(in x: int, out skip: int, out y: int) {
            chan p: int; chan q: int;
            node f = fork(x, p, skip); node g = gather(p, q, 3); node j = add(q, skip, y);
        }""",
        "deadlock",
    )
    assert not any("`skip`" in fix.title for fix in found.fixes)


def test_an_unread_channel_may_hold_all_that_a_writer_sends_before_it_ends():
    text = """
    kernel deaf(in _x: int, in tick: int) { loop { let _v = recv(tick); } }
    system top(in tick: int) {
        chan a: int;
        chan b: int depth DEPTH;
        node s = some(a, 2);
        node e = echo(a, b);
        node d = deaf(b, tick);
    }"""
    (found,) = Source(KERNELS + text.replace("DEPTH", "1")).diagnostics()
    assert found.code == "rate-mismatch"
    assert found.hint.startswith("`b` fills before `e` can end")
    assert Source(KERNELS + text.replace("DEPTH", "2")).codes() == []
