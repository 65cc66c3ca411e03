"""A spiking network. Every number is in coherent SI units, and no synapse is listed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from graticule_analysis.spiking.model import Model
from graticule_language.chips import Chip
from graticule_language.packed import Packed
from graticule_language.places import Place


@dataclass(frozen=True)
class Table:
    """Numbers from an array or a file, last index fastest. Each stands for itself times `scale`."""

    cells: Packed  # of float64
    shape: tuple[int, ...]
    scale: float = 1.0
    ends: tuple[float, float] | None = field(default=None, compare=False)  # of `cells`, if known

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest, scaled."""
        ends = [each * self.scale for each in self.ends or (min(self.cells), max(self.cells))]
        return min(ends), max(ends)


@dataclass(frozen=True, slots=True)
class Uniform:
    low: float
    high: float
    seed: int  # as every seed here: below 2**64, and all that the draws depend on


@dataclass(frozen=True, slots=True)
class Normal:
    mean: float
    deviation: float
    seed: int


Values = float | Table | Uniform | Normal
"""One number for each neuron or synapse."""


@dataclass(frozen=True, slots=True)
class Input:
    """An `in` port, whose spike times are given to the run."""

    name: str
    size: int
    place: Place  # here and below, of the name


@dataclass(frozen=True, slots=True)
class Poisson:
    """In each step a source spikes with probability `rate * step`."""

    name: str
    size: int
    rate: Values
    seed: int
    place: Place
    places: Mapping[str, Place]  # here and below, of each argument that is written, by name


@dataclass(frozen=True, slots=True)
class Population:
    name: str
    size: int
    model: Model
    parameters: tuple[Values, ...]  # defaults included
    initial: tuple[Values | None, ...]  # for each state; None leaves it the model's `initial`
    place: Place
    places: Mapping[str, Place]  # also of the states after `with`


@dataclass(frozen=True, slots=True)
class Slice:
    """Consecutive members of one of the network's `groups`; never empty."""

    group: int
    start: int
    stop: int
    place: Place

    @property
    def size(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True, slots=True)
class Coincidence:
    """One source of spikes: `needed` of its sources, which are all distinct, within `window`."""

    name: str
    needed: int  # at least 1
    sources: tuple[Slice, ...]
    window: float
    place: Place
    needed_place: Place
    window_place: Place

    @property
    def size(self) -> int:
        return 1


Group = Input | Poisson | Population | Coincidence


@dataclass(frozen=True, slots=True)
class Dense:
    """Every source to every target. A table of weights or delays is (sources, targets)."""


@dataclass(frozen=True, slots=True)
class OneToOne:
    """The two slices have one size, which is also that of a table."""


@dataclass(frozen=True, slots=True)
class Sparse:
    """A table of weights or delays has one number a pair."""

    pairs: Table  # (count, 2): a source and a target, each counted from its slice's start


@dataclass(frozen=True, slots=True)
class Random:
    """Each pair on its own, a neuron and itself included. Weights and delays are never tables."""

    probability: float
    seed: int


Pattern = Dense | OneToOne | Sparse | Random


@dataclass(frozen=True, slots=True)
class Stdp:
    """The pair rule, with a trace on each side that decays to zero.

    A spike that arrives adds `a_plus` to the first trace, and takes the second from the weight.
    A spike of the target adds `a_minus` to the second, and adds the first to the weight. After
    each change the weight is clipped.
    """

    a_plus: float
    a_minus: float
    tau_plus: float
    tau_minus: float
    lowest: float
    highest: float
    place: Place  # of the whole `stdp(...)`
    places: Mapping[str, Place]


@dataclass(frozen=True, slots=True)
class Connection:
    name: str
    source: Slice
    target: Slice  # of a Population
    state: int  # of the target's model, to which a spike adds the weight
    pattern: Pattern
    weight: Values
    delay: Values  # not yet rounded to steps
    learning: Stdp | None
    place: Place
    places: Mapping[str, Place]

    @property
    def synapses(self) -> float:
        """How many there are or, if they are random, are expected."""
        match self.pattern:
            case OneToOne():
                return self.source.size
            case Sparse(pairs):
                return pairs.shape[0]
            case Random(probability):
                return probability * self.source.size * self.target.size
        return self.source.size * self.target.size


@dataclass(frozen=True, slots=True)
class SpikeMonitor:
    members: Slice


@dataclass(frozen=True, slots=True)
class StateMonitor:
    members: Slice  # of a Population
    state: int


@dataclass(frozen=True, slots=True)
class WeightMonitor:
    connection: int
    place: Place


Monitor = SpikeMonitor | StateMonitor | WeightMonitor


@dataclass(frozen=True, eq=False)
class SpikingNetwork:
    groups: tuple[Group, ...]  # inputs, populations, then coincidences, each after its sources
    connections: tuple[Connection, ...]
    monitors: tuple[Monitor, ...]
    step: float
    duration: float | None
    chips: tuple[tuple[Chip, Place], ...]  # named after `on`
    place: Place  # of the name
    places: Mapping[str, Place]  # of the value of each setting that is written

    @property
    def name(self) -> str:
        return self.place.declaration.name

    @property
    def size(self) -> int:
        """Its neurons, and its sources of spikes of every other kind."""
        return sum(group.size for group in self.groups)

    def population(self, members: Slice) -> Population:
        """Of a connection's target, or of a monitor of state."""
        group = self.groups[members.group]
        assert isinstance(group, Population)
        return group
