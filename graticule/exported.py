"""What a library's functions, systems and networks have in common."""

from typing import TypeVar

from graticule.errors import CompileError
from graticule.exports import Export
from graticule.module import Module
from graticule_ide.located import FileDiagnostic

T = TypeVar("T")


class Exported:
    def __init__(self, module: Module, export: Export) -> None:
        self.__name__ = self.__qualname__ = export.name
        self._module = module
        self._export = export
        self._summary = "\n\n".join(filter(None, (export.signature, export.documentation)))
        vars(self)["__doc__"] = self._summary  # not assigned, as a subclass may compute its own

    def __repr__(self) -> str:
        return f"<graticule {self._export.signature}>"

    def _code(self, kind: type[T]) -> T:
        """Raises CompileError if it has none."""
        code = self._export.code
        if isinstance(code, FileDiagnostic):
            raise CompileError([code])
        assert isinstance(code, kind)
        return code
