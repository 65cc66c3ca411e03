"""Recognises versors, and their norms, by how they were made.

These theorems are taken on trust, since their polynomial proofs are too large: geometric and outer
products, reverses and multiples of versors are versors, as is the exponential of a bivector; for a
versor `x * ~x` is real and multiplicative; and a versor's sandwich preserves each grade.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import or_

from graticule_analysis.checks.grades import numeric
from graticule_analysis.checks.grades.equations import (
    MOST_BLADES,
    norm_equations,
    squared_norm,
    stated_norm,
)
from graticule_analysis.checks.grades.points import Point
from graticule_analysis.checks.grades.term import Blades, Equations, Op, Term, operands_first
from graticule_language.algebra.clifford import SCALAR, Product, grade, reverse_sign
from graticule_language.algebra.polynomial import Polynomial, Rational
from graticule_language.algebra.versors import versor_equations
from graticule_language.query import Database, query

TRUSTED_FROM = 6  # basis vectors. With fewer, a real `x * ~x` is enough, and Z3 checks that
_PROVED_BLADES = 16  # a term with no more is left to the prover


class Versors:
    def __init__(
        self,
        db: Database,
        point: Point,
        proves: Callable[[Term, Equations], bool],
        invariants: Mapping[Term, Equations],
        loops: Mapping[Term, Term],
    ) -> None:
        self._db = db
        self._point = point
        self._proves = proves
        self._invariants = invariants
        self._loops = loops
        self._versors: set[Term] = set()
        self._asked: set[Term] = set()
        self._norms: dict[Term, Rational | None] = {}

    def is_versor(self, term: Term) -> bool:
        if term not in self._asked:
            self._asked.add(term)  # first, since through a loop a proof may ask this again
            if not self._follows(term, self._factors):
                # A small product, such as a normalised value, can be one though no factor is.
                self._follows(term, lambda each: () if self._is_base(each) else self._factors(each))
        return term in self._versors

    def norm(self, versor: Term) -> Rational | None:
        """`x * ~x`, if that is a known constant."""
        for each in operands_first(versor, self._norm_factors, self._norms):
            self._norms[each] = None
            self._norms[each] = self._norm(each)
        return self._norms[versor]

    def equations(self, term: Term) -> Equations:
        """What a large versor satisfies for being one: `x * ~x` and `~x * x` are the same real."""
        if not _PROVED_BLADES < len(term.blades) <= MOST_BLADES or not self.is_versor(term):
            return ()
        scalar, forward = squared_norm(self._db, term.algebra, term.blades, False)
        _, backward = squared_norm(self._db, term.algebra, term.blades, True)
        norm = self.norm(term)
        constant = () if norm is None else (scalar - Polynomial.constant(norm),)
        return (*constant, *forward, *backward)

    def _follows(self, term: Term, factors: Callable[[Term], Sequence[Term]]) -> bool:
        parts = operands_first(term, factors, self._versors)
        if all(factors(each) or self._is_base(each) for each in parts):
            self._versors.update(parts)
        return term in self._versors

    def _factors(self, term: Term) -> Sequence[Term]:
        """The terms that make it a versor if they are versors."""
        if self._is_evident(term):
            return ()
        if term in self._loops:
            return (*term.operands, self._loops[term])
        is_outer = term.op is Op.PRODUCT and term.data.kind is Product.OUTER
        return term.operands if is_outer else _multiplied(term)

    def _is_evident(self, term: Term) -> bool:
        return term.is_versor or is_always_versor(self._db, term.blades)

    def _is_base(self, term: Term) -> bool:
        if self._is_evident(term):
            return True
        if len(term.blades) > _PROVED_BLADES:
            return False
        is_small = grade(reduce(or_, term.blades, SCALAR)) < TRUSTED_FROM
        has_parity = len({each % 2 for each in grades(term)}) == 1
        if is_small and has_parity and self._proved_norm(term):
            return True
        return self._proves(term, equations_of(self._db, term.blades))

    def _norm_factors(self, term: Term) -> Sequence[Term]:
        if len(term.blades) <= _PROVED_BLADES or self._stated_norm(term) is not None:
            return ()
        factors = _multiplied(term)
        return factors if all(map(self.is_versor, factors)) else ()

    def _norm(self, term: Term) -> Rational | None:
        norms = [self._norms[each] for each in self._norm_factors(term)]
        if not norms:
            return self._stated_norm(term) or self._proved_norm(term)
        first, last = norms[0], norms[-1]
        if first is None or last is None:
            return None
        if term.op is Op.PRODUCT:
            return first * last
        factor: Rational = term.data[0][2] if term.op is Op.LINEAR else 1
        return first * factor * factor if len(set(norms)) == 1 else None

    def _stated_norm(self, term: Term) -> Rational | None:
        assumed = (*term.given, *self._invariants.get(term, ()))
        return stated_norm(self._db, term.algebra, term.blades, assumed) if assumed else None

    def _proved_norm(self, term: Term) -> Rational | None:
        if len(term.blades) > _PROVED_BLADES:
            return None
        scalar, _ = squared_norm(self._db, term.algebra, term.blades, False)
        values = self._point.sample(term).values
        with numeric.precisely():
            value = numeric.evident_constant(numeric.residue(scalar, values))
        if value and self._proves(term, norm_equations(self._db, term.algebra, term.blades, value)):
            return value
        return None


@query
def equations_of(db: Database, blades: Blades) -> Equations:
    return versor_equations(blades)


def is_always_versor(db: Database, blades: Blades) -> bool:
    """As a real is, or a vector, or an even element of three dimensions."""
    return len(blades) <= _PROVED_BLADES and not equations_of(db, blades)


def grades(term: Term) -> set[int]:
    return {grade(blade) for blade in term.blades}


def is_geometric(term: Term) -> bool:
    return term.op is Op.PRODUCT and term.data.kind is Product.GEOMETRIC


def direction(term: Term) -> tuple[Term, bool]:
    """What it is a real multiple of, and whether that is then reversed."""
    is_reversed = False
    while not term.is_real:
        if term.op is Op.LINEAR and _scales_or_reverses(term):
            is_reversed ^= len({factor for *_, factor in term.data}) > 1
        elif not (is_geometric(term) and any(each.is_real for each in term.operands)):
            break
        term = next(each for each in term.operands if not each.is_real)
    return term, is_reversed


def are_reverses(first: Term, second: Term) -> bool:
    """Up to a real factor."""
    (one, is_reversed), (other, other_is_reversed) = direction(first), direction(second)
    is_own_reverse = len(set(map(reverse_sign, one.blades))) == 1
    return one is other and (is_own_reverse or is_reversed != other_is_reversed)


def _multiplied(term: Term) -> Sequence[Term]:
    """The operands, if it is their geometric product, a multiple or reverse, or one of them."""
    if term.op is Op.LINEAR:
        return term.operands if _scales_or_reverses(term) else ()
    return term.operands if is_geometric(term) or term.op in (Op.ASCRIBED, Op.CHOICE) else ()


def _scales_or_reverses(term: Term) -> bool:
    if term.blades != term.operands[0].blades or any(of != to for of, to, _ in term.data):
        return False
    plain = {factor for *_, factor in term.data}
    reversed_ = {factor * reverse_sign(blade) for blade, _, factor in term.data}
    return len(plain) == 1 or len(reversed_) == 1
