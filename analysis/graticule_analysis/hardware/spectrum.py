"""A fabric's Fiedler value, and the cut that its vector points to. Every link conducts 1."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

Ints = NDArray[numpy.intp]
Reals = NDArray[numpy.float64]

_LARGEST_DENSE = 300
_FILL = 25  # the most that the factors may outgrow the Laplacian
_BLOCK = 2
_ROUNDS = 60
_RESIDUAL = 1e-5  # of the value; the value's own error goes as its square
_DIGITS = 7  # of a vector's entries, so that rounding does not order equal ones


class Fiedler(NamedTuple):
    value: float
    vector: Reals
    has_converged: bool  # else the true value is lower


def fiedler(count: int, starts: Ints, ends: Ints) -> Fiedler:
    """Of a connected graph of at least two nodes."""
    arcs = sparse.coo_array((numpy.ones(len(starts)), (starts, ends)), shape=(count, count))
    laplacian = sparse.csc_array(csgraph.laplacian((arcs + arcs.T).tocsr()))
    if count <= _LARGEST_DENSE:
        vector = numpy.linalg.eigh(laplacian.toarray())[1][:, 1]
    else:
        vector = _lowest_vector(laplacian)
    vector = vector - vector.mean()
    vector /= numpy.linalg.norm(vector)
    # A sum of squares keeps its digits even where the value is tiny.
    value = float(numpy.square(vector[starts] - vector[ends]).sum())
    residual = float(numpy.linalg.norm(laplacian @ vector - value * vector))
    return Fiedler(value, vector, residual <= max(10 * _RESIDUAL * value, 1e-13))


def narrowest_side(keys: list[Reals], starts: Ints, ends: Ints) -> NDArray[numpy.bool_]:
    """The smaller side of the cut with the fewest links for each of that side's nodes.

    It tries every cut that splits the nodes by one of the keys, and prefers the earlier key.
    """
    count = len(keys[0])
    sizes = numpy.minimum(numpy.arange(1, count), numpy.arange(count - 1, 0, -1))
    best, side = numpy.inf, numpy.zeros(count, bool)
    for key in keys:
        rounded = numpy.round(key / (numpy.abs(key).max() or 1), _DIGITS)
        ranks = numpy.argsort(numpy.argsort(rounded, kind="stable"))
        first, last = numpy.sort([ranks[starts], ranks[ends]], axis=0)
        changes = numpy.bincount(first, minlength=count) - numpy.bincount(last, minlength=count)
        ratios = numpy.cumsum(changes)[:-1] / sizes
        if ratios.min() < best:
            best, side = ratios.min(), ranks <= ratios.argmin()
    return side if 2 * side.sum() <= count else ~side


def _lowest_vector(laplacian: sparse.csc_array) -> Reals:
    """Lanczos on the inverse; or, if its factors would fill the memory, LOBPCG with a part."""
    count = laplacian.shape[0]
    hub = int(laplacian.diagonal().argmax())
    grounded = laplacian + sparse.csc_array(([1.0], ([hub], [hub])), shape=laplacian.shape)
    factors = linalg.spilu(
        grounded,
        drop_tol=0,
        fill_factor=_FILL,
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )

    def solved(block: Reals) -> Reals:
        found: Reals = factors.solve(block - block.mean(axis=0))
        found -= found.mean(axis=0)
        return found

    noise = numpy.random.default_rng(0).standard_normal((count, _BLOCK))
    noise -= noise.mean(axis=0)
    block = solved(noise)
    if numpy.abs(laplacian @ block - noise).max() < _RESIDUAL:
        inverse = linalg.LinearOperator(laplacian.shape, solved, dtype=float)
        with suppress(linalg.ArpackError):
            _, top = linalg.eigsh(inverse, 1, v0=block[:, 0], tol=_RESIDUAL**2, maxiter=_ROUNDS)
            return solved(top[:, 0])
    block /= numpy.linalg.norm(block, axis=0)
    estimate = float((block * (laplacian @ block)).sum(axis=0).min())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the caller measures the residual
        values, vectors = linalg.lobpcg(
            laplacian,
            block,
            M=solved,
            Y=numpy.ones((count, 1)),
            tol=_RESIDUAL * estimate / 10,
            maxiter=_ROUNDS,
            largest=False,
        )
    lowest: Reals = vectors[:, values.argmin()]
    return lowest
