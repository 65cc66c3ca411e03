"""Lays out each of the topologies. A generator's parameters are those of its `Form`."""

from collections.abc import Callable, Mapping

from graticule_language.chips.layout import Layout
from graticule_language.chips.shapes.apollonian import apollonian
from graticule_language.chips.shapes.composites import (
    above,
    beside,
    graph,
    islands,
    nest,
    tree,
    without,
)
from graticule_language.chips.shapes.iterated import ifs
from graticule_language.chips.shapes.lattices import (
    array,
    carpet,
    dragon,
    gasket,
    grid,
    hilbert,
    shared,
    torus,
)

GENERATORS: Mapping[str, Callable[..., Layout]] = {
    generator.__name__: generator
    for generator in (
        *(shared, array, grid, torus, hilbert, carpet, gasket, dragon, apollonian, ifs),
        *(graph, without, beside, above, nest, islands, tree),
    )
}
