"""What a network's clause calls, and what that takes. This needs no more of it than its syntax."""

from collections.abc import Mapping, Sequence

from graticule_ide import built_ins
from graticule_ide.signatures import Reader
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import NeuronHeader
from graticule_language.hypergraph import Parameter
from graticule_language.places import Declaration
from graticule_language.spiking import vocabulary
from graticule_language.spiking.vocabulary import PATTERNS, POISSON, STDP, VALUE_FORMS, Form, Sort
from graticule_language.syntax import spiking_tree, tree
from graticule_language.types import INT, UNKNOWN, Quantity, Type

Nodes = Sequence[tree.Node]
"""From a declaration down to the node in question."""

ENDS = ("source", "target.state")  # what a pattern takes before its arguments
Caller = spiking_tree.Population | spiking_tree.Connect | spiking_tree.Learning | tree.Call


def model_of(reader: Reader, population: spiking_tree.Population) -> NeuronHeader | None:
    model = reader.meaning([each.text for each in population.model.parts])
    header = definition(reader.db, model) if isinstance(model, Declaration) else None
    return header if isinstance(header, NeuronHeader) else None


def states_of(reader: Reader, network: tree.Node, population: str) -> tuple[Parameter, ...]:
    for clause in network.children():
        if isinstance(clause, spiking_tree.Population) and clause.name.text == population:
            header = model_of(reader, clause)
            return header.states if header else ()
    return ()


def form_of(reader: Reader, nodes: Nodes) -> Form | None:
    """A declaration takes the place of a form of its name."""
    if not isinstance(nodes[0], spiking_tree.Network):
        return None
    match nodes[-1]:
        case spiking_tree.Connect(pattern=name):
            return PATTERNS.get(name.text)
        case spiking_tree.Learning(rule=tree.Name(text=STDP.name)):
            return STDP
        case spiking_tree.Population(model=tree.Path(parts=[tree.Name(text=POISSON.name)])):
            return None if reader.meaning([POISSON.name]) else POISSON
        case tree.Call(callee=tree.Name(text=word)) if word in VALUE_FORMS:
            return None if reader.meaning([word]) else VALUE_FORMS[word]
    return None


def argument_type(argument: vocabulary.Argument, subject: Type) -> Type:
    if argument.sort not in (Sort.ONE, Sort.EACH):
        return INT if argument.sort is Sort.SEED else UNKNOWN
    return subject if argument.unit is None else Quantity(argument.unit)


def argument_label(reader: Reader, argument: vocabulary.Argument, subject: Type = UNKNOWN) -> str:
    type_ = argument_type(argument, subject)
    sort = Sort.ONE if argument.sort is Sort.EACH else argument.sort
    shown = sort.value if type_ == UNKNOWN else reader.type(type_)
    return f"{argument.name}{'?' * argument.is_optional}: {shown}"


def as_function(reader: Reader, form: Form, subject: Type = UNKNOWN) -> built_ins.Function:
    labels = (argument_label(reader, each, subject) for each in form.arguments)
    ends = ENDS if form.name in PATTERNS else ()
    return built_ins.Function(form.name, (*ends, *labels), "", form.meaning)


def subject_of(reader: Reader, nodes: Nodes) -> Type:
    """What a form is for, whose unit its arguments have: a target's state, or another argument."""
    match nodes:
        case [*_, tree.Argument(), tree.Call()]:
            return taken_by(reader, nodes[:-1])[0]
        case [network, spiking_tree.Connect(target=target), *_] if target.state:
            return _types(states_of(reader, network, target.name.text)).get(
                target.state.text, UNKNOWN
            )
    return UNKNOWN


def taken_by(reader: Reader, nodes: Nodes) -> tuple[Type, Sort]:
    """What an argument of a neuron or a form must be. Anything else takes one unknown value."""
    *outer, argument = nodes
    caller, known = outer[-1], dict[str, tuple[Type, Sort]]()
    if not isinstance(argument, tree.Argument) or not isinstance(caller, Caller):
        return UNKNOWN, Sort.ONE
    if form := form_of(reader, outer):
        subject = subject_of(reader, outer)
        known = {each.name: (argument_type(each, subject), each.sort) for each in form.arguments}
    elif isinstance(caller, spiking_tree.Population) and (header := model_of(reader, caller)):
        declared = header.parameters if argument in caller.arguments else header.states
        known = {name: (type_, Sort.EACH) for name, type_ in _types(declared).items()}
    by_position = dict(zip(caller.arguments, known, strict=False))
    name = argument.name.text if argument.name else by_position.get(argument, "")
    return known.get(name, (UNKNOWN, Sort.ONE))


def _types(declared: Sequence[Parameter]) -> Mapping[str, Type]:
    return {each.name: each.type or UNKNOWN for each in declared}
