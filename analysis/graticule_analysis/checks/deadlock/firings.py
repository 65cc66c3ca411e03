"""How many passes of its `loop` each node makes in one period of the nodes it is connected to."""

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.balance import balance
from graticule_analysis.checks.deadlock.model import Part
from graticule_analysis.checks.deadlock.schedule import Run, Schedule, Tail, rates
from graticule_analysis.checks.deadlock.structure import components
from graticule_analysis.checks.deadlock.wiring import Wiring, links
from graticule_analysis.systems.network import BoundKernel
from graticule_language.query import Database, query


@query
def firings(db: Database, wiring: Wiring) -> tuple[int | None, ...]:
    """None for a node that ends or stops, and wherever rates follow data or cannot balance."""
    found = [_passes(db, kernel, frozenset()) for kernel in wiring.kernels]
    for component in components(list(links(wiring.wires))):
        part = Part.of(wiring, component, lambda kernel, ports: _totals(db, kernel, ports))
        is_exact = all(schedule.is_exact for schedule in part.model.schedules)
        periods = balance(part.model).periods if is_exact else ()
        cycles = {node: count for period in periods for node, count in period.items()}
        for node, process in enumerate(part.processes):
            passes = _passes(db, wiring.kernels[process], part.ports[node])
            found[process] = passes * cycles[node] if passes and node in cycles else None
    return tuple(found)


def _passes(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> int | None:
    trace = summaries.trace_covering(db, kernel, ports)
    return trace.passes if trace.tail is Tail.REPEATS else None


@query
def _totals(db: Database, kernel: BoundKernel, ports: frozenset[int]) -> Schedule:
    """The events of a cycle of whole passes, in no particular order."""
    trace = summaries.trace_covering(db, kernel, ports)
    cycle = (Run(port, count) for port, count in rates(trace.cycle).items() if port in ports)
    return Schedule((), tuple(cycle), trace.tail)
