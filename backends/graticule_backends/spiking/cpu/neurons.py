"""The code of a population: whole vectors of neurons at a time, and resets one by one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.model import Function, Operation
from graticule_analysis.spiking.network import Population
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout, Stream
from graticule_backends.cpu.batch import Batch, write_batch
from graticule_backends.cpu.transfer import Access
from graticule_backends.cpu.writer import I1, I64, Operand, integer, real
from graticule_backends.spiking.cpu.code import ONE, REAL, ZERO, Code, Fired
from graticule_backends.spiking.cpu.memory import Array, Column, Memory
from graticule_backends.spiking.propagator import propagator
from graticule_backends.spiking.values import Neurons, compact
from graticule_language.formats import FLOAT64
from graticule_language.types import Scalar

# A state that decays would end among the subnormal numbers, which are many times slower.
_NEGLIGIBLE = 1e-200
_FLAGS_A_WORD = 8


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a step may stop. Its status is the fault's position in a list, counted from 1."""

    group: int
    check: Operation | None  # None if a state is no longer finite


class PopulationCode:
    def __init__(
        self, memory: Memory, number: int, population: Population, step: float, fired: Fired
    ) -> None:
        neurons, size = Neurons.of(population), population.size
        self.population = population
        self._number = number
        self._step = step
        self.fired = fired
        self.states = [memory.holding(each) for each in neurons.initial()]
        self._parameters = [memory.holding(compact(each)) for each in neurons.parameters]
        exact = propagator(neurons, step)
        # For each state, its offset and then its factors.
        self._rows = exact and [
            [memory.column(each) for each in (offset, *factors)]
            for offset, factors in zip(exact.offsets, exact.factors, strict=True)
        ]
        self._rates = [] if exact else [memory.zeros("f8", size) for _ in self.states]
        pauses = neurons.refractory_steps(step)
        self.shortest_interval = max(1, int(pauses.min()))
        self._pauses = memory.column(pauses)
        self._wakes = memory.zeros("i8", size)  # the first step in which each may change again
        self._flags = memory.zeros("i1", size + -size % _FLAGS_A_WORD)

    def advance(self, code: Code, faults: list[Fault], vector_bytes: int) -> None:
        """Integrates, and lists the neurons that fire."""
        model, routine = self.population.model, code.routine
        if model.clock is not None:
            self._set_clock(code, self.states[model.clock])
        if self._rates:
            self._apply(code, model.rates, self._rates, faults, vector_bytes)
        faults.append(Fault(self._number, None))
        index, diverged = routine.variable(I64, ZERO), routine.variable(I1, integer(0, I1))
        for lanes in (vector_bytes // REAL.bytes, 1):
            size = code.number(self.population.size)
            with routine.counting(index, size, lanes, as_written=True) as first:
                for mask in self._integrate(code, first, lanes):
                    either = routine.binary("or", routine.read(diverged), routine.any(mask))
                    routine.assign(diverged, either)
        code.return_if(routine.read(diverged), code.number(len(faults)))
        if model.firing:
            self._apply(code, model.firing.threshold, [self._flags], faults, vector_bytes)
            self._collect(code)

    def reset(self, code: Code, faults: list[Fault], vector_bytes: int) -> None:
        if firing := self.population.model.firing:
            with code.each_fired(self.fired, 0, self.population.size) as neuron:
                self._apply(code, firing.reset, self.states, faults, vector_bytes, neuron)

    def receive(self, code: Code, state: int, neuron: Operand, weight: Operand) -> None:
        old = code.get(self.states[state], neuron)
        new = self._unless_held(code, state, neuron, old, code.routine.binary("fadd", old, weight))
        code.put(self.states[state], new, neuron)

    def _set_clock(self, code: Code, clock: Array) -> None:
        steps = code.routine.cast("sitofp", code.now, "double")
        seconds = code.routine.binary("fmul", steps, real(self._step, REAL))
        with code.each(ZERO, code.number(clock.length)) as neuron:
            code.put(clock, seconds, neuron)

    def _integrate(self, code: Code, first: Operand, lanes: int) -> list[Operand]:
        """Gives, for each state, the lanes in which it is not finite."""
        routine, masks = code.routine, []
        old = [code.get(each, first, lanes) for each in self.states]
        for state, array in enumerate(self.states[: self.population.model.clock]):
            terms: Sequence[tuple[Column, Operand]]
            if self._rows:
                offset, *factors = self._rows[state]
                new, terms = code.get(offset, first, lanes), list(zip(factors, old, strict=True))
            else:
                new, terms = old[state], [(self._step, code.get(self._rates[state], first, lanes))]
            for factor, value in terms:
                if factor != 0:
                    product = routine.binary("fmul", code.get(factor, first, lanes), value)
                    new = routine.binary("fadd", new, product)
            new = self._unless_held(code, state, first, old[state], new)
            size = routine.call(new.kind, f"llvm.fabs.{new.kind.suffix}", new)
            masks.append(routine.compare("fcmp uge", size, real(math.inf, new.kind)))
            is_negligible = routine.compare("fcmp olt", size, real(_NEGLIGIBLE, new.kind))
            code.put(array, routine.select(is_negligible, real(0.0, new.kind), new), first)
        return masks

    def _unless_held(
        self, code: Code, state: int, first: Operand, old: Operand, new: Operand
    ) -> Operand:
        if not self.population.model.states[state].frozen:
            return new
        lanes = old.kind.lanes
        now, wakes = code.routine.widen(code.now, lanes), code.get(self._wakes, first, lanes)
        return code.routine.select(code.is_below(now, wakes), old, new)

    def _collect(self, code: Code) -> None:
        """Few flags are set, so they are read a word at a time."""
        routine, length = code.routine, code.number(self._flags.length)
        code.put(self.fired.count, ZERO)
        with routine.counting(routine.variable(I64, ZERO), length, _FLAGS_A_WORD, True) as first:
            word = routine.load(I64, code.address(self._flags, first))
            with (
                routine.when(routine.compare("icmp ne", word, ZERO)),
                code.each(first, code.add(first, _FLAGS_A_WORD)) as neuron,
                routine.when(routine.compare("icmp ne", code.get(self._flags, neuron), ZERO)),
                routine.when(routine.compare("icmp sge", code.now, code.get(self._wakes, neuron))),
            ):
                code.fire(self.fired, neuron)
                pause = routine.call(I64, "llvm.smax.i64", code.get(self._pauses, neuron), ONE)
                code.put(self._wakes, code.add(code.now, pause), neuron)

    def _apply(
        self,
        code: Code,
        function: Function,
        results: Sequence[Array],
        faults: list[Fault],
        vector_bytes: int,
        neuron: Operand | None = None,
    ) -> None:
        """One of the model's functions, to one neuron or to them all."""
        routine, earlier = code.routine, len(faults)
        faults += (Fault(self._number, check) for check in function.checks())

        def access(array: Array, cell: int = 0) -> Access:
            scalar = Scalar.BOOL if array is self._flags else Scalar.REAL
            stream = Stream((), function.result, scalar, cell, (), ())
            if array.length == 1 or neuron:
                pointer = code.address(array, neuron if neuron and array.length > 1 else ZERO)
                return Access(stream, Layout.BROADCAST, pointer, ZERO, ())
            return Access.packed(stream, code.address(array), array.dtype.itemsize)

        accesses = [[access(each)] for each in (*self._parameters, *self.states)]
        accesses.append([access(each, cell) for cell, each in enumerate(results)])
        batch = Batch(
            accesses,
            ONE if neuron else code.number(self.population.size),
            routine.offset(code.base, code.number(code.memory.size)),
            lambda check, _: routine.finish(code.number(earlier + check)),
        )
        code.memory.reserve(write_batch(routine, function, Cells(FLOAT64), batch, vector_bytes))
