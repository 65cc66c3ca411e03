"""A NIR graph while it is being put together."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import nir
import numpy as np

from graticule_backends.arrays import Reals
from graticule_backends.naming import unused
from graticule_backends.spiking.nir import metadata

KEPT_AS_METADATA = "it is kept as metadata, which only `graticule import` reads"


@dataclass
class Draft:
    reserved: frozenset[str]  # the network's own names, which made-up ones keep clear of
    nodes: dict[str, Any] = field(default_factory=dict)
    edges: dict[tuple[str, str], None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def fresh(self, stem: str) -> str:
        return unused(stem, self.nodes, self.reserved)

    def add(self, name: str, node: Any) -> str:
        name = self.fresh(name) if name in self.nodes else name
        self.nodes[name] = node
        return name

    def chain(self, *names: str) -> None:
        self.edges |= dict.fromkeys(pairwise(names))

    def scale(self, source: str, name: str, factors: Reals, target: str) -> None:
        if np.allclose(factors, 1, rtol=1e-13, atol=0) and (source, target) not in self.edges:
            self.chain(source, target)
        else:
            self.chain(source, self.add(name, nir.Scale(np.array(factors))), target)

    def input(self, name: str, size: int, is_filler: bool = False) -> str:
        return self.add(name, nir.Input(np.array([size]), metadata=_marks(is_filler)))

    def output(self, stem: str, size: int, is_filler: bool = False) -> str:
        return self.add(self.fresh(stem), nir.Output(np.array([size]), metadata=_marks(is_filler)))

    def add_bias(self, target: str, bias: Reals) -> None:
        """Only an Affine node can hold one."""
        for source, end in self.edges:
            if end == target and isinstance(node := self.nodes[source], nir.Linear):
                self.nodes[source] = nir.Affine(node.weight, bias)
                return
        holder = self.add(self.fresh(f"{target}_bias"), nir.Affine(np.zeros((len(bias), 1)), bias))
        self.chain(self.input(self.fresh(f"{target}_unused"), 1, is_filler=True), holder, target)

    def warn(self, what: str, consequence: str) -> None:
        self.warnings.append(f"NIR cannot hold {what}: {consequence}")

    def finish(self, notes: Mapping[str, object]) -> bytes:
        self._close_ends()
        file = io.BytesIO()
        nir.write(file, nir.NIRGraph(self.nodes, list(self.edges), metadata=dict(notes)))
        return file.getvalue()

    def _close_ends(self) -> None:
        """NIR's type check needs both kinds of end, and would add them in no fixed order."""
        for side, kind, other in ((1, nir.Input, "unused"), (0, nir.Output, "output")):
            joined = {edge[side] for edge in self.edges}
            ends = [
                x for x, node in self.nodes.items() if x not in joined or isinstance(node, kind)
            ]
            for name in ends or list(self.nodes)[:1]:
                node, stem = self.nodes[name], self.fresh(f"{name}_{other}")
                if isinstance(node, kind):
                    continue
                if side:
                    self.chain(self.input(stem, node.input_type["input"][0], True), name)
                else:
                    self.chain(name, self.output(stem, node.output_type["output"][0], True))


def _marks(is_filler: bool) -> dict[str, int]:
    return {metadata.FILLER: 1} if is_filler else {}
