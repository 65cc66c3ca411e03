"""What a device tree says of one processor, by the specification and Linux's bindings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from devicetree.dtlib import Node

from graticule_backends.cartography.cores import Cache
from graticule_backends.cartography.device_tree.properties import (
    cells,
    is_enabled,
    label,
    number,
    target,
    targets,
    text,
)

_MICRO = 1e-6


class OperatingPoint(NamedTuple):
    hertz: float
    volts: float = 0.0  # 0 if not stated
    watts: float = 0.0


class IdleState(NamedTuple):
    residency: float  # the shortest stay that saves energy
    exit_time: float
    name: str


@dataclass(frozen=True, slots=True)
class Cpu:
    node: Node
    model: str
    is_alive: bool
    capacity: int | None  # work a cycle, relative to the others'
    capacitance: float  # joules a cycle at one volt; 0 if not stated
    points: tuple[OperatingPoint, ...]  # the fastest last
    idle_states: tuple[IdleState, ...]  # the shallowest first
    caches: tuple[Cache, ...]
    domain: Node | None
    numa_node: int | None


def read_cpu(node: Node) -> Cpu:
    # A `disabled` processor that has a way to be enabled is only waiting to be started.
    can_start = "enable-method" in node.props or "enable-method" in node.parent.props
    return Cpu(
        node,
        text(node, "compatible").rpartition(",")[2] or "core",
        is_enabled(node) or (text(node, "status") == "disabled" and can_start),
        number(node, "capacity-dmips-mhz"),
        (number(node, "dynamic-power-coefficient") or 0) * 1e-12,  # from µW/MHz/V²
        tuple(sorted(point for point in _points(node) if point.hertz)),
        tuple(sorted(_idle_states(node))),
        tuple(_caches(node)),
        _domain(node),
        number(node, "numa-node-id"),
    )


def _points(cpu: Node) -> Iterator[OperatingPoint]:
    if table := target(cpu, "operating-points-v2"):
        for point in table.nodes.values():
            if is_enabled(point) and "turbo-mode" not in point.props:
                yield OperatingPoint(
                    number(point, "opp-hz", width=2) or 0,
                    (number(point, "opp-microvolt") or 0) * _MICRO,
                    (number(point, "opp-microwatt") or 0) * _MICRO,
                )
    elif pairs := cells(cpu, "operating-points"):
        for kilohertz, microvolts in zip(pairs[::2], pairs[1::2], strict=False):
            yield OperatingPoint(kilohertz * 1e3, microvolts * _MICRO)
    else:
        clocks = targets(cpu, "clocks", "#clock-cells")[:1]
        fixed = (clock for clock in clocks if text(clock, "compatible") == "fixed-clock")
        rates = (number(each, "clock-frequency", width=2) for each in (cpu, cpu.parent, *fixed))
        yield OperatingPoint(next(filter(None, rates), 0))


def _power_domains(node: Node) -> list[Node]:
    return targets(node, "power-domains", "#power-domain-cells")


def _idle_states(cpu: Node) -> Iterator[IdleState]:
    states = [*targets(cpu, "cpu-idle-states"), *targets(cpu, "cpu-power-states")]
    for domain in _power_domains(cpu):
        states += targets(domain, "domain-idle-states")
    for state in filter(is_enabled, states):
        residency, exit_ = number(state, "min-residency-us"), number(state, "exit-latency-us")
        if residency is not None:
            yield IdleState(residency * _MICRO, (exit_ or 0) * _MICRO, label(state))


def _caches(cpu: Node) -> Iterator[Cache]:
    for name, prefix in (("l1i", "i-"), ("l1d", "d-"), ("l1", "")):
        if size := number(cpu, f"{prefix}cache-size"):
            yield Cache(name, size, cpu.path)
    seen, level = [cpu], 1
    while (cache := target(seen[-1], "next-level-cache")) and cache not in seen:
        seen.append(cache)
        level = number(cache, "cache-level") or level + 1
        if is_enabled(cache):
            size = number(cache, "cache-size") or number(cache, "d-cache-size")
            yield Cache(f"l{level}", size, cache.path)


def _domain(cpu: Node) -> Node | None:
    """What ties its voltage to others': a regulator, a shared table, or else a power domain."""
    for name in ("cpu-supply", "cpu0-supply", "proc-supply"):
        if supply := target(cpu, name):
            return supply
    table = target(cpu, "operating-points-v2")
    if table and "opp-shared" in table.props:
        return table
    for domain in _power_domains(cpu)[:1]:
        # One that takes an argument stands for many domains, and a core's own joins it to none.
        if not number(domain, "#power-domain-cells"):
            return next(iter(_power_domains(domain)), domain)
    return None
