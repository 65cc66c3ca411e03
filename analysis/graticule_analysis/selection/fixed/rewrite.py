"""Gives each plain real of one body a fixed-point format, from the extent of its values."""

import math
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graticule_analysis.ir import folds
from graticule_analysis.ir.dataflow import carried_values, controls, initial_values, use_counts
from graticule_analysis.ir.folds import Meant
from graticule_analysis.ir.model import (
    COMPARISONS,
    Block,
    Function,
    Op,
    Operation,
    Origin,
    Quire,
    Value,
    buffer_of,
)
from graticule_analysis.selection.fixed import layouts
from graticule_analysis.selection.fixed.elementary import EXPANSIONS
from graticule_analysis.selection.fixed.layouts import Extents, Row, full_word, size_of
from graticule_analysis.selection.fixed.terms import Term, Terms
from graticule_analysis.selection.fixed.widths import Extent, constant_format, fitted, whole_bits
from graticule_analysis.selection.transform import copied_sizes
from graticule_language.formats import Fixed
from graticule_language.types import Scalar

_ALIGNED = frozenset((Op.ADD, Op.SUB, Op.NEG, Op.ABS, Op.MIN, Op.MAX, Op.SELECT, *COMPARISONS))
_LARGEST_EXPONENT = 700


class TooCoarseError(Exception):
    """The word is too short for an elementary function to be expanded over its operand's range."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation


@dataclass(eq=False)
class Draft:
    """Code to analyse: its constants are not rounded, nor its elementary functions expanded."""

    code: Function
    ports: Sequence[Row]  # the kinds of a token's cells, on each
    sources: dict[Value, Value] = field(default_factory=dict)  # whose extent sized each value
    expansions: dict[Value, Sequence[Operation]] = field(default_factory=dict)  # by their result
    approximations: dict[Value, float] = field(default_factory=dict)  # all that those lose
    domains: list[tuple[Value, Extent]] = field(default_factory=list)  # where that holds


def in_fixed_point(code: Function, extents: Extents, ports: Sequence[Row], word: int) -> Draft:
    """Raises TooCoarseError. Every extent must be finite."""
    return _Rewriter(code, extents, ports, word).draft()


class _Rewriter:
    def __init__(self, code: Function, extents: Extents, ports: Sequence[Row], word: int) -> None:
        self._code, self._extents, self._word = code, extents, word
        self._draft = Draft(code, ports)
        self._buffers = layouts.buffer_layouts(code, extents, word)
        self._factors = layouts.quire_factors(code, extents, word)
        self._rows = {each: ports[used[0]] for each, used in layouts.transfers(code, extents)}
        self._uses = use_counts(code.body)
        self._copies: dict[Value, Value] = {}
        self._numbers: dict[Value, Any] = {}
        self._meant: dict[Value, Meant] = {}
        self._constants: dict[tuple[Any, Any], Operation] = {}
        self._casts = ChainMap[tuple[Value, Any], Value]()
        # Operations that round to any format, and may yet be given that of their one reader.
        self._unread: dict[Value, tuple[list[Operation], int]] = {}
        self._operations: list[Operation] = []
        self._origin = Origin(code.place, code.result)

    def draft(self) -> Draft:
        old = self._code.body
        parameters = tuple(self._define(each, self._buffers.get(each)) for each in old.parameters)
        body = self._block(old, parameters, ())
        operations = (*self._constants.values(), *body.operations)
        sizes = copied_sizes(self._code, self._copies)
        body = replace(body, operations=operations)
        self._draft.code = replace(self._code, body=body, sizes=sizes)
        return self._draft

    def _block(self, old: Block, parameters: tuple[Value, ...], kinds: Sequence[Any]) -> Block:
        outer = self._operations, self._casts
        self._operations, self._casts = [], self._casts.new_child()
        for operation in old.operations:
            self._origin = operation.origin
            self._rewrite(operation)
        results = tuple(map(self._as, old.results, kinds))
        block = Block(parameters, tuple(self._operations), results)
        self._operations, self._casts = outer
        return block

    def _rewrite(self, old: Operation) -> None:
        operands, results = old.operands, old.results
        is_plain = any(each.type is Scalar.REAL for each in (*operands, *results))
        match old.op:
            case Op.IF | Op.FOR | Op.LOOP:
                self._control(old)
            case Op.CONSTANT:
                self._numbers[results[0]] = old.attribute
                (self._meant[results[0]],) = folds.meant_by(old)
            case Op.TABLE | Op.ALLOCATE:
                self._add(old, (), [self._buffers.get(results[0])])
            case Op.LOAD:
                self._add(old, map(self._own, operands), [self._cell(old, results[0])])
            case Op.STORE:
                stored = self._as(operands[2], self._cell(old, operands[2]))
                self._add(old, (*map(self._own, operands[:2]), stored), ())
            case Op.SEND:
                row = map(self._as, operands[1:], self._rows[old])
                self._add(old, (self._own(operands[0]), *row), ())
            case Op.RECV:
                self._add(old, map(self._own, operands), self._rows[old])
            case Op.ACCUMULATE if factor := self._factors.get(results[0]):
                kinds = (Quire(factor), factor, factor)
                self._add(old, map(self._as, operands, kinds), kinds[:1])
            case op if is_plain and op in EXPANSIONS:
                self._elementary(old)
            case op if is_plain and op in _ALIGNED:
                format_ = self._common(operands, results)
                is_real = results[0].type is Scalar.REAL
                self._add(old, self._all_as(operands, format_), [format_ if is_real else None])
            case _ if results and results[0].type is Scalar.REAL:
                self._rounding(old)
            case _:
                self._add(old, map(self._own, operands), [None] * len(results))

    def _control(self, old: Operation) -> None:
        rows = (
            initial_values(old),
            carried_values(old),
            old.results,
            *(each.results for each in old.blocks),
        )
        kinds = [self._merged(column) for column in zip(*filter(None, rows), strict=True)]
        first = (*map(self._own, controls(old)), *map(self._as, rows[0], kinds))
        blocks = []
        for block in old.blocks:
            own = [None] * (old.op is Op.FOR) + kinds
            blocks.append(
                self._block(block, tuple(map(self._define, block.parameters, own)), kinds)
            )
        self._add(replace(old, blocks=tuple(blocks)), first, kinds)

    def _merged(self, values: Sequence[Value]) -> Any:
        if values[0].type is Scalar.REAL:
            return full_word(size_of(self._extents, values), self._word)
        factors = (self._factors[each] for each in values if each in self._factors)
        return next(map(Quire, factors), values[0].type)

    def _rounding(self, old: Operation) -> None:
        """A product, quotient, root or conversion, whose operands keep their own formats."""
        (result,), divisor = old.results, self._numbers.get(old.operands[-1])
        if old.op is Op.DIV and divisor:
            inverse = 1 / divisor
            meant = folds.folded(Op.DIV, (1, self._meant[old.operands[-1]]), inverse)
            constant = self._constant(meant, constant_format(inverse, self._word))
            old, operands = replace(old, op=Op.MUL), [self._own(old.operands[0]), constant]
        else:
            operands = list(map(self._own, old.operands))
        fractions = [each.type.fraction for each in operands if isinstance(each.type, Fixed)]
        exact = {Op.TO_REAL: 0}.get(old.op)
        if old.op in (Op.MUL, Op.CAST) and fractions:
            exact = sum(fractions)
        whole = whole_bits(size_of(self._extents, [result]), self._word)
        self._add(old, operands, [fitted(whole, self._word, exact)])
        if self._uses[result] == 1:
            self._unread[result] = self._operations, len(self._operations) - 1

    def _elementary(self, old: Operation) -> None:
        (result,) = old.results
        if result not in self._extents:
            self._numbers[result] = self._meant[result] = 0.0
            return
        format_ = self._common(old.operands, ())
        operands = [self._operand(old, each, format_) for each in old.operands]
        terms = Terms(self._word, old.origin)
        made = EXPANSIONS[old.op](terms, *operands)
        self._copies[result] = made.value
        self._draft.expansions[made.value] = terms.operations
        self._draft.approximations[made.value] = made.error
        self._draft.domains += ((each.value, each.extent) for each in operands)
        values = tuple(each.value for each in operands)
        self._operations.append(replace(old, operands=values, results=(made.value,)))

    def _operand(self, old: Operation, source: Value, format_: Fixed) -> Term:
        """The result's extent may show that, on this path, the operand stays clear of trouble."""
        value, extent, result = self._as(source, format_), self._extents[source], old.results[0]
        margin = (extent.high - extent.low) * 2.0 ** (8 - self._word) + 4 * float(format_.step)
        low, high = map(format_.round, extent.widened(margin))
        if old.op is Op.LOG:
            least = math.exp(self._extents[result].low) * (1 - 2.0**-40)
            if low < least / 2:
                value, low = self._clamped(Op.MAX, value, least), format_.round(least)
        elif old.op is Op.EXP:
            most = math.log(max(self._extents[result].high, 1e-300)) + 2.0**-10
            if high > most + 0.5:
                value, high = self._clamped(Op.MIN, value, most), format_.round(most)
        if (old.op is Op.LOG and low <= 0) or (old.op is Op.EXP and high > _LARGEST_EXPONENT):
            raise TooCoarseError(old)
        self._draft.sources[value] = source
        return Term(value, Extent(min(max(low, -format_.highest), high), high))

    def _clamped(self, op: Op, value: Value, limit: float) -> Value:
        return self._emit(op, (value, self._constant(limit, value.type)), value.type)

    def _cell(self, access: Operation, value: Value) -> Any:
        if value.type is not Scalar.REAL:
            return value.type
        pattern = buffer_of(self._copies[access.operands[0]]).pattern
        plain = buffer_of(access.operands[0]).pattern
        return pattern[
            self._numbers.get(access.operands[1], plain.index(Scalar.REAL)) % len(pattern)
        ]

    def _common(self, operands: Sequence[Value], results: Sequence[Value]) -> Fixed:
        reals = [each for each in (*operands, *results) if each.type is Scalar.REAL]
        formats = [self._format(x) for x in operands if x in reals and self._numbers.get(x) != 0]
        whole = whole_bits(size_of(self._extents, reals), self._word)
        needed = fitted(whole, self._word, max((each.fraction for each in formats), default=0))
        enough = (f for f in formats if f.whole >= whole and f.fraction >= needed.fraction)
        return next(enough, needed)

    def _format(self, source: Value) -> Any:
        if source not in self._numbers:
            return self._copies[source].type
        if source.type is Scalar.REAL:
            return constant_format(self._numbers[source], self._word)
        return Quire(full_word(0, self._word)) if source.type == Quire(Scalar.REAL) else source.type

    def _own(self, source: Value) -> Value:
        return self._as(source, self._format(source))

    def _all_as(self, sources: Sequence[Value], format_: Fixed) -> list[Value]:
        return [self._as(x, format_) if x.type is Scalar.REAL else self._own(x) for x in sources]

    def _as(self, source: Value, kind: Any) -> Value:
        if source in self._numbers:
            return self._constant(self._meant[source], kind)
        value = self._copies[source]
        if value.type == kind:
            return value
        if source in self._unread:
            operations, at = self._unread.pop(source)
            operations[at] = replace(operations[at], results=(self._define(source, kind),))
            return self._copies[source]
        if (source, kind) not in self._casts:
            self._casts[source, kind] = self._emit(Op.CAST, (value,), kind)
            self._draft.sources[self._casts[source, kind]] = source
        return self._casts[source, kind]

    def _constant(self, meant: Meant, kind: Any) -> Value:
        number = folds.number_of(meant)
        key = (repr(number), folds.identity(meant)), kind
        if key not in self._constants:
            origin = folds.origin_of((meant,), self._origin)
            self._constants[key] = Operation(Op.CONSTANT, (), (Value(kind),), origin, number)
        return self._constants[key].results[0]

    def _define(self, source: Value, kind: Any) -> Value:
        """None keeps the kind that it had."""
        value = self._copies[source] = Value(kind or source.type)
        if source.type is Scalar.REAL:
            self._draft.sources[value] = source
        return value

    def _add(self, old: Operation, operands: Any, kinds: Sequence[Any]) -> None:
        operands, results = tuple(operands), tuple(map(self._define, old.results, kinds))
        self._operations.append(replace(old, operands=operands, results=results))

    def _emit(self, op: Op, operands: tuple[Value, ...], kind: Any) -> Value:
        self._operations.append(Operation(op, operands, (Value(kind),), self._origin))
        return self._operations[-1].results[0]
