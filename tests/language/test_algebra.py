"""Tables and blade sets, against brute force."""

import random

import pytest

from graticule_language.algebra.clifford import Algebra, Product
from graticule_language.algebra.counting import table_size
from graticule_language.places import Declaration

ALGEBRAS = [
    pytest.param(Algebra.clifford(Declaration("a.grat", "A"), *signature), id=str(signature))
    for signature in [(1, 1, 0, True), (4, 1, 0, True), (2, 2, 1, True), (1, 1, 3, True), (2, 1, 2)]
]


@pytest.mark.parametrize("product", Product)
@pytest.mark.parametrize("algebra", ALGEBRAS)
def test_a_table_is_as_large_as_counted(algebra, product):
    results = [entry[2] for entry in algebra.table(product, algebra.blades, algebra.blades)]
    assert table_size(algebra, product) == (len(results), len(set(results)))


@pytest.mark.parametrize("algebra", ALGEBRAS)
def test_a_closure_is_the_least_set_that_products_stay_in(algebra):
    chance = random.Random(1)
    for _ in range(150):
        generators = chance.sample(algebra.blades, chance.randint(1, 4))
        reached, previous = {0, *generators}, None
        while reached != previous:
            previous = reached
            reached = {entry[2] for entry in algebra.table(Product.GEOMETRIC, previous, previous)}
        assert algebra.closure(generators) == reached
