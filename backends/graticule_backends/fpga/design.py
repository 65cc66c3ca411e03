"""A job as a circuit, with what is known of its size and speed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.amounts import amount
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.model import Op
from graticule_backends.backend import Job, System
from graticule_backends.fpga.assembly import Assembly
from graticule_backends.fpga.device import BLOCK_RAM, DSP, NOUNS, Device, device_of, usage_of
from graticule_backends.fpga.lowering import Setting
from graticule_backends.fpga.machine import machine
from graticule_backends.fpga.netlist import Instance, Module
from graticule_backends.fpga.planning import Choices, Planner
from graticule_backends.fpga.rates import Pace, required
from graticule_backends.fpga.routines import Routine
from graticule_backends.fpga.schedule import Plan
from graticule_backends.fpga.source import Source, declared
from graticule_backends.fpga.timing import Fabric
from graticule_backends.fpga.topology import Topology, topology_of
from graticule_language.diagnostics import Code, Diagnostic, Label, Severity
from graticule_language.requirements import Rate

_LEAST_STEP = 1.5  # by which sharing grows, until a design fits
_HINTS = {
    DSP: "a lower `sample_rate`, or a faster `clock`, lets multipliers be shared",
    BLOCK_RAM: "shorten the arrays and the channels, or give their values narrower ranges",
}


@dataclass(frozen=True, eq=False)
class Design:
    job: Job
    device: Device
    top: Module
    instances: Sequence[Instance]  # for each node
    plans: Mapping[Routine, Plan]
    depths: Mapping[int, int]  # of each channel's queues
    pace: Pace
    rates: Sequence[Rate]
    checks: Sequence[Diagnostic]  # what `failed` stands for, from 1

    @property
    def topology(self) -> Topology:
        return self.pace.topology

    def diagnostics(self) -> Iterator[Diagnostic]:
        yield from self.pace.shortfalls(self.rates)
        yield from (self._too_large(*each) for each in self.excess())
        yield from self._ignored_pins()

    def _ignored_pins(self) -> Iterator[Diagnostic]:
        subject, chip = self.job.subject, self.job.chip
        assert chip
        pins = subject.network.pins if isinstance(subject, System) else ()
        message = f"this pin is not kept on `{chip.name}`, where place and route chooses the cells"
        hint = "`colocate` becomes a placement constraint, whose region you can then move"
        for place in dict.fromkeys(x.place for x in pins if chip.declaration in x.chips):
            yield Diagnostic.undecided(message, place, hint)

    def usages(self) -> dict[Module, dict[str, float]]:
        """Of the module of each node."""
        modules = dict.fromkeys(each.module for each in self.instances)
        return {each: usage_of(each, self.device) for each in modules}

    def excess(self) -> Iterator[tuple[str, float]]:
        """What it takes more of than the chip has, and how many it takes."""
        usage, limits = usage_of(self.top, self.device), self.device.limits
        return ((each, used) for each, used in usage.items() if used > limits.get(each, used))

    def _too_large(self, resource: str, used: float) -> Diagnostic:
        """Only DSP blocks and block RAM are counted well enough to refuse a design."""
        job, device, is_counted = self.job, self.device, resource in _HINTS
        message = (
            f"`{job.entry.name}` {'needs' if is_counted else 'may need about'} {used:,} "
            f"{NOUNS[resource]}s, but `{device.name}` has {device.limits[resource]:,}"
        )
        shares = {module: usage[resource] for module, usage in self.usages().items()}
        pairs = zip(self.topology.nodes, self.instances, strict=True)
        largest = sorted(pairs, key=lambda pair: -shares[pair[1].module])[:3]
        labels = tuple(
            Label(node.place, f"`{node.name}` takes {shares[instance.module]:,}")
            for node, instance in largest
            if shares[instance.module] and not node.routine.is_function
        )
        code, severity = (
            (Code.RESOURCE_EXCEEDED, Severity.ERROR)
            if is_counted
            else (Code.UNDECIDED, Severity.WARNING)
        )
        hint = _HINTS.get(
            resource, "only synthesis can tell; a lower `sample_rate` shares operators"
        )
        return Diagnostic(code, message, job.subject.place, labels, hint, (), severity)


def design_of(job: Job) -> Design:
    """Raises ProgramError for what has no circuit. What does not fit is in its `diagnostics`."""
    assert job.chip
    device, (clock, rates) = device_of(job.chip), required(job)
    operations = (each for code in job.bodies for each in code.body.walk() if each.op is Op.CHECK)
    checks = list(dict.fromkeys(failed_check(x.attribute, x.origin.place) for x in operations))
    setting = Setting(
        job.db,
        device.name,
        Fabric(device.multiplier, clock),
        job.number,
        job.selection.wholes if job.selection else {},
        {each: number for number, each in enumerate(checks, 1)},
        Source(job.db),
    )
    planner = Planner(topology_of(job, setting), setting)
    if choices := planner.leanest(rates):
        return _built(job, device, setting, planner, choices, rates)
    # With no rate to keep, it is as fast as fits.
    sharing = 1
    while True:
        choices = {each: own._replace(sharing=sharing) for each, own in planner.usual.items()}
        design = _built(job, device, setting, planner, choices, rates)
        most = max((each.most_uses for each in design.plans.values()), default=1)
        excess = {
            resource: used / max(1, device.limits[resource]) for resource, used in design.excess()
        }
        if sharing >= most or not excess or BLOCK_RAM in excess:
            return design
        sharing = math.ceil(sharing * max(_LEAST_STEP, *excess.values()))


def _built(
    job: Job,
    device: Device,
    setting: Setting,
    planner: Planner,
    choices: Choices,
    rates: Sequence[Rate],
) -> Design:
    topology, clock = planner.topology, setting.fabric.clock
    plans = {each: planner.plan(each, choice) for each, choice in choices.items()}
    machines = {
        each: machine(*_title(each), each.ports, plan, setting.failure_bits)
        for each, plan in plans.items()
    }
    assembly = Assembly(topology, plans, machines, planner.depths)
    lines = [
        f"`{job.entry.name}` for {device.name}, at {amount(clock, 'Hz')}. Ports are AXI4-Stream."
    ]
    lines += (
        f"failed = {number}: {each.message}, at {setting.source.text_at(each.place)!r}"
        for each, number in setting.checks.items()
    )
    top = assembly.module(job.stem, "\n".join(lines))
    pace = planner.pace(choices)
    return Design(
        job, device, top, assembly.instances, plans, planner.depths, pace, rates, [*setting.checks]
    )


def _title(routine: Routine) -> tuple[str, str]:
    """The name of its module, and the comment above it."""
    code = routine.code
    if routine.is_function:
        parameters = ", ".join(declared(each.name, each.type) for each in code.parameters)
        return "body", f"fn {code.name}({parameters})"
    ports = ", ".join(f"{x.direction.value} {declared(x.name, x.token)}" for x in code.ports)
    return code.name, f"kernel {code.name}({ports})"
