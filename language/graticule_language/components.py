"""The strongly connected components of a directed graph, and the walk that finds them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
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
    finished = postorder(reversed(list(graph)), lambda vertex: reversed(graph[vertex]))
    for root in reversed(list(finished)):
        if root not in unassigned:
            continue
        unassigned.remove(root)
        component = [root]
        for member in component:
            fresh = unassigned.intersection(users[member])
            unassigned -= fresh
            component.extend(fresh)
        yield frozenset(component)


def postorder(roots: Iterable[T], following: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Depth first: each vertex comes after those that it leads to, cycles aside."""
    seen: set[T] = set()
    path: list[T] = []
    pending = [iter(roots)]
    while pending:
        for vertex in pending[-1]:
            if vertex not in seen:
                seen.add(vertex)
                path.append(vertex)
                pending.append(iter(following(vertex)))
                break
        else:
            pending.pop()
            if path:
                yield path.pop()
