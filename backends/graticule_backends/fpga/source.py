"""The source's names and units, for wires."""

from collections.abc import Iterator

from graticule_analysis.ir.model import Kind, Quire
from graticule_language.display import show_blades, show_type, show_unit
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Assignment, Binding
from graticule_language.modules import source_at
from graticule_language.places import Declaration, Place
from graticule_language.query import Database
from graticule_language.types import Array, Quantity, Struct, Tuple, Type, cell_name, leaves
from graticule_language.units.unit import ONE


class Source:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._bound: dict[Declaration, dict[Place, str]] = {}

    def name_at(self, place: Place) -> str:
        """Of what the expression is bound or assigned to, or else of itself. It may be empty."""
        declaration = place.declaration
        if declaration not in self._bound:
            self._bound[declaration] = dict(self._bindings(declaration))
        text = self.text_at(place)
        return self._bound[declaration].get(place) or (text if text.isidentifier() else "")

    def text_at(self, place: Place) -> str:
        return source_at(self._db, place)

    def _bindings(self, declaration: Declaration) -> Iterator[tuple[Place, str]]:
        graph = elaborate(self._db, declaration).graph
        for edge in graph.edges.values():
            named = (
                graph.edges[edge.detail.variable] if isinstance(edge.detail, Assignment) else edge
            )
            if isinstance(named.detail, Binding):
                yield from ((graph.place(each), named.detail.name) for each in edge.sources)


def remark(kind: Kind, type_: Type) -> str:
    """The format of a wire, and the unit of its expression if that has just one."""
    name = "quire" if isinstance(kind, Quire) else cell_name(kind)
    units = {each.unit for each in leaves(type_) if isinstance(each, Quantity)}
    return f"{name} in {show_unit(units.pop())}" if len(units) == 1 and units != {ONE} else name


def cells_of(name: str, type_: Type) -> Iterator[tuple[str, Type]]:
    """The path and the type of each cell of a value."""
    match type_:
        case Struct():
            for field, item in zip(type_.names, type_.items, strict=True):
                yield from cells_of(f"{name}.{field}", item)
        case Tuple():
            for position, item in enumerate(type_.items):
                yield from cells_of(f"{name}.{position}", item)
        case Array():
            for position in range(type_.length):
                yield from cells_of(f"{name}[{position}]", type_.element)
        case Quantity(form=form) if not form.is_real or form.fixed:
            for blade, sign in form.stored:
                spelling = show_blades(form.algebra, [blade]).strip("{}")
                yield f"{name}.{spelling}{' negated' * (sign < 0)}", type_
        case _:
            yield name, type_


def declared(name: str, type_: Type) -> str:
    return f"{name}: {show_type(type_)}"
