"""Deeper channels that cure a throughput, each tried before it is offered."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graticule_analysis.checks.deadlock.depths import Deepening, families_of
from graticule_analysis.checks.timing.depths import DepthSearch, Times
from graticule_analysis.checks.timing.estimate import QUICK, Timing, estimate
from graticule_analysis.checks.timing.verdicts import Limit, Verdict, judge, outputs_named
from graticule_analysis.systems.wording import depth_fix
from graticule_language.diagnostics import Fix
from graticule_language.query import Database
from graticule_language.requirements import Requirement


def deepening_fix(
    db: Database, timing: Timing, unmet: Requirement, requirements: Sequence[Requirement]
) -> Fix | None:
    """It breaks no other requirement. Before placement, it may only make this one possible."""
    subject, module = timing.subject, unmet.place.declaration.module
    channels = [subject.network.channels[each] for each in subject.channels]
    families = tuple(
        family if channel.depth_place.declaration.module == module else None
        for family, channel in zip(
            families_of(subject.network, subject.channels), channels, strict=True
        )
    )
    search = DepthSearch(subject, families, QUICK, db.checkpoint)
    kept = [each for each in requirements if judge(timing, each)[0] is not Verdict.UNMET]
    for found in filter(None, _candidates(search, timing, unmet)):
        deeper = {at: depth for at, depth in found.depths if depth > search.declared[at]}
        model = subject.model.with_depths(search.by_wire(deeper))
        if not deeper or (course := model.course(db.checkpoint)) is None:
            continue
        after = estimate(replace(subject, model=model, course=course), QUICK, db.checkpoint)
        verdict, _ = judge(after, unmet)
        is_open = verdict is Verdict.UNDECIDED and model.terrain.layout is None
        is_harmless = all(judge(after, each)[0] is not Verdict.UNMET for each in kept)
        if is_harmless and (verdict is Verdict.MET or is_open):
            fix = depth_fix([(channels[at], depth) for at, depth in deeper.items()])
            return replace(fix, title=fix.title + ", which is enough if routes are short" * is_open)
    return None


def _candidates(
    search: DepthSearch, timing: Timing, unmet: Requirement
) -> Iterator[Deepening | None]:
    model, limit = timing.subject.model, Limit.of(unmet)
    named = {each.channel for each in outputs_named(timing, unmet.port) if each.spacing}
    ends = [end for end, channel in model.outputs.items() if channel in named]
    values = [
        (number, period[node] * model.profiles[node].sure_rates[port])
        for number, period in enumerate(timing.subject.course.periods)
        for node, port in ends
        if node in period
    ]

    def is_enough(times: Times) -> bool:
        return all(count and limit.allows(times[number] / count) for number, count in values)

    if least := search.least(search.declared, is_enough):
        yield least
        yield search.fastest(search.declared)
