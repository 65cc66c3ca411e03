"""Sizes the fixed-point values of all the bodies together, until none is left that may overflow."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import cast

from graticule_analysis.ir.model import Function, Op, Value
from graticule_analysis.precision.analysis import Precision
from graticule_analysis.precision.bounds import Bound
from graticule_analysis.precision.hazards import Hazard, Risk
from graticule_analysis.selection.fixed import layouts
from graticule_analysis.selection.fixed.layouts import Row
from graticule_analysis.selection.fixed.rewrite import Draft, in_fixed_point
from graticule_analysis.selection.fixed.widths import Extent
from graticule_analysis.selection.transform import values_of
from graticule_analysis.selection.work import Work
from graticule_analysis.systems.partition import Partition
from graticule_language.formats import Fixed
from graticule_language.types import Scalar

_MAY_OVERFLOW = frozenset(
    (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.SQRT, Op.NEG, Op.ABS, Op.CAST, Op.TO_REAL)
)
_MOST_GROWTH = 16  # in one round


class Inference:
    """Extents start as those of exact arithmetic. Rounding can carry a value past them."""

    def __init__(self, work: Work, words: Mapping[int, int]) -> None:
        self._work, self._words = work, words
        self._code, analysis = work.primitive
        self._extents = {
            body: _extents(self._code[body], analysis.bodies[body], word)
            for body, word in words.items()
        }

    def drafts(self) -> dict[int, Draft]:
        """By body. Raises TooCoarseError."""
        rows, made, drafts = self._port_rows(), dict[Hashable, Draft](), {}
        for body, word in self._words.items():
            code, extents = self._code[body], self._extents[body]
            key = code, word, rows[body], tuple(extents.items())
            if key not in made:
                self._work.db.checkpoint()
                made[key] = in_fixed_point(code, extents, rows[body], word)
            drafts[body] = made[key]
        return drafts

    def make_room(self, body: int, draft: Draft, precision: Precision) -> bool:
        """Widens the extents that the analysis of a draft shows too narrow, if that can help."""
        extents, grown = self._extents[body], {}
        if any(_divides_by_zero(each) for each in precision.hazards):
            return False
        beyond = overflowing(precision) | {x: precision.values[x] for x in strays(draft, precision)}
        for value, bound in beyond.items():
            if (source := draft.sources.get(value)) in extents:
                grown[source] = _grown(extents[source], bound)
        extents.update(grown)
        return bool(grown)

    def _port_rows(self) -> dict[int, tuple[Row, ...]]:
        """Both ends of a channel agree, and so do the ports that one operation chooses among."""
        groups, sized = Partition(), []
        numbers: dict[tuple[int, int], int] = {}  # of each word and channel
        ports = {
            body: [
                numbers.setdefault((word, x), len(numbers)) for x in self._work.channels_of(body)
            ]
            for body, word in self._words.items()
        }
        for body, extents in self._extents.items():
            for transfer, used in layouts.transfers(self._code[body], extents):
                groups.join(ports[body][each] for each in used)
                sized.append((ports[body][used[0]], extents, layouts.row_of(transfer)))
        sizes: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for port, extents, row in sized:
            known = sizes[groups.find(port)]
            for cell, value in enumerate(row):
                if value.type is Scalar.REAL:
                    known[cell] = max(known.get(cell, 0.0), layouts.size_of(extents, [value]))
        return {
            body: tuple(
                layouts.token_row(end.token, sizes[groups.find(port)], word)
                for end, port in zip(self._code[body].ports, ports[body], strict=True)
            )
            for body, word in self._words.items()
        }


def overflowing(precision: Precision) -> dict[Value, Bound]:
    """The fixed-point results that are not proved to fit, as they are before they saturate."""
    found = {}
    for hazard in precision.hazards:
        value = next(iter(hazard.operation.results), None)
        if value and hazard.operation.op in _MAY_OVERFLOW and isinstance(value.type, Fixed):
            if hazard.kind is Risk.SATURATION:
                found[value] = hazard.subject
            elif hazard.kind is Risk.DIVISION:
                found[value] = precision.values.get(value, hazard.subject)
    return found


def _divides_by_zero(hazard: Hazard) -> bool:
    """Only as it is computed: more integer bits would leave the divisor still coarser."""
    return hazard.kind is Risk.DIVISION and hazard.subject.ideal.clearance > 0


def strays(draft: Draft, precision: Precision) -> Iterator[Value]:
    """The operands that may lie outside the interval on which their function was approximated."""
    for value, domain in draft.domains:
        bound = precision.values.get(value)
        format_ = cast("Fixed", value.type)
        if bound and not domain.holds(Extent(*map(format_.round, _ends(bound)))):
            yield value


def _ends(bound: Bound) -> Sequence[float]:
    return bound.range.low, bound.range.high


def _extents(code: Function, precision: Precision, word: int) -> dict[Value, Extent]:
    """With a little to spare, which saves most programs a second round."""
    extents = {}
    for value, operation in values_of(code):
        if value.type in (Scalar.REAL, Scalar.INT) and (bound := precision.values.get(value)):
            extent = Extent(*_ends(bound)).hull(Extent(bound.ideal.low, bound.ideal.high))
            if value.type is Scalar.REAL and operation and operation.op in _MAY_OVERFLOW:
                extent = extent.scaled(1 + 2.0 ** (4 - word))
            extents[value] = extent
    return extents


def _grown(extent: Extent, bound: Bound) -> Extent:
    needed = extent.hull(Extent(*_ends(bound)))
    if needed == extent or not needed.size <= _MOST_GROWTH * (extent.size or needed.size):
        return extent.widened(extent.size)
    return needed.widened((needed.high - needed.low) / 64) if math.isfinite(needed.size) else extent
