"""Works out which nodes a selection means."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from graticule_language.chips.blueprint import Applied, Selection, Term
from graticule_language.chips.layout import FaultError, Layout, Workshop
from graticule_language.diagnostics import Code
from graticule_language.prose import listed_names
from graticule_language.suggestions import closest, question

ARITHMETIC: Mapping[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    "div": operator.floordiv,
}
COMPARISONS: Mapping[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NODES_A_STEP = 8  # choosing a node is that much quicker than making one


class Selector:
    def __init__(self, shop: Workshop, layout: Layout) -> None:
        self._shop, self._layout = shop, layout
        self.named: dict[str, set[int]] = {}
        """Each class so far, with every node that it took, even if a later class has it now."""
        for index, site in enumerate(layout.sites):
            self.named.setdefault(site.style.name, set()).add(index)

    def some(self, selection: Selection) -> set[int]:
        found = self.nodes(selection)
        if not found:
            raise FaultError(Code.TYPE_MISMATCH, "this selects no node", selection.span)
        return found

    def nodes(self, selection: Selection) -> set[int]:
        choice, count = selection.choice, len(self._layout.sites)
        if isinstance(choice, tuple):
            return set(map(self._layout.find, choice))
        self._shop.spend(count // _NODES_A_STEP)
        if isinstance(choice, str):
            return self._called(choice, selection)
        if compare := COMPARISONS.get(choice.operator):
            answers = map(compare, *map(self._values, choice.operands))
            return {index for index, holds in enumerate(answers) if holds}
        first, *others = map(self.nodes, choice.operands)
        if choice.operator == "not":
            return set(range(count)) - first
        return first.intersection(*others) if choice.operator == "and" else first.union(*others)

    def _called(self, name: str, selection: Selection) -> set[int]:
        if name == "all":
            return set(range(len(self._layout.sites)))
        if name == "edge":
            return self._edge
        if name not in self.named:
            hint = question(closest(name, (*self.named, "all", "edge")))
            hint = hint or f"so far there are {listed_names(self.named)}"
            message = f"there is no class of nodes called `{name}` here"
            raise FaultError(Code.UNKNOWN_NAME, message, selection.span, hint)
        return self.named[name]

    @cached_property
    def _edge(self) -> set[int]:
        index, found = self._layout.index, set[int]()
        ordered = sorted(index)
        for axis in (0, 1):
            for addresses in (ordered, ordered[::-1]):
                found.update({address[axis]: index[address] for address in addresses}.values())
        return found

    def _values(self, term: Term) -> Sequence[int]:
        sites = self._layout.sites
        self._shop.spend(len(sites) // _NODES_A_STEP)
        match term:
            case int():
                return [term] * len(sites)
            case Applied():
                return self._calculated(term)
            case "column" | "row":
                return [site.address[term == "row"] for site in sites]
            case "tier":
                return [site.tier for site in sites]
            case "degree":
                return self._degrees
        return range(len(sites))

    def _calculated(self, term: Applied) -> list[int]:
        left, right = map(self._values, term.operands)
        if term.operator in ("%", "div") and 0 in right:
            address = self._layout.sites[right.index(0)].address
            message = f"this divides by zero for the node at {address}"
            raise FaultError(Code.TYPE_MISMATCH, message, term.span)
        values = list(map(ARITHMETIC[term.operator], left, right))
        if max(map(abs, values)) >= 2**63:
            raise FaultError(Code.LIMIT_EXCEEDED, "this number is too large", term.span)
        return values

    @cached_property
    def _degrees(self) -> list[int]:
        degrees = [0] * len(self._layout.sites)
        for start, end, _ in self._layout.wires:
            degrees[start] += 1
            degrees[end] += 1
        return degrees
