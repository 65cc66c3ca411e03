"""The boot stream: what the ROM of node 708 must read to load every node and start it.

The frames are those of GreenArrays' BOOT-02. Reset leaves other nodes executing whatever a
neighbour writes to them, so each is loaded through a tree of nodes that pass the stream on.
"""

from collections.abc import Callable, Mapping, Sequence

from graticule_analysis.hardware.floor import Tile
from graticule_backends.ga144.geometry import BOOT_TILE, port_towards
from graticule_backends.ga144.instructions import Opcode, encode

NEXT_FRAME = 0xAE  # `ser-exec` in the ROM of node 708
WARM = 0xA9  # in every ROM: wait for a neighbour

_CALIBRATION = 0x2D  # six bits by which the ROM measures the baud rate
_ADDRESS_AND_COUNT = encode((Opcode.FETCH_P, Opcode.A_STORE, Opcode.FETCH_P, Opcode.NOP))


def boot_stream(
    images: Mapping[Tile, Sequence[int]], links: Mapping[Tile, Sequence[Tile]]
) -> list[int]:
    """Every node first turns to its parent alone, and only then is any loaded and started.
    Otherwise a node could execute the first value that a running neighbour sends it."""
    children = _tree(images, links)

    def through(tile: Tile, script: Callable[[Tile, Tile], list[int]]) -> list[int]:
        return [
            word
            for child in children[tile]
            for word in _copied(port_towards(tile, child), script(child, tile))
        ]

    def focus(tile: Tile, parent: Tile) -> list[int]:
        return [encode((Opcode.CALL,), port_towards(tile, parent)), *through(tile, focus)]

    def load(tile: Tile, _: Tile) -> list[int]:
        if tile not in images:
            return [*through(tile, load), encode((Opcode.RETURN,))]
        return [*through(tile, load), *_copied(0, images[tile]), encode((Opcode.JUMP,), 0)]

    stream = []
    for script in (focus, load):
        for child in children[BOOT_TILE]:
            words = script(child, BOOT_TILE)
            stream += [NEXT_FRAME, port_towards(BOOT_TILE, child), len(words), *words]
    own = images.get(BOOT_TILE, ())
    return [*stream, 0 if own else WARM, 0, len(own), *own]


def serial_bytes(words: Sequence[int]) -> bytes:
    """As a UART must send them: three bytes a word, low bits first, inverted."""
    return b"".join(((word << 6 | _CALIBRATION) ^ 0xFFFFFF).to_bytes(3, "little") for word in words)


def _copied(address: int, words: Sequence[int]) -> list[int]:
    """Makes a node that executes these write `words` to RAM, or to a port, where A stands still."""
    loop = encode((Opcode.FETCH_P, Opcode.STORE_PLUS, Opcode.UNEXT))
    return [_ADDRESS_AND_COUNT, address, len(words) - 1, encode((Opcode.PUSH,)), loop, *words]


def _tree(
    images: Mapping[Tile, Sequence[int]], links: Mapping[Tile, Sequence[Tile]]
) -> dict[Tile, list[Tile]]:
    """Shortest paths from the boot node, as far as they lead to a node with code."""
    parents, order = {BOOT_TILE: BOOT_TILE}, [BOOT_TILE]
    for tile in order:
        for other in links[tile]:
            if other not in parents:
                parents[other] = tile
                order.append(other)
    children: dict[Tile, list[Tile]] = {tile: [] for tile in order}
    for tile in reversed(order[1:]):
        if tile in images or children[tile]:
            children[parents[tile]].append(tile)
    return children
