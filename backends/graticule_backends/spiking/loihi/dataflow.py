"""What a population computes, as straight-line code on its state.

Whatever rests only on parameters is worked out here, for all the neurons at once. So are constant
factors, which lets a state be held in its declared unit, where the user's round numbers are exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graticule_analysis.ir.model import COMPARISONS, Op
from graticule_backends.arrays import Reals
from graticule_language.places import Place

LIKE_OPERANDS = (Op.ADD, Op.SUB, Op.MIN, Op.MAX, Op.NEG, Op.ABS)  # their result scales with them


@dataclass(frozen=True, slots=True)
class Node:
    op: Op  # LOAD for a state
    operands: tuple[int, ...]
    place: Place
    is_whole: bool = False  # an int or a bool
    constant: Reals | None = None  # one number, or one for each neuron


@dataclass(frozen=True, slots=True)
class Program:
    nodes: tuple[Node, ...]  # the states first, and each of the others after its operands
    results: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Term:
    """A node's value times a positive factor."""

    node: int
    factor: float = 1.0


Symbol = Term | Reals


class Builder:
    def __init__(self, units: Sequence[float], place: Place) -> None:
        self.place = place  # of what is being built
        self._nodes = [Node(Op.LOAD, (), place) for _ in units]
        self.states = [Term(index, unit) for index, unit in enumerate(units)]

    def apply(self, op: Op, *operands: Symbol, is_whole: bool = False) -> Symbol:
        """Unless it is a sum or a product, at least one operand is a term."""
        first, last = operands[0], operands[-1]
        if not any(isinstance(each, Term) for each in operands):
            assert not isinstance(first, Term) and not isinstance(last, Term)
            return first + last if op is Op.ADD else first * last
        if op in (Op.MUL, Op.DIV) and not is_whole:
            return self._product(op, first, last)
        if op is Op.ADD and (is_zero(first) or is_zero(last)):
            return last if is_zero(first) else first
        flags, alike = (operands[:1], operands[1:]) if op is Op.SELECT else ((), operands)
        factor = 1.0
        if op in (*LIKE_OPERANDS, *COMPARISONS, Op.SELECT):
            factor = next((each.factor for each in alike if isinstance(each, Term)), 1.0)
        nodes = [*map(self._node, flags), *(self._node(each, factor) for each in alike)]
        return Term(self._add(op, *nodes, is_whole=is_whole), 1.0 if is_whole else factor)

    def finish(self, results: Sequence[Symbol], units: Sequence[float]) -> Program:
        """Without the nodes that no result needs."""
        ends = [self._node(each, unit) for each, unit in zip(results, units, strict=True)]
        needed = {*range(len(self.states)), *ends}
        for index in reversed(range(len(self._nodes))):
            if index in needed:
                needed.update(self._nodes[index].operands)
        new = {old: index for index, old in enumerate(sorted(needed))}
        kept = (self._nodes[old] for old in new)
        nodes = (replace(each, operands=tuple(new[x] for x in each.operands)) for each in kept)
        return Program(tuple(nodes), tuple(new[each] for each in ends))

    def _product(self, op: Op, first: Symbol, second: Symbol) -> Symbol:
        if not isinstance(second, Term):
            with np.errstate(all="ignore"):
                op, first, second = Op.MUL, 1 / second if op is Op.DIV else second, first
        assert isinstance(second, Term)
        if not isinstance(first, Term):
            if is_zero(first):
                return first
            factor = float(first.flat[0]) * second.factor
            if op is Op.MUL and 0 < factor < np.inf and np.all(first == first.flat[0]):
                return Term(second.node, factor)
            first = Term(self._node(first))
        factor = first.factor * second.factor if op is Op.MUL else first.factor / second.factor
        return Term(self._add(op, first.node, second.node), factor)

    def _node(self, symbol: Symbol, factor: float = 1.0) -> int:
        """One whose value, times the factor, is the symbol's."""
        if not isinstance(symbol, Term):
            values = np.ravel(symbol / factor)
            values = values[:1] if np.all(values == values[0]) else values
            self._nodes.append(Node(Op.CONSTANT, (), self.place, constant=values))
            return len(self._nodes) - 1
        if abs(symbol.factor / factor - 1) < 1e-14:
            return symbol.node
        return self._add(Op.MUL, self._node(np.array(symbol.factor), factor), symbol.node)

    def _add(self, op: Op, *operands: int, is_whole: bool = False) -> int:
        self._nodes.append(Node(op, operands, self.place, is_whole))
        return len(self._nodes) - 1


def is_zero(symbol: Symbol) -> bool:
    return not isinstance(symbol, Term) and not symbol.any()
