"""Every edit-time check of a declaration, gathered."""

from collections.abc import Callable, Iterable

from graticule_analysis.checks.findings import Findings, Referral, inside, unchecked, unjudged
from graticule_analysis.checks.generality import needless_generality
from graticule_analysis.checks.inlining import check_inlining
from graticule_analysis.checks.meshes import check_mesh
from graticule_analysis.checks.precision import check_routine
from graticule_analysis.checks.representation import check_numbers
from graticule_analysis.code import function_code
from graticule_analysis.evaluation import constant_value
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_language.chips import Family
from graticule_language.diagnostics import Code, Diagnostic, has_errors
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.modules import declaration_text, declarations, keyword
from graticule_language.places import Declaration, Place, Span
from graticule_language.query import Database, query
from graticule_language.requirements import Rate

FileFindings = tuple[tuple[Declaration, Findings], ...]


def module_findings(db: Database, path: str) -> FileFindings:
    """Never raises: a fault of the compiler's own is reported, and costs only one declaration."""
    try:
        return _module_findings(db, path)
    except Exception:
        return tuple((each, findings(db, each)) for each in declarations(db, path))


def findings(db: Database, declaration: Declaration) -> Findings:
    return guarded(_findings, db, declaration)


def body_findings(db: Database, declaration: Declaration) -> Findings:
    """The quick part: names, types, units and grades, without running or placing anything."""
    return guarded(_body_findings, db, declaration)


def guarded(
    check: Callable[[Database, Declaration], Findings], db: Database, declaration: Declaration
) -> Findings:
    try:
        return check(db, declaration)
    except Exception as error:
        first_line = declaration_text(db, declaration).partition("\n")[0]
        place = Place(declaration, Span(0, len(first_line)))
        if isinstance(error, RecursionError | OverflowError | MemoryError):
            message = "this declaration is too large or too deeply nested to check"
            return Findings((Diagnostic(Code.LIMIT_EXCEEDED, message, place),))
        message = f"the checker failed on this declaration: {type(error).__name__}: {error}"
        hint = "this is a fault in Graticule, not in your program"
        return Findings((Diagnostic(Code.INTERNAL_ERROR, message, place, hint=hint),))


@query
def _module_findings(db: Database, path: str) -> FileFindings:
    return tuple((each, _findings(db, each)) for each in declarations(db, path))


def _body_findings(db: Database, declaration: Declaration) -> Findings:
    source = elaborate(db, declaration)
    found = Findings(source.diagnostics)
    if source.misparsed:
        return found
    body = saturated(db, Instance(declaration))
    found += body.findings
    if not found.diagnostics and body.is_concrete:
        found += Findings(tuple(needless_generality(db, body)))
    return found


@query
def _findings(db: Database, declaration: Declaration) -> Findings:
    source, found = elaborate(db, declaration), _body_findings(db, declaration)
    if source.misparsed:
        return found
    match keyword(db, declaration):
        case "const":
            found += _evaluation(db, declaration, Place(declaration, source.name))
        case "mesh":
            found += check_mesh(db, source.graph)
        case "system":
            found += _system(db, declaration)
        case "neuron":
            found += _neuron(db, declaration, Place(declaration, source.name))
        case "network":
            found += _network(db, declaration, Place(declaration, source.name))
        case "kernel" if not has_errors(found.diagnostics):
            found += check_routine(db, declaration)
        case "fn" if not has_errors(found.diagnostics):
            found += check_routine(db, declaration) + check_inlining(db, declaration)
            for name, place in source.chips:
                found += _function_on(db, declaration, name, place)
    if source.rates and not has_errors(found.diagnostics):
        named = (*(name for name, _ in source.chips), *(each.chip for each in found.referrals))
        found += _rates(db, declaration, source.rates, named)
    diagnostics, proofs = dict.fromkeys(found.diagnostics), dict.fromkeys(found.proofs)
    return Findings(tuple(diagnostics), tuple(proofs), found.referrals)


def _rates(
    db: Database, entry: Declaration, rates: Iterable[Rate], named: Iterable[Declaration]
) -> Findings:
    """An FPGA's back end judges them."""
    chips = filter(None, (chip(db, each) for each in named))
    if any(each.family is Family.FPGA for each in chips):
        return Findings()
    reason = f"`{entry.name}` names no FPGA"
    hint = "name one after `on`; until then, `graticule build` checks it when the target is one"
    return Findings(tuple(unjudged(each.place, reason, hint) for each in rates))


def _evaluation(db: Database, constant: Declaration, name: Place) -> Findings:
    failure = constant_value(db, constant, frozenset())
    if not isinstance(failure, Diagnostic) or failure.code is Code.CAPABILITY_MISSING:
        return Findings()
    if failure.place.declaration != constant and keyword(db, failure.place.declaration) == "const":
        return Findings()  # that constant reports it
    return Findings((inside(name, failure, f"`{constant.name}` cannot be worked out"),))


def _neuron(db: Database, neuron: Declaration, name: Place) -> Findings:
    from graticule_analysis.spiking.neurons import neuron_model

    model = neuron_model(db, neuron)
    if not isinstance(model, Diagnostic):
        return Findings()
    return Findings((inside(name, model, f"`{neuron.name}` cannot be compiled"),))


def _network(db: Database, declaration: Declaration, name: Place) -> Findings:
    from graticule_analysis.checks.spiking import check_spiking
    from graticule_analysis.spiking.flatten import network_faults, spiking_network
    from graticule_analysis.spiking.network import SpikingNetwork

    network = spiking_network(db, declaration)
    if not isinstance(network, SpikingNetwork):
        faults = network_faults(db, declaration)
        return Findings(tuple(inside(name, x, "a value cannot be worked out") for x in faults))
    named = ((each, place) for each, place in network.chips if each.family is not Family.CPU)
    referrals = tuple(Referral(each.declaration, place) for each, place in named)
    return check_spiking(db, network) + Findings(referrals=referrals)


def _system(db: Database, system: Declaration) -> Findings:
    from graticule_analysis.checks.systems import check_system
    from graticule_analysis.systems.sizes import holds_up_a_refusal

    if holds_up_a_refusal(db, system) or _nests_errors(db, system):
        return Findings()
    return check_system(db, system)


@query
def _nests_errors(db: Database, system: Declaration) -> bool:
    """At any depth, since a system around a faulty one reports nothing of its own."""
    from graticule_analysis.systems.sizes import nested_systems

    return any(
        _nests_errors(db, each) or has_errors(_findings(db, each).diagnostics)
        for each in nested_systems(db, system)
    )


def _function_on(db: Database, function: Declaration, name: Declaration, place: Place) -> Findings:
    target = chip(db, name)
    if target is None:
        return Findings()
    if target.family is Family.MESH:
        reason = "a mesh chip hosts only systems, so that rests on the kernel that calls it"
        numbers = check_numbers(db, function, target, place)
        return numbers if numbers.diagnostics else Findings((unchecked(name, place, reason),))
    if target.family is not Family.CPU:
        return check_numbers(db, function, target, place) + Findings(
            referrals=(Referral(name, place),)
        )
    code = function_code(db, function)
    if not isinstance(code, Diagnostic):
        return check_numbers(db, function, target, place)
    if code.code is Code.TYPE_MISMATCH:
        return Findings()  # any error is reported where it stands
    if code.code is Code.CAPABILITY_MISSING:
        return Findings((unchecked(name, place, code.message),))
    return Findings((inside(place, code, f"`{function.name}` cannot be compiled"),))
