"""Elaborates SystemVerilog with slang, and walks what results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import pyslang
from pyslang import ast, parsing, syntax

from graticule_backends.cartography.chart import SourceError
from graticule_backends.errors import UsageError
from graticule_language.diagnostics import Code
from graticule_language.prose import listed

Symbol = Any
"""slang's stubs type every member as the base class, whatever it is."""

# What other tools accept, and so what designs rely on.
_LENIENCE = (
    ast.CompilationFlags.IgnoreUnknownModules,
    ast.CompilationFlags.AllowTopLevelIfacePorts,
    ast.CompilationFlags.AllowUseBeforeDeclare,
    ast.CompilationFlags.AllowHierarchicalConst,
    ast.CompilationFlags.RelaxEnumConversions,
    ast.CompilationFlags.RelaxStringConversions,
)


@dataclass(frozen=True, slots=True)
class Sources:
    files: Sequence[str]
    includes: Sequence[str] = ()
    defines: Sequence[str] = ()
    parameters: Sequence[str] = ()  # NAME=VALUE
    top: str | None = None
    keeps_going: bool = False  # past errors, but for those of syntax


class Member(NamedTuple):
    symbol: Symbol
    indices: tuple[int, ...]  # of the generate loops and arrays of instances around it
    turn: str  # the path of the innermost turn of a generate loop around it, if any


class Design:
    """Raises SourceError or UsageError. Symbols are valid only while this lives."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._manager = sources, pyslang.SourceManager()
        reading, options = parsing.PreprocessorOptions(), ast.CompilationOptions()
        reading.additionalIncludePaths = list(sources.includes)
        reading.predefines = ["SYNTHESIS", *sources.defines]
        options.flags = reduce(or_, _LENIENCE)
        options.paramOverrides = list(sources.parameters)
        options.defaultTimeScale = pyslang.TimeScale.fromString("1ns/1ns")
        options.topModules = {sources.top} if sources.top else set()
        self._options = pyslang.Bag([reading, options])
        tree = syntax.SyntaxTree.fromFiles(list(sources.files), self._manager, self._options)
        self._compilation = ast.Compilation(self._options)
        self._compilation.addSyntaxTree(tree)
        for error in self._errors(self._compilation.getParseDiagnostics(), None):
            raise error
        self.top = self._top()
        hint = "if other tools accept this, `--keep-going` charts the rest"
        self.errors = list(self._errors(self._compilation.getAllDiagnostics(), hint))
        if self.errors and not sources.keeps_going:
            raise self.errors[0]

    def too_large(self, location: Any, limit: str) -> SourceError:
        message = f"the wiring between the tiles takes more than {limit}"
        hint = "import a part with `--top`, or name the tiles with `--tile`"
        return self._error_at(location, message, hint, Code.LIMIT_EXCEEDED)

    def _error_at(self, location: Any, message: str, hint: str | None, code: Code) -> SourceError:
        manager = self._manager
        place = manager.getFullyExpandedLoc(location)
        file = manager.getFullPath(place.buffer)
        if not file or not file.is_file():
            return SourceError(message, self._sources.files[0], hint=hint, code=code)
        line, column = manager.getLineNumber(place), manager.getColumnNumber(place)
        return SourceError(message, str(file), line, column, hint, code)

    def _top(self) -> Symbol:
        tops = list(self._compilation.getRoot().topInstances)
        if not tops and self._sources.top:
            raise UsageError(f"no module `{self._sources.top}` in these files can be the top")
        if not tops:
            raise SourceError("there is no module that could be the top", self._sources.files[0])
        if tops[1:]:
            names = listed((f"`{top.name}`" for top in tops), "or")
            raise UsageError(f"the top module could be {names}; choose one with --top")
        known = [each.name for each in tops[0].body.parameters if not each.isLocalParam]
        for name, _, _ in (each.partition("=") for each in self._sources.parameters):
            if name not in known:
                others = f", only {listed(known)}" if known else ""
                raise UsageError(f"`{tops[0].name}` has no parameter {name}{others}")
        return tops[0]

    def _errors(self, diagnostics: Any, usual_hint: str | None) -> Iterator[SourceError]:
        for each in diagnostics:
            if each.isError():
                is_include = each.code == pyslang.Diags.CouldNotOpenIncludeFile
                hint = "name its folder with `-I`" if is_include else usual_hint
                message = spelt(each, pyslang.DiagnosticEngine(self._manager).formatMessage)
                yield self._error_at(each.location, message, hint, Code.SYNTAX)


def members(scope: Symbol, indices: tuple[int, ...] = (), turn: str = "") -> Iterator[Member]:
    """Of one module, with its generate blocks and arrays of instances opened."""
    for symbol in scope:
        if isinstance(symbol, ast.GenerateBlockArraySymbol):
            for entry in symbol.entries:
                index = int(entry.arrayIndex)
                yield from members(entry, (*indices, index), entry.hierarchicalPath)
        elif isinstance(symbol, ast.GenerateBlockSymbol):
            if not symbol.isUninstantiated:
                yield from members(symbol, indices, turn)
        elif isinstance(symbol, ast.InstanceArraySymbol):
            for index, element in enumerate(symbol.elements):
                yield from members([element], (*indices, index))
        else:
            yield Member(symbol, indices, turn)


def spelt(value: Any, spell: Callable[[Any], str] = str) -> str:
    """A design's strings are bytes, which slang's bindings take to be UTF-8."""
    try:
        return spell(value)
    except UnicodeDecodeError as error:
        return error.object.decode(errors="backslashreplace")


def is_module(symbol: Symbol) -> bool:
    return isinstance(symbol, ast.InstanceSymbol) and symbol.isModule


def constant(expression: Any, context: Any) -> Any:
    """Its value, or None if that is not fixed."""
    value = expression.eval(context)
    return None if value.value is None else value
