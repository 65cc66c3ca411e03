"""Cures a cycle of receivers by having one of their kernels start with a send."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graticule_analysis.checks.deadlock import summaries
from graticule_analysis.checks.deadlock.depths import Deepening, DepthSearch, Families
from graticule_analysis.checks.deadlock.execution import BUDGET
from graticule_analysis.checks.deadlock.judge import Judge
from graticule_analysis.checks.deadlock.schedule import Run, Schedule, merged
from graticule_analysis.checks.deadlock.wiring import Link, Wiring
from graticule_analysis.systems.network import BoundKernel, Process
from graticule_language.diagnostics import Edit
from graticule_language.modules import declaration_text, parsed
from graticule_language.places import Place, Span
from graticule_language.query import Database
from graticule_language.syntax import tree
from graticule_language.types import Array, Bool, Int, Quantity, Type

MOST_PRIMED = 4  # kernels tried, which share one budget


@dataclass(frozen=True, slots=True)
class Priming:
    statement: str
    edit: Edit
    deepening: Deepening  # what the extra values need as well, if anything


def priming(
    db: Database,
    wiring: Wiring,
    families: Families,
    components: Sequence[Sequence[Link]],
    process: Process,
    port: int,
) -> Priming | None:
    """A first send of zero on this port, if it leaves all these components free."""
    declaration = process.kernel.declaration
    syntax = parsed(db, declaration).item
    if not isinstance(syntax, tree.Kernel) or not syntax.body.statements:
        return None
    ports = [parameter for parameter in syntax.parameters if parameter.direction]
    if port >= len(ports) or any(parameter.shape for parameter in ports):
        return None
    instances = (each for each in dict.fromkeys(wiring.kernels) if each.declaration == declaration)
    zeros = {_zero(kernel.tokens[port]) for kernel in instances}
    if len(zeros) != 1 or None in zeros:
        return None

    def schedule(kernel: BoundKernel, watched: frozenset[int]) -> Schedule:
        before = summaries.schedule(db, kernel, watched)
        if port not in watched:
            return before
        return replace(before, prefix=merged((Run(port, 1), *before.prefix)))

    judge = Judge(db, wiring, BUDGET // MOST_PRIMED, {declaration: schedule})
    cures = DepthSearch(judge, families, components).cures()
    if not cures.deepenings:
        return None
    statement = f"send({ports[port].name.text}, {zeros.pop()});"
    start = syntax.body.statements[0].span.start
    before = declaration_text(db, declaration)[:start].rpartition("\n")[2]
    separator = f"\n{before}" if before.isspace() else " "
    edit = Edit(Place(declaration, Span(start, start)), statement + separator)
    return Priming(statement, edit, cures.deepenings[0])


def _zero(token: Type) -> str | None:
    match token:
        case Bool():
            return "false"
        case Int(bounds=None):
            return "0"
        case Quantity(bounds=None, form=form) if form.is_real and not form.facts:
            return "0"
        case Array(element, length) if inner := _zero(element):
            return f"[{inner}; {length}]"
    return None
