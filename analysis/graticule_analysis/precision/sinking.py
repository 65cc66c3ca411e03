"""Turns SELECTs back into branches, so that what feeds one side is judged under its condition.

`if x > 0 { sqrt(x) } else { 0 }` takes the root on every run, but uses it only on some.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.dataflow import uses
from graticule_analysis.ir.model import Block, Op, Operation, Value
from graticule_analysis.ir.rewriting import with_blocks

_DEEPEST = 40
_MOST_COPIES = 4
_PARTIAL = (Op.DIV, Op.SQRT)  # the others that have a domain are never computed ahead of a branch
_PURE = ARITHMETIC - {Op.SELECT}
_Sunk = dict[Value, tuple[int, Operation]]
_Sides = frozenset[tuple[Value, int]] | None
"""Each is a condition and an operand of its SELECTs; None for a value wanted on every run."""


def with_branches(block: Block, depth: int = 0) -> Block:
    """Values keep their identity. One that feeds several branches is defined in each."""
    block, partial = _short_circuited(block)
    sides = _sides(block, partial) if depth < _DEEPEST else {}
    sunk = {
        operation.results[0]: (position, operation)
        for position, operation in enumerate(block.operations)
        if operation.op in ARITHMETIC and sides.get(operation.results[0])
    }
    kept = (each for each in block.operations if not each.results or each.results[0] not in sunk)
    operations = []
    for condition, group in groupby(kept, _condition):
        if condition is None:
            operations += [with_blocks(x, lambda inner: with_branches(inner, depth)) for x in group]
        else:
            operations += [_branch(each, sunk, depth) for each in _independent(list(group), sunk)]
    return replace(block, operations=tuple(operations))


def _condition(operation: Operation) -> Value | None:
    return operation.operands[0] if operation.op is Op.SELECT else None


def _short_circuited(block: Block) -> tuple[Block, set[Value]]:
    """An `and` or `or` chooses its right side, if that rests on an operation with a domain.

    Also gives the values that rest on one.
    """
    partial: set[Value] = set()
    operations = []
    for each in block.operations:
        if each.op in (Op.AND, Op.OR) and each.operands[1] in partial:
            (left, right), chosen = each.operands, Value(each.operands[1].type)
            arms = (right, left) if each.op is Op.AND else (left, right)
            operations.append(Operation(Op.SELECT, (left, *arms), (chosen,), each.origin))
            each = replace(each, operands=(left, chosen))
        elif each.op in _PARTIAL or (each.op in _PURE and not partial.isdisjoint(each.operands)):
            partial.update(each.results)
        operations.append(each)
    return replace(block, operations=tuple(operations)), partial


def _sides(block: Block, partial: set[Value]) -> dict[Value, _Sides]:
    """Only a value that rests on an operation with a domain is worth repeating on several sides."""
    sides: dict[Value, _Sides] = dict.fromkeys(block.results)

    def want(value: Value, new: _Sides) -> None:
        old = sides.get(value, new)
        both = old and new and old | new
        is_on_one_side = both and len({condition for condition, _ in both}) == len(both)
        most = _MOST_COPIES if value in partial else 1
        sides[value] = both if both and is_on_one_side and len(both) <= most else None

    for operation in reversed(block.operations):
        own = sides.get(operation.results[0]) if operation.op in ARITHMETIC else None
        for position, operand in enumerate(operation.operands):
            is_arm = operation.op is Op.SELECT and position and own is None
            want(operand, frozenset([(operation.operands[0], position)]) if is_arm else own)
        for inner in operation.blocks:
            sides.update(dict.fromkeys((*inner.results, *uses(inner.operations))))
    return sides


def _needed(results: Sequence[Value], sunk: _Sunk) -> tuple[Operation, ...]:
    needed: dict[int, Operation] = {}
    pending = list(results)
    while pending:
        found = sunk.get(pending.pop())
        if found and found[0] not in needed:
            needed[found[0]] = found[1]
            pending += found[1].operands
    return tuple(needed[each] for each in sorted(needed))


def _independent(selects: list[Operation], sunk: _Sunk) -> list[list[Operation]]:
    """They can be one branch unless a later one needs an earlier one's result."""
    arms = [operand for each in selects for operand in each.operands]
    reads = {*arms, *(operand for each in _needed(arms, sunk) for operand in each.operands)}
    if reads.isdisjoint(each.results[0] for each in selects):
        return [selects]
    return [[each] for each in selects]


def _branch(selects: Sequence[Operation], sunk: _Sunk, depth: int) -> Operation:
    arms = (tuple(each.operands[position] for each in selects) for position in (1, 2))
    blocks = tuple(with_branches(Block((), _needed(x, sunk), x), depth + 1) for x in arms)
    first, results = selects[0], tuple(each.results[0] for each in selects)
    return Operation(Op.IF, first.operands[:1], results, first.origin, None, blocks)
