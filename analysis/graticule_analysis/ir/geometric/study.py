"""Elements whose non-scalar part squares to a scalar, or nearly, and so have closed forms."""

from __future__ import annotations

from dataclasses import dataclass

from graticule_analysis.ir.geometric.elements import Element
from graticule_analysis.ir.geometric.reals import Real
from graticule_language.algebra.clifford import SCALAR, Product


@dataclass(frozen=True, slots=True)
class Square:
    """An element's square, `scalar + nilpotent`, where the latter squares to zero."""

    scalar: Real
    nilpotent: Element
    can_be_negative: bool
    can_be_positive: bool

    @staticmethod
    def of(x: Element) -> Square | None:
        context = x.context
        others = context.unknown(context.blades_of(Product.GEOMETRIC, x, x)).rest
        if not annihilate(others, others):
            return None
        # A blade that counts here but squares to zero meets its partner, with either sign.
        square, signs = x.times(x), set(map(context.square_sign, x.weighted().blades))
        return Square(square.scalar, square.rest, bool(signs - {1}), bool(signs - {-1}))

    def root(self) -> Real:
        """Of the scalar part's magnitude."""
        if not self.can_be_positive:
            return (-self.scalar).sqrt()
        return (abs(self.scalar) if self.can_be_negative else self.scalar).sqrt()


def annihilate(left: Element, right: Element) -> bool:
    """Whether the product of each blade of one with each blade of the other is zero."""
    products = left.context.algebra.table(Product.GEOMETRIC, left.blades, right.blades)
    return next(products, None) is None


def is_study(x: Element) -> bool:
    """A Study number is a scalar plus something that squares to a scalar."""
    return x.context.blades_of(Product.GEOMETRIC, x.rest, x.rest) in ((), (SCALAR,))


def is_complex(x: Element) -> bool:
    """Whether it is a scalar plus a multiple of one blade that squares to -1."""
    return [x.context.square_sign(blade) for blade in x.rest.blades] == [-1]
