"""What `inspect` and hover say of a system's time and energy, on the first chip that it names."""

from collections.abc import Iterator

from graticule_analysis.checks.timing import report
from graticule_analysis.checks.timing.estimate import QUICK
from graticule_analysis.checks.timing.subject import Site
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Network
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.query import Database


def describe(db: Database, flat: Network) -> tuple[report.Json, list[str]]:
    site = _site(flat)
    return report.timing_json(db, site, QUICK), list(report.timing_lines(db, site, QUICK))


def channel_lines(db: Database, system: Declaration, name: str) -> Iterator[str]:
    if flat := network(db, system):
        site = _site(flat)
        if (depth := report.depths_by_name(db, site, QUICK).get(name)) is not None:
            yield f"Depth for full throughput: {depth:,}{report.depth_caveat(db, site, QUICK)}"


def port_lines(db: Database, owner: Declaration, name: str) -> Iterator[str]:
    if keyword(db, owner) == "system" and (flat := network(db, owner)):
        yield from report.output_lines(db, _site(flat), QUICK, name)


def _site(flat: Network) -> Site:
    return Site(flat.place.declaration, next((chip for chip, _ in flat.chips), None))
