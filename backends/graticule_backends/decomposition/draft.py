"""A copy of a file, to be rewritten and checked without disturbing the original."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graticule_analysis.database import open_database
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Network
from graticule_backends.naming import Names
from graticule_language import modules, names
from graticule_language.format.modules import format_module
from graticule_language.places import Declaration, Place, Span, spliced
from graticule_language.query import Database
from graticule_language.source import LINE_BREAK, newline_of
from graticule_language.syntax import tree

_TO_FORMAT = "/formatted.grat"

Edit = tuple[Place, str]


class NodeClause(NamedTuple):
    """A `node` clause, with its system."""

    declaration: Declaration
    system: tree.System
    clause: tree.Instance

    def arguments(self, text: str, kernel: tree.Kernel) -> dict[str, str]:
        """The text of each parameter's argument. `text` is the system's."""
        sizes = {each.name.text for each in kernel.generics or ()}
        given = [x for x in self.clause.arguments if not x.name or x.name.text not in sizes]
        return {
            (each.name or parameter.name).text: each.value.span.of(text)
            for each, parameter in zip(given, kernel.parameters, strict=True)
        }

    def is_named_by(self, *kinds: type[tree.Pin | tree.Colocate | tree.Barrier]) -> bool:
        members = (
            member
            for clause in self.system.clauses
            if isinstance(clause, kinds)
            for member in clause.children()
            if isinstance(member, tree.Member)
        )
        return any(each.name.text == self.clause.name.text for each in members)

    def replications(self, text: str) -> str:
        """`[i in 0..4]`, or nothing."""
        return "".join(
            f"[{each.index.text} in {each.range.span.of(text)}]"
            for each in self.clause.replications
        )


class Draft:
    def __init__(self, db: Database, file: str) -> None:
        self.db = open_database(db.file, db.data)
        self.db.is_cancelled = db.is_cancelled
        self.file = file
        self._newline = newline_of(self.text)

    @property
    def text(self) -> str:
        return self.db.file(self.file) or ""

    @text.setter
    def text(self, text: str) -> None:
        self.db.set_file(self.file, text)

    def names(self) -> Names:
        visible = names.visible(self.db, self.file, names.Namespace.ITEMS)
        return Names(each.name for each in visible)

    def text_of(self, declaration: Declaration) -> str:
        return modules.declaration_text(self.db, declaration)

    def whole(self, declaration: Declaration) -> Place:
        return Place(declaration, Span(0, len(self.text_of(declaration))))

    def after(self, declaration: Declaration, added: str) -> Edit:
        """It goes below any comment at the end of the declaration's last line."""
        length = len(self.text_of(declaration))
        rest = LINE_BREAK.split(self.text[modules.offset(self.db, declaration) + length :], 1)[0]
        end = length + len(rest) * rest.lstrip().startswith("//")
        return Place(declaration, Span(end, end)), f"\n\n{self.formatted(added)}"

    def formatted(self, declarations: str) -> str:
        self.db.set_file(_TO_FORMAT, LINE_BREAK.sub("\n", declarations))
        return format_module(self.db, _TO_FORMAT).text.strip()

    def rewritten(self, declaration: Declaration, edits: Iterable[tuple[Span, str]]) -> Edit:
        return self.whole(declaration), self.formatted(spliced(self.text_of(declaration), edits))

    def apply(self, edits: Iterable[Edit]) -> None:
        located = []
        for (declaration, span), text in edits:
            base = modules.offset(self.db, declaration)
            at = Span(base + span.start, base + span.end)
            located.append((at, LINE_BREAK.sub(self._newline, text)))
        self.text = spliced(self.text, located)

    def networks(self) -> Iterator[Network]:
        systems = modules.declared_with(self.db, self.file, "system")
        return filter(None, (network(self.db, each) for each in systems))


def clause_at(db: Database, place: Place) -> NodeClause:
    system = modules.parsed(db, place.declaration).item
    assert isinstance(system, tree.System)
    clauses = (each for each in system.clauses if isinstance(each, tree.Instance))
    found = next(each for each in clauses if each.span.start <= place.span.start < each.span.end)
    return NodeClause(place.declaration, system, found)
