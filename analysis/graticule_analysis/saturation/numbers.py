"""Decides which bare numbers are ints and which are reals, from how they are used."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graticule_analysis.reachability import reachable


@dataclass(slots=True)
class NumberUses:
    as_int: set[int] = field(default_factory=set)
    as_real: set[int] = field(default_factory=set)
    flows: set[tuple[int, int]] = field(default_factory=set)  # (operand, result)

    def absorb(self, other: "NumberUses") -> None:
        self.as_int |= other.as_int
        self.as_real |= other.as_real
        self.flows |= other.flows


@dataclass(frozen=True, slots=True)
class Demands:
    as_int: frozenset[int] = frozenset()
    as_real: frozenset[int] = frozenset()
    flows: frozenset[tuple[int, int]] = frozenset()

    @staticmethod
    def of(uses: NumberUses) -> "Demands":
        return Demands(frozenset(uses.as_int), frozenset(uses.as_real), frozenset(uses.flows))

    def ints(self, also: Iterable[int] = ()) -> set[int]:
        """Those that have to be ints."""
        return reachable([*self.as_int, *also], ((to, source) for source, to in self.flows))

    def reals(self, ints: Iterable[int] = (), reals: Iterable[int] = ()) -> frozenset[int]:
        """Those computed as reals. One needed as both is an int, converted where a real is due."""
        forced = self.ints(ints)
        backwards = ((to, source) for source, to in self.flows if to not in forced)
        wanted = reachable([*self.as_real, *reals], backwards) - forced
        return frozenset(reachable(wanted, self.flows))

    def among(self, numbers: frozenset[int]) -> "Demands":
        """All that a caller, who sees only `numbers`, needs to know."""
        flows = (
            (source, to)
            for source in numbers
            for to in reachable([source], self.flows) & numbers
            if to != source
        )
        return Demands(numbers & self.ints(), numbers & self.reals(), frozenset(flows))
