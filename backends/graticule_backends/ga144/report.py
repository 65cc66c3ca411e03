"""What a build comes to: for report.json, and for hover."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from graticule_analysis.amounts import amount
from graticule_analysis.hardware.floor import Tile
from graticule_backends.backend import Description
from graticule_backends.ga144 import costs
from graticule_backends.ga144.compiler.tokens import Layout, limb_count
from graticule_backends.ga144.estimates import Estimates
from graticule_backends.ga144.geometry import node_number
from graticule_backends.ga144.image import Image
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_language.formats import Fixed
from graticule_language.prose import counted, listed


@dataclass(frozen=True, slots=True)
class Report:
    image: Image
    estimates: Estimates | None

    def data(self) -> dict[str, object]:
        design, residents = self.image.circuit.design, self.image.residents
        outer = {*design.inputs, *design.outputs}
        hops = {number: self.image.hops_of(number) for number in range(len(design.streams))}
        places = zip(design.parts, self.image.arrangement.tiles, strict=False)
        return {
            "placement": {part.name: list(tile) for part, tile in places},
            "pieces": self._counts(),
            "hops": sum(len(each) for number, each in hops.items() if number not in outer),
            "words": sum(len(each.assembly.words) for each in residents.values()),
            "nodes": [self._node(tile) for tile in residents],
            "routes": {
                design.streams[number].name: [list(map(list, hop)) for hop in each]
                for number, each in hops.items()
            },
            "depths": {s.name: s.depth for n, s in enumerate(design.streams) if n not in outer},
            "pins": [self._pin(at) for at, each in residents.items() if each.station.role.has_pin],
            "estimates": self._basis(),
            "verified": "in Graticule's simulator only; nothing has run on the chip",
        }

    def description(self) -> Description:
        design, residents = self.image.circuit.design, self.image.residents
        roles = Counter(each.station.role for each in residents.values())
        shares = listed(counted(count, role) for role, count in roles.items())
        words = sum(len(each.assembly.words) for each in residents.values())
        lines = [f"{counted(len(residents), 'node')} ({shares}), {counted(words, 'word')}"]
        parts: dict[str, list[str]] = defaultdict(list)
        firsts: dict[int, str] = {}
        counts = self._counts()
        for part, tile in zip(design.parts, self.image.arrangement.tiles, strict=False):
            if (count := counts.get(part.name, 1)) > 1:
                lines.append(f"`{part.name}` is split over {count} nodes")
                parts[part.name].append(f"split over {count} nodes")
            lines.append(f"`{part.name}`: {self._line(tile)}")
            parts[firsts.setdefault(part.process, part.name)].append(self._line(tile))
        for tile, resident in residents.items():
            if resident.station.role.has_pin:
                lines.append(
                    f"{resident.station.role} `{resident.station.name}`: {self._line(tile)}"
                )
                parts[resident.station.name].append(f"the pin of {self._line(tile)}")
        for number, stream in enumerate(design.streams):
            hops = counted(len(self.image.hops_of(number)), "hop")
            parts[stream.name].append(
                f"{counted(stream.layout.words, 'word')} a value, over {hops}"
            )
        lines.append(self._basis())
        return Description(self.data(), tuple(lines), {k: tuple(v) for k, v in parts.items()})

    def _counts(self) -> dict[str, int]:
        """The nodes that each process took, by the name of its first."""
        firsts: dict[int, str] = {}
        parts = self.image.circuit.design.parts
        return dict(Counter(firsts.setdefault(part.process, part.name) for part in parts))

    def _basis(self) -> str:
        if not (estimates := self.estimates):
            return "no time or energy is known: a run on made-up values failed or did not end"
        return (
            f"time and energy are estimates for one {estimates.counted} value, from simulating "
            f"{estimates.values} with typical instruction times"
        )

    def _node(self, tile: Tile) -> dict[str, object]:
        resident = self.image.residents[tile]
        time = self.estimates.running_ps[tile] if self.estimates else None
        return {
            "node": node_number(tile),
            "at": list(tile),
            "role": str(resident.station.role),
            "name": resident.station.name,
            "words": len(resident.assembly.words),
            "time_seconds": time and float(f"{time * 1e-12:.4g}"),
            "energy_joules": time and float(f"{costs.energy_pj(time) * 1e-12:.4g}"),
        }

    def _line(self, tile: Tile) -> str:
        words = len(self.image.residents[tile].assembly.words)
        line = f"node {node_number(tile):03}, {words} of {RAM_WORDS} words"
        if not self.estimates:
            return line
        time = self.estimates.running_ps[tile]
        energy = amount(costs.energy_pj(time) * 1e-12, "J")
        return f"{line}, about {amount(time * 1e-12, 's')} and {energy}"

    def _pin(self, tile: Tile) -> dict[str, object]:
        circuit, station = self.image.circuit, self.image.residents[tile].station
        stream = circuit.design.streams[circuit.stream_on(station.links[0])]
        return {
            "port": stream.name,
            "direction": str(station.role),
            "pin": f"{node_number(tile):03}.17",
            "cells": _cells(stream.layout),
        }


def _cells(layout: Layout) -> list[dict[str, int]]:
    """What a host needs to know to make and read the words of a value."""
    return [
        {
            "words": limb_count(bounds),
            "fraction_bits": kind.fraction if isinstance(kind, Fixed) else 0,
        }
        for kind, bounds in zip(layout.kinds, layout.bounds, strict=True)
    ]
