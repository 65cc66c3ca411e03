"""The names of a network's parts, and the slices of them that its clauses speak of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graticule_language import limits
from graticule_language.diagnostics import Code, Fix
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.hypergraph import Parameter, Rule, Vertex
from graticule_language.places import Span
from graticule_language.prose import counted, listed_names
from graticule_language.spiking.edges import Selection
from graticule_language.syntax import spiking_tree, tree


@dataclass(frozen=True, slots=True)
class Part:
    """Where its size or its states are None, the reason has been reported."""

    noun: str  # with its article
    vertex: Vertex
    size: int | None
    states: tuple[Parameter, ...] | None = ()
    parameters: tuple[Parameter, ...] = ()


@dataclass(frozen=True, slots=True)
class Selected:
    vertex: Vertex
    state: Parameter | None = None


CONNECTION = "a connection"


def source(context: Context, node: spiking_tree.Members, part: Part) -> Selected:
    if part.noun == CONNECTION:
        return _refuse(context, node, f"`{node.name.text}` is a connection, which has no spikes")
    if node.state:
        dot = context.text.rindex(".", 0, node.state.span.start)
        fix = Fix.replacing("Take its spikes", context.place(Span(dot, node.span.end)), "")
        return _refuse(context, node, "a source gives its spikes, and not a state", fix)
    return _slice(context, node, part)


def target(context: Context, node: spiking_tree.Members, part: Part) -> Selected:
    name = node.name.text
    if part.states == ():
        return _refuse(context, node, f"`{name}` is {part.noun}, so no synapse can end on it")
    if part.states and not node.state:
        written = [f"{node.span.of(context.text)}.{each.name}" for each in part.states]
        choices = listed_names(written, "or")
        message = f"a target names the state that a spike adds its weight to: {choices}"
        return _refuse(
            context, node, message, *(context.replacement(node.span, x) for x in written)
        )
    return _slice(context, node, part)


def monitored(context: Context, node: spiking_tree.Members, part: Part) -> Selected:
    name = node.name.text
    if part.noun == CONNECTION and (node.index or node.state):
        message = "a connection is monitored whole, which gives its final weights"
        return _refuse(context, node, message, context.replacement(node.span, name))
    if part.noun == CONNECTION:
        return Selected(context.add(Rule.READ, node.span, part.vertex, detail=name))
    if part.states == () and node.state:
        fix = context.replacement(node.span, name)
        return _refuse(context, node, f"`{name}` is {part.noun}, so it has only spikes", fix)
    return _slice(context, node, part)


def report_unknown_state(
    context: Context,
    owner: str,
    name: tree.Name,
    states: Sequence[str],
    parameters: Iterable[Parameter],
) -> None:
    if any(each.name == name.text for each in parameters):
        message = f"`{name.text}` is a parameter of `{owner}`, not a state, so it never changes"
        hint = "give it among the model's arguments, or declare it with `state` in the neuron"
        context.report(Code.TYPE_MISMATCH, message, name.span, hint)
    else:
        context.report_unknown(
            f"state of `{owner}`", name, states, states if len(states) == 1 else ()
        )


def _refuse(context: Context, node: spiking_tree.Members, message: str, *fixes: Fix) -> Selected:
    context.report(Code.TYPE_MISMATCH, message, node.span, fixes=fixes)
    return Selected(context.lost(node.span))


def _slice(context: Context, node: spiking_tree.Members, part: Part) -> Selected:
    read = context.add(Rule.READ, node.name.span, part.vertex, detail=node.name.text)
    members, state, position = _range(context, node, part.size), None, None
    if node.state and part.states:
        names = [each.name for each in part.states]
        if node.state.text in names:
            position = names.index(node.state.text)
            state = part.states[position]
        else:
            report_unknown_state(context, node.name.text, node.state, names, part.parameters)
    if members is None or (node.state and state is None):
        return Selected(context.lost(node.span, read), state)
    selection = Selection(members, position)
    return Selected(context.add(Rule.SLICE, node.span, read, detail=selection), state)


def _range(context: Context, node: spiking_tree.Members, size: int | None) -> range | None:
    if node.index is None:
        return None if size is None else range(size)
    if isinstance(node.index, tree.Range):
        members = constants.index_range(context, node.index, "the slice", limits.NETWORK_NEURONS)
    else:
        index = constants.integer(context, node.index, "an index")
        members = None if index is None else range(index, index + 1)
    if members is None or size is None:
        return None
    if members.start < 0 or members.stop > size:
        message = (
            f"`{node.index.span.of(context.text)}` is outside `{node.name.text}`, "
            f"which has {counted(size, 'member')}"
        )
        hint = f"they are numbered from 0, so all of them are `0..{size}`"
        context.report(Code.TYPE_MISMATCH, message, node.index.span, hint)
        return None
    return members
