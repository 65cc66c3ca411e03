"""Barriers: what they order, when they deadlock, and when they order nothing new."""

import pytest

from tests.analysis.test_deadlock import KERNELS, checked, only_diagnostic
from tests.native import build, run
from tests.support import Source

SIDE_BY_SIDE = """system top(in x[3]: int, out y[3]: int) {{
    node w[i in 0..3] = echo(x[i], y[i]);
    {}
}}"""


@pytest.mark.parametrize("target", ["reference", "cpu"])
def test_no_member_starts_a_pass_until_all_have_finished_the_last(target):
    source, report = checked(SIDE_BY_SIDE.format("barrier w[0], w[2];"))
    assert report.findings.diagnostics == ()
    result = run(source, "top", {"x": [[1, 2, 3, 4], [1, 2, 3, 4], [1]]}, target)
    assert result.output == {"y": [[1, 2], [1, 2, 3, 4], [1]]}


@pytest.mark.parametrize("members", ["a, b, c", "b, a, c"])
def test_a_member_that_ends_takes_the_others_with_it(members):
    source, report = checked(f"""
    kernel count(out y: int) {{ var n = 0; loop {{ send(y, n); n = n + 1; }} }}
    system top(out y[3]: int) {{
        chan few: int; node s = some(few, 2);
        node a = echo(few, y[0]); node b = count(y[1]); node c = count(y[2]);
        barrier {members};
    }}""")
    assert report.verdict == "free"
    assert run(source, "top", {}, "reference").output == {"y": [[0, 1], [0, 1, 2], [0, 1, 2]]}


def test_a_barrier_is_built_for_a_grid_and_as_c(tmp_path):
    source = Source(
        KERNELS + "chip four { topology = grid(2, 2); }" + SIDE_BY_SIDE.format("barrier w;")
    )
    assert build(source, "top", tmp_path / "grid", target="four")["hops"] > 0
    assert build(source, "top", tmp_path / "c", target="cpu", emit="c")["files"]


def test_a_value_that_is_wanted_a_pass_too_early():
    source, found = only_diagnostic(
        """kernel late(in x: int, out y: int) {
            var started = false;
            loop { let v = recv(x); if started { send(y, v); } started = true; }
        }
        system top(in x: int, out y: int) {
            chan c: int depth 9; node a = late(x, c); node b = echo(c, y); barrier a, b;
        }""",
        "deadlock",
    )
    assert found.message == (
        "`top` deadlocks: `a` waits at the barrier for `b`, which waits to receive on `c` from `a`"
    )
    assert [source.text_at(label.place) for label in found.labels] == ["loop", "recv(x)"]
    assert found.hint.startswith("no depth can help")


def test_members_must_make_their_passes_at_one_rate():
    _, found = only_diagnostic(
        """system top(in x: int, out y: int) {
            chan c: int depth 9; node a = echo(x, c); node b = gather(c, y, 2); barrier a, b;
        }""",
        "rate-mismatch",
    )
    assert "the barrier" in found.message


TALK = """
kernel ask(in x: int, out q: int, in a: int) {{ loop {{ send(q, recv(x)); let _v = recv(a); }} }}
kernel serve(in q: int, out a: int, out y: int) {{ loop {{ let v = recv(q); {steps} }} }}
system top(in x: int, out y: int) {{
    chan q: int; chan a: int depth {depth};
    node client = ask(x, q, a); node server = serve(q, a, y);
    barrier client, server;
}}"""


@pytest.mark.parametrize(
    ("steps", "depth", "is_redundant"),
    [
        ("send(y, v); send(a, v);", 0, True),
        ("send(y, v); send(a, v);", 5, True),
        ("send(a, v); send(y, v);", 0, False),  # the client can read on before `y` is sent
    ],
)
def test_a_barrier_that_the_channels_imply_gets_a_hint(steps, depth, is_redundant):
    text = TALK.format(steps=steps, depth=depth)
    if not is_redundant:
        assert checked(text)[1].findings.diagnostics == ()
        return
    source, found = only_diagnostic(text, "redundant-barrier")
    assert found.severity == "hint"
    assert source.text_at(found.place) == "barrier client, server;"


@pytest.mark.parametrize(
    ("clauses", "hinted"),
    [
        ("barrier w[1];", ["barrier w[1];"]),
        ("barrier w[0], w[1]; barrier w;", ["barrier w[0], w[1];"]),
        ("barrier w; barrier w[i in 0..3];", ["barrier w[i in 0..3];"]),
        ("barrier w[0], w[1]; barrier w[1], w[2];", []),
    ],
)
def test_a_barrier_that_others_imply_gets_a_hint(clauses, hinted):
    source, report = checked(SIDE_BY_SIDE.format(clauses))
    assert [source.text_at(each.place) for each in report.findings.diagnostics] == hinted
