"""Random small systems on chips of unlike nodes and links, judged by trying everything."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product

from tests.analysis.placements import allows, clause_text

ADDRESSES = list(product(range(3), range(2)))
EXPRESSIONS = {"op": "v + 1", "mul": "v * v", "div": "div(7, v)"}


@dataclass(frozen=True)
class Node:
    slots: int
    memory: int
    operations: tuple
    fan_in: int
    fan_out: int
    is_boundary: bool


@dataclass(frozen=True)
class Link:
    ends: tuple  # two addresses, or all those on a bus
    kind: str
    one_way: bool
    lanes: int
    bandwidth: int

    def arcs(self):
        """Each with the name of the supply that it draws on."""
        pairs = [self.ends] if self.one_way else permutations(self.ends, 2)
        return [(*pair, (self, self.kind == "bus" or pair)) for pair in pairs]


@dataclass(frozen=True)
class Channel:
    writer: int
    readers: tuple
    values: int  # a pass; each kernel makes one pass a period
    depth: int


@dataclass(frozen=True)
class Case:
    nodes: dict  # the living ones, by address
    dead: tuple
    links: tuple
    operations: tuple  # the one that each kernel uses, or None
    channels: tuple
    clauses: tuple
    throughput: int  # of the last kernel's output, or 0

    def source(self):
        return "\n".join((self._chip(), *self._system()))

    def _chip(self):
        classes = (
            f"n{number}([{address}], slots = {n.slots}, memory = {n.memory}[B], fan_in = "
            f"{n.fan_in}, fan_out = {n.fan_out}, operations = [{', '.join(n.operations)}])"
            for number, (address, n) in enumerate(self.nodes.items())
        )
        links = (
            f"l{number}({f'among = {list(e.ends)}' if e.kind == 'bus' else f'pairs = [{e.ends}]'}, "
            f"kind = {e.kind}, {'one_way = true, ' * e.one_way}lanes = {e.lanes}, "
            f"bandwidth = {e.bandwidth}[B/s])"
            for number, e in enumerate(self.links)
        )
        boundary = [address for address, node in self.nodes.items() if node.is_boundary]
        return (
            f"chip board {{ topology = graph(nodes = {[*self.nodes, *self.dead]});\n"
            f"classes = [{', '.join(classes)}];\nlinks = [{', '.join(links)}];\n"
            f"boundary = {boundary}; {f'dead = {list(self.dead)};' * bool(self.dead)} }}"
        )

    def _system(self):
        nodes = []
        for node, operation in enumerate(self.operations):
            ports, reads, writes = [], "", ""
            for number, channel in enumerate(self.channels):
                if node in channel.readers:
                    ports.append((f"in p{number}: int", f"c{number}"))
                    reads += f"v = recv(p{number}); " * channel.values
                elif node == channel.writer:
                    ports.append((f"out p{number}: int", f"c{number}"))
                    writes += f"send(p{number}, v); " * channel.values
            if node == len(self.operations) - 1:
                ports.append(("out y: int", "y"))
                writes += "send(y, v); "
            work = f"v = {EXPRESSIONS[operation]}; " if operation else ""
            parameters, arguments = (", ".join(port[at] for port in ports) for at in (0, 1))
            yield f"kernel k{node}({parameters}) {{ var v = 3; loop {{ {reads}{work}{writes}}} }}"
            nodes.append(f"node n{node} = k{node}({arguments});")
        yield "system top(out y: int) on board {"
        for number, each in enumerate(self.channels):
            yield f"chan c{number}: int depth {each.depth}{' broadcast' * (len(each.readers) > 1)};"
        yield from (*nodes, *map(clause_text, self.clauses))
        yield f"require throughput >= {self.throughput}[Hz];" * bool(self.throughput) + "}"

    def can_run(self, kernel, address):
        node, is_last = self.nodes[address], kernel == len(self.operations) - 1
        is_able = self.operations[kernel] in (None, *node.operations)
        return node.slots > 0 and is_able and (node.is_boundary or not is_last)

    def is_capable(self):
        kernels = range(len(self.operations))
        return all(any(self.can_run(k, address) for address in self.nodes) for k in kernels)

    def is_feasible(self, clauses):
        return any(
            all(allows(clause, tiles) for clause in clauses)
            and self.nodes_suffice(tiles)
            and any(map(self.links_suffice, product(*self._trees(tiles))))
            for tiles in product(self.nodes, repeat=len(self.operations))
        )

    def nodes_suffice(self, tiles):
        if not all(self.can_run(*each) for each in enumerate(tiles)):
            return False
        near = {a[:2] for e in self.links if e.kind == "shared_memory" for a in e.arcs()}
        used = Counter(("slots", tile) for tile in tiles)
        used += Counter([("memory", tile) for tile in tiles] * 4)  # `v`
        for channel in self.channels:
            start, ends = tiles[channel.writer], [tiles[each] for each in channel.readers]
            far = {end for end in ends if end != start and (start, end) not in near}
            used.update([("memory", end) for end in ends] * 4 * channel.depth)
            used.update([("fan_in", end) for end in far] + [("fan_out", start)] * bool(far))
        return all(count <= getattr(self.nodes[at], name) for (name, at), count in used.items())

    def links_suffice(self, supplies):
        """`supplies` has those that each channel draws on."""
        lanes, rates = Counter(), Counter()
        for channel, drawn in zip(self.channels, supplies, strict=True):
            for supply in drawn:
                lanes[supply] += 1
                rates[supply] += 4 * channel.values * self.throughput
        return all(n <= s[0].lanes and rates[s] <= s[0].bandwidth for s, n in lanes.items())

    def arcs(self):
        every = (arc for link in self.links for arc in link.arcs())
        return [arc for arc in every if arc[0] in self.nodes and arc[1] in self.nodes]

    def _trees(self, tiles):
        for channel in self.channels:
            ways = (self._paths((tiles[channel.writer],), tiles[r]) for r in channel.readers)
            trees = {frozenset().union(*each) for each in product(*map(list, ways))}
            yield [tree for tree in trees if not any(other < tree for other in trees)]

    def _paths(self, visited, goal):
        if visited[-1] == goal:
            yield frozenset()
            return
        for start, end, supply in self.arcs():
            if start == visited[-1] and end not in visited:
                yield from (rest | {supply} for rest in self._paths((*visited, end), goal))


def random_case(random):
    """Each sort of limit is tight in only some cases, so that the others get their turn."""

    tests_links = random.random() < 0.5

    def scarce(chance, tight, ample):
        is_tight = random.random() < chance
        return lambda: random.choice(tight) if is_tight else ample

    slots = scarce(0.8, (1,) if tests_links else (0, 1, 1, 1, 1, 2, 2), 2)
    rarely = 0 if tests_links else 0.35
    memory = scarce(rarely, (8, 12, 16, 24), 99)
    everything = tuple(EXPRESSIONS)
    operations = scarce(rarely, (("op",), ("op", "mul"), ("op", "div"), everything), everything)
    fan, is_boundary = scarce(rarely, (1, 1, 2), 9), scarce(rarely, (True, False), True)
    lanes, bandwidth = scarce(0.5, (1, 1, 2), 9), scarce(0.6, (40, 80, 120, 200), 999)
    one_way = scarce(0.4, (True, True, False), False)
    addresses = random.sample(ADDRESSES, random.choice((4, 5, 5, 6)))
    dead = tuple(addresses[-1:]) if len(addresses) == 6 else ()
    nodes = {
        address: Node(slots(), memory(), operations(), fan(), fan(), is_boundary())
        for address in addresses[:5]
    }
    nodes[addresses[0]] = replace(nodes[addresses[0]], slots=slots() or 1, is_boundary=True)
    pairs = random.sample(
        list(combinations(addresses, 2)), random.randint(3 + tests_links, len(addresses) + 1)
    )
    links = [
        Link(
            tuple(random.sample(pair, 2)),
            random.choice(("rendezvous", "rendezvous", "rendezvous", "shared_memory")),
            one_way(),
            lanes(),
            bandwidth(),
        )
        for pair in pairs
    ]
    if random.random() < 0.2:
        links[0] = Link(tuple(random.sample(addresses, 3)), "bus", False, lanes(), bandwidth())
    size = random.choice((3, 4, 4))
    writers = [*range(size - 1), *random.choices(range(size - 1), k=random.randint(0, 2))]
    channels = []
    for writer in writers:
        later = range(writer + 1, size)
        readers = random.sample(later, min(len(later), random.choice((1, 1, 1, 2))))
        channels.append(Channel(writer, tuple(readers), random.randint(1, 3), random.randint(0, 1)))
    if random.random() < 0.3:
        channels.append(Channel(size - 1, (random.randrange(size - 1),), 1, 1))
    pinned = random.sample(range(size), random.randint(0, size) * tests_links)
    clauses = [("pin", *each) for each in zip(pinned, nodes, strict=False)]
    for _ in range(random.randint(0, 1 if tests_links else 4)):
        kind = random.choice(("pin", "pin", "pin", "pin", "tile", "row", "column", "block"))
        if kind == "pin":
            where = random.choice(ADDRESSES if random.random() < 0.2 else addresses)
            clauses.append((kind, random.randrange(size), where))
        else:
            members = tuple(random.sample(range(size), random.choice((2, 2, 3))))
            clauses.append((kind, members, (2, random.randint(1, 2)) if kind == "block" else None))
    work = tuple(random.choice((None, *EXPRESSIONS)) for _ in range(size))
    unique = tuple(dict.fromkeys(clauses))
    return Case(nodes, dead, tuple(links), work, tuple(channels), unique, random.choice((0, 10)))
