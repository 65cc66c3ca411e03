"""What the bodies of all kernels have in common."""

from graticule_analysis.ir.model import Function, Operation, Value, buffer_of
from graticule_backends.c.body import BodyWriter
from graticule_backends.c.memory import Array, Memory, element_type
from graticule_backends.c.names import Names
from graticule_backends.c.text import Lines
from graticule_backends.gpu.languages import DeviceDialect, Language


class ThreadWriter(BodyWriter):
    """No variable has a name from the source, so none is a keyword of either language.

    A failed check lowers its own cell of `failed` to `element`, and jumps to the label `end`.
    """

    dialect: DeviceDialect

    def __init__(
        self, function: Function, language: Language, dialect: DeviceDialect, names: Names
    ) -> None:
        super().__init__(function.body, dialect, names)
        self.language = language
        self.tables = Lines()
        self.declarations = Lines(depth=1)
        self.end = names.numbered("end")
        self.checks = {check: number for number, check in enumerate(function.checks())}

    def allocate(self, name: str, buffer: Value, qualifier: str = "") -> Memory:
        shape = buffer_of(buffer)
        element = element_type(shape, self.dialect)
        self.declarations.add(f"{qualifier}{element} {name}[{max(shape.length, 1)}];")
        return Array.of(name, shape, self.dialect)

    def shared_array(self, c_type: str, name: str, length: int) -> str:
        self.declarations.add(f"{self.language.shared}{c_type} {name}[{length}];")
        return name

    def barrier(self) -> None:
        if not self.lines.lines or self.lines.lines[-1].strip() != self.language.barrier:
            self.lines.add(self.language.barrier)

    def check(self, operation: Operation, failed: str) -> None:
        cell = f"failed + {self.checks[operation]}"
        self.explain(operation)
        with self.lines.braces(f"if ({failed})"):
            self.lines.add(f"{self.language.atomic_min}({cell}, (uint32_t)element);")
            self.lines.add(f"goto {self.end};")
