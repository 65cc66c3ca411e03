"""What a finished simulation came to, as JSON."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any

from graticule_analysis.costs import TICKS_A_SECOND, seconds
from graticule_analysis.ir.interpreter import Send
from graticule_backends.running.fabric import Link, Medium, Tile
from graticule_backends.running.scheduler import Scheduler
from graticule_backends.running.state import Node, Outlet, Pipe
from graticule_backends.running.waits import Wait
from graticule_backends.simulation.layout import Layout

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Times:
    """Of one tile. They add up to the whole run."""

    running: int
    waking: int
    blocked: int
    asleep: int


class Accounts:
    """Closes the tiles' last idle spells, so there is one for each run."""

    def __init__(self, run: Scheduler, layout: Layout) -> None:
        self._run, self._layout = run, layout
        self._held: Counter[Medium] = Counter()
        for link, carried in layout.carried.items():
            self._held[link.medium] += sum(pipe.sent * each.occupied for pipe, each in carried)
        self._hosted: dict[Tile, list[Node]] = {tile: [] for tile in layout.tiles}
        for node in run.nodes:
            self._hosted[node.tile].append(node)
        for tile in layout.tiles:
            if tile.free < run.now:
                tile.idle_until(run.now)
        self._times = {tile: self._times_of(tile) for tile in layout.tiles}

    def report(self) -> Json:
        run, layout, times = self._run, self._layout, self._times.values()
        energy = self._energy()
        on_tiles = sum(each.running + each.waking for each in times)
        on_links = self._held.values()
        tile_time = run.now * len(layout.tiles)
        return {
            "events": count_events(run.pipes),
            "time_seconds": seconds(run.now),
            "energy_joules": {term: _tidy(joules) for term, joules in energy.items()},
            "mean_power_watts": _tidy(energy["total"] / seconds(run.now)) if run.now else None,
            "activity_volume_seconds": {
                "total": seconds(on_tiles + sum(on_links)),
                "tiles": seconds(on_tiles),
                "links": seconds(sum(on_links)),
            },
            "utilisation": _share(sum(each.running for each in times), tile_time),
            "saturation": _share(max(on_links, default=0), run.now),
            "dormancy": self._dormancy(),
            "ports": {pipe.channel.name: _port(pipe.outlet) for pipe in run.pipes if pipe.outlet},
            "nodes": {node.process.name: self._node(node) for node in run.nodes},
            "tiles": [self._tile(tile) for tile in layout.tiles],
            "links": [
                {"from": list(start), "to": list(end), **self._link(link)}
                for (start, end, *_), link in layout.links.items()
            ],
        }

    def _times_of(self, tile: Tile) -> _Times:
        running = sum(node.running for node in self._hosted[tile])
        waking = tile.wakes * tile.wake_time
        return _Times(running, waking, self._run.now - running - waking - tile.asleep, tile.asleep)

    def _tile_energy(self, tile: Tile) -> dict[str, float]:
        figures, times = self._layout.tile_costs[tile.number].figures, self._times[tile]
        changes = tile.sleeps * figures["sleep_energy"] + tile.wakes * figures["wake_energy"]
        return {
            "operations": fsum(node.energy for node in self._hosted[tile]),
            "running": seconds(times.running + times.waking) * figures["running_power"],
            "blocked": seconds(times.blocked) * figures["blocked_power"],
            "asleep": seconds(times.asleep) * figures["asleep_power"],
            "transitions": changes,
        }

    def _energy(self) -> dict[str, float]:
        layout = self._layout
        terms = dict.fromkeys(
            ("operations", "links", "running", "blocked", "asleep", "transitions"), 0.0
        )
        for tile in layout.tiles:
            for term, joules in self._tile_energy(tile).items():
                terms[term] += joules
        terms["links"] = fsum(map(self._link_energy, layout.links.values()))
        terms["asleep"] += seconds(self._run.now) * layout.empty_power
        return {"total": fsum(terms.values()), **terms}

    def _dormancy(self) -> Json:
        layout, now = self._layout, self._run.now
        asleep = sum(tile.asleep for tile in layout.tiles) + layout.empty_tiles * now
        spells: Counter[int] = Counter()
        for tile in layout.tiles:
            spells.update(tile.spells)
        return {
            "asleep": _share(asleep, now * (len(layout.tiles) + layout.empty_tiles)),
            "empty_tiles": layout.empty_tiles,
            "idle_spells": [
                {"from_seconds": seconds(10**decade), "count": count}
                for decade, count in sorted(spells.items())
            ],
        }

    def _node(self, node: Node) -> Json:
        return {
            "at": self._position(node.tile),
            "utilisation": _share(node.running, self._run.now),
            "running_seconds": seconds(node.running),
            "queued_seconds": seconds(node.queued),
            "energy_joules": _tidy(node.energy),
            "has_ended": node.has_ended,
        }

    def _tile(self, tile: Tile) -> Json:
        times = self._times[tile]
        return {
            "at": self._position(tile),
            "nodes": [node.process.name for node in self._hosted[tile]],
            "running_seconds": seconds(times.running),
            "waking_seconds": seconds(times.waking),
            "blocked_seconds": seconds(times.blocked),
            "asleep_seconds": seconds(times.asleep),
            "sleeps": tile.sleeps,
            "wakes": tile.wakes,
            "energy_joules": _tidy(fsum(self._tile_energy(tile).values())),
        }

    def _link(self, link: Link) -> Json:
        pipes = [pipe for pipe, _ in self._layout.carried[link]]
        return {
            "channels": [pipe.channel.name for pipe in pipes],
            "values": sum(pipe.sent for pipe in pipes),
            "saturation": _share(self._held[link.medium], self._run.now),
            "queued_seconds": seconds(link.queued),
            "energy_joules": _tidy(self._link_energy(link)),
        }

    def _link_energy(self, link: Link) -> float:
        return fsum(pipe.sent * each.energy for pipe, each in self._layout.carried[link])

    def _position(self, tile: Tile) -> list[int] | None:
        position = self._layout.positions[tile.number]
        return None if position is None else list(position)


def count_events(pipes: Iterable[Pipe]) -> int:
    """The sends and receives so far."""
    return sum(
        (pipe.sent if pipe.writer else 0) + sum(inbox.taken for inbox in pipe.inboxes)
        for pipe in pipes
    )


def describe_waits(waits: Sequence[Wait]) -> list[Mapping[str, str]]:
    return [
        {
            "node": wait.node.process.name,
            "operation": "send" if isinstance(wait.event, Send) else "recv",
            "channel": wait.channel.name,
            "waits_for": wait.other.process.name,
        }
        for wait in waits
    ]


def _port(outlet: Outlet) -> Json:
    times, latencies = outlet.times, outlet.latencies
    span, latency = times.most - times.first, None
    if latencies.count:
        latency = {
            "first": seconds(latencies.first),
            "min": seconds(latencies.least),
            "mean": _tidy(seconds(latencies.total) / latencies.count),
            "max": seconds(latencies.most),
        }
    return {
        "values": times.count,
        "first_seconds": seconds(times.first) if times.count else None,
        "last_seconds": seconds(times.most) if times.count else None,
        "throughput_per_second": _tidy((times.count - 1) * TICKS_A_SECOND / span) if span else None,
        "latency_seconds": latency,
    }


def _share(part: int, whole: int) -> float:
    return _tidy(part / whole) if whole else 0.0


def _tidy(number: float) -> float:
    """Without the last digits, which adding up has blurred."""
    return float(f"{number:.10g}")
