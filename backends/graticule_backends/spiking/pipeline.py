"""Builds or runs a network for a target. The caller has refused files with errors."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from graticule_analysis.spiking.flatten import spiking_network
from graticule_analysis.spiking.network import SpikingNetwork
from graticule_backends import targets
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import NetworkBackend, NetworkJob, fail
from graticule_backends.errors import ProgramError, UsageError, succeeded
from graticule_backends.output import publish
from graticule_backends.pipeline import Options, check_listing_and_arch
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.elaborate.declarations import name_place
from graticule_language.formats import FLOAT64
from graticule_language.places import Declaration
from graticule_language.query import Database

if TYPE_CHECKING:  # the editor comes here for `prepare` alone, so what builds or runs waits
    from graticule_backends.spiking.recording import Recording


def _ir_listing(job: NetworkJob) -> Artifacts:
    from graticule_backends.spiking.reference import ir_listing

    return ir_listing(job)


def _nir_listing(job: NetworkJob) -> Artifacts:
    from graticule_backends.spiking.nir.export import nir_listing

    return nir_listing(job)


# What `--emit` may ask for on any target.
_LISTINGS: Mapping[str, Callable[[NetworkJob], Artifacts]] = {
    "ir": _ir_listing,
    "nir": _nir_listing,
}


def lower(db: Database, entry: Declaration) -> SpikingNetwork:
    network = spiking_network(db, entry)
    if network is None:
        message = f"`{entry.name}` has errors, or uses something that has"
        fail(Code.TYPE_MISMATCH, name_place(db, entry), message, "`graticule check` shows them")
    return succeeded(network)


def prepare(
    db: Database, entry: Declaration, options: Options
) -> tuple[NetworkBackend, NetworkJob]:
    """Checks the options, and flattens the network. Raises ProgramError or UsageError."""
    chip = targets.find_chip(db, entry.module, options.target)
    backend = targets.find_network_backend(chip, name_place(db, entry))
    unsuited = {
        "--number": options.number not in (None, FLOAT64.word),
        "--policy": options.policy is not None,
        "--as": options.like is not None,
        "--verify": options.verify,
    }
    for flag, is_given in unsuited.items():
        if is_given:
            raise UsageError(f"{flag} does not apply to a `network`, which `{entry.name}` is")
    check_listing_and_arch(options, (*backend.listings, *_LISTINGS), backend.architectures)
    return backend, NetworkJob(db, entry, lower(db, entry), chip, options.emit, options.arch)


def build(db: Database, entry: Declaration, options: Options, directory: Path) -> dict[str, object]:
    backend, job = prepare(db, entry, options)
    try:
        listing = _LISTINGS.get(job.emit or "")
        made = listing(job) if listing else Artifacts({})
        made |= backend.build(job)
    except MemoryError:
        raise too_large(job.network) from None
    summary = {"target": options.target, "name": entry.name, "number": FLOAT64.word}
    return publish(directory, made.files, {**summary, **made.report})


def run(
    backend: NetworkBackend, job: NetworkJob, data: object, duration: float | None
) -> "Recording":
    """`data` is parsed JSON, and `duration` is in seconds. Raises ProgramError or UsageError."""
    from graticule_backends.spiking.inputs import stimulus_of

    try:
        stimulus, notes = stimulus_of(job.network, data, duration)
        recording = backend.run(job, stimulus)
    except DiagnosticError as error:
        raise ProgramError([error.diagnostic]) from None
    except MemoryError:
        raise too_large(job.network) from None
    return replace(recording, notes=(*notes, *recording.notes))


def too_large(network: SpikingNetwork) -> ProgramError:
    message = f"`{network.name}` does not fit in this machine's memory"
    hint = "make its populations or connections smaller, or its delays shorter"
    return ProgramError([Diagnostic(Code.LIMIT_EXCEEDED, message, network.place, hint=hint)])
