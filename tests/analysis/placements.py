"""Random small systems with groups and pins, and every placement that they allow."""

from collections import Counter
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Case:
    columns: int
    rows: int
    slots: int
    memory: int
    words: tuple  # of state, for each node
    clauses: tuple  # ("pin", node, tile) or (region, members, size)
    channels: tuple  # each one's writer and readers

    def source(self):
        lines = [
            f"chip board {{ topology = grid({self.columns}, {self.rows}); "
            f"slots = {self.slots}; memory = {self.memory}[B]; }}"
        ]
        nodes = []
        for node, words in enumerate(self.words):
            ports = [("out y: int", f"y[{node}]")]
            for channel, (writer, *readers) in enumerate(self.channels):
                ports += [(f"out p{channel}: int", f"c{channel}")] * (writer == node)
                ports += [(f"in p{channel}: int", f"c{channel}")] * (node in readers)
            parameters, arguments = (", ".join(column) for column in zip(*ports, strict=True))
            lines.append(
                f"kernel k{node}({parameters}) {{ var s = [0; {words}]; "
                f"loop {{ for i in 0..{words} {{ s[i] = s[i] + 1; send(y, s[i]); }} }} }}"
            )
            nodes.append(f"node n{node} = k{node}({arguments});")
        lines.append(f"system top(out y[{len(self.words)}]: int) on board {{")
        lines += (
            f"chan c{channel}: int{' broadcast' * (len(ends) > 2)};"
            for channel, ends in enumerate(self.channels)
        )
        return "\n".join([*lines, *nodes, *map(clause_text, self.clauses), "}"])

    def placements(self, clauses):
        tiles = list(product(range(self.columns), range(self.rows)))

        def extend(placed, slots, memory):
            if not all(allows(clause, placed) for clause in clauses):
                return
            if len(placed) == len(self.words):
                yield placed
                return
            size = 4 * self.words[len(placed)]
            for tile in tiles:
                if slots[tile] < self.slots and memory[tile] + size <= self.memory:
                    more = slots + Counter([tile]), memory + Counter({tile: size})
                    yield from extend((*placed, tile), *more)

        return extend((), Counter(), Counter())

    def is_feasible(self, clauses):
        return next(self.placements(clauses), None) is not None


def clause_text(clause):
    kind, who, where = clause
    if kind == "pin":
        return f"pin n{who} at {where};"
    return f"colocate {', '.join(f'n{node}' for node in who)} in {kind}{where or ''};"


def allows(clause, placed):
    """Whether the nodes placed so far agree with the clause."""
    kind, who, where = clause
    if kind == "pin":
        return who >= len(placed) or placed[who] == where
    width, height = where or {"tile": (1, 1), "row": (99, 1), "column": (1, 99)}[kind]
    tiles = [placed[node] for node in who if node < len(placed)]
    return all(a[0] - b[0] < width and a[1] - b[1] < height for a in tiles for b in tiles)


def random_case(random, most_clauses, channels=0):
    columns, rows = random.choice(((2, 2), (3, 2), (2, 3), (3, 1), (1, 2), (3, 3)))
    size = random.randint(3, 4 if columns * rows == 9 else 5)
    clauses = []
    for _ in range(random.randint(0, most_clauses)):
        kind = random.choice(("pin", "pin", "tile", "row", "row", "column", "column", "block"))
        if kind == "pin":
            tile = random.randrange(columns + (random.random() < 0.05)), random.randrange(rows)
            clauses.append((kind, random.randrange(size), tile))
        else:
            extent = (random.randint(1, 2), random.randint(1, 3)) if kind == "block" else None
            members = tuple(random.sample(range(size), random.choice((2, 2, 3))))
            clauses.append((kind, members, extent))
    ends = (
        random.sample(range(size), min(size, random.choice((2, 2, 2, 3, 5))))
        for _ in range(channels)
    )
    words = tuple(random.randint(2, 7) for _ in range(size))
    slots, memory = random.choice((1, 2, 2, 4)), random.choice((26, 36, 40, 64))
    return Case(
        columns, rows, slots, memory, words, tuple(dict.fromkeys(clauses)), tuple(map(tuple, ends))
    )
