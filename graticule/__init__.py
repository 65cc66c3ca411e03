"""Graticule's command line and Python API.

    lib = graticule.load("motors.grat")
    moved = lib.move(motor, points)

Importing this package is quick: the compiler and NumPy wait for the first `load`.
"""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from graticule.errors import CompileError, RunError

if TYPE_CHECKING:
    from graticule.library import Library

__all__ = ["CompileError", "RunError", "load"]


def load(path: str | PathLike[str], threads: int | None = 1) -> Library:
    """Checks a `.grat` file, and gives its functions as attributes that take NumPy arrays.

    Large batches are split between `threads` threads; None means one for each core.
    Raises CompileError if the file has errors, and OSError if it cannot be read.
    """
    from graticule.library import Library

    return Library(path, threads)
