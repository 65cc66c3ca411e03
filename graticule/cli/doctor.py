"""`graticule doctor`."""

import platform
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from graticule.cli.console import CallError, Status, say_lines
from graticule.cli.project import Project, say_json
from graticule_backends.needs import NEEDS, TARGETS, Finding, look_for
from graticule_language.prose import listed, quoted


def doctor(project: Project, arguments: Namespace) -> Status:
    """Few machines can run every target, so only one that was asked about can fail the command."""
    asked = list(dict.fromkeys(arguments.target))
    for target in asked:
        if target not in TARGETS:
            raise CallError(
                f"there is no target {quoted(target)}; the targets are {listed(TARGETS)}, "
                "where mesh is any mesh chip of your own"
            )
    findings = [look_for(need) for need in NEEDS if not asked or set(asked) & set(need.targets)]
    targets = {
        target: [each for each in findings if target in each.need.targets]
        for target in asked or TARGETS
    }
    others = [each for each in findings if not each.need.targets]
    if project.as_json:
        say_json(_json(targets, others))
    else:
        say_lines(_text(targets, others))
    return Status.OK if all(_can_run(targets[each]) for each in asked) else Status.ERRORS


def _can_run(findings: Sequence[Finding]) -> bool:
    return not any(each.remedy and each.need.stops_runs for each in findings)


def _json(targets: dict[str, list[Finding]], others: list[Finding]) -> dict[str, object]:
    def tool(finding: Finding) -> dict[str, object]:
        return {
            "name": finding.need.name,
            "purpose": finding.need.purpose,
            "required": finding.need.stops_runs,
            "found": finding.remedy is None,
            "detail": finding.found,
            "remedy": finding.remedy,
        }

    return {
        "version": version("graticule"),
        "python": sys.executable,
        "targets": [
            {"name": name, "can_run": _can_run(findings), "tools": list(map(tool, findings))}
            for name, findings in targets.items()
        ],
        "tools": list(map(tool, others)),
    }


def _text(targets: dict[str, list[Finding]], others: list[Finding]) -> Iterator[str]:
    yield f"graticule {version('graticule')}, Python {platform.python_version()}, {sys.executable}"
    yield "checking and building need nothing more, for any target"
    yield ""
    for name, findings in targets.items():
        heading = "a mesh chip of your own" if name == "mesh" else name
        yield f"{heading}: {'can run' if _can_run(findings) else 'cannot run'}"
        yield from _rows(findings)
    if others:
        yield ""
        yield "for other commands and for exports:"
        yield from _rows(others)


def _rows(findings: Sequence[Finding]) -> Iterator[str]:
    for each in findings:
        what = f"{each.need.name}, to {each.need.purpose}"
        if each.remedy is None:
            yield f"  found    {what}" + (f": {each.found}" if each.found else "")
        else:
            yield f"  missing  {what}" + ("" if each.need.stops_runs else " (optional)")
            yield f"           {each.remedy}"
