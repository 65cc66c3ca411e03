"""One number for each neuron or synapse, in SI units.

Where all are the same, the array is a read-only view of that one number, which takes no memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graticule_analysis.ir import arithmetic
from graticule_analysis.ir.model import Op
from graticule_analysis.spiking.formulas import Formula, value_of
from graticule_analysis.spiking.network import Normal, Population, Table, Uniform, Values
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.spiking.clock import Steps, whole_steps
from graticule_backends.spiking.generator import Stream, Use
from graticule_language.diagnostics import Code

CHUNK = 1 << 16  # numbers at a time, so that what is worked out on the way stays in the cache
_FOR_ARRAYS = {Op.ADD: np.add, Op.SUB: np.subtract, Op.MUL: np.multiply, Op.DIV: np.divide}


def is_shared(values: NDArray[Any]) -> bool:
    """Whether the array is a view of one number."""
    return values.size > 0 and (values.size == 1 or values.strides == (0,))


def compact(values: NDArray[Any]) -> NDArray[Any]:
    return values[:1] if is_shared(values) else values


def repeated(values: ArrayLike, count: int) -> NDArray[Any]:
    """The inverse of `compact`."""
    return np.broadcast_to(values, (count,))


def table_values(table: Table) -> Reals:
    return np.frombuffer(table.cells.data) * table.scale


def drawn(values: Values, count: int) -> Reals:
    if isinstance(values, Table):
        return table_values(values)
    if not isinstance(values, Uniform | Normal):
        return repeated(float(values), count)
    stream, result = Stream.of(values.seed, Use.VALUES), np.empty(count)
    for start in range(0, count, CHUNK):
        stop = min(start + CHUNK, count)
        if isinstance(values, Uniform):
            part = values.low + (values.high - values.low) * stream.uniform(start, stop)
        else:
            part = values.mean + values.deviation * stream.normal(start, stop)
        result[start:stop] = part
    return result


@dataclass(frozen=True, slots=True)
class Neurons:
    """A population with its parameters drawn."""

    population: Population
    parameters: tuple[Reals, ...]

    @staticmethod
    def of(population: Population) -> "Neurons":
        return Neurons(population, tuple(drawn(x, population.size) for x in population.parameters))

    def value(self, formula: Formula) -> Reals:
        with np.errstate(all="ignore"):
            found = value_of(formula, [compact(each) for each in self.parameters], _apply)
        return repeated(np.asarray(found, np.float64), self.population.size)

    def initial(self) -> list[Reals]:
        """Of each state."""
        population = self.population
        return [
            self.value(state.initial) if given is None else drawn(given, population.size)
            for state, given in zip(population.model.states, population.initial, strict=True)
        ]

    def refractory_steps(self, step: float) -> Steps:
        """A neuron that fires in step n is at rest until step n plus this, which it takes."""
        population = self.population
        seconds = compact(self.value(population.model.refractory))
        if not (is_valid := np.isfinite(seconds) & (seconds >= 0)).all():
            neuron = f"{population.name}[{np.argmin(is_valid)}]"
            message = f"the refractory time of `{neuron}` must be finite, and zero or more"
            fail(Code.OUT_OF_RANGE, population.place, message, "check its parameters")
        return repeated(whole_steps(seconds, step), population.size)


def _apply(op: Op, operands: Sequence[Any]) -> Any:
    if op in _FOR_ARRAYS and all(np.asarray(each).dtype == np.float64 for each in operands):
        return _FOR_ARRAYS[op](*operands)
    columns = (np.atleast_1d(each).tolist() for each in np.broadcast_arrays(*operands))
    return np.array([arithmetic.evaluate(op, row) for row in zip(*columns, strict=True)])
