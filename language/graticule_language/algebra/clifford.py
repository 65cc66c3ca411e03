"""Clifford algebras of any signature: their blades and the rules of their products."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from graticule_language.places import Declaration
from graticule_language.units.unit import ONE, Unit

Blade = int
"""A set of basis vectors as a bit mask; the blade is their product in ascending order."""

SCALAR: Blade = 0
_DIGITS = "0123456789abcdef"


class Product(Enum):
    GEOMETRIC = "geometric product"
    OUTER = "outer product"
    REGRESSIVE = "regressive product"
    INNER = "inner product"
    LEFT_CONTRACTION = "left contraction"
    RIGHT_CONTRACTION = "right contraction"
    COMMUTATOR = "commutator"


def grade(blade: Blade) -> int:
    return blade.bit_count()


def reverse_sign(blade: Blade) -> int:
    return -1 if grade(blade) & 2 else 1


def in_storage_order(blades: Iterable[Blade]) -> tuple[Blade, ...]:
    """By grade, then by ascending indices."""
    return tuple(sorted(blades, key=lambda blade: (grade(blade), list(_vectors(blade)))))


@dataclass(frozen=True)
class Algebra:
    declaration: Declaration
    squares: tuple[int, ...]  # of the basis vectors, in index order
    vector_units: tuple[Unit, ...]

    @staticmethod
    def clifford(declaration: Declaration, positive: int, negative: int, null: int) -> Algebra:
        invertible = (1,) * positive + (-1,) * negative
        squares = (0, *invertible) if null == 1 else invertible + (0,) * null
        return Algebra(declaration, squares, (ONE,) * len(squares))

    def __hash__(self) -> int:
        return hash(self.squares)

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def size(self) -> int:
        return len(self.squares)

    @property
    def pseudoscalar(self) -> Blade:
        return (1 << self.size) - 1

    @cached_property
    def blades(self) -> tuple[Blade, ...]:
        return in_storage_order(range(1 << self.size))

    def of_grades(self, grades: Iterable[int]) -> tuple[Blade, ...]:
        wanted = set(grades)
        return tuple(blade for blade in self.blades if grade(blade) in wanted)

    def blade_name(self, blade: Blade) -> str:
        return "e" + "".join(self._digits[vector] for vector in _vectors(blade))

    def parse_blade(self, name: str) -> tuple[Blade, int] | None:
        """The blade that a name such as `e021` means, and the sign of that order of vectors."""
        if not name.startswith("e"):
            return None
        blade, sign = SCALAR, 1
        for digit in name[1:]:
            vector = self._digits.find(digit)
            if vector < 0 or blade >> vector & 1:
                return None
            sign *= _reordering_sign(blade, 1 << vector)
            blade |= 1 << vector
        return blade, sign

    def blade_unit(self, blade: Blade) -> Unit:
        unit = ONE
        for vector in _vectors(blade):
            unit *= self.vector_units[vector]
        return unit

    def dual(self, blade: Blade) -> tuple[Blade, int]:
        """The signed complement for which `blade ^ dual(blade)` is the pseudoscalar."""
        complement = blade ^ self.pseudoscalar
        return complement, _reordering_sign(blade, complement)

    def undual(self, blade: Blade) -> tuple[Blade, int]:
        complement = blade ^ self.pseudoscalar
        return complement, _reordering_sign(complement, blade)

    def table(
        self, product: Product, lefts: Iterable[Blade], rights: Iterable[Blade]
    ) -> Iterator[tuple[Blade, Blade, Blade, int]]:
        """The non-zero entries (left, right, result, sign) of a product's Cayley table."""
        columns = tuple(rights)
        for left in lefts:
            for right in columns:
                result, sign = self._entry(product, left, right)
                if sign:
                    yield left, right, result, sign

    def _entry(self, product: Product, left: Blade, right: Blade) -> tuple[Blade, int]:
        if product is Product.REGRESSIVE:
            if left | right != self.pseudoscalar:
                return SCALAR, 0
            (first, first_sign), (second, second_sign) = self.dual(left), self.dual(right)
            result, sign = self.undual(first | second)
            return result, sign * first_sign * second_sign * _reordering_sign(first, second)
        shared = left & right
        if shared & self._null_vectors or not _keeps(product, left, right):
            return SCALAR, 0
        metric = -1 if grade(shared & self._negative_vectors) & 1 else 1
        return left ^ right, metric * _reordering_sign(left, right)

    @cached_property
    def _digits(self) -> str:
        first = 0 if self.squares.count(0) == 1 else 1
        return _DIGITS[first : first + self.size]

    @cached_property
    def _null_vectors(self) -> Blade:
        return sum(1 << vector for vector, square in enumerate(self.squares) if square == 0)

    @cached_property
    def _negative_vectors(self) -> Blade:
        return sum(1 << vector for vector, square in enumerate(self.squares) if square < 0)


REALS = Algebra(Declaration("", "real"), (), ())
"""The algebra of plain numbers, whose one blade belongs to every algebra."""


def _keeps(product: Product, left: Blade, right: Blade) -> bool:
    """Whether this pair's geometric product is part of the given product."""
    shared = left & right
    match product:
        case Product.GEOMETRIC:
            return True
        case Product.OUTER:
            return not shared
        case Product.INNER:
            return shared in (left, right)
        case Product.LEFT_CONTRACTION:
            return shared == left
        case Product.RIGHT_CONTRACTION:
            return shared == right
        case _:
            return bool((grade(left) * grade(right) - grade(shared)) & 1)


def _reordering_sign(left: Blade, right: Blade) -> int:
    swaps = 0
    while left := left >> 1:
        swaps += (left & right).bit_count()
    return -1 if swaps & 1 else 1


def _vectors(blade: Blade) -> Iterator[int]:
    return (vector for vector in range(blade.bit_length()) if blade >> vector & 1)
