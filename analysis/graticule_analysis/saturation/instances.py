"""The queries of saturation: a declaration's types, and the signature that its users see."""

from dataclasses import replace

from graticule_analysis.checks.findings import Findings
from graticule_analysis.saturation import analysis
from graticule_analysis.saturation.instantiations import Purpose
from graticule_analysis.saturation.results import Instance, Saturated, Signature, bare_numbers
from graticule_language.diagnostics import Code, Severity, has_errors
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Header
from graticule_language.modules import keyword
from graticule_language.query import Database, bulky_query, query
from graticule_language.types import UNKNOWN, Form, Int, Quantity, Type, map_leaves
from graticule_language.units.built_in import built_in_unit, is_step
from graticule_language.units.naming import coherent


@bulky_query
def saturated(db: Database, instance: Instance) -> Saturated:
    graph = elaborate(db, instance.declaration, instance.generics).graph
    purpose = Purpose.CALLED if instance.arguments or instance.generics else Purpose.ALONE
    return analysis.analyse(db, graph, instance.arguments, purpose)


@query
def signature(db: Database, instance: Instance) -> Signature | None:
    """None if nothing can be said: its users then stay silent."""
    declaration = instance.declaration
    header = definition(db, declaration, instance.generics)
    if not isinstance(header, Header):
        return None
    stated = tuple(replace(each, type=each.type or UNKNOWN) for each in header.parameters)
    if header.result is not None and stated == header.parameters and not instance.generics:
        return Signature(stated, header.result)
    alone = saturated(db, Instance(declaration))
    if alone.is_past_limit:
        return Signature(stated, header.result or UNKNOWN, is_past_limit=True)
    if has_errors((*elaborate(db, declaration).diagnostics, *alone.findings.diagnostics)):
        return Signature(stated, header.result or UNKNOWN)
    body = saturated(db, instance)
    source = elaborate(db, declaration, instance.generics)
    own = Findings()
    if body is not alone:
        own = _caused_by_arguments(Findings(source.diagnostics) + body.findings, alone.findings)
    if has_errors(own.diagnostics) or not source.is_whole:
        return Signature(stated, header.result or UNKNOWN, findings=own, instances=body.instances)
    types = [body.solved(body.raw_types[vertex]) for vertex in body.graph.body.parameters]
    result = header.result or inferred_result(db, body, with_facts=True)
    parameters = (
        replace(each, type=each.type or type_)
        for each, type_ in zip(header.parameters, types, strict=True)
    )
    demands = body.demands.among(bare_numbers(*types, result))
    return Signature(tuple(parameters), result, demands, own, body.instances)


def inferred_result(db: Database, body: Saturated, with_facts: bool = False) -> Type:
    """A function's is in coherent SI units. A constant keeps the unit that it is written in."""
    (vertex,) = body.graph.body.results
    found = body.raw_types[vertex]
    result = body.solved(body.with_facts.get(vertex, found) if with_facts else found)
    if keyword(db, body.graph.declaration) == "const":
        return result

    def in_si(leaf: Type) -> Type:
        if isinstance(leaf, Quantity):
            # A Celsius degree is a kelvin that is known to be a difference.
            unit = built_in_unit("delta_degC") if is_step(leaf.unit) else coherent(leaf.unit)
            form = (
                leaf.form if leaf.unit.factor == 1 else Form.of(leaf.form.algebra, leaf.form.blades)
            )
            return replace(leaf, unit=unit, form=form, bounds=None)
        return replace(leaf, bounds=None) if isinstance(leaf, Int) else leaf

    return map_leaves(result, in_si)


def _caused_by_arguments(findings: Findings, alone: Findings) -> Findings:
    """Errors first. A warning is passed on only if it says that a check reached no verdict."""
    known = {(each.code, each.place) for each in alone.diagnostics}
    fresh = [each for each in findings.diagnostics if (each.code, each.place) not in known]
    errors = [each for each in fresh if each.severity is Severity.ERROR]
    undecided = [each for each in fresh if each.code is Code.UNDECIDED]
    return Findings((*errors, *undecided), findings.proofs)
