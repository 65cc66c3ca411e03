"""A network's clauses. A whole family of synapses is one hyperedge, and so is a coincidence."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from graticule_language import limits, names
from graticule_language.diagnostics import Code, Label
from graticule_language.elaborate import constants, declarations, routines
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Header, NeuronHeader
from graticule_language.elaborate.settings import settings_by_name
from graticule_language.elaborate.spiking import arguments, members
from graticule_language.elaborate.spiking.members import Part, Selected
from graticule_language.hypergraph import Expectation, Parameter, Rule, Vertex
from graticule_language.imports import STANDARD_LIBRARY
from graticule_language.modules import keyword
from graticule_language.names import Namespace
from graticule_language.places import Declaration, Span
from graticule_language.prose import listed_names
from graticule_language.spiking import foreign
from graticule_language.spiking.edges import (
    Arguments,
    PopulationFamily,
    Quorum,
    SynapseFamily,
    Wanted,
)
from graticule_language.spiking.vocabulary import PATTERNS, POISSON, SETTINGS, SPIKES, STDP, WINDOW
from graticule_language.syntax import spiking_tree, tree
from graticule_language.types import BOOL, NOTHING, UNKNOWN, Direction, Port

_LIBRARY = str(STANDARD_LIBRARY / "neurons.grat")
_Named = spiking_tree.Population | spiking_tree.Coincidence | spiking_tree.Connect


def header(context: Context, item: spiking_tree.Network) -> Header:
    return Header(tuple(_port(context, each) for each in item.parameters), NOTHING)


def body(context: Context, item: spiking_tree.Network, declared: Header) -> tuple[Vertex, ...]:
    """Gives the vertices of the ports."""
    context.foreign = foreign.IN_NETWORKS
    routines.targets(context, item.targets)
    if item.targets and item.targets.policy:
        message = "a policy places the kernels of a system, and a network has none"
        context.report(Code.TYPE_MISMATCH, message, item.targets.policy.span)
    _settings(context, item)
    return _Clauses(context).elaborate(item, declared)


def _port(context: Context, node: tree.Parameter) -> Parameter:
    name, size = node.name.text, None
    written = node.type and node.type.span.of(context.text)
    if node.direction != "in" or written != SPIKES or node.broadcast or node.shape[1:]:
        hint = {"out": "what a network gives out is listed after `monitor`", None: None, "in": None}
        message = f"a network's port is written `in {name}[size]: {SPIKES}`"
        context.report(Code.TYPE_MISMATCH, message, node.span, hint[node.direction])
    else:
        size = _size(context, node.shape[0]) if node.shape else 1
    type_ = Port(Direction.IN, BOOL, (size,) * len(node.shape)) if size else UNKNOWN
    type_place = context.place((node.type or node.name).span)
    return Parameter(name, type_, context.place(node.name.span), type_place)


def _size(context: Context, node: tree.Expression) -> int | None:
    return constants.count(context, node, "the number of members", 1, limits.NETWORK_NEURONS)


def _settings(context: Context, item: spiking_tree.Network) -> None:
    def unknown(name: tree.Name) -> None:
        likely = ["step"] if name.text == "dt" else []
        context.report_unknown("setting of a network", name, SETTINGS, likely)

    written = (each for each in item.clauses if isinstance(each, tree.Setting))
    settings = settings_by_name(context, written, SETTINGS, unknown)
    given = arguments.of_words(context, SETTINGS, {k: each.value for k, each in settings.items()})
    context.add(Rule.NETWORK, item.name.span, *given.values.values(), detail=given)


class _Clauses:
    """Their order does not matter, so a part is elaborated when it is first named."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.spans: dict[str, Span] = {}
        self.parts: dict[str, Part] = {}
        self.waiting: dict[str, _Named] = {}

    def elaborate(self, item: spiking_tree.Network, declared: Header) -> tuple[Vertex, ...]:
        context, ports = self.context, []
        for port in declared.parameters:
            ports.append(context.add(Rule.PARAMETER, port.place.span, detail=port))
            size = (*port.type.shape, 1)[0] if isinstance(port.type, Port) else None
            if self._is_new(tree.Name(port.place.span, port.name)):
                self.parts[port.name] = Part("an input", ports[-1], size)
        named = [x for x in item.clauses if isinstance(x, _Named) and self._is_new(x.name)]
        self.waiting = {each.name.text: each for each in named}
        for kind in (spiking_tree.Population, spiking_tree.Coincidence, spiking_tree.Connect):
            for clause in named:
                if isinstance(clause, kind):
                    self._part(clause.name)
        for monitor in item.clauses:
            if isinstance(monitor, spiking_tree.Monitor):
                subjects = [self._select(members.monitored, x).vertex for x in monitor.subjects]
                context.add(Rule.MONITOR, monitor.span, *subjects)
        return tuple(ports)

    def _is_new(self, name: tree.Name) -> bool:
        first = self.spans.setdefault(name.text, name.span)
        if first != name.span:
            self.context.report_repeat("a part of this network", name, first)
        return first == name.span

    def _part(self, name: tree.Name) -> Part | None:
        match self.waiting.pop(name.text, None):
            case spiking_tree.Population() as population:
                self.parts[name.text] = _population(self.context, population)
            case spiking_tree.Coincidence() as coincidence:
                self.parts[name.text] = Part("a coincidence", self._coincidence(coincidence), 1)
            case spiking_tree.Connect() as connect:
                self.parts[name.text] = Part(members.CONNECTION, self._connect(connect), None)
            case None if name.text not in self.spans:
                self.context.report_unknown("part of this network", name, self.spans)
            case None if name.text not in self.parts:
                message = f"`{name.text}` cannot be made from itself"
                hint = "a loop needs a population on it"
                self.context.report(Code.TYPE_MISMATCH, message, name.span, hint)
        return self.parts.get(name.text)

    def _select(
        self,
        role: Callable[[Context, spiking_tree.Members, Part], Selected],
        node: spiking_tree.Members,
    ) -> Selected:
        part = self._part(node.name)
        return role(self.context, node, part) if part else Selected(self.context.lost(node.span))

    def _coincidence(self, clause: spiking_tree.Coincidence) -> Vertex:
        context = self.context
        sources = [self._select(members.source, each).vertex for each in clause.sources]
        _require_distinct(context, sources)
        role, most = "the number of spikes", limits.NETWORK_NEURONS
        needed = constants.count(context, clause.needed, role, 1, most)
        given = arguments.of_words(context, {WINDOW.name: WINDOW}, {WINDOW.name: clause.window})
        sources += given.values.values()
        if needed is None:
            return context.lost(clause.name.span, *sources)
        quorum = Quorum(clause.name.text, needed, clause.needed.span)
        return context.add(Rule.COINCIDENCE, clause.name.span, *sources, detail=quorum)

    def _connect(self, clause: spiking_tree.Connect) -> Vertex:
        context = self.context
        source = self._select(members.source, clause.source)
        target = self._select(members.target, clause.target)
        subject = given = None
        if state := target.state:
            role = f"`{clause.target.name.text}.{state.name}`"
            subject = Expectation(state.type or UNKNOWN, role, state.type_place)
        if form := PATTERNS.get(clause.pattern.text):
            given = arguments.of_form(context, form, clause.arguments, clause.pattern.span, subject)
        else:
            kinds = listed_names(PATTERNS, "or")
            context.report_unknown(f"pattern ({kinds})", clause.pattern, PATTERNS)
            arguments.abandon(context, clause.arguments)
        learning = [_learning(context, clause.learning, subject)] if clause.learning else []
        ends = source.vertex, target.vertex
        if given is None:
            return context.lost(clause.name.span, *ends, *learning)
        family = SynapseFamily(clause.name.text, clause.pattern.text, given)
        sources = (*ends, *given.values.values(), *learning)
        return context.add(Rule.CONNECT, clause.name.span, *sources, detail=family)


def _learning(context: Context, node: spiking_tree.Learning, subject: Expectation | None) -> Vertex:
    if node.rule.text != STDP.name:
        context.report_unknown("learning rule", node.rule, (), [STDP.name])
        arguments.abandon(context, node.arguments)
    elif given := arguments.of_form(context, STDP, node.arguments, node.rule.span, subject):
        return context.add(Rule.LEARNING, node.span, *given.values.values(), detail=given)
    return context.lost(node.span)


def _require_distinct(context: Context, sources: Sequence[Vertex]) -> None:
    slices = [context.edges[each] for each in sources if context.rule(each) is Rule.SLICE]
    keyed = [((context.edges[x.sources[0]].detail, x.detail.members.start), x) for x in slices]
    for (first, one), (second, other) in pairwise(sorted(keyed, key=lambda each: each[0])):
        if first[0] == second[0] and second[1] < one.detail.members.stop:
            earlier, later = sorted((one.span, other.span))
            message = f"`{second[0]}[{second[1]}]` is listed twice, but a source counts only once"
            label = Label(context.place(earlier), "it is also among these")
            context.report(Code.TYPE_MISMATCH, message, later, labels=[label])


def _population(context: Context, clause: spiking_tree.Population) -> Part:
    size, span = _size(context, clause.size), clause.name.span
    meaning, written = context.resolve(clause.model.parts), clause.model.span.of(context.text)
    noun, model, given, initial = "a population", None, None, Arguments()
    states: tuple[Parameter, ...] | None = None
    parameters: tuple[Parameter, ...] = ()
    if meaning is None and written == POISSON.name:
        noun, states = "a Poisson source", ()
        given = arguments.of_form(context, POISSON, clause.arguments, clause.model.span)
        if clause.initial:
            context.report(Code.TYPE_MISMATCH, f"{noun} has no state", clause.initial[0].span)
    elif isinstance(meaning, Declaration) and keyword(context.db, meaning) == "neuron":
        model, declared = meaning, declarations.definition(context.db, meaning)
        if isinstance(declared, NeuronHeader):
            states, parameters = declared.states or None, declared.parameters
            given = _parameters(context, clause, meaning.name, declared)
            initial = _initial(context, clause, meaning.name, declared)
    elif isinstance(meaning, Declaration):
        message = f"a population is made of a `neuron`, which `{meaning.name}` is not"
        context.report(Code.TYPE_MISMATCH, message, clause.model.span)
    elif meaning is None and names.declared(context.db, _LIBRARY, Namespace.ITEMS, written):
        message = f"there is no neuron called `{written}`"
        hint = "the standard library has one: write `use std.neurons;` at the top of the file"
        context.report(Code.UNKNOWN_NAME, message, clause.model.span, hint)
    elif meaning is None or meaning.path:
        context.report_unknown_item("neuron", clause.model.parts, [POISSON.name])
    if states is None:
        arguments.abandon(context, (*clause.arguments, *clause.initial))
    if given is None or size is None:
        return Part(noun, context.lost(span), size, states, parameters)
    family = PopulationFamily(clause.name.text, size, model, given, initial)
    sources = (*given.values.values(), *initial.values.values())
    vertex = context.add(Rule.POPULATION, span, *sources, detail=family)
    return Part(noun, vertex, size, states, parameters)


def _parameters(
    context: Context, clause: spiking_tree.Population, model: str, declared: NeuronHeader
) -> Arguments | None:
    known = {each.name: each for each in declared.parameters}
    given = arguments.by_name(
        context, model, list(known), declared.defaults, clause.arguments, clause.model.span
    )
    if given is None:
        return None
    return Arguments(
        {name: _each(context, node, known[name], model) for name, node in given.items()}
    )


def _initial(
    context: Context, clause: spiking_tree.Population, model: str, declared: NeuronHeader
) -> Arguments:
    known, values = {each.name: each for each in declared.states}, {}
    for each in clause.initial:
        assert each.name is not None
        if each.name.text not in known:
            members.report_unknown_state(
                context, model, each.name, list(known), declared.parameters
            )
        elif each.name.text in values:
            context.report(Code.TYPE_MISMATCH, f"`{each.name.text}` is given twice", each.span)
        else:
            values[each.name.text] = _each(context, each.value, known[each.name.text], model)
    return Arguments(values)


def _each(context: Context, node: tree.Expression, declared: Parameter, model: str) -> Vertex:
    role = f"`{declared.name}` of `{model}`"
    expectation = Expectation(declared.type or UNKNOWN, role, declared.type_place)
    return arguments.value(context, node, Wanted(expectation, takes_arrays=True))
