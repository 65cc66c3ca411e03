"""Finds where a symbol is named, in one file or in the whole project."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_ide.symbols.members import member_of, selections
from graticule_ide.symbols.model import LABEL_KINDS, Access, Kind, Occurrence, Symbol, item_symbol
from graticule_ide.symbols.occurrences import occurrence_at, occurrences
from graticule_ide.workspace import Workspace
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.imports import is_standard, used_modules
from graticule_language.modules import declaration_text, declarations
from graticule_language.places import Declaration, Place
from graticule_language.types import Type

_MEMBER_KINDS = (Kind.FIELD, Kind.BLADE)


class Reference(NamedTuple):
    place: Place
    access: Access


class Search:
    """It remembers what it has found, so it serves one request."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._db = workspace.db
        self._instances: dict[Declaration, tuple[Instance, ...]] = {}

    def symbols_at(self, file: str, offset: int) -> tuple[Place, tuple[Symbol, ...]] | None:
        """The name at the cursor, and its meanings."""
        found = occurrence_at(self._db, file, offset)
        if found is None:
            return None
        declaration, occurrence = found
        return Place(declaration, occurrence.span), self.meanings(declaration, occurrence)

    def meanings(self, declaration: Declaration, occurrence: Occurrence) -> tuple[Symbol, ...]:
        """A member of an untyped parameter has one for each type that callers pass."""
        symbol = occurrence.symbol
        if symbol.kind is not Kind.MEMBER:
            return (symbol,) if symbol.is_resolved else ()
        members = (
            member_of(type_, selector.name)
            for instance in self._instances_of(declaration)
            for selector, type_ in selections(self._db, instance)
            if selector.span == occurrence.span
        )
        return tuple(dict.fromkeys(filter(None, members)))

    def references(self, symbol: Symbol, file: str | None = None) -> list[Reference]:
        """With its definition, file by file in source order."""
        return [
            Reference(Place(declaration, each.span), each.access)
            for declaration, each in self.namesakes(symbol, file)
            if each.symbol == symbol
            or (symbol.kind in _MEMBER_KINDS and symbol in self.meanings(declaration, each))
        ]

    def namesakes(
        self, symbol: Symbol, file: str | None = None
    ) -> Iterator[tuple[Declaration, Occurrence]]:
        """Whatever is spelt like the symbol, where that could be named."""
        for declaration in self._candidates(symbol, file):
            for each in occurrences(self._db, declaration):
                if each.symbol.name == symbol.name:
                    yield declaration, each

    def passed_types(self, function: Declaration) -> tuple[Type, ...]:
        """For its untyped parameters, by the first call that is found; empty if none is."""
        return self._instances_of(function)[0].arguments

    def _candidates(self, symbol: Symbol, file: str | None) -> Iterator[Declaration]:
        """Sifted by their text, so that most are never resolved."""
        db, text = self._db, symbol.name
        if symbol.owner and _is_private(symbol):
            yield symbol.owner
            return
        if symbol.owner and symbol.kind in LABEL_KINDS and symbol.kind is not Kind.FIELD:
            text = symbol.owner.name  # only its callers can name it
        for path in [file] if file else self._files(symbol):
            db.checkpoint()
            if text in (db.file(path) or ""):
                yield from (e for e in declarations(db, path) if text in declaration_text(db, e))

    def _files(self, symbol: Symbol) -> Iterable[str]:
        if symbol.owner is None:
            return self._workspace.project_files()
        home = symbol.owner.module
        if symbol.kind is Kind.ALIAS:
            return (home,)
        files = self._workspace.project_files()
        if is_standard(home):
            files = tuple(used for file in files for used in used_modules(self._db, file))
        return dict.fromkeys((home, *files))

    def _instances_of(self, declaration: Declaration) -> tuple[Instance, ...]:
        """Those that the project calls for or, failing that, the declaration on its own."""
        if declaration not in self._instances:
            self._instances[declaration] = (Instance(declaration),)  # which also ends a cycle
            if called := self._called_instances(declaration):
                self._instances[declaration] = called
        return self._instances[declaration]

    def _called_instances(self, declaration: Declaration) -> tuple[Instance, ...]:
        header = definition(self._db, declaration)
        if not isinstance(header, Header):
            return ()
        if not header.generics and all(each.type for each in header.parameters):
            return ()
        uses = self.references(item_symbol(self._db, declaration))
        callers = dict.fromkeys(e.place.declaration for e in uses if e.access is not Access.DEFINE)
        called = (
            call.instance
            for caller in callers
            for instance in self._instances_of(caller)
            for call in saturated(self._db, instance).calls.values()
            if call.instance.declaration == declaration
        )
        return tuple(dict.fromkeys(called))


def _is_private(symbol: Symbol) -> bool:
    """Whether only its owner can name it."""
    shared = (*LABEL_KINDS, Kind.BLADE, Kind.ALIAS, Kind.MODULE)
    return symbol.kind is Kind.TEST or not (symbol.is_item or symbol.kind in shared)


def references_at(
    workspace: Workspace, file: str, offset: int, only_here: bool = False
) -> list[Reference]:
    """Of the name at the cursor."""
    search = Search(workspace)
    _, symbols = search.symbols_at(file, offset) or (None, ())
    found = (search.references(symbol, file if only_here else None) for symbol in symbols)
    return [
        reference
        for reference in dict.fromkeys(each for group in found for each in group)
        if not only_here or reference.place.declaration.module == file
    ]
