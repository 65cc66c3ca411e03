"""Replaces a kernel by a system of smaller ones, under the same name and with the same ports."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.systems.network import Network, Process
from graticule_backends.decomposition.draft import Draft, Edit, NodeClause, clause_at
from graticule_backends.decomposition.frames import kernel_frame, kernel_units
from graticule_backends.decomposition.operations import operation_needs
from graticule_backends.decomposition.planning import plan
from graticule_backends.decomposition.reading import Approach, PortUse, Reader
from graticule_backends.decomposition.results import MadeChannel
from graticule_backends.decomposition.room import Room
from graticule_backends.decomposition.writing import Writer, lost_comments
from graticule_backends.naming import Names
from graticule_language.hypergraph import Size
from graticule_language.places import Declaration, Span
from graticule_language.syntax import tree
from graticule_language.types import Direction


class Use(NamedTuple):
    network: Network
    process: Process


class Splitter:
    """For one instance of a kernel. A generic one stays as it is, and its nodes get the split."""

    def __init__(self, draft: Draft, room: Room, uses: Sequence[Use], approach: Approach) -> None:
        db, kernel = draft.db, uses[0].process.kernel
        self._draft, self._uses, self._declaration = draft, uses, kernel.declaration
        kernels = dict.fromkeys(use.process.kernel for use in uses)
        needs, ports = operation_needs(db, kernels, approach.is_cautious), _port_uses(uses)
        self.plan = plan(
            lambda how: Reader(kernel_frame(db, kernel, draft.file, needs), room, how, ports),
            approach,
        )
        self._writer, self._frame = Writer(self.plan), self.plan.reader.root
        self._is_generic = bool(kernel.generics or kernel_units(db, kernel))
        names, self.name = draft.names(), kernel.declaration.name
        if self._is_generic:
            sizes = [str(each.value) for each in kernel.generics if isinstance(each, Size)]
            self.name = names.fresh("_".join((self.name, *(sizes or ["split"]))))
        labels = Names(())
        self._labels = [labels.fresh(part.label) for part in self._writer.parts]
        self.kernels = [names.fresh(f"{self.name}_{label}") for label in self._labels]
        self._parameters = {x.name.text: self._spelled(x.span) for x in self._frame.item.parameters}

    @property
    def channels(self) -> tuple[MadeChannel, ...]:
        kernel = self.kernels.__getitem__
        return tuple(
            MadeChannel(x.name, x.type, kernel(x.writer), (*map(kernel, x.readers),), x.traffic)
            for x in self._writer.crossings
        )

    def edits(self) -> Iterator[Edit]:
        draft, item = self._draft, self._frame.item
        own = {name: name for name in self._parameters}
        listed = item.parameters[0].span.through(item.parameters[-1].span) if own else Span(0, 0)
        clauses = self._clauses(own, Names(self._parameters.values()), self._labels)
        text = "\n\n".join(
            (
                f"system {self.name}({self._spelled(listed)}) {{\n{clauses}\n}}",
                *map(self._kernel, range(len(self.kernels))),
            )
        )
        documentation = self._frame.text[: item.span.start]
        lost = lost_comments(item.span.of(self._frame.text), text)
        text = documentation + text.replace(f"{{\n{clauses}", "\n".join(("{", *lost, clauses)), 1)
        if self._is_generic:
            yield draft.after(self._declaration, text)
        else:
            yield draft.whole(self._declaration), draft.formatted(text)
        by_system: dict[Declaration, list[tuple[Span, str]]] = defaultdict(list)
        for place in dict.fromkeys(use.process.place for use in self._uses):
            node = clause_at(draft.db, place)
            if place.declaration.module == draft.file and (new := self._node(node)):
                by_system[place.declaration].append((node.clause.span, new))
        yield from (draft.rewritten(system, edits) for system, edits in by_system.items())

    def _kernel(self, number: int) -> str:
        part = self._writer.parts[number]
        declared = [self._parameters[name] for name in part.parameters]
        for each in self._writer.crossings:
            declared += [f"in {each.ports[1]}: {each.type}"] * (number in each.readers)
            declared += [f"out {each.ports[0]}: {each.type}"] * (number == each.writer)
        return f"kernel {self.kernels[number]}({', '.join(declared)}) {{\n{part.body}\n}}"

    def _clauses(
        self,
        arguments: Mapping[str, str],
        names: Names,
        nodes: Sequence[str],
        shape: str = "",
        element: str = "",
    ) -> str:
        crossings = {names.fresh(each.name): each for each in self._writer.crossings}
        lines = [
            f"chan {name}{shape}: {each.type}{' broadcast' * (len(each.readers) > 1)};"
            for name, each in crossings.items()
        ]
        for number, part in enumerate(self._writer.parts):
            given = [arguments[name] for name in part.parameters]
            given += [n + element for n, x in crossings.items() if number in (x.writer, *x.readers)]
            lines.append(f"node {nodes[number]} = {self.kernels[number]}({', '.join(given)});")
        return "\n".join(lines)

    def _node(self, node: NodeClause) -> str | None:
        """A pin or a group would take in every part of a system, so there the parts are nodes."""
        text, item, name = self._draft.text_of(node.declaration), self._frame.item, node.clause.name
        assert isinstance(item, tree.Kernel)
        arguments, replications = node.arguments(text, item), node.replications(text)
        if not node.is_named_by(tree.Pin, tree.Colocate):
            given = ", ".join(arguments[each] for each in self._parameters)
            call = f"node {name.text}{replications} = {self.name}({given});"
            return call if self._is_generic else None
        shape = element = ""
        for each in node.clause.replications:
            low, high = each.range.low.span.of(text), each.range.high.span.of(text)
            less = "" if low == "0" else f" - {low}" if low.isalnum() else f" - ({low})"
            shape += f"[{high}{' + 1' * each.range.inclusive}{less}]"
            element += f"[{each.index.text}{less}]"
        names = Names([text])
        others = [names.fresh(f"{name.text}_{label}") for label in self._labels[1:]]
        nodes = [each + replications for each in (name.text, *others)]
        return self._clauses(arguments, names, nodes, shape, element)

    def _spelled(self, span: Span) -> str:
        return "".join(map(str, self.plan.reader.text(span)))


def _port_uses(uses: Sequence[Use]) -> dict[str, PortUse]:
    """The most that any node asks of each port."""
    found: dict[str, PortUse] = {}
    for network, process in uses:
        buffers: dict[str, int] = defaultdict(int)
        for connection in process.connections:
            name, channel = connection.port.partition("[")[0], network.channels[connection.channel]
            if connection.direction is Direction.IN:
                buffers[name] += channel.depth * bytes_of(channel.token)
            most, is_outermost = found.get(name, (0, False))
            found[name] = PortUse(max(most, buffers[name]), is_outermost or bool(channel.port))
    return found
