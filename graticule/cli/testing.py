"""`graticule test`."""

from argparse import Namespace

from graticule.cli.console import Status, harmless, say
from graticule.cli.project import Project, say_json, status_of
from graticule_backends.pipeline import Options, number_format
from graticule_backends.testing import run_test
from graticule_ide.located import FileDiagnostic
from graticule_language.modules import outline


def run_tests(project: Project, arguments: Namespace) -> Status:
    """Only the tests of the files given are run, not those of the modules that they use."""
    files = project.load_all(arguments.paths)
    project.note_diagnostics(project.require_sound(*files))
    db, number = project.workspace.db, number_format(Options(number=arguments.number))
    results: list[dict[str, object]] = []
    failures: list[FileDiagnostic] = []
    for file in files:
        for test, keyword in outline(db, file):
            if keyword != "test" or arguments.filter not in test.name:
                continue
            found = project.workspace.locate_all(run_test(db, test, arguments.target, number))
            failures += found
            results.append(
                {"file": project.name_file(file), "name": test.name, "passed": not found}
            )
            if not project.as_json:
                say(
                    harmless(
                        f"{'FAILED' if found else 'ok':<6}  {project.name_file(file)}  {test.name}"
                    )
                )
    if project.as_json:
        say_json({**project.json_of(failures), "tests": results})
    else:
        project.say_diagnostics(failures)
        passed = sum(bool(each["passed"]) for each in results)
        say(f"{passed} passed, {len(results) - passed} failed")
    return status_of(failures)
