"""A checked module, whose functions and systems are its attributes."""

from __future__ import annotations

import operator
import warnings
from typing import TYPE_CHECKING

from graticule.errors import CompileWarning
from graticule.module import Module
from graticule.shares import usable_cores
from graticule_language.formats import NUMBERS
from graticule_language.prose import listed

if TYPE_CHECKING:
    from graticule.function import Function
    from graticule.network import Network
    from graticule.system import System

_TARGETS = ("cpu", "opencl", "cuda")
_GPU_NUMBERS = ("float64", "float32")


class Library:
    """`library.name` and `library["name"]` are the function, system or network of that name.

    It has no public attributes of its own, so that it hides none of the module's names.
    """

    def __init__(
        self, file: str, text: str, threads: int | None, number: str | None, target: str
    ) -> None:
        self.__threads = usable_cores() if threads is None else operator.index(threads)
        if self.__threads < 1:
            raise ValueError(f"`threads` must be at least 1, but is {threads}")
        if target not in _TARGETS:
            known = listed(map(repr, _TARGETS), "or")
            raise ValueError(f"`target` must be {known}, but is {target!r}")
        numbers = NUMBERS if target == "cpu" else _GPU_NUMBERS
        if number not in (None, *numbers):
            known = listed(map(repr, numbers), "or")
            raise ValueError(f"`number` must be {known}, but is {number!r}")
        self.__module = Module(file, text, NUMBERS[number] if number else None, target)
        for diagnostic in self.__module.warnings:
            warnings.warn(CompileWarning(diagnostic), stacklevel=3)
        self.__exports: dict[str, Function | System | Network] = {}

    def __getattr__(self, name: str) -> Function | System | Network:
        # Copying asks for special names before there is a module to ask.
        if name.startswith(("__", "_Library__")):
            raise AttributeError(name)
        try:
            vars(self)[name] = found = self[name]
        except KeyError as error:
            raise AttributeError(*error.args, name=name, obj=self) from None
        return found

    def __getitem__(self, name: str) -> Function | System | Network:
        if name not in self.__exports:
            self.__exports.setdefault(name, self.__callable(name))
        return self.__exports[name]

    def __dir__(self) -> list[str]:
        return list(self.__module.names)

    def __repr__(self) -> str:
        return f"<graticule library {self.__module.file}: {', '.join(dir(self))}>"

    def __callable(self, name: str) -> Function | System | Network:
        export = self.__module.export(name)
        if export.keyword == "network":
            from graticule.network import Network

            return Network(self.__module, export)
        if export.keyword == "system":
            from graticule.system import System

            return System(self.__module, export)
        from graticule.function import Function

        return Function(self.__module, export, self.__threads)
