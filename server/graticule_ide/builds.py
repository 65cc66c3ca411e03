"""What hover and `inspect` say of the builds for the chips named after `on`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from graticule_analysis.checks.declarations import findings
from graticule_ide.lexical import is_part_of
from graticule_language.diagnostics import has_errors
from graticule_language.elaborate.declarations import elaborate
from graticule_language.names import spelling
from graticule_language.places import Declaration
from graticule_language.query import Database

if TYPE_CHECKING:
    from graticule_backends.backend import Description


_VERDICTS = {"yes": "Fits `{}`", "no": "Does not fit `{}`: ", "undecided": "May fit `{}`: "}


def describe(
    db: Database, entry: Declaration, others: Sequence[Declaration] = ()
) -> tuple[dict[str, object], list[str]]:
    found = dict(_descriptions(db, entry, others))
    data = {name: each.data for name, each in found.items()}
    lines = list[str]()
    for name, each in found.items():
        headed = (f"Build for `{name}`:", *(f"  {line}" for line in each.lines))
        lines += headed if len(found) > 1 else each.lines
    return {"builds": data} if data else {}, lines


def describe_fit(
    db: Database, entry: Declaration, others: Sequence[Declaration]
) -> tuple[dict[str, object], list[str]]:
    """As `describe`, led by each chip's verdict."""
    chips = dict.fromkeys((*(each for each, _ in elaborate(db, entry).chips), *others))
    if not chips or has_errors(findings(db, entry).diagnostics):
        return {}, []
    from graticule_ide.feasibility import assess_target

    found = [assess_target(db, entry, spelling(db, entry.module, each)) for each in chips]
    data, lines = describe(db, entry, others)
    verdicts = [_VERDICTS[each.feasible].format(each.name) + each.reason for each in found]
    return {"fits": {each.name: each.feasible for each in found}, **data}, [*verdicts, *lines]


def part_lines(db: Database, system: Declaration, name: str) -> Iterator[str]:
    """Of a population, a channel or a node, or of all its replicas and the nodes inside them."""
    for _, found in _descriptions(db, system):
        for part, lines in found.parts.items():
            if is_part_of(part, name):
                yield from lines


def _descriptions(
    db: Database, entry: Declaration, others: Sequence[Declaration] = ()
) -> Iterator[tuple[str, "Description"]]:
    checked = findings(db, entry)
    chips = dict.fromkeys((*(each.chip for each in checked.referrals), *others))
    if not chips or has_errors(checked.diagnostics):
        return
    from graticule_ide.assessments import description

    for chip in chips:
        if found := description(db, entry, chip):
            yield chip.name, found
