"""Charts the host, by asking its operating system and timing small loops."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

from graticule_backends.cartography import cores
from graticule_backends.cartography.chart import Basis, Chart, Group, Kind, Settings, Site
from graticule_backends.cartography.probe import host
from graticule_backends.cartography.probe.host import Core
from graticule_backends.cartography.probe.stopwatch import PAYLOAD, Exchange, Stopwatch
from graticule_backends.cartography.spelling import size_text, some_of
from graticule_backends.cpu.machine import Processor
from graticule_language.chips.fabric import Address
from graticule_language.prose import counted


def chart_host(seconds: float) -> Chart:
    """`seconds` is spent on each loop."""
    found = host.read_cores(host.allowed_cores())
    return chart_cores(found, host.memory_size(), Stopwatch(seconds))


def chart_cores(found: Sequence[Core], memory: int | None, watch: Stopwatch) -> Chart:
    chart = Chart("host", f"A host with {Processor.host().name} processors.")
    placed = dict(zip(cores.in_rows([core.cluster for core in found]), found, strict=True))
    chart.note(Basis.READ, f"This process may use {counted(len(found), 'logical core')}.")
    cores.note_caches(chart, (cache for core in found for cache in core.caches))
    shared: Settings = {}
    if memory:
        chart.note(Basis.READ, f"Memory: {size_text(memory // 2**20 * 2**20)}.")
        chart.note(Basis.DERIVED, "`memory` is an even share for each of these cores.")
        shared = {"memory": cores.memory_share(memory, len(found))}
    else:
        chart.note(Basis.UNKNOWN, "The size of memory.")

    kinds: dict[Hashable, Kind] = {}
    for address, core in placed.items():
        if core.model not in kinds:
            times = {f"{work}_time": time for work, time in watch.operations(core.number).items()}
            settings = {**shared, **cores.cache_settings(core.caches), **times}
            kinds[core.model] = Kind(f"like cpu{core.number}", settings)
        chart.sites[address] = Site(f"cpu{core.number}", kinds[core.model])
    where = some_of(kind.name.removeprefix("like ") for kind in kinds.values())
    chart.note(
        Basis.MEASURED,
        f"On {where}, each operation's time in a chain of dependent float64 operations. `math` is "
        "the mean of sqrt, sin and log, and `memory` a load from the nearest cache.",
    )
    _link(placed, watch, chart)
    if not host.CAN_PIN:
        chart.note(Basis.UNKNOWN, "Which cores ran the loops, since threads cannot be pinned here.")
    chart.note(Basis.UNKNOWN, "Energies, powers, sleep, and `port_time`.")
    return chart


def _link(placed: Mapping[Address, Core], watch: Stopwatch, chart: Chart) -> None:
    levels = cores.sharing(
        [
            *((at, x.name, x.identity) for at, core in placed.items() for x in core.caches),
            *((at, "numa", core.numa_node) for at, core in placed.items() if core.numa_node),
            *((at, "memory", None) for at in placed),
        ]
    )
    measured: dict[Hashable, Exchange] = {}
    for members, name in levels.items():
        inner = [each for each in levels if each < members]
        pairs = combinations(sorted(members), 2)
        pair = next((x for x in pairs if not any(each.issuperset(x) for each in inner)), None)
        if pair is None:
            continue
        likeness = name, frozenset(Counter(placed[each].model for each in members).items())
        if likeness not in measured:
            sender, receiver = (placed[each].number for each in pair)
            measured[likeness] = watch.exchange(sender, receiver)
            _note_exchange(
                chart, f"cpu{sender} to cpu{receiver}, through {name}", measured[likeness]
            )
        figures = {key: value for key, value in measured[likeness]._asdict().items() if value}
        chart.groups.append(Group(members, Kind(name, {**cores.SHARED_MEMORY, **figures})))
    if measured:
        chart.note(Basis.ASSUMED, "Cores that share the same are as near as the pair measured.")
    else:
        chart.note(Basis.UNKNOWN, "Links, since there is one core.")


def _note_exchange(chart: Chart, route: str, exchange: Exchange) -> None:
    methods = {
        "latency": "half of a flag's round trip",
        "bandwidth": f"{size_text(PAYLOAD)} copied into a shared buffer and out again",
    }
    for figure, method in methods.items():
        if getattr(exchange, figure):
            chart.note(Basis.MEASURED, f"The {figure} from {route}: {method}.")
        else:
            reason = "the host was too busy; try again, or with more `--seconds`"
            chart.note(Basis.UNKNOWN, f"The {figure} from {route}: {reason}.")
