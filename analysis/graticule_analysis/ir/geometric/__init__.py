"""The expansion of multivector operations into scalar arithmetic."""

from graticule_analysis.ir.geometric.binding import Multivector
from graticule_analysis.ir.geometric.dense import dense_cost
from graticule_analysis.ir.geometric.expansion import expand

__all__ = ["Multivector", "dense_cost", "expand"]
