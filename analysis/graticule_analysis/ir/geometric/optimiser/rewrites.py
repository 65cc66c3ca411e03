"""Other ways to write a formula. Each is an identity of every Clifford algebra."""

from collections.abc import Iterator

from graticule_analysis.ir.geometric.optimiser.problem import (
    Formula,
    Goal,
    Operand,
    Sum,
    Times,
    from_left,
    from_right,
    inputs_of,
)
from graticule_analysis.ir.geometric.optimiser.stages import Expander
from graticule_analysis.ir.geometric.optimiser.terms import ratio
from graticule_language.algebra.clifford import Product, grade

_EXTERIOR = (Product.OUTER, Product.REGRESSIVE)
_ASSOCIATIVE = (Product.GEOMETRIC, *_EXTERIOR)


def neighbours(formula: Formula) -> Iterator[Formula]:
    """The formula with one rewrite made, anywhere in it."""
    match formula:
        case Times(product, left, right):
            yield from _of_three_factors(formula)
            yield from (Times(product, other, right) for other in neighbours(left))
            yield from (Times(product, left, other) for other in neighbours(right))
        case Sum(addends):
            for position, (weight, addend) in enumerate(addends):
                for other in neighbours(addend):
                    yield Sum((*addends[:position], (weight, other), *addends[position + 1 :]))


def _of_three_factors(formula: Times) -> Iterator[Formula]:
    product, left, right = formula.product, formula.left, formula.right
    if product not in _ASSOCIATIVE:
        return
    if isinstance(left, Times) and left.product is product:
        yield from_right(product, (left.left, left.right, right))
        if product is Product.GEOMETRIC:
            yield from _outer_factors_together(left.left, left.right, right)
    if isinstance(right, Times) and right.product is product:
        yield from_left(product, (left, right.left, right.right))
        if product is Product.GEOMETRIC:
            yield from _outer_factors_together(left, right.left, right.right)


def _outer_factors_together(a: Formula, x: Formula, b: Formula) -> Iterator[Formula]:
    """a x b = (a x ∓ x a) b ± x (a b) = (a x) b ∓ b (a x) ± (b a) x.

    About half of the terms of a commutator or anticommutator cancel, and facts often make a b a
    constant. That needs a and b to be made of the same numbers.
    """
    if not inputs_of(a) or inputs_of(a) != inputs_of(b):
        return

    def of(left: Formula, right: Formula) -> Formula:
        return Times(Product.GEOMETRIC, left, right)

    for sign in (1, -1):
        bracket = Sum(((1, of(a, x)), (-sign, of(x, a))))
        yield Sum(((1, of(bracket, b)), (sign, of(x, of(a, b)))))
        yield Sum(((1, of(of(a, x), b)), (-sign, of(b, of(a, x))), (sign, of(of(b, a), x))))


def with_differences(formula: Formula, expander: Expander) -> Formula:
    """p ^ q ^ r = p ^ ((q - p) ^ (r - p)) if p ^ p = 0, wherever that clears a constant weight.

    Subtracting first also keeps the digits that large, nearly equal factors would lose.
    """
    match formula:
        case Operand():
            return formula
        case Sum(addends):
            return Sum(tuple((k, with_differences(addend, expander)) for k, addend in addends))
        case Times(product, left, right) if product not in _EXTERIOR:
            left, right = with_differences(left, expander), with_differences(right, expander)
            return Times(product, left, right)
        case Times(product):
            factors = [with_differences(part, expander) for part in _factors(formula, product)]
            for position, pivot in enumerate(factors):
                relative = [_relative(factor, pivot) for factor in factors]
                relative[position] = pivot
                if relative != factors and _annihilates_itself(pivot, product, expander):
                    return from_right(product, relative)
            return from_left(product, factors)


def _factors(formula: Formula, product: Product) -> list[Formula]:
    if isinstance(formula, Times) and formula.product is product:
        return [*_factors(formula.left, product), *_factors(formula.right, product)]
    return [formula]


def _relative(factor: Formula, pivot: Formula) -> Formula:
    if not isinstance(factor, Operand) or not isinstance(pivot, Operand):
        return factor
    weights = {blade: value.terms[()] for blade, value in pivot.coefficients if () in value.terms}
    multiples = [
        ratio(value.terms[()], weights[blade])
        for blade, value in factor.coefficients
        if () in value.terms and blade in weights
    ]
    if not multiples:
        return factor
    plainest = min(multiples, key=lambda multiple: abs(multiple) != 1)
    return Sum(((1, factor), (-plainest, pivot)))


def _annihilates_itself(pivot: Formula, product: Product, expander: Expander) -> bool:
    """Even across other factors, which it can be moved past if its grades have one parity."""
    parities = {grade(blade) % 2 for blade in expander.value(Goal(pivot, None))}
    return len(parities) == 1 and not expander.value(Goal(Times(product, pivot, pivot), None))
