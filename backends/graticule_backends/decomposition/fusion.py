"""Fuses neighbouring nodes of a system, where each pass of one feeds exactly one of the next."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.systems.network import Channel, Network, Process
from graticule_backends.decomposition.draft import Draft, Edit, NodeClause, clause_at
from graticule_backends.decomposition.frames import Frame, kernel_frame
from graticule_backends.decomposition.partitioning import Net, Problem, Task, partition
from graticule_backends.decomposition.results import Fusion
from graticule_backends.decomposition.room import Demand, Room, demands, greatest
from graticule_backends.naming import Names
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.modules import declaration_text
from graticule_language.places import Place, Span, spliced
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.syntax.scopes import Binder
from graticule_language.types import Direction, Port

_MOST_NAMED = 3  # members in the name of a fused node


@dataclass(eq=False, slots=True)
class Member:
    """A `node` clause whose kernel is some start-up without ports, and then a `loop`."""

    node: NodeClause
    frame: Frame
    loop: tree.Loop
    processes: Sequence[Process]
    demand: Demand
    arguments: dict[str, str]
    events: dict[str, list[Vertex]]  # the sends or receives of each port
    links: list["Link"] = field(default_factory=list)  # that it could do without, as a reader

    @property
    def name(self) -> str:
        return self.node.clause.name.text


class Link(NamedTuple):
    channel: Channel
    writer: Member
    written: str  # the writer's port
    read: str


def fusible_groups(draft: Draft, room: Room, network: Network) -> list[list[Member]]:
    """Each in an order in which writers come before their readers."""
    members = _linked_members(draft.db, room, network)
    if not members:
        return []
    numbers = {member: number for number, member in enumerate(members)}
    nets = [
        Net((numbers[link.writer], number), 2 * len(members) * _traffic(member, link))
        for member, number in numbers.items()
        for link in member.links
    ]
    tasks = [Task(room.hosts(each.demand[0]), frozenset((n,))) for each, n in numbers.items()]
    supplies = [each._replace(parts=len(members)) for each in room.supplies]
    problem = Problem(tasks, [each.demand[1] for each in members], nets, supplies)
    labels = partition(problem, draft.db.checkpoint).labels
    assert labels
    groups: dict[Member, list[Member]] = {}
    while len(groups) < len(members):
        waiting = [each for each in members if each not in groups]
        ready = (x for x in waiting if all(k.writer not in waiting for k in x.links))
        member = next(ready, waiting[0])
        group, *others = [groups.get(link.writer, []) for link in member.links] or [[]]
        can_join = (
            group
            and all(each is group for each in others)
            and labels[numbers[group[0]]] == labels[numbers[member]]
            and sum(map(_is_pinned, (*group, member))) <= 1
        )
        groups[member] = group if can_join else []
        groups[member].append(member)
    return [group for member, group in groups.items() if len(group) > 1 and member is group[0]]


def has_neighbours(db: Database, room: Room, network: Network) -> bool:
    """Whether any two nodes could be fused, as far as can be said without trying."""

    def can_share(one: Member, other: Member) -> bool:
        (needs, memory), (more_needs, more_memory) = one.demand, other.demand
        is_free = not (_is_pinned(one) and _is_pinned(other))
        return is_free and bool(room.classes(needs | more_needs, memory + more_memory))

    members = _linked_members(db, room, network)
    return any(x.links and all(can_share(x, k.writer) for k in x.links) for x in members)


def _linked_members(db: Database, room: Room, network: Network) -> list[Member]:
    members = [each for each in _members(db, network) if room.classes(*each.demand)]
    _link(declaration_text(db, network.place.declaration), network, members)
    return members


def _members(db: Database, network: Network) -> Iterator[Member]:
    by_clause: dict[Place, list[tuple[Process, Demand]]] = defaultdict(list)
    for process, demand in zip(network.processes, demands(db, network), strict=True):
        if process.place.declaration == network.place.declaration:
            by_clause[process.place].append((process, demand))
    for place, replicas in by_clause.items():
        processes, asked = zip(*replicas, strict=True)
        node = clause_at(db, place)
        frame = kernel_frame(db, processes[0].kernel, place.declaration.module, {})
        item, graph = frame.item, frame.body.graph
        assert isinstance(item, tree.Kernel)
        loop = item.body.statements[-1] if item.body.statements and not item.body.result else None
        if not isinstance(loop, tree.Loop) or node.is_named_by(tree.Barrier):
            continue
        events: dict[str, list[Vertex]] = defaultdict(list)
        for vertex, edge in graph.with_rule(Rule.SEND, Rule.RECV):
            events[graph.edges[graph.port_declaration(edge.sources[0])].detail.name].append(vertex)
        if not any(frame.within(Span(0, loop.span.start), Rule.SEND, Rule.RECV)):
            arguments = node.arguments(declaration_text(db, node.declaration), item)
            yield Member(node, frame, loop, processes, greatest(asked), arguments, events)


def _link(text: str, network: Network, members: Sequence[Member]) -> None:
    """A reader is fused only with all its inputs, so that it cannot end before its writers do."""
    sizes = Counter(channel.family for channel in network.channels)
    writers = {
        (member.node.replications(text), argument): (member, port)
        for member in members
        for port, argument in member.arguments.items()
        if _is_once_a_pass(member, port, Rule.SEND)
    }
    for member in members:
        inputs = [x for x in member.processes[0].connections if x.direction is Direction.IN]
        for connection in inputs:
            channel, port = network.channels[connection.channel], connection.port
            found = writers.get((member.node.replications(text), member.arguments.get(port, "")))
            is_private = not channel.broadcast and sizes[channel.family] == len(member.processes)
            if found and is_private and _is_once_a_pass(member, port, Rule.RECV):
                member.links.append(Link(channel, *found, port))
        if len(member.links) < len(inputs):
            member.links.clear()


def _is_once_a_pass(member: Member, port: str, rule: Rule) -> bool:
    """And with every `recv` of the pass before this `send`, or every `send` after this `recv`."""
    graph = member.frame.body.graph
    (_, loop), *_ = reversed(list(graph.with_rule(Rule.LOOP)))
    match member.events.get(port):
        case [event] if event in loop.regions[0].edges and graph.edges[event].rule is rule:
            if graph.edges[graph.edges[event].sources[0]].rule is not Rule.READ:
                return False
            if rule is Rule.RECV:
                return all(event < other for other, _ in graph.with_rule(Rule.SEND))
            return all(other < event for other, _ in graph.with_rule(Rule.RECV))
    return False


def _is_pinned(member: Member) -> bool:
    return member.node.is_named_by(tree.Pin)


def _traffic(reader: Member, link: Link) -> int:
    return bytes_of(link.channel.token) * len(reader.processes)


def fuse(draft: Draft, group: Sequence[Member]) -> tuple[Fusion, list[Edit]]:
    system, item = group[0].node.declaration, group[0].node.system
    text = draft.text_of(system)
    links = [(member, link) for member in group[1:] for link in member.links]
    named = group if len(group) <= _MOST_NAMED else (group[0], group[-1])
    stem = ("_" if named is group else "_to_").join(each.name for each in named)
    kernel = draft.names().fresh(stem)
    name = next((each.name for each in group if _is_pinned(each)), Names([text]).fresh(stem))
    declaration, arguments = _fused_kernel(kernel, group, links)
    replications = group[0].node.replications(text)
    channels = tuple(link.channel.family for _, link in links)
    gone: list[tree.Node] = [each.node.clause for each in group[1:]]
    gone += [x for x in item.clauses if isinstance(x, tree.Chan) and x.name.text in channels]
    edits = [(_with_its_line(text, each.span), "") for each in gone]
    edits += _regrouped(text, item, [each.name for each in group], name)
    edits.append((group[0].node.clause.span, f"node {name}{replications} = {kernel}({arguments});"))
    traffic = sum(_traffic(*each) for each in links)
    fusion = Fusion(tuple(each.name for each in group), name, kernel, channels, traffic)
    return fusion, [draft.rewritten(system, edits), draft.after(system, declaration)]


def _regrouped(
    text: str, system: tree.System, old: Sequence[str], new: str
) -> Iterator[tuple[Span, str]]:
    """The fused node is in every group that one of its members was in. One node is no group."""
    for clause in system.clauses:
        if isinstance(clause, tree.Colocate) and any(x.name.text in old for x in clause.members):
            members = dict.fromkeys(
                spliced(text, [(each.name.span, new)] * (each.name.text in old), each.span)
                for each in clause.members
            )
            nodes = (each for each in system.clauses if isinstance(each, tree.Instance))
            replicated = (each.replications for each in nodes if each.name.text in old)
            if list(members) == [new] and not any(replicated):
                yield _with_its_line(text, clause.span), ""
            else:
                yield clause.members[0].span.through(clause.members[-1].span), ", ".join(members)


def _with_its_line(text: str, span: Span) -> Span:
    rest = re.match(r"[ \t]*\r?\n", text[span.end :])
    is_alone = rest and not text[text.rfind("\n", 0, span.start) + 1 : span.start].strip()
    return Span(span.start, span.end + rest.end()) if rest and is_alone else span


def _fused_kernel(
    name: str, group: Sequence[Member], links: Sequence[tuple[Member, Link]]
) -> tuple[str, str]:
    """Its declaration, and the arguments of its node."""
    names = Names(name for member in group for name in member.frame.free_names)
    values = {link.channel.family: names.fresh(link.channel.family) for _, link in links}
    parameters, arguments, start_ups, passes = [], [], [], []
    for member in group:
        frame, item = member.frame, member.frame.item
        inner = {link.read: link for reader, link in links if reader is member}
        inner |= {link.written: link for _, link in links if link.writer is member}
        edits = [*frame.respellings(item.span), *_renamings(member, names, inner)]
        for port, link in inner.items():
            edits += _unchannelled(member, port, link, values[link.channel.family], names)

        def written(
            span: Span, text: str = frame.text, edits: list[tuple[Span, str]] = edits
        ) -> str:
            inside = (each for each in edits if span.start <= each[0].start < span.end)
            return spliced(text, inside, span).strip()

        for each in item.parameters:
            if each.name.text not in inner:
                parameters.append(written(each.span))
                arguments.append(member.arguments[each.name.text])
        body = member.loop.body.span
        start_ups.append(written(Span(item.body.span.start + 1, member.loop.span.start)))
        result = member.loop.body.result
        if result and not isinstance(result, tree.If):
            edits.append((Span(result.span.end, result.span.end), ";"))
        passes.append(written(Span(body.start + 1, body.end - 1)))
    lines = "\n".join((*filter(None, start_ups), "loop {", *passes, "}"))
    return f"kernel {name}({', '.join(parameters)}) {{\n{lines}\n}}", ", ".join(arguments)


def _renamings(member: Member, names: Names, inner: dict[str, Link]) -> Iterator[tuple[Span, str]]:
    """A local name that an earlier member has is given this one's name as a prefix."""
    frame, chosen = member.frame, dict[str, str]()
    kinds = (Binder.PARAMETER, Binder.PORT, Binder.LET, Binder.VARIABLE, Binder.COUNTER)
    declared = [(bound.name.span, bound) for bound in frame.declared]
    for span, bound in (*declared, *(use[:2] for use in frame.uses(frame.item.span))):
        old = bound.name.text
        if bound.binder in kinds and not (bound.binder is Binder.PORT and old in inner):
            if old not in chosen:
                chosen[old] = names.fresh(f"{member.name}_{old}" if old in names else old)
            yield span, chosen[old]


def _unchannelled(
    member: Member, port: str, link: Link, value: str, names: Names
) -> Iterator[tuple[Span, str]]:
    """The value goes through the same types as before, so it is converted as it was."""
    frame, graph = member.frame, member.frame.body.graph
    edge = graph.edges[member.events[port][0]]
    declared, token = frame.type_at(edge.sources[0]), frame.concrete(link.channel.token)
    assert isinstance(declared, Port)
    own, carried = frame.spelled(declared.token), frame.spelled(token)
    between = value if own == carried else names.fresh(f"{member.name}_{port}")
    if edge.rule is Rule.RECV:
        yield edge.span, between
        if between != value:
            start = member.loop.body.span.start + 1
            yield Span(start, start), f"let {between}: {own} = {value};\n"
        return
    call = next(x for x in member.loop.walk() if isinstance(x, tree.Call) and x.span == edge.span)
    sent = call.arguments[1].value.span
    yield Span(edge.span.start, sent.start), f"let {between}: {own} = "
    converted = f"; let {value}: {carried} = {between}" if between != value else ""
    yield Span(sent.end, edge.span.end), converted
