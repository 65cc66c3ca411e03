"""The one kernel that applies a function to a batch."""

from collections.abc import Sequence

from graticule_analysis.ir.model import STATICS, Op, Operation, Value, scalar_of
from graticule_backends.c.expressions import Expression
from graticule_backends.c.interface import Pointer
from graticule_backends.c.memory import Memory
from graticule_backends.c.names import Names
from graticule_backends.c.text import Lines
from graticule_backends.gpu.addresses import Argument, stride_names
from graticule_backends.gpu.languages import DeviceDialect, Language
from graticule_backends.gpu.plan import Plan, tile_pitch
from graticule_backends.gpu.reductions import Reduction
from graticule_backends.gpu.writer import ThreadWriter


def batch_kernel(
    symbol: str, plan: Plan, language: Language, dialect: DeviceDialect, names: Names
) -> tuple[list[str], list[str]]:
    """Its tables, and its code. Any number of groups will do, as each strides over the batch.

    It takes the count, the pointers, the lengths of the batch's later axes, the strides of each
    strided array and, if it has checks, `failed`.
    """
    writer = _BatchWriter(plan, language, dialect, names)
    writer.write()
    parameters = ["int64_t count"]
    for pointer in plan.layouts:
        qualifiers = language.pointer + ("const " if pointer.is_input else "")
        parameters.append(f"{qualifiers}{dialect.stored(pointer.stream.scalar)} *{pointer.name}")
    parameters += [f"int64_t length{axis}" for axis in range(1, plan.rank)]
    parameters += [f"int64_t {name}" for each in plan.layouts for name in stride_names(plan, each)]
    parameters += [f"{language.pointer}uint32_t *failed"] if writer.checks else []
    lines = Lines()
    lines.add(language.heading.format(size=plan.size))
    with lines.braces(f"{symbol}({', '.join(parameters)})"):
        lines.lines += [*writer.declarations.lines, *writer.lines.lines]
    return writer.tables.lines, lines.lines


class _BatchWriter(ThreadWriter):
    def __init__(
        self, plan: Plan, language: Language, dialect: DeviceDialect, names: Names
    ) -> None:
        super().__init__(plan.function, language, dialect, names)
        self._plan = plan
        self._written: set[Operation] = set()

    def write(self) -> None:
        plan, lines, language = self._plan, self.lines, self.language
        for buffer, group in zip(plan.function.body.parameters, plan.groups, strict=True):
            self.buffers[buffer] = Argument(plan, group)
        lines.add(f"const int32_t lane = {language.lane};")
        self._write_once([each for each in plan.function.body.walk() if each.op in STATICS])
        self._hoist()
        step, counter = plan.elements_a_group, "element" if plan.loops else "first"
        with lines.braces(
            f"for (int64_t {counter} = (int64_t){language.group} * {step}; {counter} < count; "
            f"{counter} += (int64_t){language.groups} * {step})"
        ):
            if plan.loops:
                self._together()
            else:
                self._apart()

    def allocate(self, name: str, buffer: Value, qualifier: str = "") -> Memory:
        return super().allocate(name, buffer, self.language.shared if self._plan.loops else "")

    def operation(self, operation: Operation) -> None:
        if operation not in self._written:
            super().operation(operation)

    def store(self, operation: Operation) -> None:
        buffer, cell, value = operation.operands
        if not isinstance(memory := self.buffers[buffer], Argument):
            super().store(operation)
            return
        index, new = self.take([cell, value])
        self.settle(operation)
        *others, (_, last) = memory.homes(index, scalar_of(value))
        chain = "".join(f"if ({test}) {home} = {new.text}; else " for test, home in others)
        self.lines.add(f"{chain}{last} = {new.text};")

    def _write_once(self, operations: Sequence[Operation]) -> None:
        for operation in operations:
            self.operation(operation)
        self._written.update(operations)

    def _hoist(self) -> None:
        """In registers, the weights of a layer would leave room for little else."""
        if not self._plan.hoisted:
            return
        kinds: dict[str, list[Value]] = {}
        for value in self._plan.uniforms:
            kinds.setdefault(self.c_type(value), []).append(value)
        self.lines.remark("What depends only on the uniform arguments, once a group.")
        with self.lines.braces("if (lane == 0)"):
            self._write_once(self._plan.hoisted)
            for c_type, values in kinds.items():
                array = self.shared_array(c_type, self.names.numbered("uniform"), len(values))
                for at, (value, new) in enumerate(zip(values, self.take(values), strict=True)):
                    self.lines.add(f"{array}[{at}] = {new.text};")
                    self.values[value] = Expression(f"{array}[{at}]", bounds=new.bounds)
        self.barrier()

    def _apart(self) -> None:
        """A thread an element."""
        plan, lines = self._plan, self.lines
        lines.add("const int64_t element = first + lane;")
        self._copy_tiles(is_input=True)
        with lines.braces("if (element < count)"):
            self._find_indices()
            self.block(plan.function.body)
        if self.checks:
            lines.label(self.end)
        self._copy_tiles(is_input=False)

    def _together(self) -> None:
        """A group an element. Outside the shared loops, all its threads compute the same."""
        body, loops = self._plan.function.body, self._plan.loops or {}
        self._find_indices()
        for operation in body.operations:
            if operation in loops:
                Reduction(self, operation, loops[operation], self._plan.size).write()
            elif operation.op is Op.STORE:
                may_be_read = operation.operands[0] is not body.parameters[-1]
                self.settle(operation)
                if may_be_read:
                    self.barrier()
                with self.lines.braces("if (lane == 0)"):
                    self.operation(operation)
                if may_be_read:
                    self.barrier()
            else:
                self.operation(operation)
        self.barrier()

    def _find_indices(self) -> None:
        plan, rest = self._plan, "element"
        if any(stride_names(plan, pointer) for pointer in plan.layouts):
            for axis in range(plan.rank - 1, 0, -1):
                self.lines.add(f"const int64_t index{axis} = {rest} % length{axis};")
                rest += f" / length{axis}"
            self.lines.add(f"const int64_t index0 = {rest};")

    def _copy_tiles(self, is_input: bool) -> None:
        """Neighbouring threads move neighbouring scalars, whichever elements those are of."""
        if self._plan.tiled and not is_input:
            self.barrier()
        for pointer in self._plan.tiled:
            if pointer.is_input == is_input:
                self._copy_tile(pointer)
        if self._plan.tiled and is_input:
            self.barrier()

    def _copy_tile(self, pointer: Pointer) -> None:
        size, pitch, threads = pointer.stream.size, tile_pitch(pointer), self._plan.size
        c_type = self.dialect.stored(pointer.stream.scalar)
        tile = self.shared_array(c_type, f"tile_{pointer.name}", threads * pitch)
        ours = f"{tile}[k]" if pitch == size else f"{tile}[k + k / {size}]"
        theirs = f"{pointer.name}[first * {size} + k]"
        move = f"{ours} = {theirs}" if pointer.is_input else f"{theirs} = {ours}"
        with self.lines.braces(f"for (int32_t turn = 0; turn < {size}; turn++)"):
            self.lines.add(f"const int32_t k = turn * {threads} + lane;")
            self.lines.add(f"if (k < (count - first) * {size}) {move};")
