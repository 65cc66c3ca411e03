"""Verdicts and fixes on random networks, against an exploration of every interleaving."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count, groupby
from random import Random

import networkx
import pytest

from graticule_analysis.checks.deadlock import check_deadlock
from graticule_analysis.checks.deadlock.structure import blocks
from graticule_analysis.checks.deadlock.wiring import End, Link
from graticule_analysis.systems.flatten import network
from tests.analysis.second_solver import assert_cvc5_agrees
from tests.support import Source


@dataclass(frozen=True)
class Node:
    """Events are ("send", channel) or ("recv", channel); a "maybe" one depends on data."""

    prefix: tuple
    cycle: tuple  # empty if the node ends


@dataclass(frozen=True)
class Net:
    nodes: tuple
    ends: tuple  # each channel's writer and readers
    depths: tuple


def random_net(random, follows_data):
    size = random.randint(2, 4)
    speeds = [random.choice((1, 1, 2)) for _ in range(size)]
    ends, events = [], [[] for _ in range(size)]
    for channel in range(random.randint(1, size + 1)):
        writer = random.randrange(size)
        others = [node for node in range(size) if node != writer or random.random() < 0.1]
        if random.random() < 0.6:
            others = [node for node in others if node > writer] or others
        readers = sorted(random.sample(others, min(len(others), random.choice((1, 1, 1, 2)))))
        ends.append((writer, tuple(readers)))
        for node, verb in ((writer, "send"), *((reader, "recv") for reader in readers)):
            rate = 2 // speeds[node] if random.random() < 0.93 else random.randint(0, 3)
            events[node] += [(verb, channel)] * rate
    nodes = []
    for cycle in events:
        if random.random() < 0.6:
            random.shuffle(cycle)
        prefix = random.choices(cycle, k=random.choice((0, 0, 1, 3))) if cycle else []
        if follows_data and cycle and random.random() < 0.4:
            at = random.randrange(len(cycle))
            cycle[at] = (*cycle[at], "maybe")
        if random.random() < 0.12:
            prefix, cycle = prefix + cycle * random.randint(0, 2), []
        nodes.append(Node(tuple(prefix), tuple(cycle)))
    return Net(tuple(nodes), tuple(ends), tuple(random.choice((0, 0, 1, 2)) for _ in ends))


def statements(events):
    for (verb, channel, *maybe), run in groupby(events):
        text = f"send(o{channel}, 1);" if verb == "send" else f"total = total + recv(i{channel});"
        text = f"if recv(coin) {{ {text} }}" if maybe else text
        times = len(list(run))
        yield text if times == 1 else f"for _k in 0..{times} {{ {text} }}"


def source_of(net):
    kernels, clauses = [], []
    for channel, ((_, readers), depth) in enumerate(zip(net.ends, net.depths, strict=True)):
        stated = f" depth {depth}" if depth else ""
        clauses.append(f"chan c{channel}: int{stated}{' broadcast' * (len(readers) > 1)};")
    for index, node in enumerate(net.nodes):
        ports = [("in coin: bool", f"coins[{index}]")]
        for channel, (writer, readers) in enumerate(net.ends):
            ports += [(f"out o{channel}: int", f"c{channel}")] * (writer == index)
            ports += [(f"in i{channel}: int", f"c{channel}")] * (index in readers)
        parameters, arguments = (", ".join(column) for column in zip(*ports, strict=True))
        loop = f"loop {{ {' '.join(statements(node.cycle))} }}" if node.cycle else ""
        body = f"var total = 0; {' '.join(statements(node.prefix))} {loop}"
        kernels.append(f"kernel k{index}({parameters}) {{ {body} }}")
        clauses.append(f"node n{index} = k{index}({arguments});")
    header = f"system top(in coins[{len(net.nodes)}]: bool) {{"
    return "\n".join([*kernels, header, *clauses, "}"])


def can_deadlock(net):
    """A state is each node's next event (None once it has ended) and each reader's backlog.

    At depth 0 a backlog of -1 says that the reader has taken the value on offer.
    """
    programs = [node.prefix + node.cycle for node in net.nodes]
    inboxes = [(c, reader) for c, (_, readers) in enumerate(net.ends) for reader in readers]

    def arrivals(node, at):
        """Where the node can come to rest from `at`, as branches on data fall."""
        found = []
        while at not in found:
            if at == len(programs[node]):
                if not net.nodes[node].cycle:
                    return [*found, None]
                at = len(net.nodes[node].prefix)
                continue
            found.append(at)
            if len(programs[node][at]) == 2:
                break
            at += 1
        return found

    def moves(positions, backlog, node):
        """The node's possible next (position, backlog) pairs, and whom it waits for."""
        verb, channel = programs[node][positions[node]][:2]
        (writer, readers), depth = net.ends[channel], net.depths[channel]
        following = arrivals(node, positions[node] + 1)
        if verb == "send":
            full = [reader for reader in readers if backlog[channel, reader] >= depth]
            added = {(channel, reader): backlog[channel, reader] + 1 for reader in readers}
            return [] if full else [(at, backlog | added) for at in following], full
        if positions[writer] is not None and depth == 0:
            offered = programs[writer][positions[writer]][:2] == ("send", channel)
        else:
            offered = False
        if backlog[channel, node] + offered > 0:
            taken = {(channel, node): backlog[channel, node] - 1}
            return [(at, backlog | taken) for at in following], []
        return ([(None, backlog)], []) if positions[writer] is None else ([], [writer])

    starts = [()]
    for node in range(len(programs)):
        starts = [(*start, at) for start in starts for at in arrivals(node, 0)]
    pending = [(start, (0,) * len(inboxes)) for start in starts]
    seen = set(pending)
    while pending:
        positions, counts = pending.pop()
        backlog, waits = dict(zip(inboxes, counts, strict=True)), {}
        for node in (node for node, at in enumerate(positions) if at is not None):
            successors, waits[node] = moves(positions, backlog, node)
            if any(positions[other] is None for other in waits[node]):
                return True
            for at, after in successors:
                state = (*positions[:node], at, *positions[node + 1 :]), tuple(after.values())
                if state not in seen:
                    seen.add(state)
                    pending.append(state)
        stuck = set(waits)
        while stuck != (still := {node for node in stuck if stuck.intersection(waits[node])}):
            stuck = still
        if stuck:
            return True
    return False


def report_on(source, text):
    source.edit(text)
    return check_deadlock(source.db, network(source.db, source.declaration("top")))


def check_depths_are_least(net, fix):
    depths = {int(c): int(depth) for c, depth in re.findall(r"`c(\d+)` depth (\d+)", fix.title)}

    def with_depths(changed):
        return replace(net, depths=tuple(changed.get(c, d) for c, d in enumerate(net.depths)))

    assert depths
    assert not can_deadlock(with_depths(depths))
    for channel, depth in depths.items():
        assert can_deadlock(with_depths(depths | {channel: depth - 1}))


def compare(seeds, follows_data):
    source, tally = Source(""), Counter()
    for seed in seeds:
        net = random_net(Random(seed), follows_data)
        text = source_of(net)
        report = report_on(source, text)
        diagnostics = report.findings.diagnostics
        codes = [str(diagnostic.code) for diagnostic in diagnostics]
        tally[codes[-1] if codes else report.verdict] += 1
        assert_cvc5_agrees(report.findings)
        if report.verdict == "undecided":
            assert follows_data, text
        elif codes == ["rate-mismatch"]:
            # Short of a deadlock, they can only be held up for good by a node outside the paths.
            tally["held up"] += not can_deadlock(net)
        else:
            assert can_deadlock(net) == (report.verdict == "deadlock"), text
        if codes != ["deadlock"]:
            continue
        if "no depth can help" in diagnostics[0].hint:
            assert can_deadlock(replace(net, depths=(5,) * len(net.depths))), text
        for fix, mended in [(fix, source.fixed(fix)) for fix in diagnostics[0].fixes]:
            tally[fix.title.split()[0]] += 1
            if fix.title.startswith("Give"):
                check_depths_are_least(net, fix)
            assert report_on(source, mended).verdict != "deadlock", mended
    return tally


@pytest.mark.slow
def test_fixed_rates_get_the_exact_verdict_and_fixes_that_work():
    tally = compare(range(150), follows_data=False)
    assert min(tally[kind] for kind in ("free", "deadlock", "rate-mismatch", "Give", "In")) >= 5
    assert tally["held up"] <= tally["rate-mismatch"] // 10


@pytest.mark.slow
def test_communication_that_follows_data_never_gets_a_wrong_verdict():
    tally = compare(range(1000, 1100), follows_data=True)
    assert min(tally[kind] for kind in ("free", "deadlock", "undecided")) >= 5


def test_blocks_are_the_biconnected_components():
    for seed in range(100):
        graph = networkx.gnm_random_graph(9, 4 + seed % 10, seed=seed)
        links = [Link(n, End(a, 0), End(b, 0)) for n, (a, b) in zip(count(), graph.edges)]
        found = [{frozenset((w.process, r.process)) for _, w, r in each} for each in blocks(links)]
        expected = [set(map(frozenset, e)) for e in networkx.biconnected_component_edges(graph)]
        assert Counter(map(frozenset, found)) == Counter(map(frozenset, expected))
