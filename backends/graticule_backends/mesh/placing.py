"""Places a system on a chip under a policy, keeping what it can of an earlier placement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.checks.colocation.needs import needs_of
from graticule_analysis.checks.colocation.problem import Pinned, Problem, problem_of
from graticule_analysis.checks.colocation.room import Route
from graticule_analysis.checks.colocation.solving import Refuted, solve
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_backends.errors import ProgramError
from graticule_backends.mesh.continuity import Earlier, fingerprints_of
from graticule_backends.mesh.placed import Placement
from graticule_backends.mesh.validation import Demands, audit
from graticule_backends.placement.board import Board
from graticule_backends.placement.objective import Objective, objective_of
from graticule_backends.placement.plan import Plan
from graticule_backends.placement.planner import Planner
from graticule_backends.placement.spacing import limits_of, positions_of, powers_of
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.policies import Policy
from graticule_language.query import Database


def placed(
    db: Database, network: Network, chip: Chip, policy: Policy | None, earlier: Earlier | None
) -> Placement | None:
    """None if no placement is known even without the policy. Raises ProgramError."""
    problem = problem_of(db, network, chip)[0]
    if isinstance(solve(db, problem), Refuted):
        return None
    return _Placing(db, network, problem, policy).placement(earlier)


class _Placing:
    def __init__(
        self, db: Database, network: Network, problem: Problem, policy: Policy | None
    ) -> None:
        self._db, self._network, self._problem, self._policy = db, network, problem, policy
        self._objective = objective_of(db, network, problem, policy)
        self._chip, self._workload = problem.floor.chip, self._objective.workload
        self._positions, self._powers = positions_of(network, policy), powers_of(self._objective)
        self._limits = limits_of(policy, self._workload, self._positions, self._powers)

    def placement(self, earlier: Earlier | None) -> Placement | None:
        db, network = self._db, self._network
        prints = fingerprints_of(network, self._problem, self._workload, self._policy)
        fresh = self._searched(self._problem)
        assert fresh
        plan = fresh.best
        if earlier:
            homes = self._homes(earlier)
            if not (plan and all(plan.tiles[at] == home for at, home in homes.items())):
                names = [process.name for process in network.processes]
                unaffected = [
                    at for at in homes if earlier.fingerprints.get(names[at]) == prints[at]
                ]
                plan = self._kept(homes, unaffected, fresh) or plan
        if plan is None and solve(db, self._problem) is None:
            return None
        if plan is None:
            self._refuse(is_proved=fresh.bound == float("inf"))
        plan = fresh.with_bounds(plan)
        traffic = [net.traffic for net in self._workload.nets]
        routes = {each.channel: route for each, route in zip(traffic, plan.routes, strict=True)}
        rates = {each.channel: each.rate for each in traffic}
        sizes, needs = footprints(db, network), needs_of(db, network)
        demands = Demands(sizes, needs, rates, self._positions, self._powers)
        found = audit(network, self._chip, self._policy, demands, plan.tiles, routes)
        if found.violations:
            message = f"the placement found for `{network.name}` is invalid: {found.violations[0]}"
            raise ProgramError([Diagnostic(Code.INTERNAL_ERROR, message, network.place)])
        return Placement(plan, routes, self._policy, self._objective, found.margins, prints)

    def _planner(
        self, problem: Problem, feasible: Sequence[Tile] | None, homes: Iterable[Tile] = ()
    ) -> Planner:
        own = self._objective
        if problem is not own.problem:
            own = Objective(problem, own.workload, own.tariff, own.weights)
        spread = self._policy.thermal_separation if self._policy else 0
        anchors = [*(feasible or (pin.tile for _, pin in problem.pins())), *homes]
        return Planner(own, Board(problem, own.tariff, anchors, spread), self._limits, feasible)

    def _searched(self, problem: Problem) -> Planner | None:
        """None if the clauses are known to conflict."""
        if isinstance(first := solve(self._db, problem), Refuted):
            return None
        planner = self._planner(problem, first.tiles if first else None)
        routes: list[Route] = []
        if first and problem.is_routed:
            known = dict(zip((each.channel for each in problem.streams), first.routes, strict=True))
            routes = [known.get(net.traffic.channel, ()) for net in self._workload.nets]
        planner.search(routes)
        return planner

    def _homes(self, earlier: Earlier) -> dict[int, Tile]:
        """Where each process was, if it may still be there."""
        pins = {pin.process: pin.tile for _, pin in self._problem.pins()}
        homes = (earlier.tiles.get(process.name) for process in self._network.processes)
        return {
            process: home
            for process, home in enumerate(homes)
            if home and self._problem.may_host(process, home) and pins.get(process, home) == home
        }

    def _kept(
        self, homes: Mapping[int, Tile], unaffected: Sequence[int], fresh: Planner
    ) -> Plan | None:
        """An affected process moves if that is cheaper, and any other only if it has to."""
        best = None
        for staying in dict.fromkeys((tuple(homes), tuple(unaffected))):
            pins = tuple(Pinned(process, homes[process]) for process in staying)
            pinned = replace(self._problem, clauses=self._problem.clauses + pins)
            planner = self._searched(pinned) if pins else fresh
            plan = planner and planner.best
            if plan and not (best and fresh.is_at_most(best.cost, plan.cost)):
                best = plan
        if best is None and fresh.best:
            planner = self._planner(self._problem, fresh.best.tiles, homes.values())
            return planner.stay_near({process: homes[process] for process in unaffected})
        return best

    def _refuse(self, is_proved: bool) -> NoReturn:
        network, policy = self._network, self._policy
        assert policy
        rules = [
            *([f"`locality` of {policy.locality:g}"] if policy.locality is not None else []),
            *([f"`thermal_separation` of {n}"] if (n := policy.thermal_separation) else []),
        ]
        what = f"placement of `{network.name}` on `{self._chip.name}`"
        kept = f"keeps to the {' and the '.join(rules)}"
        code, message = Code.COLOCATION_INFEASIBLE, f"no {what} {kept}"
        if not is_proved:
            code = Code.UNDECIDED
            message = f"no {what} that {kept} was found within the budget, and none was ruled out"
        label = Label(network.place, "it fits without the policy")
        hint = f"relax `{policy.name}`, or use a larger chip"
        raise ProgramError([Diagnostic(code, message, policy.place, (label,), hint)])
