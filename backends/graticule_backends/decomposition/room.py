"""What the nodes of a chip can take."""

from collections.abc import Iterable, Sequence

from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.checks.colocation.needs import BOUNDARY, OPERATIONS, Needs, needs_of
from graticule_analysis.hardware.floor import floor_of
from graticule_analysis.systems.network import Network
from graticule_backends.decomposition.partitioning import Supply
from graticule_language.chips import Chip
from graticule_language.prose import listed
from graticule_language.query import Database

Demand = tuple[frozenset[str], int]
"""Operations, formats and `BOUNDARY`; and bytes of memory."""


class Room:
    def __init__(self, db: Database, chip: Chip) -> None:
        self.name = chip.name
        self._kinds = list(floor_of(db, chip).hosts.values())
        self.supplies = [Supply(kind.memory, kind.nodes * kind.slots) for kind in self._kinds]
        self._hosts: dict[frozenset[str], frozenset[int]] = {}

    def hosts(self, needs: frozenset[str]) -> frozenset[int]:
        if needs not in self._hosts:
            asked = Needs(needs & OPERATIONS, needs - OPERATIONS - {BOUNDARY}, BOUNDARY in needs)
            self._hosts[needs] = frozenset(
                number
                for number, kind in enumerate(self._kinds)
                if not asked.lacks(kind.node_class, kind.is_boundary)
            )
        return self._hosts[needs]

    def is_common(self, needs: frozenset[str]) -> bool:
        return len(self.hosts(needs)) == len(self._kinds)

    def scarce(self, needs: frozenset[str]) -> tuple[str, ...]:
        """Those that some nodes lack."""
        return tuple(sorted(each for each in needs if not self.is_common(frozenset((each,)))))

    def classes(self, needs: frozenset[str], memory: int) -> tuple[str, ...]:
        """Those with a node that could take such a kernel. It fits if there are any."""
        kinds = (self._kinds[number] for number in sorted(self.hosts(needs)))
        return tuple(dict.fromkeys(each.node_class.name for each in kinds if memory <= each.memory))

    def shortfall(self, needs: frozenset[str], memory: int) -> str:
        """Why it does not fit, to follow "needs"."""
        scarce = self.scarce(needs)
        absent = [each for each in scarce if not self.hosts(frozenset((each,)))]
        if absent:
            return f"{_named(absent)}, which no node of `{self.name}` has"
        if not (hosts := self.hosts(needs)):
            return f"{_named(scarce)}, which no one node of `{self.name}` has together"
        most = int(max(self._kinds[number].memory for number in hosts))
        node = f"a node of `{self.name}`" + (f" with {_named(scarce)}" if scarce else "")
        return f"{memory:,} B, and {node} has at most {most:,} B"


def demands(db: Database, network: Network) -> Sequence[Demand]:
    """Of each process."""
    return [
        (needs.operations | needs.formats | ({BOUNDARY} if needs.boundary else set()), memory)
        for needs, memory in zip(needs_of(db, network), footprints(db, network), strict=True)
    ]


def greatest(asked: Sequence[Demand]) -> Demand:
    """What would suit any one of them."""
    return frozenset[str]().union(*(needs for needs, _ in asked)), max(size for _, size in asked)


def _named(needs: Iterable[str]) -> str:
    return listed("a place on the boundary" if each == BOUNDARY else f"`{each}`" for each in needs)
