"""Every edit-time check of a system. Importing this loads those of deadlock and placement."""

from collections.abc import Iterable

from graticule_analysis.checks.across import crossing_warnings, split_groups
from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.colocation.capabilities import missing_capabilities
from graticule_analysis.checks.deadlock import check_deadlock
from graticule_analysis.checks.findings import Findings, Referral, inside, unchecked, unjudged
from graticule_analysis.checks.precision import check_network
from graticule_analysis.checks.representation import check_numbers
from graticule_analysis.systems.flatten import flattened
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import host, part_on, sites_of
from graticule_language.chips import Chip, Family
from graticule_language.diagnostics import Code, Diagnostic, has_errors
from graticule_language.elaborate.declarations import elaborate
from graticule_language.places import Declaration, Place
from graticule_language.query import Database
from graticule_language.requirements import ErrorLimit, Requirement
from graticule_language.types import Port


def check_system(db: Database, system: Declaration) -> Findings:
    source = elaborate(db, system)
    network = flattened(db, system)
    if isinstance(network, Diagnostic):
        return Findings(
            (inside(Place(system, source.name), network, "this system cannot be laid out"),)
        )
    if network is None:
        types = (source.graph.edges[each].detail.type for each in source.graph.body.parameters)
        if all(isinstance(each, Port) for each in types):
            return Findings()
        reason = "the system has parameters, so it is checked only where it is used"
        unused = Findings(tuple(unchecked(name, place, reason) for name, place in source.chips))
        hint = "state it in the system that gives this one its arguments"
        return unused + _unjudged(
            (*source.requirements, *source.error_limits), "has parameters", hint
        )
    found = check_deadlock(db, network).findings
    if not has_errors(found.diagnostics):
        found += check_network(db, network)
    is_sound = not has_errors(found.diagnostics)
    if network.node_chips:
        found += _across(db, network, is_sound)
    else:
        found += sum((_on(db, network, *each, is_sound) for each in network.chips), Findings())
    if not source.requirements or has_errors(found.diagnostics):
        return found
    if network.node_chips:
        if len(sites := sites_of(db, network)) > 1:
            hint = "hover over a channel between two chips for the time that crossing takes"
            return found + _unjudged(source.requirements, "has nodes on several chips", hint)
        network = part_on(db, system, sites[0][0]).network
    timed = _requirements(db, network, source.requirements)
    if has_errors(timed.diagnostics):  # it has the better account of a throughput, and a fix
        return found + timed
    rated = sum((_fit(db, network, *each, is_rated=True) for each in network.chips), Findings())
    # With no placement, it is no news that timing could not decide.
    return found + rated if has_errors(rated.diagnostics) else found + timed + rated


def _on(db: Database, network: Network, target: Chip, place: Place, is_sound: bool) -> Findings:
    numbers = (
        check_numbers(db, network.place.declaration, target, place) if is_sound else Findings()
    )
    found = _one_account(numbers, _fit(db, network, target, place, is_rated=False))
    if target.family in (Family.MESH, Family.CPU):
        return found
    return found + Findings(referrals=(Referral(target.declaration, place),))


def _fit(db: Database, network: Network, target: Chip, place: Place, is_rated: bool) -> Findings:
    # An AIE's back end knows which kernels can do without a core. A spiking core hosts none.
    if target.family in (Family.AIE, Family.SPIKING):
        return Findings(missing_capabilities(db, network, target, place))
    return check_colocation(db, network, target, place, is_rated=is_rated)


def _across(db: Database, whole: Network, is_sound: bool) -> Findings:
    """The formats of all the chips are chosen together, once for each target of the system."""
    system, found = whole.place.declaration, Findings()
    for target, place in sites_of(db, whole):
        found += _on(db, part_on(db, system, target).network, target, place, is_sound=False)
    for home, place in whole.chips or [(host(db), whole.place)]:
        found += Findings(tuple(split_groups(db, whole, home)))
        if is_sound:
            found = _one_account(check_numbers(db, system, home, place), found)
            found += Findings(tuple(crossing_warnings(db, whole, home)))
    return found


def _requirements(db: Database, network: Network, stated: Iterable[Requirement]) -> Findings:
    from graticule_analysis.checks.timing import Site, rulings

    if not network.chips:
        hint = "name one after `on`; until then, `graticule build` checks it for its target"
        return _unjudged(stated, "names no chip", hint)
    sites = (Site(network.place.declaration, target) for target, _ in network.chips)
    return sum((each.findings for site in sites for each in rulings(db, site)), Findings())


def _unjudged(requirements: Iterable[Requirement | ErrorLimit], reason: str, hint: str) -> Findings:
    return Findings(
        tuple(unjudged(each.place, f"the system {reason}", hint) for each in requirements)
    )


def _one_account(numbers: Findings, placed: Findings) -> Findings:
    """Both checks may find that a chip lacks a format. That of placement knows of classes."""
    lacks = any(each.code is Code.CAPABILITY_MISSING for each in placed.diagnostics)
    return placed if lacks else placed + numbers
