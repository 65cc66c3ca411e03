"""What the compiler hands the Python API: plain data, which can be cached."""

from dataclasses import dataclass

from graticule_analysis.ir.model import Function
from graticule_backends.backend import System
from graticule_ide.located import FileDiagnostic


@dataclass(frozen=True, slots=True)
class Checked:
    """A module that has no errors."""

    texts: tuple[tuple[str, str], ...]  # its path and text, and then those of all that it uses
    names: tuple[str, ...]  # its own functions and systems
    warnings: tuple[FileDiagnostic, ...]


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    is_system: bool
    signature: str
    documentation: str
    code: Function | System | FileDiagnostic  # or why it has none
