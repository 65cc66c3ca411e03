"""The declarations that can be named at the cursor: in scope, behind an alias, or in `std`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from graticule_ide.completion.items import (
    Insertion,
    Item,
    Kind,
    Rank,
    call_snippet,
)
from graticule_ide.completion.site import Site
from graticule_ide.signatures import Reader, signature
from graticule_language import modules, names
from graticule_language.imports import STANDARD_MODULES, imports, is_standard, module_path
from graticule_language.names import Module, Namespace
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.syntax import tree

_KINDS = {
    "fn": Kind.FUNCTION, "const": Kind.CONSTANT, "type": Kind.TYPE, "struct": Kind.STRUCT,
    "algebra": Kind.TYPE, "unit": Kind.UNIT, "kernel": Kind.KERNEL, "system": Kind.KERNEL,
    "chip": Kind.CHIP, "policy": Kind.CHIP,
}  # fmt: skip
_ANY = tuple(_KINDS)
_LETTERS_BEFORE_A_NEW_USE = 2
# Blank lines and plain comments, up to the last blank line among them.
_FILE_HEADING = re.compile(r"\ufeff?(?:(?:[ \t]*//[^\r\n]*(?:\r\n?+|\n))*[ \t]*(?:\r\n?+|\n))*")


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
                yield described(site, declaration, rank, called)


def described(site: Site, declaration: Declaration, rank: Rank, called: bool = False) -> Item:
    return _item(site, declaration, rank, called, _signature(site.db, site.path, declaration))


def _aliased(site: Site) -> str | None:
    """The module whose alias stands before the cursor."""
    meaning = meaning_of(site, site.scope.qualifier)
    return meaning.path if isinstance(meaning, Module) else None


def meaning_of(site: Site, parts: tuple[str, ...]) -> names.Meaning | None:
    return names.resolve_path(site.db, site.path, Namespace.ITEMS, parts)


def _item(site: Site, declaration: Declaration, rank: Rank, called: bool, detail: str) -> Item:
    name, syntax = declaration.name, modules.parsed(site.db, declaration)
    snippet = None
    if called and not site.is_followed_by("("):
        match syntax.item:
            case tree.Function() | tree.Kernel() | tree.System() as routine:
                snippet = call_snippet(name, [each.name.text for each in routine.parameters])
            case tree.Struct(fields=fields):
                snippet = call_snippet(name, [each.name.text for each in fields], named=True)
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
        is_usable = use.alias and meaning_of(site, (use.alias,)) == Module(use.path)
        if use.alias and is_usable and _own(site.db, use.path, keywords):
            yield Item(use.alias, Kind.MODULE, Rank.USED, use.declaration.name)


def _elsewhere(site: Site, keywords: tuple[str, ...], called: bool) -> Iterator[Item]:
    """Names that need an alias before them, or a new `use`."""
    db, path = site.db, site.path
    if len(site.prefix) < _LETTERS_BEFORE_A_NEW_USE:
        site.is_partial = True
        return
    start = site.prefix.casefold()
    aliases = {use.path: use.alias for use in imports(db, path) if use.alias and not use.failure}
    for module in dict.fromkeys((*aliases, *_usable_standard_modules(db, path))):
        for name, declaration in _own(db, module, keywords).items():
            is_wanted = name.casefold().startswith(start)
            if is_wanted and names.resolve(db, path, _namespace(keywords[0]), name) is None:
                yield _distant(site, declaration, called, aliases.get(module))


def _distant(site: Site, declaration: Declaration, called: bool, alias: str | None) -> Item:
    if alias:
        item = described(site, declaration, Rank.RARE, called)
        snippet = item.snippet and f"{alias}.{item.snippet}"
        return replace(item, label=f"{alias}.{item.label}", keys=item.label, snippet=snippet)
    # Its signature would cost the parsing of its whole module.
    use = f"use std.{PurePath(declaration.module).stem};"
    return replace(_item(site, declaration, Rank.RARE, called, use), use=_insertion(site, use))


@query
def _usable_standard_modules(db: Database, path: str) -> tuple[str, ...]:
    """Those whose names would make none that is in use ambiguous."""
    if is_standard(path):
        return ()
    opened = _opened(db, path)
    taken = {name for module in opened if is_standard(module) for name in _own(db, module, _ANY)}
    has_blades = any(names.own_blade_algebras(db, module) for module in opened)
    return tuple(
        module
        for module in (module_path(path, ("std", name)) for name in STANDARD_MODULES)
        if taken.isdisjoint(_own(db, module, _ANY))
        if not (has_blades and names.own_blade_algebras(db, module))
    )


def _insertion(site: Site, use: str) -> Insertion:
    """Above the first `use`, or else under the file's opening comment."""
    db, text = site.db, site.db.file(site.path) or ""
    line_break = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    if uses := imports(db, site.path):
        return Insertion(modules.offset(db, uses[0].declaration), use + line_break)
    heading = _FILE_HEADING.match(text)
    return Insertion(heading.end() if heading else 0, use + line_break * 2)
