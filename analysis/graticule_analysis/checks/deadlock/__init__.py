"""Whether a system can deadlock: its wiring first, then its kernels' orders of port events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from graticule_analysis.checks.deadlock import obligations
from graticule_analysis.checks.deadlock.connections import check_connections
from graticule_analysis.checks.deadlock.execution import Wait, knot_among
from graticule_analysis.checks.deadlock.explanation import Explainer, undecided
from graticule_analysis.checks.deadlock.verdict import Free, Open, Stuck, Unbalanced, decide
from graticule_analysis.checks.deadlock.wiring import Wiring, links, wiring_of
from graticule_analysis.checks.findings import Findings
from graticule_analysis.code import kernel_code
from graticule_analysis.solver import Obligation, Proof, Status, blame, discharge
from graticule_analysis.systems.network import BoundKernel, Network, Process
from graticule_language.diagnostics import Code, Diagnostic, Label, has_errors
from graticule_language.query import Database, query

__all__ = ["DeadlockReport", "check_deadlock"]


@dataclass(frozen=True, slots=True)
class DeadlockReport:
    verdict: Literal["free", "deadlock", "undecided"]  # rates that cannot balance are a deadlock
    findings: Findings


def check_deadlock(db: Database, network: Network) -> DeadlockReport:
    if obstacles := check_connections(network) or tuple(_unbuilt_kernels(db, network)):
        return DeadlockReport("undecided", Findings(obstacles))
    wiring, channels = wiring_of(network)
    explainer = Explainer(db, network, wiring, channels)
    # Replicated parts fail alike, so the first of each kind speaks for the rest.
    verdicts = {type(verdict): verdict for _, verdict in reversed(decide(db, wiring))}
    findings = Findings()
    if isinstance(unbalanced := verdicts.get(Unbalanced), Unbalanced):
        findings += _mismatch(explainer, unbalanced)
    if isinstance(stuck := verdicts.get(Stuck), Stuck):
        findings += _deadlock(explainer, stuck)
    if findings.diagnostics:
        is_proved = has_errors(findings.diagnostics)
        return DeadlockReport("deadlock" if is_proved else "undecided", findings)
    if isinstance(doubt := verdicts.get(Open), Open):
        return DeadlockReport("undecided", Findings((explainer.doubt(doubt),)))
    proofs = _freedom(db, wiring)
    if all(proof.status is Status.SAT for proof in proofs):
        return DeadlockReport("free", Findings((), proofs))
    return DeadlockReport("undecided", _unconfirmed(network))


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
            is_own = process.place.declaration == network.place.declaration
            place = process.place if is_own else network.place
            yield replace(failure, place=place, labels=(label, *failure.labels))


def _proof(db: Database, claim: str, obligation: Obligation) -> Proof:
    return Proof("deadlock", claim, obligation, discharge(db, obligation).status)


def _unconfirmed(network: Network) -> Findings:
    reason = "the solver did not confirm the verdict within its budget"
    return Findings((undecided(network, reason, "check its parts as systems of their own"),))


def _mismatch(explainer: Explainer, verdict: Unbalanced) -> Findings:
    claim = "no speeds of the nodes balance the channels on two paths"
    proof = _proof(explainer.db, claim, obligations.balancing(verdict.imbalance))
    if proof.status is not Status.UNSAT:
        return _unconfirmed(explainer.network)
    return Findings((explainer.mismatch(verdict),), (proof,))


def _deadlock(explainer: Explainer, stuck: Stuck) -> Findings:
    waits = knot = stuck.outcome.knot
    if len(stuck.outcome.waits) <= obligations.MOST_BLAMED:
        # The core keeps what comes first, so the short cycle wins over any longer one.
        waits += tuple(wait for wait in stuck.outcome.waits if wait not in knot)
    obligation = obligations.waiting(stuck, waits)
    proof = _proof(explainer.db, "the blocked operations cannot be put in any order", obligation)
    if proof.status is not Status.UNSAT:
        return _unconfirmed(explainer.network)
    if len(waits) <= obligations.MOST_BLAMED:
        knot = _blamed(explainer.db, obligation, waits)
    return Findings((explainer.deadlock(stuck, knot),), (proof,))


def _blamed(db: Database, obligation: Obligation, waits: Sequence[Wait]) -> tuple[Wait, ...]:
    return knot_among(
        tuple(waits[int(name.removeprefix("wait"))] for name in blame(db, obligation))
    )


@query
def _freedom(db: Database, wiring: Wiring) -> tuple[Proof, ...]:
    """The proofs for a network whose every part is free."""
    if not wiring.wires:
        return ()
    runs = (run for _, each in decide(db, wiring) if isinstance(each, Free) for run in each.runs)
    distinct = {run.model: run for run in runs}
    claim = "no cycle of waits can leave a block of the channel graph"
    shape = _proof(db, claim, obligations.forest(list(links(wiring.wires))))
    return (shape, *(_proof(db, *obligations.completing(run)) for run in distinct.values()))
