"""An array that no node can hold, as banks that each can."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from graticule_backends.decomposition.frames import Interval
from graticule_backends.decomposition.reading import expressions, statements
from graticule_backends.decomposition.reading.reader import Banked, Reader
from graticule_backends.decomposition.steps import Code, Loop, Role, Value
from graticule_language import diagnostics
from graticule_language.chips.fabric import Operation
from graticule_language.diagnostics import Diagnostic, DiagnosticError
from graticule_language.hypergraph import Rule
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.types import Array

_COMPARING = frozenset((str(Operation.OP),))
_MOST_STRETCHES_A_BANK = 4
_MOST_ROUNDS_TRIED = 1 << 16


def declare(reader: Reader, node: tree.Binding) -> None:
    frame = reader.frame
    vertex = next(frame.within(node.pattern.span, Rule.LET, Rule.VARIABLE))
    type_, name = frame.type_at(vertex), node.pattern.span.of(frame.text)
    assert isinstance(type_, Array)
    reader.arrays[frame.place(node)] = type_
    length, banks = reader.approach.bank_lengths[frame.place(node)], []
    for number, start in enumerate(range(0, type_.length, length)):
        cells = range(start, min(start + length, type_.length))
        part = Array(type_.element, len(cells))
        bank = Value(f"{name}_{number}", Role.VARIABLE, part)
        code, needs = _initial(reader, node, cells), frame.needs(node.span)
        reader.define(bank, part, node.span, code, needs, (frame.spelled(part),))
        banks.append((cells, bank))
    reader.scope[node.pattern.span] = Banked(name, type_.element, tuple(banks))


def _initial(reader: Reader, node: tree.Binding, cells: range) -> Code:
    frame, value = reader.frame, node.value
    is_pure = not any(frame.within(value.span, Rule.RECV, Rule.SEND, Rule.UPDATE))
    match value:
        case tree.Repeat() if is_pure:
            return ("[", *reader.text(value.item.span), f"; {len(cells)}]")
        case tree.ArrayValue():
            return (
                "[",
                *reader.text(value.items[cells[0]].span.through(value.items[cells[-1]].span)),
                "]",
            )
        case tree.Comprehension():
            first = frame.body.graph.edges[frame.vertex(value.index)].detail.values.start
            bounds = f"{first + cells.start}..{first + cells.stop}"
            return reader.text(value.span, [(value.range.span, (bounds,))])
        case tree.Name():
            return (
                "[",
                *reader.text(value.span),
                f"[cell] for cell in {cells.start}..{cells.stop}]",
            )
    name = node.pattern.span.of(frame.text)
    raise DiagnosticError(
        Diagnostic(
            diagnostics.Code.RESOURCE_EXCEEDED,
            f"`{name}` is too large for a node of `{reader.room.name}`, "
            "but its first value is worked out all at once",
            frame.place(value),
            hint="start it as a list, a comprehension, or `[x; N]` with no `recv` in `x`",
        )
    )


def access_in(reader: Reader, node: tree.Expression) -> tree.Index | None:
    """The step of a path such as `a[i].x` that picks an element of a banked array."""
    while isinstance(node, tree.Field | tree.Index):
        if isinstance(node, tree.Index) and _banked(reader, node.base):
            return node
        node = node.base
    return None


def element(reader: Reader, node: tree.Index) -> Code:
    """Where the bank follows data, each bank gives an element or zero, and one is chosen."""
    array, index, reached = _locate(reader, node)
    if len(reached) == 1:
        return _cell(*reached[0], index)
    code: list[str | Value] = []
    for (cells, bank), guard in zip(reached, _guards(reader, reached, index), strict=True):
        item = Value(f"{bank.name}_item", Role.TEMPORARY, array.element)
        with reader.changed(guard=guard):
            reader.define(item, array.element, node.span, _cell(cells, bank, index), _COMPARING)
        test = () if bank is reached[-1][1] else ("if ", *index, f" < {cells.stop}")
        code += (*test, " { ", item, " }", " else " if test else "")
    chosen = Value(f"{array.name}_item", Role.TEMPORARY, array.element, needs_parentheses=True)
    return (reader.define(chosen, array.element, node.span, tuple(code), _COMPARING),)


def assign(reader: Reader, node: tree.Assignment, access: tree.Index) -> None:
    frame = reader.frame
    array, index, reached = _locate(reader, access)
    rest = reader.text(Span(access.span.end, node.target.span.end))
    value = expressions.operand(reader, node.value, expressions.type_of_target(reader, node.target))
    needs = frame.needs(node.span, [node.value.span, access.index.span])
    if len(reached) > 1:
        value = reader.named(value, f"{array.name}_entry", frame.vertex(node.value))
        needs |= _COMPARING
    for (cells, bank), guard in zip(reached, _guards(reader, reached, index), strict=True):
        with reader.changed(guard=guard):
            reader.add(node.span, (*_cell(cells, bank, index), *rest, " = ", *value, ";"), needs)


def stretches(reader: Reader, node: tree.For, rounds: range) -> list[range]:
    """The rounds of a loop, divided where an index passes from one bank to another."""
    frame, counter = reader.frame, reader.frame.vertex(node.index)
    accesses = [
        (array, frame.vertex(each.index))
        for each in node.body.walk()
        if isinstance(each, tree.Index) and (array := _banked(reader, each.base))
    ]
    if not accesses or len(rounds) > _MOST_ROUNDS_TRIED:
        return []

    def banks_reached(round_: int) -> object:
        frame.intervals[counter] = (round_, round_)
        return [_reached(array, frame.interval(index)) for array, index in accesses]

    runs = [list(run) for _, run in groupby(rounds, key=banks_reached)]
    most = _MOST_STRETCHES_A_BANK * sum(len(array.banks) for array, _ in accesses)
    return [range(run[0], run[-1] + 1) for run in runs] if 1 < len(runs) <= most else []


def reduction(reader: Reader, node: tree.Call) -> Code:
    """`sum` or `dot` as loops that hand on a running total, so that it is added up in order."""
    frame, vertex = reader.frame, reader.frame.vertex(node)
    arrays = [_banks_of(reader, each.value) for each in node.arguments]
    type_ = frame.type_at(vertex)
    needs = frame.needs(node.span, [each.span for each in node.arguments])

    def term(position: int, index: Code) -> Value:
        factors: list[str | Value] = []
        for argument, banks in zip(node.arguments, arrays, strict=True):
            cells, bank = next(each for each in banks if position in each[0])
            array = frame.type_at(frame.vertex(argument.value))
            assert isinstance(array, Array)
            code: Code = (*bank, "[", *index, f" - {cells.start}]" if cells.start else "]")
            if not reader.is_constant(code, frozenset()):
                item = Value(
                    f"{expressions.subject(argument.value)}_item".lstrip("_"),
                    Role.TEMPORARY,
                    array.element,
                )
                code = (reader.define(item, array.element, node.span, code),)
            factors += (" * ", *code) if factors else code
        product = Value("term", Role.TEMPORARY, type_)
        return reader.define(product, type_, node.span, tuple(factors), needs)

    total = Value("total", Role.VARIABLE, type_)
    reader.define(total, type_, node.span, (term(0, ("0",)),), annotation=(frame.spelled(type_),))
    borders = sorted({1, *(cells.stop for banks in arrays for cells, _ in banks)})
    for start, stop in pairwise(borders):
        total = statements.stand_in(reader, total, node.span) if start > 1 else total
        index = Value("cell", Role.FIXED)
        loop = Loop(("for ", index, f" in {start}..{stop}"), stop - start)
        with reader.changed(loops=(*reader.loops, loop)):
            code = (total, " = ", total, " + ", term(start, (index,)), ";")
            reader.add(node.span, code, needs - {str(Operation.MUL)})
    return (reader.read(total),)


def _banks_of(reader: Reader, node: tree.Expression) -> list[tuple[range, Code]]:
    if array := _banked(reader, node):
        return [(cells, (bank,)) for cells, bank in array.banks]
    vertex = reader.frame.vertex(node)
    type_, code = reader.frame.type_at(vertex), expressions.operand(reader, node)
    assert isinstance(type_, Array)
    is_name = isinstance(node, tree.Name)
    return [(range(type_.length), code if is_name else reader.named(code, "items", vertex))]


def _banked(reader: Reader, node: tree.Expression) -> Banked | None:
    found = reader.mentioned(node.span) if isinstance(node, tree.Name) else []
    return found[0] if found and isinstance(found[0], Banked) else None


def _locate(reader: Reader, node: tree.Index) -> tuple[Banked, Code, Sequence[tuple[range, Value]]]:
    array, vertex = _banked(reader, node.base), reader.frame.vertex(node.index)
    assert array
    index = expressions.operand(reader, node.index)
    reached = _reached(array, reader.frame.interval(vertex))
    if len(reached) > 1:
        index = reader.named(index, f"{array.name}_index", vertex)
    return array, index, reached


def _reached(array: Banked, indices: Interval | None) -> Sequence[tuple[range, Value]]:
    """An index that is out of range goes to the first or last bank, and fails there."""
    if indices is None:
        return array.banks
    length, last = len(array.banks[0][0]), len(array.banks) - 1
    first, final = (min(max(each // length, 0), last) for each in indices)
    return array.banks[first : final + 1]


def _guards(reader: Reader, reached: Sequence[tuple[range, Value]], index: Code) -> Iterator[Code]:
    for number, (cells, _) in enumerate(reached):
        tests = [reader.guard] if reader.guard else []
        tests += [(*index, f" >= {cells.start}")] * (number > 0)
        tests += [(*index, f" < {cells.stop}")] * (number < len(reached) - 1)
        yield tuple(each for test in tests for each in (" and ", *test))[1:]


def _cell(cells: range, bank: Value, index: Code) -> Code:
    if len(index) == 1 and isinstance(index[0], str) and index[0].isdecimal():
        return (bank, f"[{int(index[0]) - cells.start}]")
    return (bank, "[", *index, f" - {cells.start}]" if cells.start else "]")
