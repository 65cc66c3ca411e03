"""Chooses, for each kernel, whether its loops are unrolled and how widely it shares operators."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from graticule_backends.fpga.cadence import Cadence, cadence_of
from graticule_backends.fpga.flow import Flow
from graticule_backends.fpga.lowering import Setting, TooLargeToUnrollError
from graticule_backends.fpga.rates import Pace
from graticule_backends.fpga.replay import periods
from graticule_backends.fpga.routines import Routine, flow_of
from graticule_backends.fpga.schedule import Plan, plan_of
from graticule_backends.fpga.topology import Topology
from graticule_language.diagnostics import has_errors
from graticule_language.requirements import Rate
from graticule_language.types import Direction

# Of the queue for each reader of a shared input, which a program may read at different times.
_SLACKS = (0, 4, 16, 64, 256, 1024)
_SLACK_IF_UNKNOWN = 64


class Choice(NamedTuple):
    unrolls: bool
    sharing: int = 1


Choices = Mapping[Routine, Choice]


class Planner:
    """Raises ProgramError."""

    def __init__(self, topology: Topology, setting: Setting) -> None:
        self.topology, self._setting = topology, setting
        self._flows: dict[tuple[Routine, bool], Flow] = {}
        self._plans: dict[tuple[Routine, Choice], tuple[Plan, Cadence]] = {}
        self.depths = {at: each.depth for at, each in enumerate(topology.channels)}
        self.usual = {each: Choice(each.is_function) for each in topology.routines}
        self._give_slack()

    def plan(self, routine: Routine, choice: Choice) -> Plan:
        return self._planned(routine, choice)[0]

    def pace(self, choices: Choices) -> Pace:
        topology = self.topology
        cadences = [self._planned(x.routine, choices[x.routine])[1] for x in topology.nodes]
        found: Mapping[int, Fraction] | None
        if topology.is_function:
            found = dict.fromkeys(self.depths, Fraction(cadences[0].interval))
        else:
            found = periods(topology, cadences, self.depths)
        return Pace(topology, cadences, found, self._setting.fabric.clock)

    def leanest(self, rates: Sequence[Rate]) -> Choices | None:
        """The fewest operators that keep the rates, or else the fastest. None with no verdict."""
        if not rates:
            return None
        fastest = {each: Choice(True) for each in self.topology.routines}
        choices = next((x for x in (self.usual, fastest) if self._keeps(x, rates)), None)
        if choices is None:
            is_unmet = has_errors(self.pace(fastest).shortfalls(rates))
            return fastest if is_unmet else None
        for routine in self.topology.routines:
            options = (self._most_shared(choices, routine, x, rates) for x in (False, True))
            best = min(filter(None, options), key=lambda x: self._operators(routine, x))
            choices = {**choices, routine: best}
        return choices

    def _keeps(self, choices: Choices, rates: Sequence[Rate]) -> bool:
        return not any(self.pace(choices).shortfalls(rates))

    def _most_shared(
        self, choices: Choices, routine: Routine, unrolls: bool, rates: Sequence[Rate]
    ) -> Choice | None:
        def misses(sharing: int) -> bool:
            return not self._keeps({**choices, routine: Choice(unrolls, sharing)}, rates)

        if misses(1):
            return None
        most = self.plan(routine, Choice(unrolls)).most_uses
        # The least sharing that gives each number of operators.
        ladder = sorted({-(-most // count) for count in range(1, most + 1)})
        if not misses(most):
            return Choice(unrolls, most)
        return Choice(unrolls, ladder[bisect_left(ladder, True, 1, key=misses) - 1])

    def _operators(self, routine: Routine, choice: Choice) -> int:
        tables = self.plan(routine, choice).tables.values()
        return len({unit for table in tables for unit in table.units.values()})

    def _planned(self, routine: Routine, choice: Choice) -> tuple[Plan, Cadence]:
        setting = self._setting
        if (routine, choice) not in self._plans:
            flow = self._flow(routine, choice.unrolls)
            plan = plan_of(flow, setting.fabric, choice.sharing, setting.db.checkpoint)
            self._plans[routine, choice] = plan, cadence_of(plan)
        return self._plans[routine, choice]

    def _flow(self, routine: Routine, unrolls: bool) -> Flow:
        if (routine, unrolls) not in self._flows:
            is_serial = any(each.is_serial for each in routine.ports)
            try:
                flow = flow_of(routine, self._setting, unrolls and not is_serial)
            except TooLargeToUnrollError:
                flow = self._flow(routine, False)
            self._flows[routine, unrolls] = flow
        return self._flows[routine, unrolls]

    def _give_slack(self) -> None:
        topology = self.topology
        shared = [at for at in topology.ports(Direction.IN) if len(topology.readers(at)) > 1]
        if not shared:
            return
        found = {}
        for slack in _SLACKS:
            self.depths |= dict.fromkeys(shared, slack)
            if cycles := self.pace(self.usual).periods:
                found[slack] = sum(cycles.values())
        best = min(found, key=found.__getitem__, default=_SLACK_IF_UNKNOWN)
        is_sure = not self.pace(self.usual).skipped
        self.depths |= dict.fromkeys(shared, best if is_sure else max(best, _SLACK_IF_UNKNOWN))
