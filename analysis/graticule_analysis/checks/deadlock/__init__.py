"""Whether a system can deadlock: its wiring first, then its kernels' orders of port events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from graticule_analysis.checks.deadlock import obligations
from graticule_analysis.checks.deadlock.barriers import redundant_barriers
from graticule_analysis.checks.deadlock.connections import check_connections
from graticule_analysis.checks.deadlock.explanation import Explainer, undecided
from graticule_analysis.checks.deadlock.exploration import Exploration
from graticule_analysis.checks.deadlock.freedom import freedom
from graticule_analysis.checks.deadlock.invariants import escaping
from graticule_analysis.checks.deadlock.judge import decide
from graticule_analysis.checks.deadlock.obligations import Claim
from graticule_analysis.checks.deadlock.remedies import Remedies
from graticule_analysis.checks.deadlock.verdict import (
    Completed,
    Free,
    Grounds,
    Open,
    Stuck,
    Unbalanced,
    Verdict,
)
from graticule_analysis.checks.deadlock.waits import Blockage
from graticule_analysis.checks.deadlock.wiring import Wiring, links, wiring_of
from graticule_analysis.checks.deadlock.witness import Witness, witness
from graticule_analysis.checks.findings import Findings
from graticule_analysis.code import kernel_code
from graticule_analysis.solver import Proof, Status
from graticule_analysis.systems.network import BoundKernel, Network, Process
from graticule_language.diagnostics import Code, Diagnostic, Label, has_errors
from graticule_language.places import Place
from graticule_language.query import Database, query

__all__ = ["DeadlockReport", "check_deadlock", "obstacles", "wiring_verdict"]

_MOST_FAULTS = 8  # explained for one system; the fixes for the last also cover any others
_Fault = TypeVar("_Fault", Stuck, Unbalanced)


@dataclass(frozen=True, slots=True)
class DeadlockReport:
    verdict: Literal["free", "deadlock", "undecided"]  # rates that cannot balance are a deadlock
    findings: Findings


def obstacles(db: Database, network: Network) -> tuple[Diagnostic, ...]:
    """What must be mended before anything can be said of the network's behaviour."""
    return check_connections(network) or tuple(_unbuilt_kernels(db, network))


def check_deadlock(db: Database, network: Network) -> DeadlockReport:
    if faults := obstacles(db, network):
        return DeadlockReport("undecided", Findings(faults))
    wiring, channels = wiring_of(network)
    explainer = Explainer(db, network, wiring, channels)
    verdicts, findings = [verdict for _, verdict in decide(db, wiring)], Findings()
    for unbalanced, _ in _distinct(explainer, verdicts, Unbalanced):
        findings += _mismatch(explainer, unbalanced)
    for stuck, components in _distinct(explainer, verdicts, Stuck):
        findings += _deadlock(explainer, components, explainer.blockage(stuck), None)
    doubt = next((each for each in verdicts if isinstance(each, Open)), None)
    if doubt and not findings.diagnostics and (found := witness(db, network)):
        findings += _deadlock(explainer, [found.component], found.blockage, found)
    if findings.diagnostics:
        is_proved = has_errors(findings.diagnostics)
        return DeadlockReport("deadlock" if is_proved else "undecided", findings)
    if doubt:
        return DeadlockReport("undecided", Findings((explainer.doubt(doubt),)))
    if (proofs := _freedom(db, wiring)) is None:
        return DeadlockReport("undecided", _unconfirmed(network))
    return DeadlockReport("free", Findings(tuple(redundant_barriers(db, network)), proofs))


def wiring_verdict(db: Database, wiring: Wiring) -> Literal["free", "deadlock", "undecided"]:
    """Without the reasons, for a network that no source describes."""
    verdicts = {type(verdict) for _, verdict in decide(db, wiring)}
    if verdicts & {Stuck, Unbalanced}:
        return "deadlock"
    return "undecided" if Open in verdicts or _freedom(db, wiring) is None else "free"


def _distinct(
    explainer: Explainer, verdicts: Sequence[Verdict], kind: type[_Fault]
) -> Iterable[tuple[_Fault, list[int]]]:
    """Each fault, and the components that have it. Replicas fail alike, on the same `chan`s."""
    faults: dict[frozenset[Place], tuple[_Fault, list[int]]] = {}
    for index, fault in enumerate(verdicts):
        if isinstance(fault, kind):
            wires = (fault.part.wires[link.wire] for link in fault.links)
            key = frozenset(explainer.channel_of(wire).place for wire in wires)
            if key not in faults and len(faults) == _MOST_FAULTS:
                key = next(reversed(faults))
            faults.setdefault(key, (fault, []))[1].append(index)
    return faults.values()


@query
def _failure(db: Database, kernel: BoundKernel) -> Diagnostic | None:
    code = kernel_code(db, kernel, False)
    return code if isinstance(code, Diagnostic) else None


def _unbuilt_kernels(db: Database, network: Network) -> Iterator[Diagnostic]:
    first_users: dict[Diagnostic, Process] = {}
    for process in network.processes:
        if failure := _failure(db, process.kernel):
            first_users.setdefault(failure, process)
    for failure, process in first_users.items():
        label = Label(failure.place, f"in `{failure.place.declaration.name}`")
        if failure.code is Code.CAPABILITY_MISSING:
            reason = f"there is no code for `{process.name}`, since {failure.message}"
            yield undecided(network, reason, failure.hint or "write it another way", (label,))
        else:
            place = network.shown_at(process.place)
            yield replace(failure, place=place, labels=(label, *failure.labels))


def _unconfirmed(network: Network) -> Findings:
    reason = "the solver did not confirm the verdict within its budget"
    return Findings((undecided(network, reason, "check its parts as systems of their own"),))


def _mismatch(explainer: Explainer, verdict: Unbalanced) -> Findings:
    text = "no speeds of the nodes balance these channels"
    claim = Claim(text, obligations.balancing(verdict.imbalance), Status.UNSAT)
    if not (proof := claim.proof(explainer.db)):
        return _unconfirmed(explainer.network)
    return Findings((explainer.mismatch(verdict),), (proof,))


def _deadlock(
    explainer: Explainer, components: Sequence[int], blockage: Blockage, found: Witness | None
) -> Findings:
    text = "the blocked operations cannot be put in any order"
    claim = Claim(text, obligations.waiting(explainer.wiring, blockage), Status.UNSAT)
    if not (proof := claim.proof(explainer.db)):
        return _unconfirmed(explainer.network)
    return Findings((Remedies(explainer, components, blockage, found).diagnostic(),), (proof,))


@query
def _freedom(db: Database, wiring: Wiring) -> tuple[Proof, ...] | None:
    """The proofs for a network whose every part is free, unless the solver fails at one."""
    if not wiring.wires:
        return ()
    # Replicated parts share their grounds.
    grounds = {
        id(each.outcome if isinstance(each, Completed) else each): each
        for _, verdict in decide(db, wiring)
        if isinstance(verdict, Free)
        for each in verdict.grounds
    }
    text = "no cycle of waits can leave a block of the channel graph"
    proofs = [Claim(text, obligations.forest(list(links(wiring.wires))), Status.SAT).proof(db)]
    proofs += (claim.proof(db) if (claim := _claim(each)) else None for each in grounds.values())
    return tuple(filter(None, proofs)) if all(proofs) else None


def _claim(grounds: Grounds) -> Claim | None:
    match grounds:
        case Completed():
            return freedom(grounds)
        case Exploration():
            text = "whichever way the branches on data fall, no state that is reached has a knot"
            return Claim(text, escaping(grounds), Status.UNSAT)
    return grounds
