"""Lays out a network in memory, and writes the routine that takes it through one step."""

from collections.abc import Callable, Iterator
from functools import partial

from graticule_analysis.spiking.network import Coincidence, Poisson, Population, SpikingNetwork
from graticule_backends.cpu.writer import Operand, Routine
from graticule_backends.spiking.cpu.code import ZERO, Code, Fired
from graticule_backends.spiking.cpu.connections import ConnectionCode
from graticule_backends.spiking.cpu.memory import Memory
from graticule_backends.spiking.cpu.neurons import Fault, PopulationCode
from graticule_backends.spiking.cpu.sources import CoincidenceCode, PoissonCode
from graticule_language import limits


class Stepper:
    """Raises ProgramError."""

    def __init__(
        self, memory: Memory, network: SpikingNetwork, steps: int = limits.NETWORK_STEPS
    ) -> None:
        """No spike need wait longer than `steps`."""
        self.network = network
        self.memory = memory
        self.clock = memory.zeros("i8")
        self.fired = [Fired.of(memory, group.size) for group in network.groups]
        self.faults: list[Fault] = []
        self.populations: dict[int, PopulationCode] = {}
        self._sources: list[PoissonCode | CoincidenceCode] = []
        step = network.step
        for number, (group, fired) in enumerate(zip(network.groups, self.fired, strict=True)):
            if isinstance(group, Population):
                self.populations[number] = PopulationCode(memory, number, group, step, fired)
            elif isinstance(group, Poisson):
                self._sources.append(PoissonCode(memory, group, step, fired))
            elif isinstance(group, Coincidence):
                self._sources.append(CoincidenceCode(memory, group, step, fired, self.fired))
        intervals = {number: each.shortest_interval for number, each in self.populations.items()}
        self.connections = [
            ConnectionCode(memory, each, step, intervals.get(each.source.group, 1), steps)
            for each in network.connections
        ]

    @property
    def most_work(self) -> int:
        """Roughly the operations of a step in which everything spikes."""
        return self.network.size + sum(len(each.synapses) + each.room for each in self.connections)

    def code(self, routine: Routine, base: Operand) -> Code:
        """For the step that is next, at this point of a routine."""
        now = Code(routine, self.memory, base, ZERO).get(self.clock)
        return Code(routine, self.memory, base, now)

    def write(self, code: Code, vector_bytes: int) -> None:
        """The routine returns here if there is a fault, with its status."""
        for write in self._parts(vector_bytes):
            status = code.part(write)
            code.return_if(code.routine.compare("icmp ne", status, ZERO), status)
        code.put(self.clock, code.add(code.now, 1))

    def _parts(self, vector_bytes: int) -> Iterator[Callable[[Code], None]]:
        for cells in self.populations.values():
            yield partial(cells.advance, faults=self.faults, vector_bytes=vector_bytes)
        yield from (each.advance for each in self._sources)
        for wires in self.connections:
            source, target = wires.connection.source.group, wires.connection.target.group
            cells = self.populations[target]
            yield partial(wires.advance, source=self.fired[source], cells=cells)
        for cells in self.populations.values():
            yield partial(cells.reset, faults=self.faults, vector_bytes=vector_bytes)
