"""Inputs that are worth trying. Each repeats a short pattern, so it can fill any channel."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, repeat
from random import Random
from typing import cast

from graticule_analysis.checks.deadlock.witness.symbolic import Cell, Path, Traced, literal, sort_of
from graticule_analysis.checks.deadlock.witness.tokens import domains, sample
from graticule_analysis.ir.arithmetic import as_kind
from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import COMPARISONS, Function
from graticule_analysis.smtlib import declaration
from graticule_analysis.solver import Assertion, Obligation, Status, discharge
from graticule_language.query import Database
from graticule_language.types import Number, Scalar, Type

_RANDOM_LENGTHS = (1, 1, 2, 2, 3, 5, 7, 13, 31, 61)
_MOST_CONSTANT = 12  # patterns of one number
_QUESTIONS = {1: 10, 2: 5, 4: 10}  # to the solver, by the length of the pattern
_SOLVER_BUDGET = 200_000
_MOST_TRACED = 256  # numbers, in one pattern

Pattern = Mapping[int, tuple[Row, ...]]  # by the input's channel


def _pattern(tokens: Mapping[int, Type], length: int, draw: Callable[[], float]) -> Pattern:
    return {
        channel: tuple(sample(token, draw) for _ in range(length))
        for channel, token in tokens.items()
    }


def constant(tokens: Mapping[int, Type], number: float, length: int = 1) -> Pattern:
    return _pattern(tokens, length, repeat(number).__next__)


def guessed(tokens: Mapping[int, Type], code: Iterable[Function]) -> Iterator[Pattern]:
    """Made of the numbers that the kernels compare with, and their neighbours."""
    numbers = {0.0, 1.0, -1.0}
    for function in code:
        operations, constants = function.body.walk(), constants_of(function.body)
        compared = (value for op in operations if op.op in COMPARISONS for value in op.operands)
        for number in (constants[value] for value in compared if value in constants):
            if math.isfinite(number):
                numbers |= {number - 1.0, float(number), number + 1.0}
    pool, random = [*sorted(numbers, key=lambda each: (abs(each), each)), 1e6, -1e6], Random(0)
    yield from (constant(tokens, number) for number in pool[:_MOST_CONSTANT])
    for length in _RANDOM_LENGTHS:
        yield _pattern(tokens, length, lambda: random.choice(pool))


def solved(
    db: Database, tokens: Mapping[int, Type], follow: Callable[[Pattern], Path]
) -> Iterator[Pattern]:
    """Each takes the branches that an earlier one took up to some point, and then the other way."""
    for length, questions in _QUESTIONS.items():
        unknowns = _Unknowns(tokens, length)
        pending, settled = deque([constant(tokens, 1, length)]), set[tuple[str, ...]]()
        while pending and questions:
            pattern = pending.popleft()
            path = follow(unknowns.traced(pattern))
            for formulas in islice(path.departures(settled), questions):
                questions -= 1
                answer = discharge(db, unknowns.obligation(path, formulas))
                if answer.status is Status.SAT:
                    pending.append(unknowns.assigned(pattern, dict(answer.model)))
                    yield pending[-1]


class _Unknowns:
    """The numbers of a pattern that the solver may choose."""

    def __init__(self, tokens: Mapping[int, Type], length: int) -> None:
        cells = (
            (_name(channel, position, cell), domain)
            for position in range(length)
            for channel, token in tokens.items()
            for cell, domain in enumerate(domains(token))
            if domain
        )
        self._domains = dict(islice(cells, _MOST_TRACED))

    def traced(self, pattern: Pattern) -> Pattern:
        return _mapped(pattern, lambda name, n: Traced(n, name) if name in self._domains else n)

    def assigned(self, pattern: Pattern, model: Mapping[str, Fraction]) -> Pattern:
        def chosen(name: str, number: Number) -> Number:
            return self._domains[name].nearest(float(model[name])) if name in model else number

        return _mapped(pattern, chosen)

    def obligation(self, path: Path, formulas: Sequence[str]) -> Obligation:
        lines, facts = [], []
        for name, (kind, *ends) in self._domains.items():
            lines.append(declaration(name, sort_of(kind)))
            if kind is not Scalar.BOOL:
                low, high = (literal(as_kind(end, kind)) for end in ends)
                facts.append(f"(<= {low} {name} {high})")
        for name, computed, fact in path.definitions(formulas):
            lines.append(declaration(name, sort_of(computed)))
            facts.append(fact)
        assertions = tuple(map(Assertion, (*facts, *formulas)))
        return Obligation("ALL", "\n".join(lines), assertions, _SOLVER_BUDGET, wants_model=True)


def _name(channel: int, position: int, cell: int) -> str:
    return f"input{channel}_{position}_{cell}"


def _mapped(pattern: Pattern, change: Callable[[str, Number], Cell]) -> Pattern:
    return {
        channel: tuple(
            cast("Row", tuple(change(_name(channel, at, cell), n) for cell, n in enumerate(row)))
            for at, row in enumerate(rows)
        )
        for channel, rows in pattern.items()
    }
