"""Declarations written out as source, with what inference adds to them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from graticule_analysis.saturation.instances import inferred_result, saturated
from graticule_analysis.saturation.results import Instance, settled
from graticule_ide.lexical import on_one_line
from graticule_language import display, names
from graticule_language.algebra.clifford import Algebra
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Parameter, Size
from graticule_language.modules import declaration_text, keyword, parsed
from graticule_language.places import Declaration
from graticule_language.prose import indexed
from graticule_language.query import Database
from graticule_language.spiking.vocabulary import SPIKES
from graticule_language.syntax import tree
from graticule_language.types import NOTHING, UNKNOWN, Port, Quantity, Struct, Type, is_known
from graticule_language.units.built_in import in_base_units
from graticule_language.units.unit import Atom, Unit


@dataclass(frozen=True, slots=True)
class Reader:
    """Spells and reads names as the module at `path` would."""

    db: Database
    path: str

    def name(self, declaration: Declaration) -> str:
        return names.spelling(self.db, self.path, declaration)

    def meaning(self, parts: Iterable[str]) -> names.Meaning | None:
        return names.resolve_path(self.db, self.path, names.Namespace.ITEMS, tuple(parts))

    def type(self, type_: Type) -> str:
        return display.show_type(type_, self.name)

    def unit(self, unit: Unit) -> str:
        return display.show_unit(unit, self.name)

    def in_si(self, unit: Unit) -> str:
        size = f"{float(unit.factor):.15g}" if 1e-300 < unit.factor < 1e300 else "…"
        return f"{size}[{self.unit(in_base_units(unit.dimension))}]" if unit.dimension else size

    def binding(self, name: str, type_: Type) -> str:
        if isinstance(type_, Port):
            introducer = type_.direction.value if type_.direction else "chan"
            name = indexed(f"{introducer} {name}", type_.shape)
        return name if type_ == UNKNOWN else f"{name}: {self.type(type_)}"


def parameter_types(
    db: Database, declaration: Declaration, header: Header
) -> Iterator[tuple[Parameter, Type]]:
    """An untyped parameter is shown as a real, unless the function makes no sense for one."""
    for position, each in enumerate(header.parameters):
        if each.type is not None:
            yield each, each.type
            continue
        body = saturated(db, Instance(declaration))
        vertex = body.graph.body.parameters[position]
        yield each, UNKNOWN if body.needs_types else body.type_of(vertex)


def result_type(db: Database, declaration: Declaration, header: Header) -> Type:
    if header.result is not None:
        return header.result
    body = saturated(db, Instance(declaration))
    return UNKNOWN if body.needs_types else settled(inferred_result(db, body), body.reals)


def heading(db: Database, routine: Declaration, header: Header) -> str:
    """What comes before the parameters."""
    generics = ", ".join(
        f"{each}: int" if isinstance(stand_in, Size) else each for each, stand_in in header.generics
    )
    return f"{keyword(db, routine)} {routine.name}{generics and f'<{generics}>'}"


def parameter(reader: Reader, routine: Declaration, name: str, type_: Type) -> str:
    """As its declaration would write it, with any default."""
    kind = keyword(reader.db, routine)
    if kind == "network" and isinstance(type_, Port):
        return f"in {name}{''.join(f'[{size}]' for size in type_.shape)}: {SPIKES}"
    item = parsed(reader.db, routine).item if kind == "neuron" else None
    for each in item.parameters if isinstance(item, tree.Spiking) else ():
        if each.name.text == name and each.default:
            default = each.default.span.of(declaration_text(reader.db, routine))
            return f"{reader.binding(name, type_)} = {on_one_line(default)}"
    return reader.binding(name, type_)


def signature(reader: Reader, declaration: Declaration) -> str:
    db, name = reader.db, declaration.name
    kind = keyword(db, declaration)
    match found := definition(db, declaration):
        case Header() if kind == "test":
            return f"test {name}"
        case Header() if kind == "const":
            return f"const {reader.binding(name, result_type(db, declaration, found))}"
        case Header():
            pairs = parameter_types(db, declaration, found)
            parameters = ", ".join(
                parameter(reader, declaration, x.name, type_) for x, type_ in pairs
            )
            result = result_type(db, declaration, found)
            arrow = f" -> {reader.type(result)}" if is_known(result) and result != NOTHING else ""
            return f"{heading(db, declaration, found)}({parameters}){arrow}"
        case Struct() if kind == "struct":
            fields = ", ".join(map(reader.binding, found.names, found.items))
            return f"struct {name} {{ {fields} }}"
        case Algebra():
            return f"algebra {name} = {_algebra(reader, found)}"
        case Atom() if found.dimension != ((f"{name}@{declaration.module}", 1),):
            return f"unit {name} = {reader.in_si(Unit.of(found))}"
    if isinstance(found, Type) and is_known(found):
        return f"type {name} = {reader.type(_unaliased(found))}"
    return f"{kind} {name}"


def _unaliased(type_: Type) -> Type:
    if isinstance(type_, Quantity):
        return replace(type_, form=replace(type_.form, alias=None))
    return type_


def _algebra(reader: Reader, algebra: Algebra) -> str:
    counts = ", ".join(map(str, algebra.signature))
    units = [
        f"{algebra.blade_name(1 << vector)}: [{reader.unit(unit)}]"
        for vector, unit in enumerate(algebra.vector_units)
        if unit.powers or algebra.null_pair >> vector & 1
    ]
    return f"clifford({counts})" + (f" {{ {', '.join(units)} }}" if units else "")
