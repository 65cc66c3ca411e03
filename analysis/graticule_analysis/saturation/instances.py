"""The queries of saturation: a declaration's types, and the signature that its users see."""

from dataclasses import replace

from graticule_analysis.checks.findings import Findings
from graticule_analysis.saturation import analysis
from graticule_analysis.saturation.results import Instance, Saturated, Signature, bare_numbers
from graticule_language.diagnostics import Code, Severity, has_errors
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Header
from graticule_language.modules import keyword
from graticule_language.query import Database, query
from graticule_language.types import UNKNOWN, Int, Quantity, Type, map_leaves
from graticule_language.units.naming import coherent


@query
def saturated(db: Database, instance: Instance) -> Saturated:
    return analysis.analyse(db, elaborate(db, instance.declaration).graph, instance.arguments)


@query
def signature(db: Database, instance: Instance) -> Signature | None:
    """None if nothing can be said: its users then stay silent."""
    header = definition(db, instance.declaration)
    if not isinstance(header, Header):
        return None
    if header.result is not None and all(each.type is not None for each in header.parameters):
        return Signature(header.parameters, header.result)
    alone = saturated(db, Instance(instance.declaration))
    if not elaborate(db, instance.declaration).is_whole or has_errors(alone.findings.diagnostics):
        parameters = (replace(each, type=each.type or UNKNOWN) for each in header.parameters)
        return Signature(tuple(parameters), header.result or UNKNOWN)
    body = saturated(db, instance)
    types = [body.solved(body.raw_types[vertex]) for vertex in body.graph.body.parameters]
    result = header.result or inferred_result(db, body, with_facts=True)
    own = _caused_by_arguments(body.findings, alone.findings) if instance.arguments else Findings()
    if has_errors(own.diagnostics):
        types = [each.type or UNKNOWN for each in header.parameters]
        result = header.result or UNKNOWN
    parameters = (
        replace(each, type=each.type or type_)
        for each, type_ in zip(header.parameters, types, strict=True)
    )
    return Signature(
        tuple(parameters), result, body.demands.among(bare_numbers(*types, result)), own
    )


def inferred_result(db: Database, body: Saturated, with_facts: bool = False) -> Type:
    """A function's is in coherent SI units. A constant keeps the unit that it is written in."""
    (vertex,) = body.graph.body.results
    found = body.raw_types[vertex]
    result = body.solved(body.with_facts.get(vertex, found) if with_facts else found)
    if keyword(db, body.graph.declaration) == "const":
        return result

    def in_si(leaf: Type) -> Type:
        if isinstance(leaf, Quantity):
            return replace(leaf, unit=coherent(leaf.unit), bounds=None)
        return replace(leaf, bounds=None) if isinstance(leaf, Int) else leaf

    return map_leaves(result, in_si)


def _caused_by_arguments(findings: Findings, alone: Findings) -> Findings:
    """Errors first. A warning is passed on only if it says that a check reached no verdict."""
    known = {(each.code, each.place) for each in alone.diagnostics}
    fresh = [each for each in findings.diagnostics if (each.code, each.place) not in known]
    errors = [each for each in fresh if each.severity is Severity.ERROR]
    undecided = [each for each in fresh if each.code is Code.UNDECIDED]
    return Findings((*errors, *undecided), findings.proofs)
