"""What `run` was asked to do."""

from dataclasses import dataclass

from graticule_backends import pipeline
from graticule_language.places import Declaration
from graticule_language.query import Database


@dataclass(frozen=True, slots=True)
class Request:
    file: str
    name: str  # as the file knows the entry
    entry: Declaration
    options: pipeline.Options
    input: str | None  # as it was given
    data: bytes  # what it holds
    take: int | None
    steps: int | None

    def run(self, db: Database, data: object) -> pipeline.RunResult:
        return pipeline.run(db, self.entry, self.options, data, self.take, self.steps)
