"""Writes an image in the assembly syntax of ga-tools, which has one line for each word."""

import re
from collections.abc import Iterator, Mapping

from graticule_analysis.hardware.floor import Tile
from graticule_backends.ga144.assembler import Assembly, Cell
from graticule_backends.ga144.geometry import node_number
from graticule_backends.ga144.image import Image, Resident
from graticule_backends.ga144.instructions import (
    RAM_WORDS,
    Address,
    Opcode,
    Port,
    signed,
)
from graticule_backends.ga144.stations import Role

_COMMENT_COLUMN = 28
_COMPASS = {(0, 1): "north", (1, 0): "east", (0, -1): "south", (-1, 0): "west"}
# The words with a meaning of their own that a name could spell. `main` is where a node starts.
_RESERVED = frozenset(
    (
        *(opcode.spelling for opcode in Opcode),
        *_COMPASS.values(),
        *("right", "down", "left", "up", "io", "ldata", "data", "rdlu"),
        *("warp", "center", "top", "side", "corner", "warm", "cold", "main"),
        *("boot", "then", "while", "here", "begin", "for", "end", "until", "org", "lit", "coord"),
        *("include", "chip", "node", "asm", "wire", "into", "thru", "baud", "unext_baud"),
        *("enable_0_opt", "disable_0_opt", "enable_plus_opt", "disable_plus_opt"),
    )
)


def source_of(image: Image) -> str:
    lines = [
        _comment(f"{image.circuit.design.name}, compiled by Graticule for the GA144."),
        _comment("Every node starts at its first word. `or` is exclusive, and `-` inverts."),
    ]
    for tile, resident in image.residents.items():
        lines += ["", *_node(tile, resident, image)]
    return "\n".join(lines) + "\n"


def listing_of(assembly: Assembly) -> list[tuple[str, str]]:
    """For each word, its label or "", and its text."""
    names = _names(assembly)
    return [
        (names.get(address, ""), _spelt(cell, word, assembly, names)[0])
        for address, (cell, word) in enumerate(zip(assembly.cells, assembly.words, strict=True))
    ]


def _node(tile: Tile, resident: Resident, image: Image) -> Iterator[str]:
    assembly, station = resident.assembly, resident.station
    names = _names(assembly)
    heading = f"{station.role} {station.name}: {len(assembly.words)} of {RAM_WORDS} words"
    yield _line(f"node {node_number(tile)} ASM", [heading])
    for address, (cell, word) in enumerate(zip(assembly.cells, assembly.words, strict=True)):
        if address in names:
            yield f": {names[address]}"
        text, remarks = _spelt(cell, word, assembly, names)
        if isinstance(cell.constant, Port):
            remarks = ["the pin"]
            if other := resident.neighbours.get(cell.constant.index):
                side = _COMPASS[other[0] - tile[0], other[1] - tile[1]]
                partner = image.residents[other].station
                remarks = [f"{partner.role} {partner.name}"]
                if station.role is Role.KERNEL and partner.role is Role.KERNEL:
                    stream = image.circuit.stream_on(station.links[cell.constant.index])
                    remarks[0] += f", over {image.circuit.design.streams[stream].name}"
                text = text if address in names else side  # a direction cannot take a label
        yield _line(f"  {text}", [*cell.comments, *remarks])


def _spelt(
    cell: Cell, word: int, assembly: Assembly, names: Mapping[int, str]
) -> tuple[str, list[str]]:
    """The syntax has no arithmetic on labels, so an address that needs some is a number."""
    text = " ".join(opcode.spelling for opcode in cell.opcodes)
    match cell.constant, cell.target:
        case Address(label, offset), _:
            if not offset and word in names:
                return names[word], []
            return str(signed(word)), [f"{label} {offset:+}"]
        case int(value), _ if not 0x100 <= word <= 0x1FF and abs(value) < 10_000:
            return str(value), []
        case None, None:
            return text, []
        case None, str(label):
            address = assembly.labels[label]
            return f"{text} {names.get(address, address)}", []
        case None, int(address) if cell.stop:
            reason = cell.stop.reason.message if cell.stop.reason else "the end"
            return f"{text} {address:#x}", [f"stop for ever: {reason}"]
    return f"{word:#x}", []


def _names(assembly: Assembly) -> dict[int, str]:
    """One for each labelled word. Case means nothing to the assembler."""
    names: dict[int, str] = {}
    for label, address in assembly.labels.items():
        if address not in names and address < len(assembly.words):
            name = re.sub(r"[^a-z0-9_]", "_", label.lower())
            if not re.match(r"[a-z_]", name):
                name = f"_{name}"
            while name in _RESERVED or name in names.values():
                name += "_"
            names[address] = name
    return names


def _line(code: str, remarks: list[str]) -> str:
    return f"{code:{_COMMENT_COLUMN}} {_comment('; '.join(remarks))}" if remarks else code


def _comment(text: str) -> str:
    """In ASCII, and on one line, so that nothing in it is assembled."""
    return "\\ " + re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], text)
