"""Whether a random network can deadlock, by trying every interleaving and every branch outcome."""

from itertools import product

from tests.networks import Choice


def can_deadlock(net):
    """A state is the events left to each node (None once it has ended) and each reader's backlog.

    At depth 0 a backlog of -1 says that the reader has taken the value on offer.
    """
    assert not net.barrier
    inboxes = [(c, reader) for c, (_, readers) in enumerate(net.ends) for reader in readers]

    def arrivals(node, items, may_go_round=True):
        """Where the node can come to rest, as branches on data fall."""
        cycle = net.nodes[node].cycle
        if not items and not cycle:
            return [None]
        if not items:
            return arrivals(node, cycle, False) if may_go_round else []
        if not isinstance(items[0], Choice):
            return [items]
        arms = (items[0].heads, items[0].tails)
        return [at for arm in arms for at in arrivals(node, arm + items[1:], may_go_round)]

    def moves(positions, backlog, node):
        """The node's possible next (position, backlog) pairs, and whom it waits for."""
        verb, channel = positions[node][0]
        (writer, readers), depth = net.ends[channel], net.depths[channel]
        following = arrivals(node, positions[node][1:])
        if verb == "send":
            full = [reader for reader in readers if backlog[channel, reader] >= depth]
            added = {(channel, reader): backlog[channel, reader] + 1 for reader in readers}
            return [] if full else [(at, backlog | added) for at in following], full
        offered = (
            depth == 0 and bool(positions[writer]) and positions[writer][0] == ("send", channel)
        )
        if backlog[channel, node] + offered > 0:
            taken = {(channel, node): backlog[channel, node] - 1}
            return [(at, backlog | taken) for at in following], []
        return ([(None, backlog)], []) if positions[writer] is None else ([], [writer])

    starts = product(*(arrivals(index, node.prefix) for index, node in enumerate(net.nodes)))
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
