"""The body of one `aie.core`: upstream MLIR, with object FIFOs for ports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple, cast

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.model import Function, Op, Operation, Value, buffer_of, kind_of
from graticule_backends.mlir.cells import (
    FLOATS,
    Memory,
    cell_bits,
    in_memory,
    memref,
)
from graticule_backends.mlir.facts import Facts
from graticule_backends.mlir.text import Line, Names, Ssa, Text, comment, literal
from graticule_backends.mlir.tokens import Span, Tokens
from graticule_backends.mlir.writer import Writer
from graticule_backends.xdna2.externals import (
    Call,
    calls_in,
    is_call,
    library_of,
    marks_of,
    write_call,
)
from graticule_backends.xdna2.products import ProductWriter, product_of
from graticule_language.diagnostics import Diagnostic
from graticule_language.types import Direction

VECTOR_BITS = 512
STACK_BYTES = 1024


class Port(NamedTuple):
    symbol: str  # of its FIFO
    element: str
    length: int
    may_hold: bool  # an object, while it waits on another port


class Array(NamedTuple):
    memory: Memory
    contents: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Body:
    lines: tuple[Line, ...]
    arrays: tuple[Array, ...]
    # A core that fails check n, counting from 1, keeps writing n to this buffer.
    fault: str | None
    checks: tuple[Diagnostic, ...]
    library: str | None
    calls: tuple[Call, ...]


class Plan:
    """All that depends on a kernel's code and not on the names of its FIFOs."""

    def __init__(self, code: Function, ports: Sequence[Port], number: NumberFormat) -> None:
        self.code = code
        self.facts = Facts(code.body)
        self.library = library_of(code)
        passed = {mark.operands[0] for call in calls_in(code) for mark in marks_of(call)}

        def may_stay(port: int, span: Span) -> bool:
            """An external kernel takes a whole memref."""
            own = in_memory(buffer_of(span.buffer).pattern, number), span.length
            return span.buffer not in passed or own == (ports[port].element, ports[port].length)

        self.tokens = Tokens(code.body, self.facts, lambda port: ports[port].may_hold, may_stay)


class CoreWriter:
    def __init__(
        self, name: str, plan: Plan, ports: Sequence[Port], symbols: Names, number: NumberFormat
    ) -> None:
        self._name = name
        self._plan = plan
        self._ports = ports
        self._symbols = symbols
        self._number = number
        self._text = Text(Names())
        self._writer = Writer(self._text, plan.facts, self, number, VECTOR_BITS)
        self._arrays: list[Array] = []
        self._fault: Memory | None = None
        self._calls: list[Call] = []
        self._checks: list[Diagnostic] = []
        self._objects: dict[Operation, Memory] = {}  # that a send has taken early

    def body(self) -> Body:
        self._writer.block(self._plan.code.body)
        lines, fault = tuple(self._text.finish()), self._fault and self._fault.name[1:]
        return Body(
            lines,
            tuple(self._arrays),
            fault or None,
            tuple(self._checks),
            self._plan.library,
            tuple(self._calls),
        )

    def buffer(self, operation: Operation) -> Memory:
        shape, number = buffer_of(operation.results[0]), self._number
        element = in_memory(shape.pattern, number)
        if operation.op is Op.ALLOCATE:
            return self._array("array", element, shape.length)
        cells = (
            value if element in FLOATS else cell_bits(value, kind, number)
            for value, kind in zip(operation.attribute, cycle(shape.pattern))
        )
        return self._array(
            "table", element, shape.length, tuple(literal(x, element) for x in cells)
        )

    def fail(self, check: Operation) -> None:
        text, writer = self._text, self._writer
        self._fault = self._fault or self._array("fault", "i32", 1, ("0",))
        self._checks.append(failed_check(check.attribute, check.origin.place))
        text.effect(comment(f"{check.attribute}: stop here"))
        writer.forever()
        with text.region():
            writer.accesses.store(self._fault, 0, text.constant(len(self._checks), "i32"))

    def write(self, operation: Operation) -> None:
        tokens = self._plan.tokens
        for send in tokens.opened_before.get(operation, ()):
            self._objects[send] = self._acquire(send, cast("int", self._port(send)))
        if operation.op is Op.SEND:
            self._on_its_port(operation, self._send)
        elif operation.op is Op.RECV:
            self._on_its_port(operation, self._receive)
        elif is_call(operation):
            self._calls.append(write_call(self._text, self._writer, operation))
        elif product := product_of(operation, self._plan.facts):
            ProductWriter(self._text, self._writer, product).write()
        elif operation not in tokens.absorbed:
            self._writer.operation(operation)
        for receive in tokens.closed_after.get(operation, ()):
            if (port := self._port(receive)) is not None:
                self._release(port)

    def _array(
        self, role: str, element: str, length: int, contents: tuple[str, ...] | None = None
    ) -> Memory:
        memory = Memory(f"%{self._symbols.fresh(f'{self._name}_{role}')}", element, length)
        self._arrays.append(Array(memory, contents))
        return memory

    def _port(self, transfer: Operation) -> int | None:
        return cast("int | None", self._plan.facts.known(transfer.operands[0]))

    def _on_its_port(
        self, transfer: Operation, write: Callable[[Operation, int], list[Ssa]]
    ) -> None:
        writer = self._writer
        if (port := self._port(transfer)) is not None:
            values = write(transfer, port)
        else:
            values = self._dispatch(transfer, write, self._possible_ports(transfer))
        writer.scalars.update(zip(self._loose(transfer).values(), values, strict=False))

    def _possible_ports(self, transfer: Operation) -> list[int]:
        """Those of the array of ports that the index, which has been checked, starts from."""
        ports = self._plan.code.ports
        direction = Direction.IN if transfer.op is Op.RECV else Direction.OUT
        width = len(transfer.results) + len(transfer.operands) - 1
        row = [kind_of(each) for each in (*transfer.results, *transfer.operands[1:])]
        element = in_memory(row, self._number)
        return [
            at
            for at, each in enumerate(ports)
            if each.direction is direction and each.name.endswith("]")
            if self._ports[at].element == element and 0 <= self._ports[at].length - width <= 4
        ]

    def _dispatch(
        self, transfer: Operation, write: Callable[[Operation, int], list[Ssa]], ports: list[int]
    ) -> list[Ssa]:
        """A FIFO is named by a symbol, so a port that is computed takes a branch for each."""
        text, writer = self._text, self._writer
        if len(ports) == 1:
            values = write(transfer, ports[0])
            if transfer.op is Op.RECV:
                self._release(ports[0])
            return values
        half = len(ports) // 2
        index, middle = writer.value(transfer.operands[0]), text.constant(ports[half], "i32")
        results = [text.fresh(writer.element(each)) for each in self._loose(transfer).values()]
        condition = writer.arithmetic.compare("slt", index, middle)
        sides = (ports[:half], ports[half:])
        writer.branch(condition, results, sides, lambda x: self._dispatch(transfer, write, x))
        return results

    def _loose(self, receive: Operation) -> dict[int, Value]:
        """The cells that are wanted as scalars, by their place in the row."""
        users, absorbed = self._plan.facts.users, self._plan.tokens.absorbed
        row = enumerate(receive.results)
        return {at: value for at, value in row if not absorbed.issuperset(users[value])}

    def _receive(self, receive: Operation, port: int) -> list[Ssa]:
        writer, object_ = self._writer, self._acquire(receive, port)
        for span in self._copied(receive):
            target = writer.memory(span.buffer), 0
            writer.accesses.copy((object_, span.offset), target, span.length)
        loose = self._loose(receive).items()
        return [writer.accesses.load(object_, at, writer.element(value)) for at, value in loose]

    def _send(self, send: Operation, port: int) -> list[Ssa]:
        writer = self._writer
        object_ = self._objects.pop(send, None) or self._acquire(send, port)
        for span in self._copied(send):
            source = writer.memory(span.buffer), writer.cell(span.start)
            writer.accesses.copy(source, (object_, span.offset), span.length)
        spans = self._plan.tokens.spans[send]
        covered = {span.offset + cell for span in spans for cell in range(span.length)}
        for at, value in enumerate(send.operands[1:]):
            if at not in covered:
                writer.accesses.store(object_, at, writer.value(value))
        self._release(port)
        return []

    def _copied(self, transfer: Operation) -> list[Span]:
        tokens = self._plan.tokens
        return [x for x in tokens.spans[transfer] if tokens.in_place.get(x.buffer) != (transfer, x)]

    def _acquire(self, transfer: Operation, port: int) -> Memory:
        text, (symbol, element, length, _) = self._text, self._ports[port]
        name, type_ = self._plan.code.ports[port].name, memref(element, length)
        view, object_ = (text.fresh(element, name=f"{name}_{x}") for x in ("view", "object"))
        subview = f"!aie.objectfifosubview<{type_}>"
        text.effect(f"aie.objectfifo.acquire @{symbol}({self._side(port)}, 1) : {subview}", [view])
        access = f"aie.objectfifo.subview.access {view.name}[0] : {subview} -> {type_}"
        text.effect(access, [object_])
        memory = Memory(object_.name, element, length)
        for span in set(self._plan.tokens.spans[transfer]).difference(self._copied(transfer)):
            self._writer.memories[span.buffer] = memory._replace(offset=span.offset)
        return memory

    def _release(self, port: int) -> None:
        symbol = self._ports[port].symbol
        self._text.effect(f"aie.objectfifo.release @{symbol}({self._side(port)}, 1)")

    def _side(self, port: int) -> str:
        return "Consume" if self._plan.code.ports[port].direction is Direction.IN else "Produce"
