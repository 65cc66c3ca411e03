"""Expressions as steps: one for each operation, in the order in which they are evaluated."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graticule_backends.decomposition.frames import Frame
from graticule_backends.decomposition.reading import banks, statements
from graticule_backends.decomposition.reading.reader import Banked, Reader
from graticule_backends.decomposition.steps import Code, Role, Value
from graticule_language.hypergraph import Rule
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import is_gap
from graticule_language.types import BOOL, Array, Port, Struct, Type, holds_array

_NOUNS = {"+": "total", "-": "difference", "*": "product", "/": "ratio", "%": "remainder"}
_NOUNS |= {"**": "power", ">>": "moved", "^": "product", "&": "product", "|": "product"}


class Piece(NamedTuple):
    """The outermost operation of an expression, which its user makes a step of."""

    code: Code
    needs: frozenset[str] = frozenset()
    details: Mapping[str, Any] = {}  # of that step


def expression(reader: Reader, node: tree.Expression) -> Piece:
    frame = reader.frame
    match node:
        case tree.Parenthesised():
            return expression(reader, node.inner)
        case tree.Name():
            return Piece(reader.text(node.span), frame.needs(node.span))
        case tree.Field() | tree.Index():
            return Piece(path(reader, node), frame.needs(node.span, indices(node)))
        case tree.If():
            return _choice(reader, node)
        case tree.Binary(operator=tree.Name(text="and" | "or")):
            return _short_circuit(reader, node)
        case tree.Binary():
            return _operation(reader, node, (node.left, node.right))
        case tree.Unary():
            return _operation(reader, node, (node.operand,))
        case tree.TupleValue() | tree.ArrayValue():
            return _operation(reader, node, node.items)
        case tree.Repeat():
            return _operation(reader, node, (node.item,))
        case tree.Call():
            return _call(reader, node)
    return whole(reader, node, "a comprehension is not split; a `for` loop would be")


def operand(reader: Reader, node: tree.Expression, stored_as: Type | None = None) -> Code:
    """What stands for the value: a temporary, unless it is a name or any part could work it out."""
    inner = node
    while isinstance(inner, tree.Parenthesised):
        inner = inner.inner
    piece = expression(reader, inner)
    if len(piece.code) == 1 and isinstance(piece.code[0], Value):
        return piece.code
    if reader.is_constant(piece.code, piece.needs) and not piece.details.get("scratch"):
        return piece.code if inner is node else ("(", *piece.code, ")")
    frame, vertex = reader.frame, reader.frame.vertex(inner)
    type_ = None if frame.is_fused_away(vertex) else reader.carried(vertex, stored_as)
    value = Value(_noun(inner), Role.TEMPORARY, type_)
    value.needs_parentheses = inner is not node or piece.code[0] == "if "
    type_ = frame.type_at(vertex)
    return (reader.define(value, type_, inner.span, piece.code, piece.needs, **piece.details),)


def whole(reader: Reader, node: tree.Node, obstacle: str = "", **details: Any) -> Piece:
    details.update(scratch=reader.frame.scratch(node.span), obstacle=obstacle)
    return Piece(reader.text(node.span), reader.frame.needs(node.span), details)


def path(reader: Reader, node: tree.Expression) -> Code:
    """A variable or a part of one, which is used where it is and not copied first."""
    match node:
        case tree.Index() if banks.access_in(reader, node) is node:
            return banks.element(reader, node)
        case tree.Index():
            index = operand(reader, node.index)
            base = path(reader, node.base)
            return reader.text(node.span, [(node.base.span, base), (node.index.span, index)])
        case tree.Field():
            return reader.text(node.span, [(node.base.span, path(reader, node.base))])
        case tree.Name():
            found = next(iter(reader.mentioned(node.span)), None)
            return (found,) if isinstance(found, Value) else reader.text(node.span)
    return operand(reader, node)


def type_of_target(reader: Reader, node: tree.Expression) -> Type | None:
    """Of a variable, or of an element or a field of one."""
    if not isinstance(node, tree.Index | tree.Field):
        (root,) = reader.mentioned(node.span)
        return root.type if isinstance(root, Value) else Array(root.element, 1)
    match type_of_target(reader, node.base), node:
        case Array(element), _:
            return element
        case Struct(names=names, items=items), tree.Field(name=name):
            return items[names.index(name.text)]
    return None


def condition(reader: Reader, node: tree.Expression) -> tuple[Code, Code, Code]:
    """Its value, and the guards of what runs when it is true, and when it is false."""
    piece = expression(reader, node)
    flag = Value("condition", Role.LET, BOOL)
    reader.define(flag, BOOL, node.span, piece.code, piece.needs, **piece.details)
    outer = (*reader.guard, " and ") if reader.guard else ()
    return (flag,), (*outer, flag) if flag.is_constant else (flag,), (*outer, "not ", flag)


def is_branch_opened(reader: Reader, node: tree.Node, unassigning: tree.Node) -> bool:
    return not _branch_obstacle(reader, node, unassigning) and reader.is_opened(node.span)


def whole_branch(reader: Reader, node: tree.Node, unassigning: tree.Node) -> Piece:
    obstacle = _branch_obstacle(reader, node, unassigning)
    return whole(reader, node, obstacle, openings=() if obstacle else (reader.frame.place(node),))


def _branch_obstacle(reader: Reader, node: tree.Node, unassigning: tree.Node) -> str:
    if isinstance(node, tree.If) and node.pattern:
        return "an `if let` is not split"
    if reader.mentioned(unassigning.span, only_assigned=True):
        return "its condition assigns to a variable"
    return ""


def _choice(reader: Reader, node: tree.If) -> Piece:
    if not is_branch_opened(reader, node, node):
        return whole_branch(reader, node, node)
    flag, *guards = condition(reader, node.condition)
    arms = []
    for arm, guard in zip((node.then, node.otherwise), guards, strict=True):
        with reader.changed(guard=guard):
            result: tree.Expression | tree.Block | None = arm
            if isinstance(arm, tree.Block):
                statements.block(reader, arm, has_value=True)
                result = arm.result
            assert result is not None and not isinstance(result, tree.Block)
            arms.append(operand(reader, result))
    return Piece(("if ", *flag, " { ", *arms[0], " } else { ", *arms[1], " }"))


def _short_circuit(reader: Reader, node: tree.Binary) -> Piece:
    if not is_branch_opened(reader, node, node):
        return whole_branch(reader, node, node)
    flag, taken, not_taken = condition(reader, node.left)
    with reader.changed(guard=taken if node.operator.text == "and" else not_taken):
        return Piece((*flag, f" {node.operator.text} ", *operand(reader, node.right)))


def _operation(
    reader: Reader, node: tree.Node, operands: Sequence[tree.Expression], **details: Any
) -> Piece:
    codes = [(each.span, operand(reader, each)) for each in operands]
    needs = reader.frame.needs(node.span, [each.span for each in operands])
    return Piece(reader.text(node.span, codes), needs, details)


def _call(reader: Reader, node: tree.Call) -> Piece:
    frame, arguments = reader.frame, [each.value for each in node.arguments]
    match frame.body.graph.edges[frame.vertex(node)].rule:
        case Rule.MERGE:
            return whole(reader, node, "`or_else` is not split")
        case Rule.SEND | Rule.RECV:
            declared = frame.type_at(frame.vertex(arguments[0]))
            token = declared.token if isinstance(declared, Port) else None
            port = (arguments[0].span, path(reader, arguments[0]))
            codes = [(each.span, operand(reader, each, token)) for each in arguments[1:]]
            needs = frame.needs(node.span, [each.span for each in arguments])
            return Piece(reader.text(node.span, [port, *codes]), needs)
        case Rule.DERIVATIVE:
            function, *rest = arguments
            held = function.arguments if isinstance(function, tree.Call) else ()
            return _operation(reader, node, [*(x.value for x in held if not is_gap(x)), *rest])
        case Rule.SUM | Rule.DOT if reader.is_opened(node.span):
            return Piece(banks.reduction(reader, node))
        case Rule.CALL if frame.place(node) in reader.approach.opened or any(
            isinstance(each, tree.Name) and reader.mentions_banks(each.span) for each in arguments
        ):
            callee = frame.callee(node)
            assert callee
            return Piece((_inlined(reader, node, callee),))
        case Rule.SUM | Rule.DOT | Rule.CALL:
            return _operation(reader, node, arguments, openings=(frame.place(node),))
    return _operation(reader, node, arguments)


def _inlined(reader: Reader, node: tree.Call, callee: Frame) -> Value:
    frame, function = reader.frame, callee.item
    assert isinstance(function, tree.Function)
    parameters = dict(zip(callee.body.graph.body.parameters, function.parameters, strict=True))
    sources = frame.body.graph.edges[frame.vertex(node)].sources
    by_position = sorted(zip(sources, parameters, strict=True))
    scope: dict[Span, Value | Banked] = {}
    for source, vertex in by_position:
        at = frame.body.graph.edges[source].span
        argument = next(x.value for x in node.arguments if x.span.start <= at.start < x.span.end)
        name, type_ = parameters[vertex].name, callee.type_at(vertex)
        callee.intervals[vertex] = frame.interval(source)
        same = reader.mentioned(at) if isinstance(argument, tree.Name) else []
        is_alike = type_ == frame.type_at(source)
        is_let = same and isinstance(same[0], Value) and same[0].role is Role.LET
        if same and is_alike and (is_let or holds_array(type_)):
            scope[name.span] = same[0]
            continue
        piece = expression(reader, argument)
        annotation = () if is_alike and not reader.guard else (callee.spelled(type_),)
        is_port = any(each.name == name.text for each in reader.parameters)
        stem = f"{name.text}_value" if is_port else name.text
        with reader.changed(frame=callee):
            scope[name.span] = value = Value(stem, Role.LET, reader.carried(vertex))
        reader.define(value, type_, at, piece.code, piece.needs, annotation, **piece.details)
    result = function.body.result
    assert result is not None
    value = Value(f"{function.name.text}_result", Role.LET, reader.carried(frame.vertex(node)))
    type_ = frame.type_at(frame.vertex(node))
    with reader.changed(frame=callee, scope=scope):
        statements.block(reader, function.body, has_value=True)
        with reader.changed(statement=callee.place(result)):
            piece = expression(reader, result)
            stated = (callee.spelled(type_),)
            details = piece.details
            return reader.define(
                value, type_, result.span, piece.code, piece.needs, stated, **details
            )


def indices(node: tree.Expression) -> list[Span]:
    """The parts of a path that have steps of their own."""
    found = []
    while isinstance(node, tree.Field | tree.Index):
        found += [node.index.span] if isinstance(node, tree.Index) else []
        node = node.base
    return found if isinstance(node, tree.Name) else [*found, node.span]


def _noun(node: tree.Expression) -> str:
    """A name for its value, from its operation and the first thing that it is applied to."""
    match node:
        case tree.Name():
            return node.text.lower()
        case tree.Parenthesised(inner=inner) | tree.Unary(operand=inner):
            return _noun(inner)
        case tree.Field():
            return f"{subject(node.base)}_{node.name.text}"
        case tree.Index():
            return f"{subject(node)}_item"
        case tree.Call(callee=tree.Name(text="recv")):
            return f"{subject(node)}_value"
        case tree.Call(callee=tree.Name() as name) | tree.Call(callee=tree.Field(name=name)):
            return f"{subject(node)}_{name.text}".lstrip("_")
        case tree.Binary():
            return f"{subject(node)}_{_NOUNS.get(node.operator.text, 'test')}".lstrip("_")
    return "chosen" if isinstance(node, tree.If) else "items"


def subject(node: tree.Node) -> str:
    """The first name that it works on."""
    match node:
        case tree.Name():
            return node.text.lower()
        case tree.Number():
            return ""
        case tree.Call():
            parts: Sequence[tree.Node] = [each.value for each in node.arguments]
        case tree.Binary():
            parts = (node.left, node.right)
        case tree.Unary():
            parts = (node.operand,)
        case _:
            parts = list(node.children())
    return next(filter(None, map(subject, parts)), "")
