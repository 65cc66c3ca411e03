"""The costs that a chip, or a class of its nodes or links, can state."""

from collections.abc import Mapping
from typing import NamedTuple

Prices = tuple[tuple[str, float], ...]
"""Those of `COST_SETTINGS` that are stated, in their units."""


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
