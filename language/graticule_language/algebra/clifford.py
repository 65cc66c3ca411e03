"""Clifford algebras of any signature: their blades and the rules of their products."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from graticule_language.places import Declaration
from graticule_language.units.unit import ONE, Unit

Blade = int
"""A set of basis vectors as a bit mask; the blade is their outer product in ascending order."""

SCALAR: Blade = 0
NULL_PAIR = ("eo", "ei")
_DIGITS = "0123456789abcdef"

Entry = tuple[Blade, Blade, Blade, int]
"""Of a Cayley table: left, right, result, sign."""

# The products of 1, eo, ei and eoi, by row and column, as sums of (blade, sign).
_PAIR_PRODUCTS = (
    (((0, 1),), ((1, 1),), ((2, 1),), ((3, 1),)),
    (((1, 1),), (), ((0, -1), (3, 1)), ((1, 1),)),
    (((2, 1),), ((0, -1), (3, -1)), (), ((2, -1),)),
    (((3, 1),), ((1, -1),), ((2, 1),), ((0, 1),)),
)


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


def keeps(product: Product, left: int, right: int, result: int) -> bool:
    """Whether this grade of the geometric product of those two belongs to the given product."""
    match product:
        case Product.OUTER:
            return result == left + right
        case Product.INNER:
            return result == abs(left - right)
        case Product.LEFT_CONTRACTION:
            return result == right - left
        case Product.RIGHT_CONTRACTION:
            return result == left - right
        case Product.COMMUTATOR:
            # Swapping the factors is reversing each of them and their product.
            return bool((left ^ right ^ result) & 2)
    return True


def in_storage_order(blades: Iterable[Blade]) -> tuple[Blade, ...]:
    """By grade, then by ascending indices."""
    return tuple(sorted(blades, key=lambda blade: (grade(blade), list(_vectors(blade)))))


@dataclass(frozen=True)
class Algebra:
    declaration: Declaration
    squares: tuple[int, ...]  # of the basis vectors, in index order
    vector_units: tuple[Unit, ...]
    # The last two vectors, if they are eo and ei, with eo | ei == -1. All others are orthogonal.
    null_pair: Blade = SCALAR

    @staticmethod
    def clifford(
        declaration: Declaration, positive: int, negative: int, null: int, paired: bool = False
    ) -> Algebra:
        """If `paired`, a null pair replaces the last positive and the last negative vector."""
        invertible = (1,) * (positive - paired) + (-1,) * (negative - paired)
        squares = (0, *invertible) if null == 1 else invertible + (0,) * null
        null_pair = 0b11 << len(squares) if paired else SCALAR
        squares += (0,) * grade(null_pair)
        return Algebra(declaration, squares, (ONE,) * len(squares), null_pair)

    def __hash__(self) -> int:
        return hash(self.squares)

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def size(self) -> int:
        return len(self.squares)

    @property
    def signature(self) -> tuple[int, int, int]:
        """As declared: a null pair counts as one positive and one negative vector."""
        pairs = grade(self.null_pair) // 2
        return self.squares.count(1) + pairs, self.squares.count(-1) + pairs, grade(self.degenerate)

    @cached_property
    def degenerate(self) -> Blade:
        """The vectors that are orthogonal to everything, themselves included."""
        null = sum(1 << vector for vector, square in enumerate(self.squares) if square == 0)
        return null & ~self.null_pair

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

    def partner(self, blade: Blade) -> Blade:
        """The only blade whose product with this one can have a scalar part."""
        return blade ^ self.null_pair if grade(blade & self.null_pair) == 1 else blade

    def table(
        self, product: Product, lefts: Iterable[Blade], rights: Iterable[Blade]
    ) -> Iterator[Entry]:
        """The non-zero entries of a product's Cayley table.

        A pair of blades has two if one holds eo and the other ei.
        """
        columns = tuple(rights)
        if product is Product.REGRESSIVE:
            return self._regressive_table(lefts, columns)
        entries = self._geometric_table(lefts, columns)
        if product is Product.GEOMETRIC:
            return entries
        return (each for each in entries if keeps(product, *map(grade, each[:3])))

    def closure(self, generators: Iterable[Blade]) -> frozenset[Blade]:
        """The blades of all products of the generators, the empty one included."""
        reached = {SCALAR}
        needed: list[Blade] = []
        for generator in sorted(generators):
            if generator in reached:
                continue
            needed.append(generator)
            products = self.table(Product.GEOMETRIC, reached, (generator,))
            while latest := {blade for _, _, blade, _ in products} - reached:
                reached |= latest
                products = self.table(Product.GEOMETRIC, latest, needed)
        return frozenset(reached)

    def _geometric_table(self, lefts: Iterable[Blade], rights: Sequence[Blade]) -> Iterator[Entry]:
        """Each blade is one of the orthogonal vectors times one of the null pair."""
        shift = self.size - grade(self.null_pair)
        degenerate, negative, orthogonal = self.degenerate, self._negative_vectors, ~self.null_pair
        for left in lefts:
            row = _PAIR_PRODUCTS[left >> shift]
            flips = (_passed_oddly(left) ^ left & negative) & orthogonal
            for right in rights:
                if left & right & degenerate:
                    continue
                sign = -1 if (flips & right).bit_count() & 1 else 1
                for of_pair, pair_sign in row[right >> shift]:
                    result = (left ^ right) & orthogonal | of_pair << shift
                    yield left, right, result, sign * pair_sign

    def _regressive_table(self, lefts: Iterable[Blade], rights: Sequence[Blade]) -> Iterator[Entry]:
        columns = [(right, *self.dual(right)) for right in rights]
        for left in lefts:
            first, first_sign = self.dual(left)
            for right, second, second_sign in columns:
                if not first & second:
                    result, sign = self.undual(first | second)
                    sign *= first_sign * second_sign * _reordering_sign(first, second)
                    yield left, right, result, sign

    @cached_property
    def _digits(self) -> str:
        first = 0 if grade(self.degenerate) == 1 else 1
        letters = "".join(name[1:] for name in NULL_PAIR) if self.null_pair else ""
        return _DIGITS[first : first + self.size - len(letters)] + letters

    @cached_property
    def _negative_vectors(self) -> Blade:
        return sum(1 << vector for vector, square in enumerate(self.squares) if square < 0)


REALS = Algebra(Declaration("", "real"), (), ())
"""The algebra of plain numbers, whose one blade belongs to every algebra."""


def _passed_oddly(left: Blade) -> Blade:
    """The vectors that pass an odd number of this blade's, on their way in from the right."""
    passed = SCALAR
    while left := left >> 1:
        passed ^= left
    return passed


def _reordering_sign(left: Blade, right: Blade) -> int:
    return -1 if grade(_passed_oddly(left) & right) & 1 else 1


def _vectors(blade: Blade) -> Iterator[int]:
    return (vector for vector in range(blade.bit_length()) if blade >> vector & 1)
