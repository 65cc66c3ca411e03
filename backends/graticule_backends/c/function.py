"""A function as C: one routine for an element, and the entry points that call it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.model import Block, Op, Operation, Value, buffer_of, scalar_of
from graticule_backends.abi.cells import STACK_BYTES
from graticule_backends.c.body import BodyWriter
from graticule_backends.c.expressions import CALLED, Binding, Dialect, Expression
from graticule_backends.c.header import about_function
from graticule_backends.c.interface import Entry, Interface, Pointer, pointers_of, scalars_of
from graticule_backends.c.memory import STRIDE, Array, Memory, Strided, element_type
from graticule_backends.c.names import Names, symbol
from graticule_backends.c.text import Lines, comment


def function_code(interface: Interface, dialect: Dialect) -> list[str]:
    pointers, element = interface.pointers, symbol("element", interface.name)
    scratch = ["scratch"] if interface.scratch_bytes else []
    parameters = [pointer.declaration(interface.cells) for pointer in pointers]
    parameters += [f"int64_t {STRIDE}", *(f"void *{name}" for name in scratch)]

    lines = Lines()
    about = ["", "One element. The scalars at each pointer are `stride` apart."]
    lines.lines += comment([*about_function(interface), *about])
    with lines.braces(f"static inline int32_t {element}({', '.join(parameters)})"):
        lines.lines += _element(interface, dialect)
    for entry in Entry:
        arguments = [pointer.name + _offset(entry, pointer) for pointer in pointers]
        arguments += ["count" if entry is Entry.PLANAR else "1", *scratch]
        call = f"{element}({', '.join(arguments)})"
        lines.paragraph()
        with lines.braces(interface.prototype(entry)):
            _write_entry(lines, entry, call, can_fail=bool(interface.function.checks()))
    return lines.lines


def _offset(entry: Entry, pointer: Pointer) -> str:
    size = pointer.stream.size
    if entry is Entry.CALL or not size:
        return ""
    return " + i" if entry is Entry.PLANAR or size == 1 else f" + {size} * i"


def _write_entry(lines: Lines, entry: Entry, call: str, can_fail: bool) -> None:
    if entry is Entry.CALL:
        lines.add(f"return {call};")
        return
    with lines.braces("for (int64_t i = 0; i < count; i++)"):
        lines.add(f"const int32_t failed = {call};" if can_fail else f"{call};")
        if can_fail:
            lines.add("if (failed) return failed;")
    lines.add("return 0;")


def _element(interface: Interface, dialect: Dialect) -> list[str]:
    """The result is written last, as it may be where an argument is, or a check may fail."""
    body = interface.function.body
    *parameters, result = body.parameters
    cells = constants_of(body)
    accesses = [each for each in body.walk() if each.op in (Op.LOAD, Op.STORE)]
    fixed = [each for each in accesses if each.operands[1] in cells]
    loads = [each for each in fixed if each.op is Op.LOAD and each.operands[0] in parameters]
    stores = [each for each in accesses if each.operands[0] is result]
    is_direct = set(stores) <= set(fixed) & set(body.operations)
    outputs = {cells[each.operands[1]]: each.operands[2] for each in stores} if is_direct else {}

    moved = {*loads, *(stores if is_direct else ())}
    rest = replace(body, results=tuple(outputs.values()))
    writer = _ElementWriter(interface, rest, dialect, moved)
    indexed = {each.operands[0] for each in accesses if each not in moved}
    *groups, results = pointers_of(interface.function)
    for parameter, buffer, group in zip(
        interface.function.parameters, parameters, groups, strict=True
    ):
        wanted = {x.results[0]: cells[x.operands[1]] for x in loads if x.operands[0] is buffer}
        writer.read_scalars(parameter.name, group, wanted)
        if buffer in indexed:
            writer.read_array(parameter.name, group, buffer)
    if is_direct:
        writer.write_scalars(rest, results, list(outputs))
    else:
        writer.write_array(rest, results, result)
    return writer.finish()


class _ElementWriter(BodyWriter):
    def __init__(
        self, interface: Interface, body: Block, dialect: Dialect, moved: set[Operation]
    ) -> None:
        """`moved` holds the loads and stores that are written before and after the body."""
        self._unused = dict.fromkeys(pointer.name for pointer in interface.pointers)
        names = Names([*CALLED, *self._unused, STRIDE, "scratch"])
        kept = [each for each in body.operations if each not in moved or each.op is Op.LOAD]
        super().__init__(replace(body, operations=tuple(kept)), dialect, names)
        self._interface = interface
        self._moved = moved
        self._checks = interface.function.checks()
        self._arrays: dict[str, Value] = {}
        self._counters: list[str] = []  # of the loops that copy, by depth

    def allocate(self, name: str, buffer: Value) -> Memory:
        self._arrays[name] = buffer
        return Array.of(name, buffer_of(buffer), self.dialect)

    def check(self, operation: Operation, failed: str) -> None:
        self.explain(operation)
        self.lines.add(f"if ({failed}) return {self._checks[operation]};")

    def operation(self, operation: Operation) -> None:
        if operation not in self._moved:
            super().operation(operation)

    def read_scalars(
        self, owner: str, group: Sequence[Pointer], loads: Mapping[Value, int]
    ) -> None:
        readers: dict[int, list[Value]] = {}
        for value, cell in loads.items():
            readers.setdefault(cell, []).append(value)
        for pointer in group if readers else ():
            for position, (cell, words) in enumerate(scalars_of(pointer.stream)):
                if values := readers.get(cell):
                    loaded = Expression(self._scalar(pointer, Expression(str(position))))
                    loaded = self.dialect.from_memory(loaded, scalar_of(values[0]))
                    named = self.named(values[0], loaded, self.names.claim(owner, *words))
                    self.values.update(dict.fromkeys(values, named))

    def read_array(self, owner: str, group: Sequence[Pointer], buffer: Value) -> None:
        """An argument with several pointers is gathered into the one row that the body indexes."""
        if len(group) == 1:
            self.buffers[buffer] = Strided(group[0].name)
            self._unused.pop(group[0].name, None)
            return
        row = self.buffers[buffer] = self.allocate(self.names.claim(owner), buffer)
        for pointer in group:
            self._copy(pointer, row)

    def write_scalars(self, body: Block, group: Sequence[Pointer], cells: Sequence[int]) -> None:
        self.lines.paragraph()
        results = {
            cell: self.named(value, result) if result.reads and len(cells) > 1 else result
            for cell, value, result in zip(cells, body.results, self.block(body), strict=True)
        }
        self.lines.paragraph()
        for pointer in group:
            for position, (cell, _) in enumerate(scalars_of(pointer.stream)):
                target = self._scalar(pointer, Expression(str(position)))
                stored = self.dialect.to_memory(results[cell], pointer.stream.scalar)
                self.lines.add(f"{target} = {stored};")

    def write_array(self, body: Block, group: Sequence[Pointer], buffer: Value) -> None:
        row = self.buffers[buffer] = self.allocate(self.names.claim("result"), buffer)
        self.lines.paragraph()
        self.block(body)
        self.lines.paragraph()
        for pointer in group:
            self._copy(pointer, row)

    def finish(self) -> list[str]:
        head = self.tables
        head.paragraph()
        offsets = self._scratch_offsets()
        for name, value in self._arrays.items():
            element = element_type(buffer_of(value), self.dialect)
            if name in offsets:
                head.add(f"{element} *const {name} = ({element} *)scratch + {offsets[name]};")
            else:
                head.add(f"{element} {name}[{max(buffer_of(value).length, 1)}];")
        unused = list(self._unused)
        unused += [] if any(f"{STRIDE}]" in line for line in self.lines.lines) else [STRIDE]
        unused += ["scratch"] if self._interface.scratch_bytes and not offsets else []
        for name in unused:
            head.add(f"(void){name};")
        self.lines.add("return 0;")
        return [*head.lines, *self.lines.lines]

    def _scratch_offsets(self) -> dict[str, int]:
        """Of the largest arrays, in elements. `scratch` is the object's, which has them all."""
        buffers = {name: buffer_of(value) for name, value in self._arrays.items()}
        widths = {name: self.dialect.cells.width(buffer) for name, buffer in buffers.items()}
        sizes = {name: widths[name] * buffer.length for name, buffer in buffers.items()}
        offsets, used, stack = {}, 0, sum(sizes.values())
        for name in sorted(sizes, key=lambda name: -sizes[name]):
            start = used + -used % widths[name]
            if stack > STACK_BYTES and start + sizes[name] <= self._interface.scratch_bytes:
                offsets[name], used = start // widths[name], start + sizes[name]
                stack -= sizes[name]
        return offsets

    def _scalar(self, pointer: Pointer, position: Expression) -> str:
        self._unused.pop(pointer.name, None)
        return Strided(pointer.name).cell(position, pointer.stream.scalar)

    def _copy(self, pointer: Pointer, row: Memory) -> None:
        stream = pointer.stream
        if not stream.size:
            return
        axes = _merged_axes(stream.shape, stream.steps)
        self._counters += [self.names.numbered("k") for _ in axes[len(self._counters) :]]
        counters = self._counters[: len(axes)]
        cell, position, inner = [str(stream.first)] if stream.first else [], [], stream.size
        for counter, (length, step) in zip(counters, axes, strict=True):
            inner //= length
            cell.append(counter if step == 1 else f"{step} * {counter}")
            position.append(counter if inner == 1 else f"{inner} * {counter}")
        binding = Binding.SUM if len(position) > 1 else Binding.NAME
        theirs = self._scalar(pointer, Expression(" + ".join(position) or "0", binding))
        ours = row.cell(Expression(" + ".join(cell) or "0"), stream.scalar)
        heads = [
            f"for (int32_t {counter} = 0; {counter} < {length}; {counter}++)"
            for counter, (length, _) in zip(counters, axes, strict=True)
        ]
        with ExitStack() as loops:
            for head in heads:
                loops.enter_context(self.lines.braces(head))
            self.lines.add(f"{ours} = {theirs};" if pointer.is_input else f"{theirs} = {ours};")


def _merged_axes(shape: Sequence[int], steps: Sequence[int]) -> list[tuple[int, int]]:
    """The length and step of each loop that it takes to walk a stream."""
    axes: list[tuple[int, int]] = []
    for length, step in zip(shape, steps, strict=True):
        if axes and axes[-1][1] == length * step:
            axes[-1] = axes[-1][0] * length, step
        else:
            axes.append((length, step))
    return axes
