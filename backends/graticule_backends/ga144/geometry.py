"""How the GA144 numbers its nodes, and which port leads where."""

from graticule_analysis.hardware.floor import Tile
from graticule_backends.ga144.instructions import DOWN, LEFT, RIGHT, UP

COLUMNS, ROWS = 18, 8
BOOT_TILE = (8, 7)  # node 708, whose ROM reads a boot stream from a serial line


def node_number(tile: Tile) -> int:
    return 100 * tile[1] + tile[0]


def port_towards(tile: Tile, neighbour: Tile) -> int:
    """Nodes are laid out mirrored, so the two ends of a link have the same address."""
    if tile[1] == neighbour[1]:
        return LEFT if min(tile[0], neighbour[0]) % 2 else RIGHT
    return UP if min(tile[1], neighbour[1]) % 2 else DOWN


def neighbours(tile: Tile) -> list[Tile]:
    column, row = tile
    around = ((column + 1, row), (column, row + 1), (column - 1, row), (column, row - 1))
    return [each for each in around if 0 <= each[0] < COLUMNS and 0 <= each[1] < ROWS]


def wake_port(tile: Tile) -> int:
    """The port that faces outwards from an edge node. Reading it waits for the node's pin."""
    return UP if tile[1] in (0, ROWS - 1) else LEFT
