"""Unrolls procedural blocks into their assignments."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from pyslang import ConstantValue, ast

from graticule_backends.cartography.verilog.design import Design, constant
from graticule_language import limits

_PLAIN = (ast.MethodFlags(0), ast.MethodFlags.Static)


class _Loop(NamedTuple):
    location: Any
    starts: Sequence[tuple[Any, Any]]  # each counter, and its first value
    condition: Any
    steps: Sequence[Any]
    body: Sequence[Any]


class _Choice(NamedTuple):
    condition: Any
    if_true: Sequence[Any]
    if_false: Sequence[Any]


def check_turns(design: Design, blocks: Iterable[Any]) -> None:
    """Following a turn's bits takes far longer than counting it, so all are counted first."""
    outline = [step for block in blocks for step in _outline(block, only_loops=True)]
    for _ in Unroller(design).run(outline):
        pass


class Unroller:
    def __init__(self, design: Design) -> None:
        self._design, self._turns = design, 0
        self._context = ast.EvalContext(design.top, ast.EvalFlags.IsScript)
        self._context.pushEmptyFrame()
        self._has_odd_call = cache(_has_odd_call)

    def assignments(self, block: Any) -> Iterator[Any]:
        """While each is in hand, `value` knows the counters around it."""
        return self.run(_outline(block, only_loops=False))

    def value(self, expression: Any) -> Any:
        """None if it follows signals."""
        return None if self._has_odd_call(expression) else constant(expression, self._context)

    def truth(self, condition: Any) -> bool | None:
        value = self.value(condition)
        return None if value is None else bool(value.isTrue())

    def run(self, outline: Sequence[Any]) -> Iterator[Any]:
        for step in outline:
            if isinstance(step, _Loop):
                yield from self._loop(step)
            elif isinstance(step, _Choice):
                truth = self.truth(step.condition)
                yield from self.run(() if truth is False else step.if_true)
                yield from self.run(() if truth is True else step.if_false)
            else:
                yield step

    def _loop(self, loop: _Loop) -> Iterator[Any]:
        self._count(loop)
        for counter, start in loop.starts:
            first = self.value(start)
            self._context.createLocal(counter, ConstantValue() if first is None else first)
        while (goes_on := self.truth(loop.condition)) is not False:
            self._count(loop)
            yield from self.run(loop.body)
            if goes_on is None or any(self.value(step) is None for step in loop.steps):
                break
        for counter, _ in loop.starts:
            self._context.deleteLocal(counter)

    def _count(self, loop: _Loop) -> None:
        self._turns += 1
        if self._turns > limits.VERILOG_TURNS:
            raise self._design.too_large(loop.location, f"{limits.VERILOG_TURNS:,} turns of loops")


def _outline(statement: Any, only_loops: bool) -> list[Any]:
    """Its loops, choices and assignments, so that slang's tree is walked only once."""
    found: list[Any] = []
    if statement is not None:
        statement.visit(partial(_add_step, found, only_loops))
    return found


def _add_step(found: list[Any], only_loops: bool, node: Any) -> ast.VisitAction:
    # A closure that named itself would be a cycle, and keep slang's objects past their design.
    if isinstance(node, ast.AssignmentExpression):
        found.extend(() if only_loops else (node,))
    elif isinstance(node, ast.ForLoopStatement):
        if node.stopExpr is not None:
            head = node.sourceRange.start, _starts(node), node.stopExpr, list(node.steps)
            found.append(_Loop(*head, _outline(node.body, only_loops)))
    elif isinstance(node, ast.ConditionalStatement):
        condition = node.conditions[0].expr
        found += _outline(condition, only_loops)
        sides = [_outline(each, only_loops) for each in (node.ifTrue, node.ifFalse)]
        if any(sides):
            found.append(_Choice(condition, *sides))
    else:
        return ast.VisitAction.Advance
    return ast.VisitAction.Skip


def _starts(loop: Any) -> list[tuple[Any, Any]]:
    assignments = (x for x in loop.initializers if isinstance(x, ast.AssignmentExpression))
    starts = [(each, each.initializer) for each in loop.loopVars]
    starts += [(each.left.getSymbolReference(), each.right) for each in assignments]
    return [(x, start) for x, start in starts if x is not None and start is not None]


def _has_odd_call(expression: Any) -> bool:
    """To anything but a plain or static function with a result, directly or not.

    Only slang's mode for scripts can read a counter. It tries any call, and crashes on these.
    """
    called: list[Any] = []

    def look(node: Any) -> None:
        if isinstance(node, ast.CallExpression) and not node.isSystemCall:
            called.extend({node.subroutine}.difference(called))

    expression.visit(look)
    for each in called:
        if each.returnType.isVoid or each.flags not in _PLAIN or each.thisVar is not None:
            return True
        each.body.visit(look)
    return False
