"""The long explanation of each diagnostic code: a Markdown page shipped with the package."""

from pathlib import Path

from graticule_language.diagnostics import Code

_FOLDER = Path(__file__).with_name("explanations")


def explanation_path(code: Code) -> Path:
    return _FOLDER / f"{code}.md"


def explanation(code: Code) -> str:
    return explanation_path(code).read_text(encoding="utf-8")


def summary(code: Code) -> str:
    """The line below the page's title."""
    return explanation(code).split("\n\n")[1]
