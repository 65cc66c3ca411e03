"""The history of a run of the GA144's binary words, in which every node with code is a strand."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from graticule_analysis.hardware.floor import Tile
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.systems.network import Network
from graticule_backends import pipeline
from graticule_backends.errors import reported
from graticule_backends.ga144.backend import image_of
from graticule_backends.ga144.costs import energy_pj
from graticule_backends.ga144.geometry import node_number
from graticule_backends.ga144.image import Image
from graticule_backends.ga144.instructions import WORD_BITS
from graticule_backends.ga144.replay import run_as_declared
from graticule_backends.ga144.running import PACE, Run
from graticule_backends.ga144.stations import Role
from graticule_backends.map.f18a_probes import PICOSECONDS, Probes
from graticule_backends.map.history import (
    NONE,
    TOO_LONG,
    History,
    Json,
    Line,
    Spans,
    Strand,
    Wait,
    Way,
    waiting,
)
from graticule_backends.map.request import Request
from graticule_backends.running.ports import read_inputs, unread_notes
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.elaborate.declarations import elaborate
from graticule_language.names import spelling
from graticule_language.query import Database
from graticule_language.types import Direction

_BASIS = (
    "estimated by running the binary words in a simulator of the GA144, with GreenArrays' typical "
    "times and energy, pins included; nothing was measured on hardware"
)


def f18a_history(db: Database, network: Network, chip: Chip, request: Request) -> History:
    """Raises ProgramError or UsageError."""
    entry = network.place.declaration
    target = spelling(db, entry.module, chip.declaration)
    options = pipeline.Options(target, request.number, policy=request.policy)
    job = pipeline.prepare_run(db, entry, options)[1]
    image = image_of(job)
    probes = Probes(image, db.checkpoint)
    with reported():
        inputs = read_inputs(network, request.data, job.number, checked=True)
        allowance = Allowance(request.steps, PACE)
        run = Run(image, inputs, allowance, request.take, prepare=probes.attach)

    numbers = {tile: number for number, tile in enumerate(image.residents)}
    lines, carried = _lines(image, network, run, numbers)
    waits = _waits(run, numbers, carried)
    deadlock, failure = _stuck(waits, run, image), run.failure
    if deadlock and not failure:
        failure = _declared_deadlock(image, network, inputs, request)
    unread = {stream: len(rows) - run.taken(stream) for stream, rows in inputs.items()}
    notes = unread_notes(network, inputs, Outcome(run.outputs, unread))
    if probes.is_full:
        notes = [TOO_LONG]

    ways = list(carried)
    events, hops = probes.transfers(ways, list(carried.values()))
    stretches, sleeps = probes.spans()
    held = probes.held(ways)
    report = _report(run, chip, network, probes, held)
    named = job.policy.name if job.policy else (own := elaborate(db, entry).policy) and own.name
    return History(
        label=f"{chip.name} with {named}" if named else chip.name,
        basis=_BASIS,
        chip=chip,
        network=network,
        report={**report, "events": len(events.time)},
        strands=list(_strands(image, network, run, lines, waits)),
        lines=lines,
        ways=[Way(*way, share) for way, share in zip(ways, held, strict=True)],
        events=events,
        stretches=stretches,
        sleeps=sleeps,
        wakes=Spans(np.zeros(0, np.int64), *np.zeros((3, 0))),
        hops=hops,
        powers=np.zeros((len(numbers), 3)),
        empty_power=lambda _: 0.0,
        word_bits=WORD_BITS,
        deadlock=deadlock if failure and failure.code is Code.DEADLOCK else [],
        failures=[failure] if failure else [],
        notes=notes,
        machines=probes.machines(),
        machines_cut=probes.remark,
    )


def _lines(
    image: Image, network: Network, run: Run, numbers: Mapping[Tile, int]
) -> tuple[list[Line], dict[tuple[Tile, Tile], int]]:
    """The streams, and then one for each link to a hub. Also, which is on each way."""
    circuit, tiles = image.circuit, image.arrangement.tiles
    lines, carried = [], dict[tuple[Tile, Tile], int]()
    for number, stream in enumerate(circuit.design.streams):
        legs = [leg for leg in circuit.legs if leg.stream == number]
        writers, readers = (
            [part for leg in legs if isinstance(part := leg.ends[end], int)] for end in (0, 1)
        )
        port = None if stream.channel is None else network.channels[stream.channel].port
        route = image.hops_of(number)
        own = [
            (start, end)
            for link, path in zip(circuit.links, image.arrangement.paths, strict=True)
            if [circuit.legs[leg].stream for leg in link.legs] == [number]
            and link.filler.role is not Role.HUB
            for start, end in pairwise(path)
        ]
        carried |= dict.fromkeys(own, number)
        words = max((run.machine.seats[end].received[start] for start, end in own), default=0)
        values = len(run.outputs.get(number, ())) if port is Direction.OUT else None
        lines.append(
            Line(
                stream.name,
                None if stream.channel is None else stream.token,
                stream.depth,
                port,
                numbers[tiles[writers[0]]] if writers else NONE,
                [numbers[tiles[each]] for each in readers],
                route,
                words // max(stream.layout.words, 1) if values is None else values,
                stream.place,
            )
        )
    for link, path in zip(circuit.links, image.arrangement.paths, strict=True):
        if link.filler.role is Role.HUB:
            route = list(pairwise(path))
            ways = [*route, *(hop[::-1] for hop in route)]
            carried |= dict.fromkeys(ways, len(lines))
            name = f"{link.filler.name} to hub {node_number(path[-1]):03}"
            seats, (start, end) = run.machine.seats, route[0]
            words = seats[end].received[start] + seats[start].received[end]
            ends = numbers[path[0]], [numbers[path[-1]]]
            lines.append(Line(name, None, 0, None, *ends, route, words, link.filler.place))
    return lines, carried


def _waits(
    run: Run, numbers: Mapping[Tile, int], carried: Mapping[tuple[Tile, Tile], int]
) -> dict[int, Wait]:
    """Of each node that sleeps at a link, and has not ended."""
    found = {}
    for tile, seat in run.machine.seats.items():
        address, word = seat.access
        for other in seat.partners.get(address, ()) if seat.is_asleep else ():
            way = (other.tile, tile) if word is None else (tile, other.tile)
            if way in carried and not run.stop_at(tile):
                own = numbers[tile]
                found[own] = Wait(own, word is not None, carried[way], numbers[other.tile])
    return found


def _stuck(waits: Mapping[int, Wait], run: Run, image: Image) -> list[Wait]:
    """A cycle of waits, or else a write that a node which has ended will never take."""
    if run.machine.is_halted:
        return []
    try:
        TopologicalSorter({own: [wait.other] for own, wait in waits.items()}).prepare()
    except CycleError as error:
        return [waits[each] for each in error.args[1][:0:-1]]
    tiles = list(image.residents)
    return [each for each in waits.values() if each.is_send and run.stop_at(tiles[each.other])][:1]


def _declared_deadlock(
    image: Image, network: Network, inputs: Mapping[int, Sequence[Row]], request: Request
) -> Diagnostic | None:
    """A relay may be left holding a value that the channel's depth allows, so `run` decides."""
    try:
        run_as_declared(image, network, inputs, Allowance(request.steps, PACE), request.take)
    except DiagnosticError as error:
        return error.diagnostic
    return None


def _strands(
    image: Image, network: Network, run: Run, lines: Sequence[Line], waits: Mapping[int, Wait]
) -> Iterator[Strand]:
    parts, seen = image.circuit.design.parts, set[int]()
    for number, (tile, resident) in enumerate(image.residents.items()):
        station, kernel, process = resident.station, None, NONE
        name = f"{station.name}: {station.role} {node_number(tile):03}"
        if station.role is Role.KERNEL:
            name, own = station.name, parts[number].process
            kernel = network.processes[own].kernel.declaration
            process = NONE if own in seen else own
            seen.add(own)
        state = "waits at its pin" if run.machine.seats[tile].is_asleep else "was stopped"
        if stop := run.stop_at(tile):
            state = "failed a check" if stop.reason else "ended"
        elif wait := waits.get(number):
            state = waiting(wait.is_send, lines[wait.channel].name)
        place = network.processes[own].place if kernel else station.place
        memory = -(-len(resident.assembly.words) * WORD_BITS // 8)
        yield Strand(name, station.role.value, kernel, process, tile, place, memory, state)


def _report(run: Run, chip: Chip, network: Network, probes: Probes, held: Sequence[float]) -> Json:
    nodes = [seat.node for seat in run.machine.seats.values()]
    running_ps, seconds = sum(node.running_ps for node in nodes), probes.seconds
    running, joules = running_ps / PICOSECONDS, energy_pj(running_ps) * 1e-12
    tiles, on_links = len(chip.fabric.nodes), sum(held) * seconds
    return {
        "time_seconds": seconds,
        "energy_joules": {"total": joules, **probes.joules_by_role()},
        "mean_power_watts": joules / seconds if seconds else None,
        "activity_volume_seconds": {
            "total": running + on_links,
            "tiles": running,
            "links": on_links,
        },
        "utilisation": running / (seconds * len(nodes)) if seconds else 0.0,
        "saturation": max(held, default=0.0),
        "dormancy": {
            "asleep": 1 - running / (seconds * tiles) if seconds else 0.0,
            "empty_tiles": tiles - len(nodes),
        },
        "operations": {"instructions": sum(node.instructions for node in nodes)},
        "ports": {
            network.channels[stream].name: {
                "values": len(rows),
                "latency_seconds": None,
                "throughput_per_second": probes.throughput(stream, len(rows)),
            }
            for stream, rows in run.outputs.items()
        },
        "assumed": {},
    }
