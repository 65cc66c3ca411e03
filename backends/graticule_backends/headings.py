"""What exported code says of the source that it was made from."""

from graticule_analysis.ir.model import Function
from graticule_backends.backend import Job, System
from graticule_language import modules
from graticule_language.display import show_type
from graticule_language.types import NOTHING


def about(job: Job, function: Function) -> list[str]:
    """Its heading and its documentation, for a comment."""
    inputs = [f"{each.name}: {show_type(each.type)}" for each in function.parameters]
    inputs += [f"{x.direction.value} {x.name}: {show_type(x.token)}" for x in function.ports]
    is_kernel = isinstance(job.subject, System) and not function.parameters
    keyword = "kernel" if is_kernel and function.result == NOTHING else "fn"
    result = "" if function.result == NOTHING else f" -> {show_type(function.result)}"
    documentation = modules.parsed(job.db, function.place.declaration).documentation
    return [f"{keyword} {function.name}({', '.join(inputs)}){result}", *documentation.splitlines()]
