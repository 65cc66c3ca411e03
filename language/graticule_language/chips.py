"""What a `chip` declaration says."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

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


class CostSetting(NamedTuple):
    unit: str
    meaning: str


COST_SETTINGS: Mapping[str, CostSetting] = {
    "op_time": CostSetting("s", "the time of an addition, comparison, conversion or bit operation"),
    "op_energy": CostSetting("J", "the energy of an addition, comparison or the like"),
    "mul_time": CostSetting("s", "the time of a multiplication"),
    "mul_energy": CostSetting("J", "the energy of a multiplication"),
    "div_time": CostSetting("s", "the time of a division or remainder"),
    "div_energy": CostSetting("J", "the energy of a division or remainder"),
    "math_time": CostSetting("s", "the time of `sqrt`, `sin`, `exp` and the like"),
    "math_energy": CostSetting("J", "the energy of `sqrt`, `sin`, `exp` and the like"),
    "memory_time": CostSetting("s", "the time to read or write one number of an array"),
    "memory_energy": CostSetting("J", "the energy to read or write one number of an array"),
    "port_time": CostSetting("s", "the time of a `send` or `recv`, waiting aside"),
    "port_energy": CostSetting("J", "the energy of a `send` or `recv`"),
    "link_latency": CostSetting("s", "the time to cross one link"),
    "link_energy": CostSetting("J", "the energy to carry one value over one link"),
    "link_bandwidth": CostSetting("B/s", "what a link carries in each direction"),
    "running_power": CostSetting("W", "what a running node draws besides its operations"),
    "blocked_power": CostSetting("W", "what a node draws while it waits, awake"),
    "asleep_power": CostSetting("W", "what a sleeping node draws"),
    "sleep_after": CostSetting("s", "how long a node waits before it falls asleep"),
    "sleep_energy": CostSetting("J", "the energy to fall asleep"),
    "wake_time": CostSetting("s", "the time to wake"),
    "wake_energy": CostSetting("J", "the energy to wake"),
}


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
    costs: tuple[tuple[str, float], ...]  # those of COST_SETTINGS that it states, in their units
    settings: tuple[tuple[str, Place], ...]  # where the value of each stated setting stands

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def link_energy(self) -> float | None:
        return dict(self.costs).get("link_energy")

    @property
    def link_latency(self) -> float | None:
        return dict(self.costs).get("link_latency")
