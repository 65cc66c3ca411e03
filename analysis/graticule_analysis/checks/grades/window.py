"""The last few steps of a term, with what lies beneath them as symbols.

A window holds no terms, so declarations that compute alike share their proofs.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.equations import pinned
from graticule_analysis.checks.grades.ideal import weight
from graticule_analysis.checks.grades.term import (
    POLYNOMIAL_OPS,
    Blades,
    Equations,
    Op,
    Term,
    operands_first,
    summands,
)
from graticule_language.algebra.clifford import SCALAR, Algebra, Blade
from graticule_language.algebra.polynomial import Polynomial, Rational

T = TypeVar("T")

# What ties a function's value (variable 0) to its operand (variable 1).
RELATIONS = {
    Op.RECIPROCAL: Polynomial({(0, 1): 1, (): -1}),
    Op.ROOT: Polynomial({(0, 0): 1, (1,): -1}),
    Op.ABSOLUTE: Polynomial({(0, 0): 1, (1, 1): -1}),
    Op.SINE: Polynomial({(0, 0): 1, (1, 1): 1, (): -1}),
}
_SEARCHED_FOR_SHARING = 64


class Node(NamedTuple):
    op: Op  # SYMBOL wherever the window ends
    operands: tuple[int, ...]
    data: Any
    algebra: Algebra
    blades: Blades
    known: Equations


Window = tuple[Node, ...]
"""Operands come before their users, and the root is last."""


def relation_terms(
    number: int, node: Node, coefficients: Sequence[Mapping[Blade, T]]
) -> Iterator[tuple[Rational, list[T]]]:
    """What ties a function's node to its operand, given something for each node's coefficients."""
    pair = enumerate(coefficients[each] for each in (number, *node.operands))
    return RELATIONS[node.op].terms_at({at: each[SCALAR] for at, each in pair if SCALAR in each})


def can_open(term: Term) -> bool:
    return term.op in POLYNOMIAL_OPS or term.op in RELATIONS


def window_terms(root: Term, opened: Container[Term]) -> list[Term]:
    return operands_first(root, lambda term: term.operands if term in opened else ())


def window_of(
    terms: list[Term], opened: Container[Term], lemmas: Callable[[Term], Equations]
) -> Window:
    numbers = {term: number for number, term in enumerate(terms)}

    def node(term: Term) -> Node:
        if term not in opened:
            return Node(Op.SYMBOL, (), None, term.algebra, term.blades, lemmas(term))
        operands = tuple(numbers[operand] for operand in term.operands)
        return Node(term.op, operands, term.data, term.algebra, term.blades, term.given)

    return tuple(map(node, terms))


def deepening(root: Term) -> Iterator[set[Term]]:
    """Ever larger sets of terms to look inside, from one operation to the whole expression."""
    opened: set[Term] = set()
    frontier: dict[Term, None] = {}

    def reach(term: Term) -> None:
        if term.op in (Op.LINEAR, Op.CONSTANT):
            open_(term)
        elif term not in opened and can_open(term):
            frontier[term] = None

    def open_(term: Term) -> None:
        opened.add(term)
        frontier.pop(term, None)
        for operand in term.operands:
            reach(operand)
        if _is_sandwich(term):
            opened.add(half := term.operands[0])
            frontier.pop(half, None)
            reach(half.operands[1])

    if root.op in (Op.SUM, Op.PRODUCT):
        open_(root)
    else:
        reach(root)
    yield opened
    rounds = 0
    while frontier and len(opened) <= budgets.WINDOW_TERMS:
        for _ in range(1 + rounds // 2):
            for term in _outermost(frontier):
                if len(opened) <= budgets.WINDOW_TERMS:
                    open_(term)
        rounds += 1
        yield opened


def _is_sandwich(term: Term) -> bool:
    """Nothing cancels in half of `a * x * ~a`, so it is opened as one operation."""
    if term.op is not Op.PRODUCT:
        return False
    half, last = term.operands
    if half.op is not Op.PRODUCT or last.op is not Op.LINEAR:
        return False
    first = half.operands[0]
    return first is last.operands[0]


def _outermost(frontier: dict[Term, None]) -> list[Term]:
    """Those that no other is made of. A shared operand stays one symbol as long as it can."""
    oldest = min((term.age for term in frontier), default=0)
    beneath: dict[Term, None] = {}
    queue = list(frontier)
    for term in queue:
        if len(beneath) > _SEARCHED_FOR_SHARING + len(frontier):
            break
        for operand in term.operands if can_open(term) else ():
            if operand.age >= oldest and operand not in beneath:
                beneath[operand] = None
                queue.append(operand)
    return [term for term in frontier if term not in beneath]


def degree(window: Window) -> int:
    """A bound on the degree of its steps. Constants count, as their digits multiply too."""
    degrees: list[int] = []
    for node in window:
        operands = [degrees[number] for number in node.operands]
        degrees.append(sum(operands) if node.op is Op.PRODUCT else max(operands, default=1))
    return max(degrees)


class Expansion:
    """A window multiplied out. Each variable is a coefficient of one of its nodes."""

    def __init__(self, window: Window, meter: Meter) -> None:
        if degree(window) > budgets.WINDOW_DEGREE:
            raise OutOfBudgetError
        self._meter = meter
        self.variables: dict[int, tuple[int, Blade]] = {}
        self.coefficients: list[dict[Blade, Polynomial]] = []
        for number, node in enumerate(window):
            self.coefficients.append(self._expanded(number, node))

    def at(self, number: int, equation: Polynomial) -> Polynomial:
        """An equation in the coefficients of a node."""
        return self._sum(equation.terms_at(self.coefficients[number]))

    def relation(self, number: int, node: Node) -> Polynomial:
        return self._sum(relation_terms(number, node, self.coefficients))

    def _sum(self, terms: Iterable[tuple[Rational, Iterable[Polynomial]]]) -> Polynomial:
        return Polynomial.sum(self._product(*each) for each in terms)

    def _expanded(self, number: int, node: Node) -> dict[Blade, Polynomial]:
        if node.op in POLYNOMIAL_OPS:
            operands = [self.coefficients[operand] for operand in node.operands]
            return {
                blade: self._sum(parts)
                for blade, parts in summands(node.op, node.data, operands, node.blades).items()
            }
        fixed = pinned(node.known)
        return {
            blade: Polynomial.constant(fixed[blade]) if blade in fixed else self._new(number, blade)
            for blade in sorted(node.blades, reverse=True)
        }

    def _new(self, number: int, blade: Blade) -> Polynomial:
        # Counting down makes later nodes the greater variables, which division removes first.
        variable = -1 - len(self.variables)
        self.variables[variable] = (number, blade)
        return Polynomial.variable(variable)

    def _product(self, factor: Rational, values: Iterable[Polynomial]) -> Polynomial:
        result = Polynomial.constant(factor)
        for value in values:
            typical = next(iter(value.terms.values()), 0)
            self._meter.spend(1 + len(result.terms) * len(value.terms) * weight(typical))
            result *= value
        return result
