"""Builds the branches and loops of a scalar body."""

from collections.abc import Callable, Sequence

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.builder import Builder, Scope
from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import (
    ELEMENTARY,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    kind_of,
)
from graticule_language.types import Scalar

Row = Sequence[Value]

# Computing both sides of a branch pays while they are this short, since a batch then vectorises.
_SPECULATED_OPERATIONS = 48


def count(
    code: Builder, start: Value, stop: Value, carried: Row, body: Callable[[Value, Row], Row]
) -> Row:
    """A FOR, never unrolled. `body(index, carried)` gives the next carried values."""
    indices = Interval(code.interval(start).low, code.interval(stop).high - 1)
    if indices.high < indices.low:
        return carried
    index, parameters, scope = code.counter(indices), _like(carried), Scope()
    with code.inside(scope):
        following = body(index, parameters)
    block = code.close(scope, (index, *parameters), following)
    results = _like(carried)
    code.append(Op.FOR, (start, stop, *carried), results, blocks=(block,))
    return [
        first if later is parameter else result
        for first, parameter, later, result in zip(
            carried, parameters, following, results, strict=True
        )
    ]


def for_each(code: Builder, start: Value, stop: Value, action: Callable[[Value], None]) -> None:
    """A FOR that carries nothing."""

    def body(index: Value, _: Row) -> Row:
        action(index)
        return ()

    count(code, start, stop, (), body)


def repeat(code: Builder, times: int, action: Callable[[Value], None]) -> None:
    for_each(code, code.integer(0), code.integer(times), action)


def forever(code: Builder, carried: Row, body: Callable[[Row], Row]) -> None:
    parameters, scope = _like(carried), Scope()
    with code.inside(scope):
        following = body(parameters)
    code.append(Op.LOOP, tuple(carried), (), blocks=(code.close(scope, parameters, following),))


def replaceable(code: Builder, callee: Function, buffers: Row, body: Callable[[], None]) -> None:
    """What an `extern` function's kernel, passed those buffers, may be called instead of."""
    scope, first = Scope(), code.integer(0)
    with code.inside(scope):
        body()
        for position, buffer in enumerate(buffers):
            cell = Value(buffer_of(buffer).pattern[0])
            code.append(Op.LOAD, (buffer, first), (cell,), position)
    block = code.close(scope, (Value(Scalar.INT),), ())
    code.append(Op.FOR, (first, code.integer(1)), (), callee, (block,))


def branch(
    code: Builder, condition: Value, if_true: tuple[Scope, Row], if_false: tuple[Scope, Row]
) -> Row:
    """Joins two finished scopes, each with its results: by SELECTs if it can, else an IF."""
    operations = (*if_true[0].operations, *if_false[0].operations)
    is_short = len(operations) <= _SPECULATED_OPERATIONS
    if is_short and all(_is_harmless(code, each) for each in operations):
        pairs = zip(_hoist(code, *if_true), _hoist(code, *if_false), strict=True)
        return [code.emit(Op.SELECT, condition, *pair) for pair in pairs]
    blocks = tuple(code.close(scope, (), values) for scope, values in (if_true, if_false))
    results = _like(if_true[1])
    code.append(Op.IF, (condition,), results, blocks=blocks)
    return [
        first if first is second else result
        for first, second, result in zip(if_true[1], if_false[1], results, strict=True)
    ]


def _is_harmless(code: Builder, operation: Operation) -> bool:
    """Whether it is cheap, and safe to run even where its branch is not taken."""
    match operation.op:
        case Op.FLOOR_DIV | Op.MOD:
            return code.interval(operation.operands[1]).low > 0
        case Op.ACCUMULATE:
            return False
        case Op.LOAD:
            return code.known(operation.operands[1]) is not None
    return operation.op in ARITHMETIC and operation.op not in ELEMENTARY


def _hoist(code: Builder, scope: Scope, values: Row) -> Row:
    """Emits a scope's operations again in the current one, where they can be shared."""
    origin = code.origin
    moved: dict[Value, Value] = {}
    for operation in scope.operations:
        code.origin, (result,) = operation.origin, operation.results
        operands = [moved.get(operand, operand) for operand in operation.operands]
        if operation.op is Op.LOAD:
            moved[result] = code.load(operands[0], operands[1], kind_of(result))
        else:
            moved[result] = code.emit(operation.op, *operands, kind=kind_of(result))
    code.origin = origin
    return [moved.get(value, value) for value in values]


def _like(values: Row) -> tuple[Value, ...]:
    return tuple(Value(value.type) for value in values)
