"""The checker, given a sound plan and then the same plan with one thing wrong."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import pytest

from graticule_analysis.checks.colocation.needs import Needs
from graticule_backends.mesh.validation import Demands, audit
from graticule_language.chips.fabric import LinkClass
from graticule_language.policies import Policy
from tests.backends.placement.boards import line, source_of, subject

BOARD = """
topology = grid(4, 2); memory = 100[B]; link_lanes = 1; link_bandwidth = 50[B/s];
dead = [(3, 1)]; boundary = row == 0;
classes = [plain((2, 1), operations = [op]), deaf((1, 1), fan_in = 0), mute((0, 1), fan_out = 0)];
links = [skip(pairs = [((2, 0), (0, 0))], one_way = true), wire(among = row == 1, kind = bus)];
"""
SOUND = {
    "tiles": [(0, 0), (1, 0), (2, 0)],
    "to_b": [(0, 0), (1, 0)],
    "to_c": [(1, 0), (2, 0)],
    "sizes": [0, 75, 0],
    "rate": 20,
}


class Hop(NamedTuple):
    start: tuple
    end: tuple
    link_class: LinkClass


@pytest.fixture(scope="module")
def check():
    clauses = "pin a at (0, 0); colocate a, c in block(3, 2);"
    _, system, board = subject(source_of(BOARD, line("abc", clauses)))
    classes = {each.name: each for each in board.fabric.link_classes}
    needs = [Needs(boundary=True), Needs(frozenset({"mul"})), Needs()]

    def checked(**changes):
        """A path is tiles, with the name of a class before the end of a hop that is not `local`."""
        plan, routes = {**SOUND, **changes}, {}
        for index, channel in enumerate(system.channels):
            path = plan.get(channel.name, [])
            stops = [(at, before) for before, at in pairwise([0, *path]) if at not in classes]
            routes[index] = [
                Hop(start, end, classes.get(name, classes["local"]))
                for (start, _), (end, name) in pairwise(stops)
            ]
        rates = dict.fromkeys(routes, Fraction(plan["rate"]))
        demands = Demands(plan["sizes"], needs, rates, plan.get("positions", {}), [1, 0.1, 1])
        policy = replace(Policy(system.place), **plan.get("policy", {}))
        return audit(system, board, policy, demands, plan["tiles"], routes)

    return checked


def test_a_sound_plan_has_margins(check):
    violations, margins = check(
        policy={"locality": 2, "thermal_separation": 2, "thermal_budget": 2}
    )
    assert violations == []
    shares = {kind: each.share for kind, each in margins.items()}
    assert shares == {"memory": 0.25, "lanes": 0, "bandwidth": 0.6, "locality": 0.5}


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"tiles": [(0, 0), (1, 0), (4, 0)]}, "`c` is off the chip"),
        ({"tiles": [(0, 0), (1, 0), (3, 1)]}, "`c` is off the chip"),
        ({"tiles": [(0, 0), (2, 1), (2, 0)]}, "`b` is on a node without mul"),
        ({"tiles": [(0, 1), (1, 0), (2, 0)]}, "`a` is on a node without boundary"),
        ({"tiles": [(0, 0), (1, 0), (1, 0)], "to_c": []}, "too few slots"),
        ({"tiles": [(3, 0), (1, 0), (2, 0)]}, "`a` is not where it is pinned"),
        ({"tiles": [(0, 0), (1, 0), (3, 0)]}, "the group of `a` is apart"),
        ({"tiles": [(0, 0), (1, 1), (2, 0)]}, "(1, 1) needs 1 of `fan_in`"),
        ({"tiles": [(0, 0), (0, 1), (2, 0)]}, "(0, 1) needs 1 of `fan_out`"),
        ({"sizes": [0, 101, 0]}, "needs 101 of `memory`"),
        ({"to_c": []}, "`to_c` misses a reader"),
        ({"to_c": [(1, 0), (2, 1), (2, 0)]}, "a link that the chip does not have"),
        ({"to_c": [(1, 0), "wire", (2, 0)]}, "a link that the chip does not have"),
        ({"to_c": [(1, 0), (0, 0), "skip", (2, 0)]}, "a link that the chip does not have"),
        ({"to_c": [(3, 0), (2, 0)]}, "is not a tree"),
        ({"to_c": [(1, 0), (2, 0), (1, 0)]}, "is not a tree"),
        ({"to_b": [(0, 0), (1, 0), (2, 0)]}, "needs 2 of `lanes`"),
        (
            {
                "to_b": [(0, 0), (0, 1), "wire", (1, 1), (1, 0)],
                "to_c": [(1, 0), (1, 1), "wire", (2, 1), (2, 0)],
            },
            "the bus `wire` needs 2 of `lanes`",
        ),
        ({"rate": 51}, "needs 51 of `bandwidth`"),
        ({"policy": {"locality": 0.9}}, "from `a` to `b` needs 1 of `locality`"),
        ({"policy": {"locality": 1}, "positions": {0: (0, 0), 2: (0, 0.5)}}, "from `a` to `c`"),
        ({"policy": {"thermal_separation": 2}}, "`a` and `b` are too hot"),
    ],
)
def test_it_finds_what_is_wrong(check, changes, complaint):
    assert any(complaint in each for each in check(**changes).violations)
