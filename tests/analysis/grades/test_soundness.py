"""Random expressions, against matrices that share no code with the checker."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest

from graticule_language.algebra.clifford import Product
from graticule_language.types import REAL
from tests.analysis.grades.bench import CGA, G2, G3, PGA, STA, Bench, clifford, graded, unit


class Matrices:
    """A multivector is its row of coefficients; multiplying by it is a matrix."""

    def __init__(self, squares):
        self.size = 1 << len(squares)
        self.grades = np.array([blade.bit_count() for blade in range(self.size)])
        self.table = np.zeros((self.size,) * 3)
        for left in range(self.size):
            for right in range(self.size):
                word = [i for blade in (left, right) for i in range(len(squares)) if blade >> i & 1]
                swaps = sum(a > b for at, a in enumerate(word) for b in word[at:])
                metric = np.prod([squares[i] for i in set(word) if word.count(i) == 2])
                self.table[left ^ right, left, right] = (-1) ** swaps * metric
        self.one = np.eye(self.size)[0]

    def matrix(self, a):
        return np.einsum("ijk,j->ik", self.table, a)

    def times(self, a, b):
        return self.matrix(a) @ b

    def outer(self, a, b):
        result, left, right = np.meshgrid(*[self.grades] * 3, indexing="ij")
        return np.einsum("ijk,j,k", self.table * (result == left + right), a, b)

    def reverse(self, a):
        return a * (-1.0) ** (self.grades * (self.grades - 1) // 2)

    def inverse(self, a):
        if not np.linalg.cond(self.matrix(a)) < 1e3 or abs(a).max() < 1e-3:
            raise ArithmeticError
        return np.linalg.solve(self.matrix(a), self.one)

    def exp(self, a):
        small = self.matrix(a) / 2**10
        series = np.eye(self.size)
        for order in range(12, 0, -1):
            series = np.eye(self.size) + small @ series / order
        return np.linalg.matrix_power(series, 2**10)[:, 0]

    def sqrt(self, a):
        if (np.linalg.eigvals(self.matrix(a)).real < 0.05).any():
            raise ArithmeticError
        root, inverse = a, self.one
        for _ in range(20):
            root, inverse = (root + self.inverse(inverse)) / 2, (inverse + self.inverse(root)) / 2
        return root

    def log(self, a):
        for _ in range(6):
            a = self.sqrt(a)
        series = 0 * self.one
        for order in range(16, 0, -1):
            series = self.times(a - self.one, self.one / order - series)
        return 2**6 * series

    def normalize(self, a):
        return self.times(self.inverse(self.sqrt(self.times(a, self.reverse(a)))), a)

    def norm(self, a):
        square = abs(self.times(a, self.reverse(a))[0])
        return self.one * (square**0.5 if square > 1e-9 else 0)


def inputs(bench, algebra, model, random):
    """Symbols of several types, each with a value of its type."""

    def drawn(*grades):
        return np.array([random.uniform(-0.6, 0.6) * (k in grades) for k in model.grades])

    even = range(0, algebra.size + 1, 2)
    pairs = [(bench(name, unit(graded(algebra, *even))), model.exp(drawn(2))) for name in "rs"]
    for number, grades in enumerate([(1,), (1,), (2,), (algebra.size - 1,), even]):
        pairs.append((bench(f"x{number}", graded(algebra, *grades)), drawn(*grades)))
    blade = random.randrange(model.size)
    (constant,) = bench.blades(algebra, algebra.blade_name(blade))
    pairs += [(constant, np.eye(model.size)[blade]), (bench.lift(1), model.one)]
    return [*pairs, (bench("t", REAL), drawn(0))]


def step(bench, model, random, first, second):
    (a, x), (b, y) = first, second
    name = random.choice(["inverse", "exp", "sqrt", "log", "normalize", "norm", "reverse"])
    operations = [
        lambda: (a + b, x + y),
        lambda: (a - b, x - y),
        lambda: (a * b, model.times(x, y)),
        lambda: (a * ~a, model.times(x, model.reverse(x))),
        lambda: (a ^ b, model.outer(x, y)),
        lambda: (a >> b, model.times(model.times(x, y), model.reverse(x))),
        lambda: (a.product(Product.COMMUTATOR, b), (model.times(x, y) - model.times(y, x)) / 2),
        lambda: (a * Fraction(1, 2), x / 2),
        lambda: (bench.choice(random.random(), a, b), random.choice([x, y])),
        *[lambda: (lambda value: (a.apply(name), value))(getattr(model, name)(x))] * 5,
    ]
    return random.choice(operations)()


@pytest.mark.parametrize("algebra", [G2, G3, clifford(2, 0, 1), clifford(1, 1, 2), PGA, STA, CGA])
def test_nothing_that_is_proved_is_false(algebra):
    model = Matrices(algebra.squares)
    whole = unit(graded(algebra, *range(algebra.size + 1)))
    dropped = units = 0
    for seed in range(64 // model.size):
        bench, random = Bench(), Random(seed)
        values = inputs(bench, algebra, model, random)
        for _ in range(14):
            try:
                value, row = step(bench, model, random, *random.choices(values, k=2))
            except ArithmeticError:
                continue
            if not abs(row).max() < 30:
                continue
            values.append((value, row))
            absent = sorted(set(range(model.size)) - bench.terms.blades(value.term))
            assert np.allclose(row[absent], 0, atol=1e-6), seed
            dropped += len(absent)
            for fact in bench.terms.with_facts(value.term, value.type).form.facts:
                for equation in fact.polynomials:
                    parts = [c * row[list(each)].prod() for each, c in equation.terms.items()]
                    assert abs(sum(parts)) < 1e-6, (seed, fact.text)
            if value.fits(whole):
                assert np.allclose(model.times(row, model.reverse(row)), model.one, atol=1e-6), seed
                units += 1
    assert dropped and units
