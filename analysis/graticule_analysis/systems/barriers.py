"""Turns a barrier into channels, so that whatever runs or checks a network needs nothing more.

Its first member leads. At the top of its `loop`, each of the others sends to say that it has
arrived and then receives its release, which the leader broadcasts once it has heard from them all.
Each channel holds one value, so no send ever waits, and a member that ends takes the rest with it.
"""

from dataclasses import replace

from graticule_analysis.systems.network import Barrier, Channel, Connection, Process
from graticule_language.types import BOOL, Direction


def barrier_ports(followers: tuple[int, ...]) -> list[tuple[str, Direction]]:
    """The ports that `BoundKernel.barriers` adds to a kernel, in the order of their use."""
    ports = []
    for number, count in enumerate(followers):
        arrived, release = f"barrier{number}_arrived", f"barrier{number}_release"
        ports += [(f"{arrived}{each}", Direction.IN) for each in range(count)]
        if not count:
            ports.append((arrived, Direction.OUT))
        ports.append((release, Direction.OUT if count else Direction.IN))
    return ports


def connect(
    number: int, barrier: Barrier, processes: list[Process], channels: list[Channel]
) -> None:
    """Adds the barrier's channels, and gives each member its ends of them."""
    leader, *followers = barrier.members
    place = barrier.place

    def channel(role: str) -> int:
        name = f"barrier {number + 1} ({role})"
        is_shared = role == "release" and len(followers) > 1
        channels.append(Channel(name, name, (), BOOL, None, 1, is_shared, place, place, number))
        return len(channels) - 1

    def attach(member: int, led: int, used: list[int]) -> None:
        process = processes[member]
        kernel = replace(process.kernel, barriers=(*process.kernel.barriers, led))
        ports = barrier_ports(kernel.barriers)[-len(used) :]
        added = (Connection(*port, each, place) for port, each in zip(ports, used, strict=True))
        connections = (*process.connections, *added)
        processes[member] = replace(process, kernel=kernel, connections=connections)

    if followers:
        arrivals = [channel(f"{processes[each].name} arrives") for each in followers]
        release = channel("release")
        attach(leader, len(followers), [*arrivals, release])
        for follower, arrival in zip(followers, arrivals, strict=True):
            attach(follower, 0, [arrival, release])
