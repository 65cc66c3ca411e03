"""Whether a system meets its requirements on latency, throughput and energy."""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.amounts import amount
from graticule_analysis.checks.findings import Findings
from graticule_analysis.checks.timing import certificates, wording
from graticule_analysis.checks.timing.estimate import QUICK, Budget, Timing, timing
from graticule_analysis.checks.timing.figures import Cause
from graticule_analysis.checks.timing.remedies import deepening_fix
from graticule_analysis.checks.timing.subject import Site, Untimed
from graticule_analysis.checks.timing.verdicts import Limit, Verdict, Worst, judge
from graticule_analysis.solver import Proof, Status, discharge
from graticule_analysis.systems.wording import quoted_clause
from graticule_language.chips import Chip, Family
from graticule_language.diagnostics import Code, Diagnostic, Label, Severity
from graticule_language.elaborate.declarations import elaborate
from graticule_language.prose import abridged
from graticule_language.query import Database
from graticule_language.requirements import Measure, Requirement

__all__ = ["Ruling", "Site", "rulings", "states_costs"]

_SIMULATE = "`graticule simulate` measures a run"
_NO_MEANING = {
    Measure.LATENCY: "no value that is sent out comes after the reading of an input",
    Measure.THROUGHPUT: "no output goes on giving values",
}
_NO_MEANING[Measure.FIRST_LATENCY] = _NO_MEANING[Measure.LATENCY]
_NO_MEANING[Measure.ENERGY] = _NO_MEANING[Measure.THROUGHPUT]


@dataclass(frozen=True, slots=True)
class Ruling:
    requirement: Requirement
    verdict: Verdict
    findings: Findings


def states_costs(chip: Chip | None) -> bool:
    """The defaults stand in for a chip that the user imagines, but not for a real device.

    No cost for each operation describes a circuit, whose operators all work at once.
    """
    if chip is None or chip.family in (Family.FPGA, Family.SPIKING):
        return False
    return chip.family is Family.MESH or bool(chip.costs)


def rulings(db: Database, site: Site, budget: Budget = QUICK) -> list[Ruling]:
    requirements = elaborate(db, site.system).requirements
    if site.chip and site.chip.family is Family.FPGA:  # whose back end counts cycles instead
        requirements = tuple(x for x in requirements if x.measure is not Measure.THROUGHPUT)
    return [_Check(db, site, each, requirements).ruling(budget) for each in requirements]


class _Check:
    def __init__(
        self, db: Database, site: Site, requirement: Requirement, others: Sequence[Requirement]
    ) -> None:
        self._db, self._site = db, site
        self._requirement, self._others = requirement, others
        self._measure = requirement.measure
        self._clause = quoted_clause(db, requirement.place)
        self._chip = f"`{site.chip.name}`" if site.chip else "the reference"

    def ruling(self, budget: Budget) -> Ruling:
        db, chip, requirement = self._db, self._site.chip, self._requirement
        if chip and chip.family is Family.FPGA:
            hint = "hover over each node for its latency in cycles"
            return self._undecided("only the clock and the rates of a circuit are judged", hint)
        if not states_costs(chip):
            hint = "declare a chip of your own, with its `op_time` and its other costs"
            return self._undecided("it states no costs", hint)
        if isinstance(found := timing(db, self._site, budget), Untimed):
            labels = (Label(found.place, "here"),) if found.place else ()
            return self._undecided(found.reason, _SIMULATE, labels)
        verdict, worst = judge(found, requirement)
        if worst is None:
            return self._undecided(_NO_MEANING[self._measure])
        if verdict is not Verdict.UNDECIDED:
            return self._decided(found, worst, verdict)
        figure = wording.span(worst.figure, self._measure)
        return self._undecided(f"it is {figure}", _why_open(found, budget))

    def _undecided(
        self, reason: str, hint: str | None = None, labels: tuple[Label, ...] = ()
    ) -> Ruling:
        message = f"there is no verdict on {self._clause} for {self._chip}: {reason}"
        place = self._requirement.place
        warning = Diagnostic.undecided(message, place, hint, labels)
        return Ruling(self._requirement, Verdict.UNDECIDED, Findings((warning,)))

    def _decided(self, found: Timing, worst: Worst, verdict: Verdict) -> Ruling:
        limit = Limit.of(self._requirement)
        if verdict is Verdict.MET:
            obligation = certificates.keeping(worst.each, limit)
        else:
            obligation = certificates.exceeding(worst.figure.least, limit)
        if discharge(self._db, obligation).status is not Status.UNSAT:
            return self._undecided("the solver did not confirm the figures within its budget")
        claim = f"{self._clause} is {verdict} on {self._chip}"
        settings = abridged([f"`{each}`" for each in wording.assumed(found.subject, self._measure)])
        if verdict is Verdict.UNMET:
            diagnostics = [self._unmet(found, worst, settings)]
        else:
            diagnostics = [self._assuming(worst, settings)] if settings else []
        proof = Proof("timing", claim, obligation, Status.UNSAT)
        return Ruling(self._requirement, verdict, Findings(tuple(diagnostics), (proof,)))

    def _assuming(self, worst: Worst, settings: str) -> Diagnostic:
        figure = wording.span(worst.figure, self._measure)
        message = (
            f"{self._clause} is met on {self._chip}, at {figure}, "
            f"but only by assuming the default {settings}"
        )
        hint = f"state them in {self._chip}; the defaults are taken from no real device"
        place = self._requirement.place
        return Diagnostic(Code.ASSUMED_COSTS, message, place, hint=hint, severity=Severity.HINT)

    def _unmet(self, found: Timing, worst: Worst, settings: str) -> Diagnostic:
        subject, measure, least = found.subject, self._measure, worst.figure.least
        port = subject.network.channels[worst.output.channel].name
        is_rate, hints = measure is Measure.THROUGHPUT, []
        bounded = "" if worst.figure.is_exact else "at most " if is_rate else "at least "
        figure = amount(wording.in_si(least.value, measure), measure.unit)
        limit = amount(float(self._requirement.limit), measure.unit)
        relation = ("at most", "less than", "at least", "more than")[
            2 * is_rate + self._requirement.is_strict
        ]
        what = "energy for each value" if measure is Measure.ENERGY else measure.replace("_", " ")
        terms = wording.arithmetic(subject, least, measure)
        message = (
            f"the {what} of `{port}` on {self._chip} is {bounded}{figure}, "
            f"but must be {relation} {limit}: {f'{wording.per_values(least)} ' * is_rate}{terms}"
        )
        fix = deepening_fix(self._db, found, self._requirement, self._others) if is_rate else None
        if fix:
            hints.append(fix.title[0].lower() + fix.title[1:])
        elif advice := _advice(found, worst, measure):
            hints.append(advice)
        if settings:
            hints.append(f"this assumes the default {settings}, which {self._chip} does not state")
        labels, hint = wording.labels(subject, least, measure), "; ".join(hints) or None
        place = self._requirement.place
        return Diagnostic(
            Code.UNMET_REQUIREMENT, message, place, labels, hint, (fix,) if fix else ()
        )


def _advice(found: Timing, worst: Worst, measure: Measure) -> str | None:
    least, first = worst.figure.least, worst.output.first_latency
    causes = {share.cause for share in least.shares}
    if measure is Measure.THROUGHPUT and len(least.shares) == 1 and causes == {Cause.NODE}:
        name = wording.subject_name(found.subject, least.shares[0])
        return f"no depth can help, as `{name}` never waits: split its work, or replicate it"
    if measure is Measure.THROUGHPUT and causes == {Cause.TILE}:
        return "no depth can help, as that tile is never idle: move a node to another"
    if measure is Measure.THROUGHPUT and causes == {Cause.LINK}:
        return "no depth can help, as that link is never idle"
    if measure is Measure.LATENCY and first and first.most and first.most.value < least.value:
        time = wording.span(first, measure)
        return f"later values queue behind earlier ones; the `first_latency` is {time}"
    return None


def _why_open(found: Timing, budget: Budget) -> str:
    model = found.subject.model
    if model.terrain.layout is None:
        if not all(each.is_exact for each in model.profiles):
            return f"that depends on data as well as the placement; {_SIMULATE}"
        return "that depends on the placement, so `graticule build` checks it"
    if not found.is_final and budget == QUICK:
        return "the budget ran out; `graticule build` checks it with a larger one"
    if not found.is_final:
        return f"the budget ran out; {_SIMULATE}"
    if not model.is_exact:
        return f"that depends on how branches on data fall; {_SIMULATE}"
    return "it goes on giving values after the last input that reaches it"
