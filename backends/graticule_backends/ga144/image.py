"""The words of every node, once each knows which of its ports lead where."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from graticule_analysis.hardware.floor import Tile
from graticule_backends.backend import fail
from graticule_backends.ga144.assembler import Assembly, assemble
from graticule_backends.ga144.geometry import neighbours, node_number, port_towards, wake_port
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_backends.ga144.layout import Arrangement
from graticule_backends.ga144.stations import Circuit, Station
from graticule_language.diagnostics import Code

_MAGIC, _VERSION = b"F18A", 1
_PAIR = struct.Struct("<HH")


@dataclass(frozen=True, slots=True)
class Resident:
    station: Station
    assembly: Assembly
    neighbours: Mapping[int, Tile]  # by its code's port


@dataclass(frozen=True)
class Image:
    circuit: Circuit
    arrangement: Arrangement
    residents: Mapping[Tile, Resident]  # kernels first

    def hops_of(self, stream: int) -> list[tuple[Tile, Tile]]:
        """The links that carry a stream."""
        legs = self.circuit.legs
        return [
            hop
            for link, path in zip(self.circuit.links, self.arrangement.paths, strict=True)
            if any(legs[leg].stream == stream for leg in link.legs)
            for hop in pairwise(path)
        ]

    @cached_property
    def binary(self) -> bytes:
        nodes = sorted((node_number(at), it.assembly.words) for at, it in self.residents.items())
        records = (struct.pack(f"<HH{len(words)}I", n, len(words), *words) for n, words in nodes)
        return b"".join((_MAGIC, _PAIR.pack(_VERSION, len(nodes)), *records))


def words_in(binary: bytes) -> dict[Tile, tuple[int, ...]]:
    """Reads `Image.binary` back."""
    found, offset = {}, len(_MAGIC) + _PAIR.size
    while offset < len(binary):
        number, length = _PAIR.unpack_from(binary, offset)
        words = struct.Struct(f"<{length}I")
        found[number % 100, number // 100] = words.unpack_from(binary, offset + _PAIR.size)
        offset += _PAIR.size + words.size
    return found


def linked(circuit: Circuit, arrangement: Arrangement) -> Image:
    """Raises ProgramError if a hub is too large."""
    residents = {}
    for tile, station, onward in _occupants(circuit, arrangement):
        addresses = [port_towards(tile, onward[port]) for port in range(len(onward))]
        if station.role.has_pin:
            addresses.append(wake_port(tile))
        assembly = assemble(station.items, addresses, _silent_port(tile, station, arrangement))
        if len(assembly.words) > RAM_WORDS:
            message = (
                f"the {station.role} that serves the channels of `{station.name}` takes "
                f"{len(assembly.words)} words, but a node has {RAM_WORDS}"
            )
            hint = "give it fewer channels, with a tree of kernels between it and the others"
            fail(Code.RESOURCE_EXCEEDED, station.place, message, hint)
        residents[tile] = Resident(station, assembly, onward)
    return Image(circuit, arrangement, residents)


def _silent_port(tile: Tile, station: Station, arrangement: Arrangement) -> int | None:
    """One towards a neighbour that never writes to this node: no link's, or else a reader."""
    paths = [arrangement.paths[link] for link in station.links.values()]
    readers = [path[1] for path in paths if path[0] == tile]
    linked = {*readers, *(path[-2] for path in paths if path[0] != tile)}
    silent = [*(each for each in neighbours(tile) if each not in linked), *readers]
    return port_towards(tile, silent[0]) if silent else None


def _occupants(
    circuit: Circuit, arrangement: Arrangement
) -> Iterator[tuple[Tile, Station, dict[int, Tile]]]:
    paths: Sequence[Sequence[Tile]] = arrangement.paths
    for station, tile in zip(circuit.stations, arrangement.tiles, strict=True):
        onward = {
            port: paths[link][1 if paths[link][0] == tile else -2]
            for port, link in station.links.items()
        }
        yield tile, station, onward
    for link, path in zip(circuit.links, paths, strict=True):
        for before, tile, after in zip(path, path[1:], path[2:], strict=False):
            yield tile, link.filler, {0: before, 1: after}
