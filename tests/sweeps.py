"""What the tests of `explore` share."""

import time

import psutil

KEYS = ("energy_joules", "latency_seconds", "area_square_metres")
PATIENCE = 90  # seconds; only a failing test waits that long

PARTS = """
const STAGES = 2;
kernel forward(in x: int, out y: int) { loop { send(y, recv(x)); } }
"""

# Only links cost anything, so a figure is a count of hops.
LINE = """use lib.parts;
chip board {
    topology = grid(2, 2);
    pitch = 2[mm];
    port_time = 0[ns];
    port_energy = 0[pJ];
    link_latency = 3[ns];
    link_energy = 5[pJ];
}
system line(in x: int, out y: int) on board {
    chan c[STAGES]: int;
    node first = forward(x, c[0]);
    node inner[i in 1..STAGES] = forward(c[i - 1], c[i]);
    node last = forward(c[STAGES - 1], y);
}
"""
FILES = {"line.grat": LINE, "lib/parts.grat": PARTS}


def undominated(points):
    """The indices of the front among the points of the JSON, by comparing every pair."""
    placed = {at: [p[key] for key in KEYS] for at, p in enumerate(points) if KEYS[0] in p}

    def dominates(one, other):
        pairs = list(zip(one, other, strict=True))
        return all(a <= b for a, b in pairs) and any(a < b for a, b in pairs)

    return [at for at in placed if not any(dominates(each, placed[at]) for each in placed.values())]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
