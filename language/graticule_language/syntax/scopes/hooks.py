"""What a walk of a declaration's scopes knows and tells."""

from enum import Enum, auto
from typing import NamedTuple

from graticule_language.syntax import tree

Parts = tuple[tree.Name, ...]


class Binder(Enum):
    TYPE_PARAMETER = auto()
    SIZE_PARAMETER = auto()
    PARAMETER = auto()
    PORT = auto()
    LET = auto()
    VARIABLE = auto()
    COUNTER = auto()
    CHANNEL = auto()
    NODE = auto()
    FIELD = auto()
    STATE = auto()
    POPULATION = auto()
    COINCIDENCE = auto()
    CONNECTION = auto()
    SELF = auto()  # of a `where` clause; its name has an empty span


class Bound(NamedTuple):
    binder: Binder
    name: tree.Name


class Use(Enum):
    """What the place of a name asks it to be."""

    VALUE = auto()
    CALLEE = auto()
    TYPE = auto()
    UNIT = auto()
    CHIP = auto()
    NODE = auto()  # or a part of a network
    MODEL = auto()  # of a population


class Hooks:
    """A subclass overrides the hooks that concern it. They are not called in source order."""

    def __init__(self) -> None:
        self.locals: dict[str, Bound] = {}
        self.generics: dict[str, Bound] = {}
        self.nodes: dict[str, Bound] = {}  # of a system, or the ports and parts of a network
        self.models: dict[str, Parts] = {}  # of each population

    def bind(self, bound: Bound, hidden: Bound | None) -> None:
        """A name is declared, perhaps hiding or repeating another."""

    def local(self, name: tree.Name, bound: Bound, written: bool) -> None:
        """A use of a name that was bound."""

    def free(self, parts: Parts, use: Use) -> None:
        """A name that was not, with the names that follow it after dots."""

    def member(self, name: tree.Name, written: bool) -> None:
        """A field or a coefficient of a value."""

    def label(self, name: tree.Name, callee: Parts) -> None:
        """The name of an argument."""

    def blade(self, name: tree.Name, algebra: Parts) -> None:
        """A blade in a type or, with no algebra named, in the algebra being declared."""

    def state(self, name: tree.Name, model: Parts, written: bool) -> None:
        """A state of a population's model or, with none named, of the neuron being declared."""

    def setting(self, name: tree.Name) -> None:
        """The name of a setting."""

    def word(self, name: tree.Name) -> None:
        """A name with a fixed meaning in its place, such as `clifford` or `row`."""
