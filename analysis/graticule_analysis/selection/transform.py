"""Copies of a scalar body, with some operations replaced or some kinds changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from graticule_analysis.ir.dataflow import defined_by
from graticule_analysis.ir.model import (
    STATICS,
    Block,
    Buffer,
    Function,
    Length,
    Operation,
    Quire,
    Size,
    Value,
)
from graticule_analysis.ir.rewriting import Change, rewritten_block
from graticule_language.formats import RealFormat
from graticule_language.types import Scalar


def replaced(code: Function, replacement: Change) -> Function:
    """A replacement defines the same results. Its constants join the others, at the top."""
    statics: list[Operation] = []

    def in_place(operation: Operation) -> Iterator[Operation]:
        for each in replacement(operation):
            if each.op in STATICS:
                statics.append(each)
            else:
                yield each

    body = rewritten_block(code.body, in_place)
    return replace(code, body=replace(body, operations=(*statics, *body.operations)))


def values_of(code: Function) -> Iterator[tuple[Value, Operation | None]]:
    """Each with the operation that defines it, or None for the body's own parameters."""
    yield from ((value, None) for value in code.body.parameters)
    yield from ((value, each) for each in code.body.walk() for value in defined_by(each))


def kinds_in(value: Value) -> tuple[Any, ...]:
    """Its own kind, those of its cells, or that of what it accumulates."""
    match value.type:
        case Buffer(pattern):
            return pattern
        case Quire(of):
            return (of,)
    return (value.type,)


def has_plain_reals(code: Function) -> bool:
    return any(Scalar.REAL in kinds_in(value) for value, _ in values_of(code))


def in_format(code: Function, number: RealFormat) -> Function:
    """With that format for every plain real. Its constants are not rounded yet."""
    if not has_plain_reals(code):
        return code
    copies = {value: Value(_with_real(value.type, number)) for value, _ in values_of(code)}

    def copied(values: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(copies[each] for each in values)

    def block(old: Block) -> Block:
        operations = (
            replace(
                each,
                operands=copied(each.operands),
                results=copied(each.results),
                blocks=tuple(map(block, each.blocks)),
            )
            for each in old.operations
        )
        return Block(copied(old.parameters), tuple(operations), copied(old.results))

    return replace(code, body=block(code.body), sizes=copied_sizes(code, copies))


def copied_sizes(code: Function, copies: Mapping[Value, Value]) -> dict[Value, Size]:
    def copied(size: Size) -> Size:
        if not isinstance(size, Length):
            return size
        return replace(size, values=tuple(copies.get(each, each) for each in size.values))

    return {copies[value]: copied(size) for value, size in code.sizes.items() if value in copies}


def _with_real(kind: Any, number: RealFormat) -> Any:
    match kind:
        case Buffer(pattern, length):
            return Buffer(tuple(_with_real(each, number) for each in pattern), length)
        case Quire(of):
            return Quire(_with_real(of, number))
    return number if kind is Scalar.REAL else kind
