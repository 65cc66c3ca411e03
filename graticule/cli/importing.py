"""`graticule import`."""

import zlib
from argparse import Namespace
from pathlib import Path

from graticule.cli.charting import check_name, check_source_output
from graticule.cli.console import CallError, Status, harmless, note_remarks, say
from graticule.cli.files import error_at, read_bytes, replacing
from graticule.cli.project import Project, RefusedError, say_json, status_of
from graticule_backends.cartography.writing import sealed
from graticule_backends.naming import identifier
from graticule_backends.output import ARRAYS_OF, earlier_report, publish
from graticule_backends.replacing import settle
from graticule_backends.spiking.nir.importing import Imported, Request, import_nir
from graticule_backends.spiking.nir.reading import NirError
from graticule_language.format.modules import format_module
from graticule_language.prose import counted

_CHIP_SUFFIXES = (".dts", ".dtsi", ".overlay", ".sv", ".v")
_CHECKSUMS = "checksums"


def import_network(project: Project, arguments: Namespace) -> Status:
    output = arguments.output
    if Path(arguments.file).suffix.lower() in _CHIP_SUFFIXES:
        raise CallError(
            f"import takes a NIR graph; for {arguments.file}, use `graticule chip import`"
        )
    check_name(arguments.network)
    if output is not None:
        check_source_output(output, arguments.force, "a network")
    folder = _array_folder(Path(output), arguments.force) if output else None
    imported = _read(project, arguments, folder)
    given, db = output or f"{imported.name}.grat", project.workspace.db
    file = project.attach(given, imported.source)
    source = sealed(format_module(db, file).text)
    project.attach(given, source)
    if output and folder:
        with replacing(output) as written:
            written.write(source.encode())
            settle(written)  # before the arrays change, since the old source needs the old ones
            if imported.files or earlier_report(folder):
                sums = {name: zlib.crc32(data) for name, data in imported.files.items()}
                publish(folder, imported.files, {ARRAYS_OF: Path(output).name, _CHECKSUMS: sums})
    diagnostics = project.workspace.check(file)
    arrays = [str(Path(folder or "", name)) for name in imported.files]
    if project.as_json:
        about = {"name": imported.name, "file": output, "arrays": arrays, "notes": imported.notes}
        say_json({**project.json_of(diagnostics), **about, "source": source})
        return status_of(diagnostics)
    project.note_diagnostics(diagnostics)
    if output:
        beside = f", with {counted(len(arrays), 'array')} in {folder}" if arrays else ""
        say(harmless(f"wrote `{imported.name}` to {output}{beside}"))
        note_remarks(imported.notes)
    else:
        say(source.removesuffix("\n"))
    return status_of(diagnostics)


def _array_folder(output: Path, is_forced: bool) -> Path:
    folder = output.with_name(f"{identifier(output.stem)}_arrays")
    report = earlier_report(folder)
    if report and report.get(ARRAYS_OF) != output.name:
        raise CallError(f"{folder} holds files that are not for {output}; choose another file")
    sums = report.get(_CHECKSUMS)
    if isinstance(sums, dict) and not is_forced:
        for name, checksum in sums.items():
            if (file := folder / name).is_file() and zlib.crc32(read_bytes(str(file))) != checksum:
                raise CallError(
                    f"{file} has changed since it was imported; "
                    "choose another file, or replace it with --force"
                )
    return folder


def _read(project: Project, arguments: Namespace, folder: Path | None) -> Imported:
    stem = Path(arguments.file).stem
    request = Request(stem, arguments.network, folder.name if folder else None, arguments.pulse)
    try:
        return import_nir(read_bytes(arguments.file), request)
    except NirError as error:
        found = error_at(project, arguments.file, "", 0, error.code, error.message, error.hint)
        raise RefusedError([found]) from None
