"""Translates scalar IR to code on words.

In a piece of a split kernel, a SEND or RECV may have the Layout of the words that it moves as its
attribute, and an ALLOCATE its first contents.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import cycle, groupby

from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import (
    Block,
    Function,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
)
from graticule_backends.ga144.compiler.builder import WordBuilder
from graticule_backends.ga144.compiler.flow import FlowBuilder, Numbers
from graticule_backends.ga144.compiler.memory import Array, Ports
from graticule_backends.ga144.compiler.needs import Needs
from graticule_backends.ga144.compiler.startup import Contents, preloaded
from graticule_backends.ga144.compiler.steps import Body, Kind
from graticule_backends.ga144.compiler.tokens import Layout
from graticule_backends.ga144.compiler.values import Values, stored
from graticule_backends.ga144.compiler.wide import Wide, constant
from graticule_language.places import Place
from graticule_language.types import Direction, Number, scalar_count

# Testing for an early exit takes words, which only a long loop repays.
_LONGEST_RUN_OUT = 256


def lower(
    function: Function,
    layouts: Sequence[Layout],
    ints: Mapping[Value, Interval],
    saturating: Collection[Operation] | None,
    hub: bool,
) -> tuple[Body, list[Array]]:
    maths = FlowBuilder(WordBuilder())
    is_kernel = len(layouts) == len(function.ports)
    body, contents = preloaded(function) if is_kernel else (function.body, {})
    values = Values(maths, body, Needs(body, ints), saturating)
    lowering = _Lowering(function, values, Ports(maths, layouts, hub), contents)
    if is_kernel:
        lowering.block(body)
        maths.code.step(Kind.STOP, ())
    else:
        maths.forever((), (), lambda _: lowering.call(body))
    return maths.code.body, list(lowering.arrays.values())


class _Lowering:
    def __init__(
        self, function: Function, values: Values, ports: Ports, contents: Contents
    ) -> None:
        self.arrays: dict[Value, Array] = {}
        self._function = function
        self._values = values
        self._maths = values.maths
        self._needs = values.needs
        self._ports = ports
        self._contents = contents
        self._rows: dict[Value, dict[int, Wide]] = {}  # parameters and results that need no RAM

    def call(self, body: Block) -> Numbers:
        """One round of a function: its arguments come as one token, and its result goes as one."""
        values, (*parameters, result) = self._values, body.parameters
        row = iter(self._ports.receive(0))
        for buffer, declared in zip(parameters, self._function.parameters, strict=True):
            cells = [values.as_number(next(row)) for _ in range(buffer_of(buffer).length)]
            self._open(body, buffer, [cell.bounds for cell in cells], declared.place)
            for index, cell in enumerate(cells):
                self._store(buffer, constant(index), cell)
        self._open(body, result, [self._needs.bounds(result)], self._function.place)
        self.block(body)
        kinds = enumerate(buffer_of(result).kinds())
        self._ports.send(
            1, [values.as_kind(self._load(result, constant(at)), kind) for at, kind in kinds]
        )
        return ()

    def _open(self, body: Block, buffer: Value, bounds: Sequence[Interval], origin: Place) -> None:
        outermost = set(body.operations)
        if all(
            each.operands[1] in self._needs.constants and (each.op is Op.LOAD or each in outermost)
            for each in body.walk()
            if each.operands[:1] == (buffer,)
        ):
            self._rows[buffer] = {}
        else:
            self._place(buffer, hull(bounds), origin)

    def block(self, block: Block, arguments: Numbers = ()) -> Numbers:
        values = self._values
        values.define(block.parameters[: len(arguments)], arguments)
        for condition, run in groupby(block.operations, _selector):
            if condition is None:
                for operation in run:
                    self._operation(operation)
            else:
                self._selects(condition, list(run))
        return [values.number(result) for result in block.results]

    def _selects(self, condition: Value, selects: Sequence[Operation]) -> None:
        """Those on one condition share one branch, unless one reads another."""
        values, results = self._values, [each.results[0] for each in selects]
        if any(side in results for each in selects for side in each.operands):
            for each in selects:
                self._selects(condition, [each])
            return

        def side(position: int) -> Numbers:
            return values.cut([values.number(each.operands[position]) for each in selects], results)

        chosen = self._maths.branch(values.condition(condition), partial(side, 1), partial(side, 2))
        values.define(results, chosen)

    def _operation(self, operation: Operation) -> None:
        values, maths = self._values, self._maths
        operands, results, blocks = operation.operands, operation.results, operation.blocks
        place = operation.origin.place
        match operation.op:
            case Op.IF:

                def arm(block: Block) -> Numbers:
                    return values.cut(self.block(block), results)

                arms = (partial(arm, block) for block in blocks)
                values.define(results, maths.branch(values.condition(operands[0]), *arms))
            case Op.FOR:
                values.define(results, self._counted_loop(operation))
            case Op.LOOP:
                carried = blocks[0].parameters
                first = values.cut(list(map(values.number, operands)), carried)
                bounds = list(map(self._needs.held, carried))
                maths.forever(
                    first, bounds, lambda x: values.cut(self.block(blocks[0], x), carried)
                )
            case Op.CHECK:
                reason = failed_check(operation.attribute, place)

                def stop() -> Numbers:
                    maths.code.step(Kind.STOP, (), detail=reason)
                    return ()

                maths.branch(values.condition(operands[0]), tuple, stop)
            case Op.SEND if operation.attribute:
                row = list(map(values.get, operands[1:]))
                self._ports.send(self._needs.constants[operands[0]], row, operation.attribute)
            case Op.RECV if operation.attribute:
                port = self._needs.constants[operands[0]]
                values.define(results, self._ports.receive(port, operation.attribute))
            case Op.SEND:
                self._by_port(operation, Direction.OUT, partial(self._send, operands[1:]))
            case Op.RECV:
                self._receive(operation)
            case Op.TABLE:
                wholes = _wholes(results[0], operation.attribute)
                self._place(
                    results[0], Interval(min(wholes), max(wholes)), place, wholes, changes=False
                )
            case Op.ALLOCATE:
                contents = operation.attribute or self._contents.get(results[0], ())
                wholes = _wholes(results[0], contents)
                self._place(results[0], self._needs.held(results[0]), place, wholes)
            case Op.LOAD:
                values.define(results, [self._load(operands[0], values.number(operands[1]))])
            case Op.STORE:
                (cell,) = values.cut([values.number(operands[2])], operands[:1])
                self._store(operands[0], values.number(operands[1]), cell)
            case _:
                values.compute(operation)

    def _counted_loop(self, loop: Operation) -> Numbers:
        values, maths, (body,) = self._values, self._maths, loop.blocks
        (start, stop, *first), carried = map(values.number, loop.operands), body.parameters[1:]
        rounds = max(0, stop.high - start.low)
        bounds = [
            values.quire_bounds(x, body, rounds)
            if isinstance(each.type, Quire)
            else self._needs.held(each)
            for each, x in zip(carried, first, strict=True)
        ]

        def round_(index: Wide, state: Numbers) -> Numbers:
            return values.cut(self.block(body, (index, *state)), carried)

        parts = (start, stop, values.cut(first, carried), bounds, round_)
        if rounds <= _LONGEST_RUN_OUT or (exit_ := early_exit(loop)) is None:
            return maths.count(*parts)
        position, when = exit_.position, exit_.when
        return maths.count_while(
            *parts,
            lambda x: ~maths.is_negative(x[position]) if when else maths.is_negative(x[position]),
        )

    # Memory.

    def _place(
        self,
        buffer: Value,
        bounds: Interval,
        origin: Place,
        contents: Sequence[int] = (),
        changes: bool = True,
    ) -> None:
        name = f"{'array' if changes else 'table'}.{len(self.arrays)}"
        length = buffer_of(buffer).length
        self.arrays[buffer] = Array(name, length, bounds, origin, contents, changes)

    def _load(self, buffer: Value, index: Wide) -> Wide:
        if buffer in self._rows:
            return self._rows[buffer].get(index.low, constant(0))
        return self.arrays[buffer].load(self._maths, index)

    def _store(self, buffer: Value, index: Wide, cell: Wide) -> None:
        if buffer in self._rows:
            self._rows[buffer][index.low] = cell
        else:
            self.arrays[buffer].store(self._maths, index, cell)

    # Ports.

    def _send(self, row: Sequence[Value], port: int) -> Numbers:
        self._ports.send(port, list(map(self._values.get, row)))
        return ()

    def _receive(self, operation: Operation) -> None:
        values, results = self._values, operation.results
        if (port := values.number(operation.operands[0]).known) is not None:
            values.define(results, self._ports.receive(port))
            return

        def receive(port: int) -> Numbers:
            return values.cut(list(map(values.as_number, self._ports.receive(port))), results)

        values.define(results, self._by_port(operation, Direction.IN, receive))

    def _by_port(
        self, operation: Operation, direction: Direction, act: Callable[[int], Numbers]
    ) -> Numbers:
        """Ports differ in layout, so each that the operation may mean has code of its own."""
        maths, number = self._maths, self._values.number(operation.operands[0])
        cells = len(operation.results or operation.operands[1:])
        possible = [
            index
            for index, port in enumerate(self._function.ports)
            if number.low <= index <= number.high
            if port.direction is direction and scalar_count(port.token) == cells
        ]

        def among(ports: Sequence[int]) -> Numbers:
            if len(ports) <= 1:
                return act(ports[0]) if ports else [constant(0) for _ in operation.results]
            is_first = maths.equal(number, constant(ports[0]))
            return maths.branch(is_first, partial(act, ports[0]), partial(among, ports[1:]))

        return among(possible)


def _selector(operation: Operation) -> Value | None:
    return operation.operands[0] if operation.op is Op.SELECT else None


def _wholes(buffer: Value, row: Sequence[Number | None]) -> list[int]:
    kinds = cycle(buffer_of(buffer).pattern)
    return [stored(number or 0, kind) for number, kind in zip(row, kinds, strict=False)]
