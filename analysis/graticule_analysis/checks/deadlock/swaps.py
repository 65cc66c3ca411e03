"""Cures a deadlock by exchanging two neighbouring statements that each use one port."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.execution import BUDGET
from graticule_analysis.checks.deadlock.judge import Judge
from graticule_analysis.checks.deadlock.schedule import Schedule, Step
from graticule_analysis.checks.deadlock.verdict import Free
from graticule_analysis.checks.deadlock.wiring import Link, Wiring
from graticule_analysis.systems.network import BoundKernel
from graticule_language.diagnostics import Edit, Fix
from graticule_language.modules import parsed, source_at
from graticule_language.places import Place
from graticule_language.prose import quoted
from graticule_language.query import Database
from graticule_language.syntax import tree

_MOST_TRIED = 8


@dataclass(frozen=True, slots=True)
class _Swap:
    first: Place
    second: Place

    def applied(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        result = list(steps)
        for index, (earlier, later) in enumerate(pairwise(steps)):
            if _holds(self.first, earlier.place) and _holds(self.second, later.place):
                result[index : index + 2] = later, earlier
        return tuple(result)


def swap_fixes(
    db: Database, wiring: Wiring, components: Sequence[Sequence[Link]], blocked: Iterable[Place]
) -> tuple[Fix, ...]:
    """The exchanges beside the blocked operations that leave all these components free."""
    candidates = dict.fromkeys(
        swap for place in dict.fromkeys(blocked) for swap in _candidates(db, place)
    )
    return tuple(
        _fix(db, swap)
        for swap in list(candidates)[:_MOST_TRIED]
        if _cures(db, wiring, components, swap)
    )


def _cures(db: Database, wiring: Wiring, components: Sequence[Sequence[Link]], swap: _Swap) -> bool:
    @cache
    def schedule(kernel: BoundKernel, ports: frozenset[int]) -> Schedule:
        trace = summaries.trace_covering(db, kernel, ports)
        prefix, cycle = (
            swap.applied([step for step in steps if step.port in ports])
            for steps in (trace.prefix, trace.cycle)
        )
        return replace(trace, prefix=prefix, cycle=cycle).schedule()

    judge = Judge(db, wiring, BUDGET // _MOST_TRIED, {swap.first.declaration: schedule})
    return all(isinstance(judge.verdict(judge.subnet(component)), Free) for component in components)


def _fix(db: Database, swap: _Swap) -> Fix:
    kernel = swap.first.declaration
    first, second = source_at(db, swap.first), source_at(db, swap.second)
    title = (
        f"In `{kernel.name}`, move {quoted(second.rstrip(';'))} before {quoted(first.rstrip(';'))}"
    )
    return Fix(title, (Edit(swap.first, second), Edit(swap.second, first)))


def _holds(outer: Place, inner: Place) -> bool:
    return outer.declaration == inner.declaration and outer.span.covers(inner.span)


def _candidates(db: Database, blocked: Place) -> Iterator[_Swap]:
    kernel = parsed(db, blocked.declaration).item
    if not isinstance(kernel, tree.Kernel):
        return
    for first, second in _neighbours(kernel.body):
        is_near = first.span.covers(blocked.span) or second.span.covers(blocked.span)
        if is_near and _are_independent(first, second):
            yield _Swap(*(Place(blocked.declaration, each.span) for each in (first, second)))


def _neighbours(block: tree.Block) -> Iterator[tuple[tree.Statement, tree.Statement]]:
    """Not those under an `if`: changing one side could make the order depend on its condition."""
    yield from pairwise(block.statements)
    for statement in block.statements:
        if isinstance(statement, tree.For | tree.Loop):
            yield from _neighbours(statement.body)


def _are_independent(first: tree.Statement, second: tree.Statement) -> bool:
    ports = {_only_port(first), _only_port(second)} - {None}
    return (
        len(ports) == 2
        and _written(first).isdisjoint(_names(second))
        and _written(second).isdisjoint(_names(first))
    )


def _only_port(statement: tree.Statement) -> str | None:
    """The port of a statement that always sends or receives exactly once."""
    ports = []
    for node in statement.walk():
        match node:
            case tree.Block() | tree.Comprehension() | tree.Repeat():
                return None
            case tree.Binary(operator=tree.Name(text="and" | "or")):
                return None
            case tree.Call(callee=tree.Name(text="send" | "recv"), arguments=(port, *_)):
                ports.append(_root(port.value))
    return ports[0] if len(ports) == 1 else None


def _root(expression: tree.Expression) -> str | None:
    match expression:
        case tree.Name(text=text):
            return text
        case tree.Index(base=inner) | tree.Field(base=inner) | tree.Parenthesised(inner=inner):
            return _root(inner)
    return None


def _written(statement: tree.Statement) -> set[str]:
    match statement:
        case tree.Binding(pattern=pattern):
            return _names(pattern)
        case tree.Assignment(target=target):
            return {root} if (root := _root(target)) else _names(target)
    return set()


def _names(node: tree.Node) -> set[str]:
    return {each.text for each in node.walk() if isinstance(each, tree.Name)}
