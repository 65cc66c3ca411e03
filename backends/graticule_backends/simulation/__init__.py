"""Runs a system on real values against a chip's costs, to estimate its time and energy."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.costs import BASIS, Pricing, Work, costs_of, seconds
from graticule_analysis.ir.model import Function
from graticule_analysis.systems.parts import chips_of, spread
from graticule_analysis.tariff import Tariff, assumed_by
from graticule_backends import pipeline, targets
from graticule_backends.backend import System
from graticule_backends.errors import UsageError, reported
from graticule_backends.mesh import place_system
from graticule_backends.mesh.placed import Placement
from graticule_backends.running.fabric import Meter, Record
from graticule_backends.running.ports import encode_outputs, read_inputs, unread_notes
from graticule_backends.running.scheduler import Allowance, Instruments, Scheduler
from graticule_backends.running.waits import deadlock_of, endless_waits
from graticule_backends.simulation.kernels import PACE, MeteredKernel
from graticule_backends.simulation.layout import Layout, lay_out, spread_out
from graticule_backends.simulation.report import (
    Accounts,
    Json,
    count_events,
    describe_waits,
)
from graticule_backends.simulation.trace import Recorder, header_of
from graticule_language import modules
from graticule_language.chips import Chip, Family
from graticule_language.chips.offered import selects
from graticule_language.chips.prices import Prices
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.formats import RealFormat
from graticule_language.names import spelling
from graticule_language.places import Declaration
from graticule_language.query import Database

__all__ = ["HANGS", "SIMULATED_ANYWAY", "Progress", "Simulation", "simulate"]

# A simulation is how one looks into these.
HANGS = (Code.DEADLOCK, Code.RATE_MISMATCH)
SIMULATED_ANYWAY = (*HANGS, Code.UNMET_REQUIREMENT)

_SECONDS_BETWEEN_PROGRESS = 1.0
_BEATS_BEFORE_A_SEARCH = 32


@dataclass(frozen=True, slots=True)
class Simulation:
    """After a failure, the rest is of the run up to then."""

    output: Mapping[str, object]  # as `run` gives it
    report: Json
    notes: tuple[str, ...]
    failures: tuple[Diagnostic, ...]  # a deadlock, a failed check or the limit passed
    placement: Placement | None


@dataclass(frozen=True, slots=True)
class Progress:
    events: int
    seconds: float  # simulated
    read: int  # of the input values
    given: int


def simulate(
    db: Database,
    entry: Declaration,
    data: object = None,
    *,
    target: str | None = None,
    policy: str | None = None,
    number: str | None = None,
    take: int | None = None,
    steps: int | None = None,
    recorders: Sequence[Recorder] = (),
    progress: Callable[[Progress], None] = lambda _: None,
    trial: Prices = (),
    placement: Placement | None = None,
    observer: Callable[[Scheduler, Layout], None] = lambda *_: None,
    allows_several_chips: bool = False,
) -> Simulation:
    """`data` is as for `run`. Without a target, it is the first chip that the system names.
    `progress` is called as the run starts, and then about once a second. `trial` has costs to
    take for the chip's, and `placement` is that of an earlier run of this system on this chip.
    `observer` is called as the run starts and every few thousand turns, and may stop it. A system
    on several chips, if allowed, is not placed, and each kernel has its own chip's costs.

    Raises ProgramError or UsageError if the simulation cannot start.
    """
    pipeline.check_limits(take, steps)
    real = pipeline.number_format(pipeline.Options(number=number))
    whole = spread(db, entry) if allows_several_chips else None
    system = _system(db, entry, real, is_spread=whole is not None)
    network, chip = system.network, _chip(db, entry, system, target)
    name = chip.name if chip else targets.REFERENCE
    with reported():
        inputs = read_inputs(network, {} if data is None else data, real, checked=True)

    costs, meter, watch = costs_of(chip, trial=trial), Meter(), _Watch(db, recorders, progress)
    chosen = targets.find_policy(db, entry.module, policy, chip)
    kinds, hosts = [costs], [0] * len(system.code)
    if whole:
        homes = chips_of(db, whole, chip)
        distinct = list(dict.fromkeys(homes))
        kinds, hosts = list(map(costs_of, distinct)), list(map(distinct.index, homes))
    elif chip and chip.grid and chip.family is Family.AIE and not placement:
        from graticule_backends.xdna2.layout import placement_of

        options = pipeline.Options(spelling(db, entry.module, chip.declaration), policy=policy)
        placement = placement_of(pipeline.prepare(db, entry, options)[1])
    elif chip and chip.places_kernels:
        placement = placement or place_system(db, network, chip, chosen)
    if placement:
        tariff = placement.objective.tariff
        tariff = Tariff(tariff.floor, trial) if trial else tariff
        kinds, hosts = tariff.kinds, list(map(tariff.kind, placement.plan.tiles))
    keys = list(zip(system.code, hosts, strict=True))
    kernels = {
        key: MeteredKernel(key[0], real, kinds[key[1]], meter) for key in dict.fromkeys(keys)
    }

    def heartbeat(run: Scheduler) -> None:
        watch.heartbeat(run)
        observer(run, layout)

    instruments = Instruments(meter, watch.log, heartbeat)
    programs = [kernels[key] for key in keys]
    run = Scheduler(network, programs, inputs, Allowance(steps, PACE), take, instruments)
    if placement:
        layout = lay_out(run.nodes, run.pipes, placement, tariff, watch.log)
    else:
        layout = spread_out(run.nodes, map(kinds.__getitem__, hosts), watch.log)

    about = {"name": entry.name, "target": name, "number": real.name}
    for recorder in recorders:
        recorder.begin({**about, **header_of(run.nodes, run.pipes, layout, costs)})
    heartbeat(run)
    run.advance()

    waits = endless_waits(run.nodes)
    failures = [deadlock_of(network, waits)] if waits else []
    if run.failure and not (waits and run.is_over_limit):
        failures.append(run.failure)
    done = sum((kernel.work() for kernel in kernels.values()), Counter())
    report = {
        **about,
        "basis": BASIS,
        "placed": layout.grid is not None,
        "assumed": _assumed(dict.fromkeys(system.code), layout),
        "ending": failures[0].code.value if failures else "take" if run.has_enough else "quiet",
        "deadlock": describe_waits(waits),
        "operations": {work.value: done[work] for work in Work},
        **Accounts(run, layout).report(),
    }
    watch.flush()
    for recorder in recorders:
        recorder.finish(report)
    outcome = run.outcome()
    notes = [
        *unread_notes(network, inputs, outcome),
        *([] if number else _unselected(system, chip)),
    ]
    output = encode_outputs(network, outcome)
    return Simulation(output, report, tuple(notes), tuple(failures), placement)


def _system(db: Database, entry: Declaration, real: RealFormat, is_spread: bool) -> System:
    subject = None
    if is_spread:
        options = pipeline.Options(targets.REFERENCE, real.word)
        subject = pipeline.prepare(db, entry, options)[1].subject
    elif modules.keyword(db, entry) == "system":
        subject = pipeline.lower(db, entry, real)
    if not isinstance(subject, System):
        what = f"`{entry.name}` is declared with `{modules.keyword(db, entry)}`"
        raise UsageError(f"{what}; only a `system` can be simulated")
    return subject


def _chip(db: Database, entry: Declaration, system: System, target: str | None) -> Chip | None:
    if target is not None:
        return targets.find_chip(db, entry.module, target)
    return next((chip for chip, _ in system.network.chips), None)


def _unselected(system: System, chip: Chip | None) -> Iterator[str]:
    if chip and selects(chip):
        from graticule_analysis.selection.transform import has_plain_reals

        if any(map(has_plain_reals, set(system.code))):
            yield (
                f"reals were computed in float64; for the formats that `{chip.name}` chooses, "
                f"use `graticule run --target reference --as {chip.name}`"
            )


def _assumed(code: Iterable[Function], layout: Layout) -> dict[str, float | None]:
    """The figures that the chip leaves out, but for those of work that this system never does."""
    unused: set[str | None] = {*Work}
    for function in code:
        unused.difference_update(map(Pricing(costs_of(None), function).work, function.body.walk()))
    return {
        setting: figure
        for setting, figure in assumed_by(layout.tile_costs, layout.link_costs).items()
        if setting.partition("_")[0] not in unused
    }


class _Watch:
    """Hands on records and progress, and stops a long run of which a part has deadlocked."""

    def __init__(
        self, db: Database, recorders: Sequence[Recorder], progress: Callable[[Progress], None]
    ) -> None:
        self.log: list[Record] | None = [] if recorders else None
        self._db = db
        self._recorders = recorders
        self._progress = progress
        self._due = 0.0
        self._beats, self._next_search = 0, _BEATS_BEFORE_A_SEARCH

    def heartbeat(self, run: Scheduler) -> None:
        self._db.checkpoint()
        self.flush()
        self._beats += 1
        if self._beats == self._next_search:
            self._next_search *= 2
            if endless_waits(run.nodes):
                run.stop()
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_PROGRESS
            given = sum(len(pipe.given) for pipe in run.pipes)
            read = given - sum(run.outcome().unread.values())
            self._progress(Progress(count_events(run.pipes), seconds(run.now), read, given))

    def flush(self) -> None:
        if self.log:
            for recorder in self._recorders:
                recorder.record(self.log)
            self.log.clear()
