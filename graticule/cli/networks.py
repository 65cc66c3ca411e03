"""Carries out `run` for a spiking network, and prints or writes what it recorded."""

from collections.abc import Iterable, Iterator
from itertools import islice

from graticule.cli.console import CallError, harmless, note_remarks, say
from graticule.cli.data.run import refusal
from graticule.cli.data.spikes import SpikeReader
from graticule.cli.data.tables import DataError
from graticule.cli.files import (
    Format,
    check_replaceable,
    check_suffix,
    format_of,
    read_json,
    replacing,
    text_of,
)
from graticule.cli.project import Project, say_json
from graticule.cli.request import Request
from graticule_analysis.spiking.network import SpikingNetwork
from graticule_backends.spiking import pipeline, results
from graticule_backends.spiking.raster import is_raster, raster
from graticule_backends.spiking.recording import Recording
from graticule_language.prose import listed

_PIECES_A_WRITE = 64


def run_network(
    project: Project, request: Request, duration: float | None, output: str | None, plot: str | None
) -> None:
    _check_call(request, output, plot)
    backend, job = pipeline.prepare(project.workspace.db, request.entry, request.options)
    data, notes = _read_input(project, request, job.network)
    recording = pipeline.run(backend, job, data, duration)
    notes += recording.notes
    if output is not None and format_of(output) is not Format.JSON:
        unwritten = {"states": recording.states, "weights": recording.synapses, **recording.report}
        if rest := [name for name, each in unwritten.items() if each]:
            notes.append(f"{output} has only the spikes; JSON also has the {listed(rest)}")
    note_remarks(notes)
    if output is not None:
        with replacing(output) as file:
            file.writelines(_encoded(_text(recording, format_of(output))))
    if plot is not None:
        with replacing(plot) as file:
            file.write(raster(recording).encode())
    _report(project, recording, output, plot)


def _check_call(request: Request, output: str | None, plot: str | None) -> None:
    for flag, value in (("--take", request.take), ("--steps", request.steps)):
        if value is not None:
            raise CallError(
                f"{flag} is not for a network; `--duration 100ms` says how long it runs"
            )
    for flag, file in (("--input", request.input), ("--output", output)):
        if format_of(file) in (Format.NPY, Format.NPZ):
            raise CallError(f"for a network, {flag} takes .json, .csv or .tsv, not {file}")
    if plot is not None:
        check_suffix("--raster", plot, ".svg")
        check_replaceable(plot, "a raster plot", is_raster)


def _read_input(
    project: Project, request: Request, network: SpikingNetwork
) -> tuple[object, list[str]]:
    if request.input is None or format_of(request.input) is Format.JSON:
        return read_json(project, request.input, request.data), []
    text = text_of(request.data)
    reader = SpikeReader(project.workspace.db, network, text)
    try:
        return reader.read(), reader.notes
    except DataError as error:
        raise refusal(project, request.input, text, error) from None


def _report(project: Project, recording: Recording, output: str | None, plot: str | None) -> None:
    written = {key: file for key, file in (("output", output), ("raster", plot)) if file}
    if output is None and (plot is None or project.as_json):
        for part in _encoded(_text(recording, Format.JSON)):
            say(part)
    elif project.as_json:
        say_json(written)
    else:
        for monitor, spikes in recording.spikes.items():
            name = results.slice_name(recording.network, monitor.members)
            say(harmless(f"{name}: {results.activity(recording, monitor.members, spikes)}"))
        say(harmless(f"wrote {listed(written.values())}"))


def _text(recording: Recording, format_: Format) -> Iterator[str]:
    if format_ is Format.JSON:
        yield from results.json_pieces(results.result_of(recording))
        yield "\n"
    else:
        yield from results.csv_pieces(recording, "\t" if format_ is Format.TSV else ",")


def _encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    rest = iter(pieces)
    while some := list(islice(rest, _PIECES_A_WRITE)):
        yield "".join(some).encode()
