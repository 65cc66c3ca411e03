"""What the check of a network asks about each kernel. Only `trace` knows any places."""

from collections.abc import Iterable

from graticule_analysis.checks.deadlock.automata import Automaton
from graticule_analysis.checks.deadlock.forking import automaton_of_code
from graticule_analysis.checks.deadlock.schedule import Schedule, Tail, Trace
from graticule_analysis.checks.deadlock.tracing import trace_ports
from graticule_analysis.code import kernel_code
from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.model import PORT_OPERATIONS, Block, Op, Operation
from graticule_analysis.systems.network import BoundKernel
from graticule_language.diagnostics import Diagnostic
from graticule_language.query import Database, query
from graticule_language.types import Direction


@query
def trace(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> Trace:
    code = kernel_code(db, kernel, False)
    if isinstance(code, Diagnostic):
        return Trace((), (), Tail.UNEXPLORED, stopped_at=code.place)
    return trace_ports(code, ports, db.checkpoint)


def trace_covering(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> Trace:
    """The trace from which the schedule on these ports comes."""
    return trace(
        db, kernel, _all_ports(db, kernel) if _whole_schedule(db, kernel).is_exact else ports
    )


@query
def schedule(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> Schedule:
    """It can be exact on some ports while the use of others depends on data."""
    whole = _whole_schedule(db, kernel)
    return whole.restricted(ports) if whole.is_exact else trace(db, kernel, ports).schedule()


@query
def automaton(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> Automaton | None:
    code = kernel_code(db, kernel, False)
    if isinstance(code, Diagnostic):
        return None
    counts_on = schedule(db, kernel, ports).tail in (Tail.SLIPS, Tail.UNEXPLORED)
    return automaton_of_code(code, ports, counts_on, db.checkpoint)


@query
def lapsing_ports(db: Database, kernel: BoundKernel, direction: Direction) -> frozenset[int]:
    """Those that the kernel, whatever it receives, stops using although it never ends."""
    code = kernel_code(db, kernel, False)
    if isinstance(code, Diagnostic):
        return frozenset()
    constants = constants_of(code.body)

    def used(operations: Iterable[Operation]) -> set[int | None]:
        return {constants.get(op.operands[0]) for op in operations if op.op in PORT_OPERATIONS}

    bodies = [each.blocks[0] for each in code.body.walk() if each.op is Op.LOOP]
    ports = frozenset(at for at, each in enumerate(code.ports) if each.direction is direction)
    if all(ports <= used(body.operations) for body in bodies):
        return frozenset()  # most kernels, and with no need to trace them
    if (whole := _whole_schedule(db, kernel)).is_exact:
        return ports.difference(whole.cycle_rates) if whole.tail is Tail.REPEATS else frozenset()
    ever = used(each for body in bodies for each in body.walk())
    return frozenset() if None in ever or may_finish(db, kernel) else ports - ever


@query
def _whole_schedule(db: Database, kernel: BoundKernel) -> Schedule:
    return trace(db, kernel, _all_ports(db, kernel)).schedule()


@query
def _all_ports(db: Database, kernel: BoundKernel) -> frozenset[int]:
    code = kernel_code(db, kernel, False)
    return frozenset(() if isinstance(code, Diagnostic) else range(len(code.ports)))


@query
def may_finish(db: Database, kernel: BoundKernel) -> bool:
    """Whether some path through the kernel's code reaches its end."""
    code = kernel_code(db, kernel, False)
    return isinstance(code, Diagnostic) or not _always_loops(code.body)


def _always_loops(block: Block) -> bool:
    return any(
        operation.op is Op.LOOP
        or (operation.op is Op.IF and all(map(_always_loops, operation.blocks)))
        for operation in block.operations
    )
