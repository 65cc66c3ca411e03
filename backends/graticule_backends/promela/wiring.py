"""A network's channels as links, each from a writer to one reader."""

from collections import defaultdict
from dataclasses import dataclass

from graticule_analysis.systems.network import Channel, Network
from graticule_language.types import Direction


@dataclass(frozen=True, slots=True)
class Link:
    channel: Channel
    writer: int
    reader: int
    first: int  # the number of its channel's first link; they are consecutive


def links_of(network: Network) -> tuple[list[Link], list[dict[int, int]]]:
    """The links, and for each process the link at each port. The outside has none: it never waits,
    and makes nobody wait."""
    writers: dict[int, tuple[int, int]] = {}
    readers: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for number, process in enumerate(network.processes):
        for port, connection in enumerate(process.connections):
            if connection.direction is Direction.OUT:
                writers[connection.channel] = number, port
            else:
                readers[connection.channel].append((number, port))
    links: list[Link] = []
    ports: list[dict[int, int]] = [{} for _ in network.processes]
    for channel, (writer, outlet) in sorted(writers.items()):
        first = len(links)
        for reader, inlet in readers[channel]:
            ports[writer][outlet], ports[reader][inlet] = first, len(links)
            links.append(Link(network.channels[channel], writer, reader, first))
    return links, ports
