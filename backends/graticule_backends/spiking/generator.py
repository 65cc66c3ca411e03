"""The one source of random numbers: SplitMix64, read by position.

Draw n of a stream is `mix(key + (n + 1) * GAMMA)`, so no draw depends on those made before it, on
how the work is divided or on the target.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from graticule_backends.arrays import Reals

GAMMA = 0x9E3779B97F4A7C15
ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))  # shift, then multiplier
LAST_SHIFT = 31
FRACTION_BITS = 53
_MASK = (1 << 64) - 1


class Use(IntEnum):
    """Which draw of a seed is the key of a stream, so that one seed can serve all three."""

    VALUES = 0
    PAIRS = 1
    SPIKES = 2


@dataclass(frozen=True, slots=True)
class Stream:
    key: int

    @staticmethod
    def of(seed: int, use: Use) -> "Stream":
        return Stream(int(Stream(seed).bits(use, use + 1)[0]))

    def bits(self, start: int, stop: int) -> NDArray[np.uint64]:
        mixed = np.arange(start, stop, dtype=np.uint64)
        mixed *= np.uint64(GAMMA)
        mixed += np.uint64((self.key + GAMMA) & _MASK)
        for shift, multiplier in ROUNDS:
            mixed ^= mixed >> np.uint64(shift)
            mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(LAST_SHIFT)
        return mixed

    def uniform(self, start: int, stop: int) -> Reals:
        """Those draws, in [0, 1): the top 53 bits of each."""
        bits = self.bits(start, stop)
        whole = (bits >> np.uint64(64 - FRACTION_BITS)).view(np.int64)
        return whole.astype(np.float64) * 2.0**-FRACTION_BITS

    def normal(self, start: int, stop: int) -> Reals:
        """By Box and Muller's method: value n takes draws 2n and 2n + 1."""
        draws = self.uniform(2 * start, 2 * stop)
        values: Reals = np.sqrt(-2 * np.log1p(-draws[::2])) * np.cos(2 * np.pi * draws[1::2])
        return values
