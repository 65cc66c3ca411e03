"""`graticule check`."""

from argparse import Namespace
from pathlib import Path

from graticule.cli.console import Status, say
from graticule.cli.project import Project, say_json, status_of, tally
from graticule_language.prose import counted


def check_files(project: Project, arguments: Namespace) -> Status:
    files = project.load_all(arguments.paths)
    diagnostics = project.workspace.check(*files)
    if arguments.format == "sarif":
        from graticule.cli.sarif import sarif_log

        say_json(sarif_log(diagnostics, Path.cwd()))
    elif project.as_json:
        say_json(project.json_of(diagnostics))
    else:
        project.say_diagnostics(diagnostics)
        if codes := list(dict.fromkeys(each.code for each in diagnostics)):
            others = ", and likewise for the other codes" if codes[1:] else ""
            say(f"for more, run `graticule explain {codes[0]}`{others}")
        say(f"checked {counted(len(files), 'file')}: {tally(diagnostics)}")
    return status_of(diagnostics)
