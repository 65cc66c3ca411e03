"""Whether a network fits a chip, with no synapse listed. The editor and the build start here."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from graticule_analysis.amounts import amount
from graticule_analysis.spiking.network import (
    Coincidence,
    Connection,
    Population,
    Random,
    SpikingNetwork,
)
from graticule_backends.arrays import Reals
from graticule_backends.backend import fail
from graticule_backends.spiking.loihi.filling import dealt, loads_of, plain_split
from graticule_backends.spiking.loihi.footprint import BITS, NEURONS, SYNAPSES, Footprint
from graticule_backends.spiking.loihi.machine import Machine
from graticule_backends.spiking.loihi.microcode import microcode_of
from graticule_backends.spiking.loihi.outline import DEVIATIONS, delay_range, fan_in
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Place
from graticule_language.prose import counted

_LEAST_REACH = 8
_SPARE = 1.25  # the cores that a partition may take, over those that it needs
_SETTINGS = "core_neurons", "core_synapses", "memory"


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    footprint: Footprint
    place: Place  # where a verdict on the whole network stands
    reach: int  # the most cores that the build may use
    totals: Reals  # of neurons, synapses and bits; as expected, where connections are random
    cores: int  # that the neurons take in their declared order
    is_random: bool
    doubts: tuple[Diagnostic, ...]  # of fixed point
    unsettled: Diagnostic | None  # if only the build can say whether it fits


def fit_of(network: SpikingNetwork, machine: Machine) -> Fit:
    """Raises ProgramError if it cannot fit."""
    place = next((at for each, at in network.chips if each == machine.chip), network.place)
    _check_count(network, machine, place)
    for connection in network.connections:
        _check_delay(connection, delay_range(connection, network.step)[1], machine)
    groups = (number for number, each in enumerate(network.groups) if isinstance(each, Population))
    microcode = {number: microcode_of(network, number, machine) for number in groups}
    footprint, capacity = Footprint(network, machine, microcode), np.array(machine.capacity)
    spreads = [_spread(each) for each in network.connections]
    least, expected, most, largest = ([each[at] for each in spreads] for at in range(4))
    is_random = any((low < high).any() for low, high in zip(least, most, strict=True))
    # A neuron's routes take a bit for each core in use, so the cores needed rest on that number.
    limit = min(machine.cores, limits.MAPPED_CORES)
    reach = min(_LEAST_REACH, limit)
    while True:
        check_each(footprint, low := footprint.demands(least, reach))
        needed = fewest = _fewest(low, capacity)
        if fewest <= reach:
            high, peak = footprint.demands(most, reach), footprint.demands(largest, reach)
            # Chance may leave a core short of full by as much as one neuron.
            needed = _count(high, capacity - is_random * peak.max(axis=0, initial=0))
        if reach == limit or _SPARE * needed <= reach:
            break
        reach = min(1 << (math.ceil(_SPARE * needed) - 1).bit_length(), limit)
    usual = footprint.demands(expected, reach)
    totals = usual.sum(axis=0)
    if fewest > reach:
        _refuse_whole(footprint, place, totals, fewest, is_random)
    if needed > reach and not is_random:  # the build tries this next
        needed = (
            reach if (loads_of(dealt(usual / capacity, reach), usual) <= capacity).all() else needed
        )
    doubt = None
    if needed > reach or (peak > capacity).any():
        doubt = f"which it nearly fills: {sums(machine, totals, is_random)}"
    elif needed > 1 and not machine.is_connected:
        doubt = "whose links may not lead from each core to the others"
    message = f"only a build can say whether this fits `{machine.name}`, {doubt}"
    warning = Diagnostic.undecided(message, place)
    unsettled = warning if doubt else None
    doubts = tuple(doubt for each in microcode.values() for doubt in each.doubts)
    return Fit(
        footprint,
        place,
        reach,
        totals,
        min(_count(usual, capacity), reach),
        is_random,
        doubts,
        unsettled,
    )


def sums(machine: Machine, totals: Reals, is_random: bool) -> str:
    parts = (
        f"{'about ' * (is_random and resource != NEURONS)}{_figure(resource, total)} "
        f"of {_amount(resource, each * machine.cores)}"
        for resource, (total, each) in enumerate(zip(totals, machine.capacity, strict=True))
    )
    return ", ".join(parts)


def check_length(fit: Fit, steps: int) -> None:
    """That `t` can be counted to the end of a run."""
    seconds = steps * fit.footprint.network.step
    for each in fit.footprint.microcode.values():
        population, clock = each.dynamics.population, each.dynamics.clock
        if clock is not None and seconds >= each.range(clock):
            message = (
                f"`{population.name}` is built to count `t` up to "
                f"{amount(each.range(clock), 's')}, and this run lasts {amount(seconds, 's')}"
            )
            hint = "state that as the network's `duration`, from which the scales are chosen"
            fail(Code.OVERFLOW, population.place, message, hint)


def _check_delay(connection: Connection, longest: int, machine: Machine) -> None:
    if longest > machine.longest_delay:
        message = (
            f"`{connection.name}` has a delay of {counted(longest, 'step')}, "
            f"but `{machine.name}` holds at most {machine.longest_delay:,}"
        )
        hint = "choose a longer `step` or a shorter delay, or a chip with more `delay_bits`"
        fail(
            Code.RESOURCE_EXCEEDED, connection.places.get("delay", connection.place), message, hint
        )


def check_each(footprint: Footprint, demands: Reals) -> None:
    """That no one neuron is too much for a core."""
    machine, beyond = footprint.machine, np.argwhere(demands > footprint.machine.capacity)
    if not len(beyond):
        return
    neuron, resource = beyond[0].tolist()
    number = max(each for each in footprint.residents if footprint.firsts[each] <= neuron)
    group = footprint.network.groups[number]
    name = group.name + f"[{neuron - footprint.firsts[number]}]" * isinstance(group, Population)
    message = (
        f"`{name}` alone needs {_amount(resource, demands[neuron, resource])}, "
        f"but a core of `{machine.name}` has {_amount(resource, machine.capacity[resource])}"
    )
    hint = f"give it fewer sources, or declare a chip with more `{_SETTINGS[resource]}`"
    fail(Code.RESOURCE_EXCEEDED, group.place, message, hint)


def _refuse_whole(
    footprint: Footprint, place: Place, totals: Reals, cores: int, is_random: bool
) -> NoReturn:
    machine, name = footprint.machine, footprint.network.name
    if cores <= machine.cores:
        most = limits.MAPPED_CORES
        message = f"`{name}` needs {cores:,} cores, and at most {most:,} are mapped"
        fail(Code.LIMIT_EXCEEDED, place, message, "give the chip's cores more room")
    message = (
        f"`{name}` needs at least {cores:,} cores, but `{machine.name}` has {machine.cores:,}: "
        f"it takes {sums(machine, totals, is_random)}"
    )
    fail(Code.RESOURCE_EXCEEDED, place, message, larger_chip(cores))


def larger_chip(cores: int) -> str:
    side = math.ceil(_SPARE * math.sqrt(cores))
    declaration = f"chip larger {{ family = spiking; topology = grid({side}, {side}); }}"
    return f"make the network smaller, or declare a larger chip, as in `{declaration}`"


def _check_count(network: SpikingNetwork, machine: Machine, place: Place) -> None:
    """Before anything is worked out for each neuron."""
    count = sum(each.size for each in network.groups if isinstance(each, Population | Coincidence))
    if count > machine.cores * machine.core_neurons:
        message = (
            f"`{network.name}` has {counted(count, 'neuron')}, but `{machine.name}` holds "
            f"{machine.cores * machine.core_neurons:,}: {counted(machine.cores, 'core')} "
            f"of {machine.core_neurons:,}"
        )
        fail(Code.RESOURCE_EXCEEDED, place, message, larger_chip(-(-count // machine.core_neurons)))
    if network.size > limits.MAPPED_NEURONS:
        message = f"`{network.name}` has {network.size:,} neurons and sources, too many to map"
        fail(Code.LIMIT_EXCEEDED, place, message, f"the limit is {limits.MAPPED_NEURONS:,}")


def _spread(connection: Connection) -> tuple[Reals, Reals, Reals, Reals]:
    """Of each target's synapses: the least, expected and most on average, and the most of any."""
    usual = fan_in(connection)
    if not isinstance(connection.pattern, Random) or connection.pattern.probability in (0, 1):
        return usual, usual, usual, usual
    variance, sources = usual * (1 - connection.pattern.probability), connection.source.size
    # A small count has a longer tail than its deviation suggests.
    alone, together = (DEVIATIONS * (np.sqrt(variance * n) + 1) / n for n in (1, len(usual)))
    most, largest = (np.minimum(usual + each, sources) for each in (together, alone))
    return np.maximum(usual - together, 0), usual, most, largest


def _count(demands: Reals, capacity: Reals) -> int:
    return int(plain_split(demands, capacity).max(initial=-1)) + 1


def _fewest(demands: Reals, capacity: Reals) -> int:
    """No division has fewer cores: by the sums, or by how many of the smallest fit on one."""
    if not len(demands):
        return 0
    with np.errstate(divide="ignore"):
        crowd = np.floor(capacity / demands.min(axis=0)).min()
    return math.ceil(float(max(*(demands.sum(axis=0) / capacity), len(demands) / crowd)) - 1e-9)


def _figure(resource: int, amount: float) -> str:
    return f"{math.ceil(amount / 8) if resource == BITS else round(amount):,}"


def _amount(resource: int, amount: float) -> str:
    noun = {NEURONS: "neurons", SYNAPSES: "synapses", BITS: "B"}[resource]
    return f"{_figure(resource, amount)} {noun}"
