"""`graticule explain`."""

from argparse import Namespace
from difflib import get_close_matches

from graticule.cli.console import CallError, Status, say
from graticule.cli.project import Project, say_json
from graticule_ide.explain import explanation, summary
from graticule_language.diagnostics import Code


def explain(project: Project, arguments: Namespace) -> Status:
    if arguments.code is not None:
        code = _code(arguments.code)
        if project.as_json:
            say_json({**_heading(code), "explanation": explanation(code)})
        else:
            say(explanation(code).rstrip())
    elif project.as_json:
        say_json({"codes": [_heading(code) for code in sorted(Code)]})
    else:
        width = max(map(len, Code))
        say("\n".join(f"{code:<{width}}  {summary(code)}" for code in sorted(Code)))
    return Status.OK


def _heading(code: Code) -> dict[str, str]:
    return {"code": code.value, "summary": summary(code)}


def _code(given: str) -> Code:
    """It may be pasted as a report has it: `error[deadlock]`."""
    name = given.rpartition("[")[2].rstrip("]:").lower().replace("_", "-")
    codes = [code.value for code in Code]
    if name in codes:
        return Code(name)
    similar = [code for code in codes if name and code.startswith(name)]
    similar += get_close_matches(name, codes, n=1)
    advice = f"did you mean `{similar[0]}`?" if similar else "`graticule explain` lists them"
    raise CallError(f"there is no diagnostic code `{given}`; {advice}")
