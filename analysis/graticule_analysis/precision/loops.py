"""Loops: pass by pass while that is affordable, and otherwise by induction.

The induction is over `k` passes at a time. Bounds that hold at the first `k` passes, and that `k`
more passes keep, hold at all. One pass settles a sum or a first-order filter. A resonant filter
shrinks its state only over many, in which affine forms keep the signs that cancel.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from math import inf

from graticule_analysis.ir.arithmetic import format_of
from graticule_analysis.ir.dataflow import carried_values, controls
from graticule_analysis.ir.model import COMPARISONS, Op, Operation, Quire, kind_of
from graticule_analysis.precision import bounds, exact
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.ascent import (
    NO_CEILING,
    Ascent,
    Ends,
    anything,
    ends,
    fills,
    marked_if_lost,
    with_ends,
)
from graticule_analysis.precision.bounds import (
    GROWING,
    UNSETTLED,
    Bound,
    cover,
    exactly,
    independent,
)
from graticule_analysis.precision.memory import Writable
from graticule_analysis.precision.state import Run, State, Unreachable
from graticule_language.formats import Format

_LONGEST_STRIDE = 512
_ROUNDS = 12  # about how many times an induction runs its passes
_DESCENTS = 6
_PROBE = 8
_DUST = 1e-12  # of a value's size: what the analysis's own rounding can add to a step
_CLOSE = 0.01  # how near to what has been seen a bound must be to be left at that

_Box = list[Bound | None]
"""The carried values, and then each position in the pattern of each buffer that is written."""


def loop(state: State, run: Run, operation: Operation) -> None:
    allowance = state.allowance
    try:
        _Loop(state, run, operation).finish()
    finally:
        state.allowance = allowance


class _Loop:
    def __init__(self, state: State, run: Run, operation: Operation) -> None:
        self.state, self.run, self.operation = state, run, operation
        (self.body,) = operation.blocks
        self.stores = state.layout.stores(operation)
        self.is_counted = operation.op is Op.FOR
        self.carried = carried_values(operation)
        operands = [state.values[each] for each in operation.operands]
        self.current = operands[len(controls(operation)) :]
        self.fewest = self.most = inf
        self.astray = None
        if self.is_counted:
            self.start, self.stop = operands[:2]
            starts, stops = (iv.hull(each.range, each.ideal) for each in operands[:2])
            self.fewest, self.most = (
                max(0, stops.low - starts.high),
                max(0, stops.high - starts.low),
            )
            self.astray = operation.origin if self.start.error or self.stop.error else None
        self.allowance, self.passes = state.allowance, 0
        self.seen = self._box(self.current)  # covers the state before and after each pass so far
        self.steady: set[int] = set()  # the places in a box that every pass moves the same way

    def finish(self) -> None:
        state = self.state
        state.allowance = self.allowance // int(max(1, min(self.most, 2 * _ROUNDS)))
        with state.gone_astray(self.astray):
            try:
                last = self._last_state()
            except Unreachable:
                if self.passes < self.fewest:
                    raise
                last = self.seen
        if last is not None:
            if self.astray:
                last = [each and bounds.unpaired(each, self.astray) for each in last]
            self._enter(last)
        if not self.is_counted:
            raise Unreachable
        state.define(self.operation.results, self.current)

    def _last_state(self) -> _Box | None:
        """None if the state is already what the loop leaves."""
        if not self.most:
            return None
        state, before = self.state, self.state.spent
        if state.is_overdrawn:
            box: _Box = [*map(anything, self._formats())]
            self._sweep(box, 1)
            return box
        self._advance()
        self.cost = state.spent - before + 1
        if self.most * self.cost > self.allowance and self.most > 1:
            return self._by_induction()
        is_certain = self.fewest == self.most and not self.astray
        last = self.seen if self.fewest <= 1 else None
        while self.passes < self.most:
            if state.is_exhausted:
                self.seen = self._box(self.current) if last is None else last
                return self._kept(self._invariant(1), 1)
            self._advance(is_watched=not is_certain)
            if not is_certain and self.passes >= self.fewest:
                last = _covering(last, self._box(self.current))
        return None if is_certain else last

    def _advance(self, is_watched: bool = True) -> None:
        self.current = self._pass(self.current, self.passes)
        self.passes += 1
        if is_watched:
            self.seen = _covering(self.seen, self._box(self.current))

    def _pass(self, carried: Sequence[Bound], number: int | None) -> list[Bound]:
        """`number` is None for any pass."""
        index = [self._index(number)] if self.is_counted else []
        self.state.define(self.body.parameters, (*index, *carried))
        self.run(self.body)
        return [self.state.values[each] for each in self.body.results]

    def _index(self, number: int | None) -> Bound:
        start, stop = self.start, self.stop
        if number is not None and start.is_exact_point:
            return exactly(start.ideal.low + number)._replace(marks=start.marks)
        first = min(start.range.low, start.ideal.low) + (number or 0)
        last = max(first, stop.range.high - 1, stop.ideal.high - 1)
        values = iv.between(first, last)
        unranged, marks = bounds.resting_on((start, stop))
        found = Bound(values, values, start.error, inf, unranged, marks, start.noise, quantum=1.0)
        return independent(found)

    def _box(self, carried: Sequence[Bound]) -> _Box:
        buffers = [self.state.buffers[each] for each in self.stores]
        self.state.spent += (len(carried) + sum(len(each.known) for each in buffers)) / 8
        return [*carried, *(bound for each in buffers for bound in each.summary())]

    def _enter(self, box: _Box) -> None:
        """Starts from any state in the box."""
        self.current = [independent(each) for each in box[: len(self.carried)] if each]
        self.state.spent += len(box) / 2
        position = len(self.carried)
        for buffer in self.stores:
            shape = self.state.buffers[buffer].buffer
            self.state.buffers[buffer] = Writable(
                shape, box[position : position + len(shape.pattern)]
            )
            position += len(shape.pattern)

    def _by_induction(self) -> _Box:
        longest = int(min(_LONGEST_STRIDE, self.most - 1, self.allowance / self.cost / _ROUNDS))
        while self.passes < min(longest, len(self.carried) + 1):  # which fills a delay line
            self._advance()
        current, buffers = self.current, self.state.saved(self.stores)
        box, stride = self._invariant(1), 1
        if longest > 1 and not self._is_close(box, self.seen) and self._may_shrink(box, longest):
            self.current = current
            self.state.buffers.update(buffers)
            self._settle(longest)
            stride = self.passes
            box = _meeting(box, self._invariant(stride))
        return self._kept(box, stride)

    def _may_shrink(self, box: _Box, longest: int) -> bool:
        """Whether a longer stride could do better: something is lost, or a few passes gain."""
        places = enumerate(zip(box, self._formats(), strict=True))
        if any(x and at not in self.steady and _is_lost(x, own) for at, (x, own) in places):
            return len(self.carried) > 1 or bool(self.stores)
        with self.state.trial():
            _, after = self._sweep(box, min(longest, _PROBE))
        return not self._is_close(box, _covering(self.seen, after))

    def _settle(self, longest: int) -> None:
        """Goes on until doubling the number of passes shows nothing new."""
        earlier = None
        while self.passes < longest and not (earlier and self._is_close(self.seen, earlier)):
            earlier, target = self.seen, min(longest, 2 * self.passes)
            while self.passes < target:
                self._advance()

    def _is_close(self, box: _Box, seen: _Box) -> bool:
        for place, (wide, narrow) in enumerate(zip(box, seen, strict=True)):
            if wide and narrow and place not in self.steady:
                sizes = [narrow.range.magnitude] * 4 + [narrow.error]
                triples = zip(ends(wide), ends(narrow), sizes, strict=True)
                if any(far > near + _CLOSE * size for far, near, size in triples):
                    return False
        return True

    def _sweep(self, box: _Box, stride: int) -> tuple[list[Bound], _Box]:
        """The state as it entered, and `stride` passes later. Only the last pass is recorded."""
        self._enter(box)
        entered = carried = self.current
        with suppress(Unreachable):
            with self.state.trial():
                for _ in range(stride - 1):
                    carried = self._pass(carried, None)
            return entered, self._box(self._pass(carried, None))
        return [], box

    def _invariant(self, stride: int) -> _Box:
        ascent, box, formats = Ascent(self._landmarks()), self.seen, self._formats()
        delays, hurried = self._long_delays(), 0
        with self.state.trial():
            while True:
                ascent.is_hurried = self.state.is_exhausted
                hurried += ascent.is_hurried
                if hurried > _ROUNDS:  # a long chain of values would be given up one at a time
                    return [*map(anything, formats)]
                box = _handed_on(box, delays)
                entered, after = self._sweep(box, stride)
                ceilings = self._ceilings(entered, after, stride)
                raised = [
                    ascent.raised(place, old, new, formats[place], ceilings[place])
                    if old and new
                    else old or new
                    for place, (old, new) in enumerate(zip(box, after, strict=True))
                ]
                if all(a is b for a, b in zip(raised, box, strict=True)):
                    break
                box = raised
            box = [
                each and with_ends(each, list(map(min, ends(each), ceiling)))
                for each, ceiling in zip(box, ceilings, strict=True)
            ]
            for descent in range(1 if self.state.is_exhausted else _DESCENTS):
                after = self._sweep(box, stride)[1] if descent else after
                box, earlier = _meeting(box, _covering(self.seen, after)), box
                if self._is_close(earlier, box):
                    break
        return box

    def _long_delays(self) -> list[tuple[int, int]]:
        """Each carried value that a pass copies, and where to, from the head of a delay line on.

        Empty unless there is a line so long that waiting for it to fill would be dear.
        """
        places = {value: place for place, value in enumerate(self.carried)}
        sources = {to: places[x] for to, x in enumerate(self.body.results) if x in places}
        following = defaultdict(list)
        for to, source in sources.items():
            following[source].append(to)
        line = [(place, 0) for place in places.values() if place not in sources]
        for place, depth in line:
            line += ((to, depth + 1) for to in following[place])
        is_long = any(depth > max(self.passes, _ROUNDS) for _, depth in line)
        return [(sources[to], to) for to, depth in line if depth] if is_long else []

    def _ceilings(self, entered: Sequence[Bound], after: _Box, stride: int) -> list[Ends]:
        """How far each end can get in all the passes, if none moves it further than these did."""
        ceilings = [NO_CEILING] * len(after)
        for place, (old, new, seen) in enumerate(zip(entered, after, self.seen, strict=False)):
            if not new or not seen or not old.ideal.is_finite:
                continue
            step = exact.apply(Op.SUB, (new._replace(unfused=None), old), self.operation.origin)
            if step.ideal.magnitude < old.ideal.reach(old.ideal.middle):  # else it may have wrapped
                is_steady = min(-step.ideal.low, step.ideal.high) <= old.ideal.magnitude * _DUST
                (self.steady.add if is_steady else self.steady.discard)(place)
            if self.most < inf:
                strides = float(-((self.passes - self.most) // stride))
                ceilings[place] = tuple(
                    iv.add_up(end, iv.multiply_up(strides, max(0.0, move)))
                    for end, move in zip(ends(seen), ends(step), strict=True)
                )
        return ceilings

    def _kept(self, box: _Box, stride: int) -> _Box:
        """Records every later pass, and gives the state after the last."""
        formats = self._formats()
        for place, (bound, seen) in enumerate(zip(box, self.seen, strict=True)):
            if bound and seen and not fills(seen, formats[place]):
                mark = GROWING if place in self.steady else UNSETTLED
                box[place] = marked_if_lost(bound, formats[place], mark)
        _, after = self._sweep(box, stride)
        return _meeting(box, after) if self.fewest >= stride else box

    def _formats(self) -> list[Format | None]:
        """None for a quire, which holds anything."""
        real = self.state.layout.subject.real
        buffers = (self.state.buffers[each].buffer for each in self.stores)
        cells = [kind for each in buffers for kind in each.pattern]
        kinds = (*map(kind_of, self.carried), *cells)
        return [None if isinstance(kind, Quire) else format_of(kind, real) for kind in kinds]

    def _landmarks(self) -> list[float]:
        """The constants that the body compares with, where a counter is likely to stop."""
        compared = (x for each in self.body.walk() if each.op in COMPARISONS for x in each.operands)
        known = (self.state.values.get(each) for each in compared)
        points = [each.ideal.low for each in known if each and each.is_exact_point]
        return [each + step for each in points for step in (-1, 0)]


def _is_lost(bound: Bound, format_: Format | None) -> bool:
    return bound.error == inf or not bound.ideal.is_finite or fills(bound, format_)


def _covering(a: _Box | None, b: _Box) -> _Box:
    return b if a is None else [cover(pair) for pair in zip(a, b, strict=True)]


def _handed_on(box: _Box, delays: Sequence[tuple[int, int]]) -> _Box:
    box = box.copy()
    for source, to in delays:
        box[to] = cover((box[to], box[source]))
    return box


def _meeting(a: _Box, b: _Box) -> _Box:
    return [bounds.meet(x, y) if x and y else x or y for x, y in zip(a, b, strict=True)]
