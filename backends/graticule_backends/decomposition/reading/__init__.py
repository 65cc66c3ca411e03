"""Reads a kernel's source into steps."""

from graticule_backends.decomposition.reading import statements
from graticule_backends.decomposition.reading.reader import Approach, PortUse, Reader

__all__ = ["Approach", "PortUse", "Reader", "statements"]
