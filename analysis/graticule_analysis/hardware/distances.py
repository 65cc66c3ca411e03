"""A fabric's diameter, from a few searches rather than one for each node."""

import numpy
from scipy import sparse
from scipy.sparse import csgraph

_MOST_VISITS = 20_000_000  # of nodes and arcs, over all the searches


def diameter(arcs: sparse.csr_array, is_symmetric: bool) -> tuple[int, int]:
    """Its least and greatest possible values, for a graph in which each node reaches all.

    A search from one node bounds how far every other is from its farthest. The next is from the
    node that may be farthest, or by turns from the one that may be most central.
    """
    count, backward = arcs.shape[0], arcs.T.tocsr()
    lows, highs = numpy.zeros(count), numpy.full(count, numpy.inf)
    for turn in range(max(4, _MOST_VISITS // (count + arcs.nnz))):
        if lows.max() >= highs.max():
            break
        unsettled = numpy.where(lows < highs, lows, numpy.inf)
        source = unsettled.argmin() if turn % 2 else highs.argmax()
        away = csgraph.dijkstra(arcs, indices=source, unweighted=True)
        back = away if is_symmetric else csgraph.dijkstra(backward, indices=source, unweighted=True)
        lows = numpy.maximum(lows, numpy.maximum(back, away.max() - away))
        highs = numpy.minimum(highs, back + away.max())
    return int(lows.max()), int(highs.max())
