"""Runs scalar code on bounds instead of numbers."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import cycle
from typing import Any, cast

from graticule_analysis.ir.arithmetic import computation_of, format_of
from graticule_analysis.ir.folds import Inexact, Meant, meant_by, number_of
from graticule_analysis.ir.model import (
    COMPARISONS,
    Block,
    Op,
    Operation,
    Origin,
    Quire,
    Value,
    buffer_of,
    kind_of,
)
from graticule_analysis.precision import branches, conditions, exact, integers, loops, reals
from graticule_analysis.precision import intervals as iv
from graticule_analysis.precision.bounds import (
    MAYBE_NAN,
    Bound,
    cover,
    exactly,
    hull,
    independent,
    resting_on,
    tightened,
    unpaired,
)
from graticule_analysis.precision.claims import Claim, Literal, broken
from graticule_analysis.precision.inputs import Source
from graticule_analysis.precision.memory import ReadOnly, Writable
from graticule_analysis.precision.rounding import limits
from graticule_analysis.precision.sizes import no_larger
from graticule_analysis.precision.state import Layout, State, Unreachable
from graticule_language.formats import INT32, Float, Format, Integer, RealFormat, holds
from graticule_language.types import Cell, is_real

_EXACT_INTS = 2**53
_TERMS_A_STEP = 100  # how many terms of affine forms cost as much as the rest of an operation
_LISTED_CELLS = 1024  # a table with more different values is known by its ends alone


class Machine:
    def __init__(
        self, layout: Layout, steps: int, received: Mapping[int, Sequence[Source] | None]
    ) -> None:
        self.state = State(layout, steps)
        self.layout = layout
        self._received = received
        self._tokens: dict[tuple[Operation, int], list[Bound]] = {}
        self._literals: dict[Operation, list[Bound]] = {}
        self._read_only: dict[Value, ReadOnly] = {}

    def call(self, arguments: Sequence[Sequence[Source]]) -> tuple[Bound, ...]:
        """The result's row; empty for a kernel, or if no run ends."""
        state, body = self.state, self.layout.body
        parameters = self.layout.subject.function.parameters
        for buffer, parameter, row in zip(body.parameters, parameters, arguments, strict=False):
            origin = Origin(parameter.place, parameter.type)
            self._hold(buffer, self._entering(row, buffer_of(buffer).pattern, origin))
        outputs = body.parameters[len(parameters) :]
        state.buffers.update({each: Writable(buffer_of(each)) for each in outputs})
        with suppress(Unreachable):
            self.run(body)
            return tuple(cell for each in outputs for cell in state.buffers[each].row() if cell)
        return ()

    def run(self, block: Block) -> None:
        state = self.state
        unchecked: dict[Value, Bound] = {}
        try:
            for operation in block.operations:
                if operation.op is Op.CHECK:
                    narrowed = self._past_check(operation.operands[0])
                    unchecked = {each: state.values[each] for each in narrowed} | unchecked
                    state.values.update(narrowed)
                else:
                    self.layout.checkpoint()
                    self._step(operation)
        finally:
            state.values.update(unchecked)

    def _past_check(self, condition: Value) -> Mapping[Value, Bound]:
        """An index is then valid. A divisor is left as it was, so that its hazard is seen."""
        test = self.layout.definitions.get(condition)
        if self.state.values[condition].range.is_point or not test or test.op is Op.NOT_EQUAL:
            return {}
        narrowing = self.state.conditions.assuming(condition, True)
        return narrowing.values if narrowing else {}

    def _step(self, operation: Operation) -> None:
        state = self.state
        match operation.op:
            case Op.IF:
                branches.branch(state, self.run, operation)
            case Op.FOR | Op.LOOP:
                loops.loop(state, self.run, operation)
            case Op.ALLOCATE:
                state.buffers[operation.results[0]] = Writable(buffer_of(operation.results[0]))
            case Op.TABLE:
                self._hold(operation.results[0], self._table(operation))
            case Op.STORE:
                self._store(operation)
            case Op.SEND:
                self._send(operation)
            case Op.RECV:
                state.define(operation.results, self._receive(operation))
            case _:
                state.define(operation.results, (self._value(operation),))

    def _value(self, operation: Operation) -> Bound:
        state, op, origin = self.state, operation.op, operation.origin
        kind = kind_of(operation.results[0])
        if op is Op.CONSTANT:
            (meant,) = meant_by(operation)
            return self._constant(meant, self.layout.format(operation.results[0]), origin)
        if op is Op.LOAD:
            return self._load(operation)
        operands = [state.values[each] for each in operation.operands]
        if (known := self._folded(operation, operands)) is not None:
            state.spent += 0.25
            return known
        state.spent += (
            1 + sum(len(x.noise.terms) + len(x.shape.terms) for x in operands) / _TERMS_A_STEP
        )
        if op in COMPARISONS or op in conditions.CONNECTIVES:
            return conditions.truth(op, operands, origin)
        is_square = len(operands) > 1 and operation.operands[-2] is operation.operands[-1]
        if op is Op.ACCUMULATE:
            term = (
                exact.apply(Op.MUL, operands[1:], origin, is_square)
                if operands[2:]
                else operands[1]
            )
            return exact.add(operands[0], term, origin)
        format_ = format_of(kind, self.layout.subject.real)
        if isinstance(format_, Integer) and op not in integers.AS_ON_REALS:
            return integers.compute(operation, operands, format_, state.report)
        if isinstance(format_, Float) and self._is_sinc(operation, operands):
            return reals.sinc(operands[1], format_, origin)
        result = exact.apply(op, operands, origin, is_square)
        if op is Op.SUB and (
            gap := state.differences.get((operation.operands[0], operation.operands[1]))
        ):
            result = tightened(result._replace(range=iv.meet(result.range, gap) or result.range))
        if size := self.layout.subject.function.sizes.get(operation.results[0]):
            result = no_larger(result, size, state.values)
        if isinstance(format_, Integer):
            return integers.wrapped(operation, result, format_, state.report)
        if op is Op.CAST and self._is_widening(operation.operands[0], format_):
            return result._replace(unfused=None)
        approximation = self.layout.subject.approximations.get(operation.results[0])
        return reals.compute(operation, operands, result, format_, state.report, approximation)

    def _is_sinc(self, operation: Operation, operands: Sequence[Bound]) -> bool:
        """Only beside zero: elsewhere the rule for any quotient is tighter."""
        top = self.layout.definitions.get(operation.operands[0]) if operation.op is Op.DIV else None
        if top is None or top.op is not Op.SIN or top.operands[0] is not operation.operands[1]:
            return False
        angles = operands[1].range
        is_defined = angles.is_finite and not operands[1].marks & MAYBE_NAN
        # At the boundary of a branch only the ideal range is wanted, which has a limit at zero.
        return (
            is_defined and angles.least < 1 / 16 and bool(angles.least or self.state.is_at_boundary)
        )

    def _is_widening(self, operand: Value, target: Format) -> bool:
        is_quire = isinstance(operand.type, Quire)
        return not is_quire and holds(target, self.layout.format(operand))

    def _folded(self, operation: Operation, operands: Sequence[Bound]) -> Bound | None:
        """The quick way for indices and counters, which are mostly single numbers."""
        kinds = (operation.results[0].type, operation.operands[-1].type)
        if not all(each.is_exact_point and not each.marks for each in operands):
            return None
        if any(is_real(kind) or isinstance(kind, Quire) for kind in kinds):
            return None
        number = computation_of(operation, self.layout.subject.real)(
            *(int(x.ideal.low) for x in operands)
        )
        if abs(number) > _EXACT_INTS:
            return None
        return exactly(float(number))._replace(unranged=resting_on(operands)[0])

    def _constant(self, meant: Meant, format_: Format, origin: Origin) -> Bound:
        if not isinstance(format_, Integer):
            return self.layout.constants.bound(meant, format_, origin)
        number = number_of(meant)
        if abs(number) <= _EXACT_INTS:
            return exactly(float(number))
        values = iv.around(number, number)
        return independent(Bound(values, values, 0.0, 0.0, quantum=1.0))

    def _format(self, kind: Cell) -> Format:
        return format_of(kind, self.layout.subject.real)

    def _entering(
        self, row: Sequence[Source], kinds: Sequence[Cell], origin: Origin
    ) -> list[Bound]:
        """Each cell, rounded to its kind unless it is already in a format that this holds."""
        cells: list[Any] = list(row)
        for position, kind in enumerate(kinds):
            column, target, made = row[position :: len(kinds)], self._format(kind), {}
            for key, (bound, given) in dict(zip(map(id, column), column, strict=True)).items():
                is_held = isinstance(target, Integer) or (given and holds(target, given))
                made[key] = (
                    bound
                    if is_held
                    else reals.rounded(independent(bound), cast("RealFormat", target), origin)
                )
            cells[position :: len(kinds)] = map(made.__getitem__, map(id, column))
        return cells

    def _table(self, operation: Operation) -> list[Bound]:
        pattern, origin = buffer_of(operation.results[0]).pattern, operation.origin
        cells = list(zip(meant_by(operation), cycle(pattern)))
        distinct = dict.fromkeys(cells)
        is_listed = len(distinct) <= _LISTED_CELLS or isinstance(origin, Inexact)
        if is_listed or not all(map(math.isfinite, operation.attribute)):
            made = {
                (x, kind): self._constant(x, self._format(kind), origin) for x, kind in distinct
            }
            return [made[each] for each in cells]
        period = len(pattern)
        columns = (operation.attribute[position::period] for position in range(period))
        spans = [iv.around(min(column), max(column)) for column in columns]
        row: list[Source] = [(Bound(span, span, 0.0, 0.0), None) for span in spans]
        return self._entering(row, pattern, origin) * (len(cells) // period)

    def _hold(self, buffer: Value, row: Sequence[Bound]) -> None:
        self._read_only[buffer] = ReadOnly(row)
        if self.state.record and (
            whole := cover(dict(zip(map(id, row), row, strict=True)).values())
        ):
            self.state.record.see(buffer, whole)

    def _load(self, operation: Operation) -> Bound:
        buffer, index = operation.operands
        cells = self._cells(index, buffer_of(buffer).length)
        held = self._read_only.get(buffer) or self.state.buffers[buffer]
        self.state.spent += 0.25 + (
            len(held.known) / 16 if isinstance(held, Writable) and len(cells) > 1 else 0
        )
        found = held.load(cells)
        if found is None:
            raise Unreachable
        format_ = self.layout.format(operation.results[0])
        if isinstance(format_, Integer) and not (ends := limits(format_)).covers(found.ideal):
            # The cells that it could be included reals.
            found = found._replace(
                range=iv.clamped(found.range, ends), ideal=iv.clamped(found.ideal, ends)
            )
        return unpaired(found, operation.origin) if self.state.values[index].error else found

    def _store(self, operation: Operation) -> None:
        state, (buffer, index, value) = self.state, operation.operands
        cells, held = self._cells(index, buffer_of(buffer).length), state.buffers[buffer]
        state.spent += 0.25 + (len(held.known) / 2 if len(cells) > 1 else 0)
        astray = operation.origin if state.values[index].error else None
        held.store(cells, state.values[value], astray)
        if state.record:
            state.record.see(buffer, state.values[value])

    def _cells(self, index: Value, length: int) -> range:
        """The positions that it can be, of those that are valid."""
        bound = self.state.values[index]
        low, high, _ = iv.hull(bound.range, bound.ideal)
        first, last = max(0, int(low)), min(length - 1, int(high))
        step, offset = self._congruence(index) if first < last else (1, 0)
        step = step or 1
        return range(first + (offset - first) % step, last + 1, step)

    def _congruence(self, value: Value, depth: int = 0) -> tuple[int, int]:
        """A step and an offset, which keep a field of an array's elements apart from the others."""
        bound, operation = self.state.values[value], self.layout.definitions.get(value)
        if bound.is_exact_point:
            return 0, int(bound.ideal.low)
        may_wrap = bound.range.magnitude >= INT32.highest or bound.ideal.magnitude >= INT32.highest
        if operation is None or operation.op not in (Op.ADD, Op.MUL) or depth > 8 or may_wrap:
            return 1, 0
        (a, b), (c, d) = (self._congruence(each, depth + 1) for each in operation.operands)
        return (
            (math.gcd(a, c), b + d)
            if operation.op is Op.ADD
            else (math.gcd(a * c, a * d, b * c), b * d)
        )

    def _ports(self, operation: Operation) -> range:
        state = self.state
        ports = self._cells(operation.operands[0], len(self.layout.subject.function.ports))
        astray = operation.origin if state.values[operation.operands[0]].error else state.astray
        if astray and state.record:
            state.record.astray.update(dict.fromkeys(ports, astray))
        return ports

    def _send(self, operation: Operation) -> None:
        state = self.state
        row = [state.values[each] for each in operation.operands[1:]]
        state.spent += len(row) / 8
        if isinstance(operation.origin, Claim):
            for hazard in broken(operation, row, self.layout.subject.real):
                state.report(hazard)
        elif state.record:
            for port in self._ports(operation):
                state.record.send(port, row)

    def _receive(self, operation: Operation) -> Sequence[Bound]:
        kinds, origin = [cast("Cell", each.type) for each in operation.results], operation.origin
        if isinstance(origin, Literal):
            if operation not in self._literals:
                pairs = zip(origin.row, map(self._format, kinds), strict=True)
                self._literals[operation] = [self._constant(*pair, origin) for pair in pairs]
            return self._literals[operation]
        rows = []
        for port in self._ports(operation):
            if (sent := self._received.get(port)) is not None:
                if (operation, port) not in self._tokens:
                    self._tokens[operation, port] = self._entering(sent, kinds, origin)
                rows.append(self._tokens[operation, port])
        if not rows:
            raise Unreachable
        self.state.spent += len(kinds) * (1 + len(rows) / 4) / 2
        return [independent(reduce(hull, cells)) for cells in zip(*rows, strict=True)]
