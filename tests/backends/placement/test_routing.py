"""Routes on any fabric, the routed network, and the report."""

from itertools import combinations
from random import Random

import networkx
import pytest

from graticule_analysis.checks.deadlock import wiring_verdict
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_backends.mesh import place_system
from graticule_backends.mesh.relays import with_relays
from graticule_backends.placement.search import Lattice
from graticule_backends.placement.trees import branches
from tests.backends.placement.boards import built, line, places, source_of, subject, term


def bundle(count, clauses=""):
    """Channels side by side between two tiles of the top row."""
    return f"""
    kernel spread(in x: int, out ys[{count}]: int) {{
        loop {{ let v = recv(x); for i in 0..{count} {{ send(ys[i], v); }} }}
    }}
    kernel gather(in xs[{count}]: int, out y: int) {{
        loop {{ send(y, sum([recv(xs[i]) for i in 0..{count}])); }}
    }}
    system top(in x: int, out y: int) on board {{
        chan c[{count}]: int depth 2;
        node a = spread(x, c); node b = gather(c, y);
        pin a at (1, 0); pin b at (2, 0); {clauses}
    }}"""


def lengths(report):
    return sorted(map(len, report["routes"].values()))


def test_channels_go_round_a_link_with_too_few_lanes():
    assert lengths(built("topology = grid(4, 3);", bundle(3))) == [1, 1, 1]
    report = built("topology = grid(4, 3); link_lanes = 1;", bundle(3))
    # The third leaves by the left, and must go round the second.
    assert (lengths(report), report["optimal"]) == ([1, 3, 9], True)
    assert report["admissibility"]["margin"] == 0
    assert report["routed_deadlock"] == {"verdict": "free", "relays": 10}


def test_channels_share_a_link_only_as_far_as_its_bandwidth_goes():
    board = "topology = grid(4, 3); link_bandwidth = 10[MB/s];"
    report = built(board, bundle(3, "require throughput >= 1[MHz];"))
    assert lengths(report) == [1, 1, 3]
    assert report["admissibility"]["limits"]["bandwidth"]["margin"] == pytest.approx(0.2)


def test_a_bus_has_its_lanes_in_all():
    links = "wire(among = all, kind = bus, lanes = 2), dear(step = (1, 0), energy = 9[pJ])"
    report = built(f"topology = array(4, 1); links = [{links}];", bundle(3))
    assert sorted(report["route_links"].values()) == [["dear"], ["wire"], ["wire"]]


def test_one_way_links_are_followed_the_long_way_round():
    board = "topology = torus(4, 1); link_one_way = true;"
    forward = built(board, line("ab", "pin a at (0, 0); pin b at (1, 0);"))
    backward = built(board, line("ab", "pin a at (1, 0); pin b at (0, 0);"))
    assert (forward["hops"], backward["hops"], backward["relays"]) == (1, 3, [[2, 0], [3, 0]])


def test_a_route_avoids_dead_nodes():
    report = built("topology = carpet(1);", line("ab", "pin a at (0, 1); pin b at (2, 1);"))
    assert (report["hops"], report["optimal"]) == (4, True)


def test_a_route_wraps_round_a_torus():
    report = built("topology = torus(200, 5);", line("ab", "pin a at (1, 0); pin b at (198, 4);"))
    assert (report["hops"], report["optimal"]) == (4, True)


def test_far_pins_on_a_vast_grid():
    report = built("topology = grid(900, 900);", line("abc", "pin a at (0, 5); pin c at (300, 9);"))
    assert (report["hops"], report["optimal"]) == (304, True)


@pytest.mark.parametrize("topology", ["islands(grid(3, 3), 2, 2)", "gasket(3)", "dragon(5)"])
def test_a_pipeline_fits_along_a_fractal(topology):
    report = built(f"topology = {topology};", line("abcdefgh"))
    assert (report["hops"], report["optimal"]) == (7, True)


def test_a_broadcast_takes_the_shortest_tree():
    grid, lattice, random = networkx.grid_2d_graph(3, 4), Lattice(4, 3), Random(0)
    for size in (3, 4, 5, 6) * 5:
        ends = random.sample(sorted(grid), size)
        others = [each for each in grid if each not in ends]
        least = next(
            size + count - 1
            for count in range(len(others) + 1)
            for extra in combinations(others, count)
            if networkx.is_connected(grid.subgraph([*ends, *extra]))
        )
        paths = branches(lattice, [4 * row + column for row, column in ends])
        assert sum(lattice.between(*path) for path in paths) == least


@pytest.mark.parametrize(("depth", "verdict"), [(0, "deadlock"), (9, "free")])
def test_the_routed_network_is_what_is_checked(depth, verdict):
    """One reader of a broadcast gathers nine values before the other may take its first."""
    system = f"""
    kernel batch(in x: int, out y: int) {{
        loop {{ let all = sum([recv(x) for _i in 0..9]); for _i in 0..9 {{ send(y, all); }} }}
    }}
    system top(in x: int, out y: int) on board {{
        chan all: int depth {depth} broadcast; chan late: int;
        node a = echo(x, all); node b = batch(all, late); node c = add(late, all, y);
        pin a at (0, 0); pin b at (1, 0); pin c at (3, 0);
    }}"""
    source = source_of("topology = grid(4, 1);", system)
    db, flat, board = subject(source, has_errors=not depth)
    plan, wiring = place_system(db, flat, board).plan, wiring_of(flat)[0]
    routed = with_relays(db, wiring, plan.tiles, plan.routes)
    assert (len(routed.kernels), routed.wires[-1].depth) == (3 + 2 + bool(depth), 1)
    assert wiring_verdict(db, routed) == verdict


def test_the_schedule_sleeps_a_tile_that_has_time_to():
    board = (
        "topology = grid(3, 1); mul_time = 500[ns]; sleep_after = 20[ns]; link_latency = 5[ns]; "
        "classes = [restless((2, 0), power_states = [running])];"
    )
    system = line("abc", "pin a at (0, 0); pin b at (1, 0);").replace("b = echo", "b = square")
    report = built(board, system)
    keys = ("period_seconds", "wake_seconds", "busy_seconds", "sleep_seconds", "idle")
    assert [tuple(tile[key] for key in keys) for tile in report["schedule"]] == [
        (502e-9, 0, 2e-9, 22e-9, "asleep"),
        (502e-9, 7e-9, 502e-9, None, "never"),
        (502e-9, 514e-9, 2e-9, None, "polling"),
    ]
    assert term(report, "critical_path") == 516e-9
    assert term(report, "synchronisation_waste") == 500e-9 + 2 * 10e-9


@pytest.mark.slow
def test_congestion_is_negotiated_where_one_lane_must_do():
    """A butterfly of 28 kernels, whose channels must cross without sharing a link."""
    system = """
    kernel pair(in a: int, in b: int, out c: int, out d: int) {
        loop { let (u, v) = (recv(a), recv(b)); send(c, u + v); send(d, u - v); }
    }
    system top(in x[8]: int, out y[8]: int) on board {
        chan c[4][8]: int depth 2;
        node a[i in 0..8] = echo(x[i], c[0][i]); node z[i in 0..8] = echo(c[3][i], y[i]);
        node n[r in 0..3][i in 0..4] =
            pair(c[r][i], c[r][i + 4], c[r + 1][2 * i], c[r + 1][2 * i + 1]);
    }"""
    report = built("topology = grid(9, 9); link_lanes = 1;", system)
    taken = [(*start, *end) for route in report["routes"].values() for start, end in route]
    assert len(set(taken)) == len(taken) > len(report["routes"]) == 32


def test_groups_move_together_to_where_they_are_wanted():
    clauses = "colocate b, c, d in column; pin a at (6, 6);"
    report = built("topology = grid(8, 8);", line("abcd", clauses))
    assert (report["hops"], report["optimal"]) == (3, True)
    assert len({places(report)[name][0] for name in "bcd"}) == 1
