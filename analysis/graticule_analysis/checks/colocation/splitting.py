"""The members of a `colocate` clause, node by node, and the text that lists some of them."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_LAST_INDEX = re.compile(r"(.*)\[(-?\d+)\]")
_SHORTEST_RANGE = 3


class Member(NamedTuple):
    name: str  # `a`, `w[2]`
    processes: tuple[int, ...]  # several, if the node is a system


def members(group: Sequence[int], process_names: Sequence[str]) -> list[Member]:
    nodes = groupby(group, key=lambda process: process_names[process].partition(".")[0])
    return [Member(name, tuple(processes)) for name, processes in nodes]


def listing(part: Sequence[Member]) -> str:
    """With consecutive replicas as a range: `a, w[i in 0..4]`."""

    def run_of(numbered: tuple[int, Member]) -> tuple[str, int]:
        position, (name, _) = numbered
        replica = _LAST_INDEX.fullmatch(name)
        return (replica[1], int(replica[2]) - position) if replica else (name, position)

    written: list[str] = []
    for (node, shift), numbered in groupby(enumerate(part), key=run_of):
        positions = [position for position, _ in numbered]
        if len(positions) < _SHORTEST_RANGE:
            written += (part[position].name for position in positions)
        else:
            written.append(f"{node}[i in {positions[0] + shift}..{positions[-1] + shift + 1}]")
    return ", ".join(written)
