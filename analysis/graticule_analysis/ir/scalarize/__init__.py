"""Lowers the structured IR to scalars and buffers."""

from graticule_analysis.ir.scalarize.lowering import scalarize

__all__ = ["scalarize"]
