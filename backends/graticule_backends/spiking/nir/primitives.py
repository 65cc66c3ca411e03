"""A population as NIR's neuron nodes: one where one will do, and otherwise one for each state.

NIR's equations have a free gain, as only `r * W` matters. A model's own `r`, `w_in` and `bias` are
taken where it has parameters of those names. Otherwise the gain makes W equal to the weight.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import nir
import numpy as np

from graticule_analysis.spiking.model import Affine, Firing
from graticule_analysis.spiking.network import Population
from graticule_backends.arrays import Reals
from graticule_backends.spiking.nir import metadata
from graticule_backends.spiking.nir.drafts import KEPT_AS_METADATA, Draft
from graticule_backends.spiking.values import Neurons
from graticule_language.prose import listed
from graticule_language.units.built_in import built_in_unit

_VOLTAGE = built_in_unit("V").dimension


class NoPrimitiveError(Exception):
    """Says what about a model NIR cannot express."""


@dataclass
class Terminals:
    """Where a population's connections and monitors attach."""

    receivers: dict[int, tuple[str, Reals]] = field(default_factory=dict)  # and what W = 1 adds
    visible: dict[int, str] = field(default_factory=dict)  # the states that some node gives out
    biases: dict[str, Reals] = field(default_factory=dict)


class Primitives:
    def __init__(self, draft: Draft, population: Population, step: float) -> None:
        """Raises NoPrimitiveError."""
        self._draft, self._population, self._step = draft, population, step
        self._neurons, self._model = Neurons.of(population), population.model
        if (rows := self._model.linear) is None:
            raise NoPrimitiveError("its equations are not linear")
        self._factors = [self._row(each) for each in rows]
        self._constants = [self._neurons.value(each.constant) for each in rows]
        self._initial = self._neurons.initial()
        self._states = range(len(rows))
        for n, state in enumerate(self._model.states):
            if (own := self._factors[n][n]).any() and own.max() >= 0:
                raise NoPrimitiveError(f"`{state.name}` does not decay in every neuron")
        self._main = self._firing_state(firing) if (firing := self._model.firing) else 0
        self._terminals = Terminals()

    def add(self, used: Collection[int], watched: Collection[int]) -> Terminals:
        """`used` are the states that synapses change, and `watched` those that are monitored."""
        firing = self._model.firing
        spiking, jumps = (self._spiking(firing), self._jumps(firing)) if firing else ({}, {})
        others = [n for n in self._states if n != self._main]
        if self._main not in used and not jumps and self._is_cuba(others, watched):
            self._add_cuba(others[0], spiking)
        else:
            for state in self._states:
                is_struck = state in used or state in jumps
                self._add_state(state, spiking if state == self._main else {}, is_struck)
            self._join(jumps)
        if firing:
            del self._terminals.visible[self._main]
        self._note_what_is_lost()
        return self._terminals

    def _row(self, row: Affine) -> list[Reals]:
        return [self._neurons.value(each) for each in row.factors]

    def _firing_state(self, firing: Firing) -> int:
        if firing.crossing is None:
            raise NoPrimitiveError("its threshold is not of the form `state > level`")
        main, names = firing.crossing.state, [each.name for each in self._model.states]
        for n in self._states:
            if n != main and self._factors[n][main].any():
                raise NoPrimitiveError(
                    f"`{names[n]}` follows `{names[main]}`, which has the threshold"
                )
        reset = firing.resets[main]
        if reset is None or not (self._only_adds(main, reset) or not np.any(self._row(reset))):
            raise NoPrimitiveError(f"its reset does not set `{names[main]}` to a fixed value")
        if self._only_adds(main, reset) and self._neurons.value(reset.constant).max() >= 0:
            raise NoPrimitiveError(f"its reset does not lower `{names[main]}`")
        return main

    def _only_adds(self, state: int, reset: Affine) -> bool:
        return all((each == (n == state)).all() for n, each in enumerate(self._row(reset)))

    def _spiking(self, firing: Firing) -> dict[str, Reals]:
        crossing, reset, name = firing.crossing, firing.resets[self._main], self._population.name
        assert crossing and reset
        threshold, level = (self._neurons.value(x) for x in (crossing.level, reset.constant))
        if self._only_adds(self._main, reset):
            what = f"the reset by subtraction of `{name}`"
            then = "it resets to the threshold less that amount, so any overshoot is lost"
            self._draft.warn(what, then)
            level = threshold + level
        if crossing.inclusive:
            what = f"the `>=` in the threshold of `{name}`"
            self._draft.warn(what, "it becomes `>`")
        return {"v_threshold": threshold, "v_reset": level}

    def _jumps(self, firing: Firing) -> dict[int, Reals]:
        """What a spike adds to the neuron's other states."""
        jumps = {}
        for n, reset in enumerate(firing.resets):
            if n == self._main:
                continue
            if reset is None or not self._only_adds(n, reset):
                state = f"{self._population.name}.{self._model.states[n].name}"
                then = "it is left out; only adding a fixed amount can be exported"
                self._draft.warn(f"the reset of `{state}`", then)
            elif (amount := self._neurons.value(reset.constant)).any():
                jumps[n] = amount
        return jumps

    def _is_cuba(self, others: list[int], watched: Collection[int]) -> bool:
        if len(others) != 1 or others[0] in watched:
            return False
        (i,), v = others, self._main
        return (
            bool(self._factors[i][i].all() and self._factors[v][v].all())
            and not self._factors[i][v].any()
        )

    def _stated(self, name: str) -> Reals | None:
        names = [each.name for each in self._model.parameters]
        return self._neurons.parameters[names.index(name)] if name in names else None

    def _gain(self, name: str, otherwise: Reals) -> Reals:
        stated = self._stated(name)
        return stated if stated is not None and stated.all() else otherwise

    def _add_cuba(self, i: int, spiking: dict[str, Reals]) -> None:
        v = self._main
        tau_mem, tau_syn = -1 / self._factors[v][v], -1 / self._factors[i][i]
        w_in = self._gain("w_in", tau_syn)
        r, v_leak = self._factors[v][i] * tau_mem, self._constants[v] * tau_mem
        fields = {"tau_mem": tau_mem, "tau_syn": tau_syn, "r": r, "v_leak": v_leak, "w_in": w_in}
        kind = nir.CubaLIF if spiking else nir.CubaLI
        name = self._add_node(self._population.name, kind, fields | spiking, (v, i))
        self._receive(i, name, w_in / tau_syn, self._constants[i] * tau_syn / w_in, "bias")

    def _add_state(self, n: int, spiking: dict[str, Reals], is_struck: bool) -> None:
        state, name, suffix = self._model.states[n].name, self._population.name, ""
        if n != self._main:
            name, suffix = self._draft.fresh(f"{name}_{state}"), f"_{state.removeprefix('v_')}"
        constant = self._constants[n]
        if not self._factors[n][n].any():
            r = self._gain(f"r{suffix}", np.ones_like(constant))
            name = self._add_node(name, nir.IF if spiking else nir.I, {"r": r, **spiking}, (n,))
            self._receive(n, name, r, constant / r, f"bias{suffix}")
            return
        tau = -1 / self._factors[n][n]
        r = self._gain(f"r{suffix}", tau if is_struck else np.ones_like(tau))
        v_leak, bias = constant * tau, np.zeros_like(tau)
        leak, drive = self._stated(f"v_leak{suffix}"), self._stated(f"bias{suffix}")
        if (
            leak is not None
            and drive is not None
            and np.allclose(leak + r * drive, v_leak, 1e-12, 0)
        ):
            v_leak, bias = leak, drive
        fields = {"tau": tau, "r": r, "v_leak": v_leak, **spiking}
        name = self._add_node(name, nir.LIF if spiking else nir.LI, fields, (n,))
        self._receive(n, name, r / tau, bias, f"bias{suffix}")

    def _add_node(
        self, name: str, kind: Any, fields: dict[str, Reals], states: tuple[int, ...]
    ) -> str:
        notes: dict[str, object] = {}
        if self._model.states[states[0]].unit.dimension == _VOLTAGE:
            notes[metadata.VOLTS] = 1
        is_refractory = (pauses := self._pauses()).any()
        if is_refractory and states[0] == self._main:
            notes[metadata.REFRACTORY] = pauses
        for position, state in enumerate(states):
            if self._initial[state].any():
                notes[metadata.INITIAL[position]] = np.array(self._initial[state])
            if is_refractory and self._model.states[state].frozen:
                notes[metadata.FROZEN[position]] = 1
        arrays = {key: values + 0.0 for key, values in fields.items()}
        name = self._draft.add(name, kind(**arrays, metadata=notes))
        self._terminals.visible[states[0]] = name
        return name

    def _receive(self, state: int, node: str, gain: Reals, bias: Reals, parameter: str) -> None:
        self._terminals.receivers[state] = node, gain
        if bias.any() or parameter in self._population.places:
            self._terminals.biases[node] = bias + 0.0

    def _join(self, jumps: dict[int, Reals]) -> None:
        draft, receivers = self._draft, self._terminals.receivers
        for target, (end, gain) in receivers.items():
            rates = {n: x for n, x in enumerate(self._factors[target]) if n != target and x.any()}
            if target in jumps:
                rates[self._main] = jumps[target]
            for source, rate in rates.items():
                start = receivers[source][0]
                draft.scale(start, draft.fresh(f"{start}_to_{end}"), rate / gain, end)

    def _pauses(self) -> Reals:
        steps = self._neurons.refractory_steps(self._step)
        return steps.astype(np.float64) * (self._step if steps.max() > 1 else 0.0)

    def _note_what_is_lost(self) -> None:
        name = self._population.name
        if self._pauses().any():
            then = f"other tools will let it fire again at once; {KEPT_AS_METADATA}"
            self._draft.warn(f"the refractory time of `{name}`", then)
        states = zip(self._model.states, self._initial, strict=True)
        if started := [f"`{name}.{state.name}`" for state, values in states if values.any()]:
            what = f"the initial value of {listed(started)}"
            self._draft.warn(what, f"other tools start at zero; {KEPT_AS_METADATA}")
