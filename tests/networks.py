"""Seeded random networks, as data and as source, for comparing the deadlock check with others.

    net = random_net(Random(seed))
    text, data = source_of(net), inputs_for(net, Random(seed), 200)

The system is called `top`. Node N reads `ticks[N]` once a pass, so a run ends with its input, and
`coins[N]` at each branch on data. Channel N is `cN`.
"""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple


class Event(NamedTuple):
    verb: str  # send or recv
    channel: int


@dataclass(frozen=True)
class Choice:
    """A branch on data between two sequences of events."""

    heads: tuple
    tails: tuple


@dataclass(frozen=True)
class Node:
    prefix: tuple
    cycle: tuple  # empty if the node ends
    phases: int = 1  # the passes of its `loop` over which a counter spreads the cycle


@dataclass(frozen=True)
class Net:
    nodes: tuple
    ends: tuple  # each channel's writer and readers
    depths: tuple
    barrier: tuple = ()

    def with_depths(self, changed):
        """`changed` gives depths by channel number."""
        return replace(self, depths=tuple(changed.get(c, d) for c, d in enumerate(self.depths)))


def random_net(random, follows_data=False, most_nodes=4, scale=1, barriers=False):
    """Most rates balance. `scale` multiplies rates and depths, some of them in long bursts."""
    size = random.randint(2, most_nodes)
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
            rate = 2 // speeds[node] if random.random() < 0.95 else random.randint(0, 3)
            events[node] += [Event(verb, channel)] * rate
    nodes = tuple(_random_node(random, cycle, follows_data, scale) for cycle in events)
    depths = tuple(random.choice((0, 0, 1, 2)) * random.randint(1, scale) for _ in ends)
    looping = [index for index, node in enumerate(nodes) if node.cycle]
    meets = barriers and len(looping) > 1 and random.random() < 0.5
    barrier = tuple(random.sample(looping, random.randint(2, len(looping)))) if meets else ()
    return Net(nodes, tuple(ends), depths, barrier)


def _random_node(random, cycle, follows_data, scale):
    if random.random() < 0.6:
        random.shuffle(cycle)
    prefix = random.choices(cycle, k=random.choice((0, 0, 1, 3))) if cycle else []
    if scale > 1 and random.random() < 0.6:
        prefix = [event for event in prefix for _ in range(random.randint(1, scale))]
        cut = random.randint(0, len(cycle))
        cycle = cycle[:cut] * scale + [event for event in cycle[cut:] for _ in range(scale)]
    if follows_data and cycle and random.random() < 0.4:
        at = random.randrange(len(cycle))
        if random.random() < 0.5:
            cycle[at] = Choice((cycle[at],), ())
        else:
            arm = tuple(cycle[at : at + 3])
            cycle[at : at + 3] = [Choice(arm, arm[::-1])]
    if random.random() < 0.12:
        prefix, cycle = prefix + cycle * random.randint(0, 2), []
    return Node(tuple(prefix), tuple(cycle), random.choice((1, 1, 1, 2, 3)))


def _statements(items):
    lines = []
    for item, run in groupby(items):
        if isinstance(item, Choice):
            arms = _statements(item.heads), _statements(item.tails)
            text = f"if recv(coin) {{ {arms[0]} }} else {{ {arms[1]} }}"
        elif item.verb == "send":
            text = f"send(o{item.channel}, 1);"
        else:
            text = f"total = total + recv(i{item.channel});"
        times = len(list(run))
        lines.append(text if times == 1 else f"for _k in 0..{times} {{ {text} }}")
    return " ".join(lines)


def _loop(node):
    body = _statements(node.cycle)
    if node.phases > 1:
        cuts = [len(node.cycle) * phase // node.phases for phase in range(node.phases + 1)]
        body = " ".join(
            f"if phase == {phase} {{ {_statements(node.cycle[start:end])} }}"
            for phase, (start, end) in enumerate(pairwise(cuts))
        )
        body += f" phase = (phase + 1) % {node.phases};"
    return f"var phase = 0; loop {{ total = total + recv(tick); {body} }}"


def source_of(net):
    kernels, clauses = [], []
    for channel, ((_, readers), depth) in enumerate(zip(net.ends, net.depths, strict=True)):
        stated = f" depth {depth}" if depth else ""
        clauses.append(f"chan c{channel}: int{stated}{' broadcast' * (len(readers) > 1)};")
    for index, node in enumerate(net.nodes):
        ports = [("in tick: int", f"ticks[{index}]"), ("in coin: bool", f"coins[{index}]")]
        for channel, (writer, readers) in enumerate(net.ends):
            ports += [(f"out o{channel}: int", f"c{channel}")] * (writer == index)
            ports += [(f"in i{channel}: int", f"c{channel}")] * (index in readers)
        parameters, arguments = (", ".join(column) for column in zip(*ports, strict=True))
        body = f"var total = 0; {_statements(node.prefix)} {_loop(node) if node.cycle else ''}"
        kernels.append(f"kernel k{index}({parameters}) {{ {body} }}")
        clauses.append(f"node n{index} = k{index}({arguments});")
    if net.barrier:
        clauses.append(f"barrier {', '.join(f'n{member}' for member in net.barrier)};")
    size = len(net.nodes)
    header = f"system top(in ticks[{size}]: int, in coins[{size}]: bool) {{"
    return "\n".join([*kernels, header, *clauses, "}"])


def inputs_for(net, random, passes):
    """An input for `graticule run` that lets each node make that many passes."""
    biases = [random.choice((0.1, 0.5, 0.9)) for _ in net.nodes]
    return {
        "ticks": [[0] * passes for _ in net.nodes],
        "coins": [[random.random() < bias for _ in range(passes + 3)] for bias in biases],
    }
