"""Writes a NIR graph as the source of a network."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from scipy import sparse

from graticule_analysis.amounts import amount
from graticule_analysis.checks.spiking.steps import Kind, Need, fitting_step
from graticule_backends.arrays import Ints, Reals
from graticule_backends.naming import identifier
from graticule_backends.spiking.nir import metadata
from graticule_backends.spiking.nir.cells import Cells, Measure, coupling, populations
from graticule_backends.spiking.nir.literals import Literals, number
from graticule_backends.spiking.nir.reading import NirError, Node, read_graph
from graticule_backends.spiking.nir.signals import SMOOTH, SPIKING, Path, Signal, heard, shape_of
from graticule_language.diagnostics import Code
from graticule_language.prose import printable, quoted

_USUAL_STEP = 1e-4
_SUSPECT_WEIGHT = 20  # times the way from reset to threshold
_COMMENT_WIDTH = 96
_WORDS = (
    *("dense", "sparse", "one_to_one", "file", "step", "duration", "seed", "spikes", "with"),
    *("neuron", "network", "population", "connect", "coincidence", "monitor"),
)


@dataclass(frozen=True, slots=True)
class Request:
    stem: str  # of the NIR file
    name: str | None = None  # of the network
    folder: str | None = None  # for large arrays, relative to the source
    pulse: float | None = None  # the area of a spike, in seconds, if it is not 1


@dataclass(frozen=True, slots=True)
class Imported:
    name: str
    source: str  # the formatter has yet to lay it out
    files: Mapping[str, bytes]
    notes: tuple[str, ...]  # what was assumed


def import_nir(data: bytes, request: Request) -> Imported:
    """Raises NirError."""
    try:
        with np.errstate(all="ignore"):  # what overflows is refused when it is written
            return _Importer(data, request).imported()
    except MemoryError:
        message = "this graph does not fit in this machine's memory"
        raise NirError(message, code=Code.LIMIT_EXCEEDED) from None


class _Importer:
    def __init__(self, data: bytes, request: Request) -> None:
        self._graph, self._request = read_graph(data), request
        self._about = self._graph.notes
        self._is_ours = np.array_equal(
            self._about.fields.get(metadata.FORMAT_KEY, 0), metadata.FORMAT
        )
        self._heard = heard(self._graph)
        self._literals = Literals(request.folder)
        self._notes: list[str] = []
        self._taken: set[str] = set(_WORDS)
        self._names: dict[Node, str] = {}
        self._models: dict[str, str] = {}  # names, by the rest of their text
        self._needs: list[Need] = []
        self._excesses: list[float] = []

    def imported(self) -> Imported:
        own = self._about.fields.get(metadata.NAME) if self._is_ours else None
        name = self._request.name or identifier(str(own or self._request.stem), _WORDS)
        self._taken.add(name)
        inputs = [x for x in self._graph.nodes if x.kind == "Input" and not self._is_filler(x)]
        outputs = [x for x in self._heard if x.kind == "Output" and not self._is_filler(x)]
        watched = [source for output in outputs for source in self._watched(output)]
        groups = _downstream(list(populations(self._heard, self._is_ours)), self._heard)
        if not groups and not inputs:
            raise NirError("this graph has no inputs and no neurons")
        ports = [f"in {self._name(x)}[{np.prod(shape_of(x))}]: spikes" for x in inputs]
        for cells in groups:
            self._names |= dict.fromkeys(cells.stages, self._name(cells.main))
        declared = [self._population(cells) for cells in groups]
        connections = [line for cells in groups for line in self._connections(cells)]
        states = {
            x: f".{s.output}" for c in groups for x, s in c.stages.items() if x.kind in SMOOTH
        }
        monitors = ", ".join(dict.fromkeys(self._names[x] + states.get(x, "") for x in watched))
        parts = [self._settings(), declared, connections, [f"monitor {monitors};"] * bool(monitors)]
        body = "\n\n".join("\n".join(lines) for lines in parts if lines)
        self._doubt_weights()
        models = [f"neuron {model}{text}" for text, model in self._models.items()]
        network = f"network {name}({', '.join(ports)}) {{\n{body}\n}}\n"
        source = "\n\n".join([self._heading(), *models, network])
        return Imported(name, source, self._literals.files, tuple(self._notes))

    def _is_filler(self, node: Node) -> bool:
        return self._is_ours and metadata.FILLER in node.notes.fields

    def _name(self, node: Node) -> str:
        stem = node.name if node.name[:1].isalpha() else f"{node.kind}_{node.name}".lower()
        return self._names.setdefault(node, self._fresh(stem))

    def _fresh(self, stem: str) -> str:
        is_fine = re.fullmatch(r"\w+", stem, re.ASCII) and identifier(stem) == stem.lower()
        name = stem if is_fine and stem not in self._taken else identifier(stem, self._taken)
        self._taken.add(name)
        return name

    def _watched(self, output: Node) -> list[Node]:
        """A weighted sum of spikes has no value at an instant, so it is given to an integrator."""
        signal = self._heard[output]
        for source in signal.paths:
            if source.kind in SMOOTH:
                coupling(source, output, signal)
        (source, path), *others = signal.paths.items()
        if not others and signal.bias is None and path.via is None and set(path.matrices) == {0.0}:
            return [source]
        if any(each.kind in SMOOTH for each in signal.paths):
            output.refuse("takes a smooth signal that is scaled, or added to something else")
        total = Node(output.name, "I", {"r": np.ones(signal.shape)})
        self._heard[total] = signal
        self._notes.append(f"{output} takes weighted spikes, so it shows their running total")
        return [total]

    def _population(self, cells: Cells) -> str:
        name, level = self._names[cells.main], "mV" if cells.in_volts else ""
        units: dict[Measure, str] = {"time": "ms", "level": level, "rate": "1/s", "ratio": ""}
        optional, required, arguments = [], [], []
        for parameter, argument in cells.parameters.items():
            unit, values = units[argument.measure], argument.values
            if parameter.startswith("bias"):
                optional.append(f"{parameter}: {_type(unit)} = 0")
            else:
                required.append(f"{parameter}: {_type(unit)}")
            if values.size:
                written = self._literals.values(f"{name}_{parameter}", values, unit)
                arguments.append(f"{parameter} = {written}")
            if parameter.startswith("tau"):
                self._needs.append(Need(Kind.DECAY, float(values.min())))
        self._doubt_reset(cells)
        states = [f"state {each}: {_type(level)} = 0;" for each in cells.initial]
        body = "\n".join([*states, *cells.statements])
        text = f"({', '.join([*required, *optional])}) {{\n{body}\n}}"
        if text not in self._models:
            self._models[text] = self._fresh(
                f"nir_{cells.main.kind.lower().replace('cuba', 'cuba_')}"
            )
        starts = ", ".join(
            f"{state} = {self._literals.values(f'{name}_{state}', values, level)}"
            for state, values in cells.initial.items()
            if values.any()
        )
        call = f"{self._models[text]}({', '.join(arguments)})"
        return f"population {name}[{cells.size}] = {call}{f' with {starts}' if starts else ''};"

    def _connections(self, cells: Cells) -> Iterator[str]:
        for node, stage in cells.stages.items():
            gain = sparse.diags_array(stage.gain * (self._request.pulse or 1.0), format="csr")
            paths = self._heard[node].paths
            for source in sorted(paths, key=lambda each: (each.kind != "Input", each.name)):
                if source.kind not in SMOOTH and not self._is_filler(source):
                    path = paths[source]
                    matrices = {delay: gain @ each for delay, each in path.matrices.items()}
                    yield self._connection(
                        source, cells, stage.receiver, replace(path, matrices=matrices)
                    )

    def _connection(self, source: Node, cells: Cells, state: str, path: Path) -> str:
        ends = [self._names[source], self._names[cells.main]]
        name = (
            self._name(path.via)
            if path.via and path.via not in self._names
            else self._fresh("_to_".join(ends))
        )
        parts = {delay: each.tocoo() for delay, each in sorted(path.matrices.items())}
        pre = np.concatenate([each.col for each in parts.values()])
        post = np.concatenate([each.row for each in parts.values()])
        weights = np.concatenate([each.data for each in parts.values()])
        delays = np.repeat(list(parts), [each.nnz for each in parts.values()])
        self._needs.append(Need(Kind.SPREAD if len(parts) > 1 else Kind.ROUNDED, max(parts)))
        self._weigh(cells, state, post, weights)
        shape = list(next(iter(parts.values())).shape[::-1])
        if self._is_ours and weights.size and not path.is_elementwise:  # an export pads slices
            for axis, members in enumerate((pre, post)):
                start, stop = int(members.min()), int(members.max()) + 1
                ends[axis] += f"[{start}..{stop}]" if stop - start < shape[axis] else ""
                shape[axis] = stop - start
                members -= start
        cells_of = pre.astype(np.int64) * shape[1] + post
        is_simple = len(parts) == 1 or np.unique(cells_of).size == cells_of.size
        arguments = [ends[0], f"{ends[1]}.{state}"]
        if is_simple and path.is_elementwise:
            pattern = "one_to_one"
            weights, delays = _spread(weights, delays, post, shape[1:])
        elif is_simple and not 0 < 2 * weights.size < shape[0] * shape[1]:
            pattern = "dense"
            weights, delays = _spread(weights, delays, cells_of, shape)
        else:
            pattern, order = "sparse", np.argsort(cells_of, kind="stable")
            pairs = np.stack([pre, post], axis=1).astype(np.int32)[order]
            arguments.append(f"pairs = {self._literals.pairs(f'{name}_pairs', pairs)}")
            weights, delays = weights[order], delays[order]
        unit = "mV" if cells.in_volts else ""
        arguments.append(f"weight = {self._literals.values(f'{name}_weight', weights, unit)}")
        if delays.any():
            arguments.append(f"delay = {self._literals.values(f'{name}_delay', delays, 'ms')}")
        return f"connect {name} = {pattern}({', '.join(arguments)});"

    def _weigh(self, cells: Cells, state: str, targets: Ints, weights: Reals) -> None:
        """Notes how a usual weight compares with the threshold."""
        if cells.main.kind in SPIKING and state in ("v", "i") and weights.size:
            given = {name: each.values for name, each in cells.parameters.items()}
            reach = 1 / (given["v_threshold"] - given["v_reset"])
            if state == "i":
                reach = (
                    reach * given["r"] * given["tau_syn"] / (given["tau_syn"] + given["tau_mem"])
                )
            self._excesses.append(float(np.median(abs(weights * reach[targets]))))

    def _doubt_reset(self, cells: Cells) -> None:
        """A file that states no `v_reset` has 0, which suits no threshold in volts."""
        if cells.main.kind in SPIKING and not self._is_ours:
            threshold, reset = (cells.parameters[x].values for x in ("v_threshold", "v_reset"))
            if (reset > threshold).any():
                self._notes.append(
                    f"{cells.main} has a `v_reset` above its `v_threshold`, "
                    "so it may fire in every step"
                )

    def _doubt_weights(self) -> None:
        is_in_doubt = not self._is_ours and self._request.pulse is None
        if is_in_doubt and max(self._excesses, default=0) > _SUSPECT_WEIGHT:
            self._notes.append(
                f"read as an impulse of area 1, a usual spike moves its target "
                f"{max(self._excesses):,.0f} times as far as the threshold. If the graph comes "
                "from a tool in which a spike is a 1 for one step, give that step, "
                "as in `--pulse 0.1ms`"
            )

    def _settings(self) -> list[str]:
        step = self._stated(metadata.STEP)
        if step is None or not self._is_ours:
            step = fitting_step(self._needs, self._request.pulse or step or _USUAL_STEP)
            self._notes.append(f"NIR has no time step; this one is {amount(step, 's')}")
        duration = self._stated(metadata.DURATION) if self._is_ours else None
        settings = {"step": step, "duration": duration}
        return [f"{key} = {number(value, 'ms')};" for key, value in settings.items() if value]

    def _stated(self, key: str) -> float | None:
        value = self._about.fields.get(key)
        return float(value) if isinstance(value, np.floating) and 0 < value < np.inf else None

    def _heading(self) -> str:
        pulse = self._request.pulse
        spike = f"a 1 that lasts {amount(pulse, 's')}" if pulse else "an impulse of area 1"
        lines = [
            f"Imported from the NIR graph {quoted(self._request.stem)}, in which a spike is "
            f"taken to be {spike}. A weight here is what one spike adds to its target.",
            *(f"Note: {each}." for each in self._notes),
        ]
        plain = map(printable, lines)
        return "\n".join(f"// {x}" for line in plain for x in textwrap.wrap(line, _COMMENT_WIDTH))


def _downstream(groups: list[Cells], heard: Mapping[Node, Signal]) -> list[Cells]:
    """In order of their distance from the inputs, as a person would list them."""
    flow = nx.DiGraph((source, node) for node, signal in heard.items() for source in signal.paths)
    inputs = [each for each in flow if each.kind == "Input"]
    depths = nx.multi_source_dijkstra_path_length(flow, inputs) if inputs else {}
    return sorted(groups, key=lambda cells: min(depths.get(each, np.inf) for each in cells.stages))


def _type(unit: str) -> str:
    return f"real[{unit}]" if unit else "real"


def _spread(weights: Reals, delays: Reals, cells: Ints, shape: list[int]) -> tuple[Reals, Reals]:
    """Over a whole table, in which a synapse that is not there has no weight."""
    tables = np.zeros(shape), np.full(shape, delays.min() if delays.size else 0.0)
    tables[0].flat[cells], tables[1].flat[cells] = weights, delays
    return tables
