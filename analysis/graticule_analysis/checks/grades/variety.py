"""Exact rational values that satisfy given equations: typical ones, or small and readable ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, islice, product
from math import isqrt, prod
from operator import or_
from random import Random

from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.equations import pinned, restricted
from graticule_analysis.checks.grades.ideal import bits, simplest
from graticule_analysis.checks.grades.term import Blades, Equations
from graticule_language.algebra.clifford import (
    SCALAR,
    Algebra,
    Blade,
    Product,
    grade,
    in_storage_order,
    reverse_sign,
)
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational
from graticule_language.algebra.versors import versor_equations_at
from graticule_language.query import Database, query

Exact = dict[Blade, Rational]
Draw = Callable[[], Rational]

_DENOMINATOR = 1_000_000_007
_SMALL = (1, 1, 1, 2, 2, -1, 3, -2)
_BASE_POINTS_TRIED = 400
_VERSOR_VECTORS = 8  # a typical versor on more has too many blades to multiply out


@query
def typical_point(
    db: Database, algebra: Algebra, blades: Blades, equations: Equations, is_versor: bool, seed: int
) -> Exact | None:
    """A solution at which, very likely, nothing vanishes by accident."""
    random = Random(seed)

    def draw() -> Rational:
        return Fraction(random.randrange(_DENOMINATOR // 8, _DENOMINATOR // 2), _DENOMINATOR)

    point = _solve(blades, equations, draw)
    if point is not None and (not is_versor or is_exact_versor(point)):
        return point
    return _moved_by_versor(algebra, blades, equations, is_versor, draw)


def is_exact_versor(point: Exact) -> bool:
    return not any(value_at(each, point) for each in versor_equations_at(point))


def simplest_point(blades: Blades, equations: Equations) -> Exact | None:
    return next(_base_points(in_storage_order(blades), equations), None)


def small_point(blades: Blades, equations: Equations, size: int, random: Random) -> Exact | None:
    """A solution in small numbers, on about `size` blades."""
    ordered = sorted(blades)
    support = random.sample(ordered, min(size, len(ordered)))
    if len(support) == 2 and random.random() < 0.3:
        # A blade with its complement makes the simplest units that are not versors.
        support[1] = support[0] ^ reduce(or_, ordered)
    kept = blades.intersection([*support, *pinned(equations)])
    return _small_on(kept, restricted(equations, kept), random)


def small_non_versor(blades: Blades, equations: Equations, random: Random) -> Exact | None:
    """A solution on two blades that differ in six vectors, as the simplest such units do."""
    first = min(blades)
    second = next((each for each in sorted(blades) if grade(each ^ first) == 6), None)
    if second is None:
        return None
    kept = blades.intersection([first, second, *pinned(equations)])
    points = (_small_on(kept, restricted(equations, kept), random) for _ in _SMALL)
    return next((each for each in points if each and first in each and second in each), None)


def _small_on(blades: Blades, equations: Equations, random: Random) -> Exact | None:
    return _solve(blades, equations, lambda: random.choice(_SMALL))


def value_at(polynomial: Polynomial, point: Mapping[Blade, Rational]) -> Rational:
    return sum(factor * prod(values) for factor, values in polynomial.terms_at(point))


def exact_root(value: Rational) -> Rational | None:
    if value < 0:
        return None
    root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
    return simplest(root) if root * root == value else None


def _solve(blades: Blades, equations: Equations, draw: Draw) -> Exact | None:
    """Takes one equation at a time, the simplest first, and never goes back."""
    point: Exact = {}
    eliminated: list[tuple[Blade, Polynomial]] = []
    pending = list(equations)
    while pending := [equation for equation in pending if equation]:
        equation = min(pending, key=lambda each: (each.degree > 1, len(each.variables)))
        if equation.degree == 1 and all(each.degree <= 2 for each in pending):
            blade, rest = _isolated(equation)
            eliminated.append((blade, rest))
            pending = [_replaced(each, blade, rest) for each in pending]
            continue
        found = _solve_one(equation, draw)
        if found is None or any(bits(value) > budgets.NUMBER_BITS for value in found.values()):
            return None
        point |= found
        pending = [_assigned(each, found) for each in pending]
    unconstrained = blades - point.keys() - {blade for blade, _ in eliminated}
    point |= {blade: draw() for blade in sorted(unconstrained)}
    for blade, rest in reversed(eliminated):
        point[blade] = value_at(rest, point)
    return {blade: value for blade, value in point.items() if value}


def _isolated(linear: Polynomial) -> tuple[Blade, Polynomial]:
    blade = max(linear.variables)
    return blade, Polynomial.variable(blade) - linear.scaled(1 / Fraction(linear.terms[blade,]))


def _replaced(polynomial: Polynomial, blade: Blade, value: Polynomial) -> Polynomial:
    if blade not in polynomial.variables:
        return polynomial
    return polynomial.substitute(lambda each: value if each == blade else Polynomial.variable(each))


def _assigned(polynomial: Polynomial, point: Exact) -> Polynomial:
    terms: dict[Monomial, Rational] = {}
    for monomial, factor in polynomial.terms.items():
        rest = tuple(blade for blade in monomial if blade not in point)
        value = factor * prod(point[blade] for blade in monomial if blade in point)
        terms[rest] = terms.get(rest, 0) + value
    return Polynomial(terms)


def _solve_one(equation: Polynomial, draw: Draw) -> Exact | None:
    """Values for all the variables of one equation."""
    variables = sorted(equation.variables)
    for blade in reversed(variables):
        if all(monomial.count(blade) <= 1 for monomial in equation.terms):
            point = {other: draw() for other in variables if other != blade}
            line = _assigned(equation, point).terms
            if (blade,) in line:
                return point | {blade: Fraction(-line.get((), 0), line[blade,])}
    base = next(_base_points(variables, (equation,)), None)
    if base is None:
        return None
    base = dict.fromkeys(variables, 0) | base
    if equation.degree > 2 or (len(base) == 1 and draw() > 0):
        return base
    return _along_chord(equation, base, draw)


def _along_chord(quadric: Polynomial, base: Exact, draw: Draw) -> Exact:
    """A line through one rational point of a quadric meets it again in another."""
    direction = {blade: draw() for blade in base}

    def along(step: Rational) -> Exact:
        return {blade: value + step * direction[blade] for blade, value in base.items()}

    ahead, behind = value_at(quadric, along(1)), value_at(quadric, along(-1))
    return along(Fraction(behind - ahead, ahead + behind)) if ahead + behind else base


def _base_points(blades: Sequence[Blade], equations: Equations) -> Iterator[Exact]:
    """Solutions with few non-zero coefficients, the zero solution last."""
    sizes: dict[Rational, None] = {1: None, -1: None}
    for equation in equations:
        for monomial, factor in equation.terms.items():
            if monomial and (root := exact_root(Fraction(-equation.terms.get((), 0), factor))):
                sizes[root] = None
    candidates = (
        dict(zip(support, values, strict=True))
        for count in (1, 2, 3)
        for support in combinations(blades, count)
        for values in product(sizes, repeat=count)
    )
    for point in (*islice(candidates, _BASE_POINTS_TRIED), {}):
        if not any(value_at(equation, point) for equation in equations):
            yield point


def _moved_by_versor(
    algebra: Algebra, blades: Blades, equations: Equations, is_versor: bool, draw: Draw
) -> Exact | None:
    """Facts are mostly geometric, so a rotation takes one solution to another."""
    base = simplest_point(blades, equations)
    span = reduce(or_, blades, SCALAR)
    squares = {1 << at: square for at, square in enumerate(algebra.squares) if span >> at & 1}
    if base is None or len(squares) > _VERSOR_VECTORS:
        return None
    if is_versor and not is_exact_versor(base):
        return None
    rotor = _rotor(algebra, squares, draw)
    turned = _times(algebra, rotor, base)
    for point in _turned_points(algebra, rotor, turned):
        if not equations:
            size = draw()
            point = {blade: value * size for blade, value in point.items()}
        if blades.issuperset(point) and not any(value_at(each, point) for each in equations):
            return point
    return None


def _turned_points(algebra: Algebra, rotor: Exact, turned: Exact) -> Iterator[Exact]:
    yield turned
    reverse = {blade: reverse_sign(blade) * value for blade, value in rotor.items()}
    yield _times(algebra, turned, reverse)


def _rotor(algebra: Algebra, squares: Mapping[Blade, int], draw: Draw) -> Exact:
    """The product of an even number of unit vectors, all with the same square."""
    rotor: Exact = {SCALAR: 1}
    axis = next((vector for vector, square in squares.items() if square), None)
    if axis is None:
        return rotor
    sphere = Polynomial.sum(
        Polynomial({(min(left, right), max(left, right)): sign})
        for left, right, _, sign in algebra.table(Product.INNER, squares, squares)
    )
    sphere -= Polynomial.constant(squares[axis])
    base: Exact = {vector: int(vector == axis) for vector in squares}
    for _ in range(len(squares) // 2 * 2):
        rotor = _times(algebra, rotor, _along_chord(sphere, base, draw))
    return rotor


def _times(algebra: Algebra, first: Exact, second: Exact) -> Exact:
    result: Exact = {}
    for left, right, blade, sign in algebra.table(Product.GEOMETRIC, first, second):
        result[blade] = result.get(blade, 0) + sign * first[left] * second[right]
    return {blade: value for blade, value in result.items() if value}
