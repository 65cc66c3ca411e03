"""`graticule chip import` and `graticule chip probe`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from graticule.cli.console import CallError, Status, harmless, note, say
from graticule.cli.files import check_writable, error_at, read_bytes, replacing
from graticule.cli.project import Project, RefusedError, say_json
from graticule_backends.cartography.chart import Basis, Chart, SourceError
from graticule_backends.naming import identifier
from graticule_backends.tools import require_extra
from graticule_language import modules
from graticule_language.diagnostics import Code
from graticule_language.elaborate.chips import chip
from graticule_language.format.modules import format_module
from graticule_language.places import Declaration
from graticule_language.prose import counted, listed
from graticule_language.source import Encoding, LineIndex, decode, encoding_of

_DEVICE_TREE = (".dts", ".dtsi", ".overlay")
_VERILOG = (".sv", ".v", ".svh", ".vh")
_VERILOG_FLAGS = ("top", "tile", "parameter", "clock", "keep_going")


def import_chip(project: Project, arguments: Namespace) -> Status:
    _check_call(arguments)
    is_device_tree = _is_device_tree(arguments.files)
    for file in arguments.files:
        encoding = encoding_of(read_bytes(file))
        if encoding != "utf-8" and not is_device_tree:
            text = decode(read_bytes(file))
            message = f"this file is {encoding.upper()}; save SystemVerilog as UTF-8"
            raise RefusedError([error_at(project, file, text, 0, Code.SYNTAX, message)])
    for folder in arguments.include:
        if not Path(folder).is_dir():
            raise CallError(f"-I takes a folder, and there is none called {folder}")
    try:
        chart = _device_tree(arguments) if is_device_tree else _verilog(arguments)
    except SourceError as error:
        columns: Encoding = "utf-32" if is_device_tree else "utf-8"  # slang counts bytes
        raise _refusal(project, error, arguments.files, columns) from None
    return _deliver(project, arguments, chart)


def probe_host(project: Project, arguments: Namespace) -> Status:
    from graticule_backends.cartography.probe import chart_host

    _check_call(arguments)
    return _deliver(project, arguments, chart_host(arguments.seconds))


def check_source_output(given: str, is_forced: bool, noun: str = "a chip") -> None:
    from graticule_backends.cartography.writing import is_unedited

    if Path(given).suffix != ".grat":
        raise CallError(f"--output takes a file that ends in .grat, not {given}")
    check_writable(given)
    old = read_bytes(given) if Path(given).exists() else b""
    if old and not is_forced and not is_unedited(decode(old)):
        raise CallError(
            f"{given} is in the way, and is not {noun} as Graticule wrote it; "
            "choose another file, or replace it with --force"
        )


def _check_call(arguments: Namespace) -> None:
    if arguments.output is not None:
        check_source_output(arguments.output, arguments.force)
    check_name(arguments.chip)


def check_name(name: str | None) -> None:
    if name is not None and identifier(name) != name.lower():
        raise CallError(f"--name takes a name such as `{identifier(name)}`, not `{name}`")


def _is_device_tree(files: Sequence[str]) -> bool:
    for file in files:
        if (suffix := Path(file).suffix.lower()) == ".dtb":
            raise CallError(f"{file} is compiled; `dtc -I dtb -O dts` gives its source")
        if suffix not in (*_DEVICE_TREE, *_VERILOG):
            known = listed((*_DEVICE_TREE, *_VERILOG), "or")
            raise CallError(f"import takes files that end in {known}, not {file}")
    kinds = {Path(file).suffix.lower() in _DEVICE_TREE for file in files}
    if len(kinds) > 1:
        raise CallError("import takes a device tree or SystemVerilog, not both at once")
    return kinds.pop()


def _device_tree(arguments: Namespace) -> Chart:
    for flag in _VERILOG_FLAGS:
        if vars(arguments)[flag]:
            raise CallError(
                f"--{flag.replace('_', '-')} is for SystemVerilog, not for a device tree"
            )
    require_extra("reading a device tree", "devicetree")
    from graticule_backends.cartography.device_tree import chart_device_tree

    return chart_device_tree(arguments.files, arguments.include, arguments.define)


def _verilog(arguments: Namespace) -> Chart:
    require_extra("reading SystemVerilog", "systemverilog")
    from graticule_backends.cartography.verilog import chart_verilog
    from graticule_backends.cartography.verilog.design import Sources

    given = arguments.files, arguments.include, arguments.define, arguments.parameter
    sources = Sources(*given, arguments.top, arguments.keep_going)
    return chart_verilog(sources, arguments.tile, arguments.clock)


def _refusal(
    project: Project, error: SourceError, files: Sequence[str], columns: Encoding
) -> RefusedError:
    # A `#line` may name a file that is not here.
    is_here = Path(error.file).is_file()
    file = os.path.relpath(error.file) if is_here else files[0]
    text = decode(read_bytes(file))
    offset = LineIndex(text).offset(error.line - 1, error.column - 1, columns) if is_here else 0
    message = error.message if is_here else f"{error.file}:{error.line}: {error.message}"
    return RefusedError([error_at(project, file, text, offset, error.code, message, error.hint)])


def _deliver(project: Project, arguments: Namespace, chart: Chart) -> Status:
    from graticule_backends.cartography.writing import chip_source, sealed

    name, db = arguments.chip or identifier(chart.name, chart.constants), project.workspace.db
    given = arguments.output or f"{name}.grat"
    file = project.attach(given, chip_source(chart, name))
    source = sealed(format_module(db, file).text)
    project.attach(given, source)
    diagnostics = project.workspace.check(file)
    found = chip(db, next(iter(modules.declared_with(db, file, "chip")), Declaration(file, name)))
    if found is None:
        raise RefusedError(diagnostics)
    if arguments.output:
        with replacing(arguments.output) as output:
            output.write(source.encode())
    nodes, links = len(found.fabric.nodes), len(found.fabric.links)
    if project.as_json:
        origins = [{"at": list(at), "origin": site.origin} for at, site in chart.sites.items()]
        about = {"name": name, "file": arguments.output, "nodes": nodes, "links": links}
        findings = {"findings": chart.findings, "origins": origins, "source": source}
        say_json({**project.json_of(diagnostics), **about, **findings})
    elif arguments.output:
        sizes = f"{counted(nodes, 'node')} and {counted(links, 'link')}"
        say(harmless(f"wrote `{name}`, of {sizes}, to {arguments.output}"))
        for basis in (Basis.ASSUMED, Basis.UNKNOWN):
            for finding in chart.findings[basis]:
                note(harmless(f"{basis}: {finding}"))
    else:
        say(source.removesuffix("\n"))
    return Status.OK
