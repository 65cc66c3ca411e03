"""Systems whose communication follows data: proofs for every outcome, and witnesses that hang."""

import pytest

from graticule_ide.inspection import inspect
from tests.analysis.test_deadlock import KERNELS, checked, diamond, only_diagnostic, verdict
from tests.native import refusal
from tests.support import Source


def witness_of(source):
    """It has been seen to hang the reference interpreter, which also checks ranges and facts."""
    found = inspect(source.db, source.declaration("top")).data["witness"]
    assert refusal(source, "top", found, "reference").code == "deadlock"
    return found


def filtered(condition, token="int", depth=2, before=""):
    """A fork and a join, with a filter on one arm that drops what meets the condition."""
    source = Source(f"""{before}
    kernel split(in x: {token}, out a: {token}, out b: int) {{
        loop {{ send(a, recv(x)); send(b, 0); }}
    }}
    kernel sieve(in x: {token}, out y: int) {{
        var n = 0;
        loop {{ let v = recv(x); n = min(n + 1, 500); if not ({condition}) {{ send(y, n); }} }}
    }}
    kernel add(in a: int, in b: int, out y: int) {{ loop {{ send(y, recv(a) + recv(b)); }} }}
    system top(in x: {token}, out y: int) {{
        chan p: {token}; chan q: int; chan skip: int depth {depth};
        node f = split(x, p, skip); node s = sieve(p, q); node j = add(q, skip, y);
    }}""")
    return source, source.codes()


def test_a_filter_on_one_arm_is_explained_with_its_witness():
    source, found = only_diagnostic(diamond("keep(p, q)", skip=" depth 2"), "deadlock")
    assert found.message == (
        "`top` deadlocks on the witness input `x` = [0, 0, 0]: `split` waits to send on `skip` "
        "(full at depth 2) to `merge`, which waits to receive on `q` from `stage`, "
        "which waits to receive on `p` from `split`"
    )
    places = [source.text_at(label.place) for label in found.labels]
    assert places == ["send(b, v)", "recv(a)", "recv(x)"]
    assert found.hint.startswith("no depth can help, as the data can take `stage` ever further")
    assert witness_of(source) == {"x": [0, 0, 0]}
    assert refusal(source, "top", {"x": [0, 0, 0]}, "cpu").code == "deadlock"


@pytest.mark.parametrize(
    ("condition", "token"),
    [
        ("v * 7 + 3 == 86432", "int"),
        ("band(shr(v, 4), 0xFF) == 0xA5 and v % 3 == 1", "int"),
        ("v == 41 and n > 300", "int"),
        ("v > 5[mm] and v * v < 26[mm^2]", "real[m]"),
        ("sqrt(v) > 31 and sqrt(v) < 32", "real in 0..=2000"),
        ("v[0] - v[2] == 19 and v[1] > v[0]", "[int; 3]"),
        ("not is_some(v)", "int?"),
        ("v > 16", "int in 10..18"),
        ("v.e032 > 12[m]", "Point"),
        ("v.e < 0", "Motor"),
    ],
)
def test_a_witness_is_found_within_the_ranges_and_facts_of_the_input(condition, token):
    source, codes = filtered(condition, token, before="use std.pga3;" * token.istitle())
    assert codes == ["deadlock"]
    witness_of(source)


def test_a_witness_takes_a_total_past_its_limit():
    body = "var sum = 0; loop { sum = sum + recv(x); if sum < 5000 { send(y, sum); } }"
    text = diamond("arm(p, q)", body).replace("top(in x: int", "top(in x: int in 0..=3")
    assert sum(witness_of(Source(KERNELS + text))["x"]) >= 5000


def test_a_witness_fills_a_deep_channel():
    source, _ = filtered("v == 77", depth=3000)
    assert witness_of(source) == {"x": [77] * 3001}


@pytest.mark.parametrize(
    ("condition", "token"),
    [("v > 17", "int in 10..18"), ("v * v < 0", "real"), ("div(9, v) > 9 or v == 0", "int")],
)
def test_a_branch_that_no_input_takes_is_no_deadlock(condition, token):
    assert filtered(condition, token)[1] == ["undecided"]


EITHER_ORDER = """
kernel either(in x: int, out a: int, out b: int) {{
    loop {{
        let v = recv(x);
        if v > 0 {{ send(a, v); send(b, 0); }} else {{ send(b, v); send(a, 0); }}
    }}
}}
system top(in x: int, out y: int) {{
    chan p: int; chan q: int depth {depth};
    node split = either(x, p, q); node merge = add(p, q, y);
}}"""


def test_arms_that_stay_balanced_are_free_once_there_is_room():
    assert verdict(EITHER_ORDER.format(depth=1)) == "free"
    source, found = only_diagnostic(EITHER_ORDER.format(depth=0), "deadlock")
    assert [fix.title for fix in found.fixes] == ["Give `q` depth 1"]
    witness_of(source)


@pytest.mark.parametrize(
    "body",
    [
        "loop { let v = recv(x); if v > 0 { send(y, v); } else { send(y, recv(x)); send(y, 0); } }",
        "loop { let v = recv(x); let b = v > 9; if b { send(y, 1); } if not b { send(y, 0); } }",
        "loop { let v = recv(x); send(y, v); for _i in 0..v { send(y, recv(x)); } }",
        "loop { let v = recv(x); send(y, v); while v > 0 at most 9999 { send(y, recv(x)); } }",
        """var owed = 0;
        loop {
            if recv(x) > 0 and owed < 2 { owed = owed + 1; }
            else { for _i in 0..=owed { send(y, 0); } owed = 0; }
        }""",
    ],
)
def test_a_kernel_that_falls_only_so_far_behind_is_free(body):
    assert verdict(diamond("arm(p, q)", body, " depth 2")) == "free"


def test_a_branch_is_decided_afresh_in_each_round_of_a_for():
    """Were all the coins of a pass to fall alike, the arm would send one value for each."""
    text = """kernel arm(in coin: bool, in x: int, out y: int) {
        loop {
            var changed = false;
            var first = false;
            for i in 0..100 {
                let c = recv(coin);
                if c { if i == 0 { first = true; } else if not first { changed = true; } }
            }
            let v = recv(x);
            if not changed { send(y, v); }
        }
    }"""
    text += diamond("arm(coin, p, q)").replace("top(", "top(in coin: bool, ")
    assert verdict(text) == "deadlock"


def test_a_port_that_data_chooses():
    source, _ = only_diagnostic(
        """kernel deal(in x: int, out y[2]: int) { loop { let v = recv(x); send(y[v % 2], v); } }
        system top(in x: int, out y: int) {
            chan c[2]: int depth 3; node d = deal(x, c); node j = add(c[0], c[1], y);
        }""",
        "deadlock",
    )
    witness_of(source)


def test_a_choice_that_travels_with_the_data_is_never_called_a_deadlock():
    text = """
    kernel route(in x: int, out high: bool, out a: int, out b: int) {
        loop { let v = recv(x); send(high, v > 9); if v > 9 { send(a, v); } else { send(b, v); } }
    }
    kernel merge(in high: bool, in a: int, in b: int, out y: int) {
        loop { send(y, if recv(high) { recv(a) } else { recv(b) }); }
    }
    system top(in x: int, out y: int) {
        chan high: bool; chan a: int; chan b: int;
        node r = route(x, high, a, b); node m = merge(high, a, b, y);
    }"""
    assert "no input was found" in only_diagnostic(text, "undecided")[1].message


@pytest.mark.parametrize(("taken", "expected"), [(5, "free"), (3, "deadlock")])
def test_a_filter_between_kernels_that_end(taken, expected):
    text = f"""system top(in x: int, out y: int) {{
        chan a: int; chan b: int;
        node source = first(x, a, 5); node sieve = keep(a, b); node sink = first(b, y, {taken});
    }}"""
    source, report = checked(text)
    assert report.verdict == expected
    if expected == "deadlock":
        witness_of(source)


def test_a_stuck_block_behind_a_filter_gets_its_least_depth():
    text = """system top(in x: int, out y: int) {
        chan a: int; chan p: int; chan q: int; chan skip: int;
        node before = keep(x, a);
        node split = fork(a, p, skip); node stage = gather(p, q, 6); node merge = add(q, skip, y);
    }"""
    source, found = only_diagnostic(text, "deadlock")
    assert [fix.title for fix in found.fixes] == ["Give `skip` depth 5"]
    witness_of(source)


def test_a_free_system_has_no_witness_and_a_fixed_deadlock_has_one():
    free = Source(KERNELS + diamond("echo(p, q)"))
    assert inspect(free.db, free.declaration("top")).data["witness"] is None
    witness_of(Source(KERNELS + diamond("gather(p, q, 300)", skip=" depth 298")))


def test_deep_channels_do_not_hide_a_proof():
    """`slow` takes two steps for each of the others', so the channels do fill."""
    text = EITHER_ORDER.format(depth=50_000).replace("chan p: int;", "chan p: int depth 50000;")
    arm = "chan r: int; node slow = gather(p, r, 2); node merge = add(r, q, y);"
    assert verdict(text.replace("node merge = add(p, q, y);", arm)) == "free"
