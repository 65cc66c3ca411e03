"""Blocks, variables and control flow, put into SSA form."""

from collections.abc import Callable
from fractions import Fraction

from graticule_language.diagnostics import Code, Fix, Label
from graticule_language.elaborate import annotations, expressions
from graticule_language.elaborate.context import Context, Local
from graticule_language.hypergraph import (
    Assignment,
    Binding,
    Expectation,
    Literal,
    Region,
    Rule,
    Selector,
    Vertex,
)
from graticule_language.modules import keyword
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.types import BOOL, INT, NOTHING

NO_VALUE = Expectation(NOTHING, "a statement")


def block(context: Context, node: tree.Block, expectation: Expectation | None) -> Vertex:
    """Elaborates into the current region and scope."""
    statements, result = node.statements, node.result
    wants_value = expectation is not None and expectation.type != NOTHING
    if result is None and wants_value and statements and isinstance(statements[-1], tree.Effect):
        result = _without_semicolon(context, statements[-1])
        statements = statements[:-1]
    for each in statements:
        statement(context, each)
    if result is not None:
        return expressions.expecting(context, result, expectation)
    nothing = context.add(Rule.TUPLE, Span(node.span.end - 1, node.span.end))
    return expect(context, nothing, expectation) if expectation else nothing


def expect(context: Context, value: Vertex, expectation: Expectation) -> Vertex:
    span = context.edges[value].span
    return context.add(Rule.EXPECT, span, value, detail=expectation)


def conditional(context: Context, node: tree.If, expectation: Expectation | None) -> Vertex:
    if node.pattern is None:
        condition = expressions.expecting(context, node.condition, Expectation(BOOL, "a condition"))
    else:
        tested = expressions.expression(context, node.condition)
        condition = _unwrap(context, tested, 0)
    if node.otherwise is None:
        expectation = Expectation(NOTHING, "an `if` without `else`")

    def then() -> Vertex:
        if node.pattern is not None:
            _bind(context, node.pattern, _unwrap(context, tested, 1), Rule.LET, False)
        return block(context, node.then, expectation)

    def otherwise() -> Vertex:
        match node.otherwise:
            case tree.Block():
                return block(context, node.otherwise, expectation)
            case tree.If():
                return expressions.expecting(context, node.otherwise, expectation)
        return context.add(Rule.TUPLE, Span(node.span.end, node.span.end))

    return _branch(context, node.span, condition, then, otherwise)


def or_else(
    context: Context, span: Span, first: tree.Expression, fallback: tree.Expression
) -> Vertex:
    """The fallback is evaluated only if it is needed."""
    tested = expressions.expression(context, first)
    return _branch(
        context,
        span,
        _unwrap(context, tested, 0),
        lambda: _unwrap(context, tested, 1),
        lambda: expressions.expression(context, fallback),
    )


def _unwrap(context: Context, optional: Vertex, part: int) -> Vertex:
    return context.add(Rule.UNWRAP, context.edges[optional].span, optional, detail=part)


def short_circuit(context: Context, node: tree.Binary) -> Vertex:
    operator = node.operator
    expectation = Expectation(BOOL, f"an operand of `{operator.text}`")
    left = expressions.expecting(context, node.left, expectation)

    def right() -> Vertex:
        return expressions.expecting(context, node.right, expectation)

    def settled() -> Vertex:
        return context.add(Rule.BOOLEAN, operator.span, detail=operator.text == "or")

    arms = (right, settled) if operator.text == "and" else (settled, right)
    return _branch(context, node.span, left, *arms)


def _branch(context: Context, span: Span, condition: Vertex, *arms: Callable[[], Vertex]) -> Vertex:
    before = context.versions
    regions, outcomes = [], []
    for arm in arms:
        context.versions = dict(before)
        with context.region() as order:
            value = arm()
        regions.append(Region((), tuple(order), (value,)))
        outcomes.append(context.versions)
    context.versions = before
    branch = context.add(Rule.IF, span, condition, regions=tuple(regions))
    for variable, current in before.items():
        versions = [outcome[variable] for outcome in outcomes]
        if any(version != current for version in versions):
            before[variable] = context.add(Rule.MERGE, span, branch, *versions)
    return context.add(Rule.MERGE, span, branch, *(region.results[0] for region in regions))


def _without_semicolon(context: Context, last: tree.Effect) -> tree.Expression:
    after = Span(last.value.span.end, last.span.end)
    context.report(
        Code.TYPE_MISMATCH,
        "this value is discarded, but the block needs a result",
        last.value.span,
        "a block's result is its last expression, with no `;` after it",
        [Fix.replacing("Remove the `;`", context.place(after), "")],
    )
    return last.value


def statement(context: Context, node: tree.Statement) -> None:
    match node:
        case tree.Binding():
            expectation = None
            if node.type is not None:
                declared = annotations.annotation(context, node.type)
                role = f"`{node.pattern.span.of(context.text)}`"
                expectation = Expectation(declared, role, context.place(node.type.span), True)
            value = expressions.expecting(context, node.value, expectation)
            rule = Rule.VARIABLE if node.mutable else Rule.LET
            _bind(context, node.pattern, value, rule, expectation is not None)
        case tree.Assignment():
            _assign(context, node)
        case tree.For():
            bound = Expectation(INT, "a loop's bound")
            start = expressions.expecting(context, node.range.low, bound)
            stop = expressions.expecting(context, node.range.high, bound)
            _loop(context, node, (start, stop), lambda: block(context, node.body, NO_VALUE))
        case tree.While():
            _while(context, node)
        case tree.Loop():
            first = len(context.edges)
            _loop(context, node, (), lambda: block(context, node.body, NO_VALUE))
            _require_communication(context, node, first)
        case tree.Effect():
            expressions.expecting(context, node.value, NO_VALUE)


def _bind(
    context: Context, pattern: tree.Pattern, value: Vertex, rule: Rule, annotated: bool
) -> None:
    if isinstance(pattern, tree.TuplePattern):
        for position, item in enumerate(pattern.items):
            detail = (position, len(pattern.items))
            part = context.add(Rule.ITEM, pattern.span, value, detail=detail)
            _bind(context, item, part, rule, annotated)
        return
    vertex = context.add(rule, pattern.span, value, detail=Binding(pattern.text, annotated))
    context.bind(pattern.text, Local(vertex, pattern.span))
    if rule is Rule.VARIABLE:
        context.versions[vertex] = vertex


def _assign(context: Context, node: tree.Assignment) -> None:
    root, steps = _target(node.target)
    indices = [
        expressions.expression(context, step.index)
        for step in steps
        if isinstance(step, tree.Index)
    ]
    value = expressions.expression(context, node.value)
    variable = _assigned_variable(context, root)
    if variable is None:
        context.lost(node.span, value, *indices)
        return
    path = tuple(
        Selector(step.name.text, step.name.span) if isinstance(step, tree.Field) else None
        for step in steps
    )
    _update(context, root.span, Assignment(path, variable, node.target.span), value, *indices)


def _update(context: Context, span: Span, assignment: Assignment, *sources: Vertex) -> None:
    variable = assignment.variable
    update = context.add(Rule.UPDATE, span, context.versions[variable], *sources, detail=assignment)
    context.versions[variable] = update
    context.feed_back(variable, update)


def _target(target: tree.Expression) -> tuple[tree.Expression, list[tree.Field | tree.Index]]:
    steps = []
    while isinstance(target, tree.Field | tree.Index):
        steps.append(target)
        target = target.base
    return target, steps[::-1]


def _assigned_variable(context: Context, root: tree.Expression) -> Vertex | None:
    if not isinstance(root, tree.Name):
        context.report(Code.SYNTAX, "only a variable or a part of one is assigned to", root.span)
        return None
    local = context.locals.get(root.text)
    if local and context.rule(local.vertex) is Rule.VARIABLE:
        return local.vertex
    if local is None and context.resolve((root,)) is None:
        context.report_unknown("variable", root, context.locals)
        return None
    fixes = []
    before = context.text[: local.span.start].rstrip() if local else ""
    is_reset = keyword(context.db, context.declaration) == "neuron"
    if before.endswith("let") and not is_reset:
        introducer = context.place(Span(len(before) - len("let"), len(before)))
        fixes.append(Fix.replacing(f"Declare `{root.text}` with `var`", introducer, "var"))
    context.report(
        Code.TYPE_MISMATCH,
        f"`{root.text}` cannot be assigned to",
        root.span,
        f"only what is declared with `{'state' if is_reset else 'var'}` can change",
        fixes,
        [Label(context.place(local.span), "declared here")] if local else [],
    )
    return None


def _while(context: Context, node: tree.While) -> None:
    """A `for` over the limit, whose rounds do nothing once the condition has been false."""
    gap = Span(node.span.start, node.span.start)
    limit = expressions.expecting(context, node.limit, Expectation(INT, "the limit of a `while`"))
    zero = context.add(Rule.NUMBER, gap, detail=Literal(Fraction(0), "whole"))
    start = expect(context, zero, Expectation(INT, "a loop's bound"))
    true = context.add(Rule.BOOLEAN, gap, detail=True)
    going = context.add(Rule.VARIABLE, gap, true, detail=Binding("", annotated=True))
    context.versions[going] = going

    def while_going(work: Callable[[], Vertex]) -> Vertex:
        flag = context.add(Rule.READ, gap, context.versions[going], detail="")
        return _branch(context, gap, flag, work, lambda: context.add(Rule.TUPLE, gap))

    def test_and_run() -> Vertex:
        holds = expressions.expecting(context, node.condition, Expectation(BOOL, "a condition"))
        _update(context, gap, Assignment((), going, gap), holds)
        return while_going(lambda: block(context, node.body, NO_VALUE))

    _loop(context, node, (start, limit), lambda: while_going(test_and_run), going)
    del context.versions[going]


def _loop(
    context: Context,
    node: tree.For | tree.While | tree.Loop,
    bounds: tuple[Vertex, ...],
    one_round: Callable[[], Vertex],
    *hidden: Vertex,
) -> None:
    named = (context.locals.get(name) for name in _assigned_names(context, node))
    assigned = (*hidden, *(local.vertex for local in named if local))
    before = {each: context.versions[each] for each in assigned if each in context.versions}
    head = Span(node.span.start, node.body.span.start)
    with context.region() as order:
        counters = [expressions.counter(context, _index(node), None)] if bounds else []
        carried = {each: context.add(Rule.CARRY, head, first) for each, first in before.items()}
        context.versions.update(carried)
        one_round()
    after = {variable: context.versions[variable] for variable in before}
    for variable, carry in carried.items():
        context.feed_back(carry, after[variable])
    body = Region((*counters, *carried.values()), tuple(order), tuple(after.values()))
    if isinstance(node, tree.Loop):
        context.add(Rule.LOOP, node.span, regions=(body,))
        context.versions.update(before)  # for what follows, which never runs
        return
    inclusive = isinstance(node, tree.For) and node.range.inclusive
    loop = context.add(Rule.FOR, node.span, *bounds, detail=inclusive, regions=(body,))
    for variable, first in before.items():
        context.versions[variable] = context.add(Rule.EXIT, head, loop, first, after[variable])


def _index(node: tree.For | tree.While | tree.Loop) -> tree.Name:
    nowhere = Span(node.span.start, node.span.start)
    return node.index if isinstance(node, tree.For) else tree.Name(nowhere, "")


def _assigned_names(context: Context, node: tree.Node) -> dict[str, None]:
    """Kept for each loop, so that a nest of them is searched only once."""
    if node in context.assigned:
        return context.assigned[node]
    found: dict[str, None] = {}
    if isinstance(node, tree.Assignment):
        root, _ = _target(node.target)
        if isinstance(root, tree.Name):
            found[root.text] = None
    for part in reversed(list(node.children())):
        found |= _assigned_names(context, part)
    if isinstance(node, tree.For | tree.While | tree.Loop):
        context.assigned[node] = found
    return found


def _require_communication(context: Context, node: tree.Loop, first: Vertex) -> None:
    span = Span(node.span.start, node.span.start + len("loop"))
    rules = {context.rule(vertex) for vertex in range(first, len(context.edges))}
    if keyword(context.db, context.declaration) != "kernel":
        message = "a `loop` never ends, so only a kernel can have one"
        context.report(Code.TYPE_MISMATCH, message, span, "use `for i in 0..n`")
    elif rules.isdisjoint((Rule.SEND, Rule.RECV, Rule.ERROR)):
        message = "this `loop` never communicates, so its node would spin for ever"
        context.report(Code.DEADLOCK, message, span, "`send` or `recv` in it, or use `for`")
