"""The state of one declaration's elaboration: the graph so far, and the names in scope."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

from graticule_language import names
from graticule_language.chips.interconnects import Link
from graticule_language.cycles import cycle_through
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label, Severity
from graticule_language.elaborate.results import Generic, Mention
from graticule_language.hypergraph import Edge, Region, Rule, Size, Vertex
from graticule_language.imports import imports
from graticule_language.modules import declaration_text
from graticule_language.names import Ambiguous, Module, Namespace
from graticule_language.places import Declaration, Place, Span
from graticule_language.prose import listed
from graticule_language.query import Database
from graticule_language.requirements import ErrorLimit, Rate, Requirement
from graticule_language.suggestions import closest, look_alike, question
from graticule_language.syntax import tree

# The declarations that can stand where each kind of name is wanted. An algebra's can start a blade.
_KEYWORDS = {
    "value": ("const", "algebra", "mesh"),
    "function": ("fn", "struct"),
    "type": ("type", "struct", "algebra"),
    "kernel or system": ("kernel", "system"),
}
_MOST_SEARCHES = 50  # for what a name may have meant, since each looks at every name in scope


@dataclass(frozen=True, slots=True)
class Local:
    vertex: Vertex
    span: Span
    follows: tuple[Vertex, ...] = ()  # variables whose changes make a `let` be worked out anew


class Context:
    def __init__(self, db: Database, declaration: Declaration, given: tuple[Generic, ...]) -> None:
        self.db = db
        self.given = given
        self.generics: dict[str, Generic] = {}
        self.declaration = declaration
        self.text = declaration_text(db, declaration)
        self.edges: dict[Vertex, Edge] = {}
        self.diagnostics: list[Diagnostic] = []
        self.mentions: list[Mention] = []
        self.chips: list[tuple[Declaration, Place]] = []
        self.links: list[Link] = []
        self.policy: Declaration | None = None
        self.requirements: list[Requirement] = []
        self.error_limits: list[ErrorLimit] = []
        self.rates: list[Rate] = []
        self.locals: dict[str, Local] = {}
        self._outer_locals: dict[str, Local] | None = None
        self.versions: dict[Vertex, Vertex] = {}  # each variable's current vertex
        self.assigned: dict[tree.Node, dict[str, None]] = {}  # the names that each loop assigns
        self.order: list[Vertex] = []
        self.has_clock = False
        self.foreign: Mapping[str, str] = {}  # a hint for each word of another language
        self.is_whole = True
        self._reported_cycle = False

    def place(self, span: Span) -> Place:
        return Place(self.declaration, span)

    def beside_module(self, path: str) -> str:
        """The file that a path in the source names."""
        return str(PurePath(self.declaration.module).parent / path.replace("\\", "/"))

    def add(
        self,
        rule: Rule,
        span: Span,
        *sources: Vertex,
        detail: Any = None,
        regions: tuple[Region, ...] = (),
    ) -> Vertex:
        vertex = len(self.edges)
        self.edges[vertex] = Edge(rule, span, sources, detail, regions)
        self.order.append(vertex)
        return vertex

    def feed_back(self, vertex: Vertex, later: Vertex) -> None:
        edge = self.edges[vertex]
        self.edges[vertex] = replace(edge, feedback=(*edge.feedback, later))

    def rule(self, vertex: Vertex) -> Rule:
        return self.edges[vertex].rule

    def lost(self, span: Span, *sources: Vertex) -> Vertex:
        """Stands for something whose error is reported elsewhere."""
        self.is_whole = False
        return self.add(Rule.ERROR, span, *sources)

    def report(
        self,
        code: Code,
        message: str,
        span: Span,
        hint: str | None = None,
        fixes: Iterable[Fix] = (),
        labels: Iterable[Label] = (),
    ) -> None:
        self.is_whole = False
        self.diagnostics.append(
            Diagnostic(code, message, self.place(span), tuple(labels), hint, tuple(fixes))
        )

    def warn(
        self,
        code: Code,
        message: str,
        span: Span,
        hint: str | None = None,
        fixes: Iterable[Fix] = (),
    ) -> None:
        place = self.place(span)
        self.diagnostics.append(
            Diagnostic(code, message, place, (), hint, tuple(fixes), Severity.WARNING)
        )

    def warn_unread(self, message: str, span: Span, hint: str, fixes: Iterable[Fix] = ()) -> None:
        """Of something that is passed over, without harm to the rest."""
        self.warn(Code.UNDECIDED, message, span, hint, fixes)

    def report_size(self, code: Code, message: str, span: Span) -> None:
        """Reports a count that is out of range, unless it may rest on a stand-in for a size."""
        self.is_whole = False
        if not self.has_stand_in_sizes:
            self.report(code, message, span)

    @property
    def has_stand_in_sizes(self) -> bool:
        return any(isinstance(each, Size) and each.spelling for each in self.generics.values())

    def replacement(self, span: Span, text: str) -> Fix:
        return Fix.replacing(f"Write `{text}`", self.place(span), text)

    def report_unknown(
        self,
        what: str,
        name: tree.Name,
        candidates: Iterable[str],
        likely: Iterable[str] = (),
        otherwise: str | None = None,
    ) -> None:
        """`otherwise` is the hint if no candidate is close."""
        advice = self.foreign.get(name.text)
        searched = candidates if len(self.diagnostics) < _MOST_SEARCHES else ()
        close = [] if advice else list(likely) or closest(name.text, searched)
        self.report(
            Code.UNKNOWN_NAME,
            f"there is no {what} called `{name.text}`",
            name.span,
            advice or look_alike(name.text, close) or question(close) or otherwise,
            (self.replacement(name.span, each) for each in close),
        )

    def report_unknown_item(
        self, what: str, parts: tuple[tree.Name, ...], others: Iterable[str] = ()
    ) -> None:
        """Reports a path that means nothing, unless a failed `use` explains that."""
        self.is_whole = False
        path, kinds = self.declaration.module, _KEYWORDS.get(what, (what,))
        aliases = [use.alias for use in imports(self.db, path) if use.alias]
        others = chain(others, aliases) if what == "value" else others
        if len(parts) > 1:
            module = names.resolve(self.db, path, Namespace.ITEMS, parts[0].text)
            if not isinstance(module, Module):
                self.report_unknown("module", parts[0], aliases)
                return
            path, others = module.path or "", ()
            what = f"{what} in `{parts[0].text}`"
        if path and (len(parts) > 1 or not names.misses_names(self.db, path)):
            own = self.declaration.name if path == self.declaration.module else None
            near = names.lexicon(self.db, path, kinds).near(parts[-1].text)
            self.report_unknown(what, parts[-1], chain(others, (x for x in near if x != own)))

    def report_repeat(self, what: str, name: tree.Name, first: Span) -> None:
        self.report(
            Code.SYNTAX,
            f"there is already {what} called `{name.text}`",
            name.span,
            "give one of them another name",
            labels=[Label(self.place(first), "the first one")],
        )

    def resolve(
        self, parts: tuple[tree.Name, ...], namespace: Namespace = Namespace.ITEMS
    ) -> Declaration | Module | None:
        """What a path means. `Module(None)` stands for one whose error has been reported."""
        span = parts[0].span.through(parts[-1].span)
        texts = tuple(part.text for part in parts)
        meaning = names.resolve_path(self.db, self.declaration.module, namespace, texts)
        if isinstance(meaning, Ambiguous):
            self._report_ambiguity(meaning, span)
            meaning = Module(None)
        if isinstance(meaning, Declaration):
            self.mentions.append(Mention(span, meaning))
            if not self.may_follow(meaning, span):
                meaning = Module(None)
        if meaning == Module(None):
            self.is_whole = False
        return meaning

    def may_follow(self, target: Declaration, span: Span) -> bool:
        if target not in cycle_through(self.db, self.declaration):
            return True
        if not self._reported_cycle:
            self._reported_cycle = True
            through = "" if target == self.declaration else f", through `{target.name}`"
            self.report(
                Code.LIMIT_EXCEEDED,
                f"`{self.declaration.name}` depends on itself{through}; there is no recursion",
                span,
                "sizes and running times are static, so repeat work with a `for` loop",
            )
        return False

    @contextmanager
    def region(self) -> Iterator[list[Vertex]]:
        """Collects the edges added inside it. Names bound inside it end with it."""
        outside = self.order, self.locals, self._outer_locals
        self.order, self._outer_locals = [], self.locals
        try:
            yield self.order
        finally:
            self.order, self.locals, self._outer_locals = outside

    def bind(self, name: str, local: Local) -> None:
        """A region copies the names around it only now, as a system may have thousands of both."""
        if self.locals is self._outer_locals:
            self.locals = dict(self.locals)
        self.locals[name] = local

    def _report_ambiguity(self, meaning: Ambiguous, span: Span) -> None:
        files = (each.module.replace("\\", "/").rpartition("/")[2] for each in meaning.candidates)
        self.report(
            Code.UNKNOWN_NAME,
            f"`{span.of(self.text)}` is ambiguous: it is declared in {listed(files)}",
            span,
            "give one of the modules an alias with `use … as`",
        )
