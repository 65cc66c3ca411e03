"""A kernel as a list of small steps, each of which can be given to a different part.

Only names that never change cross between parts. A variable or a port stays in one part with the
steps that mention it, and other parts see a variable through a step that reads it into a temporary.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from math import prod

from graticule_backends.decomposition.comments import Comments
from graticule_language.places import Place
from graticule_language.types import Type


class Role(Enum):
    FIXED = auto()  # a parameter or a loop's counter, which every part knows
    INPUT = auto()
    OUTPUT = auto()
    VARIABLE = auto()
    LET = auto()
    TEMPORARY = auto()  # written where it is used, unless it crosses to another part


@dataclass(eq=False, slots=True)
class Value:
    name: str
    role: Role
    type: Type | None = None  # None if no channel can carry it and leave the results the same
    is_invented: bool = True  # so its name is only a stem, which may be taken
    kept: int = 0  # the bytes that it takes in each part that has it
    source: Step | None = None
    needs_parentheses: bool = False
    stands_for: Value | None = None  # of a loop's own copy of a variable

    @property
    def is_resident(self) -> bool:
        return self.role in (Role.INPUT, Role.OUTPUT, Role.VARIABLE)

    @property
    def is_constant(self) -> bool:
        return self.role is Role.FIXED or (self.source is not None and self.source.is_constant)


Code = tuple[str | Value, ...]


def values_in(code: Code) -> list[Value]:
    return [each for each in code if isinstance(each, Value)]


@dataclass(eq=False, slots=True)
class Loop:
    """Every part that has work inside it has its own copy."""

    head: Code
    rounds: float  # for each pass of the kernel; 1 for `loop` itself
    is_endless: bool = False
    comments: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Step:
    place: Place
    statement: Place  # that it is part of
    loops: tuple[Loop, ...]
    guard: Code  # the condition under which it runs; empty for always
    code: Code  # a statement, or the value of a binding
    needs: frozenset[str]
    head: Code = ()  # `let x: T =`; a temporary has none
    defines: tuple[Value, ...] = ()
    otherwise: str = ""  # what a binding gets when its guard is false
    is_constant: bool = False  # so it is repeated in each part that wants it, and never sent
    scratch: int = 0  # the bytes of array variables inside it
    copies: Value | None = None  # to or from this stand-in; left out if it is in the same part
    openings: tuple[Place, ...] = ()  # what could be taken apart further
    obstacle: str = ""  # why it cannot be
    comments: Comments = Comments()  # noqa: RUF009

    @property
    def reads(self) -> list[Value]:
        """With what its loops' bounds and its guard are made of."""
        heads = (each for loop in self.loops for each in loop.head)
        return values_in((*heads, *self.guard, *self.code))

    @property
    def runs(self) -> float:
        return prod(loop.rounds for loop in self.loops)

    @property
    def is_repeated(self) -> bool:
        return bool(self.loops) and self.loops[0].is_endless

    @property
    def variable_read(self) -> Value | None:
        """If all that it does is to read one into a temporary."""
        match self.code:
            case (Value(role=Role.VARIABLE) as variable,) if self.defines and not self.head:
                return variable
        return None

    def uses(self, role: Role) -> bool:
        return any(each.role is role for each in values_in(self.code))

    def all_reads(self) -> Iterator[Value]:
        """Through the constants that it reads, too."""
        seen, pending = set(), self.reads
        while pending:
            if (value := pending.pop()) not in seen:
                seen.add(value)
                yield value
                if value.source and value.source.is_constant:
                    pending += value.source.reads
