"""Every order in which a kernel might use its ports, whichever way its branches on data fall."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from graticule_analysis.checks.deadlock.schedule import Schedule, Tail
from graticule_analysis.reachability import reachable

ENDED = -1
IDLE = -2  # it runs on, but never uses these ports again
MOST_STATES = 3_000


@dataclass(frozen=True, slots=True)
class Automaton:
    """In each state the kernel has chosen its next event, and waits to complete it.

    State 0 is ENDED and state 1 is IDLE.
    """

    ports: tuple[int, ...]
    following: tuple[tuple[int, ...], ...]  # the states that may come after each
    starts: tuple[int, ...]

    def keeps_using(self, ports: Collection[int]) -> bool:
        """Whether, wherever it has got to, it can still go on to use each of these ports."""
        states = range(2, len(self.ports))
        if any(state not in states for later in (self.starts, *self.following) for state in later):
            return False
        arcs = [(later, state) for state in states for later in self.following[state]]
        return all(
            len(reachable((s for s in states if self.ports[s] == port), arcs)) == len(states)
            for port in ports
        )

    def drifts(self, first: int, second: int) -> bool:
        """Whether it is seen to have two cycles that use these ports in different proportions."""
        cycles: list[tuple[int, int]] = []
        path: dict[int, tuple[int, int]] = {}
        seen: set[int] = set()

        def visit(state: int, a: int, b: int) -> None:
            if state in path:
                cycles.append((a - path[state][0], b - path[state][1]))
            elif state not in seen:
                seen.add(state)
                path[state], port = (a, b), self.ports[state]
                for later in self.following[state]:
                    visit(later, a + (port == first), b + (port == second))
                del path[state]

        for start in self.starts:
            visit(start, 0, 0)
        a, b = max(cycles, default=(0, 0))
        return any(a * other_b != b * other_a for other_a, other_b in cycles)


def automaton_of_schedule(schedule: Schedule) -> Automaton | None:
    """Of an exact one. None if it is too long."""
    count = schedule.prefix_events + schedule.cycle_events
    if count > MOST_STATES:
        return None
    last = 2 + schedule.prefix_events if schedule.cycle else int(schedule.tail is not Tail.ENDS)
    start, *later = ((state,) for state in (*range(2, 2 + count), last))
    return Automaton((ENDED, IDLE, *islice(schedule.ports(), count)), ((), (), *later), start)
