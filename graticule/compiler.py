"""The compiler's state behind one library, which any thread may ask for code."""

from os import PathLike
from threading import Lock

from graticule.errors import CompileError
from graticule_analysis.code import function_code
from graticule_analysis.ir.model import Function
from graticule_ide.located import FileDiagnostic
from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.diagnostics import Diagnostic
from graticule_language.display import show_type
from graticule_language.names import lookup
from graticule_language.places import Declaration


class Compiler:
    """Keeps the text that it checked, whatever happens to the files afterwards."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._workspace = Workspace()
        self._db = self._workspace.db
        self._lock = Lock()
        self.file = self._workspace.load(path)
        diagnostics = self._workspace.check(self.file)
        if any(diagnostic.is_error for diagnostic in diagnostics):
            raise CompileError(diagnostics)

    def function_names(self) -> list[str]:
        with self._lock:
            outline = modules.outline(self._db, self.file)
        return [declaration.name for declaration, keyword in outline if keyword == "fn"]

    def find(self, name: str) -> Declaration:
        """A function that the module declares or uses. Raises KeyError."""
        with self._lock:
            declaration = lookup(self._db, self.file, name)
            if declaration is None:
                raise KeyError(f"{self.file} has no function `{name}`")
            keyword = modules.keyword(self._db, declaration)
        if keyword != "fn":
            raise KeyError(f"`{name}` is declared with `{keyword}`, and only a `fn` can be called")
        return declaration

    def code(self, declaration: Declaration) -> Function:
        with self._lock:
            code = function_code(self._db, declaration)
        if isinstance(code, Diagnostic):
            raise CompileError([self.locate(code)])
        return code

    def heading(self, declaration: Declaration) -> str:
        try:
            code = self.code(declaration)
        except CompileError as error:
            return f"fn {declaration.name}, which cannot be called: {error.diagnostics[0].message}"
        parameters = ", ".join(f"{each.name}: {show_type(each.type)}" for each in code.parameters)
        return f"fn {declaration.name}({parameters}) -> {show_type(code.result)}"

    def documentation(self, declaration: Declaration) -> str:
        with self._lock:
            return modules.parsed(self._db, declaration).documentation

    def locate(self, diagnostic: Diagnostic) -> FileDiagnostic:
        with self._lock:
            return self._workspace.locate(diagnostic)
