"""The orders of port events that are found for random kernels, against the interpreter's."""

from itertools import islice
from random import Random

import pytest

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.schedule import Tail
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.interpreter import Budget, Program, Receive
from graticule_analysis.systems.flatten import network
from graticule_language.diagnostics import DiagnosticError
from tests.support import Source

EVENTS, PORTS = 400, 5
NUMBERS = (
    *("n", "m", "n", "m", "v", "2", "1", "3", "cells[({}) % 3]", "{} + {}", "{} - 1", "{} * 3"),
    *("({}) % 3", "({}) % 4", "band({}, 3)", "min({}, 4)", "max({}, -2)", "div({}, 2)"),
    "(if flag {{ {} }} else {{ {} }})",
)
CONDITIONS = ("flag", "not flag", "{} == 1", "{} < 3", "{} >= {}", "flag and {} > 1", "level > 1.0")
STEPS = (
    *("send(a, 0);", "send(b, n);", "v = recv(x);", "send(c[({}) % 2], 0);", "flag = not flag;"),
    *("n = n + 1;", "n = (n + 1) % 5;", "n = ({}) % 6;", "m = min(m + 1, 4);", "m = m - 1;"),
    *("cells[({}) % 3] = ({}) % 3;", "flag = {} > 1;", "level = 1.5 - level;", "m = {};"),
)


def number(random, depth=2):
    form = random.choice(NUMBERS if depth else NUMBERS[:8])
    return form.format(*(number(random, depth - 1) for _ in range(form.count("{}"))))


def filled(random, forms):
    return random.choice(forms).format(number(random), number(random))


def block(random, depth):
    return " ".join(statement(random, depth) for _ in range(random.randrange(1, 4)))


def statement(random, depth):
    if not depth or random.random() < 0.6:
        return filled(random, STEPS)
    condition, inner = filled(random, CONDITIONS), block(random, depth - 1)
    return random.choice(
        [
            f"if {condition} {{ {inner} }}",
            f"if {condition} {{ {inner} }} else {{ {block(random, depth - 1)} }}",
            f"for _i in 0..(({number(random)}) % 3) {{ {inner} }}",
            f"for _i in 0..2 {{ {inner} }}",
        ]
    )


def random_kernel(random):
    ending = random.choice(["loop", "loop", "loop", "for _round in 0..7"])
    return f"""
    kernel k(in x: int, out a: int, out b: int, out c[2]: int) {{
        var n = {random.randrange(-3, 3)}; var m = 0; var v = 0;
        var flag = false; var level = 0.25; var cells = [0, 1, 2];
        {block(random, 1)}
        {ending} {{ v = recv(x); {block(random, 2)} {block(random, 2)} }}
    }}
    system top(in x: int, out a: int, out b: int, out c[2]: int) {{ node only = k(x, a, b, c); }}"""


def events_of(code, random):
    kernel, reply = Program(code).start(Budget(10**6)), None
    while True:
        try:
            event = kernel.send(reply)
        except (StopIteration, DiagnosticError):
            return
        reply = (random.randrange(-2, 6),) if isinstance(event, Receive) else None
        yield event.port


def compare(seed):
    """Gives the tail of the kernel's schedule."""
    random = Random(seed)
    text = random_kernel(random)
    source = Source(text)
    kernel = network(source.db, source.declaration("top")).processes[0].kernel
    watched = frozenset(random.sample(range(PORTS), random.randrange(2, PORTS + 1)))
    schedule = summaries.schedule(source.db, kernel, watched)
    automaton = None if schedule.is_exact else summaries.automaton(source.db, kernel, watched)
    for _ in range(3):
        run = list(islice(events_of(kernel_code(source.db, kernel, False), random), EVENTS))
        real = [port for port in run if port in watched]
        foreseen = list(islice(schedule.ports(), len(real) + (len(run) < EVENTS)))
        is_whole = schedule.is_exact or schedule.tail is Tail.SLIPS
        assert foreseen == (real if is_whole else real[: len(foreseen)]), text
        states = set(automaton.starts) if automaton else set()
        for port in real if automaton else ():
            states = {state for state in states if automaton.ports[state] == port}
            assert states, text
            states = {later for state in states for later in automaton.following[state]}
    return schedule.tail


@pytest.mark.slow
def test_a_real_run_follows_the_schedule_and_the_automaton():
    assert {Tail.REPEATS, Tail.ENDS, Tail.DATA} <= set(map(compare, range(7, 50)))
