"""What a build keeps of the one before it, so that an edit moves only the nodes that it affects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2s
from typing import TYPE_CHECKING

from graticule_analysis.checks.colocation.problem import Pinned, Problem
from graticule_analysis.hardware.floor import Tile
from graticule_analysis.systems.network import Network
from graticule_language.policies import Policy

if TYPE_CHECKING:
    from graticule_backends.placement.workload import Workload


@dataclass(frozen=True, slots=True)
class Earlier:
    """By the names of processes."""

    tiles: Mapping[str, Tile]
    fingerprints: Mapping[str, object]

    @staticmethod
    def in_report(report: Mapping[str, object]) -> Earlier | None:
        """The report was read from disk, so whatever is not as it was written is passed over.
        Without fingerprints, every process counts as affected."""
        tiles, fingerprints = report.get("placement"), report.get("fingerprints", {})
        if not (isinstance(tiles, dict) and isinstance(fingerprints, dict)):
            return None
        sound = {
            name: (at[0], at[1])
            for name, at in tiles.items()
            if isinstance(at, list) and list(map(type, at)) == [int, int]
        }
        return Earlier(sound, fingerprints)


def fingerprints_of(
    network: Network, problem: Problem, workload: Workload, policy: Policy | None
) -> list[str]:
    """For each process, a digest of its partners and their traffic, its clauses and the policy."""
    names = [process.name for process in network.processes]
    facts: list[list[str]] = [[] for _ in names]
    for net in workload.nets:
        writer, *readers = net.members
        load = f"{net.values} {net.traffic.size}"
        for reader in readers:
            facts[writer].append(f"to {names[reader]} {load}")
            facts[reader].append(f"from {names[writer]} {load}")
    for clause in problem.clauses:
        text = f"at {clause.tile}" if isinstance(clause, Pinned) else f"in {clause.extent}"
        for member in clause.members:
            facts[member].append(text)
    rules = policy and (
        *(policy.weights, policy.preferences, policy.locality),
        *(
            policy.thermal_separation,
            policy.thermal_budget,
            [each[:2] for each in policy.positions],
        ),
    )
    common = _digest(repr(rules))
    return [_digest("\n".join([common, *sorted(each)])) for each in facts]


def _digest(text: str) -> str:
    return blake2s(text.encode(), digest_size=4).hexdigest()
