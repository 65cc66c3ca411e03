"""The code of the groups that are not neurons: Poisson sources, and coincidences."""

from collections.abc import Sequence

from graticule_analysis.spiking.network import Coincidence, Poisson
from graticule_backends.cpu.writer import I1, I64, Operand, integer, real
from graticule_backends.spiking import generator
from graticule_backends.spiking.clock import whole_steps
from graticule_backends.spiking.cpu.code import REAL, ZERO, Code, Fired
from graticule_backends.spiking.cpu.memory import Memory
from graticule_backends.spiking.stimulus import chances
from graticule_language.formats import INT64


class PoissonCode:
    def __init__(self, memory: Memory, group: Poisson, step: float, fired: Fired) -> None:
        self._size = group.size
        self._key = generator.Stream.of(group.seed, generator.Use.SPIKES).key
        self._chances = memory.column(chances(group, step))
        self._fired = fired

    def advance(self, code: Code) -> None:
        routine, size = code.routine, code.number(self._size)
        first = routine.binary("mul", code.now, size)
        code.put(self._fired.count, ZERO)
        with code.each(ZERO, size) as source:
            draw = self._uniform(code, code.add(first, source))
            with routine.when(routine.compare("fcmp olt", draw, code.get(self._chances, source))):
                code.fire(self._fired, source)

    def _uniform(self, code: Code, counter: Operand) -> Operand:
        """As `Stream.uniform`."""
        routine = code.routine

        def shifted(bits: Operand, count: int) -> Operand:
            return routine.binary("lshr", bits, integer(count))

        spread = routine.binary("mul", code.add(counter, 1), integer(INT64.round(generator.GAMMA)))
        bits = code.add(spread, code.number(INT64.round(self._key)))
        for shift, multiplier in generator.ROUNDS:
            bits = routine.binary("xor", bits, shifted(bits, shift))
            bits = routine.binary("mul", bits, integer(INT64.round(multiplier)))
        bits = routine.binary("xor", bits, shifted(bits, generator.LAST_SHIFT))
        whole = routine.cast("sitofp", shifted(bits, 64 - generator.FRACTION_BITS), "double")
        return routine.binary("fmul", whole, real(2.0**-generator.FRACTION_BITS, REAL))


class CoincidenceCode:
    def __init__(
        self, memory: Memory, group: Coincidence, step: float, fired: Fired, every: Sequence[Fired]
    ) -> None:
        self._group = group
        self._window = int(whole_steps(group.window, step))
        # For each source, the first step in which its latest spike no longer counts.
        self._expiries = memory.zeros("i8", sum(each.size for each in group.sources))
        self._fired = fired
        self._every = every

    def advance(self, code: Code) -> None:
        routine, first = code.routine, 0
        is_roused = routine.variable(I1, integer(0, I1))
        for members in self._group.sources:
            with code.each_fired(self._every[members.group], members.start, members.stop) as source:
                expiry = code.add(code.now, code.number(self._window + 1))
                code.put(self._expiries, expiry, code.add(source, first))
                routine.assign(is_roused, integer(1, I1))
            first += members.size
        code.put(self._fired.count, ZERO)
        with routine.when(routine.read(is_roused)):
            recent, count = routine.variable(I64, ZERO), code.number(self._expiries.length)
            with code.each(ZERO, count) as source:
                counts = code.is_below(code.now, code.get(self._expiries, source))
                total = code.add(routine.read(recent), routine.cast("zext", counts, "i64"))
                routine.assign(recent, total)
            with routine.when(
                code.is_below(code.number(self._group.needed - 1), routine.read(recent))
            ):
                code.fire(self._fired, ZERO)
                with code.each(ZERO, count) as source:
                    code.put(self._expiries, ZERO, source)
