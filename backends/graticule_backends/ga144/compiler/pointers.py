"""Walks arrays with A's own increment, rather than with addresses made from a loop's counter."""

from collections import Counter
from collections.abc import Iterable

from graticule_backends.ga144.compiler import primitives
from graticule_backends.ga144.compiler.steps import Body, Kind, Operand, Step, Word
from graticule_backends.ga144.instructions import Address


def with_delay_lines(body: Body) -> Body:
    """A loop that moves cells up by one, and a store to the first, become one pass upwards."""
    steps: list[Step] = []
    last_use: dict[str, Step] = {}  # of each place
    for old in body.steps:
        step = old.with_blocks(with_delay_lines)
        loop = last_use.get(step.detail) if step.kind is Kind.STORE else None
        if loop and (cells := _take_move(loop, step.inputs[1])):
            value, first = step.inputs
            step = Step(Kind.CODE, (value, cells, first), (), primitives.PUSH_IN)
            if not loop.blocks[0].steps and not loop.outputs:
                steps.remove(loop)
        last_use |= {x.detail: step for x in old.walk() if x.kind in (Kind.LOAD, Kind.STORE)}
        steps.append(step)
    return Body(body.parameters, steps, body.results)


def _take_move(loop: Step, first: Operand) -> int:
    """How many cells from `first` on a loop moves up. If any, it no longer does."""
    if loop.kind is not Kind.REPEAT or not isinstance(first, Address):
        return 0
    (body,), further = loop.blocks, loop.inputs[0]
    addresses = _addresses(body, body.parameters[0])
    uses = [step for step in body.walk() if step.detail == first.label]
    if not isinstance(further, int) or [step.kind for step in uses] != [Kind.LOAD, Kind.STORE]:
        return 0
    load, store = uses
    ends = addresses.get(load.inputs[0]), addresses.get(store.inputs[1])
    if ends != (first, Address(first.label, first.offset + 1)) or store not in body.steps:
        return 0
    if any(step.detail is primitives.PUSH_IN for step in body.walk()):
        return 0
    readers = [step for step in body.steps if load.outputs[0] in step.reads()]
    if readers != [store] or load.outputs[0] in body.results:
        return 0
    body.steps = [step for step in body.steps if step not in uses]
    _drop_unread(body, addresses)
    return further + 1


def _drop_unread(body: Body, words: Iterable[Operand | None]) -> None:
    for word in words:
        if word not in body.results and not any(word in step.reads() for step in body.steps):
            body.steps = [step for step in body.steps if word not in step.outputs]


def with_pointers(body: Body) -> Body:
    """An address that goes up by one each round, and is used once in it, is carried instead."""
    steps = []
    for old in body.steps:
        step = old.with_blocks(with_pointers)
        if step.kind is Kind.REPEAT and isinstance(further := step.inputs[0], int):
            _carry_pointers(step, further)
        steps.append(step)
    return Body(body.parameters, steps, body.results)


def _carry_pointers(loop: Step, further: int) -> None:
    (body,) = loop.blocks
    inversions = (x for x in body.steps if x.detail is primitives.INVERT)
    rising = next((x.outputs[0] for x in inversions if x.inputs == body.parameters[:1]), None)
    addresses = _addresses(body, rising)
    uses = Counter(word for step in body.steps for word in step.reads())
    for step in body.steps:
        if step.kind not in (Kind.LOAD, Kind.STORE):
            continue
        *values, address = step.inputs
        if isinstance(address, Word) and address in addresses and uses[address] == 1:
            pointer, following, first = Word(), Word(), addresses[address]
            step.detail = primitives.STORE_ONWARDS if values else primitives.FETCH_ONWARDS
            step.kind, step.inputs = Kind.CODE, (*values, pointer)
            step.outputs += (following,)
            body.parameters += (pointer,)
            body.results += (following,)
            loop.inputs += (Address(first.label, first.offset + ~further),)
            loop.outputs += (Word(),)
    _drop_unread(body, (*addresses, rising))


def _addresses(body: Body, base: Word | None) -> dict[Operand, Address]:
    """The words that are an address plus `base`."""
    return {
        step.outputs[0]: step.inputs[1]
        for step in body.steps
        if step.detail is primitives.ADD and step.inputs[0] is base
        if isinstance(step.inputs[1], Address)
    }
