"""A system's figures as JSON and as lines, for `inspect`, hovers and the report of a build."""

from collections.abc import Iterator, Sequence

from graticule_analysis.checks.deadlock.depths import families_of
from graticule_analysis.checks.timing import wording
from graticule_analysis.checks.timing.depths import full_depths
from graticule_analysis.checks.timing.estimate import Budget, Timing, timing
from graticule_analysis.checks.timing.figures import Bound, Cause, Figure, Output
from graticule_analysis.checks.timing.subject import Site, Subject, Untimed, subject_of
from graticule_analysis.checks.timing.verdicts import Worst, worst
from graticule_analysis.costs import BASIS
from graticule_language.prose import abridged
from graticule_language.query import Database
from graticule_language.requirements import Measure

Json = dict[str, object]

KEYS = {
    Measure.LATENCY: "latency_seconds",
    Measure.FIRST_LATENCY: "first_latency_seconds",
    Measure.THROUGHPUT: "throughput_per_second",
    Measure.ENERGY: "energy_joules",
}


def timing_json(db: Database, site: Site, budget: Budget) -> Json:
    found = timing(db, site, budget)
    about: Json = {"basis": BASIS, "chip": site.chip and site.chip.name}
    if isinstance(found, Untimed):
        return {**about, "undecided": found.reason}
    subject, late = found.subject, worst(found.outputs, Measure.LATENCY)
    bottleneck = _bottleneck(found)
    return {
        **about,
        "undecided": None,
        "placed": bool(site.chip and site.chip.grid and subject.model.terrain.layout),
        "assumed": wording.assumed(subject, Measure.ENERGY),
        **_figures(found.outputs),
        "period_seconds": _range(found.period, Measure.LATENCY),
        "critical_path": late and _shares(subject, late.figure.least),
        "bottleneck": bottleneck and _shares(subject, bottleneck),
        "outputs": {
            subject.network.channels[each.channel].name: _figures([each]) for each in found.outputs
        },
        "full_throughput_depths": depths_by_name(db, site, budget),
        "depths_are_least": _are_least(db, site, budget),
    }


def timing_lines(db: Database, site: Site, budget: Budget) -> Iterator[str]:
    found = timing(db, site, budget)
    if isinstance(found, Untimed):
        yield undecided_line(found.reason)
        return
    subject = found.subject
    yield f"Estimates {_where(site, subject)}:"
    late, first, slow, dear = (worst(found.outputs, measure) for measure in Measure)
    if late and first:
        yield _latency_line(late, first)
        if late.figure.least.shares:
            steps = wording.arithmetic(subject, late.figure.least, Measure.LATENCY)
            yield f"Critical path: {steps}"
    if slow:
        yield f"Throughput: {wording.span(slow.figure, Measure.THROUGHPUT)}"
    elif found.period:
        yield f"Period: {wording.span(found.period, Measure.LATENCY)}"
    if bottleneck := _bottleneck(found):
        each = wording.per_values(bottleneck, "value" if slow else "period")
        yield f"Bottleneck: {each} {wording.arithmetic(subject, bottleneck, Measure.THROUGHPUT)}"
    if dear:
        yield f"Energy a value: {wording.span(dear.figure, Measure.ENERGY)}"
    if depths := depths_by_name(db, site, budget):
        deep = [f"`{name}` {depth:,}" for name, depth in depths.items() if depth]
        rest = "0 for every channel" if not deep else "; 0 for the rest" * (len(deep) < len(depths))
        yield f"Depths for full throughput{depth_caveat(db, site, budget)}: {abridged(deep)}{rest}"
    settings = wording.assumed(subject, Measure.ENERGY if dear else Measure.LATENCY)
    if settings and site.chip:
        yield f"Assumed: {abridged([f'`{each}`' for each in settings])}"


def undecided_line(reason: str) -> str:
    return f"Timing: undecided, as {reason}"


def output_lines(db: Database, site: Site, budget: Budget, port: str) -> Iterator[str]:
    if isinstance(found := timing(db, site, budget), Timing):
        channels = found.subject.network.channels
        outputs = [each for each in found.outputs if channels[each.channel].family == port]
        late, first, slow, _ = (worst(outputs, measure) for measure in Measure)
        if late or slow:
            yield f"Estimates {_where(site, found.subject)}:"
        if late and first:
            yield _latency_line(late, first)
        if slow:
            yield f"Throughput: {wording.span(slow.figure, Measure.THROUGHPUT)}"


def _where(site: Site, subject: Subject) -> str:
    if site.chip is None:
        return "for default costs, unplaced"
    if site.chip.grid is None:
        return f"for `{site.chip.name}`, unplaced"
    return f"on `{site.chip.name}`" + ", before placement" * (not subject.model.terrain.layout)


def depths_by_name(db: Database, site: Site, budget: Budget) -> dict[str, int]:
    """For full throughput. It is empty if they are not known, or no node runs for ever."""
    subject, found = subject_of(db, site), full_depths(db, site, budget)
    if found is None or isinstance(subject, Untimed) or not subject.course.periods:
        return {}
    depths, channels = dict(found.depths), subject.network.channels
    pairs = zip(subject.channels, families_of(subject.network, subject.channels), strict=True)
    return {channels[at].family: depths[family] for at, family in pairs if family is not None}


def depth_caveat(db: Database, site: Site, budget: Budget) -> str:
    subject, found = subject_of(db, site), full_depths(db, site, budget)
    if found is None or isinstance(subject, Untimed):
        return ""
    caveats = {
        "if routes are short and free": subject.model.terrain.layout is None,
        "leaving out contention and waking": subject.model.is_contended,
        "at the slowest branches": not all(each.is_exact for each in subject.model.profiles),
        "perhaps not the least": not found.is_least,
    }
    if subject.model.terrain.layout is None:
        caveats.pop("leaving out contention and waking")
    return "".join(f", {text}" for text, applies in caveats.items() if applies)


def _are_least(db: Database, site: Site, budget: Budget) -> bool:
    return full_depths(db, site, budget) is not None and not depth_caveat(db, site, budget)


def _latency_line(late: Worst, first: Worst) -> str:
    loaded, empty = (wording.span(each.figure, Measure.LATENCY) for each in (late, first))
    return f"Latency: {loaded}" + f"; {empty} for the first value" * (loaded != empty)


def _bottleneck(found: Timing) -> Bound | None:
    slow = worst(found.outputs, Measure.THROUGHPUT)
    figure = slow.figure if slow else found.period
    return figure.least if figure else None


def _figures(outputs: Sequence[Output]) -> Json:
    found = ((measure, worst(outputs, measure)) for measure in Measure)
    return {
        KEYS[measure]: _range(each.figure if each else None, measure) for measure, each in found
    }


def _range(figure: Figure | None, measure: Measure) -> Json | None:
    if figure is None:
        return None
    return dict(zip(("min", "max"), wording.extremes(figure, measure), strict=True))


def _shares(subject: Subject, bound: Bound) -> list[Json]:
    """Each for one value."""
    return [
        {
            "cause": share.cause.value,
            "name": wording.subject_name(subject, share),
            "seconds": wording.in_si(Bound((share,), bound.count).value, Measure.LATENCY),
        }
        for share in bound.shares
        if share.amount or share.cause is Cause.CHANNEL
    ]
