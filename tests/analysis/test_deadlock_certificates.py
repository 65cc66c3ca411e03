"""The obligations behind `free` hold of what is free, and fail of what is not."""

from dataclasses import replace
from random import Random

import pytest

from graticule_analysis.checks.deadlock.balance import balance
from graticule_analysis.checks.deadlock.execution import Execution, Repetition
from graticule_analysis.checks.deadlock.freedom import freedom
from graticule_analysis.checks.deadlock.invariants import escaping
from graticule_analysis.checks.deadlock.judge import decide
from graticule_analysis.checks.deadlock.positions import no_knot_anywhere
from graticule_analysis.checks.deadlock.schedule import Run, Schedule, Tail
from graticule_analysis.checks.deadlock.verdict import Completed
from graticule_analysis.checks.deadlock.waits import Wait, knot_among
from graticule_analysis.checks.deadlock.wiring import End, Link, wiring_of
from graticule_analysis.solver import discharge
from graticule_analysis.systems.flatten import network
from tests.analysis.test_deadlock import KERNELS, checked, diamond
from tests.analysis.test_deadlock_data import EITHER_ORDER
from tests.support import Source


def first_verdict(text):
    source = Source(KERNELS + text)
    ((_, found),) = decide(source.db, wiring_of(network(source.db, source.declaration("top")))[0])
    return source.db, found


def holds(db, claim):
    return discharge(db, claim.obligation).status is claim.status


def shallower(wires):
    return tuple(wire._replace(depth=max(0, wire.depth - 1)) for wire in wires)


@pytest.mark.parametrize("rate", [3, 60, 65_536])
def test_a_run_certifies_only_the_depths_and_schedules_that_allow_it(rate):
    db, found = first_verdict(diamond(f"gather(p, q, {rate})", skip=f" depth {rate - 1}"))
    (run,) = found.grounds
    assert holds(db, freedom(run))
    assert len(run.outcome.log) < 400
    tight = replace(run.model, wires=shallower(run.model.wires))
    assert not holds(db, freedom(replace(run, model=tight)))
    *others, merge = run.model.schedules
    backwards = replace(merge, cycle=merge.cycle[::-1], prefix=merge.cycle[:1] * 2)
    reordered = replace(run.model, schedules=(*others, backwards))
    assert not holds(db, freedom(replace(run, model=reordered)))
    assert holds(db, no_knot_anywhere(run.model))
    assert not holds(db, no_knot_anywhere(tight))


def test_a_repetition_that_goes_too_far_is_refused():
    db, found = first_verdict(diamond("gather(p, q, 5000)", skip=" depth 4999"))
    (run,) = found.grounds
    log = list(run.outcome.log)
    at = next(at for at, entry in enumerate(log) if isinstance(entry, Repetition))
    log[at] = log[at]._replace(times=2 * log[at].times)
    assert not holds(db, freedom(replace(run, outcome=replace(run.outcome, log=tuple(log)))))


@pytest.mark.parametrize(
    "text",
    [
        diamond("gather(p, q, 3)"),
        diamond("gather(p, q, 900)", skip=" depth 898"),
        "system top(out y: int) { chan c: int; node a = some(c, 90); node b = first(c, y, 80); }",
    ],
)
def test_a_run_that_ends_in_a_knot_certifies_nothing(text):
    db, stuck = first_verdict(text)
    assert not holds(db, freedom(Completed(stuck.part.model, stuck.outcome)))


def test_a_run_that_is_cut_short_certifies_nothing():
    db, found = first_verdict(diamond("gather(p, q, 900)", skip=" depth 899"))
    model = found.grounds[0].model
    outcome = Execution(model, 40, lambda: None).outcome(balance(model))
    assert not holds(db, freedom(Completed(model, outcome)))


def test_an_invariant_needs_every_state_and_the_right_depths():
    db, found = first_verdict(EITHER_ORDER.format(depth=1))
    (explored,) = found.grounds
    assert discharge(db, escaping(explored)).status == "unsat"
    for at in range(len(explored.states)):
        fewer = explored.states[:at] + explored.states[at + 1 :]
        assert discharge(db, escaping(replace(explored, states=fewer))).status == "sat"
    tight = replace(explored, wires=shallower(explored.wires))
    assert discharge(db, escaping(tight)).status == "sat"


def test_rates_with_no_common_factor_need_no_run():
    _, report = checked("""
    kernel burst(in x: int, out y: int, k: int) {
        for _i in 0..k { send(y, 0); }
        loop { for _i in 0..k { send(y, 0); } for _i in 0..k { let _v = recv(x); } }
    }
    system top() {
        chan there: int depth 200000; chan back: int depth 200000;
        node a = burst(back, there, 65536); node b = gather(there, back, 65535);
    }""")
    assert report.verdict == "free"
    assert report.findings.proofs[-1].claim.startswith("no positions")


def test_a_schedule_repeats_for_no_longer_than_its_events_do():
    random = Random(0)

    def runs():
        motif = [
            Run(random.randrange(3), random.randint(1, 3)) for _ in range(random.randint(1, 3))
        ]
        return motif * random.randint(0, 4) + motif[:1]

    for _ in range(200):
        schedule = Schedule.of(runs(), runs() + runs(), Tail.REPEATS)
        ports = [port for port, _ in zip(schedule.ports(), range(500), strict=False)]
        for position in range(60):
            assert schedule.locate(position)[1] == ports[position]
            stride = random.randint(1, 12)
            count = min(schedule.repeats_for(position, stride), 300)
            assert ports[position:][:count] == ports[position + stride :][:count]


def test_the_shortest_of_several_cycles_is_the_one_shown():
    arcs = [(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (4, 5), (5, 6), (6, 4), (6, 7), (7, 8), (8, 7)]
    waits = [Wait(Link(n, End(a, 0), End(b, 1)), True) for n, (a, b) in enumerate(arcs)]
    assert [wait.blocked.process for wait in knot_among(waits)] == [7, 8]
