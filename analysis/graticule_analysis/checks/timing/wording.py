"""How figures, and what they add up from, are put to people."""

from collections.abc import Sequence
from heapq import nlargest

from graticule_analysis.amounts import amount
from graticule_analysis.checks.timing.figures import Amount, Bound, Cause, Figure, Share
from graticule_analysis.checks.timing.subject import Subject
from graticule_analysis.costs import TICKS_A_SECOND
from graticule_language.diagnostics import Label
from graticule_language.requirements import Measure

_MOST_TERMS = 7
_MOST_LABELS = 12
_PHRASES = {
    Cause.NODE: "in `{}`",
    Cause.TILE: "for `{}` on a shared tile",
    Cause.CHANNEL: "on `{}`",
    Cause.ROOM: "to learn that `{}` has room",
    Cause.LINK: "for `{}` to hold a link",
    Cause.WAITING: "of other waits",
    Cause.START: "to start",
    Cause.OPERATIONS: "for operations",
    Cause.TRAFFIC: "for links",
    Cause.POWER: "for the tiles' power",
}
_OF_NODES = (Cause.NODE, Cause.TILE)


def in_si(value: Amount, measure: Measure) -> float | None:
    """None for the throughput of values that take no time."""
    if measure is Measure.THROUGHPUT:
        return float(TICKS_A_SECOND / value) if value else None
    return float(value if measure is Measure.ENERGY else value / TICKS_A_SECOND)


def extremes(figure: Figure, measure: Measure) -> tuple[float, float | None]:
    """The least and the most in SI units, the second if there is one."""
    least = in_si(figure.least.value, measure)
    most = in_si(figure.most.value, measure) if figure.most else None
    if measure is not Measure.THROUGHPUT:
        return least or 0.0, most
    return most or 0.0, least


def span(figure: Figure, measure: Measure) -> str:
    least, most = extremes(figure, measure)
    low, high = amount(least, measure.unit), amount(most, measure.unit)
    if most is None:
        return f"at least {low}" if least else "not known"
    if least == most:
        return low
    return f"{low} to {high}" if least else f"at most {high}"


def subject_name(subject: Subject, share: Share) -> str | None:
    if share.cause in _OF_NODES:
        return subject.network.processes[share.subject].name
    if share.subject >= 0:
        return subject.network.channels[subject.channels[share.subject]].name
    return None


def arithmetic(subject: Subject, bound: Bound, measure: Measure) -> str:
    """Its largest shares in their order, and then the rest as one."""
    shares = [each for each in bound.shares if each.amount]
    named = _largest(shares, len(shares) if len(shares) <= _MOST_TERMS + 1 else _MOST_TERMS)
    terms = [_term(subject, share, measure) for share in named]
    if others := len(shares) - len(named):
        rest = bound.total - sum(each.amount for each in named)
        terms.append(f"{size(rest, measure)} in {others:,} other steps")
    return " + ".join(terms) or size(0, measure)


def per_values(bound: Bound, noun: str = "value") -> str:
    return f"each {noun} takes" if bound.count == 1 else f"every {int(bound.count):,} {noun}s take"


def labels(subject: Subject, bound: Bound, measure: Measure) -> tuple[Label, ...]:
    network, found = subject.network, []
    shares = [each for each in bound.shares if each.amount and each.subject >= 0]
    for share in _largest(shares, _MOST_LABELS):
        if share.cause in _OF_NODES:
            place = share.place or network.processes[share.subject].place
        else:
            place = network.channels[subject.channels[share.subject]].place
        found.append(Label(place, _term(subject, share, measure)))
    return tuple(found)


def size(value: Amount, measure: Measure) -> str:
    """Of a share, which for a throughput is a time."""
    measure = Measure.LATENCY if measure is Measure.THROUGHPUT else measure
    return amount(in_si(value, measure), measure.unit)


def assumed(subject: Subject, measure: Measure) -> list[str]:
    """The costs that the chip leaves out, and whose defaults add to this measure."""
    model = subject.model
    kinds = {work for each in dict.fromkeys(model.profiles) for work in each.work}
    has_links = any(way.hops.most for ways in model.terrain.ways for way in ways)
    used = {f"{kind}_time" for kind in kinds} | ({"link_latency"} if has_links else set())
    if measure is Measure.ENERGY:
        used |= {f"{kind}_energy" for kind in (*kinds, *(["link"] if has_links else []))}
        used |= {"running_power", "blocked_power", "asleep_power"}
    if measure is Measure.ENERGY or any(host.wake_time for host in model.terrain.hosts):
        used.add("sleep_after")
    return [setting for setting in model.terrain.assumed if setting in used]


def _largest(shares: Sequence[Share], count: int) -> list[Share]:
    return [
        shares[at]
        for at in sorted(nlargest(count, range(len(shares)), lambda at: shares[at].amount))
    ]


def _term(subject: Subject, share: Share, measure: Measure) -> str:
    phrase = _PHRASES[share.cause].format(subject_name(subject, share))
    return f"{size(share.amount, measure)} {phrase}"
