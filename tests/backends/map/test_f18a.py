"""The map of a GA144 against a run that nothing watched."""

import pytest

from graticule_backends import pipeline
from graticule_backends.ga144.backend import image_of
from graticule_backends.ga144.running import PACE, Run
from graticule_backends.map import f18a_probes
from graticule_backends.running.scheduler import Allowance
from tests.backends.map.scenes import FORWARD, by_bin, causes, run_of
from tests.support import Source

PAIR = """
kernel pass(in x: int in 0..1024, out y: int in 0..1024) { loop { send(y, recv(x)); } }
kernel bump(in x: int in 0..1024, out y: int) { loop { send(y, recv(x) + 1000); } }
system s(in x: int in 0..1024, out y: int) on ga144 {
    chan c: int in 0..1024 depth 1;
    node a = pass(x, c); node b = bump(c, y);
}"""
VALUES = [321, 654, 987]


@pytest.fixture(scope="module")
def pair():
    return Source(PAIR)


@pytest.fixture(scope="module")
def run(pair):
    return run_of(pair, {"x": VALUES})


def test_figures_are_the_simulators(pair, run):
    job = pipeline.prepare(pair.db, pair.declaration("s"), pipeline.Options("ga144"))[1]
    seats = Run(image_of(job), {0: [(x,) for x in VALUES]}, Allowance(None, PACE)).machine.seats
    seconds = max(seat.now for seat in seats.values()) / 1e12
    assert run.summary.seconds == seconds
    for kernel, machine in zip(run.kernels, run.machines, strict=True):
        node = seats[machine.node % 100, machine.node // 100].node
        assert kernel.runningShare * seconds * 1e12 == pytest.approx(node.running_ps)
        assert kernel.energyJoules * 1e12 == pytest.approx(node.running_ps * 7 / 1500)
        assert machine.instructions == node.instructions
    assert by_bin(run, "heat")[-1].sum() / run.summary.energyJoules == pytest.approx(1)
    assert sum(vars(run.braid.criticalPath.seconds).values()) / seconds == pytest.approx(1)
    assert run.chip.tiles.asleepShare.mean() == pytest.approx(run.summary.dormancy)
    assert set(run.traffic.values) == {each.values for each in run.channels} == {3}
    assert {each.role for each in run.kernels} == {"kernel", "relay", "input", "output"}


def test_every_word_is_taken_from_a_neighbour_after_it_is_offered(run):
    events, tiles = run.braid.events, run.chip.tiles
    for event in (events.isSend == 0).nonzero()[0]:
        sent = events.sentBy[event]
        assert events.time[event] == max(events.issued[event], events.time[sent])
        assert sent in causes(events, event) and max(causes(events, event)) < event
        a, b = (run.kernels[events.kernel[each]].tile for each in (event, sent))
        assert abs(tiles.x[a] - tiles.x[b]) + abs(tiles.y[a] - tiles.y[b]) == 1


def test_the_stacks_hold_the_values(run):
    machine = run.machines[1]
    assert set(machine.data) >= {each + 1000 for each in VALUES}
    assert "1000" in [each.text for each in machine.listing]
    assert (machine.time[0], machine.address[0], set(machine.data[:10])) == (0, 0, {machine.unset})


def test_steps_that_are_cut_say_so(pair, run, monkeypatch):
    monkeypatch.setattr(f18a_probes, "_MOST_STEPS", 20 * len(run.kernels))
    cut = run_of(pair, {"x": VALUES})
    assert (cut.summary, cut.aggregated[-1].part) == (run.summary, "machines")
    pin = next(n for n, each in enumerate(run.kernels) if each.role == "input")
    assert (cut.machines[pin].steps, cut.machines[pin].until) == (20, run.machines[pin].time[20])


def test_a_deadlock_is_a_cycle_of_nodes():
    ring = """system s() on ga144 {
        chan p: int<8>; chan q: int<8>; node a = forward(p, q); node b = forward(q, p);
    }"""
    run = run_of(Source(FORWARD.replace("int", "int<8>") + ring))
    waits = run.braid.deadlock
    assert [x.waitsFor for x in waits] == [x.kernel for x in (*waits[1:], waits[0])]
    assert {x.kernel for x in waits} >= {0, 1}
