"""A spiking network as a Python callable, from input spikes to what it monitors."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graticule.errors import RunError
from graticule.exported import Exported
from graticule_analysis.spiking.network import SpikingNetwork
from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.spiking.cpu.running import run
from graticule_backends.spiking.inputs import stimulus_of
from graticule_backends.spiking.results import result_of
from graticule_language.formats import FLOAT64


class Network(Exported):
    def __call__(
        self,
        inputs: Mapping[str, object] | None = None,
        /,
        *,
        duration: float | None = None,
        **ports: object,
    ) -> dict[str, Any]:
        """Runs it afresh. A port takes the times of each of its sources. Times are in seconds."""
        network = self._code(SpikingNetwork)
        if self._module.target != "cpu" or self._module.number not in (None, FLOAT64):
            raise ValueError("a network runs on the cpu in float64; load it with neither changed")
        if duration is None and network.duration is None:
            raise TypeError(f"{self.__name__}() needs a `duration`, since the network states none")
        if duration is not None and not 0 < float(duration) < math.inf:
            raise ValueError(f"`duration` is a number of seconds, more than 0, but is {duration}")
        data = {name: _plain(each) for name, each in {**(inputs or {}), **ports}.items()}
        try:
            stimulus, notes = stimulus_of(network, data, duration and float(duration))
        except (ProgramError, UsageError) as error:
            raise ValueError(str(error)) from None
        for note in notes:
            warnings.warn(note, stacklevel=2)
        try:
            return result_of(run(network, stimulus))
        except ProgramError as error:
            raise RunError(self._module.locate(error.diagnostics[0]), ()) from None


def _plain(value: object) -> object:
    """As JSON would have it."""
    if isinstance(value, np.ndarray | np.generic):
        value = np.asarray(value).tolist()
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [each if isinstance(each, float) else _plain(each) for each in value]
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"spike times are numbers, in lists or arrays, not {type(value).__name__}")
