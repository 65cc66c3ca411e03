"""`build --verify`, and what it adds to the report."""

from graticule_analysis.checks.translation import validated
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import Job
from graticule_backends.errors import stop_at_errors
from graticule_language import modules


def verification(job: Job) -> Artifacts:
    """Raises ProgramError if the optimiser changed what the code computes."""
    found = validated(job.db, job.bodies)
    stop_at_errors(found.diagnostics)
    undecided = [
        {
            "declaration": place.declaration.name,
            "expression": modules.source_at(job.db, place),
        }
        for place in (each.place for each in found.diagnostics)
    ]
    summary = {
        "verdict": "undecided" if undecided else "proved",
        "proved": len(found.proofs),
        "undecided": undecided,
    }
    return Artifacts({}, {"verification": summary})
