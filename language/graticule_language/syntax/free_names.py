"""The names that a declaration takes from its module."""

from graticule_language.syntax import tree
from graticule_language.syntax.scopes import Parts, ScopeWalk, Use


def free_names(item: tree.Item) -> tuple[list[str], list[str]]:
    """The names of items, and of units."""
    walk = _FreeNames(is_chip=isinstance(item, tree.Described))
    walk.visit(item)
    return list(walk.items), list(walk.units)


class _FreeNames(ScopeWalk):
    def __init__(self, is_chip: bool) -> None:
        super().__init__()
        # `system cuda() on cuda` is no cycle, but a chip that is its own topology is.
        self._ignored = (Use.NODE,) if is_chip else (Use.NODE, Use.CHIP)
        self.items: dict[str, None] = {}
        self.units: dict[str, None] = {}

    def free(self, parts: Parts, use: Use) -> None:
        if use is Use.UNIT:
            self.units[".".join([part.text for part in parts])] = None
        elif use not in self._ignored:
            self.items[parts[0].text] = None
