"""What an editor shows for the name, operator or expression under the cursor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance, Saturated
from graticule_analysis.saturation.shown_types import shown_type
from graticule_analysis.systems.network import Region
from graticule_ide import built_ins, compatibility, details
from graticule_ide.pages.chips import word_page
from graticule_ide.pages.expressions import is_visible, operation, vertex_page
from graticule_ide.pages.names import symbol_page, unit_page
from graticule_ide.pages.page import Page
from graticule_ide.pages.spiking import spiking_page
from graticule_ide.signatures import Reader
from graticule_ide.symbols.model import PART_KINDS, Kind, Occurrence, Symbol
from graticule_ide.symbols.occurrences import defining_place, occurrences, typed_occurrences
from graticule_language.documentation import comment_above
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.modules import declaration_text, overlapping, parsed
from graticule_language.places import Declaration, Span
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.types import NOTHING, Tuple, Type, is_known
from graticule_language.units.unit import Unit

_LOCALS = (
    Kind.PARAMETER,
    Kind.PORT,
    Kind.LET,
    Kind.VARIABLE,
    Kind.COUNTER,
    Kind.CHANNEL,
    Kind.NODE,
)
_COMMENTED = (*_LOCALS, Kind.FIELD, Kind.STATE, *PART_KINDS)
_VALUED_KEYWORDS = ("if", "else", "and", "or", "not", "true", "false")
_GROUP_WORDS = ("colocate", *Region)
_EXPLAINED = {**built_ins.KEYWORDS, **built_ins.SIGNS}
_TOKEN = re.compile(r'(?P<comment>//[^\r\n]*)|"[^"\r\n]*"|\w+|\.\.=?|->|\'(?!\w)')

_Found = tuple[Page | None, Span]


@dataclass(frozen=True, slots=True)
class Hover:
    page: Page
    start: int
    end: int


def hover(db: Database, path: str, offset: int) -> Hover | None:
    for declaration, base in reversed(overlapping(db, path, offset, offset)):
        cursor = _Cursor(Reader(db, path), declaration, offset - base)
        page, span = cursor.with_matrix(*cursor.found())
        if page:
            return Hover(page, base + span.start, base + span.end)
    return None


class _Cursor:
    def __init__(self, reader: Reader, declaration: Declaration, offset: int) -> None:
        self._reader, self._db = reader, reader.db
        self._declaration = declaration
        self._offset = offset

    @cached_property
    def _body(self) -> Saturated:
        return saturated(self._db, Instance(self._declaration))

    def found(self) -> _Found:
        for index, each in enumerate(occurrences(self._db, self._declaration)):
            if self._is_in(each.span):
                if each.symbol.kind is Kind.MEMBER:
                    each = typed_occurrences(self._db, self._declaration)[index]
                return self._name(each)
        tokens = _TOKEN.finditer(declaration_text(self._db, self._declaration))
        token = next((each for each in tokens if self._is_in(Span(*each.span()))), None)
        if token and token["comment"]:
            return None, Span(*token.span())
        word = _EXPLAINED.get(token[0]) if token else None
        page, span = self._smallest()
        if word and page and word.name in _VALUED_KEYWORDS:
            return replace(page, documentation=word.documentation), span
        if token and word:
            return Page(word.signature, (), word.documentation), Span(*token.span())
        return page, span

    def with_matrix(self, page: Page | None, span: Span) -> _Found:
        """On the words of a `colocate` clause, adds how its group fits each chip."""
        db, system = self._db, self._declaration
        is_word = span.of(declaration_text(db, system)) in _GROUP_WORDS
        if page and is_word and (group := compatibility.group_at(db, system, self._offset)):
            lines = compatibility.matrix_lines(compatibility.matrix(db, system, group))
            page = replace(page, lines=(*page.lines, *lines))
        return page, span

    def _is_in(self, span: Span) -> bool:
        return span.start <= self._offset < span.end

    def _name(self, occurrence: Occurrence) -> _Found:
        span, symbol = occurrence.span, occurrence.symbol
        if symbol.kind is Kind.UNIT and symbol.owner is None:
            for whole, unit in self._units():
                if self._is_in(whole) and whole == (span.start - 1, span.end + 1):
                    return unit_page(self._reader, unit), whole
        if page := spiking_page(self._reader, self._declaration, occurrence):
            return _documented(self._db, symbol, page), span
        item = parsed(self._db, self._declaration).sketch
        if symbol.kind is Kind.WORD and isinstance(item, tree.Described) and item.keyword == "chip":
            return word_page(item, span), span
        if symbol.kind is Kind.WORD and (of_link := word_page(item, span)):
            return of_link, span
        page = self._local(occurrence) or symbol_page(self._reader, symbol)
        if page is None:
            return None, span
        return _documented(self._db, symbol, self._in_use(page, occurrence)), span

    def _local(self, occurrence: Occurrence) -> Page | None:
        """A use has the type at that point, which for a variable may have fewer blades."""
        symbol = occurrence.symbol
        if symbol.kind not in _LOCALS or symbol.owner != self._declaration:
            return None
        body = self._body
        defined = defining_place(self._db, symbol)
        for span in (occurrence.span, defined and defined.span):
            for vertex, edge in body.graph.edges.items():
                if edge.span == span and is_visible(body, vertex):
                    return vertex_page(self._reader, body, vertex)
        return None

    def _in_use(self, page: Page, occurrence: Occurrence) -> Page:
        """Adds what a coefficient is, or what a function gives, in this place."""
        kind, span, reader = occurrence.symbol.kind, occurrence.span, self._reader
        if kind in (Kind.BLADE, Kind.FIELD):
            for vertex, edge in self._body.graph.with_rule(Rule.FIELD):
                if edge.detail.span != span or not is_known(type_ := self._body.type_of(vertex)):
                    continue
                role = f"The coefficient of `{page.heading}`"
                if kind is Kind.FIELD:
                    whole = self._body.raw_types[edge.sources[0]]
                    if not (isinstance(whole, Tuple) and whole.struct):
                        continue
                    role = f"A derivative's part for this field of `{reader.type(whole.struct)}`"
                lines = (role, *details.of_type(reader, type_))
                return Page(reader.binding(edge.detail.name, type_), lines)
        if kind is Kind.FUNCTION and (call := self._call_at(span)) is not None:
            type_ = shown_type(self._body, call)
            shown = reader.type(type_)
            lines = tuple(operation(reader, self._body, call)) if is_known(type_) else ()
            if is_known(type_) and type_ != NOTHING and not page.heading.endswith(f"-> {shown}"):
                lines = (f"Here it gives `{shown}`", *lines)
            return replace(page, lines=(*lines, *page.lines))
        return page

    def _call_at(self, callee: Span) -> Vertex | None:
        text = declaration_text(self._db, self._declaration)
        if not text[callee.end :].lstrip().startswith("("):
            return None
        around = [
            (edge.span.end - edge.span.start, -vertex)
            for vertex, edge in self._body.graph.edges.items()
            if edge.span.start <= callee.start and callee.end < edge.span.end
            if edge.rule is not Rule.EXPECT
        ]
        if not around:
            return None
        vertex = -min(around)[1]
        edge = self._body.graph.edges[vertex]
        # A function that is differentiated has no call of its own.
        return None if edge.rule is Rule.DERIVATIVE and edge.span.start < callee.start else vertex

    def _smallest(self) -> _Found:
        """Of the expressions, written types and units around the cursor."""
        body = self._body
        subjects: list[tuple[Span, Vertex | Type | Unit]] = [
            (edge.span, vertex)
            for vertex, edge in body.graph.edges.items()
            if self._is_in(edge.span) and is_visible(body, vertex)
        ]
        subjects += (each for each in (*self._types(), *self._units()) if self._is_in(each[0]))
        if not subjects:
            return None, Span(0, 0)
        # Of two with one span the later wins, such as an `if`'s own value.
        span, subject = min(reversed(subjects), key=lambda each: each[0].end - each[0].start)
        if isinstance(subject, int):
            return vertex_page(self._reader, body, subject), span
        if isinstance(subject, Unit):
            return unit_page(self._reader, subject), span
        lines = tuple(details.of_type(self._reader, subject))
        return Page(self._reader.type(subject), lines) if is_known(subject) else None, span

    def _types(self) -> Iterator[tuple[Span, Type]]:
        for _, edge in self._body.graph.with_rule(Rule.PARAMETER, Rule.STATE, Rule.EXPECT):
            if edge.rule is not Rule.EXPECT and edge.detail.type:
                yield edge.detail.type_place.span, edge.detail.type
            elif edge.rule is Rule.EXPECT and edge.detail.editable:
                yield edge.detail.place.span, edge.detail.type

    def _units(self) -> Iterator[tuple[Span, Unit]]:
        for mention in elaborate(self._db, self._declaration).mentions:
            if isinstance(mention.subject, Unit):
                yield mention.span, mention.subject


def _documented(db: Database, symbol: Symbol, page: Page) -> Page:
    place = defining_place(db, symbol) if symbol.kind in _COMMENTED else None
    own = comment_above(db, place) if place else ""
    return replace(page, documentation=own or page.documentation)
