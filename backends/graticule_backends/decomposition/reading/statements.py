"""Statements as steps. A loop is looked into, and so is a branch that has been opened."""

from collections.abc import Iterator
from contextlib import contextmanager

from graticule_backends.decomposition.comments import Comments, comments_around
from graticule_backends.decomposition.frames import Interval
from graticule_backends.decomposition.reading import banks, expressions
from graticule_backends.decomposition.reading.reader import Reader
from graticule_backends.decomposition.steps import Code, Loop, Role, Value, values_in
from graticule_language.hypergraph import Rule
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.types import Array, Bool, Int, Quantity, holds_array

_NESTED_ASSIGNMENT = "it assigns to a variable in the middle of an expression"


def block(reader: Reader, node: tree.Block, has_value: bool = False) -> None:
    """The caller reads the result of a block that has a value."""
    items = [*node.statements, *filter(None, [node.result])]
    comments = comments_around(reader.frame.text, node.span, [each.span for each in items])
    for item, around in zip(items, comments, strict=True):
        if not (has_value and item is node.result):
            reader.frame.db.checkpoint()
            first = len(reader.steps)
            with reader.changed(statement=reader.frame.place(item)):
                _statement(reader, item)
            reader.forget(reader.mentioned(item.span, only_assigned=True))
            _attach(reader, first, item, around)


def _attach(reader: Reader, first: int, item: tree.Node, comments: Comments) -> None:
    """To the statement's own step or, if it holds others, to the first of those."""
    made = [each for each in reader.steps[first:] if not each.copies]
    written = [each for each in made if each.head or not each.defines]
    if not written:
        return
    depth = len(reader.loops)
    loop = next((each.loops[depth] for each in written if each.loops[depth:]), None)
    if loop and isinstance(item, tree.For | tree.Loop):
        loop.comments = comments.lines
    elif written[-1].statement.span == item.span:
        written[-1].comments = comments
    else:
        inner = written[0].comments
        written[0].comments = inner._replace(before=(*comments.lines, *inner.before))


def _statement(reader: Reader, node: tree.Statement | tree.Expression) -> None:
    match node:
        case tree.Binding():
            _binding(reader, node)
        case tree.Assignment():
            _assignment(reader, node)
        case tree.For():
            _for(reader, node)
        case tree.Loop() if not reader.loops and not reader.guard:
            with _looping(reader, Loop(("loop",), 1, is_endless=True), node.body.span):
                block(reader, node.body)
        case tree.Loop():
            _whole(reader, node, "a `loop` inside another statement is not split")
        case tree.While():
            _whole(reader, node, "the rounds of a `while` follow data, so it is not split")
        case tree.Effect():
            _statement(reader, node.value)
        case tree.If():
            _branch(reader, node)
        case _ if reader.mentioned(node.span, only_assigned=True):
            _whole(reader, node, _NESTED_ASSIGNMENT, ";")
        case _:
            piece = expressions.expression(reader, node)
            reader.add(node.span, (*piece.code, ";"), piece.needs, **piece.details)


def _whole(reader: Reader, node: tree.Node, obstacle: str, end: str = "") -> None:
    piece = expressions.whole(reader, node, obstacle)
    reader.add(node.span, (*piece.code, end), piece.needs, **piece.details)


def _branch(reader: Reader, node: tree.If) -> None:
    if not expressions.is_branch_opened(reader, node, node.condition):
        piece = expressions.whole_branch(reader, node, node.condition)
        reader.add(node.span, piece.code, piece.needs, **piece.details)
        return
    _, taken, not_taken = expressions.condition(reader, node.condition)
    with reader.changed(guard=taken):
        block(reader, node.then)
    with reader.changed(guard=not_taken):
        if isinstance(node.otherwise, tree.If):
            _branch(reader, node.otherwise)
        elif node.otherwise:
            block(reader, node.otherwise)


def _binding(reader: Reader, node: tree.Binding) -> None:
    frame = reader.frame
    if frame.place(node) in reader.approach.bank_lengths:
        banks.declare(reader, node)
        return
    if reader.mentioned(node.span, only_assigned=True):
        piece = expressions.whole(reader, node.value, _NESTED_ASSIGNMENT)
    elif node.mutable and not holds_array(frame.stated_type(node.value)):
        piece = expressions.Piece(expressions.operand(reader, node.value))
    else:
        piece = expressions.expression(reader, node.value)
    declared: list[tuple[Span, Code]] = []
    values = []
    for vertex in frame.within(node.pattern.span, Rule.LET, Rule.VARIABLE):
        edge, type_ = frame.body.graph.edges[vertex], frame.type_at(vertex)
        name = edge.detail.name
        # An opened branch or call has no scope of its own, so its names could hide others.
        may_hide = frame is not reader.root or (bool(reader.guard) and not frame.is_unique(name))
        if node.mutable:
            value = Value(name, Role.VARIABLE, type_, may_hide)
        else:
            value = Value(name, Role.LET, reader.carried(vertex), may_hide)
        value.kept = reader.memory_of(value, type_)
        if value.kept and isinstance(type_, Array) and isinstance(node.pattern, tree.Name):
            reader.arrays[frame.place(node)] = type_
        if isinstance(node.pattern, tree.Name) and not values_in(piece.code):
            reader.initial[value] = piece.code
        declared.append((edge.span, (value,)))
        reader.scope[edge.span] = value
        values.append(value)
    last = node.type or node.pattern
    head = reader.text(Span(node.span.start, last.span.end), declared)
    stated = frame.stated_type(node.value)
    reader.add(
        node.span,
        piece.code,
        piece.needs,
        head=(*head, " ="),
        defines=tuple(values),
        otherwise=reader.zero(stated),
        **piece.details,
    )


def _assignment(reader: Reader, node: tree.Assignment) -> None:
    after_root = Span(node.target.span.start + 1, node.span.end)
    if reader.mentioned(after_root, only_assigned=True):
        _whole(reader, node, _NESTED_ASSIGNMENT)
    elif access := banks.access_in(reader, node.target):
        banks.assign(reader, node, access)
    else:
        target = expressions.path(reader, node.target)
        value = expressions.operand(
            reader, node.value, expressions.type_of_target(reader, node.target)
        )
        code = reader.text(node.span, [(node.target.span, target), (node.value.span, value)])
        apart = [node.value.span, *expressions.indices(node.target)]
        reader.add(node.span, code, reader.frame.needs(node.span, apart))


def _for(reader: Reader, node: tree.For) -> None:
    frame, bounds = reader.frame, node.range
    is_fixed = all(
        isinstance(each, Value) and each.is_constant for each in reader.mentioned(bounds.span)
    )
    if not is_fixed:
        _whole(reader, node, "the bounds of this `for` follow data, so it is not split")
        return
    low, high = (frame.interval(frame.vertex(each)) for each in (bounds.low, bounds.high))
    counter = frame.vertex(node.index)
    span = (low[0], high[1] - (not bounds.inclusive)) if low and high else None
    first, last = (frame.estimate(frame.vertex(each)) for each in (bounds.low, bounds.high))
    rounds = 1.0 if first is None or last is None else max(0, last - first + bounds.inclusive)
    stretches: list[tuple[Code, Interval | None, float]] = [
        (reader.text(bounds.span), span, rounds)
    ]
    if low and high and low[0] == low[1] and high[0] == high[1]:
        whole = range(low[0], high[0] + bounds.inclusive)
        if found := banks.stretches(reader, node, whole):
            stretches = [((f"{x.start}..{x.stop}",), (x[0], x[-1]), len(x)) for x in found]
    for written, values, rounds in stretches:
        index = Value(node.index.text, Role.FIXED, is_invented=frame is not reader.root)
        reader.scope[node.index.span], frame.intervals[counter] = index, values
        loop = Loop(("for ", index, " in ", *written), rounds)
        with _own_variables(reader, node), _looping(reader, loop, node.body.span):
            block(reader, node.body)


@contextmanager
def _looping(reader: Reader, loop: Loop, body: Span) -> Iterator[None]:
    """What the loop does not assign to is read once, before it."""
    assigned = reader.mentioned(body, only_assigned=True)
    for at, bound, _ in reader.frame.uses(body):
        value = reader.scope.get(bound.name.span)
        is_outer = bound.name.span.start < body.start
        if isinstance(value, Value) and is_outer and value not in assigned and reader.loops:
            reader.read(value, at)
    reader.forget(assigned)
    with reader.changed(loops=(*reader.loops, loop), readings=dict(reader.readings)):
        yield


@contextmanager
def _own_variables(reader: Reader, node: tree.For) -> Iterator[None]:
    """A loop works on copies of the numbers that it assigns to.

    A running total can then go from loop to loop, instead of each term going to the total.
    """
    copies: dict[Span, tuple[Value, Value]] = {}
    for _, bound, is_assigned in reader.frame.uses(node.span) if reader.loops else ():
        declared = bound.name.span
        value = reader.scope.get(declared)
        is_outer = declared.start < node.span.start and declared not in copies
        if is_assigned and is_outer and isinstance(value, Value) and _is_number(value):
            copies[declared] = value, stand_in(reader, value, node.span)
    reader.scope.update({declared: copy for declared, (_, copy) in copies.items()})
    yield
    for declared, (value, copy) in copies.items():
        reader.scope[declared] = value
        with reader.changed(guard=()):
            reader.add(node.span, (value, " = ", reader.read(copy), ";"), copies=copy)
        reader.forget([value])


def stand_in(reader: Reader, variable: Value, span: Span) -> Value:
    assert variable.type
    copy = Value(variable.name, Role.VARIABLE, variable.type, stands_for=variable)
    annotation = (reader.frame.spelled(variable.type),)
    with reader.changed(guard=()):
        code = reader.initial.get(variable) or (reader.read(variable),)
        return reader.define(copy, variable.type, span, code, annotation=annotation, copies=copy)


def _is_number(value: Value) -> bool:
    type_ = value.type
    return isinstance(type_, Int | Bool) or (isinstance(type_, Quantity) and type_.form.is_real)
