"""Code on single words, in SSA form with structured control flow. It has no stacks yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from graticule_backends.ga144.instructions import Constant

PORTS = "ports"  # the place that every send and receive touches, which keeps them in order


class Word:
    """A value that is known only at run time."""

    __slots__ = ()


Operand = Word | Constant


class Kind(Enum):
    CODE = auto()  # detail: the Primitive
    LOAD = auto()  # (address); detail: the place in which it lies, or None if that never changes
    STORE = auto()  # (value, address); detail: the place
    IF = auto()  # (word); detail: the jump that, if taken, leads to the second block
    REPEAT = auto()  # (rounds - 1, *carried); block (rounds left, *carried) -> carried
    WHILE = auto()  # (*carried); block (*carried) -> (a word that is negative to stop, *carried)
    FOREVER = auto()  # (*carried); block (*carried) -> carried
    STOP = auto()  # detail: the Diagnostic, or None at a kernel's end


LOOPS = (Kind.REPEAT, Kind.WHILE, Kind.FOREVER)


@dataclass(eq=False, slots=True)
class Step:
    kind: Kind
    inputs: tuple[Operand, ...]
    outputs: tuple[Word, ...] = ()
    detail: Any = None
    blocks: tuple[Body, ...] = ()

    @property
    def has_effect(self) -> bool:
        """Of its own, whatever its blocks do."""
        return self.kind in (Kind.STORE, Kind.FOREVER, Kind.STOP) or self.detail is PORTS

    def with_blocks(self, change: Callable[[Body], Body]) -> Step:
        """A copy, which may then be changed in place."""
        blocks = tuple(map(change, self.blocks))
        return Step(self.kind, self.inputs, self.outputs, self.detail, blocks)

    def carried(self) -> list[tuple[Operand, Word, Operand]]:
        """Of a loop: each value's first operand, parameter and next operand."""
        (body,) = self.blocks
        counts, tests = self.kind is Kind.REPEAT, self.kind is Kind.WHILE
        ends = (self.inputs[counts:], body.parameters[counts:], body.results[tests:])
        return list(zip(*ends, strict=True))

    def reads(self) -> dict[Word, None]:
        """The words from outside it that it or its blocks use, in order."""
        found = dict.fromkeys(words(self.inputs))
        for block in self.blocks:
            found |= block.reads()
        return found

    def walk(self) -> Iterator[Step]:
        yield self
        for block in self.blocks:
            yield from block.walk()


@dataclass(eq=False, slots=True)
class Body:
    parameters: tuple[Word, ...] = ()
    steps: list[Step] = field(default_factory=list)
    results: tuple[Operand, ...] = ()

    def walk(self) -> Iterator[Step]:
        for step in self.steps:
            yield from step.walk()

    def reads(self) -> dict[Word, None]:
        own = {*self.parameters, *(output for step in self.steps for output in step.outputs)}
        used = (*(word for step in self.steps for word in step.reads()), *words(self.results))
        return {word: None for word in used if word not in own}

    def live_after(self, beyond: frozenset[Word]) -> list[frozenset[Word]]:
        """What is still wanted at the start and after each step, if `beyond` is at the end."""
        live = [beyond.union(words(self.results))]
        for step in reversed(self.steps):
            live.append(live[-1].difference(step.outputs).union(step.reads()))
        return live[::-1]


def words(operands: Iterable[object]) -> list[Word]:
    return [operand for operand in operands if isinstance(operand, Word)]


def live_within(step: Step, after: frozenset[Word]) -> frozenset[Word]:
    """What must outlast a step's blocks. The next round of a loop reads all that this one does."""
    around = after.difference(step.outputs)
    return around.union(step.blocks[0].reads()) if step.kind in LOOPS else around
