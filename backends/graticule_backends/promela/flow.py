"""How values flow through a kernel's scalar code, and which of them a model cannot follow."""

from collections import defaultdict
from collections.abc import Iterator

from graticule_analysis.ir.arithmetic import ARITHMETIC
from graticule_analysis.ir.dataflow import carried_values, initial_values
from graticule_analysis.ir.intervals import ANY_INT, Interval, interval_of, ordered
from graticule_analysis.ir.model import Block, Buffer, Function, Op, Operation, Value
from graticule_language.formats import INT32, Integer, holds
from graticule_language.types import Direction, Scalar, is_int

_MOST_CHOICES = 16  # the values that an int computed from data may have, for each to be tried
_LONGEST_ARRAY = 1024


def carried(loop: Operation) -> Iterator[tuple[Value, Value, Value]]:
    """Each variable of a FOR or LOOP, with its first value and its next."""
    return zip(carried_values(loop), initial_values(loop), loop.blocks[0].results, strict=True)


def is_modelled(value: Value) -> bool:
    """Promela has bools, arrays, and ints of up to 32 bits."""
    if isinstance(value.type, Integer):
        return holds(INT32, value.type)
    return value.type in (Scalar.INT, Scalar.BOOL) or isinstance(value.type, Buffer)


class Flow:
    """Reals and received ints are `opaque`, and so is what is computed from them, up to a result
    with few possible values, such as a bool. That one is guessed, and followed from there on."""

    def __init__(self, function: Function) -> None:
        self.parents: dict[Operation, Operation | None] = {}
        self.definers: defaultdict[Value, list[Operation]] = defaultdict(list)
        self.copies: defaultdict[Value, list[Value]] = defaultdict(list)
        self.constants: dict[Value, int] = {}
        self.ports: dict[Operation, list[int]] = {}  # those that a SEND or RECV might use
        self.opaque: set[Value] = set()
        self._function = function
        self._bounds: dict[Value, Interval] = {}
        self._survey(function.body, None, {})
        self._spread_opacity()

    def bounds(self, value: Value) -> Interval:
        if isinstance(value.type, Integer) and is_modelled(value):
            return self._bounds.get(value, Interval(value.type.lowest, value.type.highest))
        return Interval(0, 1) if value.type is Scalar.BOOL else self._bounds.get(value, ANY_INT)

    def has_few_values(self, value: Value) -> bool:
        low, high = self.bounds(value)
        return high - low < _MOST_CHOICES

    def is_guessed(self, operation: Operation) -> bool:
        """Whether the results that are not opaque may be anything within their bounds."""
        return operation.op is Op.RECV or not self.opaque.isdisjoint(operation.operands)

    def _survey(self, block: Block, parent: Operation | None, outer: dict[Value, Interval]) -> None:
        checked = dict(outer)  # bounds that hold only after a CHECK
        for operation in block.operations:
            self.parents[operation] = parent
            for result in operation.results:
                self.definers[result].append(operation)
            operands = [checked.get(each) or self.bounds(each) for each in operation.operands]
            if operation.op is Op.FOR:
                index = operation.blocks[0].parameters[0]
                low = operands[0].low
                self._bounds[index] = Interval(low, max(low, operands[1].high - 1))
            for nested in operation.blocks:
                self._survey(nested, operation, checked)
            self._record(operation, operands)
            if operation.op is Op.CHECK:
                self._assume(operation.operands[0], checked)

    def _record(self, operation: Operation, operands: list[Interval]) -> None:
        op, results = operation.op, operation.results
        if op is Op.CONSTANT and is_modelled(results[0]):
            number = self.constants[results[0]] = int(operation.attribute)
            self._bounds[results[0]] = Interval(number, number)
        elif op in ARITHMETIC and results[0].type is Scalar.INT and op is not Op.FLOOR:
            self._bounds[results[0]] = interval_of(op, operands[op is Op.SELECT :])
        elif op in (Op.SEND, Op.RECV):
            direction = Direction.OUT if op is Op.SEND else Direction.IN
            ports, (low, high) = self._function.ports, operands[0]
            reached = range(max(low, 0), min(high + 1, len(ports)))
            self.ports[operation] = [each for each in reached if ports[each].direction is direction]
        elif op is Op.STORE and is_modelled(operation.operands[2]):
            self.definers[operation.operands[0]].append(operation)
        elif op is Op.IF:
            for result, *arms in zip(results, *(b.results for b in operation.blocks), strict=True):
                self.copies[result] += arms
                self._bounds[result] = interval_of(Op.SELECT, list(map(self.bounds, arms)))
        elif op in (Op.FOR, Op.LOOP):
            for parameter in operation.blocks[0].parameters:
                self.definers[parameter].append(operation)
            for position, (variable, first, later) in enumerate(carried(operation)):
                self.copies[variable] += (first, later)
                if results:
                    self.copies[results[position]].append(variable)

    def _assume(self, condition: Value, checked: dict[Value, Interval]) -> None:
        for operation in self.definers[condition]:
            if operation.op is Op.AND:
                for part in operation.operands:
                    self._assume(part, checked)
            elif operation.op in (Op.LESS, Op.LESS_EQUAL):
                sides = (checked.get(each) or self.bounds(each) for each in operation.operands)
                if found := ordered(operation.op, *sides):
                    checked.update(zip(operation.operands, found, strict=True))

    def _spread_opacity(self) -> None:
        dependants: defaultdict[Value, list[Value]] = defaultdict(list)
        for value, sources in self.copies.items():
            for source in sources:
                dependants[source].append(value)
        pending = [value for value in self.definers if not is_modelled(value)]
        for operation in self.parents:
            operands, affected = self._influence(operation)
            for operand in operands:
                dependants[operand] += affected
            for result in operation.results:
                is_long = isinstance(result.type, Buffer) and result.type.length > _LONGEST_ARRAY
                if is_long or (operation.op is Op.RECV and is_int(result.type)):
                    pending.append(result)
        while pending:
            if (value := pending.pop()) not in self.opaque:
                self.opaque.add(value)
                pending += dependants[value]

    def _influence(self, operation: Operation) -> tuple[tuple[Value, ...], list[Value]]:
        """Some operands, and the values that are opaque if any of them is."""
        operands = operation.operands
        if operation.op is Op.FOR:
            # Over any number of rounds, a variable with many values could take them all.
            growing = [v for v, _, later in carried(operation) if not self.has_few_values(later)]
            return operands[:2], [operation.blocks[0].parameters[0], *growing]
        if operation.op is Op.STORE and is_modelled(operands[2]):
            return operands[1:], [operands[0]]
        if operation.op in ARITHMETIC or operation.op is Op.LOAD:
            return operands, [each for each in operation.results if not self.has_few_values(each)]
        return (), []
