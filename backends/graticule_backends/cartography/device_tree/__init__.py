"""Charts the processors of a device tree."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from devicetree.dtlib import DT, DTError, Node

from graticule_analysis.amounts import amount
from graticule_backends.cartography import cores
from graticule_backends.cartography.chart import (
    Basis,
    Chart,
    Expression,
    Group,
    Kind,
    Settings,
    Site,
    SourceError,
)
from graticule_backends.cartography.device_tree import properties
from graticule_backends.cartography.device_tree.cpus import Cpu, read_cpu
from graticule_backends.cartography.device_tree.loading import load
from graticule_backends.cartography.spelling import size_text, some_of
from graticule_backends.naming import identifier
from graticule_language.chips.fabric import Address
from graticule_language.diagnostics import Code
from graticule_language.prose import counted

_LOCAL_DISTANCE = 10
_LATENCY = "local_memory_latency"


def chart_device_tree(
    files: Sequence[str], includes: Sequence[str] = (), defines: Sequence[str] = ()
) -> Chart:
    """Raises SourceError."""
    tree = load(files, includes, defines)
    try:
        return _chart(tree, Path(files[0]))
    except DTError as error:
        raise SourceError(str(error), files[0], code=Code.TYPE_MISMATCH) from None


def _chart(tree: DT, file: Path) -> Chart:
    model = properties.text(tree.root, "model") or "The processors"
    chart = Chart(file.stem, f"{model}, from {file.name}.")
    cpus = _cpus(tree, chart)
    living = {address: cpu for address, cpu in cpus.items() if cpu.is_alive}
    if not living:
        raise DTError("the tree has no enabled processor under /cpus")
    chart.dead = cpus.keys() - living.keys()
    if dead := [cpus[address].node.name for address in sorted(chart.dead)]:
        chart.note(Basis.READ, f"Disabled or failed, and so `dead`: {some_of(dead)}.")
    cores.note_caches(chart, (cache for cpu in cpus.values() for cache in cpu.caches))
    shares = _memory_shares(tree, list(living.values()), chart)
    pricing = _Pricing(list(cpus.values()), chart)
    for address, cpu in cpus.items():
        settings = {**cores.cache_settings(cpu.caches), **pricing.settings(cpu)}
        if share := shares.get(cpu.numa_node):
            settings["memory"] = share
        chart.sites[address] = Site(cpu.node.path, Kind(cpu.model, settings))
    _link(tree, living, chart)
    chart.note(Basis.UNKNOWN, "The latency, bandwidth and energy of links.")
    chart.note(Basis.UNKNOWN, "The costs of the other operations, and static power in any state.")
    return chart


def _cpus(tree: DT, chart: Chart) -> dict[Address, Cpu]:
    children = tree.root.nodes["cpus"].nodes if "cpus" in tree.root.nodes else {}
    found = {
        node: read_cpu(node)
        for node in children.values()
        if properties.text(node, "device_type") == "cpu" or node.name.partition("@")[0] == "cpu"
    }
    mapped = dict(_clusters(children["cpu-map"])) if "cpu-map" in children else {}
    users = Counter(cache for cpu in found.values() for cache in cpu.caches)
    clusters = [
        mapped.get(node) or (cpu.numa_node, cpu.model, _shared_cache(cpu, users))
        for node, cpu in found.items()
    ]
    cpus = dict(zip(cores.in_rows(clusters), found.values(), strict=True))
    models = [f"{n} × {model}" for model, n in Counter(x.model for x in cpus.values()).items()]
    rule = "cluster of `cpu-map`" if mapped else "set of like cores, since there is no `cpu-map`"
    chart.note(Basis.READ, f"Processors: {some_of(models)}. A row is a {rule}.")
    return cpus


def _clusters(cpu_map: Node) -> Iterator[tuple[Node, str]]:
    for leaf in cpu_map.node_iter():
        if cpu := properties.target(leaf, "cpu"):
            cluster = leaf
            while cluster.name.startswith(("core", "thread")):
                cluster = cluster.parent
            yield cpu, cluster.path


def _shared_cache(cpu: Cpu, users: Counter[cores.Cache]) -> cores.Cache | None:
    return next((each for each in cpu.caches if users[each] > 1), None)


def _banks(tree: DT) -> list[Node]:
    chosen = tree.root.nodes.get("chosen")
    if (
        chosen
        and (path := properties.text(chosen, "zephyr,sram"))
        and path[1:]
        and tree.has_node(path)
    ):
        return [tree.get_node(path)]
    nodes = [node for node in tree.node_iter() if node.parent and properties.is_enabled(node)]
    return [
        node
        for node in nodes
        if properties.text(node, "device_type") == "memory"
        or (node.parent is tree.root and node.name.partition("@")[0] == "memory")
    ] or [node for node in nodes if "mmio-sram" in properties.strings(node, "compatible")]


def _memory_shares(tree: DT, cpus: Sequence[Cpu], chart: Chart) -> dict[int | None, int]:
    """What one core has, by its NUMA node."""
    banks = _banks(tree)
    sizes: Counter[int | None] = Counter()
    for bank in banks:
        sizes[properties.number(bank, "numa-node-id")] += sum(properties.region_sizes(bank))
    if not sizes.total():
        chart.note(Basis.UNKNOWN, "The size of memory, which a boot loader often fills in.")
        return {}
    where = some_of(bank.name for bank in banks)
    chart.note(Basis.READ, f"Memory: {size_text(sizes.total())} in {where}.")
    users = Counter(cpu.numa_node for cpu in cpus)
    if all(sizes[numa] for numa in users) and None not in users:
        chart.note(Basis.DERIVED, "`memory` is an even share of the core's NUMA node's.")
        return {numa: cores.memory_share(sizes[numa], count) for numa, count in users.items()}
    chart.note(Basis.DERIVED, "`memory` is an even share for each living core.")
    return dict.fromkeys(users, cores.memory_share(sizes.total(), len(cpus)))


class _Pricing:
    """Takes each core at its fastest lasting operating point."""

    def __init__(self, cpus: Sequence[Cpu], chart: Chart) -> None:
        self._chart = chart
        # As in Linux, capacities count only if every core has one.
        capacities = [cpu.capacity or 0 for cpu in cpus]
        self._best = max(capacities) if all(capacities) else None
        self._domains: dict[Node, str] = {}
        self._volts: dict[Node, float] = {}
        for cpu in cpus:
            if cpu.domain and cpu.domain not in self._domains:
                name = identifier(properties.label(cpu.domain), self._domains.values())
                self._domains[cpu.domain] = name
            if cpu.domain and cpu.points:
                self._volts[cpu.domain] = max(self._volts.get(cpu.domain, 0), cpu.points[-1].volts)

    def settings(self, cpu: Cpu) -> Settings:
        domain = {"domain": self._domains[cpu.domain]} if cpu.domain else {}
        return {**domain, **dict(self._running(cpu)), **dict(self._idle(cpu))}

    def _running(self, cpu: Cpu) -> Iterator[tuple[str, float]]:
        note = self._chart.note
        cycles = self._best / cpu.capacity if self._best and cpu.capacity else 1.0
        if self._best:
            note(Basis.READ, f"The capacity of {cpu.model} is {cpu.capacity} a cycle.")
        if not cpu.points:
            note(Basis.UNKNOWN, f"The clock of {cpu.model}, and so its time and energy.")
            return
        hertz, volts, watts = cpu.points[-1]
        volts = self._volts.get(cpu.domain, volts)  # one supply serves the most demanding
        rates = dict.fromkeys(amount(each.hertz, "Hz") for each in (cpu.points[0], cpu.points[-1]))
        points = counted(len(cpu.points), "operating point")
        note(Basis.READ, f"{cpu.model} runs at {' to '.join(rates)}, in {points}.")
        others = ", and the others in proportion to their capacity" if self._best else ""
        note(Basis.ASSUMED, f"At its highest clock, the best core does an `op` a cycle{others}.")
        yield "op_time", cycles / hertz
        if volts:
            yield "voltage", volts
        if energy := watts / hertz or cpu.capacitance * volts**2:
            origin = "`opp-microwatt`" if watts else "`dynamic-power-coefficient` and the voltage"
            note(Basis.DERIVED, f"`op_energy` is that of the cycles of an `op`, from {origin}.")
            yield "op_energy", cycles * energy
        else:
            note(Basis.UNKNOWN, f"The energy of {cpu.model}'s operations.")

    def _idle(self, cpu: Cpu) -> Iterator[tuple[str, float]]:
        note = self._chart.note
        if not cpu.idle_states:
            note(Basis.UNKNOWN, f"Whether and how {cpu.model} sleeps.")
            return
        state, *deeper = cpu.idle_states
        left = f"; {some_of(each.name for each in deeper)} went unused" if deeper else ""
        note(Basis.READ, f"Asleep is the shallowest idle state, {state.name}{left}.")
        note(
            Basis.DERIVED, "`sleep_after` is its least residency, and `wake_time` its exit latency."
        )
        yield from (("sleep_after", state.residency), ("wake_time", state.exit_time))


def _link(tree: DT, cpus: Mapping[Address, Cpu], chart: Chart) -> None:
    shared = [(at, x.name, x.identity) for at, cpu in cpus.items() for x in cpu.caches]
    members = cores.sharing([*shared, *((at, "cluster", at[1]) for at in cpus)])
    numa = _numa_groups(tree, cpus, chart)
    if not numa:
        members.setdefault(frozenset(cpus), "memory")
    groups = (Group(each, Kind(name, cores.SHARED_MEMORY)) for each, name in members.items())
    chart.groups = [group for group in (*groups, *numa) if len(group.members) > 1]
    if chart.groups:
        chart.note(Basis.ASSUMED, "All cores share memory: links join them at each level they do.")


def _numa_groups(tree: DT, cpus: Mapping[Address, Cpu], chart: Chart) -> list[Group]:
    nodes: dict[int, frozenset[Address]] = {}
    for address, cpu in cpus.items():
        nodes[cpu.numa_node or 0] = nodes.get(cpu.numa_node or 0, frozenset()) | {address}
    if len(nodes) == 1:
        return []
    distances: dict[frozenset[int], int] = {}
    for node in tree.node_iter():
        if "numa-distance-map-v1" in properties.strings(node, "compatible"):
            matrix = properties.cells(node, "distance-matrix")
            for *ends, distance in zip(matrix[::3], matrix[1::3], matrix[2::3], strict=False):
                distances[frozenset(ends)] = max(distances.get(frozenset(ends), 0), distance)
    chart.constants[_LATENCY] = "100[ns]"
    chart.note(Basis.READ, f"{len(nodes)} NUMA nodes; links take the longer distance of each pair.")
    chart.note(Basis.ASSUMED, f"`{_LATENCY}`, a round figure, since NUMA distances are ratios.")

    def group(name: str, ends: Sequence[int], distance: int) -> Group:
        latency = Expression(f"{distance / _LOCAL_DISTANCE:g} * {_LATENCY}")
        members = frozenset().union(*(nodes[end] for end in ends))
        return Group(members, Kind(name, {**cores.SHARED_MEMORY, "latency": latency}))

    remote = {}
    for pair in combinations(sorted(nodes), 2):
        remote[pair] = distances.get(frozenset(pair), 2 * _LOCAL_DISTANCE)
        if frozenset(pair) not in distances:
            chart.note(Basis.ASSUMED, "NUMA nodes with no stated distance are twice as far.")
    farthest = max(remote.values())
    return [
        *(group(f"numa{each}", [each], _LOCAL_DISTANCE) for each in sorted(nodes)),
        *(group("numa{} {}".format(*ends), ends, d) for ends, d in remote.items() if d < farthest),
        group("remote", list(nodes), farthest),
    ]
