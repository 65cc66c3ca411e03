"""`--emit promela`: a system as a model for the Spin model checker.

It is a second opinion on the deadlock check, so it starts from the kernels' code and the flattened
network, and uses nothing of that check.
"""

from functools import cache

from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import Job, System, fail
from graticule_backends.errors import UsageError
from graticule_backends.promela.model import Model
from graticule_language import limits, modules
from graticule_language.diagnostics import Code
from graticule_language.places import Place
from graticule_language.source import LineIndex


def promela_model(job: Job) -> Artifacts:
    """Raises ProgramError or UsageError."""
    system, db = job.subject, job.db
    if not isinstance(system, System):
        raise UsageError(f"--emit promela models a system, and `{job.entry.name}` is a function")
    if (count := len(system.code)) > limits.SPIN_NODES:
        message = (
            f"`{job.entry.name}` has {count:,} nodes, "
            f"and a model for Spin holds {limits.SPIN_NODES}"
        )
        hint = "model a smaller instance, or its parts as systems of their own"
        fail(Code.LIMIT_EXCEEDED, system.place, message, hint)
    lines = cache(lambda module: LineIndex(db.file(module) or ""))

    def line_of(place: Place) -> int:
        offset = modules.offset(db, place.declaration) + place.span.start
        return 1 + lines(place.declaration.module).position(offset)[0]

    model, file = Model(system, line_of), f"{job.stem}.pml"
    return Artifacts({file: model.text(file).encode()}, {"promela": {"exact": model.is_exact}})
