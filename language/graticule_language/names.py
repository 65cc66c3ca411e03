"""What a name means at the top level of a module."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from graticule_language.imports import BUILT_IN_CHIPS, imports, is_standard, used_modules
from graticule_language.modules import declarations, declared_with, keyword, outline, parsed
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.suggestions import Lexicon
from graticule_language.syntax import tree


class Namespace(Enum):
    ITEMS = auto()
    UNITS = auto()
    TESTS = auto()


@dataclass(frozen=True, slots=True)
class Module:
    """What an alias means. Without a path, its `use` failed and has been reported."""

    path: str | None


@dataclass(frozen=True, slots=True)
class Ambiguous:
    candidates: tuple[Declaration, ...]


Meaning = Declaration | Module | Ambiguous


def namespace_of(keyword: str) -> Namespace | None:
    if keyword in ("", "use", "blades"):
        return None
    return {"unit": Namespace.UNITS, "test": Namespace.TESTS}.get(keyword, Namespace.ITEMS)


@query
def declared(db: Database, path: str, namespace: Namespace, name: str) -> Declaration | None:
    """The module's own first declaration of a name."""
    declaration = Declaration(path, name)
    while name and (declared_as := keyword(db, declaration)):
        if namespace_of(declared_as) is namespace:
            return declaration
        declaration = Declaration(path, name, declaration.ordinal + 1)
    return None


@query
def resolve(db: Database, path: str, namespace: Namespace, name: str) -> Meaning | None:
    """The module's own declaration, else an alias, else that of a used module."""
    if own := declared(db, path, namespace, name):
        return own
    for use in imports(db, path):
        if use.alias == name and namespace is Namespace.ITEMS:
            return Module(None if use.failure else use.path)
    found = (declared(db, module, namespace, name) for module in _opened(db, path))
    candidates = tuple(dict.fromkeys(filter(None, found)))
    # So that a name added to the standard library breaks no program.
    candidates = tuple(each for each in candidates if not is_standard(each.module)) or candidates
    if len(candidates) > 1:
        return Ambiguous(candidates)
    return candidates[0] if candidates else None


def resolve_path(
    db: Database, path: str, namespace: Namespace, parts: tuple[str, ...]
) -> Meaning | None:
    """`name` or `alias.name`."""
    if len(parts) == 1:
        return resolve(db, path, namespace, parts[0])
    module = resolve(db, path, Namespace.ITEMS, parts[0])
    if len(parts) > 2 or not isinstance(module, Module):
        return None
    return declared(db, module.path, namespace, parts[1]) if module.path else module


def aliased_by(db: Database, path: str, alias: str) -> Declaration | None:
    """The `use` that gives an alias its meaning."""
    return next((use.declaration for use in imports(db, path) if use.alias == alias), None)


def built_in_chip(db: Database, name: str) -> Declaration | None:
    found = declared(db, BUILT_IN_CHIPS, Namespace.ITEMS, name)
    return found if found and keyword(db, found) == "chip" else None


def lookup(db: Database, path: str, dotted_name: str) -> Declaration | None:
    """What a name given on the command line means: anything in scope, or a built-in chip."""
    meaning = resolve_path(db, path, Namespace.ITEMS, tuple(dotted_name.split(".")))
    return meaning if isinstance(meaning, Declaration) else built_in_chip(db, dotted_name)


@query
def own_blade_algebras(db: Database, path: str) -> tuple[Declaration, ...]:
    """The algebras that the module's `blades` declarations name."""
    algebras = []
    for declaration in declared_with(db, path, "blades"):
        item = parsed(db, declaration).item
        if isinstance(item, tree.Blades):
            parts = tuple(part.text for part in item.algebra.parts)
            meaning = resolve_path(db, path, Namespace.ITEMS, parts)
            if isinstance(meaning, Declaration) and keyword(db, meaning) == "algebra":
                algebras.append(meaning)
    return tuple(algebras)


@query
def blade_algebras(db: Database, path: str) -> tuple[Declaration, ...]:
    """The algebras whose blades are bare names here. The module's own shadow the used ones."""
    used = (each for module in _opened(db, path) for each in own_blade_algebras(db, module))
    return own_blade_algebras(db, path) or tuple(dict.fromkeys(used))


@query
def misses_names(db: Database, path: str) -> bool:
    """Whether a failed `use` may be the only reason why a name is unknown."""
    return any(use.failure and not use.alias for use in imports(db, path))


def visible(db: Database, path: str, namespace: Namespace) -> Iterator[Declaration]:
    """Every declaration whose name is a bare name here."""
    for module in (path, *_opened(db, path)):
        for declaration, word in outline(db, module):
            if declaration.name and namespace_of(word) is namespace:
                yield declaration


def visible_with(db: Database, path: str, word: str) -> Iterator[Declaration]:
    """Those of `visible` that are declared with one keyword."""
    for module in (path, *_opened(db, path)):
        yield from (each for each in declared_with(db, module, word) if each.name)


@query
def lexicon(db: Database, path: str, words: tuple[str, ...]) -> Lexicon:
    """The bare names of the declarations with those keywords, to search for what was meant."""
    return Lexicon(frozenset(each.name for word in words for each in visible_with(db, path, word)))


def spelling(db: Database, path: str, declaration: Declaration) -> str:
    """How the module at `path` writes the name of a declaration."""
    if declaration.module == path or declaration.module in _opened(db, path):
        return declaration.name
    aliases = (use.alias for use in imports(db, path) if use.path == declaration.module)
    alias = next(aliases, None)
    return f"{alias}.{declaration.name}" if alias else declaration.name


def _opened(db: Database, path: str) -> list[str]:
    return [use.path for use in imports(db, path) if not use.failure and not use.alias]


def chip_named(db: Database, module: str, name: str) -> Declaration | None:
    """A function that happens to be called `cpu` does not hide the chip."""
    for scope in (module, BUILT_IN_CHIPS):
        declaration = lookup(db, scope, name)
        if declaration is not None and keyword(db, declaration) == "chip":
            return declaration
    return None


def chips_in_view(db: Database, module: str) -> list[Declaration]:
    """Those that the module knows by their own names, the built-in ones last."""
    paths = dict.fromkeys((*used_modules(db, module), BUILT_IN_CHIPS))
    every = (each for path in paths for each in declarations(db, path))
    return [each for each in every if chip_named(db, module, each.name) == each]
