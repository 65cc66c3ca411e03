"""`graticule build`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from graticule.cli.console import Status, harmless, say, say_lines
from graticule.cli.project import Project, say_json, tally
from graticule_backends import pipeline
from graticule_ide.located import FileDiagnostic
from graticule_language.diagnostics import Code
from graticule_language.places import Declaration
from graticule_language.prose import counted


def build_entry(project: Project, arguments: Namespace) -> Status:
    file, entry = project.load_entry(arguments)
    options = pipeline.Options(
        arguments.target,
        arguments.number,
        arguments.emit,
        arguments.arch,
        arguments.policy,
        arguments.afresh,
        verify=arguments.verify,
    )
    diagnostics = project.workspace.check(file)
    errors = {each.code for each in diagnostics if each.is_error}
    if options.emit == "promela" and errors and errors <= {Code.DEADLOCK, Code.RATE_MISMATCH}:
        return _build_model_alone(project, arguments, entry, options, diagnostics)
    project.note_diagnostics(project.require_sound(file))
    report = pipeline.build(project.workspace.db, entry, options, Path(arguments.output))
    if project.as_json:
        say_json(report)
    else:
        say_lines(_summary(arguments.name, arguments.output, report))
    return Status.OK


def _build_model_alone(
    project: Project,
    arguments: Namespace,
    entry: Declaration,
    options: pipeline.Options,
    diagnostics: Sequence[FileDiagnostic],
) -> Status:
    """The model of a system that deadlocks is the one most wanted."""
    report = pipeline.build_listing(project.workspace.db, entry, options, Path(arguments.output))
    if project.as_json:
        say_json({**project.json_of(diagnostics), **report})
    else:
        project.note_diagnostics(diagnostics)
        say(harmless(f"modelled `{arguments.name}`, but built nothing: {tally(diagnostics)}"))
        say_lines(_written(arguments.output, report))
    return Status.ERRORS


def _summary(name: str, folder: str, report: Mapping[str, object]) -> Iterator[str]:
    yield f"built `{name}` for {report['target']}"
    if isinstance(chips := report.get("node_chips"), dict) and report["target"] != "reference":
        own = str(report["target"]).rpartition(".")[2]
        if others := [f"`{each}`" for each in dict.fromkeys(chips.values()) if each != own]:
            yield f"  only its nodes on this chip; the rest are on {', '.join(others)}"
    match report:
        case {"cpu": {"arch": "native", "name": str(processor)}}:
            yield f"the object needs a processor like this {processor}; see `--arch` for others"
        case {"cpu": {"arch": str(arch)}}:
            yield f"the object runs on any {arch} processor"
        case {"placement": dict(placement), "hops": int(hops)}:
            yield f"placed {counted(len(placement), 'node')}, with {counted(hops, 'hop')} in all:"
            width = max(map(len, placement), default=0)
            for node, (column, row) in placement.items():
                yield f"  {node:<{width}} at ({column}, {row})"
    match report:
        case {"policy": str(policy), "cost": {"total": total}, "optimal": is_optimal}:
            quality = "proved optimal" if is_optimal else "not proved optimal"
            yield f"by `{policy}` it costs {total:,.6g}, {quality}"
    match report:
        case {"requirements": list(requirements)}:
            yield "requirements:"
            for each in requirements:
                yield f"  {each['note'] or '`{clause}` is {verdict}'.format(**each)}"
    match report:
        case {"verification": {"undecided": [_, *_] as undecided}}:
            yield "not verified; these products are undecided:"
            yield from ("  `{expression}` in `{declaration}`".format(**each) for each in undecided)
        case {"verification": {"proved": 0}}:
            yield "verified: it has no product for the optimiser to change"
        case {"verification": {"proved": int(proved)}}:
            yield f"verified: {counted(proved, 'optimised product')} proved equal over the reals"
    match report:
        case {"quantisation": {"populations": dict(cells), "connections": dict(weights)}}:
            yield from _quantisation(cells, weights)
    match report:
        case {"warnings": list(warnings)}:
            yield from (f"warning: {each}" for each in warnings)
    yield from _written(folder, report)


def _quantisation(cells: Mapping[str, Any], weights: Mapping[str, Any]) -> Iterator[str]:
    if cells:
        yield "quantisation error, in SI units:"
    for name, population in cells.items():
        for state, each in population["states"].items():
            error, most = each["step_error"], each["range"]
            yield f"  {name}.{state}: up to {error:.2g} a step (estimated), within ±{most:.3g}"
    for name, each in weights.items():
        yield f"  {name}: up to {each['error']:.2g} in weights of up to {each['largest']:.3g}"


def _written(folder: str, report: Mapping[str, object]) -> Iterator[str]:
    match report:
        case {"files": list(files)}:
            yield "wrote:"
            for file in dict.fromkeys([*files, "report.json"]):
                yield f"  {Path(folder, file)}"
