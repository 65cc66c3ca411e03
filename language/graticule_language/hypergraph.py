"""The hypergraph of one declaration, which every check, hover and back end reads.

Values, channels and kernels are its vertices. Each hyperedge has any number of sources and one
target, and a vertex is numbered after the edge that defines it. Regions give the order of
evaluation. It is in SSA form: each assignment to a variable makes a new vertex.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import Any

from graticule_language.algebra.clifford import Algebra, Blade, Product
from graticule_language.places import Declaration, Place, Span
from graticule_language.types import Type
from graticule_language.units.unit import Unit

Vertex = int


class Rule(Enum):
    """What an edge means. The comments give its sources, then its detail."""

    ERROR = auto()  # whatever could still be elaborated; already reported
    PARAMETER = auto()  # ; Parameter
    NUMBER = auto()  # ; Literal
    BOOLEAN = auto()  # ; bool
    BLADE = auto()  # ; SignedBlade
    CONSTANT = auto()  # ; Callee
    MESH = auto()  # ; Mesh
    READ = auto()  # a local's current vertex; its name
    LET = auto()  # value; Binding
    VARIABLE = auto()  # initial value; Binding. Its feedback is every UPDATE of it
    UPDATE = auto()  # old, new, indices; Assignment
    EXPECT = auto()  # value; Expectation
    ASSUME = auto()  # value; the expected Type, if known

    NEGATE = auto()
    PLUS = auto()
    NOT = auto()
    ADD = auto()
    SUBTRACT = auto()
    DIVIDE = auto()
    PRODUCT = auto()  # two or more operands; Multiplication
    SANDWICH = auto()  # versor, subject; Multiplication
    POWER = auto()  # base, exponent; the exponent as a Fraction, if it is constant
    COMPARE = auto()  # left, right; the operator
    MIN = auto()
    MAX = auto()
    ABS = auto()
    ANGLE = auto()  # sin, cos, tan, asin or acos; which
    ATAN2 = auto()
    INTEGER = auto()  # div, % or a bit operation; which
    TO_REAL = auto()
    FLOOR = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    REVERSE = auto()
    DUAL = auto()
    UNDUAL = auto()
    GRADE = auto()  # value; the grade
    NORM = auto()
    NORMALIZE = auto()
    INVERSE = auto()
    EQUATION = auto()  # the two sides of a fact; its value is their difference

    TUPLE = auto()
    ARRAY = auto()
    REPEAT = auto()  # element; its Size
    MAP = auto()  # element; its Size. One region, with a COUNTER
    STRUCT = auto()  # the fields, in declared order; the Struct
    FIELD = auto()  # a struct or a multivector; Selector
    ITEM = auto()  # the tuple being unpacked; (position, count)
    INDEX = auto()  # array or tuple, index
    SOME = auto()
    NONE = auto()
    UNWRAP = auto()  # an optional; 0 for whether it has a value, 1 for the value
    SUM = auto()  # array; EXACT if it is rounded only once
    DOT = auto()  # two arrays, or two quantities; the same
    SIDE_OF_PLANE = auto()  # three points of the plane, and a fourth
    CALL = auto()  # the arguments, in declared order; Callee
    DERIVATIVE = auto()  # as CALL, and then the direction of a `jvp`; Derivation

    IF = auto()  # condition; two regions
    MERGE = auto()  # the IF, the value from each region
    FOR = auto()  # start, stop; whether the stop is included. One region: COUNTER, then CARRYs
    LOOP = auto()  # one region of CARRYs
    COUNTER = auto()  # ; Counter
    CARRY = auto()  # the value before the loop. Its feedback is the value after one pass
    EXIT = auto()  # the FOR, the value before it, the value after one pass
    SEND = auto()  # port, value
    RECV = auto()  # port
    ASSERT = auto()  # a condition; or a value, what it should be, and a tolerance

    CHANNEL = auto()  # ; ChannelFamily
    NODE = auto()  # the arguments, in declared order; NodeFamily. One region, with COUNTERs
    COLOCATE = auto()  # NODEs; Colocation. One region a member gives its indices
    PIN = auto()  # a NODE; one region gives the column, the row and then its indices
    BARRIER = auto()  # NODEs. One region a member gives its indices
    BOUNDARIES = auto()  # ; Conformity. It stands for all of a mesh's hyperedges, held in arrays

    # The details of these are in `spiking/edges.py`.
    STATE = auto()  # ; Parameter
    CLOCK = auto()  # `t`
    REFRESH = auto()  # the READ of a `let`, each state's current vertex. It is worked out anew
    RATE = auto()  # a state, its derivative; whether it is frozen while refractory. One region
    FIRING = auto()  # the threshold, each state after the reset. One region for each
    NEURON = auto()  # its ARGUMENTs, RATEs and FIRING; Dynamics
    ARGUMENT = auto()  # value; Wanted. One region computes the value
    DRAW = auto()  # ARGUMENTs; Generated
    TABLE = auto()  # the scale, if any; Generated
    NETWORK = auto()  # the values of its settings; Arguments
    POPULATION = auto()  # parameters and initial states; PopulationFamily
    SLICE = auto()  # a port, a POPULATION or a COINCIDENCE; Selection
    COINCIDENCE = auto()  # any number of SLICEs, then the window; Quorum
    CONNECT = auto()  # two SLICEs, arguments, any LEARNING; SynapseFamily. It is all its synapses
    LEARNING = auto()  # ARGUMENTs; Arguments
    MONITOR = auto()  # SLICEs and CONNECTs

    __hash__ = object.__hash__  # an Enum's own is a call in Python, and these are hashed often


VERSION_RULES = (Rule.VARIABLE, Rule.UPDATE, Rule.CARRY, Rule.EXIT, Rule.MERGE)
"""What a READ of a variable can have as its source."""

ARITHMETIC_RULES = frozenset(
    {Rule.NEGATE, Rule.PLUS, Rule.ADD, Rule.SUBTRACT, Rule.DIVIDE, Rule.PRODUCT, Rule.POWER}
    | {Rule.MIN, Rule.MAX, Rule.ABS, Rule.ANGLE, Rule.ATAN2, Rule.INTEGER, Rule.SQRT, Rule.EXP}
    | {Rule.LOG, Rule.NORM, Rule.NORMALIZE, Rule.INVERSE, Rule.SUM, Rule.DOT}
)
"""Those that compute in the number format of their operands."""

_CONSTANT_RULES = ARITHMETIC_RULES | {
    *(Rule.NUMBER, Rule.CONSTANT, Rule.READ, Rule.LET),
    *(Rule.TUPLE, Rule.ARRAY, Rule.REPEAT, Rule.ITEM),
}

EXACT = "exact"


@dataclass(frozen=True, slots=True)
class Region:
    parameters: tuple[Vertex, ...]
    edges: tuple[Vertex, ...]
    results: tuple[Vertex, ...] = ()


@dataclass(frozen=True, slots=True)
class Edge:
    rule: Rule
    span: Span
    sources: tuple[Vertex, ...] = ()
    detail: Any = None
    regions: tuple[Region, ...] = ()
    feedback: tuple[Vertex, ...] = ()  # later vertices that the rule reads but does not wait for

    @property
    def literal(self) -> Literal | None:
        return self.detail if self.rule is Rule.NUMBER else None


@dataclass(frozen=True, eq=False)
class Hypergraph:
    declaration: Declaration
    edges: Mapping[Vertex, Edge]  # sources come before their users
    body: Region
    has_stand_in_sizes: bool = False

    @cached_property
    def constants(self) -> frozenset[Vertex]:
        """Literals, `const`s, their elements, and arithmetic on those alone."""
        found: set[Vertex] = set()
        for vertex, edge in self.edges.items():
            if edge.rule is Rule.INDEX:
                is_constant = edge.sources[0] in found
            else:
                is_constant = edge.rule in _CONSTANT_RULES and found.issuperset(edge.sources)
            if is_constant:
                found.add(vertex)
        return frozenset(found)

    def literal(self, vertex: Vertex) -> Literal | None:
        return self.edges[vertex].literal

    def place(self, vertex: Vertex) -> Place:
        return Place(self.declaration, self.edges[vertex].span)

    def with_rule(self, *rules: Rule) -> Iterator[tuple[Vertex, Edge]]:
        return ((vertex, edge) for vertex, edge in self.edges.items() if edge.rule in rules)

    def sources_within(self, region: Region) -> Iterator[Vertex]:
        for vertex in region.edges:
            yield from self.edges[vertex].sources
            for inner in self.edges[vertex].regions:
                yield from self.sources_within(inner)

    def port_declaration(self, vertex: Vertex) -> Vertex:
        """The PARAMETER or CHANNEL that a use of a port, perhaps indexed, goes back to."""
        while sources := self.edges[vertex].sources:
            vertex = sources[0]
        return vertex

    def source_of(self, vertex: Vertex) -> Vertex:
        """The edge that computed a value, looking through the names it was given."""
        while self.edges[vertex].rule in (Rule.READ, Rule.LET):
            vertex = self.edges[vertex].sources[0]
        return vertex


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type | None  # None where the source gives none
    place: Place  # of the name
    type_place: Place
    broadcast: bool = False  # a system's input that several of its nodes may read


@dataclass(frozen=True, slots=True)
class Literal:
    value: Fraction
    kind: str  # whole, decimal or hex
    unit: Unit | None = None

    @property
    def is_pattern(self) -> bool:
        """Whether it gives a value's bits, rather than a number."""
        return self.kind == "hex" and self.unit is None


@dataclass(frozen=True, slots=True)
class SignedBlade:
    algebra: Algebra
    blade: Blade
    sign: int


@dataclass(frozen=True, slots=True)
class Binding:
    name: str
    annotated: bool


@dataclass(frozen=True, slots=True)
class Selector:
    name: str
    span: Span


@dataclass(frozen=True, slots=True)
class Assignment:
    path: tuple[Selector | None, ...]  # None takes the next index from the sources
    variable: Vertex
    target: Span


@dataclass(frozen=True, slots=True)
class Expectation:
    """A type that a value must fit."""

    type: Type
    role: str  # what asks for it: "the result", "argument `r` of `gravity`"
    place: Place | None = None  # of the type, where the source states it
    editable: bool = False  # whether rewriting that place is a sensible fix


@dataclass(frozen=True, slots=True)
class Multiplication:
    product: Product
    operator: Span | None  # None where it is written as a call


@dataclass(frozen=True, slots=True)
class Counter:
    name: str
    values: range | None  # None in a `for`, whose bounds need not be constant


@dataclass(frozen=True, slots=True)
class ChannelFamily:
    name: str
    type: Type  # a Port
    depth: int
    broadcast: bool
    depth_span: Span


@dataclass(frozen=True, slots=True)
class Size:
    value: int
    spelling: str | None = None  # if the value rests on a stand-in for a generic size


@dataclass(frozen=True, slots=True)
class Callee:
    declaration: Declaration
    sizes: tuple[tuple[str, Size], ...] = ()  # the generic sizes given by name


@dataclass(frozen=True, slots=True)
class Derivation(Callee):
    operator: str = "derivative"  # or jvp, grad or jacobian
    position: int = 0  # of the parameter that varies


@dataclass(frozen=True, slots=True)
class NodeFamily:
    name: str
    callee: Callee
    chip: tuple[Declaration, Place] | None = None  # named after `on`


@dataclass(frozen=True, slots=True)
class Colocation:
    region: str
    size: tuple[int, int] | None
    region_span: Span
