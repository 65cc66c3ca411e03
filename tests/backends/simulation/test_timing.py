"""Times and energies of small systems, each worked out from the manual, as the comments show."""

import pytest

from tests.backends.simulation.bench import simulated

SETTINGS = {
    "topology": "grid(3, 1)",
    "op_time": "1[ns]",
    "op_energy": "1[pJ]",
    "port_time": "2[ns]",
    "port_energy": "3[pJ]",
    "link_latency": "5[ns]",
    "link_energy": "7[pJ]",
    "running_power": "1[mW]",
    "blocked_power": "100[uW]",
    "asleep_power": "10[uW]",
    "sleep_after": "1[s]",
}


def chip(**changes):
    settings = " ".join(f"{name} = {value};" for name, value in {**SETTINGS, **changes}.items())
    return f"chip board {{ {settings} }}"


def ns(figure):
    return pytest.approx(figure * 1e-9, rel=1e-9, abs=0)


def pj(figure):
    return pytest.approx(figure * 1e-12, rel=1e-9, abs=0)


def two_hops(depth=0):
    return f"""system s(in x: int, out y: int) on board {{
        chan c: int depth {depth};
        node a = forward(x, c); node b = forward(c, y);
        pin a at (0, 0); pin b at (2, 0);
    }}"""


def test_a_rendezvous_across_two_links():
    # a reads at 2 and sends at 4; b takes it at 14 and sends at 16; a hears so at 24, and repeats.
    # After the third, at 72, it spends 2 more on a `recv` that never completes.
    done = simulated(chip() + two_hops(), {"x": [7, 8, 9]})
    report = done.report
    assert (done.output, done.failures, report["ending"]) == ({"y": [7, 8, 9]}, (), "quiet")
    assert (report["time_seconds"], report["events"]) == (ns(74), 12)
    assert report["ports"]["y"] == {
        "values": 3,
        "first_seconds": ns(16),
        "last_seconds": ns(64),
        "throughput_per_second": pytest.approx(1e9 / 24),
        "latency_seconds": dict.fromkeys(("first", "min", "mean", "max"), ns(14)),
    }
    # Each kernel makes 7 port operations, so runs for 14 and is blocked for 60. One tile is empty.
    assert report["energy_joules"] == {
        "total": pj(124.74),
        "operations": pj(14 * 3),
        "links": pj(6 * 7),
        "running": pj(28),
        "blocked": pj(12),
        "asleep": pj(0.74),
        "transitions": 0,
    }
    assert report["mean_power_watts"] == pytest.approx(124.74e-3 / 74)
    assert report["activity_volume_seconds"] == {"total": ns(58), "tiles": ns(28), "links": ns(30)}
    assert report["utilisation"] == pytest.approx(14 / 74)
    assert report["saturation"] == pytest.approx(15 / 74)
    # a idles three times for 20; b for 12, 20 and 20, and at the end for 8.
    assert report["dormancy"] == {
        "asleep": pytest.approx(1 / 3),
        "empty_tiles": 1,
        "idle_spells": [{"from_seconds": 1e-9, "count": 1}, {"from_seconds": 1e-8, "count": 6}],
    }


@pytest.mark.parametrize(("depth", "period"), [(0, 24), (1, 20), (2, 10), (4, 5), (8, 5)])
def test_depth_hides_the_round_trip_until_the_link_is_full(depth, period):
    # A place in the buffer comes free 20 after it was filled, and a link takes a value every 5.
    report = simulated(chip() + two_hops(depth), {"x": [0] * 41}).report
    assert report["ports"]["y"]["throughput_per_second"] == pytest.approx(1e9 / period)


def test_without_a_grid_there_are_no_links():
    # The second value is read at 6, taken at 8 when b is back at its `recv`, and leaves at 10.
    text = chip(topology="shared()", family="cpu") + two_hops().split("pin")[0] + "}"
    report = simulated(text, {"x": [1, 2]}).report
    assert (report["placed"], report["links"], report["energy_joules"]["links"]) == (False, [], 0)
    assert (report["ports"]["y"]["first_seconds"], report["time_seconds"]) == (ns(6), ns(12))


def test_two_routes_contend_for_a_link():
    # 16 bytes hold a link for 8, and arrive after 13. On the shared link, b's values go at 2 and,
    # having waited 6, at 10; a's reaches it at 15 and waits 3, so arrives at 31.
    text = """
    kernel make(out y: [int; 4], n: int) { for i in 0..n { send(y, [1, 2, 3, 4]); } }
    kernel head(in x: [int; 4], out y: int) { loop { send(y, recv(x)[0]); } }
    system s(out y: int, out z: int) on board {
        chan p: [int; 4] depth 2; chan q: [int; 4] depth 2;
        node a = make(p, 1); node b = make(q, 2); node c = head(p, y); node d = head(q, z);
        pin a at (0, 0); pin b at (1, 0); pin c at (2, 0); pin d at (3, 0);
    }"""
    board = chip(topology="grid(4, 1)", link_bandwidth="16[Gbit/s]", memory_time="0")
    report = simulated(board + text).report
    y, z = report["ports"].values()
    assert (y["first_seconds"], z["first_seconds"], z["last_seconds"]) == (ns(33), ns(30), ns(38))
    assert y["latency_seconds"] is None
    (shared,) = (link for link in report["links"] if link["channels"] == ["p", "q"])
    assert (shared["from"], shared["to"], shared["values"]) == ([1, 0], [2, 0], 3)
    assert shared["queued_seconds"] == ns(9)
    assert shared["saturation"] == report["saturation"] == pytest.approx(24 / 40)


def test_kernels_on_one_tile_take_turns():
    # Stretches of 2 alternate: recv, recv, send, send, twice over, and then a last recv each.
    text = """system s(in x[2]: int, out y[2]: int) on board {
        node w[i in 0..2] = forward(x[i], y[i]);
    }"""
    report = simulated(chip(topology="grid(1, 1)", slots=2) + text, {"x": [[1, 2], [3, 4]]}).report
    times = [(port["first_seconds"], port["last_seconds"]) for port in report["ports"].values()]
    assert times == [(ns(6), ns(14)), (ns(8), ns(16))]
    assert (report["time_seconds"], report["utilisation"]) == (ns(20), 1)
    assert [node["queued_seconds"] for node in report["nodes"].values()] == [ns(8), ns(10)]


SLEEPY = {"wake_time": "3[ns]", "wake_energy": "11[pJ]", "sleep_energy": "5[pJ]"}


def test_a_tile_sleeps_and_is_slow_to_wake():
    # b idles from 2, sleeps from 12 to 14, wakes until 17, sends at 19 and idles from 21.
    # a idles from 4, sleeps from 14 to 24, wakes until 27 and runs until 29.
    report = simulated(chip(sleep_after="10[ns]", **SLEEPY) + two_hops(), {"x": [1]}).report
    assert (report["ports"]["y"]["first_seconds"], report["time_seconds"]) == (ns(19), ns(29))
    states = [
        [tile[f"{state}_seconds"] for state in ("running", "waking", "blocked", "asleep")]
        for tile in report["tiles"]
    ]
    assert states == [[ns(6), ns(3), ns(10), ns(10)], [ns(6), ns(3), ns(18), ns(2)]]
    energy = report["energy_joules"]
    assert (energy["transitions"], energy["running"]) == (pj(32), pj(18))
    assert (energy["blocked"], energy["asleep"]) == (pj(2.8), pj(0.41))
    assert report["dormancy"]["asleep"] == pytest.approx(41 / 87)


def test_a_tile_that_is_wanted_just_in_time_stays_awake():
    report = simulated(chip(sleep_after="12[ns]", **SLEEPY) + two_hops(), {"x": [1]}).report
    assert [tile["wakes"] for tile in report["tiles"]] == [1, 0]
    assert report["ports"]["y"]["first_seconds"] == ns(16)


def test_a_broadcast_crosses_each_link_once_and_waits_for_the_farthest():
    # Sent at 2, taken at 7 and 12; a hears of the second at 22, and sends again at 24.
    text = """system s(out y: int, out z: int) on board {
        chan c: int broadcast;
        node a = upto(c, 2); node b = forward(c, y); node d = forward(c, z);
        pin a at (0, 0); pin b at (1, 0); pin d at (2, 0);
    }"""
    report = simulated(chip() + text).report
    times = [(port["first_seconds"], port["last_seconds"]) for port in report["ports"].values()]
    assert times == [(ns(9), ns(31)), (ns(14), ns(36))]
    assert report["energy_joules"]["links"] == pj(4 * 7)
    assert all(node["has_ended"] for node in report["nodes"].values())


@pytest.mark.parametrize(("value", "time", "energy"), [(-1, 1 + 2, 1 + 3), (4, 1 + 312, 1 + 5043)])
def test_only_the_operations_that_run_are_paid_for(value, time, energy):
    # A comparison, then on one side three rounds of a multiplication, a root and an addition, and
    # the `send`. The other side is a `send` alone.
    text = """
    kernel k(in x: real, out y: real) {
        loop {
            var v = recv(x);
            if v < 0 { send(y, v); } else { for _i in 0..3 { v = sqrt(v * 7) + 1; } send(y, v); }
        }
    }
    system s(in x: real, out y: real) on board { node a = k(x, y); }"""
    board = chip(
        mul_time="2.5[ns]", math_time="100[ns]", mul_energy="79[pJ]", math_energy="1.6[nJ]"
    )
    report = simulated(board + text, {"x": [value]}).report
    assert report["ports"]["y"]["latency_seconds"]["first"] == ns(time + 0.5 * (value > 0))
    assert report["energy_joules"]["operations"] == pj(energy + 2 * 3)


def test_latency_is_from_the_newest_input_that_an_output_needs():
    # Reads complete at 2, 4 and 7, the third after an addition; one more, and the `send`, is 10.
    text = """
    kernel three(in x: int, out y: int) { loop { send(y, recv(x) + recv(x) + recv(x)); } }
    system s(in x: int, out y: int) on board { node a = three(x, y); }"""
    port = simulated(chip() + text, {"x": [1, 2, 3]}).report["ports"]["y"]
    assert (port["first_seconds"], port["latency_seconds"]["max"]) == (ns(10), ns(3))


def test_four_kernels_from_corner_to_corner_have_a_volume_of_eight():
    text = """
    kernel step(in x: int, out y: int) { loop { send(y, recv(x) + 1); } }
    system s(in x: int, out y: int) on board {
        chan c[3]: int;
        node a = step(x, c[0]); node b = step(c[0], c[1]);
        node d = step(c[1], c[2]); node e = step(c[2], y);
        pin a at (0, 0); pin e at (2, 2);
    }"""
    board = chip(topology="grid(3, 3)", port_time="0", link_latency="1[ns]")
    report = simulated(board + text, {"x": [0]}).report
    assert report["activity_volume_seconds"] == {"total": ns(8), "tiles": ns(4), "links": ns(4)}
    assert report["dormancy"]["empty_tiles"] == 5


def test_a_barrier_holds_the_faster_member_back():
    text = """
    kernel slow(in x: real, out y: real) { loop { send(y, sin(recv(x))); } }
    system s(in x: int, in u: real, out y: int, out v: real) {
        node a = forward(x, y); node b = slow(u, v); BARRIER
    }"""
    data = {"x": [0] * 50, "u": [0] * 50}
    free, held = (
        [port["throughput_per_second"] for port in done.report["ports"].values()]
        for done in (simulated(text.replace("BARRIER", it), data) for it in ("", "barrier a, b;"))
    )
    assert free == [pytest.approx(1e9 / 2), pytest.approx(1e9 / 22)]
    assert held[0] == pytest.approx(held[1], rel=0.02)
    assert held[1] < free[1]


def test_take_lets_what_is_under_way_finish():
    # y has its one value at 2. By then b has sent too, and its value arrives at 12.
    text = """
    kernel drop(in x: int) { loop { let _v = recv(x); } }
    system s(out y: int) on board {
        chan c: int;
        node b = count(c); node d = drop(c); node a = count(y);
        pin b at (0, 0); pin a at (1, 0); pin d at (2, 0);
    }"""
    report = simulated(chip() + text, take=1).report
    assert (report["ending"], report["time_seconds"]) == ("take", ns(12))
    assert report["energy_joules"]["links"] == pj(14)


def test_a_chip_on_which_nothing_takes_time():
    board = chip(op_time="0", port_time="0", link_latency="0")
    done = simulated(board + two_hops(), {"x": list(range(200))})
    assert (done.output["y"], done.report["time_seconds"]) == (list(range(200)), 0)
    assert done.report["energy_joules"]["total"] == pj(802 * 3 + 400 * 7)
    assert done.report["mean_power_watts"] is done.report["ports"]["y"]["throughput_per_second"]


def test_the_report_names_the_assumed_figures_that_mattered():
    assumed = simulated(chip() + two_hops(), {"x": [1]}).report["assumed"]
    assert assumed == {"link_bandwidth": None, "sleep_energy": 0, "wake_time": 0, "wake_energy": 0}
    assumed = simulated(chip() + two_hops(), {"x": [1]}, target="reference").report["assumed"]
    assert (assumed["port_time"], "link_latency" in assumed, "mul_time" in assumed) == (1e-9, 0, 0)
