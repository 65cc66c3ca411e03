"""Holds requirements against the simulated build. The timing check has only the chip's costs for
each operation, which leave out the pins and the work of keeping values on a stack."""

from collections.abc import Iterable, Iterator

from graticule_analysis.amounts import amount
from graticule_backends.ga144 import costs
from graticule_backends.ga144.estimates import Estimates
from graticule_backends.ga144.image import Image
from graticule_backends.ga144.stations import Role
from graticule_language.diagnostics import Diagnostic
from graticule_language.requirements import Measure, Requirement


def doubts(
    requirements: Iterable[Requirement], image: Image, estimates: Estimates
) -> Iterator[Diagnostic]:
    """Only warnings, since the simulated values were made up."""
    streams = image.circuit.design.streams
    for requirement in requirements:
        shares = [
            share
            for stream, share in estimates.outputs.items()
            if share and requirement.port in (None, streams[stream].name.split("[")[0])
        ]
        if shares and (excess := _excess(requirement, image, estimates, min(shares))):
            message = f"this requirement may not hold on the chip: in a simulation, {excess}"
            hint = "hover over the system for the time and energy of each node"
            yield Diagnostic.undecided(message, requirement.place, hint)


def _excess(
    requirement: Requirement, image: Image, estimates: Estimates, share: float
) -> str | None:
    times, limit = estimates.running_ps, requirement.limit
    if requirement.measure is Measure.ENERGY:
        energy = costs.energy_pj(sum(times.values())) * 1e-12 / share
        return f"the nodes use {amount(energy, 'J')} a value" if energy > limit else None
    is_rate = requirement.measure is Measure.THROUGHPUT
    stations = {tile: resident.station for tile, resident in image.residents.items()}
    # A latency runs from one kernel's `recv` to another's `send`, and so has no pin in it.
    tiles = (tile for tile, each in stations.items() if is_rate or each.role is Role.KERNEL)
    busiest = max(tiles, key=times.__getitem__)
    time, station = times[busiest] * 1e-12 / (share if is_rate else 1), stations[busiest]
    if time <= (1 / limit if is_rate else limit):
        return None
    return f"the {station.role} `{station.name}` runs for {amount(time, 's')} a value"
