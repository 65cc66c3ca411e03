"""Edits to a clause that let the system be placed. Each is tried before it is offered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from graticule_analysis.checks.colocation.problem import Clause, Pinned, Problem, Together
from graticule_analysis.checks.colocation.solving import Placed, solve
from graticule_analysis.checks.colocation.splitting import listing, members
from graticule_analysis.hardware.floor import Extent, Tile
from graticule_analysis.systems.network import Group, Pin
from graticule_analysis.systems.wording import quoted_clause
from graticule_language.diagnostics import Edit, Fix
from graticule_language.modules import declaration_text, parsed
from graticule_language.places import Place, Span
from graticule_language.prose import quoted
from graticule_language.query import Database
from graticule_language.syntax import tree

_MOST_TRIED = 6  # of each kind of change
_FURTHEST_MOVE = 200  # steps, to which a better place for a pin is looked for


@dataclass(frozen=True, slots=True)
class Mender:
    db: Database
    problem: Problem
    stated: Sequence[Group | Pin]  # where each of the problem's clauses comes from
    process_names: Sequence[str]
    placer: Callable[[Database, Problem], object] = solve  # which gives a `Placed` if it can

    def fixes(self, places: Sequence[Place], at: Place | None = None) -> tuple[Fix, ...]:
        """The diagnostic stands `at` the first by default. A fix elsewhere names its clause."""
        fixes: list[Fix] = []
        for place in places:
            own = [index for index, each in enumerate(self.stated) if each.place == place]
            if without := self._placed(own, []):
                suffix = (
                    "" if place == (at or places[0]) else f" in {quoted_clause(self.db, place)}"
                )
                changes = self._changes(place, own, without)
                fixes += (replace(fix, title=fix.title + suffix) for fix in changes)
                fixes.append(self._removed(place))
        return tuple(fixes)

    def _changes(self, place: Place, own: Sequence[int], without: Placed) -> Iterator[Fix]:
        """The gentlest first. `own` has the clauses that the text at `place` unrolls to."""
        first, clause = self.stated[own[0]], self.problem.clauses[own[0]]
        if isinstance(first, Group):
            yield from self._relaxed(own, first.region_place, without)
        syntax = self._syntax(place)
        if len(own) == 1 and isinstance(syntax, tree.Colocate) and isinstance(clause, Together):
            yield from self._split(own[0], clause, syntax)
        if len(own) == 1 and isinstance(syntax, tree.Pin) and isinstance(clause, Pinned):
            yield self._moved(own[0], clause, syntax, without)

    def _placed(self, changed: Sequence[int], replacements: Sequence[Clause]) -> Placed | None:
        dropped = set(changed)
        kept = (each for index, each in enumerate(self.problem.clauses) if index not in dropped)
        clauses = list(kept)
        clauses[changed[0] : changed[0]] = replacements
        verdict = self.placer(self.db, replace(self.problem, clauses=tuple(clauses)))
        return verdict if isinstance(verdict, Placed) else None

    def _syntax(self, place: Place) -> tree.Clause | None:
        system = parsed(self.db, place.declaration).item
        clauses = system.clauses if isinstance(system, tree.System) else ()
        return next((each for each in clauses if each.span.start == place.span.start), None)

    def _relaxed(self, own: Sequence[int], region: Place, without: Placed) -> Iterator[Fix]:
        groups = [each for at in own if isinstance(each := self.problem.clauses[at], Together)]
        (width, height), (columns, rows) = groups[0].extent, self.problem.grid

        def works(extent: Extent) -> bool:
            changed = [group._replace(extent=extent) for group in groups]
            return extent not in (groups[0].extent, self.problem.grid) and bool(
                self._placed(own, changed)
            )

        lines = (("row", (columns, 1)), ("column", (1, rows)))
        texts = [text for text, extent in lines if works(extent)]
        needed = -(-max(len(group.members) for group in groups) // self.problem.slots)
        blocks = _larger_blocks((width, height), self.problem.grid, needed)
        blocks.append(_spanned(groups, without.tiles))
        if block := next(filter(works, blocks), None):
            texts.append(f"block({block[0]}, {block[1]})")
        yield from (Fix.replacing(f"Relax the group to `{text}`", region, text) for text in texts)

    def _split(self, index: int, group: Together, syntax: tree.Colocate) -> Iterator[Fix]:
        """Into the largest equal parts that can be placed, keeping the members' order."""
        place = self.stated[index].place
        text = declaration_text(self.db, place.declaration)
        nodes = members(group.members, self.process_names)
        if len(nodes) == len(syntax.members):  # which keeps an index such as `w[N - 1]`
            written = (each.span.of(text) for each in syntax.members)
            nodes = [node._replace(name=name) for node, name in zip(nodes, written, strict=True)]
        room = group.extent[0] * group.extent[1] * self.problem.slots
        largest = min(len(nodes) - 1, room // min(len(node.processes) for node in nodes))
        for size in islice(range(largest, 1, -1), _MOST_TRIED):
            parts = [nodes[at : at + size] for at in range(0, len(nodes), size)]
            processes = [tuple(x for node in part for x in node.processes) for part in parts]
            if not self._placed([index], [group._replace(members=x) for x in processes if x[1:]]):
                continue
            title = f"Split {quoted(listing(parts[1]))} from the group"
            if len(parts) > 2:
                title = f"Split the group into parts of {size}"
            between = f" in {syntax.region_span.of(text)}; colocate "
            kept = (listing(part) for part, x in zip(parts, processes, strict=True) if x[1:])
            whole = syntax.members[0].span.through(syntax.members[-1].span)
            yield Fix.replacing(title, Place(place.declaration, whole), between.join(kept))
            return

    def _moved(self, index: int, pin: Pinned, syntax: tree.Pin, without: Placed) -> Fix:
        nearby = islice(_nearest(pin, self.problem), _MOST_TRIED * 2)
        working = (tile for tile in nearby if self._placed([index], [pin._replace(tile=tile)]))
        tile = next(working, without.tiles[pin.process])
        declaration = self.stated[index].place.declaration
        edits = tuple(
            Edit(Place(declaration, expression.span), str(new))
            for expression, old, new in zip(
                (syntax.column, syntax.row), pin.tile, tile, strict=True
            )
            if old != new
        )
        return Fix(f"Move the pin to ({tile[0]}, {tile[1]})", edits)

    def _removed(self, place: Place) -> Fix:
        text = declaration_text(self.db, place.declaration)
        start, end = place.span
        title = f"Remove {quoted_clause(self.db, place)}"
        line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        if line_end >= 0 and not text[line_start:start].strip() and not text[end:line_end].strip():
            start, end = line_start, line_end + 1
        return Fix.replacing(title, Place(place.declaration, Span(start, end)), "")


def _larger_blocks(extent: Extent, grid: Extent, tiles: int) -> list[Extent]:
    """The most compact extents that take in this one and have at least so many tiles."""
    found = []
    for width in range(extent[0], min(grid[0], max(tiles, extent[0]) + _MOST_TRIED) + 1):
        least = max(extent[1], -(-tiles // width))
        found += [(width, height) for height in range(least, min(grid[1], least + 2) + 1)]
    found = [block for block in found if block != extent]
    return sorted(found, key=lambda block: (sum(block), block[0] * block[1], block[1]))[
        :_MOST_TRIED
    ]


def _spanned(groups: Sequence[Together], tiles: Sequence[Tile]) -> Extent:
    spans = []
    for group in groups:
        columns, rows = zip(*(tiles[member] for member in group.members), strict=True)
        spans.append((max(columns) - min(columns) + 1, max(rows) - min(rows) + 1))
    return max(width for width, _ in spans), max(height for _, height in spans)


def _nearest(pin: Pinned, problem: Problem) -> Iterator[Tile]:
    """The other tiles that could host its process, by their distance from it."""
    tile, (columns, rows) = pin.tile, problem.grid
    column, row = min(max(tile[0], 0), columns - 1), min(max(tile[1], 0), rows - 1)
    for distance in range(min(columns + rows, _FURTHEST_MOVE)):
        for down in range(-distance, distance + 1):
            for across in sorted({abs(down) - distance, distance - abs(down)}):
                other = column + across, row + down
                if other != tile and problem.may_host(pin.process, other):
                    yield other
