"""`graticule prove`: proof obligations as SMT-LIB2 files that any solver can check."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graticule.cli.console import CallError, Status, harmless, say
from graticule.cli.project import Project, say_json, status_of, tally
from graticule_analysis.checks.declarations import module_findings
from graticule_analysis.solver import Proof
from graticule_backends.output import earlier_report, publish
from graticule_language.places import Declaration
from graticule_language.prose import counted
from graticule_language.query import Database

_NOT_FOR_A_FILE_NAME = re.compile(r"[^A-Za-z0-9_]")
_LONGEST_NAME = 100


@dataclass(frozen=True, slots=True)
class Script:
    file: str
    declaration: Declaration
    proof: Proof

    def text(self) -> str:
        proof = self.proof
        source = f"{self.declaration.name} in {Path(self.declaration.module).name}"
        lines = [
            _comment(f"{proof.check} of {source}"),
            _comment(f"{proof.status} shows: {proof.claim}"),
            "(set-info :smt-lib-version 2.6)",
            f"(set-logic {proof.obligation.logic})",
            f"(set-info :status {proof.status})",
            proof.obligation.script().strip(),
            "(check-sat)",
            "(exit)",
        ]
        return "".join(f"{line}\n" for line in lines if line)

    def to_json(self) -> dict[str, object]:
        return {
            "file": self.file,
            "declaration": self.declaration.name,
            "check": self.proof.check,
            "claim": self.proof.claim,
            "status": self.proof.status.value,
        }


def prove_file(project: Project, arguments: Namespace) -> Status:
    file = project.load(arguments.file)
    diagnostics = project.workspace.check(file)
    scripts = _scripts(project.workspace.db, file)
    _write(scripts, Path(arguments.emit))
    if project.as_json:
        say_json({**project.json_of(diagnostics), "proofs": [each.to_json() for each in scripts]})
        return status_of(diagnostics)
    project.say_diagnostics(diagnostics)
    width = max((len(each.file) for each in scripts), default=0)
    for each in scripts:
        say(harmless(f"{each.file:<{width}}  {each.proof.status:<7}  {each.proof.claim}"))
    written = f"wrote {counted(len(scripts), 'obligation')} to {arguments.emit}"
    say(harmless(f"{written}; the check found {tally(diagnostics)}"))
    return status_of(diagnostics)


def _scripts(db: Database, file: str) -> list[Script]:
    scripts = []
    taken: Counter[str] = Counter()
    for declaration, findings in module_findings(db, file):
        name = _NOT_FOR_A_FILE_NAME.sub("_", declaration.name)[:_LONGEST_NAME] or "_"
        for proof in dict.fromkeys(findings.proofs):
            stem = f"{name}-{proof.check}"
            taken[stem.lower()] += 1  # some file systems ignore case
            scripts.append(Script(f"{stem}-{taken[stem.lower()]}.smt2", declaration, proof))
    return scripts


def _write(scripts: Sequence[Script], directory: Path) -> None:
    """In place of those written before. Raises CallError or UsageError."""
    if "target" in earlier_report(directory):
        raise CallError(
            f"{directory} holds a build, which this would replace; choose another folder"
        )
    files = {script.file: script.text().encode() for script in scripts}
    publish(directory, files, {"proofs": [script.to_json() for script in scripts]})


def _comment(text: str) -> str:
    return f"; {harmless(text)}".encode("ascii", "backslashreplace").decode()
