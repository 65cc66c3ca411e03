"""Shapes of expression that have a meaning of their own in some places."""

from collections.abc import Iterator

from graticule_language.requirements import ERROR_MEASURES, RATE_MEASURES, Measure
from graticule_language.syntax import tree

DERIVATIVES = ("derivative", "jvp", "grad", "jacobian")
"""Their first argument is a function's name, or a call of it with `_` for one argument."""


def items(value: tree.Expression) -> tuple[tree.Expression, ...]:
    """One item needs no brackets."""
    return value.items if isinstance(value, tree.ArrayValue) else (value,)


def dotted(value: tree.Expression) -> tuple[tree.Name, ...]:
    """The names of `a` or `a.b`."""
    match value:
        case tree.Name():
            return (value,)
        case tree.Field(base=tree.Name() as alias):
            return alias, value.name
    return ()


def conjuncts(condition: tree.Expression) -> Iterator[tree.Expression]:
    match condition:
        case tree.Parenthesised():
            yield from conjuncts(condition.inner)
        case tree.Binary(operator=tree.Name(text="and")):
            yield from conjuncts(condition.left)
            yield from conjuncts(condition.right)
        case _:
            yield condition


def head_name(expression: tree.Expression) -> tree.Name | None:
    head = expression.callee if isinstance(expression, tree.Call) else expression
    return head if isinstance(head, tree.Name) else None


def measure_name(expression: tree.Expression) -> tree.Name | None:
    """The `latency` of `latency` or `latency(port)`."""
    name = head_name(expression)
    return name if name and name.text in (*Measure, *ERROR_MEASURES, *RATE_MEASURES) else None


def is_gap(argument: tree.Argument) -> bool:
    return isinstance(argument.value, tree.Name) and argument.value.text == "_"
