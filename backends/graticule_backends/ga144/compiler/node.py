"""Tries a few orders of work and numbers of variables in RAM, and keeps the shortest code."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product, takewhile
from types import MappingProxyType
from typing import NamedTuple

from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import (
    ELEMENTARY,
    STATICS,
    Buffer,
    Function,
    Op,
    Operation,
    Quire,
    Value,
)
from graticule_backends.ga144.assembler import count_words
from graticule_backends.ga144.compiler.forth import Piece, cost, expanded
from graticule_backends.ga144.compiler.fusion import fused
from graticule_backends.ga144.compiler.lowering import lower
from graticule_backends.ga144.compiler.ordering import ordered, pruned
from graticule_backends.ga144.compiler.outlining import LONGEST_ASSEMBLED, outlined
from graticule_backends.ga144.compiler.peephole import improved
from graticule_backends.ga144.compiler.pointers import with_delay_lines, with_pointers
from graticule_backends.ga144.compiler.scheduling import Effort, schedule
from graticule_backends.ga144.compiler.spilling import pressure, spilled
from graticule_backends.ga144.compiler.steps import Body
from graticule_backends.ga144.compiler.tokens import Layout
from graticule_backends.ga144.instructions import RAM_WORDS, Item
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.formats import Float, Posit
from graticule_language.types import Scalar

_KEPT_ON_STACKS = (6, 4, 3, 2, 1, 0)
_NARROW, _WIDER = 2, (8, 16)  # how many paths a search keeps
_FINALISTS, _ALWAYS_TRIED = 5, 2
_CLEARLY_WORSE = 1.08
_RETRIED_STEPS = 40  # with more, every try takes too long to make them all
_DRAFTED_STEPS = 600  # in all the plans after the first
_MOST_EFFORT = 3000  # after which no further search is begun
_NEARLY = 3  # words too long
# The search ends when the first draft, or the first plan's best, is this many words too long.
_FAR_TOO_LARGE, _TOO_LARGE = 80, 24
_COUNTED_STEPS = 1000


@dataclass(frozen=True, slots=True)
class NodeCode:
    items: tuple[Item, ...]  # complete only if it fits
    words: int
    data_words: int  # of those, in arrays and tables
    is_estimate: bool = False  # for code that is many times too large
    effort: int = 0  # that its search took

    @property
    def fits(self) -> bool:
        return self.words <= RAM_WORDS


def compile_node(
    function: Function,
    layouts: Sequence[Layout],
    ints: Mapping[Value, Interval] = MappingProxyType({}),
    saturating: Collection[Operation] | None = None,
    hub: bool = False,
    hasty: bool = False,
) -> NodeCode | Diagnostic:
    """A kernel has a layout for each port. A function has two: its arguments', and its result's.

    `ints` are proved ranges, in steps for fixed point. `saturating` are the fixed-point operations
    that may overflow. `hasty` takes the first draft, which is a few words longer.
    """
    if obstacle := next(_obstacles(function), None):
        return obstacle
    moved = 0 if function.ports else sum(layout.words for layout in layouts)
    if moved > _COUNTED_STEPS:  # each word is held, and takes about half as much again to move
        return NodeCode((), moved + moved // 2, moved, is_estimate=True)
    body, arrays = lower(function, layouts, ints, saturating, hub)
    body = pruned(body)
    data, data_words = [x for array in arrays for x in array.items()], sum(x.words for x in arrays)
    steps = sum(1 for _ in body.walk())
    if steps > _COUNTED_STEPS:
        return NodeCode((), 2 * steps + data_words, data_words, is_estimate=True)
    effort = Effort()
    items = _shortest(body, RAM_WORDS - data_words, hasty, effort)
    if items is None:
        message = f"the loops of `{function.name}` are nested too deeply for a node's return stack"
        hint = "merge two of them"
        return Diagnostic(Code.CAPABILITY_MISSING, message, function.place, hint=hint)
    words = count_words(items) + data_words
    return NodeCode((*items, *data), words, data_words, effort=effort.spent)


class _Draft(NamedTuple):
    body: Body
    code: list[Piece]
    shared: list[Piece]  # with subroutines that were chosen on trust
    size: int  # of that, roughly

    def finished(self) -> list[Item]:
        """Code that stays too long to be assembled would only be given the same ones again."""
        return expanded(self.shared if self.size > LONGEST_ASSEMBLED else outlined(self.code))


def _shortest(body: Body, room: int, hasty: bool, effort: Effort) -> list[Item] | None:
    """Every plan is drafted by a narrow search, and the best are searched again more widely."""
    plans = _plans(body)
    trials = _drafts(next(plans), effort)
    drafts: list[_Draft] = []
    found: list[list[Item]] = []
    for stage, most in ((islice(trials, 1), _FAR_TOO_LARGE), (trials, _TOO_LARGE)):
        drafts += stage
        if not drafts:
            return None
        found.append(min(drafts, key=lambda each: each.size).finished())
        if hasty or count_words(found[-1]) > room + most:
            return min(found, key=count_words)
    steps = sum(1 for _ in body.walk())
    affordable = takewhile(lambda _: effort.spent <= _MOST_EFFORT, plans)
    others = (draft for plan in affordable for draft in _drafts(plan, effort))
    drafts += islice(others, _DRAFTED_STEPS // steps)
    drafts.sort(key=lambda each: each.size)
    is_short = steps <= _RETRIED_STEPS
    tries = islice(product(_WIDER, drafts[:_FINALISTS]), None if is_short else _ALWAYS_TRIED + 1)
    for rank, (width, draft) in enumerate(tries):
        # How well slots pack is partly luck, so code that all but fits is given more tries.
        if rank >= _ALWAYS_TRIED and not 0 < min(map(count_words, found)) - room <= _NEARLY:
            break
        if rank and effort.spent > _MOST_EFFORT:
            break
        wider = improved(schedule(draft.body, width, effort) or draft.code)
        found += draft.finished(), expanded(outlined(wider))
    return min(found, key=count_words)


def _plans(body: Body) -> Iterator[Body]:
    """Each choice that changes anything is tried both ways."""

    def shape(plan: Body) -> tuple[object, ...]:
        return tuple((step.kind, step.detail, step.outputs[:1]) for step in plan.walk())

    seen = set()
    for source, on_demand in ((fused(body), True), (body, True), (body, False)):
        plain = with_delay_lines(ordered(source, on_demand))
        for plan in (plain, with_pointers(plain)):
            if shape(plan) not in seen:
                seen.add(shape(plan))
                yield plan


def _drafts(plan: Body, effort: Effort) -> Iterator[_Draft]:
    """With ever more variables in RAM, until that begins to cost."""
    most, shortest = pressure(plan), None
    for limit in dict.fromkeys(min(limit, most) for limit in _KEPT_ON_STACKS):
        body = spilled(plan, limit)
        if (code := schedule(body, _NARROW, effort)) is not None:
            code = improved(code)
            shared = outlined(code, assembles=False)
            size = sum(map(cost, shared))
            if shortest is not None and size > shortest * _CLEARLY_WORSE:
                return
            shortest = min(size, shortest or size)
            yield _Draft(body, code, shared, size)
            if effort.spent > _MOST_EFFORT:
                return


def _obstacles(function: Function) -> Iterator[Diagnostic]:
    operations = sorted(function.body.walk(), key=lambda each: each.op in STATICS)
    for operation in operations:
        place = operation.origin.place
        for value in (*operation.operands, *operation.results):
            kind = (
                value.type.of
                if isinstance(value.type, Quire) and operation.op is Op.ACCUMULATE
                else value.type
            )
            if not isinstance(kind, Buffer) and (
                kind is Scalar.REAL or isinstance(kind, Float | Posit)
            ):
                name = "floating point" if kind is Scalar.REAL else f"`{kind.name}`"
                hint = "use `fixed`, or `real` with a range on each input"
                message = f"a GA144 node cannot compute in {name}"
                yield Diagnostic(Code.CAPABILITY_MISSING, message, place, hint=hint)
        if operation.op in ELEMENTARY:
            message = f"a GA144 node cannot compute `{operation.op.name.lower()}` in a named format"
            hint = "use `real` with a range on each input, for which a polynomial is chosen"
            yield Diagnostic(Code.CAPABILITY_MISSING, message, place, hint=hint)
