"""Counts work, so that a verdict never depends on the machine's speed."""

from collections.abc import Callable


class OutOfBudgetError(Exception):
    pass


class Meter:
    """Spending also gives the editor its chance to cancel the work."""

    def __init__(self, steps: int, checkpoint: Callable[[], None]) -> None:
        self.used = 0
        self._steps = steps
        self._checkpoint = checkpoint

    @property
    def left(self) -> int:
        return self._steps - self.used

    def spend(self, steps: int) -> None:
        self._checkpoint()
        self.used += steps
        if self.used > self._steps:
            self.used = self._steps
            raise OutOfBudgetError
