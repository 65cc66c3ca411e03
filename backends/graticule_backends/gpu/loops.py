"""Finds the loops whose rounds the threads of a group can share."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from graticule_analysis.ir.dataflow import constants_of, uses
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.model import Block, Function, Op, Operation, Value, walk
from graticule_language.types import Scalar

_FEWEST_ROUNDS = 32
_MOST_ROUNDS = 1 << 30  # so that a counter may pass the last round without wrapping
_ASSOCIATIVE = frozenset((Op.ADD, Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR))


@dataclass(frozen=True, slots=True)
class SharedLoop:
    """`terms` needs no earlier round, and gives what `fold` needs to update the carried values."""

    rounds: range
    terms: Block
    fold: Block
    tree: tuple[Op, ...] | None  # for each carried value, if the order makes no difference


class _Affine(NamedTuple):
    """An int that is `step` times a loop's index, plus something from `low` to `high`."""

    step: int
    low: int
    high: int


def shared_loops(function: Function) -> Mapping[Operation, SharedLoop]:
    """Empty unless every thread of a group can run all the rest of the body alike."""
    constants = {x: n for x, n in constants_of(function.body).items() if x.type is Scalar.INT}
    found = {}
    for operation in function.body.operations:
        ops = {each.op for each in operation.walk()}
        if Op.CHECK in ops:
            return {}
        if operation.op is Op.FOR and (loop := _shared(operation, constants)):
            found[operation] = loop
        elif operation.blocks and Op.STORE in ops:
            return {}
    return found


def _shared(loop: Operation, constants: Mapping[Value, int]) -> SharedLoop | None:
    (body,), (start, stop) = loop.blocks, map(constants.get, loop.operands[:2])
    if start is None or stop is None or stop - start < _FEWEST_ROUNDS:
        return None
    if max(-start, stop) > _MOST_ROUNDS or early_exit(loop):
        return None
    dependent, terms, fold = set(body.parameters[1:]), list[Operation](), list[Operation]()
    for operation in body.operations:
        is_dependent = not dependent.isdisjoint(uses([operation]))
        (fold if is_dependent else terms).append(operation)
        dependent.update(operation.results if is_dependent else ())
    if not terms or any(each.op is Op.STORE for each in walk(fold)):
        return None
    if not _stores_apart(body, constants):
        return None
    needed = Counter([*uses(fold), *body.results])
    handed = tuple(value for each in terms for value in each.results if value in needed)
    makers = {each.results[0]: each for each in fold if each.op in _ASSOCIATIVE}
    tree = tuple(
        makers[new].op
        for old, new in zip(body.parameters[1:], body.results, strict=True)
        if new in makers and new.type is Scalar.INT and old in makers[new].operands
        if needed[old] == needed[new] == 1
    )
    return SharedLoop(
        range(start, stop),
        Block((), tuple(terms), handed),
        Block((), tuple(fold), body.results),
        tree if len(tree) == len(fold) == len(body.results) else None,
    )


def _stores_apart(body: Block, constants: Mapping[Value, int]) -> bool:
    """Whether each round writes cells of its own, in buffers that no round reads."""
    forms = {value: _Affine(0, number, number) for value, number in constants.items()}
    forms[body.parameters[0]] = _Affine(1, 0, 0)
    written, read = defaultdict[Value, list[_Affine]](list), set[Value]()
    for each in body.walk():
        match each.op, [forms.get(operand) for operand in each.operands[:2]]:
            case Op.LOAD, _:
                read.add(each.operands[0])
            case Op.STORE, [_, cell]:
                if cell is None:
                    return False
                written[each.operands[0]].append(cell)
            case Op.FOR, [_Affine(0, low, _), _Affine(0, _, high)]:
                forms[each.blocks[0].parameters[0]] = _Affine(0, low, high - 1)
            case Op.ADD, [_Affine() as a, _Affine() as b]:
                forms[each.results[0]] = _Affine(a.step + b.step, a.low + b.low, a.high + b.high)
            case Op.MUL, [_Affine(step, low, high), _Affine(0, by, same)] if by == same > 0:
                forms[each.results[0]] = _Affine(step * by, low * by, high * by)
    return read.isdisjoint(written) and all(
        {cell.step for cell in cells} == {cells[0].step}
        and max(cell.high for cell in cells) - min(cell.low for cell in cells) < cells[0].step
        for cells in written.values()
    )
