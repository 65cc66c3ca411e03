"""The code of a connection, whose work is that of the spikes that cross it.

A row of synapses is in order of delay. A spike waits in a queue as one entry, which says how far
along its row it has come and when the next synapse is due.
"""

from dataclasses import replace

import numpy as np

from graticule_analysis.ir.model import Op
from graticule_analysis.spiking.network import Connection, Stdp
from graticule_backends.arrays import rows_of
from graticule_backends.cpu import arithmetic
from graticule_backends.cpu.writer import I64, Operand
from graticule_backends.spiking.cpu.code import ZERO, Code, Fired
from graticule_backends.spiking.cpu.memory import Array, Block, Memory
from graticule_backends.spiking.cpu.neurons import PopulationCode
from graticule_backends.spiking.synapses import Members, Synapses, synapses_of
from graticule_backends.spiking.values import compact, is_shared


class ConnectionCode:
    def __init__(
        self, memory: Memory, connection: Connection, step: float, interval: int, steps: int
    ) -> None:
        """A source spikes at most once in `interval` steps, and a run has at most `steps`."""
        self.connection = connection
        self.synapses = listed = synapses_of(connection, step)
        self._order = (
            slice(None)
            if is_shared(listed.delays)
            else np.lexsort((listed.delays, listed.sources()))
        )
        targets, weights = listed.targets[self._order], listed.weights
        weights = weights if is_shared(weights) else weights[self._order]
        self.rows, self.targets = memory.holding(listed.rows), memory.holding(targets)
        self._delays = memory.column(listed.delays[self._order])
        self.plasticity = None
        if rule := connection.learning:
            learnt, width = memory.holding(weights), connection.target.size
            self.plasticity = _Plasticity(memory, rule, learnt, targets, width, step)
        self._weights = self.plasticity.weights if self.plasticity else memory.column(weights)
        longest = min(int(compact(listed.delays).max(initial=0)), steps)
        self.room = connection.source.size * (longest // interval + 1)
        self._waiting = memory.zeros("i8")
        self._cursors, self._ends = memory.zeros("i4", self.room), memory.zeros("i4", self.room)
        self._dues = memory.zeros("i8", self.room)

    def advance(self, code: Code, source: Fired, cells: PopulationCode) -> None:
        self._send(code, source)
        self._deliver(code, cells)
        if self.plasticity:
            members = self.connection.target
            with code.each_fired(cells.fired, members.start, members.stop) as neuron:
                self.plasticity.fire(code, neuron)

    def learnt(self, block: Block) -> Synapses:
        if self.plasticity is None:
            return self.synapses
        weights = np.empty(len(self.synapses))
        weights[self._order] = block[self.plasticity.weights]
        return replace(self.synapses, weights=weights)

    def _send(self, code: Code, fired: Fired) -> None:
        members = self.connection.source
        with code.each_fired(fired, members.start, members.stop) as source:
            first, end = code.get(self.rows, source), code.get(self.rows, code.add(source, 1))
            with code.routine.when(code.is_below(first, end)):
                self._wait(code, first, end, code.add(code.now, code.get(self._delays, first)))

    def _wait(self, code: Code, cursor: Operand, end: Operand, due: Operand) -> None:
        entry = code.get(self._waiting)
        for array, value in ((self._cursors, cursor), (self._ends, end), (self._dues, due)):
            code.put(array, value, entry)
        code.put(self._waiting, code.add(entry, 1))

    def _deliver(self, code: Code, cells: PopulationCode) -> None:
        """What is not yet done goes back in the queue, in the same order."""
        routine, waiting = code.routine, code.get(self._waiting)
        code.put(self._waiting, ZERO)
        with code.each(ZERO, waiting) as entry:
            cursor = routine.variable(I64, code.get(self._cursors, entry))
            due, end = (
                routine.variable(I64, code.get(self._dues, entry)),
                code.get(self._ends, entry),
            )
            with routine.when(routine.compare("icmp eq", routine.read(due), code.now)):
                delay, done = code.get(self._delays, routine.read(cursor)), routine.label()
                with routine.counting(cursor, end, as_written=True) as synapse:
                    later = routine.binary("sub", code.get(self._delays, synapse), delay)
                    routine.assign(due, code.add(code.now, later))
                    routine.leave_unless(routine.compare("icmp eq", later, ZERO), done)
                    self._arrive(code, cells, synapse)
                routine.enter(done)
            with routine.when(code.is_below(routine.read(cursor), end)):
                self._wait(code, routine.read(cursor), end, routine.read(due))

    def _arrive(self, code: Code, cells: PopulationCode, synapse: Operand) -> None:
        target, connection = code.get(self.targets, synapse), self.connection
        neuron = code.add(target, code.number(connection.target.start))
        cells.receive(code, connection.state, neuron, code.get(self._weights, synapse))
        if self.plasticity:
            self.plasticity.arrive(code, synapse, target)


class _Trace:
    """It decays only when it is read."""

    def __init__(self, memory: Memory, count: int, impulse: float, decay: float) -> None:
        self._impulse, self._decay = impulse, decay
        self._values, self._steps = memory.zeros("f8", count), memory.zeros("i8", count)

    def value(self, code: Code, index: Operand) -> Operand:
        routine = code.routine
        since = routine.binary("sub", code.get(self._steps, index), code.now)
        power = routine.binary(
            "fmul", routine.cast("sitofp", since, "double"), code.number(self._decay)
        )
        left = arithmetic.compute(routine, Op.EXP, [power], "double")
        return routine.binary("fmul", code.get(self._values, index), left)

    def bump(self, code: Code, index: Operand) -> None:
        bumped = code.routine.binary("fadd", self.value(code, index), code.number(self._impulse))
        code.put(self._values, bumped, index)
        code.put(self._steps, code.now, index)


class _Plasticity:
    def __init__(
        self, memory: Memory, rule: Stdp, weights: Array, targets: Members, width: int, step: float
    ) -> None:
        self._rule = rule
        self.weights = weights
        self._pre = _Trace(memory, len(targets), rule.a_plus, step / rule.tau_plus)
        self._post = _Trace(memory, width, rule.a_minus, step / rule.tau_minus)
        columns, incoming = rows_of(targets, width)
        self._columns = memory.holding(columns)
        self._incoming = memory.holding(incoming.astype(np.int32))

    def arrive(self, code: Code, synapse: Operand, target: Operand) -> None:
        self._pre.bump(code, synapse)
        self._change(code, synapse, "fsub", self._post.value(code, target))

    def fire(self, code: Code, target: Operand) -> None:
        self._post.bump(code, target)
        first, end = code.get(self._columns, target), code.get(self._columns, code.add(target, 1))
        with code.each(first, end) as position:
            synapse = code.get(self._incoming, position)
            self._change(code, synapse, "fadd", self._pre.value(code, synapse))

    def _change(self, code: Code, synapse: Operand, opcode: str, trace: Operand) -> None:
        weight = code.routine.binary(opcode, code.get(self.weights, synapse), trace)
        for op, limit in ((Op.MAX, self._rule.lowest), (Op.MIN, self._rule.highest)):
            weight = arithmetic.compute(code.routine, op, [weight, code.number(limit)], "double")
        code.put(self.weights, weight, synapse)
