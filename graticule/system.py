"""A Graticule system as a Python callable, from arrays of inputs to arrays of outputs."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graticule.arrays import leaves_of, put_together, table_dtype, take_apart, view
from graticule.errors import RunError
from graticule.exported import Exported
from graticule.exports import Export
from graticule.module import Module
from graticule.precision import Precision
from graticule_analysis.ir.arithmetic import NumberFormat, as_kind
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.systems.network import Channel
from graticule_backends import backend
from graticule_backends.cpu.program import RUNNER
from graticule_backends.running.ports import families, nested, unread_notes
from graticule_backends.running.scheduler import Allowance, Scheduler
from graticule_language.diagnostics import DiagnosticError
from graticule_language.prose import counted
from graticule_language.types import Direction, scalar_count, scalars


class System(Exported):
    def __init__(self, module: Module, export: Export) -> None:
        super().__init__(module, export)
        self._runners: dict[NumberFormat, backend.RunSystem] = {}

    def __call__(
        self,
        inputs: Mapping[str, object] | None = None,
        /,
        *,
        take: int | None = None,
        steps: int | None = None,
        **ports: object,
    ) -> dict[str, Any]:
        """Runs it afresh until nothing can move, or until each output has `take` values."""
        system = self._code(backend.System)
        for name, limit in (("take", take), ("steps", steps)):
            if isinstance(limit, float) and limit % 1 > 0:
                raise ValueError(f"`{name}` must be a whole number, but is {limit}")
            if limit is not None and limit < 0:
                raise ValueError(f"`{name}` cannot be negative, but is {limit}")
        network = system.network
        parts = dict(self._parts(system, {**(inputs or {}), **ports}))
        leaves = [leaf for n in parts for leaf in leaves_of("", network.channels[n].token)]
        values = [part for each in parts.values() for part in each]
        kinds = [leaf.stream.scalar for leaf in leaves]
        precision = Precision.of(self._module.number, kinds, values, len(values))
        rows = {n: _rows(network.channels[n], given, precision) for n, given in parts.items()}
        if precision.number not in self._runners:
            self._runners[precision.number] = self._compiled(system, precision.number)
        try:
            outcome = self._runners[precision.number](rows, Allowance(steps, RUNNER.pace), take)
        except DiagnosticError as error:
            raise RunError(self._module.locate(error.diagnostic), ()) from None
        for note in unread_notes(network, rows, outcome):
            warnings.warn(note, stacklevel=2)
        return {
            name: nested(
                network.channels[members[0]].shape,
                (_arrays(network.channels[n], outcome.outputs[n], precision) for n in members),
            )
            for name, members in families(network, Direction.OUT).items()
        }

    def _parts(
        self, system: backend.System, given: Mapping[str, object]
    ) -> Iterator[tuple[int, list[object]]]:
        """For each input channel, what was given for each leaf of its type."""
        ports = families(system.network, Direction.IN)
        for name in given:
            if name not in ports:
                raise TypeError(f"{self.__name__}() has no input port `{name}`")
        for name, members in ports.items():
            if name not in given:
                raise TypeError(f"{self.__name__}() needs values for the port `{name}`")
            values = _each_port(given[name], system.network.channels[members[0]].shape, name)
            for number, value in zip(members, values, strict=True):
                channel = system.network.channels[number]
                yield number, list(take_apart(channel.token, value, channel.name))

    def _compiled(self, system: backend.System, number: NumberFormat) -> backend.RunSystem:
        if self._module.target != "cpu":
            from graticule.gpu import system_runner

            return system_runner(self._module, system, number)
        loaded = {code: RUNNER.load(code, number) for code in dict.fromkeys(system.code)}
        programs = [loaded[code] for code in system.code]
        return lambda *run: Scheduler(system.network, programs, *run).run()


def _each_port(value: object, shape: Sequence[int], name: str) -> Iterator[object]:
    if not shape:
        yield value
        return
    if (
        not isinstance(value, list | tuple | np.ndarray)
        or np.isscalar(value)
        or len(value) != shape[0]
    ):
        raise ValueError(f"`{name}` must have {counted(shape[0], 'item')}, one for each port")
    for index, item in enumerate(value):
        yield from _each_port(item, shape[1:], f"{name}[{index}]")


def _rows(channel: Channel, parts: Sequence[object], precision: Precision) -> list[Row]:
    leaves = leaves_of(channel.name, channel.token)
    arrays = [leaf.convert(part, precision) for leaf, part in zip(leaves, parts, strict=True)]
    if all(array.shape == (0,) for array in arrays):
        return []
    shapes = {leaf.batch_shape(array) for leaf, array in zip(leaves, arrays, strict=True)}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        wanted = ", and ".join(leaf.describe().replace("...", "n", 1) for leaf in leaves)
        raise ValueError(f"`{channel.name}` takes a run of n values, so it must have {wanted}")
    table = np.empty((*shape, scalar_count(channel.token)), table_dtype(channel.token))
    for leaf, array in zip(leaves, arrays, strict=True):
        view(table, leaf.stream)[...] = array
    kinds = scalars(channel.token)
    return [
        tuple(as_kind(cell, kind, precision.number) for cell, kind in zip(row, kinds, strict=True))
        for row in table.tolist()
    ]


def _arrays(channel: Channel, rows: Sequence[Row], precision: Precision) -> object:
    table = np.array(rows, table_dtype(channel.token)).reshape(
        len(rows), scalar_count(channel.token)
    )
    leaves = leaves_of(channel.name, channel.token)
    arrays = (view(table, leaf.stream).astype(leaf.dtype(precision)) for leaf in leaves)
    return put_together(channel.token, arrays)
