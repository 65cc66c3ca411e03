"""Makes a database with everything that the queries need."""

from collections.abc import Callable

from graticule_analysis.evaluation import Interpreter
from graticule_language.elaborate.results import Evaluator
from graticule_language.query import Database


def open_database(read_file: Callable[[str], str | None]) -> Database:
    """`read_file` gives a file's text, or None. It is asked for the standard library too."""
    db = Database(read_file)
    db.install(Evaluator, Interpreter())  # type: ignore[type-abstract]
    return db
