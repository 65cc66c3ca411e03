"""The order of events that is traced for a growing counter, against the same rule in Python."""

from itertools import islice
from random import Random

import pytest

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.systems.flatten import network
from tests.support import Source

PASSES = 300


def random_condition(random):
    """Its text is also Python."""
    limit, period = random.randrange(-40, 60), random.randrange(2, 7)
    sign = random.choice(["<", "<=", "==", "!=", ">", ">="])
    comparison = random.choice([f"n {sign} {limit}", f"{limit} {sign} n"])
    return random.choice(
        [comparison, f"{comparison} {random.choice(['and', 'or'])} n % {period} == 1"]
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_counter_that_is_compared_repeats_until_it_wraps(seed):
    random = Random(seed)
    start, step = random.randrange(-20, 20), random.choice([1, 2, 3, -1, -2])
    before, after = random_condition(random), random_condition(random)
    source = Source(f"""
    kernel k(out a: int, out b: int, out c: int) {{
        var n = {start};
        loop {{
            if {before} {{ send(a, n); }}
            n = n {"+" if step > 0 else "-"} {abs(step)};
            if {after} {{ send(b, n); }}
            send(c, n);
        }}
    }}
    system top(out a: int, out b: int, out c: int) {{ node only = k(a, b, c); }}""")
    (process,) = network(source.db, source.declaration("top")).processes
    schedule = summaries.schedule(source.db, process.kernel, frozenset(range(3)))
    expected = []
    for n in range(start, start + PASSES * step, step):
        expected += [0] * eval(before, {"n": n}) + [1] * eval(after, {"n": n + step}) + [2]
    assert schedule.tail is Tail.SLIPS
    assert list(islice(schedule.ports(), len(expected))) == expected


def counting(condition, sent="v", sign="+"):
    return Source(f"""
    kernel k(in x: int, out a: int, out b: int, limit: int) {{
        var n = {9 * (sign == "-")};
        loop {{
            let v = recv(x);
            if {condition} {{ send(a, v); send(b, {sent}); }} else {{ send(b, 0); }}
            n = n {sign} 1;
        }}
    }}
    kernel back(in a: int, in b: int, out y: int) {{
        var m = {9 * (sign == "-")};
        loop {{
            if {condition.replace("n ", "m ").replace("< n", "< m").replace("limit", "5")} {{
                send(y, recv(a));
            }}
            send(y, recv(b));
            m = m {sign} 1;
        }}
    }}
    system top(in x: int, out y: int) {{
        chan a: int; chan b: int; node first = k(x, a, b, 5); node second = back(a, b, y);
    }}""")


@pytest.mark.parametrize(
    ("condition", "bounded"),
    [
        ("n % 3 == 0 or n % 3 == 2", "(n + 1) % 3"),
        ("n % limit == 1", "(n + 1) % limit"),
        ("n >= limit", "min(n + 1, limit)"),
        ("n != limit", "min(n + 1, limit + 1)"),
        ("n == 2 or 6 < n", "min(n + 1, 7)"),
        ("n <= 0", "max(n - 1, 0)"),
        ("n < 4 and n != 2", "max(n - 1, 1)"),
        ("n >= limit", "max(n - 1, limit - 1)"),
    ],
)
def test_the_fix_for_a_growing_counter_keeps_the_order_of_events(condition, bounded):
    def schedule_of(source):
        kernel = network(source.db, source.declaration("top")).processes[0].kernel
        return summaries.schedule(source.db, kernel, frozenset(range(3)))

    source = counting(condition, sign="-" if "n - 1" in bounded else "+")
    ((fix,),) = (each.fixes for each in source.diagnostics())
    assert fix.title == f"Keep `n` in range with `n = {bounded};`"
    mended = Source(source.fixed(fix))
    before, after = schedule_of(source), schedule_of(mended)
    assert after.is_exact
    assert list(islice(before.ports(), PASSES)) == list(islice(after.ports(), PASSES))
    ((fix,),) = (each.fixes for each in mended.diagnostics())
    assert Source(mended.fixed(fix)).codes() == []


@pytest.mark.parametrize(("condition", "sent"), [("n >= 3", "n"), ("n > 4 or n % 3 == 0", "v")])
def test_a_counter_that_matters_in_other_ways_is_left_alone(condition, sent):
    (found,) = counting(condition, sent).diagnostics()
    assert (found.code, found.fixes) == ("undecided", ())
