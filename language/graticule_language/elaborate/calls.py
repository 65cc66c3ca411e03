"""Calls of functions, struct constructors and built-ins."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from graticule_language import limits
from graticule_language.algebra.clifford import Product
from graticule_language.diagnostics import Code
from graticule_language.elaborate import (
    constants,
    declarations,
    derivatives,
    expressions,
    generics,
    statements,
)
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import EXACT, Callee, Multiplication, Rule, Vertex
from graticule_language.modules import keyword
from graticule_language.places import Declaration, Span
from graticule_language.prose import counted, listed_names, quoted
from graticule_language.spiking.vocabulary import VALUE_FORMS
from graticule_language.syntax import tree
from graticule_language.types import Struct


@dataclass(frozen=True, slots=True)
class _BuiltIn:
    rule: Rule
    arity: int
    detail: object = None
    variadic: bool = False


def _product(product: Product, variadic: bool) -> _BuiltIn:
    return _BuiltIn(Rule.PRODUCT, 2, Multiplication(product, None), variadic)


_BUILT_INS = {
    "abs": _BuiltIn(Rule.ABS, 1),
    "min": _BuiltIn(Rule.MIN, 2, variadic=True),
    "max": _BuiltIn(Rule.MAX, 2, variadic=True),
    "sqrt": _BuiltIn(Rule.SQRT, 1),
    "exp": _BuiltIn(Rule.EXP, 1),
    "log": _BuiltIn(Rule.LOG, 1),
    **{name: _BuiltIn(Rule.ANGLE, 1, name) for name in ("sin", "cos", "tan", "asin", "acos")},
    "atan2": _BuiltIn(Rule.ATAN2, 2),
    **{
        name: _BuiltIn(Rule.INTEGER, 2, name)
        for name in ("div", "band", "bor", "bxor", "shl", "shr", "ushr")
    },
    "real": _BuiltIn(Rule.TO_REAL, 1),
    "floor": _BuiltIn(Rule.FLOOR, 1),
    "sum": _BuiltIn(Rule.SUM, 1),
    "dot": _BuiltIn(Rule.DOT, 2),
    "exact_sum": _BuiltIn(Rule.SUM, 1, EXACT),
    "exact_dot": _BuiltIn(Rule.DOT, 2, EXACT),
    "side_of_plane": _BuiltIn(Rule.SIDE_OF_PLANE, 4),
    "dual": _BuiltIn(Rule.DUAL, 1),
    "undual": _BuiltIn(Rule.UNDUAL, 1),
    "norm": _BuiltIn(Rule.NORM, 1),
    "normalize": _BuiltIn(Rule.NORMALIZE, 1),
    "inverse": _BuiltIn(Rule.INVERSE, 1),
    "assume": _BuiltIn(Rule.ASSUME, 1),
    "grade": _BuiltIn(Rule.GRADE, 2),
    "lcontract": _product(Product.LEFT_CONTRACTION, variadic=False),
    "rcontract": _product(Product.RIGHT_CONTRACTION, variadic=False),
    "commutator": _product(Product.COMMUTATOR, variadic=False),
    "wedge": _product(Product.OUTER, variadic=True),
    "meet": _product(Product.OUTER, variadic=True),
    "join": _product(Product.REGRESSIVE, variadic=True),
    "some": _BuiltIn(Rule.SOME, 1),
    "is_some": _BuiltIn(Rule.UNWRAP, 1, 0),
    "or_else": _BuiltIn(Rule.MERGE, 2),
    "assert": _BuiltIn(Rule.ASSERT, 1),
    "assert_near": _BuiltIn(Rule.ASSERT, 3),
    "send": _BuiltIn(Rule.SEND, 2),
    "recv": _BuiltIn(Rule.RECV, 1),
    **{name: _BuiltIn(Rule.DERIVATIVE, 2) for name in ("derivative", "grad", "jacobian")},
    "jvp": _BuiltIn(Rule.DERIVATIVE, 3),
}


def call(context: Context, node: tree.Call) -> Vertex:
    callee = node.callee
    # A local cannot be called, so `let norm = norm(x);` leaves the function usable.
    parts = (callee,) if isinstance(callee, tree.Name) else expressions.path_of(context, callee)
    if parts is None:
        message = f"{quoted(callee.span.of(context.text))} is not a function"
        context.report(Code.TYPE_MISMATCH, message, callee.span, "a product needs `*`")
        return _abandoned(context, node)
    meaning = context.resolve(parts)
    if isinstance(meaning, Declaration):
        return _declared(context, node, meaning)
    if meaning is None and len(parts) == 1 and parts[0].text in _BUILT_INS:
        return _built_in(context, node, parts[0].text)
    if meaning is None and _is_value_form(context, callee):
        message = f"`{parts[0].text}(…)` gives a value for each, so it is a whole argument"
        hint = 'scale it by its own arguments: `normal(0, 2[mV])`, `file("w.npy", 2[mV])`'
        context.report(Code.TYPE_MISMATCH, message, node.span, hint)
        return context.lost(node.span)
    if meaning is None or meaning.path:
        context.report_unknown_item("function", parts, _BUILT_INS)
    return _abandoned(context, node)


def _is_value_form(context: Context, callee: tree.Expression) -> bool:
    is_form = isinstance(callee, tree.Name) and callee.text in VALUE_FORMS
    return is_form and keyword(context.db, context.declaration) == "network"


def in_declared_order(
    context: Context,
    callee: str,
    names: Sequence[str],
    arguments: Sequence[tree.Argument],
    span: Span,
) -> list[int] | None:
    """For each parameter, the position of its argument."""
    positions = positions_by_name(context, callee, names, arguments, span)
    return None if positions is None else [positions[name] for name in names]


def positions_by_name(
    context: Context,
    callee: str,
    names: Sequence[str],
    arguments: Sequence[tree.Argument],
    span: Span,
    optional: Collection[str] = (),
) -> dict[str, int] | None:
    if len(arguments) > len(names):
        message = f"`{callee}` takes {counted(len(names), 'argument')}, not {len(arguments)}"
        context.report(Code.TYPE_MISMATCH, message, span)
        return None
    positions: dict[str, int] = {}
    for position, argument in enumerate(arguments):
        if argument.name and argument.name.text not in names:
            what, hint = f"parameter or field of `{callee}`", f"it takes {listed_names(names)}"
            context.report_unknown(what, argument.name, names, otherwise=hint)
            return None
        name = argument.name.text if argument.name else names[position]
        if positions.setdefault(name, position) != position:
            context.report(Code.TYPE_MISMATCH, f"`{name}` is given twice", argument.span)
            return None
    if missing := [name for name in names if name not in positions and name not in optional]:
        takes = "" if optional else f" takes {counted(len(names), 'argument')}, and"
        context.report(Code.TYPE_MISMATCH, f"`{callee}`{takes} lacks {listed_names(missing)}", span)
        return None
    return positions


def port_or_value(context: Context, node: tree.Expression) -> Vertex:
    port = expressions.port(context, node)
    return expressions.expression(context, node) if port is None else port


def _abandoned(context: Context, node: tree.Call) -> Vertex:
    """The arguments are still checked, and can still be hovered over."""
    return context.lost(node.span, *(port_or_value(context, each.value) for each in node.arguments))


def _declared(context: Context, node: tree.Call, callee: Declaration) -> Vertex:
    kind = keyword(context.db, callee)
    definition = declarations.definition(context.db, callee)
    detail: Callee | Struct
    arguments = list(node.arguments)
    if kind == "fn" and isinstance(definition, Header):
        arguments, sizes = generics.given_sizes(context, definition, arguments)
        if sizes is None:
            return context.lost(node.span)
        rule, detail = Rule.CALL, Callee(callee, sizes)
        names = [each.name for each in definition.parameters]
    elif isinstance(definition, Struct):
        rule, detail, names = Rule.STRUCT, definition, list(definition.names)
    else:
        if kind not in ("fn", "struct"):
            message = f"`{callee.name}` is declared with `{kind}`, so it cannot be called"
            hint = "start it with `node` in a system" if kind in ("kernel", "system") else None
            context.report(Code.TYPE_MISMATCH, message, node.callee.span, hint)
        return _abandoned(context, node)
    order = in_declared_order(context, callee.name, names, arguments, node.span)
    if order is None:
        return _abandoned(context, node)
    values = [expressions.expression(context, each.value) for each in arguments]
    sources = (values[position] for position in order)
    return context.add(rule, node.span, *sources, detail=detail)


def _built_in(context: Context, node: tree.Call, name: str) -> Vertex:
    built_in = _BUILT_INS[name]
    given = len(node.arguments)
    if given < built_in.arity or (given > built_in.arity and not built_in.variadic):
        wanted = ("at least " if built_in.variadic else "") + counted(built_in.arity, "argument")
        if built_in.rule is Rule.DERIVATIVE:
            return derivatives.miscounted(context, node, name, wanted)
        context.report(Code.TYPE_MISMATCH, f"`{name}` takes {wanted}, not {given}", node.span)
        return _abandoned(context, node)
    if named := next((each.name for each in node.arguments if each.name), None):
        context.report(Code.TYPE_MISMATCH, f"`{name}` takes no named arguments", named.span)
        return _abandoned(context, node)
    first, *rest = (each.value for each in node.arguments)
    detail = built_in.detail
    match built_in.rule:
        case Rule.MERGE:
            return statements.or_else(context, node.span, first, rest[0])
        case Rule.ASSERT if keyword(context.db, context.declaration) != "test":
            context.report(Code.TYPE_MISMATCH, f"`{name}` belongs in a `test`", node.callee.span)
            return _abandoned(context, node)
        case Rule.SEND | Rule.RECV:
            sources = [port_or_value(context, first)]
        case Rule.GRADE:
            sources = [expressions.expression(context, first)]
            detail = constants.count(context, rest.pop(), "a grade", 0, limits.BASIS_VECTORS)
        case Rule.DERIVATIVE:
            return derivatives.derivative(context, node, name)
        case _:
            sources = [expressions.expression(context, first)]
    sources += [expressions.expression(context, each) for each in rest]
    if detail is None and built_in.rule is Rule.GRADE:
        return context.lost(node.span, *sources)
    return context.add(built_in.rule, node.span, *sources, detail=detail)


def is_built_in(name: str) -> bool:
    return name in _BUILT_INS
