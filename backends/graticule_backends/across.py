"""Jobs for a system whose nodes name their chips. `reference` takes it all, and a chip its part."""

from dataclasses import replace

from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import chips_of, part_on
from graticule_backends.backend import Job, System, refuse
from graticule_backends.errors import UsageError, stop_at_errors, succeeded
from graticule_language.chips import Chip
from graticule_language.types import Scalar, cell_name


def in_own_formats(job: Job, home: Chip | None) -> Job:
    """Every node, computing as its chip would."""
    from graticule_analysis.selection import select_whole

    assert isinstance(job.subject, System)
    found = succeeded(select_whole(job.db, job.entry, home))
    stop_at_errors(found.diagnostics)
    return replace(job, subject=replace(job.subject, code=found.code), selection=found)


def only_own_nodes(job: Job, chip: Chip, is_forced: bool) -> Job:
    """Those on the chip. `is_forced` says that `--number` was given."""
    whole, part = job.subject, part_on(job.db, job.entry, chip)
    assert isinstance(whole, System)
    if not part.processes:
        message = f"no node of `{job.entry.name}` is on `{chip.name}`"
        refuse(whole.place, message, "build for a chip that its nodes name, or for `reference`")
    if is_forced and len(part.processes) < len(whole.code):
        raise UsageError(
            f"--number cannot change one part of `{job.entry.name}`: "
            "the formats of its chips are chosen together"
        )
    for channel in part.tapped:
        raise UsageError(
            f"`{channel.name}` is read both on `{chip.name}`, where it is written, and on another "
            "chip, so it cannot become a port; give the other chip a channel of its own"
        )
    return replace(job, subject=System(part.network, tuple(whole.code[x] for x in part.processes)))


def report(job: Job, whole: Network, home: Chip | None) -> dict[str, object]:
    """Where every node is and, in a chip's build, which of its ports lead to other chips."""
    assert isinstance(job.subject, System)
    names = (each.name for each in chips_of(job.db, whole, home))
    inner = {each.name for each in whole.channels if each.port is None}
    ports: dict[str, object] = {}
    for channel, row in zip(job.subject.network.channels, job.rows(), strict=True):
        if channel.port and channel.name in inner:
            formats = [cell_name(job.number if each is Scalar.REAL else each) for each in row]
            ports[channel.name] = {"direction": channel.port.value, "formats": formats}
    return {
        "node_chips": dict(zip((each.name for each in whole.processes), names, strict=True)),
        "crossing_ports": ports,
    }
