"""Whether a system, or one group of it, fits a chip: one row of the compatibility matrix."""

from dataclasses import dataclass, replace
from enum import StrEnum
from math import ceil, inf

from graticule_analysis.checks.colocation.arguments import Excess, Homeless, Resource, Shortage
from graticule_analysis.checks.colocation.capabilities import missing_capabilities, unmet_needs
from graticule_analysis.checks.colocation.explanation import Explainer
from graticule_analysis.checks.colocation.problem import Problem, problem_of
from graticule_analysis.checks.colocation.solving import Placed, Refuted, attempt, solve
from graticule_analysis.checks.colocation.words import NO_VERDICT, Words
from graticule_analysis.checks.representation import check_representation
from graticule_analysis.code import kernel_code
from graticule_analysis.hardware.floor import floor_of
from graticule_analysis.systems.flatten import network
from graticule_analysis.systems.network import Group, Network, Pin
from graticule_analysis.systems.parts import hosted, spread
from graticule_language.chips import Chip, Family
from graticule_language.diagnostics import Diagnostic, Severity
from graticule_language.places import Declaration, Place
from graticule_language.prose import counted
from graticule_language.query import Database, query


class Fit(StrEnum):
    FITS = "fits"
    NEEDS_SPLITTING = "needs splitting"
    CANNOT = "cannot"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Compatibility:
    fit: Fit
    reason: str
    # What it uses of a chip that it names, where only a back end's verdict on its code is missing.
    room: str | None = None


@query
def compatibility(
    db: Database, system: Declaration, chip: Chip, group: Place | None = None
) -> Compatibility | None:
    """`group` is the place of a clause. None if the system cannot be laid out.

    So that an editor need not wait, a solver searches only on the chips that the system names.
    """
    whole = hosted(db, system, chip)
    if whole is None or (spread(db, system) and not whole.processes):
        return None
    judge = _Judge(db, chip, any(each.declaration == chip.declaration for each, _ in whole.chips))
    if group is None:
        return judge.of(whole)
    alone = judge.of(_members_alone(whole, group))
    if alone.fit in (Fit.CANNOT, Fit.NEEDS_SPLITTING):
        return alone
    others = tuple(each for each in whole.groups if each.place != group)
    return judge.split(whole, replace(whole, groups=others)) or alone


def _members_alone(whole: Network, group: Place) -> Network:
    groups = [each for each in whole.groups if each.place == group]
    members = sorted({member for each in groups for member in each.members})
    numbers = {member: number for number, member in enumerate(members)}
    return replace(
        whole,
        processes=tuple(whole.processes[member] for member in members),
        groups=tuple(replace(g, members=tuple(numbers[m] for m in g.members)) for g in groups),
        pins=(),
        barriers=(),
    )


@dataclass(frozen=True, slots=True)
class _Attempt:
    words: Words
    stated: tuple[Group | Pin, ...]
    verdict: Placed | Refuted | None

    @property
    def reason(self) -> str:
        assert isinstance(self.verdict, Refuted)
        return Explainer(self.words, self.stated).account(self.verdict).message


@dataclass(frozen=True, slots=True)
class _Judge:
    db: Database
    chip: Chip
    searches: bool

    def of(self, flat: Network) -> Compatibility:
        if self.chip.family is Family.SPIKING:
            return Compatibility(Fit.CANNOT, "a spiking chip hosts only networks of neurons")
        # Most chips in view are far too small for a large system, and this takes no time.
        if self.chip.grid and len(flat.processes) > (slots := floor_of(self.db, self.chip).slots):
            needed = f"{counted(len(flat.processes), 'kernel')} need a slot each"
            return Compatibility(Fit.CANNOT, f"{needed}, but it has {counted(slots, 'slot')}")
        if unmet := unmet_needs(self.db, flat, self.chip):
            outright = [at for at, (_, needs) in enumerate(unmet) if len(needs) == 1]
            found = missing_capabilities(self.db, flat, self.chip, flat.place)
            fit = Fit.CANNOT if outright else Fit.NEEDS_SPLITTING
            return Compatibility(fit, found[min(outright, default=0)].message)
        if self.chip.grid is None:
            return self._fitting(flat, "it has no tiles")
        whole = self._attempt(flat)
        if isinstance(whole.verdict, Placed):
            return self._fitting(flat, _usage(whole.words.problem))
        if whole.verdict is None:
            hint = "" if self.searches else "; name the chip after `on` for a full search"
            return Compatibility(Fit.UNDECIDED, NO_VERDICT + hint)
        loose = self._attempt(replace(flat, groups=())) if flat.groups else whole
        if not isinstance(loose.verdict, Refuted):
            return Compatibility(Fit.NEEDS_SPLITTING if loose.verdict else Fit.CANNOT, whole.reason)
        is_divisible = _smaller_kernels_could_fit(loose.words.problem, loose.verdict)
        return Compatibility(Fit.NEEDS_SPLITTING if is_divisible else Fit.CANNOT, loose.reason)

    def split(self, whole: Network, without: Network) -> Compatibility | None:
        """If the system fits only without the group."""
        if self.chip.grid is None or len(whole.processes) > floor_of(self.db, self.chip).slots:
            return None
        found = self._attempt(whole)
        if isinstance(found.verdict, Refuted) and isinstance(
            self._attempt(without).verdict, Placed
        ):
            return Compatibility(Fit.NEEDS_SPLITTING, found.reason)
        return None

    def _attempt(self, flat: Network) -> _Attempt:
        problem, stated = problem_of(self.db, flat, self.chip)
        verdict = (solve if self.searches else attempt)(self.db, problem)
        return _Attempt(Words(self.db, flat, problem, flat.place), stated, verdict)

    def _fitting(self, flat: Network, reason: str) -> Compatibility:
        if failure := _lack_of_code(self.db, flat.place.declaration):
            return Compatibility(Fit.UNDECIDED, failure)
        # Choosing formats for every chip in view would make a hover slow.
        is_named = any(each == self.chip for each, _ in flat.chips)
        system = flat.place.declaration
        for each in check_representation(self.db, system, self.chip) if is_named else ():
            if each.severity is Severity.ERROR:
                return Compatibility(Fit.CANNOT, each.message)
        if self.chip.family in (Family.MESH, Family.CPU):
            return Compatibility(Fit.FITS, reason)
        unchecked = f"code size {'is' if is_named else 'and number formats are'} not checked here"
        doubt = f"{reason}, but {unchecked}" if self.chip.grid else unchecked
        return Compatibility(Fit.UNDECIDED, doubt, reason if is_named else None)


@query
def _lack_of_code(db: Database, system: Declaration) -> str | None:
    flat = network(db, system)
    for kernel, process in {each.kernel: each for each in flat.processes}.items() if flat else ():
        if isinstance(failure := kernel_code(db, kernel, False), Diagnostic):
            return f"there is no code for `{process.name}`: {failure.message}"
    return None


def _usage(problem: Problem) -> str:
    usage = f"{len(problem.sizes):,} of {counted(problem.floor.slots, 'slot')}"
    if (memory := problem.floor.memory) < inf:
        usage += f" and {sum(problem.sizes):,} of {memory:,} B"
    return usage


def _smaller_kernels_could_fit(problem: Problem, refuted: Refuted) -> bool:
    """A kernel is too much for any one node, though the chip has room for its pieces."""
    match refuted.argument:
        case Homeless((_,), None, bars):
            is_oversized = any(isinstance(bar, Excess) and bar.offered for bar in bars)
        case Shortage(resource=Resource.MEMORY) as shortage:
            is_oversized = shortage.is_crowded
        case _:
            return False
    if not is_oversized or sum(problem.sizes) > problem.floor.memory:
        return False
    largest = max(1, *(kind.memory for kind in problem.floor.hosts.values()))
    pieces = sum(max(1, ceil(size / largest)) for size in problem.sizes)
    return max(pieces, len(problem.sizes) + 1) <= problem.floor.slots
