"""Comparisons, and what taking one side of a branch says about the values compared.

Rounding can send the computed run one way and the ideal run the other. So a computed range is
narrowed for the runs that take a side, and an ideal range for those in which either run takes it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from graticule_analysis.ir.model import COMPARISONS, Op, Operation, Origin, Value
from graticule_analysis.precision import affine, exact
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.bounds import MAYBE_NAN, Bound, independent, resting_on
from graticule_analysis.precision.intervals import TINY, Interval, between

CONNECTIVES = frozenset((Op.NOT, Op.AND, Op.OR))
UNDECIDED = Interval(0.0, 1.0)
_DEEPEST = 6  # how far into a condition's `and`s and `or`s to look

Differences = dict[tuple[Value, Value], Interval]
"""For `a` and `b`, what the computed `a` less the computed `b` can be."""


@dataclass(frozen=True, slots=True)
class Narrowing:
    values: dict[Value, Bound] = field(default_factory=dict)
    differences: Differences = field(default_factory=dict)


def truth(op: Op, operands: Sequence[Bound], origin: Origin) -> Bound:
    """A bool is 0 or 1, and its error is 1 if rounding can flip it."""
    a, b = operands[0], operands[-1]
    unranged, marks = resting_on(operands)
    if op in CONNECTIVES:
        computed, ideal = _connect(op, a.range, b.range), _connect(op, a.ideal, b.ideal)
        noise, may_flip = max(a.noise, b.noise, key=lambda x: x.radius), bool(a.error or b.error)
    else:
        gap = exact.apply(Op.SUB, operands, origin)
        computed = UNDECIDED if marks & MAYBE_NAN else _outcome(op, gap.range)
        ideal, noise = _outcome(op, gap.ideal), affine.fresh(1.0, origin)
        may_flip = gap.error > 0 and gap.error >= gap.ideal.clearance
    error = float(may_flip and not (computed.is_point and computed == ideal))
    marks &= ~MAYBE_NAN
    return independent(Bound(computed, ideal, error, inf, unranged, marks, noise, quantum=1.0))


def _connect(op: Op, a: Interval, b: Interval) -> Interval:
    if op is Op.NOT:
        return between(1 - a.high, 1 - a.low)
    return iv.minimum(a, b) if op is Op.AND else iv.maximum(a, b)


def _outcome(op: Op, gap: Interval) -> Interval:
    may_be_zero = gap.low <= 0 <= gap.high and not gap.clearance
    is_zero = gap.low == gap.high == 0
    may_fail, may_hold = {
        Op.LESS: (gap.high >= 0, gap.low < 0),
        Op.LESS_EQUAL: (gap.high > 0, gap.low <= 0),
        Op.EQUAL: (not is_zero, may_be_zero),
        Op.NOT_EQUAL: (may_be_zero, not is_zero),
    }[op]
    return between(float(not may_fail), float(may_hold))


class Conditions:
    def __init__(
        self, definitions: Mapping[Value, Operation], values: Mapping[Value, Bound]
    ) -> None:
        self._definitions = definitions
        self._values = values

    def assuming(self, condition: Value, holds: bool, depth: int = 0) -> Narrowing | None:
        """None if neither run can go that way."""
        bound = self._values[condition]
        if not iv.hull(bound.range, bound.ideal).covers(iv.point(float(holds))):
            return None
        operation = self._definitions.get(condition)
        if operation is None or depth > _DEEPEST:
            return Narrowing()
        op, operands = operation.op, operation.operands
        if op is Op.NOT:
            return self.assuming(operands[0], not holds, depth)
        if op in CONNECTIVES:
            sides = [self.assuming(each, holds, depth + 1) for each in operands]
            return _both(*sides) if holds == (op is Op.AND) else _either(*sides)
        return self._compared(operation, holds) if op in COMPARISONS else Narrowing()

    def boundaries(self, condition: Value, depth: int = 0) -> list[tuple[Narrowing, Bound]] | None:
        """For each comparison that can flip it: where that is, and the difference compared."""
        if not self._values[condition].error:
            return []
        operation = self._definitions.get(condition)
        if operation is None or depth > _DEEPEST:
            return None
        if operation.op in CONNECTIVES:
            parts = [self.boundaries(each, depth + 1) for each in operation.operands]
            return None if None in parts else [each for part in parts for each in part or ()]
        if operation.op not in COMPARISONS:
            return None
        operands = [self._values[each] for each in operation.operands]
        gap = exact.apply(Op.SUB, operands, operation.origin)
        near = Narrowing()
        for value, mine, other in zip(operation.operands, operands, operands[::-1], strict=True):
            close = iv.widened(other.ideal, gap.error)
            self._restrict(near, value, mine.range, iv.meet(mine.ideal, close) or mine.ideal)
        return [(near, gap)]

    def _compared(self, operation: Operation, holds: bool) -> Narrowing | None:
        op, (left, right) = operation.op, operation.operands
        if not holds and op in (Op.LESS, Op.LESS_EQUAL):
            op, left, right = Op.LESS if op is Op.LESS_EQUAL else Op.LESS_EQUAL, right, left
        elif not holds:
            op = Op.EQUAL if op is Op.NOT_EQUAL else Op.NOT_EQUAL
        a, b = self._values[left], self._values[right]
        step, doubt = min(a.quantum, b.quantum), iv.add_up(a.error, b.error)
        found = Narrowing()
        for value, mine, other, sign in ((left, a, b, 1), (right, b, a, -1)):
            computed = mine.range
            if not other.marks & MAYBE_NAN:
                computed = _satisfying(op, mine.range, other.range, sign, step) or computed
            ideal: Interval | None = mine.ideal
            if not doubt:
                ideal = _satisfying(op, mine.ideal, other.ideal, sign, step if step >= 1 else None)
            elif op is not Op.NOT_EQUAL:
                ideal = _satisfying(op, mine.ideal, iv.widened(other.ideal, doubt), sign, None)
            if ideal is None:
                return None
            self._restrict(found, value, computed, ideal)
        is_plain = not (a.marks | b.marks) & MAYBE_NAN and a.unfused is b.unfused is None
        if is_plain and (gap := _satisfying(op, iv.EVERYTHING, iv.ZERO, 1, step)):
            found.differences.update({(left, right): gap, (right, left): iv.negate(gap)})
        return found

    def _restrict(
        self, found: Narrowing, value: Value, computed: Interval, ideal: Interval
    ) -> None:
        """And so too the value of which it is the size or the negative."""
        bound = self._values[value]
        found.values[value] = bound._replace(
            range=iv.meet(bound.range, computed) or bound.range,
            ideal=iv.meet(bound.ideal, ideal) or bound.ideal,
        )
        operation = self._definitions.get(value)
        if operation is None or operation.op not in (Op.ABS, Op.NEG):
            return
        (operand,) = operation.operands
        inner = self._values[operand]
        outline = iv.negate if operation.op is Op.NEG else iv.absolute
        # Only where it neither saturated, wrapped nor rounded.
        if operand.type == value.type and bound.range.covers(outline(inner.range)):
            if not bound.ideal.covers(outline(inner.ideal)):
                return
            undo = iv.negate if operation.op is Op.NEG else _with_either_sign
            self._restrict(found, operand, undo(computed), undo(ideal))


def _with_either_sign(size: Interval) -> Interval:
    return Interval(-size.magnitude, size.magnitude, size.least)


def _satisfying(
    op: Op, mine: Interval, other: Interval, sign: int, step: float | None
) -> Interval | None:
    """The part of the left operand, or for a negative sign the right, for which `op` can hold.

    Unequal operands are at least `step` apart; None says not to rely on their being unequal.
    """
    if sign < 0:
        found = _satisfying(op, iv.negate(mine), iv.negate(other), 1, step)
        return found and iv.negate(found)
    if op is Op.EQUAL:
        return iv.meet(mine, other)
    if op is Op.LESS_EQUAL or step is None:
        return mine if op is Op.NOT_EQUAL else iv.meet(mine, between(-inf, other.high))
    if op is Op.LESS:
        least = TINY if other.high == 0 else 0.0
        high = iv.add_up(other.high, -step) if other.high < inf else inf
        return iv.meet(mine, between(-inf, high, least))
    if not other.is_point or math.isinf(other.low):
        return mine
    below = _satisfying(Op.LESS, mine, other, 1, step)
    above = _satisfying(Op.LESS, mine, other, -1, step)
    return iv.hull(below, above) if below and above else below or above


def _both(a: Narrowing | None, b: Narrowing | None) -> Narrowing | None:
    if a is None or b is None:
        return None
    values = a.values | b.values
    for value, first in a.values.items():
        second = values[value]
        if (ideal := iv.meet(first.ideal, second.ideal)) is None:
            return None
        computed = iv.meet(first.range, second.range) or first.range
        values[value] = first._replace(range=computed, ideal=ideal)
    return Narrowing(values, a.differences | b.differences)


def _either(a: Narrowing | None, b: Narrowing | None) -> Narrowing | None:
    if a is None or b is None:
        return a or b
    values = {
        value: first._replace(
            range=iv.hull(first.range, second.range), ideal=iv.hull(first.ideal, second.ideal)
        )
        for value, first in a.values.items()
        if (second := b.values.get(value))
    }
    return Narrowing(values)
