"""`graticule chip calibrate`."""

import time
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from graticule.cli.calibration_report import json_of, lines_of
from graticule.cli.charting import check_source_output
from graticule.cli.console import CallError, Status, harmless, note, note_remarks, say
from graticule.cli.data.measurements import Measurements, Row
from graticule.cli.data.tables import DataError
from graticule.cli.exporting import named_chip
from graticule.cli.files import (
    check_rewritable,
    error_at,
    read_bytes,
    replacing,
    rewrite,
    text_of,
)
from graticule.cli.project import Project, RefusedError, say_json
from graticule.cli.request import Request
from graticule.cli.simulating import read_input
from graticule_analysis.costs import costs_of
from graticule_backends.cartography.calibration import Calibration, Run, calibrate
from graticule_backends.cartography.calibration.counts import COSTS, Counted, Simulated, Simulator
from graticule_backends.cartography.calibration.rewriting import class_named, with_costs
from graticule_backends.pipeline import Options
from graticule_backends.targets import REFERENCE
from graticule_language import modules
from graticule_language.chips import Chip
from graticule_language.chips.fabric import NodeClass
from graticule_language.diagnostics import Code
from graticule_language.format.modules import format_module
from graticule_language.prose import listed, quoted
from graticule_language.source import LineIndex, encode_like, encoding_of

_SECONDS_BETWEEN_NOTES = 5.0


def calibrate_chip(project: Project, arguments: Namespace) -> Status:
    file = project.load(arguments.file)
    chip = named_chip(project, file, arguments.name)
    output = _output(project, arguments, file, chip)
    figures = partial(_figures, chip, _node_class(project, chip, arguments.node_class))
    known = [name for costs in COSTS.values() for name in costs.values()]
    for name in arguments.hold:
        if name not in known:
            raise CallError(f"--hold takes {listed(known, 'or')}, not {name}")

    text = text_of(read_bytes(arguments.runs))
    try:
        table = Measurements(project.workspace.db, chip.settings[0][1], text)
        runs = list(_runs(project, arguments, file, table))
        found = calibrate(runs, figures, arguments.hold, arguments.overhead, _ProgressNotes())
    except DataError as error:
        offset = LineIndex(text).offset(error.spot.line, error.spot.start)
        refusal = error_at(
            project, arguments.runs, text, offset, error.code, error.message, error.hint
        )
        raise RefusedError([refusal]) from None

    kept = {name: value for each in found for name, value in each.kept.items()}
    notes = [*table.notes, *_overridden(chip, kept, arguments.node_class)]
    if any("energy" in x.measured and x.counts and "running" not in x.counts for x in table.rows):
        notes.append("without a `running` column, the energies take in the static power too")
    if not any(name not in arguments.hold for name in kept):
        notes.append("the runs determine no cost, so there is nothing to write")
        output, status = None, Status.ERRORS
    else:
        status = Status.OK
    if output:
        stated = {name for name, _ in chip.costs}.intersection(arguments.hold)
        _write(project, chip, {x: kept[x] for x in kept.keys() - stated}, arguments, output)
    _show(project, chip, found, figures({}), output, notes)
    return status


def _figures(
    chip: Chip, part: NodeClass | None, stated: Mapping[str, float]
) -> Mapping[str, float]:
    return {**costs_of(chip, part, tuple(stated.items())).figures, **stated}


def _output(project: Project, arguments: Namespace, file: str, chip: Chip) -> str | None:
    output: str | None = arguments.file if arguments.in_place else arguments.output
    if output is None:
        return None
    if chip.declaration.module != file:
        raise CallError(
            f"`{chip.name}` is not declared in {arguments.file}, so it cannot be rewritten"
        )
    old = read_bytes(arguments.file)
    if old != encode_like(old, project.workspace.db.file(file) or ""):
        encoding = encoding_of(old).upper()
        raise CallError(f"{arguments.file} is not {encoding}, so rewriting it could damage it")
    if arguments.in_place:
        check_rewritable(output)
    else:
        check_source_output(output, arguments.force)
    return output


def _node_class(project: Project, chip: Chip, name: str | None) -> NodeClass | None:
    if name is None:
        return None
    found = next((each for each in chip.fabric.node_classes if each.name == name), None)
    if not found or not class_named(project.workspace.db, chip.declaration, name):
        raise CallError(f"the `classes` of `{chip.name}` give no node the class `{name}`")
    return found


def _runs(project: Project, arguments: Namespace, file: str, table: Measurements) -> Iterator[Run]:
    simulator = Simulator(project.workspace.db, arguments.name)
    simulated: dict[object, Simulated] = {}
    for row in table.rows:
        if "system" not in row.texts:
            yield Run(row.line, row.measured, Counted(row.counts))
            continue
        if (key := tuple(row.texts.items())) not in simulated:
            request = _request(project, arguments, file, table, row)
            simulated[key] = Simulated(simulator, request.entry, read_input(project, request))
        yield Run(row.line, row.measured, simulated[key])


def _request(
    project: Project, arguments: Namespace, file: str, table: Measurements, row: Row
) -> Request:
    if arguments.node_class:
        raise CallError("--class needs runs with counts, since a system may use other nodes too")
    project.require_sound(file, spared=[Code.UNMET_REQUIREMENT])
    name = row.texts["system"]
    systems = {x.name: x for x in modules.declared_with(project.workspace.db, file, "system")}
    if name not in systems:
        message = f"{arguments.file} declares no system {quoted(name)}"
        hint = f"it has {listed(f'`{each}`' for each in systems) or 'none'}"
        raise DataError(Code.UNKNOWN_NAME, message, hint, table.spot(row, "system"))
    given = str(Path(arguments.runs).parent / row.texts["input"]) if "input" in row.texts else None
    if given and not Path(given).is_file():
        hint = "a path starts from the folder of this file"
        raise DataError(
            Code.UNKNOWN_NAME, f"there is no file {given}", hint, table.spot(row, "input")
        )
    data = read_bytes(given) if given else b""
    return Request(file, name, systems[name], Options(REFERENCE), given, data, None, None)


def _overridden(chip: Chip, kept: Mapping[str, float], node_class: str | None) -> Iterator[str]:
    blueprint = chip.blueprint
    for prefix, rules in (
        ("", () if node_class else blueprint.node_rules),
        ("link_", blueprint.link_rules),
    ):
        for style in (rule.style for rule in rules):
            if own := [f"`{name}`" for name, _ in style.settings if prefix + name in kept]:
                yield f"the class `{style.name}` keeps its own {listed(own)}"


def _write(
    project: Project, chip: Chip, costs: Mapping[str, float], arguments: Namespace, output: str
) -> None:
    workspace, file = project.workspace, chip.declaration.module
    original = workspace.db.file(file) or ""
    was_tidy = format_module(workspace.db, file).text == original
    call = class_named(workspace.db, chip.declaration, arguments.node_class or "")
    text = with_costs(workspace.db, chip.declaration, costs, call)
    written = project.attach(output, text)
    if was_tidy:
        text = format_module(workspace.db, written).text
        project.attach(output, text)
    named_chip(project, written, chip.name)  # refuses if, say, a `use` does not hold in its folder
    saved = read_bytes(arguments.file)
    if arguments.in_place:
        rewrite(output, saved, original, text)
        return
    with replacing(output) as target:
        target.write(encode_like(saved, text))


def _show(
    project: Project,
    chip: Chip,
    found: Sequence[Calibration],
    present: Mapping[str, float],
    output: str | None,
    notes: Sequence[str],
) -> None:
    if project.as_json:
        fits = {each.measure: json_of(each, present) for each in found}
        say_json({"diagnostics": [], "name": chip.name, "file": output, **fits})
    else:
        say("\n\n".join("\n".join(lines_of(each, present)) for each in found))
    note_remarks(notes)
    if output:
        note(harmless(f"wrote {output}"))


class _ProgressNotes:
    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS_BETWEEN_NOTES

    def __call__(self, line: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_NOTES
            note(line)
