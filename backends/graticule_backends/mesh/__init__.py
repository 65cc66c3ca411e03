"""Builds a system for a grid chip: where each kernel goes, each channel's route, and the code."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.colocation.memory import footprints
from graticule_analysis.checks.colocation.problem import problem_of
from graticule_analysis.checks.colocation.solving import Placed, solve
from graticule_analysis.checks.deadlock.wiring import wiring_of
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.printer import print_function
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_backends.artifacts import Artifacts
from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.mesh.listing import Listing
from graticule_backends.mesh.validation import violations
from graticule_backends.placement import Net, Plan, Route, place_and_route
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.query import Database

__all__ = ["Placement", "build_system", "obstacles", "place_system"]


class Placement(NamedTuple):
    plan: Plan
    routes: Mapping[int, Route]  # by channel; a system's own ports have none


def build_system(db: Database, network: Network, chip: Chip) -> Artifacts:
    plan, routes = place_system(db, network, chip)
    paths, files = _code_files(db, network)
    code_files = [paths[process.kernel] for process in network.processes]
    listing = Listing(network, chip, plan, routes, footprints(db, network), code_files)
    return Artifacts({"placement.txt": listing.text().encode(), **files}, listing.report(), plan)


def obstacles(db: Database, network: Network, chip: Chip) -> tuple[Diagnostic, ...]:
    if chip.grid is None:
        raise UsageError(f"`{chip.name}` has no grid of nodes to place a system on")
    named = (place for each, place in network.chips if each.declaration == chip.declaration)
    return check_colocation(db, network, chip, next(named, network.place)).diagnostics


def place_system(db: Database, network: Network, chip: Chip) -> Placement:
    doubts = obstacles(db, network, chip)
    assert chip.grid
    problem, _ = problem_of(db, network, chip)
    feasible = solve(db, problem)
    if doubts or not isinstance(feasible, Placed):
        # Without a placement there is nothing to build, so even `undecided` is an error here.
        raise ProgramError(replace(each, severity=Severity.ERROR) for each in doubts)
    wiring, channels = wiring_of(network)
    ends = ((wire.writer, *wire.readers) for wire in wiring.wires)
    nets = [Net(tuple(dict.fromkeys(end.process for end in each))) for each in ends]
    plan = place_and_route(problem, nets, feasible.tiles)
    routes, sizes = dict(zip(channels, plan.routes, strict=True)), footprints(db, network)
    if violation := next(violations(network, chip, sizes, plan.tiles, routes), None):
        message = f"the placement found for `{network.name}` is invalid: {violation}"
        raise ProgramError([Diagnostic(Code.INTERNAL_ERROR, message, network.place)])
    return Placement(plan, routes)


def _code_files(db: Database, network: Network) -> tuple[dict[BoundKernel, str], dict[str, bytes]]:
    """Each kernel's path, and the files. Different code under one name is numbered."""
    paths = {}
    by_text: dict[bytes, str] = {}
    uses: Counter[str] = Counter()
    for kernel in dict.fromkeys(process.kernel for process in network.processes):
        name, text = kernel.declaration.name, _code_text(db, kernel)
        if text not in by_text:
            uses[name.lower()] += 1
            suffix = f".{uses[name.lower()]}" if uses[name.lower()] > 1 else ""
            by_text[text] = f"kernels/{name}{suffix}.ir"
        paths[kernel] = by_text[text]
    return paths, {path: text for text, path in by_text.items()}


def _code_text(db: Database, kernel: BoundKernel) -> bytes:
    code = kernel_code(db, kernel, True)
    if isinstance(code, Diagnostic):
        raise ProgramError([code])
    return print_function(code).encode()
