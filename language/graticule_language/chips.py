"""What a `chip` declaration says."""

from dataclasses import dataclass
from enum import StrEnum

from graticule_language.places import Declaration, Place


class Family(StrEnum):
    """Which back end builds for a chip. A user's own chip is a `mesh` unless it says otherwise."""

    MESH = "mesh"
    CPU = "cpu"
    GPU = "gpu"
    FPGA = "fpga"
    AIE = "aie"
    F18A = "f18a"
    SPIKING = "spiking"


@dataclass(frozen=True, slots=True)
class Grid:
    columns: int
    rows: int


@dataclass(frozen=True, slots=True)
class Chip:
    declaration: Declaration
    family: Family
    grid: Grid | None  # None where the chip has no tiles: `topology = shared();`
    memory: int | None  # bytes a node; None if not stated
    slots: int
    link_energy: float | None  # joules a value and hop
    link_latency: float | None  # seconds a hop
    settings: tuple[tuple[str, Place], ...]  # where the value of each stated setting stands

    @property
    def name(self) -> str:
        return self.declaration.name
