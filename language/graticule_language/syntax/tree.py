"""The syntax tree of one declaration. Nodes compare by identity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeVar, dataclass_transform

from graticule_language.places import Span

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """Frozen for the type checker only: at run time that would slow both start-up and parsing."""
    return dataclass(slots=True, eq=False, repr=False)(cls)


@node
class Node:
    span: Span

    def __repr__(self) -> str:
        values = (repr(getattr(self, field)) for field in self.__dataclass_fields__)
        return f"{type(self).__name__}({', '.join(values)})"

    def walk(self) -> Iterator[Node]:
        """Itself and everything within it."""
        pending: list[Node] = [self]
        while pending:
            yield (found := pending.pop())
            pending += found.children()

    def children(self) -> Iterator[Node]:
        for field in self.__dataclass_fields__:
            value = getattr(self, field)
            for each in value if type(value) is tuple else (value,):
                if isinstance(each, Node):
                    yield each


@node
class Name(Node):
    text: str


@node
class Path(Node):
    """A name, perhaps behind module aliases: `p.Point`."""

    parts: tuple[Name, ...]


@node
class Missing(Node):
    """Stands for an expression or type that did not parse. Its error is already reported."""


# Units


@node
class UnitFactor(Node):
    name: Name  # `km`, `p.furlong`, or `'u` with its apostrophe
    exponent: Fraction

    @property
    def parts(self) -> tuple[Name, ...]:
        """The module's alias, if there is one, and the unit."""
        alias, dot, rest = self.name.text.partition(".")
        if not dot:
            return (self.name,)
        start, end = self.name.span
        return Name(Span(start, start + len(alias)), alias), Name(Span(end - len(rest), end), rest)


@node
class UnitExpression(Node):
    """`[N*m^2/kg^2]`, flattened to its factors. The span takes in the brackets."""

    factors: tuple[UnitFactor, ...]


# Types


@node
class NamedType(Node):
    """`real`, `p.Point`, `G3<0, 2>`, `G3<e23, e31>`, `fixed<8, 8>`."""

    path: Path
    arguments: tuple[Name, ...] | None  # numbers too, as their text


@node
class TupleType(Node):
    items: tuple[Type, ...]


@node
class ArrayType(Node):
    element: Type
    length: Expression


@node
class UnitType(Node):
    base: Type
    unit: UnitExpression


@node
class Range(Node):
    low: Expression
    high: Expression
    inclusive: bool


@node
class RangedType(Node):
    base: Type
    range: Range


@node
class RefinedType(Node):
    """`base where fact`."""

    base: Type
    fact: Expression


@node
class OptionalType(Node):
    base: Type


Type = (
    NamedType | TupleType | ArrayType | UnitType | RangedType | RefinedType | OptionalType | Missing
)


# Expressions


@node
class Number(Node):
    text: str  # as written, without the unit
    value: Fraction
    kind: Literal["whole", "decimal", "hex"]
    unit: UnitExpression | None


@node
class Boolean(Node):
    value: bool


@node
class String(Node):
    value: str


@node
class Parenthesised(Node):
    inner: Expression


@node
class Unary(Node):
    operator: Name  # - + ~ not
    operand: Expression


@node
class Binary(Node):
    operator: Name  # ** ^ & | * / % >> + - == != < <= > >= and or
    left: Expression
    right: Expression


@node
class Argument(Node):
    name: Name | None
    value: Expression


@node
class Call(Node):
    callee: Expression
    arguments: tuple[Argument, ...]


@node
class Field(Node):
    base: Expression
    name: Name


@node
class Index(Node):
    base: Expression
    index: Expression


@node
class TupleValue(Node):
    items: tuple[Expression, ...]


@node
class ArrayValue(Node):
    items: tuple[Expression, ...]


@node
class Repeat(Node):
    item: Expression
    length: Expression


@node
class Comprehension(Node):
    item: Expression
    index: Name
    range: Range


@node
class Block(Node):
    """An `if` that ends a block, with no `;` after it, is the block's result."""

    statements: tuple[Statement, ...]
    result: Expression | None


@node
class If(Node):
    condition: Expression
    then: Block
    otherwise: Block | If | None
    pattern: Pattern | None = None  # of `if let`, whose condition is the optional value


Expression = (
    Name
    | Number
    | Boolean
    | String
    | Parenthesised
    | Unary
    | Binary
    | Call
    | Field
    | Index
    | TupleValue
    | ArrayValue
    | Repeat
    | Comprehension
    | If
    | Missing
)


# Statements


@node
class TuplePattern(Node):
    items: tuple[Pattern, ...]


Pattern = Name | TuplePattern


@node
class Binding(Node):
    mutable: bool
    pattern: Pattern
    type: Type | None
    value: Expression


@node
class Assignment(Node):
    target: Expression  # elaboration decides whether it can be assigned to
    value: Expression


@node
class For(Node):
    index: Name
    range: Range
    body: Block


@node
class While(Node):
    condition: Expression
    limit: Expression
    body: Block


@node
class Loop(Node):
    body: Block


@node
class Effect(Node):
    """An expression used as a statement: `send(y, v);`, or an `if`."""

    value: Expression


Statement = Binding | Assignment | For | While | Loop | Effect


# Parts of declarations


@node
class Parameter(Node):
    """A parameter, a port (`out y[4]: int`) or a struct's field."""

    name: Name
    type: Type | None
    direction: Literal["in", "out"] | None = None
    shape: tuple[Expression, ...] = ()
    broadcast: bool = False
    default: Expression | None = None  # only a neuron's has one


@node
class Setting(Node):
    """`memory = 4[KiB];` in a chip, policy, mesh or network."""

    name: Name
    value: Expression


@node
class Requirement(Node):
    """`require closed;`"""

    condition: Expression


@node
class Targets(Node):
    """`on a, b with frugal`"""

    chips: tuple[Path, ...]
    policy: Path | None


@node
class Replication(Node):
    """`[i in 0..4]`"""

    index: Name
    range: Range


@node
class Member(Node):
    """Nodes that a clause speaks of: `a`, `w[2]`, `w[i in 0..4]`."""

    name: Name
    indices: tuple[Expression | Replication, ...]


@node
class Chan(Node):
    """`chan c[4]: int depth 2 broadcast;`"""

    name: Name
    shape: tuple[Expression, ...]
    type: Type
    depth: Expression | None
    broadcast: bool


@node
class Instance(Node):
    """`node w[i in 0..4] = work(c[i], d[i]) on artix7;`"""

    name: Name
    replications: tuple[Replication, ...]
    callee: Path
    arguments: tuple[Argument, ...]
    chip: Path | None


@node
class Colocate(Node):
    members: tuple[Member, ...]
    region: Name  # tile, row, column or block; elaboration rejects any other
    size: tuple[Expression, ...]
    region_span: Span  # `block(2, 2)`


@node
class Pin(Node):
    member: Member
    column: Expression
    row: Expression


@node
class Barrier(Node):
    """`barrier a, w[i in 0..4];`"""

    members: tuple[Member, ...]


@node
class Link(Node):
    """`link cpu, artix7 = pcie(bandwidth = 2[GB/s]);`"""

    first: Path
    second: Path
    value: Expression


Clause = Chan | Instance | Colocate | Pin | Barrier | Link | Requirement


# Declarations. A span runs from the keyword to the closing `;` or `}`.


@node
class Use(Node):
    path: Path
    alias: Name | None


@node
class Blades(Node):
    """`blades PGA;` makes an algebra's blades names of the module."""

    algebra: Path


@node
class UnitItem(Node):
    name: Name
    value: Expression | None


@node
class Const(Node):
    name: Name
    type: Type | None
    value: Expression


@node
class External(Node):
    """`extern "scale.o" scale_i32(xs, result, 64)`"""

    library: String
    name: Name
    arguments: tuple[Argument, ...]


@node
class Function(Node):
    name: Name
    generics: tuple[Parameter, ...] | None
    parameters: tuple[Parameter, ...]
    parameters_span: Span  # with the parentheses
    result: Type | None
    targets: Targets | None
    requirement: Requirement | None
    external: External | None
    body: Block


@node
class Struct(Node):
    name: Name
    fields: tuple[Parameter, ...]


@node
class VectorUnit(Node):
    vector: Name
    unit: UnitExpression


@node
class Algebra(Node):
    name: Name
    signature: Expression  # `clifford(3, 0, 1)`
    units: tuple[VectorUnit, ...]


@node
class TypeAlias(Node):
    name: Name
    type: Type


@node
class Kernel(Node):
    name: Name
    generics: tuple[Parameter, ...] | None
    parameters: tuple[Parameter, ...]
    body: Block


@node
class System(Node):
    name: Name
    parameters: tuple[Parameter, ...]
    targets: Targets | None
    clauses: tuple[Clause, ...]


@node
class Test(Node):
    name: Name
    body: Block


@node
class Described(Node):
    """A declaration made of settings."""

    keyword: Literal["chip", "policy", "mesh"]
    name: Name
    settings: tuple[Setting, ...]
    requirements: tuple[Requirement, ...]


@node
class Spiking(Node):
    """A neuron or a network, whose nodes are in `spiking_tree`."""

    name: Name
    parameters: tuple[Parameter, ...]


Item = (
    Use
    | Blades
    | UnitItem
    | Const
    | Function
    | Struct
    | Algebra
    | TypeAlias
    | Kernel
    | System
    | Test
    | Described
    | Spiking
)
