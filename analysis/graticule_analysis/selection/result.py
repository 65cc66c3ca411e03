"""The chosen code as back ends take it, with what is proved of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle

from graticule_analysis.checks.precision.limits import WITHOUT_CHIP, verdict
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.liveness import without_dead_code
from graticule_analysis.ir.model import Function, Op, Operation, Value, buffer_of
from graticule_analysis.selection.accuracy import jumps, output_share
from graticule_analysis.selection.coverage import Reach, reach_of, span_of
from graticule_analysis.selection.fixed.inference import overflowing
from graticule_analysis.selection.fixed.rewrite import Draft
from graticule_analysis.selection.offers import DOUBLES, Representation
from graticule_analysis.selection.transform import kinds_in, replaced
from graticule_analysis.selection.trials import Trial
from graticule_analysis.selection.work import Output, Work
from graticule_language.chips import Chip
from graticule_language.chips.offered import selects
from graticule_language.diagnostics import Code, Diagnostic, Severity
from graticule_language.formats import Fixed, RealFormat
from graticule_language.prose import listed
from graticule_language.types import Cell, Direction, is_int, scalars

Row = tuple[Cell, ...]

_SWAMPED = 0.1  # of an output's size


@dataclass(frozen=True, slots=True)
class Share:
    """The bodies on one chip that have plain reals, and what those are there."""

    chip: Chip | None
    choice: Representation
    bodies: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Selection:
    """All of it holds for inputs within their declared ranges."""

    work: Work
    trial: Trial
    is_forced: bool = False  # by `--number`, which sets the error bounds aside

    @cached_property
    def code(self) -> tuple[Function, ...]:
        """One for a function, else one for each process. No plain real is left in it."""
        finished = {each: _finished(each) for each in dict.fromkeys(self.trial.drafts)}
        return tuple(finished[each] for each in self.trial.drafts)

    @cached_property
    def shares(self) -> tuple[Share, ...]:
        work = self.work
        return tuple(
            Share(work.chips[bodies[0]], self.trial.choices[bodies[0]], tuple(bodies))
            for bodies in work.users
        )

    @property
    def number(self) -> RealFormat | None:
        """None for inferred fixed point. With several chips, it is that of the first."""
        return self._first.number

    @property
    def word(self) -> int | None:
        return self._first.word

    @property
    def _first(self) -> Representation:
        return self.shares[0].choice if self.shares else next(iter(self.trial.choices), DOUBLES)

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        found = self.trial.analysis.outputs
        if any(x.reals for x in found) and all(each.choice == DOUBLES for each in self.shares):
            return self.work.as_written().outputs
        return found

    @cached_property
    def ints(self) -> Mapping[Value, Interval]:
        """The range of each int, and of the ints in each buffer. One that is absent is any."""
        pairs = self.wholes.items()
        return {value: each for value, each in pairs if any(map(is_int, kinds_in(value)))}

    @cached_property
    def wholes(self) -> Mapping[Value, Interval]:
        """As `ints`, and in steps for each fixed-point value, or buffer of one such format."""
        found: dict[Value, Interval] = {}
        lost = set()
        for precision in self.trial.analysis.bodies:
            for value, bound in precision.values.items():
                kinds = set(kinds_in(value))
                fixed = next((k for k in kinds if isinstance(k, Fixed) and len(kinds) == 1), None)
                if not (fixed or any(map(is_int, kinds))):
                    continue
                if not bound.range.is_finite:
                    lost.add(value)
                    continue
                own = Interval(
                    *map(fixed.steps if fixed else int, (bound.range.low, bound.range.high))
                )
                found[value] = hull((own, found.get(value, own)))
        return {value: each for value, each in found.items() if value not in lost}

    @cached_property
    def saturating(self) -> frozenset[Operation]:
        """The fixed-point operations that are not proved free of overflow."""
        values = {each for found in self.trial.analysis.bodies for each in overflowing(found)}
        operations = (each for code in dict.fromkeys(self.code) for each in code.body.walk())
        return frozenset(each for each in operations if not values.isdisjoint(each.results))

    @cached_property
    def port_rows(self) -> tuple[Mapping[int, Row], ...]:
        """For each process, the kinds of a token's cells on each of its channels."""
        return tuple(
            dict(zip(self.work.channels_of(body), draft.ports, strict=True))
            for body, draft in enumerate(self.trial.drafts)
        )

    @cached_property
    def channels(self) -> tuple[Row, ...]:
        """The row that each channel's writer sends or, for an input, that its reader takes."""
        assert self.work.network
        rows: dict[int, Row] = {}
        for process, own in zip(self.work.network.processes, self.port_rows, strict=True):
            for end in process.connections:
                if end.direction is Direction.OUT or end.channel not in rows:
                    rows[end.channel] = own[end.channel]
        channels = enumerate(self.work.network.channels)
        return tuple(rows.get(number) or scalars(each.token) for number, each in channels)

    def reach(self, share: Share) -> Reach:
        analysis = self.work.in_doubles
        return reach_of((self.work.code[each], analysis.bodies[each]) for each in share.bodies)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Bounds that are not met, ranges that are not covered, and results lost in error."""
        return () if self.is_forced else (*self._unmet(), *self._uncovered(), *self._swamped())

    def _unmet(self) -> Iterator[Diagnostic]:
        if not self.work.limits:
            return
        places = [f"on `{x.chip.name}` in {x.choice}" for x in self.shares if x.chip]
        where = listed(places) or WITHOUT_CHIP
        if any(selects(each.chip) for each in self.shares):
            where += ", the best that there is"
        for limit, output in self.work.bounded(self.outputs):
            if found := verdict(self.work.db, limit, output.type, output.row, where=where):
                yield found

    def _swamped(self) -> Iterator[Diagnostic]:
        work = self.work
        share = next((each for each in self.shares if each.choice.word), None)
        if work.limits or share is None or share.chip is None:
            return
        for output, ideal in zip(self.outputs, work.in_doubles.outputs, strict=False):
            if output_share(work, output) > _SWAMPED and not jumps(ideal):
                name = f"`{output.name}`" if output.family else "the result"
                message = (
                    f"there is no verdict on whether even one digit of {name} is right "
                    f"on `{share.chip.name}`, in {share.choice}"
                )
                hint = "narrow the ranges; `require error <= …` shows where the error arises"
                yield Diagnostic.undecided(message, work.place, hint)
                return

    def _uncovered(self) -> Iterator[Diagnostic]:
        for share in self.shares:
            if share.chip and (number := share.choice.number) and share.choice != DOUBLES:
                reach, most = self.reach(share), span_of(number)[1]
                if reach.largest and reach.most > most:
                    message = (
                        f"this may reach {reach.most:.3g}, but on `{share.chip.name}` it is "
                        f"{number.word}, which ends at {most:.3g}"
                    )
                    hint = "declare it in a larger unit, or narrow the ranges"
                    place = reach.largest.origin.place
                    yield Diagnostic(
                        Code.OUT_OF_RANGE, message, place, hint=hint, severity=Severity.WARNING
                    )


def _finished(draft: Draft) -> Function:
    def final(operation: Operation) -> Sequence[Operation]:
        result = next(iter(operation.results), None)
        if result in draft.expansions:
            return draft.expansions[result]
        if result and operation.op is Op.CONSTANT and isinstance(result.type, RealFormat):
            return [replace(operation, attribute=result.type.round(operation.attribute))]
        if result and operation.op is Op.TABLE:
            cells = zip(operation.attribute, cycle(buffer_of(result).pattern))
            rounded = (k.round(x) if isinstance(k, RealFormat) else x for x, k in cells)
            return [replace(operation, attribute=tuple(rounded))]
        return [operation]

    code = replaced(draft.code, final)
    return replace(code, body=without_dead_code(code.body)) if draft.expansions else code
