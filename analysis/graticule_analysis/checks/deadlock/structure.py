"""What the shape of a network says, whatever its kernels do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graticule_analysis.checks.deadlock.wiring import Link
from graticule_analysis.systems.partition import Partition


def components(links: Sequence[Link]) -> list[list[Link]]:
    """The parts of a network that have no channel between them."""
    partition = Partition()
    for link in links:
        partition.join((link.writer.process, link.reader.process))
    found = defaultdict(list)
    for link in links:
        found[partition.find(link.writer.process)].append(link)
    return list(found.values())


def blocks(links: Sequence[Link]) -> list[list[Link]]:
    """The biconnected components of the undirected graph. A cycle of waits lies within one."""
    incident: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    found: list[list[int]] = []
    for index, (_, writer, reader) in enumerate(links):
        if writer.process == reader.process:
            found.append([index])
        else:
            incident[writer.process].append((index, reader.process))
            incident[reader.process].append((index, writer.process))
    order: dict[int, int] = {}
    for root in list(incident):
        if root not in order:
            found += _blocks_from(root, incident, order)
    return [[links[index] for index in block] for block in sorted(map(sorted, found))]


def _blocks_from(
    root: int, incident: dict[int, list[tuple[int, int]]], order: dict[int, int]
) -> Iterator[list[int]]:
    """Hopcroft and Tarjan's search, without recursion."""
    order[root] = len(order)
    low = {root: order[root]}
    met: list[int] = []
    path = [(root, -1, 0, iter(incident[root]))]
    while path:
        process, arrival, mark, remaining = path[-1]
        for link, other in remaining:
            if other not in order:
                order[other] = low[other] = len(order)
                path.append((other, link, len(met), iter(incident[other])))
                met.append(link)
                break
            if link != arrival and order[other] < order[process]:
                met.append(link)
                low[process] = min(low[process], order[other])
        else:
            path.pop()
            if path:
                parent = path[-1][0]
                low[parent] = min(low[parent], low[process])
                if low[process] >= order[parent]:
                    yield met[mark:]
                    del met[mark:]


def has_cycle(block: Sequence[Link]) -> bool:
    return len(block) > 1 or block[0].writer.process == block[0].reader.process


def processes_of(links: Iterable[Link]) -> list[int]:
    return sorted({end.process for link in links for end in (link.writer, link.reader)})
