"""The ranges and limits on error of a system, through its channels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from graticule_analysis.checks.findings import unjudged
from graticule_analysis.checks.precision import has_range, limits, marking, warnings
from graticule_analysis.checks.precision.routines import (
    WARNING_STEPS,
    declared_inputs,
    is_too_long,
    reported,
)
from graticule_analysis.ir.model import Function
from graticule_analysis.lowering.functions import structured_kernel
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.bounds import UNSETTLED, Bound
from graticule_analysis.precision.claims import is_left, stated_ranges
from graticule_analysis.precision.networks import analyse_network
from graticule_analysis.precision.state import Subject
from graticule_analysis.systems.network import BoundKernel, Network
from graticule_language.diagnostics import Diagnostic, has_errors
from graticule_language.elaborate.declarations import elaborate
from graticule_language.formats import FLOAT64, INT32
from graticule_language.places import Place
from graticule_language.query import Database, query
from graticule_language.types import Direction, Int, Port
from graticule_language.units.unit import Unit, conversion


def system_diagnostics(db: Database, network: Network, is_ranged: bool) -> tuple[Diagnostic, ...]:
    return (*(_warnings(db, network) if is_ranged else ()), *_judged(db, network))


@query
def _claiming(db: Database, kernel: BoundKernel) -> Subject | None:
    return _subject(db, kernel, marking.with_claims)


@query
def _literal(db: Database, kernel: BoundKernel) -> Subject | None:
    return _subject(db, kernel, marking.with_literals)


def _subject(
    db: Database, kernel: BoundKernel, mark: Callable[[Database, Function], Function | Diagnostic]
) -> Subject | None:
    function = structured_kernel(db, kernel)
    code = mark(db, function) if isinstance(function, Function) else None
    return Subject(code) if isinstance(code, Function) else None


def _subjects(
    db: Database, network: Network, make: Callable[[Database, BoundKernel], Subject | None]
) -> list[Subject] | None:
    made = {each: make(db, each) for each in dict.fromkeys(x.kernel for x in network.processes)}
    subjects = [subject for each in network.processes if (subject := made[each.kernel])]
    return subjects if len(subjects) == len(network.processes) else None


def _warnings(db: Database, network: Network) -> Iterator[Diagnostic]:
    subjects = _subjects(db, network, _claiming)
    if subjects is None or any(is_too_long(each.function) for each in set(subjects)):
        return
    found = analyse_network(network, subjects, WARNING_STEPS, db.checkpoint)
    sources = declared_inputs(db, network.place.declaration)
    seen: set[tuple[Place, warnings.Key]] = set()  # replicas of one node are told of once
    for process, precision in zip(network.processes, found.processes, strict=True):
        place = network.shown_at(process.place)
        shown = (each for each in precision.hazards if each.is_shown)
        news = (x for x in shown if warnings.key(x) not in reported(db, process.kernel.declaration))
        for hazard in warnings.first_causes(news):
            if (place, warnings.key(hazard)) not in seen:
                seen.add((place, warnings.key(hazard)))
                warning = warnings.warning(db, hazard, sources)
                yield warnings.moved(warning, place, f"in node `{process.name}`")
    yield from _inner_ports(network, found.channels)


def _inner_ports(network: Network, rows: Sequence[Sequence[Bound] | None]) -> Iterator[Diagnostic]:
    """A nested system's port is no channel of its own, so no kernel's code checks its range."""
    told: set[Place] = set()
    for number, port in network.inner_ports:
        if not isinstance(port.type, Port) or not has_range(port.type) or port.place in told:
            continue
        channel = network.channels[number]
        ours, theirs = limits.units_of(channel.token), limits.units_of(port.type.token)
        cells = zip(ours, theirs, stated_ranges(port.type.token), rows[number] or (), strict=False)
        for source, target, stated, bound in cells:
            if not (source and target and stated) or bound.marks & UNSETTLED:
                continue
            arriving = _converted(bound, source, target)
            if is_left(stated, arriving, INT32 if isinstance(stated, Int) else FLOAT64):
                told.add(port.place)
                place = network.shown_at(channel.place)
                yield warnings.port_left(channel.name, place, port, stated, arriving)
                break


def _converted(bound: Bound, source: Unit, target: Unit) -> Bound:
    factor, offset = (iv.around(each, each) for each in conversion(source, target))
    computed, ideal = (
        iv.add(iv.multiply(each, factor), offset) for each in (bound.range, bound.ideal)
    )
    return bound._replace(range=computed, ideal=ideal)


def _judged(db: Database, network: Network) -> Iterator[Diagnostic]:
    stated = elaborate(db, network.place.declaration).error_limits
    outputs = [(at, x) for at, x in enumerate(network.channels) if x.port is Direction.OUT]
    bound = [
        (x, [(at, port) for at, port in outputs if x.port in (None, port.family)]) for x in stated
    ]
    mistakes = [
        limits.wrong_unit(
            db, x, [port.token for _, port in ports], f"`{x.port}`" if x.port else "the output"
        )
        for x, ports in bound
    ]
    yield from filter(None, mistakes)
    bound = [
        x for x, said in zip(bound, mistakes, strict=True) if not (said and has_errors([said]))
    ]
    if not bound or network.chips or network.node_chips:
        return  # a chip's formats are judged with that chip
    subjects = _subjects(db, network, _literal)
    if subjects is None:
        reason = "one of the system's kernels cannot be compiled"
        yield from (unjudged(each.place, reason, None) for each, _ in bound)
        return
    rows = analyse_network(network, subjects, checkpoint=db.checkpoint).channels
    for limit, ports in bound:
        _, at, port = max(
            (limits.worst(limit, port.token, rows[at] or ()).ratio, -at, port) for at, port in ports
        )
        named = replace(limit, port=port.name)
        if found := limits.verdict(db, named, port.token, rows[-at] or (), limits.WITHOUT_CHIP):
            yield found
