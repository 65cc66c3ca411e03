"""Expressions, as edges."""

from fractions import Fraction

from graticule_language import limits, names
from graticule_language.algebra.clifford import Product
from graticule_language.diagnostics import Code
from graticule_language.elaborate import (
    algebras,
    calls,
    constants,
    generics,
    meshes,
    statements,
    units,
)
from graticule_language.elaborate.context import Context, Local
from graticule_language.hypergraph import (
    Callee,
    Counter,
    Expectation,
    Literal,
    Multiplication,
    Region,
    Rule,
    Selector,
    Size,
    Vertex,
)
from graticule_language.modules import keyword
from graticule_language.names import Module
from graticule_language.places import Declaration, Span
from graticule_language.spiking.vocabulary import CLOCK
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import dotted
from graticule_language.types import NOTHING, Array, Port, Tuple, Type
from graticule_language.units.built_in import PI

_UNARY = {"-": Rule.NEGATE, "+": Rule.PLUS, "~": Rule.REVERSE, "not": Rule.NOT}
_ARITHMETIC = {"+": Rule.ADD, "-": Rule.SUBTRACT, "/": Rule.DIVIDE}
_PRODUCTS = {
    "*": Product.GEOMETRIC,
    "^": Product.OUTER,
    "&": Product.REGRESSIVE,
    "|": Product.INNER,
}


def expression(context: Context, node: tree.Expression) -> Vertex:
    match node:
        case tree.Name():
            return _name(context, node)
        case tree.Binary():
            return _binary(context, node)
        case tree.Number():
            return _number(context, node, node.span, 1)
        case tree.Call():
            return calls.call(context, node)
        case tree.Parenthesised():
            return expression(context, node.inner)
        case tree.Unary(operator=tree.Name(text="-"), operand=tree.Number() as number):
            return _number(context, number, node.span, -1)
        case tree.Unary():
            operand = expression(context, node.operand)
            return context.add(_UNARY[node.operator.text], node.span, operand)
        case tree.Field():
            return _field(context, node)
        case tree.Index() if units.is_misplaced(context, node):
            return context.lost(node.span, expression(context, node.base))
        case tree.Index():
            # The index first: it might assign to the array, which is updated in place.
            index = expression(context, node.index)
            return context.add(Rule.INDEX, node.span, expression(context, node.base), index)
        case tree.Boolean():
            return context.add(Rule.BOOLEAN, node.span, detail=node.value)
        case tree.TupleValue() | tree.ArrayValue():
            return _collection(context, node, [expression(context, item) for item in node.items])
        case tree.Repeat() | tree.Comprehension():
            return _uniform(context, node, None)
        case tree.If():
            return statements.conditional(context, node, None)
        case tree.String():
            context.report(Code.TYPE_MISMATCH, "text is not a value in a program", node.span)
            return context.lost(node.span)
        case tree.Missing():
            return context.lost(node.span)


def expecting(context: Context, node: tree.Expression, expectation: Expectation | None) -> Vertex:
    """Checks branches and items one by one, so that an error points at the one at fault."""
    if expectation is None:
        return expression(context, node)

    def part(item: tree.Expression, type_: Type) -> Vertex:
        return expecting(context, item, Expectation(type_, expectation.role, expectation.place))

    match node, expectation.type:
        case tree.Parenthesised(), _:
            return expecting(context, node.inner, expectation)
        case tree.If(otherwise=tree.Block() | tree.If()), wanted if wanted != NOTHING:
            branches = Expectation(expectation.type, expectation.role, expectation.place)
            value = statements.conditional(context, node, branches)
        case tree.TupleValue(), Tuple(types, is_optional=False) if len(types) == len(node.items):
            value = _collection(context, node, list(map(part, node.items, types)))
        case tree.Call(), Tuple((_, wanted), is_optional=True) if _is_some(context, node):
            value = context.add(Rule.SOME, node.span, part(node.arguments[0].value, wanted))
        case tree.ArrayValue(), Array(element, length) if length == len(node.items):
            value = _collection(context, node, [part(item, element) for item in node.items])
        case tree.Repeat() | tree.Comprehension(), Array(element):
            of_each = Expectation(element, expectation.role, expectation.place)
            value = _uniform(context, node, of_each)
        case _:
            value = expression(context, node)
    return statements.expect(context, value, expectation)


def port(context: Context, node: tree.Expression) -> Vertex | None:
    """A port, a channel or an element of an array of them; None for any other expression."""
    match node:
        case tree.Name(text=name) if name in context.locals:
            local = context.locals[name]
            if _is_port(context, local):
                return context.add(Rule.READ, node.span, local.vertex, detail=name)
        case tree.Index():
            if (base := port(context, node.base)) is not None:
                return context.add(Rule.INDEX, node.span, base, expression(context, node.index))
    return None


def counter(context: Context, name: tree.Name, values: range | None) -> Vertex:
    vertex = context.add(Rule.COUNTER, name.span, detail=Counter(name.text, values))
    context.bind(name.text, Local(vertex, name.span))
    return vertex


def path_of(context: Context, node: tree.Expression) -> tuple[tree.Name, ...] | None:
    """The names of `a` or `a.b`, unless `a` is a local."""
    parts = dotted(node)
    return parts if parts and parts[0].text not in context.locals else None


def _is_some(context: Context, call: tree.Call) -> bool:
    match call:
        case tree.Call(
            callee=tree.Name(text="some") as name, arguments=(tree.Argument(name=None),)
        ):
            return context.resolve((name,)) is None
    return False


def _is_port(context: Context, local: Local) -> bool:
    edge = context.edges[local.vertex]
    return edge.rule in (Rule.PARAMETER, Rule.CHANNEL) and isinstance(edge.detail.type, Port)


def _name(context: Context, node: tree.Name) -> Vertex:
    if local := context.locals.get(node.text):
        if _is_port(context, local):
            hint = (
                f"`recv({node.text})` takes a value from it, and `send({node.text}, v)` gives one"
            )
            message = f"`{node.text}` is a port or a channel, not a value"
            context.report(Code.TYPE_MISMATCH, message, node.span, hint)
            return context.lost(node.span)
        current = context.versions.get(local.vertex, local.vertex)
        read = context.add(Rule.READ, node.span, current, detail=node.text)
        latest = tuple(context.versions[each] for each in local.follows)
        return (
            context.add(Rule.REFRESH, node.span, read, *latest) if latest != local.follows else read
        )
    if isinstance(size := context.generics.get(node.text), Size):
        return context.add(Rule.NUMBER, node.span, detail=Literal(Fraction(size.value), "whole"))
    if meaning := context.resolve((node,)):
        return _item(context, meaning, node.span)
    if node.text == "none":
        return context.add(Rule.NONE, node.span)
    if node.text == CLOCK and context.has_clock:
        return context.add(Rule.CLOCK, node.span)
    if node.text == "pi":
        return context.add(Rule.NUMBER, node.span, detail=Literal(PI, "decimal"))
    offered = names.blade_algebras(context.db, context.declaration.module)
    if (blade := algebras.bare_blade(context, offered, node.text, node.span)) is not None:
        return blade
    qualified = algebras.qualified_spellings(context, node.text)
    if likely := qualified or algebras.bare_spellings(context, node.text):
        context.report_unknown("value", node, (), likely)
    elif not units.is_bare(context, node):
        context.report_unknown_item("value", (node,), [*context.locals, "pi"])
    return context.lost(node.span)


def _item(context: Context, meaning: Declaration | Module, span: Span) -> Vertex:
    if isinstance(meaning, Declaration):
        kind = keyword(context.db, meaning)
        if kind == "const":
            return context.add(Rule.CONSTANT, span, detail=Callee(meaning))
        if kind == "mesh":
            return meshes.value(context, meaning, span)
        message = f"`{meaning.name}` is declared with `{kind}`, so it is not a value"
        hint = f"call it: `{meaning.name}(…)`" if kind in ("fn", "struct") else None
        context.report(Code.TYPE_MISMATCH, message, span, hint)
    elif meaning.path:
        message = f"`{span.of(context.text)}` is a module, not a value"
        context.report(Code.TYPE_MISMATCH, message, span)
    return context.lost(span)


def _field(context: Context, node: tree.Field) -> Vertex:
    prefix = path_of(context, node.base)
    owner = context.resolve(prefix) if prefix else None
    if isinstance(owner, Declaration) and keyword(context.db, owner) == "algebra":
        return algebras.qualified_blade(context, owner, node.name, node.span)
    if prefix and isinstance(owner, Module):
        return _module_member(context, owner, (*prefix, node.name), node.span)
    selector = Selector(node.name.text, node.name.span)
    return context.add(Rule.FIELD, node.span, expression(context, node.base), detail=selector)


def _module_member(
    context: Context, module: Module, parts: tuple[tree.Name, ...], span: Span
) -> Vertex:
    if not module.path:
        return context.lost(span)
    if meaning := context.resolve(parts):
        return _item(context, meaning, span)
    offered = names.own_blade_algebras(context.db, module.path)
    if (blade := algebras.bare_blade(context, offered, parts[-1].text, span)) is not None:
        return blade
    context.report_unknown_item("value", parts)
    return context.lost(span)


def _number(context: Context, node: tree.Number, span: Span, sign: int) -> Vertex:
    unit = units.unit(context, node.unit) if node.unit else None
    if node.unit and unit is None:
        return context.lost(span)
    return context.add(Rule.NUMBER, span, detail=Literal(sign * node.value, node.kind, unit))


def _binary(context: Context, node: tree.Binary) -> Vertex:
    operator = node.operator.text
    if operator in ("and", "or"):
        return statements.short_circuit(context, node)
    left = expression(context, node.left)
    right = expression(context, node.right)
    if operator in _ARITHMETIC:
        return context.add(_ARITHMETIC[operator], node.span, left, right)
    if operator in _PRODUCTS or operator == ">>":
        rule = Rule.SANDWICH if operator == ">>" else Rule.PRODUCT
        how = Multiplication(_PRODUCTS.get(operator, Product.GEOMETRIC), node.operator.span)
        return context.add(rule, node.span, left, right, detail=how)
    if operator == "**":
        power = constants.exponent(context, right)
        return context.add(Rule.POWER, node.span, left, right, detail=power)
    rule = Rule.INTEGER if operator == "%" else Rule.COMPARE
    return context.add(rule, node.span, left, right, detail=operator)


def _collection(
    context: Context, node: tree.TupleValue | tree.ArrayValue, items: list[Vertex]
) -> Vertex:
    if isinstance(node, tree.TupleValue):
        return context.add(Rule.TUPLE, node.span, *items)
    if not items:
        context.report(Code.TYPE_MISMATCH, "an array needs at least one element", node.span)
        return context.lost(node.span)
    return context.add(Rule.ARRAY, node.span, *items)


def _uniform(
    context: Context, node: tree.Repeat | tree.Comprehension, of_each: Expectation | None
) -> Vertex:
    if isinstance(node, tree.Comprehension):
        return _comprehension(context, node, of_each)
    item = expecting(context, node.item, of_each)
    length = generics.size(context, node.length, "an array's length")
    if length is None:
        return context.lost(node.span, item)
    return context.add(Rule.REPEAT, node.span, item, detail=length)


def _comprehension(
    context: Context, node: tree.Comprehension, of_each: Expectation | None
) -> Vertex:
    values = constants.index_range(context, node.range, "the array's range", limits.VALUE_SCALARS)
    before = dict(context.versions)
    with context.region() as order:
        index = counter(context, node.index, values)
        item = expecting(context, node.item, of_each)
    if any(context.versions[variable] != current for variable, current in before.items()):
        message = "an array's element cannot assign to a variable outside it"
        context.report(Code.TYPE_MISMATCH, message, node.item.span, "use a `for` loop")
        context.versions, values = before, None
    if values is None:
        return context.lost(node.span, item)
    body = Region((index,), tuple(order), (item,))
    end = node.range.high
    generic = context.generics.get(end.text) if isinstance(end, tree.Name) else None
    length = generic if isinstance(generic, Size) and generic.value == len(values) else None
    return context.add(
        Rule.MAP, node.span, item, detail=length or Size(len(values)), regions=(body,)
    )
