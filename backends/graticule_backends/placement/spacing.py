"""How near and how far apart a policy wants pairs of kernels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from graticule_analysis.systems.network import Network
from graticule_backends.backend import fail
from graticule_backends.placement.objective import Objective
from graticule_backends.placement.search import Limit
from graticule_backends.placement.workload import Workload
from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.policies import Policy, Spacing
from graticule_language.prose import counted

Point = tuple[float, float]


def spacings_of(network: Network, objective: Objective, policy: Policy) -> tuple[Spacing, ...]:
    """For a target that has a placer of its own. Raises ProgramError."""
    found = limits_of(
        policy, objective.workload, positions_of(network, policy), powers_of(objective)
    )
    return tuple(map(Spacing._make, found))


def positions_of(network: Network, policy: Policy | None) -> dict[int, Point]:
    """By process. A name stands for all its replicas. Raises ProgramError."""
    if not (policy and policy.positions):
        return {}
    named: dict[str, list[int]] = {}
    for index, process in enumerate(network.processes):
        ends = (at for at, letter in enumerate(f"{process.name}[") if letter in "[.")
        for end in ends:
            named.setdefault(process.name[:end], []).append(index)
    found: dict[int, Point] = {}
    for name, points, place in policy.positions:
        if name not in named:
            message = f"`{network.name}` has no node `{name}` to give a position"
            fail(Code.UNKNOWN_NAME, place, message)
        if len(points) != len(named[name]):
            have, given = counted(len(named[name]), "kernel"), counted(len(points), "position")
            message = f"`{name}` is {have} of `{network.name}`, but is given {given}"
            fail(Code.TYPE_MISMATCH, place, message)
        found.update(zip(named[name], points, strict=True))
    return found


def powers_of(objective: Objective) -> list[float]:
    """What each process draws at full pace, on the kind of node where that is most."""
    workload, kinds = objective.workload, objective.tariff.kinds

    def power(process: int, kind: int) -> float:
        cycle, period = workload.cycles[process][kind], workload.periods[process]
        energy = cycle.energy + cycle.time * kinds[kind].figures["running_power"]
        if not period:
            return math.inf if energy else kinds[kind].figures["running_power"]
        return workload.repeats[process] * energy / period

    return [max(power(at, kind) for kind in own) for at, own in enumerate(workload.cycles)]


def limits_of(
    policy: Policy | None,
    workload: Workload,
    positions: Mapping[int, Point],
    powers: Sequence[float],
) -> list[Limit]:
    """In hops, between processes. Raises ProgramError if they are too many."""
    found: list[Limit] = []
    if policy is None:
        return found
    for bounds in (_near(policy, workload, positions), _apart(policy, powers)):
        for limit in bounds:
            found.append(limit)
            if len(found) > limits.SPACED_PAIRS:
                message = (
                    f"`{policy.name}` binds more than {limits.SPACED_PAIRS:,} pairs of kernels"
                )
                hint = "give fewer `positions`, or raise the `thermal_budget`"
                fail(Code.LIMIT_EXCEEDED, policy.place, message, hint)
    return found


def _near(policy: Policy, workload: Workload, positions: Mapping[int, Point]) -> Iterator[Limit]:
    """A bound for each channel is one for every path through the system too."""
    if policy.locality is None:
        return
    for (first, here), (second, there) in combinations(positions.items(), 2):
        yield Limit(first, second, most=_whole(policy.locality * math.dist(here, there)))
    for writer, *readers in (net.members for net in workload.nets):
        for reader in readers:
            if writer not in positions or reader not in positions:
                yield Limit(writer, reader, most=_whole(policy.locality))


def _whole(hops: float) -> float:
    return math.floor(min(hops, 2.0**53) * (1 + 1e-9))


def _apart(policy: Policy, powers: Sequence[float]) -> Iterator[Limit]:
    hottest = sorted(range(len(powers)), key=lambda process: -powers[process])
    for rank, first in enumerate(hottest if policy.thermal_separation else ()):
        for other in range(rank + 1, len(hottest)):
            if powers[first] + powers[hottest[other]] <= policy.thermal_budget:
                break
            yield Limit(first, hottest[other], least=policy.thermal_separation)
