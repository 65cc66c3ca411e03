"""The size of a whole Cayley table, without listing it."""

from collections.abc import Iterator
from itertools import product as choices
from math import comb

from graticule_language.algebra.clifford import Algebra, Product, grade, keeps


def table_size(algebra: Algebra, product: Product) -> tuple[int, int]:
    """The non-zero entries, and the blades that they fall on."""
    if product is Product.REGRESSIVE:
        product = Product.OUTER
    null = grade(algebra.degenerate)
    invertible = algebra.size - null - grade(algebra.null_pair)
    of_pair = [blade for blade in algebra.blades if blade & algebra.null_pair == blade]
    entries, results = 0, {}
    for first, second, last, _ in algebra.table(Product.GEOMETRIC, of_pair, of_pair):
        for plain, degenerate in choices(range(invertible + 1), range(null + 1)):
            blades, kept = comb(invertible, plain) * comb(null, degenerate), plain + degenerate
            for left, right, ways in _factorings(kept, invertible - plain):
                if keeps(product, left + grade(first), right + grade(second), kept + grade(last)):
                    entries += blades * ways
                    results[plain, degenerate, last] = blades
    return entries, sum(results.values())


def _factorings(kept: int, spare: int) -> Iterator[tuple[int, int, int]]:
    """The grades of two blades that divide `kept` vectors and share some of `spare` others.

    With each comes the number of ways to choose them.
    """
    for left, shared in choices(range(kept + 1), range(spare + 1)):
        yield left + shared, kept - left + shared, comb(kept, left) * comb(spare, shared)
