"""Hovers for states, and for the parts and words of a network."""

from dataclasses import replace

from graticule_ide import builds, built_ins, details
from graticule_ide.lexical import on_one_line
from graticule_ide.pages.page import Page
from graticule_ide.signatures import Reader, signature
from graticule_ide.spiking import forms, networks, neurons
from graticule_ide.structure.enclosing import nodes_around
from graticule_ide.symbols.model import PART_KINDS, Kind, Occurrence, Symbol
from graticule_ide.symbols.occurrences import defining_place
from graticule_language.modules import declaration_text, keyword, parsed
from graticule_language.places import Declaration, Place
from graticule_language.spiking.vocabulary import Sort
from graticule_language.syntax import spiking_tree, tree
from graticule_language.types import UNKNOWN

_FOR_EACH = "One value, an array with one for each, `uniform`, `normal` or `file`"


def spiking_page(reader: Reader, declaration: Declaration, occurrence: Occurrence) -> Page | None:
    """None for any name that a function could also have."""
    symbol = occurrence.symbol
    if symbol.kind is Kind.STATE and symbol.owner:
        return _state(reader, symbol.owner, symbol.name)
    if keyword(reader.db, declaration) != "network":
        return None
    if symbol.kind in (Kind.PORT, *PART_KINDS) and symbol.owner == declaration:
        return _part(reader, symbol)
    if symbol.kind is Kind.SETTING:
        return _built_in(built_ins.NETWORK_SETTINGS.get(symbol.name))
    if symbol.owner is None and symbol.is_resolved:
        return _word(reader, Place(declaration, occurrence.span), symbol.name)
    return None


def _state(reader: Reader, neuron: Declaration, name: str) -> Page | None:
    state = neurons.state_named(reader, neuron, name)
    if state is None:
        return None
    lines = (
        f"State of `{reader.name(neuron)}`",
        *details.of_type(reader, state.type or UNKNOWN),
        *neurons.state_lines(reader, neuron, name),
    )
    return Page(neurons.state_source(reader, neuron, name), lines)


def _part(reader: Reader, symbol: Symbol) -> Page | None:
    """Its heading needs only its own clause, and its figures a network without errors."""
    db, place = reader.db, defining_place(reader.db, symbol)
    nodes = nodes_around(db, *place) if place else []
    if place is None or len(nodes) < 2:
        return None
    clause, text = nodes[1], declaration_text(db, place.declaration)
    page = Page(on_one_line(clause.span.of(text)).removesuffix(";"))
    if isinstance(clause, spiking_tree.Connect):
        page = Page(on_one_line(clause.span.of(text[: clause.target.span.end])) + ", …)")
    if isinstance(clause, spiking_tree.Population):
        page = Page(on_one_line(clause.span.of(text[: clause.model.span.end])) + "(…)")
        model = reader.meaning([each.text for each in clause.model.parts])
        if isinstance(model, Declaration):
            heading = f"{page.heading}\n{signature(reader, model)}"
            page = Page(heading, (), parsed(db, model).documentation)
    if (network := networks.flattened(db, place.declaration)) is None:
        return page
    built = builds.part_lines(db, place.declaration, symbol.name)
    return replace(page, lines=(*networks.part_lines(db, network, symbol.name), *built))


def _word(reader: Reader, place: Place, name: str) -> Page | None:
    """The name of a form or of one of its arguments, or the type of a port."""
    nodes = nodes_around(reader.db, *place)[:-1]
    if nodes and isinstance(nodes[-1], tree.Path):
        nodes.pop()
    match nodes:
        case [_, tree.Parameter(), tree.NamedType()]:
            return _built_in(built_ins.PORT_TYPES.get(name))
        case [*outer, tree.Argument(name=tree.Name(span=span))] if span == place.span:
            form = forms.form_of(reader, outer)
            for each in form.arguments if form else ():
                if each.name == name:
                    label = forms.argument_label(reader, each, forms.subject_of(reader, outer))
                    return Page(label, (_FOR_EACH,) * (each.sort is Sort.EACH), each.meaning)
    form = forms.form_of(reader, nodes) if nodes else None
    if form is None:
        return None
    page = _built_in(forms.as_function(reader, form, forms.subject_of(reader, nodes)))
    match nodes:
        case [_, spiking_tree.Connect(name=own), spiking_tree.Learning()] if page and (
            network := networks.flattened(reader.db, place.declaration)
        ):
            (connection,) = (each for each in network.connections if each.name == own.text)
            return replace(page, lines=(*networks.learning_lines(reader.db, network, connection),))
    return page


def _built_in(known: built_ins.BuiltIn | built_ins.Function | None) -> Page | None:
    return Page(known.signature, (), known.documentation) if known else None
