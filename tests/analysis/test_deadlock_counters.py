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
    limit, period = random.randrange(-9, 60), random.randrange(2, 7)
    sign = random.choice(["<", "<=", "==", "!=", ">", ">="])
    comparison = random.choice([f"n {sign} {limit}", f"{limit} {sign} n"])
    return random.choice(
        [comparison, f"{comparison} {random.choice(['and', 'or'])} n % {period} == 1"]
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_counter_that_is_compared_repeats_until_it_wraps(seed):
    random = Random(seed)
    start, step = random.randrange(-20, 20), random.randrange(1, 4)
    before, after = random_condition(random), random_condition(random)
    source = Source(f"""
    kernel k(out a: int, out b: int, out c: int) {{
        var n = {start};
        loop {{
            if {before} {{ send(a, n); }}
            n = n + {step};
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
