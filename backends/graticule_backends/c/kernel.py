"""A kernel as a C function that returns whenever it has to wait, and jumps back when resumed.

Its steps are counted, and its sites numbered, as those of the object's routine are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.interpreter import TURNS_BETWEEN_PAUSES
from graticule_analysis.ir.model import Block, Function, Op, Operation, Value, buffer_of, scalar_of
from graticule_backends.abi.kernels import HEADER, TOKEN_CELL, Event, Site, token_cells
from graticule_backends.abi.streams import streams
from graticule_backends.c.body import BodyWriter
from graticule_backends.c.expressions import CALLED, Dialect, Expression
from graticule_backends.c.interface import scalars_of
from graticule_backends.c.memory import Array, Memory, element_type
from graticule_backends.c.names import Names, escaped, symbol
from graticule_backends.c.soft import MEMBERS
from graticule_backends.c.text import Lines

_TURN_BYTES = 4


@dataclass(frozen=True, slots=True)
class KernelCode:
    lines: Sequence[str]
    state_bytes: int
    sites: Sequence[Site]  # numbered from 1


def kernel_code(
    name: str, function: Function, dialect: Dialect, is_static: bool = False
) -> KernelCode:
    return _KernelWriter(function, dialect).write(name, is_static)


class _KernelWriter(BodyWriter):
    """A value that outlives a return is a member of the state. The other variables are declared at
    the top, since C++ forbids a jump past an initialiser."""

    def __init__(self, function: Function, dialect: Dialect) -> None:
        super().__init__(function.body, dialect, Names([*CALLED, "state", "self", "head", "token"]))
        self._function = function
        self._members: list[tuple[str, int, int]] = []  # a declaration, its width and its length
        self._locals: dict[str, list[str]] = {}  # by type
        self._sites: list[Site] = []
        self._resumptions: list[int] = []

    def write(self, name: str, is_static: bool) -> KernelCode:
        self.block(self._function.body)
        self.lines.add(f"return {self._stop(Event.ENDED)};")
        token = token_cells(self._function)
        lines, state = Lines(), symbol("state", name)
        with lines.braces("typedef struct", f" {state};"):
            lines.add("grat_kernel head;")
            if token:
                lines.add(f"grat_cell token[{token}];")
            # The widest first, which leaves no gaps.
            for declaration, _, _ in sorted(self._members, key=lambda member: -member[1]):
                lines.add(f"{declaration};")
        fits = f"sizeof({state}) <= GRAT_STATE_BYTES_{escaped(name)}"
        lines.remark("This compiles only if the state fits the size that the header gives.")
        lines.add(f"typedef char {symbol('fits', name)}[")
        lines.add(f"    {fits} ? 1 : -1];")
        lines.paragraph()
        heading = f"int32_t {symbol('resume', name)}(grat_kernel *state)"
        with lines.braces(f"static {heading}" if is_static else heading):
            lines.lines += self.tables.lines
            self._write_opening(lines, state)
            lines.lines += ["", *self.lines.lines]
        size = HEADER.size + token * TOKEN_CELL
        size += sum(width * length for _, width, length in self._members)
        return KernelCode(lines.lines, size + -size % TOKEN_CELL, self._sites)

    def _write_opening(self, lines: Lines, state: str) -> None:
        if any("self->" in line for line in self.lines.lines):
            lines.add(f"{state} *const self = ({state} *)state;")
        for c_type, names in self._locals.items():
            lines.add(f"{c_type} {', '.join(names)};")
        lines.paragraph()
        with lines.braces("switch (state->site)"):
            lines.add("case 0: break;")
            for site in self._resumptions:
                lines.add(f"case {site}: goto site_{site};")
            lines.add("default: return GRAT_ENDED;")

    def variable(
        self, name: str, values: Sequence[Value], initial: str | None, is_const: bool = False
    ) -> str:
        c_type = self.c_type(values[0])
        if self.usage.lasting.isdisjoint(values):
            self._locals.setdefault(c_type, []).append(name)
        else:
            name = self._member(
                c_type, name, self.dialect.cells.in_register(scalar_of(values[0])).bytes
            )
        if initial is not None:
            self.lines.add(f"{name} = {initial};")
        return name

    def counter(self, name: str, index: Value) -> tuple[str, str]:
        spelling = self.variable(name, [index], None)
        return spelling, spelling

    def allocate(self, name: str, buffer: Value) -> Memory:
        shape = buffer_of(buffer)
        length, element = max(shape.length, 1), element_type(shape, self.dialect)
        self._members.append(
            (f"{element} {name}[{length}]", self.dialect.cells.width(shape), length)
        )
        return Array.of(f"self->{name}", shape, self.dialect)

    def check(self, operation: Operation, failed: str) -> None:
        self.explain(operation)
        self.lines.add(f"if ({failed}) return {self._stop(Event.FAILED, operation)};")

    def is_empty(self, block: Block) -> bool:
        """Entering it is still a step."""
        return False

    def block(self, block: Block) -> list[Expression]:
        spent = self._stop(Event.SPENT)
        self.lines.add(f"if ((state->steps -= {block.steps}) < 0) return {spent};")
        return super().block(block)

    def operation(self, operation: Operation) -> None:
        match operation.op:
            case Op.SEND:
                port, *row = self.take(operation.operands)
                for cell, value in enumerate(operation.operands[1:]):
                    stored = self.dialect.to_memory(row[cell], scalar_of(value))
                    self.lines.add(f"{self._token(cell, value)} = {stored};")
                self.lines.add(f"state->port = {port.text};")
                self._suspend(Event.SEND, operation)
            case Op.RECV:
                self._receive(operation)
            case Op.LOOP:
                self._loop(operation)
            case _:
                super().operation(operation)

    def _receive(self, operation: Operation) -> None:
        (port,) = self.take(operation.operands)
        self.lines.add(f"state->port = {port.text};")
        self._suspend(Event.RECV, operation)
        words: dict[int, Sequence[str | int]] = {}
        if port.is_constant:
            endpoint = self._function.ports[port.bounds.low]
            for stream in streams(endpoint.token):
                words |= {cell: [endpoint.name, *rest] for cell, rest in scalars_of(stream)}
        for cell, value in enumerate(operation.results):
            if self.usage.counts[value]:
                name = self.names.claim(*words[cell]) if words else ""
                token = Expression(self._token(cell, value))
                loaded = self.dialect.from_memory(token, scalar_of(value))
                self.values[value] = self.named(value, loaded, name)

    def _loop(self, operation: Operation) -> None:
        (block,), initial = operation.blocks, self.take(operation.operands)
        variables = self.carry(block.parameters, initial, ())
        turns = self._member("uint32_t", self.names.claim("turns"), _TURN_BYTES)
        with self.lines.braces("for (;;)"):
            self.turn(block, variables)
            with self.lines.braces(f"if (++{turns} % {TURNS_BETWEEN_PAUSES} == 0)"):
                self._suspend(Event.PAUSED, operation)

    def _member(self, c_type: str, name: str, width: int) -> str:
        self._members.append((f"{c_type} {name}", width, 1))
        return f"self->{name}"

    def _token(self, cell: int, value: Value) -> str:
        return f"self->token[{cell}].{MEMBERS[self.dialect.cells.in_memory(scalar_of(value))]}"

    def _suspend(self, event: Event, operation: Operation) -> None:
        self.lines.add(f"return {self._stop(event, operation)};")
        self._resumptions.append(len(self._sites))
        self.lines.label(f"site_{len(self._sites)}")

    def _stop(self, event: Event, operation: Operation | None = None) -> str:
        place = operation.origin.place if operation else self._function.place
        message = operation.attribute if operation and event is Event.FAILED else ""
        self._sites.append(Site(event, place, message))
        return f"{self.dialect.need('stop_at')}(state, {len(self._sites)}, GRAT_{event.name})"
