"""Checks that could run away: they stop at a limit, or when they are no longer wanted."""

import inspect

import pytest

from graticule_analysis.checks.declarations import findings
from graticule_analysis.code import function_code
from graticule_language.query import Cancelled
from tests.support import Source


def chain(body, length=40):
    """Untyped functions, in each of which `g` is the one before."""
    later = (f"fn f{n}(x) {{ {body.replace('g', f'f{n - 1}')} }}\n" for n in range(1, length))
    return "fn f0(x) { 1.5 }\n" + "".join(later)


@pytest.mark.parametrize(
    "body", ["g((x, x))", "g([x]) + g((x,))", "g((x, x)) + g((x, x, true))"], ids=str
)
def test_doubling_argument_types_meet_a_limit_once(body):
    assert Source(chain(body)).codes() == ["limit-exceeded"]


def test_the_limit_does_not_depend_on_what_was_checked_first():
    forwards, backwards = (Source(chain("g((x, 1)) + g((x, true))", 12)) for _ in range(2))
    findings(backwards.db, backwards.declaration("f11"))
    assert forwards.codes() == ["limit-exceeded"]
    assert backwards.diagnostics() == forwards.diagnostics()


def test_a_long_chain_with_few_argument_types_is_within_it():
    body = "if true { g(x) } else { g(x) }"
    source = Source(chain(body, 80) + "fn main() -> real { f79((1, true)) }")
    assert source.codes() == []


@pytest.mark.parametrize(
    ("text", "innermost"),
    [
        ("fn f(x: real) -> real { x * x + x }", {"saturate", "analyse"}),
        (
            "algebra G = clifford(3, 0, 0); type R = G<0, 2> where self * ~self == 1;"
            "fn f(a: R, b: R) -> R { a >> b }",
            {"spend", "_established", "_evaluate", "_best_staging", "cheapest", "_block"},
        ),
    ],
)
def test_work_is_cancelled_within_a_query_and_can_be_resumed(text, innermost):
    source, whole = Source(text), Source(text)
    cancelled_in = set()

    def checkpoint():
        caller = inspect.currentframe().f_back.f_code.co_name
        if caller not in cancelled_in:
            cancelled_in.add(caller)
            raise Cancelled

    source.db.checkpoint = checkpoint
    while True:
        try:
            found = source.findings()
            function_code(source.db, source.declaration("f"))
            break
        except Cancelled:
            continue
    assert innermost <= cancelled_in
    assert found == whole.findings()
