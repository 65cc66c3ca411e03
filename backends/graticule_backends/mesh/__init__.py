"""Builds a system for a mesh chip: where each kernel goes, each channel's route, and the code."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.printer import print_function
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_backends.artifacts import Artifacts, file_stem
from graticule_backends.errors import ProgramError, UsageError, stop_at_errors, succeeded
from graticule_backends.mesh.continuity import Earlier
from graticule_backends.mesh.listing import Listing
from graticule_backends.mesh.placed import Placement
from graticule_backends.mesh.relays import routed_verdict
from graticule_language.chips import Chip
from graticule_language.diagnostics import Diagnostic, Severity
from graticule_language.elaborate.policies import policy_of
from graticule_language.policies import Policy
from graticule_language.query import Database

__all__ = ["Placement", "build_system", "obstacles", "place_system"]


def build_system(
    db: Database,
    network: Network,
    chip: Chip,
    policy: Policy | None = None,
    earlier: Mapping[str, object] | None = None,
) -> Artifacts:
    """`earlier` is the report of a build whose placement is to be kept as far as it can be."""
    placement = place_system(db, network, chip, policy, Earlier.in_report(earlier or {}))
    deadlock = routed_verdict(db, network, placement.plan)
    paths, files = _code_files(db, network)
    code_files = [paths[process.kernel] for process in network.processes]
    listing = Listing(network, chip, placement, deadlock, footprints(db, network), code_files)
    files = {"placement.txt": listing.text().encode(), **files}
    return Artifacts(files, listing.report(), placement.plan)


def obstacles(db: Database, network: Network, chip: Chip) -> tuple[Diagnostic, ...]:
    if chip.grid is None:
        raise UsageError(f"`{chip.name}` has no grid of nodes to place a system on")
    return check_colocation(db, network, chip, network.named_at(chip)).diagnostics


def place_system(
    db: Database,
    network: Network,
    chip: Chip,
    policy: Policy | None = None,
    earlier: Earlier | None = None,
) -> Placement:
    """Without a policy, it is the one that the system names after `with`, if any."""
    stop_at_errors(doubts := obstacles(db, network, chip))
    policy = policy or policy_of(db, network.place.declaration)
    # This brings NumPy and the search engine, which `obstacles` does without.
    from graticule_backends.mesh.placing import placed

    # This search is longer than the check's, so it may succeed where that was undecided.
    if placement := placed(db, network, chip, policy, earlier):
        return placement
    raise ProgramError(replace(each, severity=Severity.ERROR) for each in doubts)


def _code_files(db: Database, network: Network) -> tuple[dict[BoundKernel, str], dict[str, bytes]]:
    """Each kernel's path, and the files. Different code under one name is numbered."""
    paths = {}
    by_text: dict[bytes, str] = {}
    uses: Counter[str] = Counter()
    for kernel in dict.fromkeys(process.kernel for process in network.processes):
        name = file_stem(kernel.declaration.name)
        text = print_function(succeeded(kernel_code(db, kernel, True))).encode()
        if text not in by_text:
            uses[name.lower()] += 1
            suffix = f".{uses[name.lower()]}" if uses[name.lower()] > 1 else ""
            by_text[text] = f"kernels/{name}{suffix}.ir"
        paths[kernel] = by_text[text]
    return paths, {path: text for text, path in by_text.items()}
