"""The tiles and links that a running network contends for. Times are ticks."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

Record = tuple[str | int | float, ...]
"""One entry of a trace. `simulation.trace` names the fields."""

_POWERS_OF_TEN = [10**exponent for exponent in range(1, 30)]


@dataclass(eq=False, slots=True)
class Meter:
    """The work that the running kernel has done since it was resumed."""

    time: int = 0
    energy: float = 0.0


@dataclass(eq=False, slots=True)
class Tile:
    """Runs one stretch of one kernel at a time, and sleeps when it has had none for long."""

    number: int = 0
    sleep_after: int = 0
    wake_time: int = 0
    log: list[Record] | None = None
    free: int = 0  # when the last stretch that it was given ends
    asleep: int = 0
    sleeps: int = 0
    wakes: int = 0
    # How many of its idle spells lasted from 10**n ticks up to ten times that.
    spells: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))

    def resume(self, now: int) -> int:
        """Ends an idle spell, and gives the time at which work can start."""
        if not self.idle_until(now):
            return now
        self.wakes += 1
        if self.log is not None:
            self.log.append(("wake", self.number, now, now + self.wake_time))
        return now + self.wake_time

    def idle_until(self, now: int) -> bool:
        """Accounts for a spell since it was last free. True if it fell asleep."""
        spell = now - self.free
        self.spells[bisect_right(_POWERS_OF_TEN, spell)] += 1
        if spell <= self.sleep_after:
            return False
        self.asleep += spell - self.sleep_after
        self.sleeps += 1
        if self.log is not None:
            self.log.append(("sleep", self.number, self.free + self.sleep_after, now))
        return True


@dataclass(eq=False, slots=True)
class Medium:
    """One direction of a link, or a whole bus. Values take it in the order that they reach it."""

    free: int = 0


@dataclass(eq=False, slots=True)
class Link:
    """The way from one tile to another over a medium."""

    number: int
    medium: Medium
    queued: int = 0  # the time that values have waited for it, summed
