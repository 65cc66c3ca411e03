"""Disjoint sets of numbers, such as those of a system's processes."""

from collections.abc import Iterable


class Partition:
    """Each number is on its own until it is joined. A set is named by its least member."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def find(self, member: int) -> int:
        root = member
        while root in self._parents:
            root = self._parents[root]
        while member != root:
            self._parents[member], member = root, self._parents[member]
        return root

    def join(self, members: Iterable[int]) -> None:
        roots = sorted({self.find(member) for member in members})
        for root in roots[1:]:
            self._parents[root] = roots[0]

    def sets(self, members: Iterable[int]) -> list[tuple[int, ...]]:
        found: dict[int, list[int]] = {}
        for member in members:
            found.setdefault(self.find(member), []).append(member)
        return [tuple(each) for each in found.values()]
