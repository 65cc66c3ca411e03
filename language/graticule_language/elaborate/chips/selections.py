"""Choices of nodes, such as `row == 0 and not edge`."""

from graticule_language import names
from graticule_language.chips.blueprint import Applied, Selection, Term
from graticule_language.chips.selection import ARITHMETIC, COMPARISONS
from graticule_language.chips.vocabulary import NODE_NUMBERS
from graticule_language.diagnostics import Code
from graticule_language.elaborate import constants
from graticule_language.elaborate.chips import values
from graticule_language.elaborate.context import Context
from graticule_language.syntax import tree

_LOGIC = ("and", "or")


def selection(context: Context, value: tree.Expression, sets: frozenset[str]) -> Selection | None:
    """`sets` are the names that mean nodes even if the module declares them too."""
    operands: tuple[object, ...] | None
    match value:
        case tree.Parenthesised(inner=inner):
            return selection(context, inner, sets)
        case tree.Name(text=name) if name in NODE_NUMBERS and name not in sets:
            values.refuse(context, value, f"`{name}` is a number; compare it, as in `{name} == 0`")
            return None
        case tree.Name(text=name) if name in sets or not _is_declared(context, name):
            return Selection(name, value.span)
        case tree.Unary(operator=tree.Name(text="not") as operator):
            operands = values.whole([selection(context, value.operand, sets)])
        case tree.Binary(operator=operator, left=left, right=right) if operator.text in _LOGIC:
            operands = values.whole([selection(context, each, sets) for each in (left, right)])
        case tree.Binary(operator=operator, left=left, right=right) if operator.text in COMPARISONS:
            operands = values.whole([_term(context, left), _term(context, right)])
        case _ if _varies(value) and not isinstance(value, tree.Comprehension | tree.ArrayValue):
            values.refuse(context, value, "nodes are chosen by a comparison, as in `row % 2 == 0`")
            return None
        case _:
            listed = values.addresses(context, value)
            return Selection(listed, value.span) if listed else None
    return Selection(Applied(operator.text, operands, value.span), value.span) if operands else None


def _term(context: Context, value: tree.Expression) -> Term | None:
    if isinstance(value, tree.Name) and not (_varies(value) or _is_declared(context, value.text)):
        context.report_unknown_item("value", (value,), NODE_NUMBERS)
        return None
    if not _varies(value):
        return constants.integer(context, value, "a number in a choice of nodes")
    match value:
        case tree.Name(text=name):
            return name
        case tree.Parenthesised(inner=inner):
            return _term(context, inner)
        case tree.Unary(operator=tree.Name(text="-" | "+" as operator)):
            operands = values.whole([0, _term(context, value.operand)])
        case tree.Binary(operator=tree.Name(text=operator)) if operator in ARITHMETIC:
            operands = values.whole([_term(context, value.left), _term(context, value.right)])
        case tree.Call(callee=tree.Name(text="div" as operator), arguments=(_, _) as arguments):
            operands = values.whole([_term(context, each.value) for each in arguments])
        case _:
            message = "a node's numbers can be combined only by `+`, `-`, `*`, `%` and `div(a, b)`"
            context.report(Code.TYPE_MISMATCH, message, value.span)
            return None
    return Applied(operator, operands, value.span) if operands else None


def _varies(value: tree.Node) -> bool:
    if isinstance(value, tree.Name):
        return value.text in NODE_NUMBERS
    return not isinstance(value, tree.Field | tree.Number) and any(map(_varies, value.children()))


def _is_declared(context: Context, name: str) -> bool:
    module = context.declaration.module
    return names.resolve(context.db, module, names.Namespace.ITEMS, name) is not None
