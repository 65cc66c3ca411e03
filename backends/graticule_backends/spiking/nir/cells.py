"""Turns neuron nodes into populations, each with a model that has NIR's equations and names.

Only spikes pass between populations. So a node that gives a smooth signal, such as an LI that
stands for a synaptic current, becomes a further state of the neurons that it feeds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import networkx as nx
import numpy as np

from graticule_backends.arrays import Reals
from graticule_backends.naming import identifier
from graticule_backends.spiking.nir import metadata
from graticule_backends.spiking.nir.reading import Node
from graticule_backends.spiking.nir.signals import SMOOTH, SPIKING, Signal

Measure = Literal["time", "level", "rate", "ratio"]

_OWN_SUFFIXES = {"leak", "threshold", "reset", "syn", "mem"}  # of NIR's parameters


@dataclass(frozen=True, slots=True)
class Argument:
    measure: Measure
    values: Reals


@dataclass(frozen=True, slots=True)
class Stage:
    """One node's part in a population."""

    receiver: str  # the state that spikes change
    gain: Reals  # by how much, for each unit of NIR's weight
    output: str


@dataclass(eq=False)
class Cells:
    main: Node
    size: int
    in_volts: bool
    stages: dict[Node, Stage] = field(default_factory=dict)
    parameters: dict[str, Argument] = field(default_factory=dict)
    initial: dict[str, Reals] = field(default_factory=dict)  # by state
    statements: list[str] = field(default_factory=list)


def populations(heard: Mapping[Node, Signal], is_ours: bool) -> Iterator[Cells]:
    neurons = [each for each in heard if each.kind != "Output"]
    ties = nx.Graph()
    ties.add_nodes_from(neurons)
    ties.add_edges_from(
        (x, node) for node in neurons for x in heard[node].paths if x.kind in SMOOTH
    )
    for tied in nx.connected_components(ties):
        members = sorted(tied, key=lambda each: (each.kind not in SPIKING, each.name))
        if members[1:] and members[1].kind in SPIKING:
            members[1].refuse(f"shares a smooth signal with {members[0]}", _ONLY_SPIKES)
        fed = {source for each in members for source in heard[each].paths}
        if members[0].kind in SMOOTH:
            members.sort(key=fed.__contains__)
        yield _Writer(members, heard, is_ours).cells


_ONLY_SPIKES = (
    "only spikes pass between populations, so an I, LI or CubaLI node can feed only "
    "one population, directly or through Scale nodes, or an Output directly"
)


def coupling(source: Node, target: Node, signal: Signal) -> Reals:
    """The factors by which a smooth signal reaches each element."""
    matrices = signal.paths[source].matrices
    matrix = matrices.get(0.0)
    if matrix is None or len(matrices) > 1:
        target.refuse(f"takes the smooth signal of {source} with a delay", _ONLY_SPIKES)
    factors: Reals = matrix.diagonal()
    if matrix.shape[0] != matrix.shape[1] or matrix.count_nonzero() > np.count_nonzero(factors):
        target.refuse(f"takes the smooth signal of {source} through a matrix", _ONLY_SPIKES)
    return factors


class _Writer:
    def __init__(self, members: list[Node], heard: Mapping[Node, Signal], is_ours: bool) -> None:
        main = members[0]
        self._heard, self._is_ours = heard, is_ours
        self.cells = Cells(main, heard[main].size, metadata.VOLTS in self._notes(main).fields)
        self._suffixes = {main: ""}
        for node in members[1:]:
            stem = node.name.removeprefix(f"{main.name}_") if is_ours else node.name
            taken = {each[1:] for each in self._suffixes.values()} | _OWN_SUFFIXES
            self._suffixes[node] = "_" + identifier(stem.removeprefix("v_"), taken)
        for node in members:
            self._equations(node)
        if main.kind in SPIKING:
            self._firing(main)

    def _notes(self, node: Node) -> Node:
        return node.notes if self._is_ours else Node(node.name, node.kind, {})

    def _take(self, node: Node, name: str, measure: Measure, default: float | None = None) -> str:
        values = node.each(name, self.cells.size, default)
        if name.startswith("tau") and values.min() <= 0:
            node.fail(f"has a `{name}` that is not above zero")
        return self._add(name + self._suffixes[node], measure, values)

    def _add(self, name: str, measure: Measure, values: Reals) -> str:
        self.cells.parameters[name] = Argument(measure, values)
        return name

    def _value(self, parameter: str) -> Reals:
        return self.cells.parameters[parameter].values

    def _equations(self, node: Node) -> None:
        v, i = (state + self._suffixes[node] for state in "vi")
        if node.kind in ("I", "IF"):
            r = self._take(node, "r", "rate")
            self._state(node, v, 0, f"{r} * {self._input(node)}")
            self.cells.stages[node] = Stage(v, self._value(r), v)
            return
        is_cuba = node.kind.startswith("Cuba")
        tau = self._take(node, "tau_mem" if is_cuba else "tau", "time")
        r, leak = self._take(node, "r", "ratio"), self._take(node, "v_leak", "level")
        self._state(
            node, v, 0, f"({leak} - {v} + {r} * {i if is_cuba else self._input(node)}) / {tau}"
        )
        if is_cuba:
            tau, r = self._take(node, "tau_syn", "time"), self._take(node, "w_in", "ratio", 1.0)
            self._state(node, i, 1, f"({r} * {self._input(node)} - {i}) / {tau}")
        self.cells.stages[node] = Stage(i if is_cuba else v, self._value(r) / self._value(tau), v)

    def _input(self, node: Node) -> str:
        """All that a node hears between spikes."""
        signal, suffix = self._heard[node], self._suffixes[node]
        bias = np.zeros(0) if signal.bias is None else signal.bias
        terms = [self._add(f"bias{suffix}", "level", bias)]
        for source in signal.paths:
            if source.kind in SMOOTH:
                state = f"v{self._suffixes[source]}"
                factor = self._add(f"{state}_to_v{suffix}", "ratio", coupling(source, node, signal))
                terms.append(f"{factor} * {state}")
        return f"({' + '.join(terms)})" if terms[1:] else terms[0]

    def _state(self, node: Node, name: str, position: int, rate: str) -> None:
        notes = self._notes(node)
        self.cells.initial[name] = notes.each(metadata.INITIAL[position], self.cells.size, 0.0)
        frozen = " unless refractory" if metadata.FROZEN[position] in notes.fields else ""
        self.cells.statements.append(f"{name}' = {rate}{frozen};")

    def _firing(self, node: Node) -> None:
        threshold, reset = (
            self._take(node, "v_threshold", "level"),
            self._take(node, "v_reset", "level", 0.0),
        )
        self.cells.statements.append(f"spike when v > {threshold} {{ v = {reset}; }}")
        if metadata.REFRACTORY in self._notes(node).fields:
            pause = self._add(
                "pause", "time", node.notes.each(metadata.REFRACTORY, self.cells.size)
            )
            self.cells.statements.append(f"refractory {pause};")
        if not self._is_ours:  # other tools start at zero, which here would be a spike
            self.cells.initial["v"] = np.where(self._value(threshold) < 0, self._value(reset), 0.0)
