"""A checked module, whose functions are its attributes."""

import operator
import os

from graticule.compiler import Compiler
from graticule.function import Function


class Library:
    """`library.name` and `library["name"]` are the function of that name.

    It has no public attributes of its own, so that it hides none of the module's names.
    """

    def __init__(self, path: str | os.PathLike[str], threads: int | None) -> None:
        self.__threads = (os.cpu_count() or 1) if threads is None else operator.index(threads)
        if self.__threads < 1:
            raise ValueError(f"`threads` must be at least 1, but is {threads}")
        self.__compiler = Compiler(path)

    def __getattr__(self, name: str) -> Function:
        # Copying asks for special names before there is a compiler to ask.
        if name.startswith(("__", "_Library__")):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args, name=name, obj=self) from None

    def __getitem__(self, name: str) -> Function:
        known = vars(self).get(name)
        if isinstance(known, Function):
            return known
        function = Function(self.__compiler, self.__compiler.find(name), self.__threads)
        vars(self).setdefault(name, function)
        return function

    def __dir__(self) -> list[str]:
        return self.__compiler.function_names()

    def __repr__(self) -> str:
        return f"<graticule library {self.__compiler.file}: {', '.join(dir(self))}>"
