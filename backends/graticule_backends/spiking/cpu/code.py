"""Writes one routine that works on a network's memory. Every int in a register has 64 bits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graticule_backends.cpu.writer import I64, POINTER, Kind, Operand, Routine, integer, real
from graticule_backends.spiking.cpu.memory import Array, Column, Memory

REAL = Kind("double")
ZERO, ONE = integer(0), integer(1)


@dataclass(frozen=True, slots=True)
class Fired:
    """The members of a group that spike in this step, in order."""

    count: Array
    members: Array

    @staticmethod
    def of(memory: Memory, size: int) -> "Fired":
        return Fired(memory.zeros("i4"), memory.zeros("i4", size))


class Code:
    def __init__(self, routine: Routine, memory: Memory, base: Operand, now: Operand) -> None:
        self.routine = routine
        self.memory = memory
        self.base = base
        self.now = now  # the number of the step

    def part(self, write: Callable[["Code"], None]) -> Operand:
        """In a routine of its own, since LLVM takes more than linear time over one.

        Gives its status, which is 0 unless `write` has it return another.
        """
        part = _Part(self)
        write(part)
        part.routine.finish(ZERO)
        name, arguments = self.routine.module.shared(part.routine), map(str, part.arguments)
        return self.routine.value(I64, f"call {I64} @{name}({', '.join(arguments)})")

    def number(self, value: float) -> Operand:
        """One in which two parts that are otherwise alike may differ."""
        return integer(value) if isinstance(value, int) else real(value, REAL)

    def address(self, array: Array, index: Operand = ZERO) -> Operand:
        start = self.routine.offset(self.base, self._offset(array))
        return self.routine.advance(start, index, integer(array.dtype.itemsize))

    def _offset(self, array: Array) -> Operand:
        return integer(self.memory.offsets[array])

    def get(self, column: Column, index: Operand = ZERO, lanes: int = 1) -> Operand:
        if not isinstance(column, Array):
            return self.routine.widen(self.number(column), lanes)
        loaded = self.routine.load(Kind(_element(column), lanes), self.address(column, index))
        return self.routine.cast("sext", loaded, "i64") if column.dtype.itemsize < 8 else loaded

    def put(self, array: Array, value: Operand, index: Operand = ZERO) -> None:
        if array.dtype.itemsize < 8:
            value = self.routine.cast("trunc", value, _element(array))
        self.routine.store(value, self.address(array, index))

    def add(self, left: Operand, right: Operand | int) -> Operand:
        return self.routine.binary("add", left, integer(right) if isinstance(right, int) else right)

    def is_below(self, left: Operand, right: Operand) -> Operand:
        return self.routine.compare("icmp slt", left, right)

    @contextmanager
    def each(self, start: Operand, stop: Operand) -> Iterator[Operand]:
        routine = self.routine
        with routine.counting(routine.variable(I64, start), stop, as_written=True) as index:
            yield index

    @contextmanager
    def each_fired(self, fired: Fired, start: int, stop: int) -> Iterator[Operand]:
        """Those between two members, counted from the first."""
        with self.each(ZERO, self.get(fired.count)) as position:
            member = self.add(self.get(fired.members, position), self.number(-start))
            with self.routine.when(
                self.routine.compare("icmp ult", member, self.number(stop - start))
            ):
                yield member

    def fire(self, fired: Fired, member: Operand) -> None:
        count = self.get(fired.count)
        self.put(fired.members, member, count)
        self.put(fired.count, self.add(count, 1))

    def return_if(self, condition: Operand, status: Operand) -> None:
        with self.routine.returning(condition, when=True):
            self.routine.finish(status)


class _Part(Code):
    """Its numbers and offsets are arguments, so that parts of one shape are compiled once.

    LLVM puts back as a constant each that all callers agree on.
    """

    def __init__(self, caller: Code) -> None:
        routine = Routine(caller.routine.module, "", I64, [POINTER, I64])
        super().__init__(routine, caller.memory, *routine.parameters)
        self.arguments = [caller.base, caller.now]
        self._offsets: dict[Array, Operand] = {}

    def number(self, value: float) -> Operand:
        self.arguments.append(super().number(value))
        return self.routine.add_parameter(self.arguments[-1].kind)

    def _offset(self, array: Array) -> Operand:
        if array not in self._offsets:
            self._offsets[array] = self.number(self.memory.offsets[array])
        return self._offsets[array]


def _element(array: Array) -> str:
    return "double" if array.dtype.kind == "f" else f"i{8 * array.dtype.itemsize}"
