"""One instance of a kernel, or of a function that it calls: its text, types and needs."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.evaluation import constant_value
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_analysis.systems.network import BoundKernel
from graticule_backends.decomposition.operations import OperationNeeds, reached
from graticule_language import display, names
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Constant, Header
from graticule_language.hypergraph import Rule, Size, Vertex
from graticule_language.modules import declaration_text, parsed
from graticule_language.places import Declaration, Place, Span
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.syntax.scopes import Binder, Bound, Parts, ScopeWalk, Use
from graticule_language.types import INT, Int, Port, Quantity, Type, holds_array, leaves, map_leaves
from graticule_language.units.naming import coherent
from graticule_language.units.unit import AtomKind, Unit

Interval = tuple[int, int]  # with both ends
Units = tuple[tuple[str, Unit], ...]  # what each unit variable stands for


class _Names(ScopeWalk):
    def __init__(self) -> None:
        super().__init__()
        self.uses: list[tuple[Span, Bound, bool]] = []
        self.others: list[tuple[Parts, Use]] = []
        self.bound: list[Bound] = []
        self.counts: Counter[str] = Counter()

    def bind(self, bound: Bound, hidden: Bound | None) -> None:
        self.counts[bound.name.text] += 1
        self.bound.append(bound)

    def local(self, name: tree.Name, bound: Bound, written: bool) -> None:
        self.uses.append((name.span, bound, written and bound.binder is Binder.VARIABLE))

    def free(self, parts: Parts, use: Use) -> None:
        self.others.append((parts, use))
        self.counts[parts[0].text] += use is Use.VALUE


class Frame:
    """`module` is where the text will be written."""

    def __init__(
        self, db: Database, instance: Instance, units: Units, module: str, needs: OperationNeeds
    ) -> None:
        self.db, self.module, self._needs = db, module, needs
        self.declaration = instance.declaration
        self.text = declaration_text(db, self.declaration)
        item = parsed(db, self.declaration).item
        header = definition(db, self.declaration, instance.generics)
        assert isinstance(item, tree.Kernel | tree.Function) and isinstance(header, Header)
        self.item, self.header = item, header
        self.body = saturated(db, instance)
        self.intervals: dict[Vertex, Interval | None] = {}  # of counters and parameters
        self.arguments: dict[Vertex, Interval | None] = {}  # of today's uses: only for estimates
        self._units = dict(units)
        self._names = _Names()
        self._names.visit(item)
        self._uses = sorted(self._names.uses, key=lambda use: use[0])
        self._edges = sorted((edge.span, at) for at, edge in self.body.graph.edges.items())
        self._vertices = {
            span: at
            for span, at in self._edges
            if self.body.graph.edges[at].rule not in (Rule.EXPECT, Rule.UNWRAP)
            or self.body.graph.edges[self.body.graph.edges[at].sources[0]].span != span
        }

    def callee(self, call: tree.Call) -> Frame | None:
        if (site := self.body.calls.get(self.vertex(call))) is None:
            return None
        body = saturated(self.db, site.instance)
        declared = map(body.type_of, body.graph.body.parameters)
        given = map(self.type_at, self.body.graph.edges[self.vertex(call)].sources)
        return Frame(self.db, site.instance, _units_of(declared, given), self.module, self._needs)

    def place(self, node: tree.Node) -> Place:
        return Place(self.declaration, node.span)

    def vertex(self, at: tree.Node | Span) -> Vertex:
        while isinstance(at, tree.Parenthesised):
            at = at.inner
        return self._vertices[at if isinstance(at, Span) else at.span]

    def stated_type(self, node: tree.Expression) -> Type:
        """Once it has been fitted to the type that its place asks for."""
        vertex = self.vertex(node)
        span, edges = self.body.graph.edges[vertex].span, self.body.graph.edges
        expected = (each for each in self.within(span, Rule.EXPECT) if edges[each].span == span)
        return self.type_at(max(expected, default=vertex))

    def facts_of(self, vertex: Vertex) -> Type:
        """Its type, with any facts that are proved of it and that a product makes use of."""
        return self._with_facts.get(vertex) or self.body.raw_types[vertex]

    @cached_property
    def _with_facts(self) -> dict[Vertex, Type]:
        found, edges = dict(self.body.with_facts), self.body.graph.edges
        for vertex, type_ in self.body.with_facts.items():
            if edges[vertex].rule is Rule.READ:
                found.setdefault(edges[vertex].sources[0], type_)
        return found

    def is_fused_away(self, vertex: Vertex) -> bool:
        """Whether it is the start of a chain that is computed as one product."""
        return vertex in self._fused_away

    @cached_property
    def _fused_away(self) -> set[Vertex]:
        edges = self.body.graph.edges
        return {
            source
            for chain, operands in self.body.fused.items()
            for source in edges[chain].sources
            if source not in operands
        }

    def uses(self, span: Span) -> Iterator[tuple[Span, Bound, bool]]:
        """Of local names, each with whether it is assigned to."""
        first, last = (bisect_left(self._uses, at, key=lambda use: use[0].start) for at in span)
        return iter(self._uses[first:last])

    @property
    def declared(self) -> Sequence[Bound]:
        return self._names.bound

    @property
    def free_names(self) -> list[str]:
        return [parts[0].text for parts, use in self._names.others if use is Use.VALUE]

    def is_unique(self, name: str) -> bool:
        return self._names.counts[name] == 1

    def within(self, span: Span, *rules: Rule) -> Iterator[Vertex]:
        first, last = (bisect_left(self._edges, at, key=lambda edge: edge[0].start) for at in span)
        edges = self.body.graph.edges
        inside = (at for inner, at in self._edges[first:last] if inner.end <= span.end)
        return (at for at in inside if edges[at].rule in rules)

    def type_at(self, vertex: Vertex) -> Type:
        return self.concrete(self.body.type_of(vertex))

    def concrete(self, type_: Type) -> Type:
        """Without unit variables, and without ranges, which say nothing of a computed value."""

        def settle(leaf: Type) -> Type:
            if isinstance(leaf, Quantity):
                unit = leaf.unit.plain.substitute(lambda atom: self._units.get(atom.symbol))
                return replace(leaf, unit=unit, bounds=None)
            return replace(leaf, bounds=None) if isinstance(leaf, Int) else leaf

        return map_leaves(type_, settle)

    def spelled(self, type_: Type) -> str:
        return display.show_type(type_, self.spelling)

    def scratch(self, span: Span) -> int:
        types = map(self.type_at, self.within(span, Rule.VARIABLE))
        return sum(bytes_of(each) for each in types if holds_array(each))

    def needs(self, span: Span, apart: Sequence[Span] = ()) -> frozenset[str]:
        """Of the operations and calls in a stretch, but not in those `apart` from it."""

        def is_ours(inner: Span) -> bool:
            return not any(each.covers(inner) for each in apart)

        own = self._needs.get(self.declaration, ())
        first, last = (bisect_left(own, at, key=lambda need: need[0].start) for at in span)
        found = {need for at, need in own[first:last] if at.end <= span.end and is_ours(at)}
        # Equal expressions are computed once, and only the first has the operation.
        found |= self._needs_by_text.get(span.of(self.text), set())
        for call in self.within(span, Rule.CALL):
            if is_ours((edge := self.body.graph.edges[call]).span):
                for callee in reached(self.db, edge.detail.declaration):
                    found.update(need for _, need in self._needs.get(callee, ()))
        return frozenset(found)

    @cached_property
    def _needs_by_text(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for span, need in self._needs.get(self.declaration, ()):
            found.setdefault(span.of(self.text), set()).add(need)
        return found

    def interval(self, vertex: Vertex) -> Interval | None:
        """The values that an int can take, where counters, arguments and constants settle that."""
        edge = self.body.graph.edges[vertex]
        if vertex in self.intervals or self.body.type_of(vertex) != INT:
            return self.intervals.get(vertex)
        match edge.rule:
            case Rule.NUMBER:
                return int(edge.detail.value), int(edge.detail.value)
            case Rule.CONSTANT:
                found = constant_value(self.db, edge.detail.declaration, frozenset())
                return _interval_of(found) if isinstance(found, Constant) else None
            case Rule.READ | Rule.LET | Rule.EXPECT:
                return self.interval(edge.sources[0])
            case Rule.ADD | Rule.SUBTRACT | Rule.PRODUCT | Rule.INTEGER:
                left, right = map(self.interval, edge.sources)
                operator = edge.detail if edge.rule is Rule.INTEGER else edge.rule
                return _combined(operator, left, right) if left and right else None
        return None

    def estimate(self, vertex: Vertex) -> float | None:
        """The typical value of an int."""
        certain, self.intervals = self.intervals, self.intervals | self.arguments
        found = self.interval(vertex)
        self.intervals = certain
        return sum(found) / 2 if found else None

    def respellings(self, span: Span) -> list[tuple[Span, str]]:
        """What must be written differently outside the declaration: generics, and others' names."""
        found = self._respellings
        first, last = (bisect_left(found, at, key=lambda each: each[0].start) for at in span)
        return found[first:last]

    @cached_property
    def _respellings(self) -> list[tuple[Span, str]]:
        found, generics = [], dict(self.header.generics)
        for span, bound, _ in self._uses:
            if bound.binder in (Binder.SIZE_PARAMETER, Binder.TYPE_PARAMETER):
                given = generics[bound.name.text]
                text = str(given.value) if isinstance(given, Size) else self.spelled(given)
                found.append((span, text))
        for parts, use in self._names.others:
            first = parts[0]
            space = names.Namespace.UNITS if use is Use.UNIT else names.Namespace.ITEMS
            if use is Use.UNIT and first.text in self._units:
                unit = display.show_unit(self._units[first.text], self.spelling)
                found.append((first.span, unit if unit.isalnum() else f"({unit})"))
            elif self.declaration.module != self.module:
                meaning = names.resolve(self.db, self.declaration.module, space, first.text)
                if isinstance(meaning, Declaration):
                    found.append((first.span, self.spelling(meaning)))
        return sorted(found)

    def spelling(self, declaration: Declaration) -> str:
        return names.spelling(self.db, self.module, declaration)


def kernel_frame(db: Database, kernel: BoundKernel, module: str, needs: OperationNeeds) -> Frame:
    instance = Instance(kernel.declaration, (), kernel.generics)
    frame = Frame(db, instance, kernel_units(db, kernel), module, needs)
    values = (x for x in frame.body.graph.body.parameters if not isinstance(frame.type_at(x), Port))
    frame.arguments.update(zip(values, map(_interval_of, kernel.arguments), strict=True))
    return frame


def kernel_units(db: Database, kernel: BoundKernel) -> Units:
    header = definition(db, kernel.declaration, kernel.generics)
    assert isinstance(header, Header)
    ports = (each.type for each in header.parameters if isinstance(each.type, Port))
    return _units_of(ports, kernel.tokens)


def _interval_of(constant: Constant) -> Interval | None:
    return (int(constant.row[0]),) * 2 if isinstance(constant.type, Int) else None


def _units_of(declared: Iterable[Type], given: Iterable[Type]) -> Units:
    found: dict[str, Unit] = {}
    for formal, actual in zip(declared, given, strict=True):
        for leaf, other in zip(leaves(formal), leaves(actual), strict=False):
            if isinstance(leaf, Quantity) and isinstance(other, Quantity):
                rest = leaf.unit.plain.substitute(lambda atom: found.get(atom.symbol))
                unknown = [each for each in rest.powers if each[0].kind is not AtomKind.NAMED]
                if len(unknown) == 1:
                    atom, power = unknown[0]
                    share = other.unit.plain / rest * Unit.of(atom) ** power
                    found[atom.symbol] = coherent(share ** Fraction(1, power))
    return tuple(found.items())


def _combined(operator: Rule | str, left: Interval, right: Interval) -> Interval | None:
    corners = [(a, b) for a in left for b in right]
    match operator:
        case Rule.ADD:
            results = [a + b for a, b in corners]
        case Rule.SUBTRACT:
            results = [a - b for a, b in corners]
        case Rule.PRODUCT:
            results = [a * b for a, b in corners]
        case "div" if right[0] > 0:
            results = [a // b for a, b in corners]
        case "%" if right[0] == right[1] > 0 and left[0] // right[0] == left[1] // right[0]:
            results = [a % b for a, b in corners]
        case _:
            return None
    return min(results), max(results)
