"""The names that only a neuron or a network asks for: parts, states, models and forms."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graticule_ide import built_ins
from graticule_ide.completion import values
from graticule_ide.completion.declared import declarations
from graticule_ide.completion.items import Item, Kind, Rank, call_snippet
from graticule_ide.completion.site import Role, Site
from graticule_ide.lexical import on_one_line
from graticule_ide.spiking import forms
from graticule_language.documentation import comment_above
from graticule_language.hypergraph import Parameter
from graticule_language.spiking.vocabulary import (
    FILE,
    PATTERNS,
    POISSON,
    SPIKES,
    STDP,
    VALUE_FORMS,
    Form,
    Sort,
)
from graticule_language.syntax import spiking_tree, tree
from graticule_language.syntax.scopes import Use
from graticule_language.types import UNKNOWN

_VALUE_FORMS = {Sort.EACH: tuple(VALUE_FORMS.values()), Sort.PAIRS: (FILE,)}


def in_network(site: Site) -> Iterable[Item] | None:
    """None where a name has no special meaning, or outside a network."""
    if not site.is_within(spiking_tree.Network):
        return None
    match site.scope.role:
        case Use.NODE:
            return _parts(site)
        case Role.WORD:
            return _words(site)
        case Use.VALUE if not site.scope.qualifier:
            _, sort = forms.taken_by(site.reader, site.ancestors[:-1])
            return (*values.values(site), *_unless_declared(site, _VALUE_FORMS.get(sort, ())))
    return None


def models(site: Site) -> Iterator[Item]:
    yield from declarations(site, ("neuron",), called=True)
    if not site.scope.qualifier:
        yield from _unless_declared(site, [POISSON])


def states(site: Site) -> Iterator[Item]:
    """After a population's dot or its `with`, or at the start of an equation."""
    item = site.finished.item
    match site.ancestors[-3:-1]:
        case [_, spiking_tree.Members(name=population)]:
            yield from (
                _state(site, x) for x in forms.states_of(site.reader, item, population.text)
            )
        case [spiking_tree.Population(name=population, initial=initial), _]:
            given = {each.name.text for each in initial if each.name}
            for state in forms.states_of(site.reader, item, population.text):
                if state.name not in given:
                    text = state.name if site.is_followed_by("=") else f"{state.name} = "
                    yield replace(_state(site, state), text=text)
        case [spiking_tree.Neuron(lines=lines), _]:
            done = {each.state.text for each in lines if isinstance(each, spiking_tree.Equation)}
            for line in lines:
                if isinstance(line, spiking_tree.State) and line.name.text not in done:
                    name, detail = line.name.text, line.type.span.of(site.cursor.text)
                    snippet = None if site.is_followed_by("'") else f"{name}' = $0;"
                    yield Item(name, Kind.FIELD, Rank.LOCAL, detail, snippet=snippet)


def _state(site: Site, state: Parameter) -> Item:
    detail, documentation = (
        site.reader.type(state.type or UNKNOWN),
        comment_above(site.db, state.place),
    )
    return Item(state.name, Kind.FIELD, Rank.LOCAL, detail, documentation)


def _parts(site: Site) -> Iterator[Item]:
    """A target has states, a source has spikes, and a monitor takes anything."""
    network, clause, members = site.ancestors[:3]
    is_target = isinstance(clause, spiking_tree.Connect) and members is clause.target
    for part in network.children():
        match part:
            case spiking_tree.Population() if is_target:
                if header := forms.model_of(site.reader, part):
                    choices = ",".join(each.name for each in header.states)
                    is_whole = choices and not any(map(site.is_followed_by, ".["))
                    snippet = f"{part.name.text}.${{1|{choices}|}}" if is_whole else None
                    yield replace(_part(site, part.name, part.model), snippet=snippet)
            case _ if is_target or part is clause:
                continue
            case tree.Parameter():
                yield Item(part.name.text, Kind.PORT, Rank.LOCAL, part.span.of(site.cursor.text))
            case spiking_tree.Population():
                yield _part(site, part.name, part.model)
            case spiking_tree.Coincidence():
                yield _part(site, part.name, part.window)
            case spiking_tree.Connect() if isinstance(clause, spiking_tree.Monitor):
                yield _part(site, part.name, part.pattern)


def _part(site: Site, name: tree.Name, last: tree.Node) -> Item:
    detail = on_one_line(name.span.through(last.span).of(site.cursor.text))
    return Item(name.text, Kind.NODE, Rank.LOCAL, detail)


def _words(site: Site) -> Iterable[Item]:
    match site.ancestors[-2]:
        case spiking_tree.Connect():
            return (_call(site, each) for each in PATTERNS.values())
        case spiking_tree.Learning():
            return [_call(site, STDP)]
        case tree.Argument():
            return values.argument_names(site)
    return [Item.of(built_ins.PORT_TYPES[SPIKES], Kind.TYPE, Rank.LOCAL)]


def _unless_declared(site: Site, offered: Iterable[Form]) -> Iterator[Item]:
    free = (each for each in offered if site.reader.meaning((each.name,)) is None)
    return (replace(_call(site, each), rank=Rank.OWN) for each in free)


def _call(site: Site, form: Form) -> Item:
    required = [each.name for each in form.arguments if not each.is_optional]
    if form.name in VALUE_FORMS:
        snippet = call_snippet(form.name, required)
    else:
        snippet = call_snippet(form.name, forms.ENDS * (form.name in PATTERNS), required)
    signature = forms.as_function(site.reader, form).signature
    item = Item(form.name, Kind.FUNCTION, Rank.LOCAL, signature, form.meaning)
    return item if site.is_followed_by("(") else replace(item, snippet=snippet)
