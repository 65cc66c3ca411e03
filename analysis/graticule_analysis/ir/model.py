"""Typed SSA with structured control flow, at two levels.

At the structured level values have the language's types; at the scalar level each is a `Kind` or
a `Buffer`. Units are already reconciled at both: only `CONVERT` ever looks at one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any, cast

from graticule_language.algebra.clifford import Blade
from graticule_language.externals import External
from graticule_language.places import Place
from graticule_language.types import Cell, Direction, Form, Type

if TYPE_CHECKING:
    from graticule_analysis.ir.geometric.optimiser.circuit import Circuit
    from graticule_analysis.ir.geometric.optimiser.problem import Problem


class Op(Enum):
    # Both levels. Operands of arithmetic and its result have one kind, except that
    # fixed-point ones may all differ. The exact result is rounded once.
    CONSTANT = auto()  # attribute: a number; at the structured level, the value's row of scalars
    ADD = auto()  # on ints these four wrap at their kind's width
    SUB = auto()
    MUL = auto()  # structured: ints only
    NEG = auto()
    DIV = auto()  # reals; structured: any quantity over a real
    ABS = auto()
    MIN = auto()  # a NaN operand is ignored
    MAX = auto()
    SQRT = auto()  # structured: these three take multivectors too
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN2 = auto()
    POW = auto()  # a real to a real power
    TO_REAL = auto()  # any int to the result's kind of real
    FLOOR = auto()  # any real to the result's kind of int, saturating; NaN gives 0
    FLOOR_DIV = auto()  # ints, floored; the lowering to scalars puts a CHECK before these two
    MOD = auto()
    BIT_AND = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    SHIFT_LEFT = auto()  # a count outside the kind's width shifts every bit out
    SHIFT_RIGHT = auto()
    SHIFT_RIGHT_UNSIGNED = auto()
    EQUAL = auto()  # on reals, ints or bools
    NOT_EQUAL = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    NOT = auto()
    IF = auto()  # (condition); two blocks without parameters give the results
    FOR = auto()  # (start, stop, *carried); one block (index, *carried) -> carried
    LOOP = auto()  # (*carried); one block (*carried) -> carried; never ends and has no results
    SEND = auto()  # (port, token); scalar: (port, *the token's row); a port is an int
    RECV = auto()  # (port) -> token; scalar: -> the token's row
    CHECK = auto()  # (condition); attribute: the message with which the run stops if it is false

    # The structured level only.
    CONVERT = auto()  # to the result's type, leaf by leaf; see below
    CALL = auto()  # attribute: the structured Function, whose parameters the operands match
    JVP = auto()  # (*arguments, direction) -> the result's tangent; attribute: a Differentiation
    JACOBIAN = auto()  # (*arguments); attribute: the same
    PRODUCT = auto()  # two or more quantities, from the left; attribute: which Product
    SANDWICH = auto()
    REVERSE = auto()
    DUAL = auto()
    UNDUAL = auto()
    COEFFICIENT = auto()  # attribute: the blade
    NORM = auto()
    NORMALIZE = auto()
    INVERSE = auto()
    POWER = auto()  # attribute: a Fraction; whole unless the base is real, natural if it is int
    PACK = auto()  # a tuple, struct or array from its items
    REPEAT = auto()
    MAP = auto()  # attribute: the first index; one block (index) -> element
    FIELD = auto()  # attribute: the item's number
    INDEX = auto()  # (array, index), checked
    SUM = auto()
    DOT = auto()  # of two arrays of ints or of quantities, with the geometric product
    EXACT_SUM = auto()  # as those two, of reals of the result's format, rounded once
    EXACT_DOT = auto()
    COPY = auto()  # the same value, in storage of its own
    UPDATE = auto()  # (old, new, *indices); attribute: the path, item numbers and None an index

    # The scalar level only.
    SELECT = auto()  # (condition, if true, if false)
    CAST = auto()  # a real or a quire to another kind of real, or an int to another, wrapping
    ACCUMULATE = auto()  # (quire, a) or (quire, a, b) -> the quire plus a or a * b, exactly
    AND = auto()  # bools, both evaluated
    OR = auto()
    ALLOCATE = auto()  # -> a buffer with undefined contents; static, the same one each time
    TABLE = auto()  # -> a read-only buffer; attribute: its contents
    LOAD = auto()  # (buffer, cell), the cell already known to be valid
    STORE = auto()  # (buffer, cell, value)
    HOLD = auto()  # its operand, with no tangent; only in a draft, so never in a finished body

    __hash__ = object.__hash__  # an Enum's own is a call in Python, and these are hashed often


STATICS = frozenset((Op.CONSTANT, Op.TABLE, Op.ALLOCATE))  # set up once, wherever they stand
COMPARISONS = frozenset((Op.EQUAL, Op.NOT_EQUAL, Op.LESS, Op.LESS_EQUAL))
ELEMENTARY = frozenset((Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TAN, Op.ASIN, Op.ACOS, Op.ATAN2, Op.POW))
PORT_OPERATIONS = frozenset((Op.SEND, Op.RECV))
WAITING = PORT_OPERATIONS | {Op.LOOP}  # where a kernel may give way to another

# CONVERT turns an int into a real (scaling it, never shifting it) and a number in one unit or
# format into another. A multivector operation or CONVERT computes only the blades of its
# result's type: the others were proved zero, or are not wanted.
#
# The `old` operand of an UPDATE is never read again, and shares storage with no value that is.
# Every value carried by a loop is such a variable, and has the same type after every UPDATE.
#
# A call of an `extern` function is a scalar FOR of one round, whose attribute is the callee. Its
# block ends with a LOAD from each buffer that the kernel is passed, which has an attribute too.


@dataclass(frozen=True, slots=True)
class Quire:
    """Holds any sum of products of reals of one kind, exactly.

    It starts as the constant 0, is never stored, and is used once, so it can be updated in place.
    """

    of: Cell


Kind = Cell | Quire


@dataclass(frozen=True, slots=True)
class Buffer:
    """`length` cells, whose kinds are `pattern` over and over."""

    pattern: tuple[Cell, ...]
    length: int

    def kinds(self) -> tuple[Cell, ...]:
        return tuple(islice(cycle(self.pattern), self.length))


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    type: Type | Kind | Buffer


def kind_of(value: Value) -> Kind:
    """Of a value at the scalar level that is not a buffer."""
    return cast("Kind", value.type)


def scalar_of(value: Value) -> Cell:
    """Of one that is no quire either."""
    return cast("Cell", value.type)


def type_of(value: Value) -> Type:
    """Of a value at the structured level."""
    return cast("Type", value.type)


def buffer_of(value: Value) -> Buffer:
    return cast("Buffer", value.type)


@dataclass(frozen=True, slots=True)
class Origin:
    """The expression that an operation computes part of. Its type has the unit and the range."""

    place: Place
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    op: Op
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    origin: Origin
    attribute: Any = None
    blocks: tuple[Block, ...] = ()

    def walk(self) -> Iterator[Operation]:
        return walk((self,))


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Sees the values of the blocks around it."""

    parameters: tuple[Value, ...]
    operations: tuple[Operation, ...]
    results: tuple[Value, ...]

    def walk(self) -> Iterator[Operation]:
        return walk(self.operations)

    @property
    def steps(self) -> int:
        """What entering it takes from a run's budget, on every target that counts."""
        return 1 + sum(each.op not in STATICS for each in self.operations)


def walk(operations: Iterable[Operation]) -> Iterator[Operation]:
    """Each one, and then all that is in its blocks."""
    # Not by recursion, which would pass each operation up through every block around it.
    open_blocks = [iter(operations)]
    while open_blocks:
        for operation in open_blocks[-1]:
            yield operation
            if operation.blocks:
                open_blocks += [iter(each.operations) for each in reversed(operation.blocks)]
                break
        else:
            open_blocks.pop()


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type
    place: Place


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One port of a kernel. `SEND` and `RECV` name it by its position."""

    name: str
    direction: Direction
    token: Type


@dataclass(frozen=True, slots=True)
class Coefficient:
    """As large as the form's facts let that coefficient be."""

    form: Form
    blade: Blade


@dataclass(frozen=True, slots=True)
class Length:
    """The root of the sum of their squares. It says nothing if one of them is dead code."""

    values: tuple[Value, ...]
    numbers: tuple[float, ...]


Size = Coefficient | Length


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A function, or a kernel with its arguments bound (ports, and no parameters or result).

    A structured body takes one value a parameter and gives one result. A scalar body takes one
    read-only buffer a parameter and then a write-only buffer for the result, each holding the row
    that `types.scalars` describes, and gives nothing. Buffers are never carried or yielded.
    """

    name: str
    place: Place
    parameters: tuple[Parameter, ...]
    result: Type
    ports: tuple[Endpoint, ...]
    body: Block
    external: External | None = None
    sizes: Mapping[Value, Size] = field(default_factory=dict)  # not exceeded, over the reals
    expansions: tuple[Expansion, ...] = ()

    def checks(self) -> dict[Operation, int]:
        """Each with the number, from 1, by which compiled code reports that it failed."""
        found = (each for each in self.body.walk() if each.op is Op.CHECK)
        return {check: number for number, check in enumerate(found, 1)}


@dataclass(frozen=True, slots=True)
class Expansion:
    """A product, and the circuit that a scalar body computes it with: what `--verify` compares."""

    problem: Problem
    circuit: Circuit
    place: Place


@dataclass(frozen=True, slots=True)
class Differentiation:
    callee: Function
    position: int  # of the parameter that varies
