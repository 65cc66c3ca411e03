"""The declarations that can be named at the cursor: in scope, behind an alias, or elsewhere."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from graticule_ide.completion.fitting import fits
from graticule_ide.completion.items import Item, Kind, Rank, call_snippet
from graticule_ide.completion.site import Site
from graticule_ide.importing import new_use, usable_modules, would_cycle
from graticule_ide.signatures import Reader, result_type, signature
from graticule_language import modules, names
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.imports import imports, is_standard
from graticule_language.names import Module, Namespace
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.syntax import tree
from graticule_language.syntax.scopes import Use
from graticule_language.types import UNKNOWN, Type

_KINDS = {
    "fn": Kind.FUNCTION, "const": Kind.CONSTANT, "type": Kind.TYPE, "struct": Kind.STRUCT,
    "algebra": Kind.TYPE, "unit": Kind.UNIT, "kernel": Kind.KERNEL, "system": Kind.KERNEL,
    "chip": Kind.CHIP, "policy": Kind.CHIP, "mesh": Kind.CONSTANT, "neuron": Kind.STRUCT,
    "network": Kind.KERNEL,
}  # fmt: skip
_ANY = tuple(_KINDS)
_LETTERS_BEFORE_A_NEW_USE = 2
_MOST_FROM_ELSEWHERE = 40  # each is parsed for its parameters and documentation


def declarations(site: Site, keywords: tuple[str, ...], called: bool = False) -> Iterator[Item]:
    """Those declared with one of `keywords`. If `called`, a function brings its parentheses."""
    db, path = site.db, site.path
    if site.scope.qualifier:
        module = _aliased(site)
        groups = [_own(db, module, keywords)] if module else []
    else:
        groups = [_own(db, path, keywords), _used(db, path, keywords)]
        yield from _aliases(site, keywords)
        yield from _elsewhere(site, keywords, called)
    for group in groups:
        for declaration in map(group.__getitem__, site.shortlist(group)):
            if declaration != site.cursor.declaration:  # there is no recursion
                rank = Rank.OWN if declaration.module == path else Rank.USED
                if site.scope.role is Use.VALUE and fits(_given_type(db, declaration), site.wanted):
                    rank = Rank.FITTING_DECLARATION
                yield described(site, declaration, rank, called)


def _given_type(db: Database, declaration: Declaration) -> Type:
    """Of a constant, a function's result or a struct."""
    found = definition(db, declaration)
    if isinstance(found, Header):
        return result_type(db, declaration, found)
    return found if isinstance(found, Type) else UNKNOWN


def described(site: Site, declaration: Declaration, rank: Rank, called: bool = False) -> Item:
    return _item(site, declaration, rank, called, _signature(site.db, site.path, declaration))


def _aliased(site: Site) -> str | None:
    """The module whose alias stands before the cursor."""
    meaning = site.reader.meaning(site.scope.qualifier)
    return meaning.path if isinstance(meaning, Module) else None


def _item(site: Site, declaration: Declaration, rank: Rank, called: bool, detail: str) -> Item:
    name, syntax = declaration.name, modules.parsed(site.db, declaration)
    snippet = None
    if called and not site.is_followed_by("("):
        match syntax.item:
            case tree.Function() | tree.Kernel() | tree.System() as routine:
                snippet = call_snippet(name, [each.name.text for each in routine.parameters])
            case tree.Struct(fields=fields):
                snippet = call_snippet(name, (), [each.name.text for each in fields])
            case tree.Spiking(parameters=parameters):
                snippet = call_snippet(name, (), [x.name.text for x in parameters if not x.default])
    kind = _KINDS[modules.keyword(site.db, declaration)]
    return Item(name, kind, rank, detail, syntax.documentation, snippet=snippet)


@query
def _signature(db: Database, path: str, declaration: Declaration) -> str:
    return signature(Reader(db, path), declaration)


@query
def _own(db: Database, path: str, keywords: tuple[str, ...]) -> Mapping[str, Declaration]:
    """By name. Of several with one name, the first is the one that counts."""
    return {
        each.name: each
        for each, keyword in modules.outline(db, path)
        if keyword in keywords and each.name
        if not each.ordinal or names.declared(db, path, _namespace(keyword), each.name) == each
    }


@query
def _used(db: Database, path: str, keywords: tuple[str, ...]) -> Mapping[str, Declaration]:
    """Without the names that are shadowed or ambiguous."""
    return {
        name: declaration
        for module in _opened(db, path)
        for name, declaration in _own(db, module, keywords).items()
        if names.resolve(db, path, _namespace(keywords[0]), name) == declaration
    }


def _namespace(keyword: str) -> Namespace:
    return names.namespace_of(keyword) or Namespace.ITEMS


def _opened(db: Database, path: str) -> list[str]:
    opened = (use.path for use in imports(db, path) if not use.failure and not use.alias)
    return list(dict.fromkeys(opened))


def _aliases(site: Site, keywords: tuple[str, ...]) -> Iterator[Item]:
    for use in imports(site.db, site.path):
        is_usable = use.alias and site.reader.meaning((use.alias,)) == Module(use.path)
        if use.alias and is_usable and _own(site.db, use.path, keywords):
            rank = Rank.RARE if keywords == ("unit",) else Rank.USED
            yield Item(use.alias, Kind.MODULE, rank, use.declaration.name)


def _elsewhere(site: Site, keywords: tuple[str, ...], called: bool) -> Iterator[Item]:
    """Names that need an alias before them, or a new `use`."""
    db, path = site.db, site.path
    if len(site.prefix) < _LETTERS_BEFORE_A_NEW_USE:
        site.is_partial = True
        return
    start, room = site.prefix.casefold(), _MOST_FROM_ELSEWHERE
    aliases = {use.path: use.alias for use in imports(db, path) if use.alias and not use.failure}
    dotted = {module: name for name, module in usable_modules(site.workspace, path).items()}
    for module in dict.fromkeys((*aliases, *dotted)):
        if module == path:
            continue
        found = [
            declaration
            for name, declaration in _own(db, module, keywords).items()
            if name.casefold().startswith(start)
        ]
        if not found or not (module in aliases or _can_be_opened(db, path, module)):
            continue
        if len(found) > room:
            site.is_partial = True
        for each in sorted(found, key=lambda each: len(each.name))[:room]:
            if names.resolve(db, path, _namespace(keywords[0]), each.name) is not None:
                continue
            room -= not is_standard(module)
            if module in aliases:
                yield _behind_alias(site, each, called, aliases[module])
            else:
                yield _with_use(site, each, called, f"use {dotted[module]};")
        if not room:
            site.is_partial = True
            return


def _behind_alias(site: Site, declaration: Declaration, called: bool, alias: str) -> Item:
    item = described(site, declaration, Rank.RARE, called)
    snippet = item.snippet and f"{alias}.{item.snippet}"
    return replace(item, label=f"{alias}.{item.label}", keys=item.label, snippet=snippet)


def _with_use(site: Site, declaration: Declaration, called: bool, use: str) -> Item:
    """Without its signature, which would cost the parsing of its whole module."""
    item = _item(site, declaration, Rank.RARE, called, use)
    return replace(item, use=new_use(site.db, site.path, use))


@query
def _can_be_opened(db: Database, path: str, module: str) -> bool:
    """Whether a `use` of it would be new, and would make no name ambiguous."""
    opened = _opened(db, path)
    if is_standard(path) or module in opened or would_cycle(db, path, module):
        return False
    if any(not _own(db, each, _ANY).keys().isdisjoint(_own(db, module, _ANY)) for each in opened):
        return False
    has_blades = any(names.own_blade_algebras(db, each) for each in opened)
    return not (has_blades and names.own_blade_algebras(db, module))
