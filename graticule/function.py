"""A Graticule function as a Python callable."""

import inspect
import keyword
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from graticule.arrays import is_single, leaves_of, put_together, take_apart
from graticule.caller import Caller
from graticule.compiler import Compiler
from graticule.errors import CompileError
from graticule_analysis.ir import model
from graticule_language.places import Declaration
from graticule_language.prose import counted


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


class Function:
    # Nothing is compiled until the first call, and then once for each precision and layout.

    def __init__(self, compiler: Compiler, declaration: Declaration, threads: int) -> None:
        self.__name__ = self.__qualname__ = declaration.name
        self._compiler = compiler
        self._declaration = declaration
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

    def __repr__(self) -> str:
        return f"<graticule {self._compiler.heading(self._declaration)}>"

    @property
    def object_code(self) -> tuple[bytes, ...]:
        """An object file for each precision and layout that it has been called with so far."""
        return tuple(variant.object_code for variant in self._caller.variants.values())

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        declaration = self._declaration
        parts = [self._compiler.heading(declaration), self._compiler.documentation(declaration)]
        try:
            leaves = (*self._interface.inputs, *self._interface.results)
        except CompileError:
            leaves = ()
        parts.append("\n".join(f"{leaf.name}: {leaf.describe()}" for leaf in leaves))
        return "\n\n".join(filter(None, parts))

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
        return _Interface(self._compiler.code(self._declaration))

    @cached_property
    def _caller(self) -> Caller:
        interface, locate = self._interface, self._compiler.locate
        return Caller(interface.code, interface.inputs, interface.results, self._threads, locate)
