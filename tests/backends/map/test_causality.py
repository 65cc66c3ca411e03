"""Cones and critical paths of small systems, each worked out from the manual's rules."""

import numpy as np
import pytest

from graticule_backends.map import braid
from tests.backends.map.scenes import causes, past, run_of

CHIP = "chip board { topology = grid(3, 1); port_time = 2[ns]; link_latency = 5[ns]; slots = 2; }"


def two_hops(depth=0, far=2):
    return f"""{CHIP} system s(in x: int, out y: int) on board {{
        chan c: int depth {depth};
        node a = forward(x, c); node b = forward(c, y);
        pin a at (0, 0); pin b at ({far}, 0);
    }}"""


def names(run):
    """`a!c1` is `a` sending the second value of `c`."""
    events = run.braid.events
    return [
        f"{run.kernels[kernel].name}{'?!'[is_send]}{run.channels[channel].name}{index}"
        for kernel, is_send, channel, index in zip(
            events.kernel, events.isSend, events.channel, events.index, strict=True
        )
    ]


def cone(run, name):
    known = names(run)
    return {known[each] for each in past(run.braid.events, known.index(name))}


def nanoseconds(run):
    return {kind: round(x * 1e9, 6) for kind, x in vars(run.braid.criticalPath.seconds).items()}


def test_a_rendezvous():
    # a sends at 4 and b takes it at 14; a hears so at 24, and repeats. It stops at 50, after 2 on
    # a `recv` that never completes. What b does with a value delays nothing.
    run = run_of(two_hops(), {"x": [7, 8]})
    assert nanoseconds(run) == {"computing": 10, "travelling": 20, "acknowledging": 20, "queued": 0}
    critical = np.array(names(run))[run.braid.events.isCritical == 1]
    assert critical.tolist() == ["a?x0", "a!c0", "b?c0", "a?x1", "a!c1", "b?c1"]
    path = run.braid.criticalPath
    assert path.kernel.tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 0, 0]
    assert path.time * 1e9 == pytest.approx([0, 4, 14, 14, 24, 28, 38, 38, 48, 50])
    assert cone(run, "a?x1") == {"a?x0", "a!c0", "b?c0"}
    assert cone(run, "b?c1") == {"a?x0", "a!c0", "b?c0", "b!y0", "a?x1", "a!c1"}


def test_a_buffer_delays_what_the_writer_learns():
    # a sends at 4 and 8. The third waits until 24 to hear of the first, and arrives at 34; b sends
    # it on at 36, and stops at 38.
    run = run_of(two_hops(depth=2), {"x": [7, 8, 9]})
    assert cone(run, "a!c1") == {"a?x0", "a!c0", "a?x1"}
    assert cone(run, "a!c2") == {"a?x0", "a!c0", "a?x1", "a!c1", "a?x2", "b?c0"}
    assert nanoseconds(run) == {"computing": 8, "travelling": 20, "acknowledging": 10, "queued": 0}


def test_waiting_for_a_shared_tile():
    # Both ask for the tile at 0. a has it until 2 and b until 4, so a sends at 6. Then a, which is
    # due first, or b runs until 8, and the other until 10; b stops at 12.
    run = run_of(two_hops(far=0), {"x": [7]})
    spent = nanoseconds(run)
    assert (spent["computing"], spent["queued"], run.summary.seconds) == (8, 4, 12e-9)


def test_a_broadcast_waits_for_its_slowest_reader():
    text = f"""{CHIP} system s(in x: int, out y[2]: int) on board {{
        chan c: int broadcast;
        node a = forward(x, c); node near = forward(c, y[0]); node far = forward(c, y[1]);
        pin a at (0, 0); pin near at (1, 0); pin far at (2, 0);
    }}"""
    run = run_of(text, {"x": [7, 8]})
    assert cone(run, "a?x1") == {"a?x0", "a!c0", "near?c0", "far?c0"}
    assert {run.kernels[each].name for each in run.braid.criticalPath.kernel} == {"a", "far"}


def test_a_run_that_ends_with_a_value_on_its_way():
    # The only value leaves at 2 and arrives at 12, where nothing takes it.
    text = f"""{CHIP}
    kernel once(out y: int) {{ send(y, 1); }}
    kernel late(in first: int, in x: int) {{ let _a = recv(first); let _b = recv(x); }}
    system s(in x: int) on board {{
        chan c: int depth 1; node a = once(c); node b = late(x, c);
        pin a at (0, 0); pin b at (2, 0);
    }}"""
    spent = nanoseconds(run_of(text, {"x": []}))
    assert spent == {"computing": 2, "travelling": 10, "acknowledging": 0, "queued": 0}


def test_a_long_run_shows_its_start_and_says_so(monkeypatch):
    whole = run_of(two_hops(), {"x": [*range(20)]})
    monkeypatch.setattr(braid, "MOST_EVENTS", 10)
    cut = run_of(two_hops(), {"x": [*range(20)]})
    assert (names(cut), cut.summary.events) == (names(whole)[:10], 80)
    assert cut.braid.criticalPath.seconds == whole.braid.criticalPath.seconds
    assert [x.part for x in whole.aggregated] == ["timeline"]
    assert "Of 80 events, the 10 at the start" in cut.aggregated[-1].text


def test_a_late_deadlock_shows_what_led_to_it(monkeypatch):
    text = """kernel ask(out q: int, in a: int) {
        for i in 0..9 { send(q, i); let _a = recv(a); }
        let _b = recv(a);
    }
    system s() { chan q: int; chan a: int; node client = ask(q, a); node echo = forward(q, a); }"""
    whole = run_of(text)
    monkeypatch.setattr(braid, "MOST_EVENTS", 10)
    cut = run_of(text)
    assert names(cut) == names(whole)[26:]
    for event in range(10):
        inside = [each - 26 for each in causes(whole.braid.events, event + 26) if each >= 26]
        assert causes(cut.braid.events, event) == inside
    waits = {(x.kernel, x.operation, x.channel, x.waitsFor) for x in cut.braid.deadlock}
    assert waits == {(0, "recv", 1, 1), (1, "recv", 0, 0)}
    assert cut.braid.to == cut.summary.seconds
