"""Gives each station a node, and each link a path of nodes that nothing else uses.

The placer of mesh chips lets routes share tiles and cross, which they cannot do here. So this one
places and routes together. It knows nothing of the language but clauses and spacings.
"""

from graticule_backends.ga144.layout.problem import Arrangement, Board, Problem
from graticule_backends.ga144.layout.search import arranged

__all__ = ["Arrangement", "Board", "Problem", "arranged"]
