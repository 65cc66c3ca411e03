"""How much searching is allowed."""

import math
import time
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Budget:
    """Without a deadline, work is counted, and the same problem always gets the same answer."""

    effort: float = 1.0  # scales the counts
    deadline: float | None = None  # by `time.monotonic`; the search then uses the time until it
    proves: bool = True  # False leaves CP-SAT out, for a caller with a truer model of its own

    @property
    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else max(self.deadline - time.monotonic(), 0)

    def share(self, fraction: float) -> "Budget":
        """The first part of the time that is left."""
        if self.deadline is None:
            return self
        return replace(self, deadline=time.monotonic() + fraction * self.seconds_left)
