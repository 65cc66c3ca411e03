"""What the shape and the kernels of some connected links show, without a run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import Flow, Imbalance
from graticule_analysis.checks.deadlock.model import Part, Schedules
from graticule_analysis.checks.deadlock.structure import (
    blocks,
    has_cycle,
    processes_of,
)
from graticule_analysis.checks.deadlock.verdict import Unbalanced
from graticule_analysis.checks.deadlock.wiring import End, Link, Wiring, downstream, links
from graticule_analysis.systems.network import BoundKernel
from graticule_language.query import Database
from graticule_language.types import Direction


class Subnet:
    """Some connected links, and what is known of them whatever their depths."""

    def __init__(
        self, db: Database, wiring: Wiring, members: Sequence[Link], schedules: Schedules
    ) -> None:
        self.links = members
        self._part = partial(Part.of, wiring, schedules=schedules)
        self._db = db
        self._users: defaultdict[BoundKernel, list[int]] = defaultdict(list)
        for process in processes_of(members):
            self._users[wiring.kernels[process]].append(process)
        self.finishing = {
            process
            for kernel, processes in self._users.items()
            if summaries.may_finish(db, kernel)
            for process in processes
        }

    def lapsing(self, direction: Direction) -> list[Link]:
        """The links whose node at that end runs on for ever without using them."""
        ends = {
            End(process, port)
            for kernel, processes in self._users.items()
            for port in summaries.lapsing_ports(self._db, kernel, direction)
            for process in processes
        }
        is_input = direction is Direction.IN
        return [link for link in self.links if (link.reader if is_input else link.writer) in ends]

    @cached_property
    def blocks(self) -> list[list[Link]]:
        return [block for block in blocks(self.links) if has_cycle(block)]

    @cached_property
    def parts(self) -> list[Part]:
        return list(map(self._part, self.blocks))

    @cached_property
    def whole(self) -> Part:
        is_one_block = self.blocks and len(self.blocks[0]) == len(self.links)
        return self.parts[0] if is_one_block else self._part(self.links)

    @cached_property
    def may_end(self) -> set[int]:
        return downstream(self.finishing, self.links) if self.finishing else set()

    @cached_property
    def may_abandon(self) -> bool:
        """Whether a reader might end before a writer. One that only its sole writer ends cannot."""
        inputs = Counter(link.reader.process for link in self.links)
        return any(inputs[process] > (process not in self.finishing) for process in self.may_end)

    @cached_property
    def unread(self) -> dict[Link, Unbalanced]:
        """The links that are sent on at a fixed rate, to a node that runs on without reading."""
        found = {}
        for link in self.lapsing(Direction.IN):
            part = self._part([link])
            (own,) = links(part.model.wires)
            schedule = part.model.schedules[own.writer.process]
            if sent := schedule.cycle_rates[own.writer.port]:
                paths = (Flow(own, sent, 0),), ()
                imbalance = Imbalance(own.writer.process, paths)
                found[link] = Unbalanced(part, imbalance, link.writer.process in self.may_end)
        return found
