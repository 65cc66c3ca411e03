"""The strongly connected components of a directed graph."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def strongly_connected(graph: Mapping[T, Sequence[T]]) -> Iterator[frozenset[T]]:
    """Kosaraju's algorithm. NetworkX has one too, but takes too long to import.

    A component comes before those that it has edges to.
    """
    users: dict[T, list[T]] = {each: [] for each in graph}
    for user, used in graph.items():
        for each in used:
            users[each].append(user)
    unassigned = set(graph)
    for root in reversed(_postorder(graph)):
        if root not in unassigned:
            continue
        unassigned.remove(root)
        component = [root]
        for member in component:
            fresh = unassigned.intersection(users[member])
            unassigned -= fresh
            component.extend(fresh)
        yield frozenset(component)


def _postorder(graph: Mapping[T, Sequence[T]]) -> list[T]:
    order: list[T] = []
    seen: set[T] = set()
    pending = [(root, False) for root in graph]
    while pending:
        vertex, finished = pending.pop()
        if finished:
            order.append(vertex)
        elif vertex not in seen:
            seen.add(vertex)
            pending.append((vertex, True))
            pending.extend((each, False) for each in graph[vertex])
    return order
