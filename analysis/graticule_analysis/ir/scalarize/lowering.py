"""Walks a structured function, inlining its calls, and emits its scalar form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder, Scope
from graticule_analysis.ir.model import Block, Function, Op, Operation, Origin, Value, type_of
from graticule_analysis.ir.scalarize.arrays import Arrays
from graticule_analysis.ir.scalarize.derivatives import Derivative
from graticule_analysis.ir.scalarize.expressions import Expressions
from graticule_analysis.ir.scalarize.externals import external_call
from graticule_analysis.ir.scalarize.forecasts import Doubling, LeastWork, Orders
from graticule_analysis.ir.scalarize.ownership import Ownership, temporaries
from graticule_analysis.ir.scalarize.quantities import Quantities
from graticule_analysis.ir.scalarize.storage import Storage, buffer_for
from graticule_analysis.ir.scalarize.unrolling import Unrolling
from graticule_analysis.ir.scalarize.values import (
    SMALL_LENGTH,
    Lowered,
    View,
    as_items,
    as_scalar,
    map_views,
    registers,
    views,
    with_registers,
    with_views,
)
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.formats import FLOAT64, RealFormat
from graticule_language.query import Database
from graticule_language.types import (
    NOTHING,
    Array,
    Tuple,
)


def scalarize(
    db: Database,
    structured: Function,
    optimise: bool,
    number: RealFormat = FLOAT64,
    unrolled: int = SMALL_LENGTH,
) -> Function | Diagnostic:
    """`optimise` says whether to search for short expansions of multivector operations.

    `unrolled` is the longest loop that is unrolled, and the longest array that is kept in scalars.
    Less than usual asks for short code, in which sums start from -0, which changes nothing.
    """
    code = Builder(Origin(structured.place, structured.result), number)
    try:
        _Lowering(db, code, optimise, unrolled).function(structured)
        return replace(
            structured,
            body=code.finish(),
            sizes=code.sizes,
            expansions=tuple(code.expansions.values()),
        )
    except DiagnosticError as error:
        return error.diagnostic
    except RecursionError:
        message = f"the calls and blocks of `{structured.name}` are nested too deeply to compile"
        hint = "replace the longest chain of calls with a `for` loop"
        return Diagnostic(Code.LIMIT_EXCEEDED, message, structured.place, hint=hint)


@dataclass(slots=True)
class _Frame:
    """One inlined call."""

    ownership: Ownership
    values: dict[Value, Lowered] = field(default_factory=dict)


class _Lowering:
    def __init__(self, db: Database, code: Builder, optimise: bool, unrolled: int) -> None:
        self.db = db
        self.code = code
        self.storage = Storage(code, unrolled)
        self.arrays = Arrays(self.storage)
        self.expressions = Expressions(self.arrays, Quantities(db, code, optimise))
        self.unrolling = Unrolling(code, unrolled)
        self._least_work, self._doubling, self._orders = LeastWork(), Doubling(), Orders()
        self._temporaries: dict[Function, frozenset[Value]] = {}

    def function(self, function: Function) -> None:
        code, first = self.code, self.code.integer(0)
        arguments = []
        for parameter in function.parameters:
            code.origin = Origin(parameter.place, parameter.type)
            buffer = code.parameter(buffer_for(parameter.type), read_only=True)
            arguments.append(self.storage.read(parameter.type, buffer, first))
        results = self._call(function, arguments)
        code.origin = Origin(function.place, function.result)
        buffer = code.parameter(buffer_for(function.result), read_only=False)
        if function.result != NOTHING:
            self.storage.write(function.result, results[0], buffer, first)

    def _call(self, callee: Function, arguments: Sequence[Lowered]) -> tuple[Lowered, ...]:
        def inlined() -> Lowered:
            return self._inline(callee, arguments)[0]

        if callee.external is None or self.code.is_drafting:
            return self._inline(callee, arguments)
        return (external_call(self.storage, callee, callee.external, arguments, inlined),)

    def _inline(self, function: Function, arguments: Sequence[Lowered]) -> tuple[Lowered, ...]:
        if function not in self._temporaries:
            self._temporaries[function] = temporaries(function.body)
            self._doubling.survey(function.body)
        self.code.expect(self._least_work.of(function.body))
        frame = _Frame(Ownership(self._temporaries[function]))
        return self._block(frame, function.body, arguments)

    def _block(
        self, frame: _Frame, block: Block, arguments: Sequence[Lowered]
    ) -> tuple[Lowered, ...]:
        code, values, allocated = self.code, frame.values, self.storage.allocated
        values.update(zip(block.parameters, arguments, strict=True))
        outer = code.origin
        for operation in block.operations:
            self.db.checkpoint()
            code.spend(1)
            code.origin, earlier = operation.origin, len(allocated)
            results = self._operation(frame, operation, [values[x] for x in operation.operands])
            values.update(zip(operation.results, results, strict=False))
            if allocated:
                frame.ownership.record(operation, allocated[earlier:])
        code.origin = outer
        return tuple([values[result] for result in block.results])

    def _operation(
        self, frame: _Frame, operation: Operation, operands: Sequence[Lowered]
    ) -> Sequence[Lowered]:
        match operation.op:
            case Op.CALL:
                before = self.code.work
                self._doubling.enter(operation)
                results = self._call(operation.attribute, operands)
                self.code.expect(self._doubling.leave(self.code.work - before))
                return results
            case Op.IF:
                return self._branch(frame, operation, as_scalar(operands[0]))
            case Op.FOR:
                return self._counted_loop(frame, operation, operands)
            case Op.LOOP:
                self._loop(frame, operation, None, tuple(operands))
            case Op.MAP:
                return (self._map(frame, operation),)
            case Op.COPY:
                return (self._copy(operands[0], frame.ownership.owned_by(operation.operands[0])),)
            case Op.SEND:
                row = self.storage.to_row(type_of(operation.operands[1]), operands[1])
                self.code.send(as_scalar(operands[0]), row)
            case Op.CHECK:
                self.code.check(as_scalar(operands[0]), operation.attribute)
            case Op.JVP:
                return (self._derivative(operation, operands[:-1]).along(operands[-1]),)
            case Op.JACOBIAN:
                derivative = self._derivative(operation, operands)
                return (derivative.jacobian(type_of(operation.results[0]), self.unrolling),)
            case _:
                return (self.expressions.value(operation, operands),)
        return ()

    def _derivative(self, operation: Operation, arguments: Sequence[Lowered]) -> Derivative:
        with self._orders.drafting():
            found = Derivative(self.arrays, self._inline, operation.attribute, arguments)
        self.code.expect(self._orders.work_to_come(found.draft))
        return found

    def _copy(self, value: Lowered, owned: set[Value]) -> Lowered:
        def separate(view: View) -> View:
            if view.buffer not in owned:
                return self.storage.unshared(view)
            owned.remove(view.buffer)  # it may occur again, as in `(a, a)`
            return view

        return map_views(value, separate)

    def _map(self, frame: _Frame, operation: Operation) -> Lowered:
        code, (body,) = self.code, operation.blocks
        array = cast("Array", operation.results[0].type)

        def element(position: Value) -> Lowered:
            index = code.emit(Op.ADD, position, code.integer(operation.attribute))
            return self._block(frame, body, (index,))[0]

        unroll = not self.storage.is_large(array) and self.unrolling.pays(array.length, body)
        with self.unrolling.copied(array.length if unroll else 1):
            return self.arrays.tabulate(array, element, unroll)

    def _branch(self, frame: _Frame, operation: Operation, condition: Value) -> Sequence[Lowered]:
        code, storage = self.code, self.storage
        if (taken := code.known(condition)) is not None:
            return self._block(frame, operation.blocks[0 if taken else 1], ())
        type_ = _types(operation.results)
        scopes, sides = (Scope(), Scope()), []
        for scope, block in zip(scopes, operation.blocks, strict=True):
            with code.inside(scope):
                sides.append(self._block(frame, block, ()))
        joined = [
            first if first.coincides(second) else storage.allocate(first.type)
            for first, second in zip(views(sides[0]), views(sides[1]), strict=True)
        ]
        for scope, side in zip(scopes, sides, strict=True):
            with code.inside(scope):
                for source, target in zip(views(side), joined, strict=True):
                    storage.move(source, target)
        if_true, if_false = (registers(code, type_, side) for side in sides)
        results = control.branch(code, condition, (scopes[0], if_true), (scopes[1], if_false))
        return as_items(with_registers(code, type_, with_views(sides[0], joined), results))

    def _counted_loop(
        self, frame: _Frame, operation: Operation, operands: Sequence[Lowered]
    ) -> Sequence[Lowered]:
        code, (body,) = self.code, operation.blocks
        bounds, carried = (as_scalar(operands[0]), as_scalar(operands[1])), tuple(operands[2:])
        start, stop = map(code.known, bounds)
        if start is None or stop is None or not self.unrolling.pays(int(stop - start), body):
            return self._loop(frame, operation, bounds, carried)
        with self.unrolling.copied(int(stop - start)):
            for index in range(int(start), int(stop)):
                carried = self._block(frame, body, (code.integer(index), *carried))
        return carried

    def _loop(
        self,
        frame: _Frame,
        operation: Operation,
        bounds: tuple[Value, Value] | None,
        carried: tuple[Lowered, ...],
    ) -> Sequence[Lowered]:
        """Each carried array stays in one buffer, in which every iteration leaves it."""
        code, (body,) = self.code, operation.blocks
        type_ = _types(body.parameters[1:] if bounds else body.parameters)
        state = map_views(carried, self.storage.writable)

        def iterate(indices: Sequence[Value], current: Sequence[Value]) -> Sequence[Value]:
            variables = as_items(with_registers(code, type_, state, current))
            following = self._block(frame, body, (*indices, *variables))
            return registers(code, type_, self.storage.assign(state, following))

        first = registers(code, type_, state)
        if bounds is None:
            control.forever(code, first, lambda current: iterate((), current))
            return ()
        last = control.count(
            code, *bounds, first, lambda index, current: iterate((index,), current)
        )
        return as_items(with_registers(code, type_, state, last))


def _types(values: Sequence[Value]) -> Tuple:
    return Tuple(tuple(map(type_of, values)))
