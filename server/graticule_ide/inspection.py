"""What is known of a declaration: as data for `inspect`, and as lines for people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graticule_analysis.checks.declarations import findings, module_findings
from graticule_analysis.code import function_code
from graticule_analysis.evaluation import constant_value
from graticule_analysis.ir.cost import cost, cost_report, cost_varies
from graticule_analysis.spiking.flatten import spiking_network
from graticule_analysis.spiking.neurons import neuron_model
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.parts import spread
from graticule_ide import builds, chips, details, formats, meshes, systems
from graticule_ide.pages.page import Page
from graticule_ide.signatures import Reader, result_type, signature
from graticule_ide.spiking import networks, neurons
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Constant, Header
from graticule_language.imports import used_modules
from graticule_language.meshes import Mesh
from graticule_language.modules import keyword, parsed
from graticule_language.places import Declaration
from graticule_language.query import Database
from graticule_language.types import Bool, Int, Quantity, Struct, Tuple, Type, is_known
from graticule_language.units.built_in import base_name

Data = dict[str, object]

_SPIKING = {"neuron": neuron_model, "network": spiking_network}


@dataclass(frozen=True, slots=True)
class Inspection:
    data: Data
    signature: str
    lines: tuple[str, ...]
    documentation: str

    @property
    def page(self) -> Page:
        return Page(self.signature, self.lines, self.documentation)


def inspect(
    db: Database, declaration: Declaration, targets: Sequence[Chip | None] = ()
) -> Inspection | tuple[Diagnostic, ...]:
    """The answer, or the errors that prevent one. `targets` are besides those after `on`."""
    kind = keyword(db, declaration)
    if kind == "system" and network(db, declaration):
        found = describe(Reader(db, declaration.module), declaration, targets)
        witness = systems.witness_input(db, declaration)
        lines = (*found.lines, *systems.witness_lines(witness))
        return replace(found, data={**found.data, "witness": witness}, lines=lines)
    errors = _errors(findings(db, declaration).diagnostics)
    if not errors and kind in ("fn", "system", "const", "neuron", "network"):
        errors = _errors_in_the_way(db, declaration)
    return errors or describe(Reader(db, declaration.module), declaration, targets)


def describe(
    reader: Reader, declaration: Declaration, targets: Sequence[Chip | None] = ()
) -> Inspection:
    """As much as can be said, even of a declaration with errors."""
    db = reader.db
    found = definition(db, declaration)
    data: Data = {}
    lines: list[str] = []
    match keyword(db, declaration), found:
        case "fn", Header():
            data, lines = _function(reader, declaration, result_type(db, declaration, found))
        case "const", Header():
            data, lines = _constant(reader, declaration, result_type(db, declaration, found))
        case "system", _:
            data, lines = systems.describe_system(db, declaration)
        case "neuron", _:
            data, lines = neurons.describe(reader, declaration)
        case "network", _ if flat := networks.flattened(db, declaration):
            data, lines = networks.describe(db, flat)
            fits = builds.describe_fit(db, declaration, [x.declaration for x in targets if x])
            data, lines = {**data, **fits[0]}, [*lines, *fits[1]]
        case _, Chip():
            data, lines = chips.describe(db, found)
        case _, Mesh():
            data, lines = meshes.describe(reader, found)
        case "type", Quantity():
            data, lines = {"type": _type_data(found)}, list(details.of_type(reader, found))
    if whole := spread(db, declaration):
        from graticule_ide import crossings

        added, more = crossings.describe(reader, whole)
        data, lines = {**data, **added}, [*lines, *more]
    if keyword(db, declaration) in ("fn", "system") and (
        targets or whole or elaborate(db, declaration).chips
    ):
        numbers = formats.describe(reader, declaration, targets)
        for added, more in (numbers, builds.describe(db, declaration)):
            data, lines = {**data, **added}, [*lines, *more]
    written = signature(reader, declaration)
    documentation = parsed(db, declaration).documentation
    shown = neurons.with_body(reader, declaration, written)
    return Inspection({"signature": written, **data}, shown, tuple(lines), documentation)


def _function(reader: Reader, function: Declaration, result: Type) -> tuple[Data, list[str]]:
    lines = list(details.of_type(reader, result))
    code = function_code(reader.db, function)
    if isinstance(code, Diagnostic):
        return {"result": _type_data(result), "cost": None}, lines
    caveat = ", counting once each loop whose length depends on the data" * cost_varies(code)
    lines.append(f"Cost: {details.of_cost(cost(code))}{caveat}")
    return {"result": _type_data(result), **cost_report(code)}, lines


def _constant(reader: Reader, constant: Declaration, type_: Type) -> tuple[Data, list[str]]:
    lines = list(details.of_type(reader, type_))
    value = constant_value(reader.db, constant, frozenset())
    if isinstance(value, Constant):
        lines.insert(0, f"Value: {details.of_value(reader, value.type, value.row)}")
    return {"result": _type_data(type_)}, lines


def _type_data(type_: Type) -> Data | None:
    """The dimension and grades of a number or multivector, or of an array's elements."""
    match inner := details.innermost(type_):
        case Quantity(unit, form):
            dimension = {base_name(base): str(power) for base, power in unit.dimension}
            return {"dimension": dimension, "grades": list(form.grades)}
        case Int() | Bool():
            return {"dimension": {}, "grades": [0]}
        case Tuple(items) | Struct(items=items) if is_known(inner):
            return {"dimension": None, "grades": None, "items": list(map(_type_data, items))}
    return None


def _errors_in_the_way(db: Database, declaration: Declaration) -> tuple[Diagnostic, ...]:
    """Errors elsewhere matter only if they leave this declaration without code."""
    kind = keyword(db, declaration)
    if kind in ("fn", "const"):
        code = function_code(db, declaration)
        if isinstance(code, Diagnostic) and code.code is Code.LIMIT_EXCEEDED:
            return (code,)
        if not (isinstance(code, Diagnostic) and code.code is Code.TYPE_MISMATCH):
            return ()
    elif kind in _SPIKING and _SPIKING[kind](db, declaration) is not None:
        return ()
    return _errors(
        tuple(
            diagnostic
            for path in used_modules(db, declaration.module)
            for _, found in module_findings(db, path)
            for diagnostic in found.diagnostics
        )
    )


def _errors(diagnostics: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
    return tuple(each for each in diagnostics if each.severity is Severity.ERROR)
