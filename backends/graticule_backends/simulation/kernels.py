"""Turns a kernel's scalar IR into a Python generator that charges its work to a meter.

It computes what the interpreter computes and spends the same steps, several times faster. Nothing
that the user wrote goes into the source text but numbers.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, repeat
from typing import Any, NoReturn

from graticule_analysis.costs import Costs, Pricing, Work
from graticule_analysis.ir.arithmetic import (
    FLOAT64,
    INT_MAX,
    INT_MIN,
    NumberFormat,
    as_kind,
    computation_of,
    format_of,
    wrap,
)
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.interpreter import (
    TURNS_BETWEEN_PAUSES,
    Budget,
    Kernel,
    Receive,
    Send,
    failed_check,
)
from graticule_analysis.ir.model import (
    PORT_OPERATIONS,
    Block,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    kind_of,
)
from graticule_backends.running.fabric import Meter
from graticule_language.diagnostics import Diagnostic, DiagnosticError
from graticule_language.formats import Float, Integer
from graticule_language.places import Place
from graticule_language.types import Scalar

PACE = 10_000_000

# Python compiles no more than 20 nested loops, so a deeper block becomes a function of its own.
_DEEPEST = 16
_EXACT = {
    Op.EQUAL: "{} == {}",
    Op.NOT_EQUAL: "{} != {}",
    Op.LESS: "{} < {}",
    Op.LESS_EQUAL: "{} <= {}",
    Op.NOT: "not {}",
    Op.AND: "{} & {}",
    Op.OR: "{} | {}",
    Op.BIT_AND: "{} & {}",
    Op.BIT_OR: "{} | {}",
    Op.BIT_XOR: "{} ^ {}",
    Op.SELECT: "{1} if {0} else {2}",
    Op.LOAD: "{}[{}]",
}
_RING = {Op.ADD: "{} + {}", Op.SUB: "{} - {}", Op.MUL: "{} * {}", Op.NEG: "-{}"}


class MeteredKernel:
    """It pauses only after many rounds of a `loop` in which it has used no port."""

    def __init__(
        self, function: Function, number: NumberFormat, costs: Costs, meter: Meter
    ) -> None:
        writer = _Writer(function, number, Pricing(costs, function))
        exec(compile(writer.source(), "<kernel>", "exec"), writer.objects)
        self._generator: Callable[[Budget, Meter], Kernel] = writer.objects["kernel"]
        self._meter = meter
        self._stretches, self._runs = writer.stretches, writer.objects["runs"]
        self._runs += [0] * len(self._stretches)

    def work(self) -> Counter[Work]:
        """What all its instances have done so far."""
        done: Counter[Work] = Counter()
        for stretch, runs in zip(self._stretches, self._runs, strict=True):
            done.update({work: count * runs for work, count in stretch.items()})
        return done

    def start(self, budget: Budget) -> Kernel:
        return self._generator(budget, self._meter)


def _fail(diagnostic: Diagnostic) -> NoReturn:
    raise DiagnosticError(diagnostic)


class _Scope:
    """The text of one Python function."""

    def __init__(self, depth: int) -> None:
        self.lines: list[str] = []
        self.assigned = {"quiet": None}
        self.depth = depth


class _Writer:
    def __init__(self, function: Function, number: NumberFormat, pricing: Pricing) -> None:
        self.objects: dict[str, Any] = {"Send": Send, "Receive": Receive}
        self.objects |= {"wrap": wrap, "fail": _fail, "runs": []}
        self.stretches: list[Counter[Work]] = []  # `runs` counts how often each has run
        self._function = function
        self._number = number
        self._pricing = pricing
        self._names: dict[Value, str] = {}
        self._constants: dict[Value, Any] = {}
        self._prologue = ["    quiet = 0"]
        self._scope = _Scope(1)
        self._parts = 0
        self._may_spin = any(map(_may_spin, function.body.walk()))

    def source(self) -> str:
        self._block(self._function.body, self._function.place, ())
        lines = ["def kernel(budget, meter):", *self._prologue, *self._scope.lines]
        return "\n".join([*lines, "    yield from ()"])

    def _line(self, text: str) -> None:
        self._scope.lines.append("    " * self._scope.depth + text)

    @contextmanager
    def _under(self, heading: str) -> Iterator[None]:
        self._line(heading)
        self._scope.depth += 1
        yield
        self._scope.depth -= 1

    def _object(self, value: object) -> str:
        name = f"k{len(self.objects)}"
        self.objects[name] = value
        return name

    def _variables(self, values: Sequence[Value]) -> list[str]:
        """Their names, to assign to."""
        names = [self._names.setdefault(value, f"v{len(self._names)}") for value in values]
        self._scope.assigned.update(dict.fromkeys(names))
        return names

    def _read(self, values: Sequence[Value]) -> list[str]:
        return [self._names[value] for value in values]

    def _move(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        if targets:
            self._line(f"{', '.join(self._variables(targets))} = {', '.join(self._read(sources))}")

    def _block(self, block: Block, place: Place, results: Sequence[Value]) -> None:
        if self._scope.depth > _DEEPEST:
            self._block_apart(block, place, results)
            return
        self._line(f"budget.left -= {block.steps}")
        self._line(f"if budget.left < 0: budget.spend(0, {self._object(place)})")
        stretch: list[Operation] = []
        for operation in block.operations:
            stretch.append(operation)
            if operation.blocks or operation.op in PORT_OPERATIONS:
                self._charge(stretch)
                stretch = []
            self._operation(operation)
        self._charge(stretch)
        self._move(results, block.results)

    def _block_apart(self, block: Block, place: Place, results: Sequence[Value]) -> None:
        outer, self._scope = self._scope, _Scope(2)
        self._block(block, place, results)
        inner, self._scope = self._scope, outer
        self._parts += 1
        self._prologue += [
            *(f"    {name} = 0" for name in inner.assigned),
            f"    def part{self._parts}():",
            f"        nonlocal {', '.join(inner.assigned)}",
            *inner.lines,
            "        yield from ()",
        ]
        self._line(f"yield from part{self._parts}()")

    def _charge(self, operations: Sequence[Operation]) -> None:
        price = self._pricing.price(operations)
        if work := Counter(filter(None, map(self._pricing.work, operations))):
            self._line(f"runs[{len(self.stretches)}] += 1")
            self.stretches.append(work)
        if price.time:
            self._line(f"meter.time += {price.time}")
        if price.energy:
            self._line(f"meter.energy += {self._literal(price.energy)}")

    def _literal(self, number: float) -> str:
        is_plain = type(number) in (int, bool, float) and math.isfinite(number)
        return f"({number!r})" if is_plain else self._object(number)

    def _operation(self, operation: Operation) -> None:
        operands, place = self._read(operation.operands), operation.origin.place
        match operation.op:
            case Op.CONSTANT | Op.TABLE | Op.ALLOCATE:
                self._set_up(operation)
            case Op.IF:
                for heading, side in zip(
                    (f"if {operands[0]}:", "else:"), operation.blocks, strict=True
                ):
                    with self._under(heading):
                        self._block(side, place, operation.results)
            case Op.FOR:
                self._counted_loop(operation)
            case Op.LOOP:
                self._endless_loop(operation)
            case Op.SEND | Op.RECV:
                self._port_operation(operation)
            case Op.CHECK:
                failure = self._object(failed_check(operation.attribute, place))
                self._line(f"if not {operands[0]}: fail({failure})")
            case Op.STORE:
                self._line("{}[{}] = {}".format(*operands))
            case _:
                self._arithmetic(operation)

    def _set_up(self, operation: Operation) -> None:
        (value,) = operation.results
        if operation.op is Op.CONSTANT:
            constant = as_kind(operation.attribute, kind_of(value), self._number)
            self._constants[value], self._names[value] = constant, self._literal(constant)
            return
        buffer = buffer_of(value)
        if operation.op is Op.TABLE:
            cells = map(as_kind, operation.attribute, cycle(buffer.pattern), repeat(self._number))
            self._names[value] = self._object(tuple(cells))
        else:
            name = self._names[value] = f"b{len(self._names)}"
            self._prologue.append(f"    {name} = [None] * {buffer.length}")

    def _arithmetic(self, operation: Operation) -> None:
        op, kind = operation.op, kind_of(operation.operands[-1])
        operands, (result,) = self._read(operation.operands), self._variables(operation.results)
        # Python's own operators know nothing of NaR, or of more digits than a double has.
        is_native = isinstance(format_of(kind, self._number), Float | Integer)
        if op in _EXACT and (is_native or op in (Op.SELECT, Op.LOAD)):
            self._line(f"{result} = {_EXACT[op].format(*operands)}")
        elif op in _RING and (kind is Scalar.INT or format_of(kind, self._number) == FLOAT64):
            self._line(f"{result} = {_RING[op].format(*operands)}")
            if kind is Scalar.INT:
                self._line(f"if not {INT_MIN} <= {result} <= {INT_MAX}: {result} = wrap({result})")
        else:
            compute = self._object(computation_of(operation, self._number))
            self._line(f"{result} = {compute}({', '.join(operands)})")

    def _counted_loop(self, operation: Operation) -> None:
        (body,), (start, stop) = operation.blocks, self._read(operation.operands[:2])
        (index,), carried = self._variables(body.parameters[:1]), body.parameters[1:]
        self._move(carried, operation.operands[2:])
        with self._under(f"for {index} in range({start}, {stop}):"):
            if exit_ := early_exit(operation):
                self._line(f"if {self._names[carried[exit_.position]]} == {exit_.when}: break")
            self._block(body, operation.origin.place, carried)
        self._move(operation.results, carried)

    def _endless_loop(self, operation: Operation) -> None:
        (body,) = operation.blocks
        self._move(body.parameters, operation.operands)
        with self._under("while True:"):
            self._block(body, operation.origin.place, body.parameters)
            if _may_spin(operation):
                self._line("quiet += 1")
                self._line(f"if quiet > {TURNS_BETWEEN_PAUSES}: quiet = 0; yield None")

    def _port_operation(self, operation: Operation) -> None:
        (port, *row), place = self._read(operation.operands), operation.origin.place
        if self._may_spin:
            self._line("quiet = 0")
        if operation.op is Op.SEND:
            self._line(f"yield Send({port}, {_tuple(row)}, {self._object(place)})")
            return
        if operation.operands[0] in self._constants:
            event = self._object(Receive(self._constants[operation.operands[0]], place))
        else:
            event = f"Receive({port}, {self._object(place)})"
        self._line(f"{_tuple(self._variables(operation.results))} = yield {event}")


def _may_spin(operation: Operation) -> bool:
    """Whether it is a `loop` of which a round might use no port."""
    return operation.op is Op.LOOP and not any(
        each.op in PORT_OPERATIONS for each in operation.blocks[0].operations
    )


def _tuple(items: Sequence[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"
