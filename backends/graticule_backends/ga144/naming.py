"""Gives a node's arrays and tables the names that they have in the program."""

from collections import Counter
from collections.abc import Iterable

from graticule_backends.ga144.instructions import Item, Label
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.modules import source_at
from graticule_language.places import Place
from graticule_language.query import Database


def named(db: Database, items: Iterable[Item]) -> tuple[Item, ...]:
    """A name is one more label, ahead of the compiler's, which all have a dot in them."""
    found: list[Item] = []
    uses: Counter[str] = Counter()
    for item in items:
        if isinstance(item, Label) and item.origin and (name := _name_at(db, item.origin)):
            uses[name] += 1
            found.append(Label(f"{name} {uses[name]}" if uses[name] > 1 else name))
        found.append(item)
    return tuple(found)


def _name_at(db: Database, place: Place) -> str | None:
    """The name that an expression is, or else that of the variable which it starts."""
    text = source_at(db, place)
    if text.isidentifier():
        return text
    graph = elaborate(db, place.declaration).graph
    bindings = (edge for _, edge in graph.with_rule(Rule.LET, Rule.VARIABLE))
    return next((it.detail.name for it in bindings if place in map(graph.place, it.sources)), None)
