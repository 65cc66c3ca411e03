"""Holds the deadlock check to what random networks really do in the simulator."""

from collections import Counter
from random import Random

from graticule_analysis.checks.deadlock import check_deadlock
from graticule_analysis.systems.flatten import network
from graticule_backends.simulation import simulate
from graticule_ide import systems
from tests.networks import Choice, Event, inputs_for, random_net, source_of
from tests.support import Source

KINDS = {
    "fixed rates": {"most_nodes": 6},
    "long bursts": {"scale": 40},
    "branches on data": {"follows_data": True},
    "barriers": {"barriers": True},
}


class Disagreement(AssertionError):
    pass


def hangs(source, data):
    failures = simulate(source.db, source.declaration("top"), data).failures
    assert all(each.code == "deadlock" for each in failures), failures
    return bool(failures)


def compare(kind, seeds):
    """Counts the verdicts of each sort. Raises Disagreement at the first that a run contradicts."""
    source, tally = Source(""), Counter()
    for seed in seeds:
        random = Random(seed)
        net = random_net(random, **KINDS[kind])
        for is_true, claim in _claims(source, net, random, tally):
            if not is_true:
                raise Disagreement(f"{kind}, seed {seed}: untrue that {claim}\n{source_of(net)}")
    return tally


def _claims(source, net, random, tally):
    follows_data = any(
        isinstance(e, Choice) for node in net.nodes for e in node.prefix + node.cycle
    )

    def runs_hang(changed):
        source.edit(source_of(net.with_depths(changed)))
        passes = 40 + 3 * sum(net.with_depths(changed).depths)
        passes += 3 * sum(len(node.prefix) for node in net.nodes)
        tries = range(3 if follows_data else 1)
        return any(hangs(source, inputs_for(net, random, passes)) for _ in tries)

    source.edit(source_of(net))
    db, top = source.db, source.declaration("top")
    report = check_deadlock(db, network(db, top))
    codes = [str(each.code) for each in report.findings.diagnostics if each.severity != "hint"]
    outcome = codes[0] if codes else "free"
    tally[outcome] += 1
    depths = {int(name[1:]): each for name, each in systems.channel_depths(db, top).items()}
    if outcome == "deadlock":
        found = systems.witness_input(db, top)
        yield found is not None and hangs(source, found), "it hangs on its witness"
    elif outcome == "free":
        yield not runs_hang({}), "it is free"
    elif outcome == "undecided":
        yield follows_data, "only branches on data leave it undecided"
        tally["undecided, and hangs"] += runs_hang({})
    least = {channel: depth.least for channel, depth in depths.items()}
    if None in least.values():
        return
    if least != dict(enumerate(net.depths)) or outcome != "free":
        yield not runs_hang(least), f"the depths {least} are safe"
    for channel in (channel for channel, depth in least.items() if depth):
        lowered = least | {channel: least[channel] - 1}
        tally["least depths lowered"] += 1
        if runs_hang(lowered):
            continue
        # Its writer then waits for good behind a node that runs on, which a run calls no deadlock.
        tally["of those, stalled"] += 1
        is_refused = "rate-mismatch" in source.codes()
        yield is_refused and _is_left_unread(net, channel), f"the depths {lowered} are too few"


def _is_left_unread(net, channel):
    cycles = (net.nodes[reader].cycle for reader in net.ends[channel][1])
    return any(cycle and Event("recv", channel) not in cycle for cycle in cycles)
