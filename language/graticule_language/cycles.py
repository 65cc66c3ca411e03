"""Finds declarations that depend on themselves.

This looks only at names, before anything is elaborated, so the answer does not depend on which
declaration of a cycle was asked about first, and no query ever waits on itself.
"""

from collections.abc import Mapping

from graticule_language.components import strongly_connected
from graticule_language.imports import is_standard
from graticule_language.modules import declarations, parsed
from graticule_language.names import Namespace, own_blade_algebras, resolve
from graticule_language.places import Declaration
from graticule_language.query import Database, firewall_query, query
from graticule_language.syntax import tree
from graticule_language.syntax.free_names import free_names


@query
def _references(db: Database, declaration: Declaration) -> tuple[Declaration, ...]:
    """The declarations of the same module that this one names."""
    item: tree.Item | None = parsed(db, declaration).item
    if item is None:
        return ()
    path = declaration.module
    items, units = free_names(item)
    found = [resolve(db, path, Namespace.UNITS, name) for name in units]
    for name in items:
        meaning = resolve(db, path, Namespace.ITEMS, name)
        might_be_blade = meaning is None and name.startswith("e")
        found.extend(own_blade_algebras(db, path) if might_be_blade else [meaning])
    return tuple(each for each in found if isinstance(each, Declaration) and each.module == path)


@firewall_query
def _cycles(db: Database, path: str) -> Mapping[Declaration, frozenset[Declaration]]:
    return _cycles_in({each: _references(db, each) for each in declarations(db, path)})


def _cycles_in(
    graph: Mapping[Declaration, tuple[Declaration, ...]],
) -> Mapping[Declaration, frozenset[Declaration]]:
    return {
        member: component
        for component in strongly_connected(graph)
        for member in component
        if len(component) > 1 or member in graph[member]
    }


@query
def cycle_through(db: Database, declaration: Declaration) -> frozenset[Declaration]:
    """Those that both depend on `declaration` and are depended on by it; usually none."""
    if is_standard(declaration.module):  # a program uses little of it, so the rest stays unparsed
        return _cycles_in(_reachable(db, declaration)).get(declaration, frozenset())
    return _cycles(db, declaration.module).get(declaration, frozenset())


def _reachable(db: Database, root: Declaration) -> Mapping[Declaration, tuple[Declaration, ...]]:
    graph: dict[Declaration, tuple[Declaration, ...]] = {}
    pending = [root]
    while pending:
        if (each := pending.pop()) not in graph:
            graph[each] = _references(db, each)
            pending += graph[each]
    return graph
