"""The kernel of each stage of a system.

A channel holds all its values of a run, with a plane of `memory` for each scalar of its type. From
`first`, `plan` has for each node its number of events, and then for each port the offset of its
channel and the size of a plane, in bytes.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.model import Function, Op, Operation, Value, scalar_of
from graticule_backends.c.expressions import Binding, Expression
from graticule_backends.c.names import Names, symbol
from graticule_backends.c.text import Lines
from graticule_backends.gpu.languages import DeviceDialect, Language, source_file
from graticule_backends.gpu.schedule import StaticSchedule
from graticule_backends.gpu.writer import ThreadWriter
from graticule_language.types import Direction, scalars

_GROUP = 64


@dataclass(frozen=True, slots=True)
class StageKernel:
    symbol: str
    size: int  # of a group
    checks: Sequence[Operation]


def system_source(
    schedule: StaticSchedule, language: Language, number: NumberFormat
) -> tuple[str, list[StageKernel]]:
    """Stages of one node share the kernel of its code."""
    dialect, names, lines = DeviceDialect(number), Names(), Lines()
    written: dict[object, StageKernel] = {}
    kernels = []
    for at, stage in enumerate(schedule.stages):
        code = schedule.system.code[stage[0]]
        key = at if schedule.has_feedback(stage) else code
        if key not in written:
            name = symbol(f"stage{at}", code.name)
            written[key] = _write_stage(lines, name, schedule, stage, language, dialect, names)
        kernels.append(written[key])
    return source_file(language, dialect, lines.lines), kernels


def _write_stage(
    lines: Lines,
    name: str,
    schedule: StaticSchedule,
    stage: Sequence[int],
    language: Language,
    dialect: DeviceDialect,
    names: Names,
) -> StageKernel:
    a_pass, has_feedback = schedule.a_pass(stage), schedule.has_feedback(stage)
    writers, checks, first = list[_NodeWriter](), list[Operation](), 0
    for process in stage:
        connections = enumerate(schedule.network.processes[process].connections)
        sources = {port: schedule.writers.get(each.channel) for port, each in connections}
        awaited = {
            port: _counter(stage.index(end[0]), end[1])
            for port, end in sources.items()
            if end and end[0] in stage and end != (process, port)
        }
        code = schedule.system.code[process]
        role = _Role(len(writers), first, awaited if has_feedback else None, a_pass)
        writer = _NodeWriter(code, language, dialect, names, role)
        writer.checks = {check: len(checks) + at for check, at in writer.checks.items()}
        writer.write()
        writers.append(writer)
        checks += writer.checks
        first += 1 + 2 * len(code.ports)

    lines.lines += [line for writer in writers for line in writer.tables.lines]
    lines.lines.append("")
    size, pointer = _GROUP if a_pass else 1, language.pointer
    parameters = f"int64_t first, {pointer}const int64_t *plan, {pointer}uint8_t *memory"
    parameters += f", {pointer}uint32_t *failed" if checks else ""
    lines.add(language.heading.format(size=size))
    with lines.braces(f"{name}({parameters})"):
        lines.lines += [line for writer in writers for line in writer.declarations.lines]
        if checks and not a_pass:
            lines.add("const int64_t element = 0;")
        rounds = "for (bool has_moved = true; has_moved;)"
        with lines.braces(rounds) if has_feedback else nullcontext():
            if has_feedback:
                lines.add("has_moved = false;")
            indent = "    " * has_feedback
            lines.lines += [indent + line for writer in writers for line in writer.lines.lines]
    return StageKernel(name, size, checks)


def _counter(node: int, port: int) -> str:
    return f"node{node}_port{port}"


@dataclass(frozen=True, slots=True)
class _Role:
    node: int  # within its stage
    first: int  # of its entries in the plan
    awaited: Mapping[int, str] | None  # in a feedback loop: what each port's writer has sent
    a_pass: tuple[int, ...] | None


class _NodeWriter(ThreadWriter):
    """The nodes of a feedback loop take turns in one thread, each jumping back to where it was."""

    def __init__(
        self, code: Function, language: Language, dialect: DeviceDialect, names: Names, role: _Role
    ) -> None:
        super().__init__(code, language, dialect, names)
        self._code, self._role = code, role
        self._left, self._site = f"node{role.node}_left", f"node{role.node}_site"
        self._next = names.numbered("next")
        self._sites: list[str] = []

    def write(self) -> None:
        lines, role, language = self.lines, self._role, self.language
        events = f"plan[first + {role.first}]"
        counters = [_counter(role.node, port) for port in range(len(self._code.ports))]
        if role.a_pass:
            total = sum(role.a_pass)
            with lines.braces(
                f"for (int64_t element = (int64_t){language.group} * {_GROUP} + {language.lane}; "
                f"element * {total} <= {events}; element += (int64_t){language.groups} * {_GROUP})"
            ):
                lines.add(f"int64_t {self._left} = {events} - element * {total};")
                for counter, rate in zip(counters, role.a_pass, strict=True):
                    lines.add(f"int64_t {counter} = element * {rate};")
                self._body()
            return
        self.declarations.add(f"int64_t {self._left} = {events};")
        for counter in counters:
            self.declarations.add(f"int64_t {counter} = 0;")
        self._body()
        if role.awaited is not None:
            self.declarations.add(f"int32_t {self._site} = 0;")
            lines.add(f"{self._site} = -1;")
            lines.label(self._next)
            opening = Lines(depth=1)
            opening.add(f"if ({self._site} < 0) goto {self._next};")
            for number, label in enumerate(self._sites, 1):
                opening.add(f"if ({self._site} == {number}) goto {label};")
            lines.lines[:0] = opening.lines

    def _body(self) -> None:
        with self.lines.braces("do", " while (false);"):  # a scope, for the jumps to leave
            self.block(self._code.body)
        self.lines.label(self.end)

    def variable(
        self, name: str, values: Sequence[Value], initial: str | None, is_const: bool = False
    ) -> str:
        if self._role.awaited is None:
            return super().variable(name, values, initial, is_const)
        self.declarations.add(f"{self.c_type(values[0])} {name} = 0;")
        if initial is not None:
            self.lines.add(f"{name} = {initial};")
        return name

    def counter(self, name: str, index: Value) -> tuple[str, str]:
        if self._role.awaited is None:
            return super().counter(name, index)
        return self.variable(name, [index], None), name

    def operation(self, operation: Operation) -> None:
        match operation.op:
            case Op.SEND:
                self._send(operation)
            case Op.RECV:
                self._receive(operation)
            case Op.LOOP if self._role.a_pass:
                self.block(operation.blocks[0])
            case Op.LOOP:
                (block,), initial = operation.blocks, self.take(operation.operands)
                variables = self.carry(block.parameters, initial, ())
                with self.lines.braces("for (;;)"):
                    self.turn(block, variables)
            case _:
                super().operation(operation)

    def _send(self, operation: Operation) -> None:
        row = operation.operands[1:]
        cells = list(map(self.dialect.to_memory, self.take(row), map(scalar_of, row)))
        self._event(operation, row, lambda at, home: f"{home} = {cells[at]};")

    def _receive(self, operation: Operation) -> None:
        row = operation.results
        variables = [self.variable(self.names.numbered("t"), [value], None) for value in row]
        self.values.update(zip(row, map(Expression, variables), strict=True))

        def move(at: int, home: str) -> str:
            loaded = self.dialect.from_memory(Expression(home, Binding.CALL), scalar_of(row[at]))
            return f"{variables[at]} = {loaded.text};"

        self._event(operation, row, move)

    def _event(
        self, operation: Operation, row: Sequence[Value], move: Callable[[int, str], str]
    ) -> None:
        lines, role, (chosen,) = self.lines, self._role, self.take(operation.operands[:1])
        direction = Direction.OUT if operation.op is Op.SEND else Direction.IN
        stored = [self.dialect.stored(scalar_of(value)) for value in row]
        ports = [
            port
            for port, each in enumerate(self._code.ports)
            if each.direction is direction and chosen.bounds.low <= port <= chosen.bounds.high
            if list(map(self.dialect.stored, scalars(each.token))) == stored
        ]
        lines.add(f"if ({self._left}-- == 0) goto {self.end};")
        for port in ports:
            counter, entry = _counter(role.node, port), role.first + 1 + 2 * port
            test = f"if ({chosen.within(Binding.SUM)} == {port})"
            with nullcontext() if chosen.is_constant else lines.braces(test):
                if role.awaited and port in role.awaited:
                    self._sites.append(self.names.numbered("site"))
                    lines.label(self._sites[-1])
                    lines.add(f"{self._site} = {len(self._sites)};")
                    lines.add(f"if ({counter} == {role.awaited[port]}) goto {self._next};")
                for at, c_type in enumerate(stored):
                    plane = f"memory + plan[first + {entry}]"
                    plane += f" + {at} * plan[first + {entry + 1}]" if at else ""
                    lines.add(
                        move(at, f"(({self.language.pointer}{c_type} *)({plane}))[{counter}]")
                    )
                lines.add(f"{counter}++;")
        if role.awaited is not None:
            lines.add("has_moved = true;")
