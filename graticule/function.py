"""A Graticule function as a Python callable."""

import inspect
import keyword
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graticule.arrays import is_single, leaves_of, put_together, take_apart
from graticule.caller import Caller
from graticule.errors import CompileError
from graticule.exported import Exported
from graticule.exports import Export
from graticule.module import Module
from graticule_analysis.ir import model
from graticule_ide.located import FileDiagnostic
from graticule_language.prose import counted

if TYPE_CHECKING:
    from graticule.gpu import GpuCaller


class _Interface:
    """How a function's parameters and result map to arrays."""

    def __init__(self, code: model.Function) -> None:
        self.code = code
        self.names = tuple(parameter.name for parameter in code.parameters)
        self.out = "out"
        while self.out in self.names:
            self.out += "_"
        self.inputs = [leaf for each in code.parameters for leaf in leaves_of(each.name, each.type)]
        self.results = leaves_of(self.out, code.result)
        self.takes_arrays = all(is_single(parameter.type) for parameter in code.parameters)
        self.gives_array = is_single(code.result)

    def bind(self, positional: Sequence[object], named: Mapping[str, object]) -> list[object]:
        call, given = f"{self.code.name}()", len(positional)
        if given > len(self.names):
            takes = counted(len(self.names), "argument")
            raise TypeError(f"{call} takes {takes} ({', '.join(self.names)}), but got {given}")
        for name in named:
            if name not in self.names[given:]:
                problem = "got two values for" if name in self.names else "has no parameter"
                raise TypeError(f"{call} {problem} `{name}`")
        for name in self.names[given:]:
            if name not in named:
                raise TypeError(f"{call} needs a value for `{name}`")
        return [*positional, *(named[name] for name in self.names[given:])]

    def take_apart(self, values: Sequence[object]) -> list[object]:
        pairs = zip(self.code.parameters, values, strict=True)
        return [leaf for each, value in pairs for leaf in take_apart(each.type, value, each.name)]


class Function(Exported):
    # No machine code is made until the first call, and then once for each precision and layout.

    def __init__(self, module: Module, export: Export, threads: int) -> None:
        super().__init__(module, export)
        self._threads = threads

    def __call__(self, /, *positional: object, **named: object) -> Any:
        interface = self._interface
        out = named.pop(interface.out, None)
        values: Sequence[object] = positional
        if named or len(positional) != len(interface.names):
            values = interface.bind(positional, named)
        if not interface.takes_arrays:
            values = interface.take_apart(values)
        if out is not None:
            given = (out,) if interface.gives_array else None
            self._caller.call((*values, *(given or take_apart(interface.code.result, out, "out"))))
            return out
        arrays = self._caller.call(values)
        if interface.gives_array and arrays[-1].ndim:
            return arrays[-1]
        return put_together(interface.code.result, arrays[len(values) :])

    @property
    def object_code(self) -> tuple[bytes, ...]:
        """An object file for each precision and layout that it has been called with so far."""
        variants = self._caller.variants if isinstance(self._caller, Caller) else {}
        return tuple(variant.object_code for variant in variants.values())

    @property
    def kernel_source(self) -> tuple[str, ...]:
        """As `object_code`, on a GPU: the OpenCL C or CUDA C++ of each kernel."""
        kernels = {} if isinstance(self._caller, Caller) else self._caller.kernels
        return tuple(kernel.source for kernel in kernels.values())

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        export = self._export
        if isinstance(export.code, FileDiagnostic):
            details = f"It cannot be called: {export.code.message}"
        else:
            leaves = (*self._interface.inputs, *self._interface.results)
            details = "\n".join(f"{leaf.name}: {leaf.describe()}" for leaf in leaves)
        return "\n\n".join(filter(None, (self._summary, details)))

    @property
    def __signature__(self) -> inspect.Signature | None:
        """None where Python has no way to spell it."""
        try:
            names = self._interface.names
        except CompileError:
            return None
        if any(keyword.iskeyword(name) or not name.isidentifier() for name in names):
            return None
        parameter = inspect.Parameter
        out = parameter(self._interface.out, parameter.KEYWORD_ONLY, default=None)
        ordinary = [parameter(name, parameter.POSITIONAL_OR_KEYWORD) for name in names]
        return inspect.Signature([*ordinary, out])

    @cached_property
    def _interface(self) -> _Interface:
        return _Interface(self._code(model.Function))

    @cached_property
    def _caller(self) -> "Caller | GpuCaller":
        interface, module = self._interface, self._module
        if module.target != "cpu":
            from graticule.gpu import GpuCaller

            return GpuCaller(module, interface.code, interface.inputs, interface.results)
        return Caller(
            interface.code,
            interface.inputs,
            interface.results,
            self._threads,
            module.number,
            module.locate,
        )
