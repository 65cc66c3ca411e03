"""What `inspect` and hover say of a system's time and energy, on the first chip that it names."""

from collections.abc import Iterator

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.timing import report
from graticule_analysis.checks.timing.estimate import GLANCE, QUICK, Budget
from graticule_analysis.checks.timing.subject import Site
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Process
from graticule_language.elaborate.declarations import elaborate
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.query import Database, query

# Of a system without requirements, so that figures nobody asked for never hold up its verdict.
_MOST_NODES = 500
_MOST_EVENTS = 10_000  # in the orders of all its distinct kernels
_TOO_LARGE = "so large a system is timed only by `graticule build`, or for a `require` clause"


def describe(db: Database, system: Declaration) -> tuple[report.Json, list[str]]:
    """Of a system that is free of deadlock."""
    if (asked := _question(db, system)) is None:
        return {"undecided": _TOO_LARGE}, [report.undecided_line(_TOO_LARGE)]
    return report.timing_json(db, *asked), list(report.timing_lines(db, *asked))


def channel_lines(db: Database, system: Declaration, name: str) -> Iterator[str]:
    if (asked := _question(db, system)) and name in (depths := report.depths_by_name(db, *asked)):
        yield f"Depth for full throughput: {depths[name]:,}{report.depth_caveat(db, *asked)}"


def port_lines(db: Database, owner: Declaration, name: str) -> Iterator[str]:
    if keyword(db, owner) == "system" and (asked := _question(db, owner)):
        yield from report.output_lines(db, *asked, name)


@query
def _question(db: Database, system: Declaration) -> tuple[Site, Budget] | None:
    if (flat := network(db, system)) is None:
        return None
    site = Site(system, next((chip for chip, _ in flat.chips), None))
    if elaborate(db, system).requirements:
        return site, QUICK
    if len(flat.processes) > _MOST_NODES:
        return None
    distinct = {process.kernel: process for process in flat.processes}.values()
    return (site, GLANCE) if sum(_events(db, each) for each in distinct) <= _MOST_EVENTS else None


def _events(db: Database, process: Process) -> int:
    order = summaries.schedule(db, process.kernel, frozenset(range(len(process.connections))))
    return order.prefix_events + order.cycle_events
