"""Inverses, roots and the other functions that are not polynomials.

Where a closed form exists, a function of a multivector is built from functions of reals, which
keeps its blades exact. Otherwise it is a fresh symbol in the span of its operand's powers.
"""

from collections.abc import Mapping
from fractions import Fraction

from graticule_analysis.checks.grades.arithmetic import Arithmetic
from graticule_analysis.checks.grades.equations import (
    MOST_BLADES,
    equals,
    norm_equations,
    pinned,
)
from graticule_analysis.checks.grades.term import (
    ONLY_SCALAR,
    Blades,
    Equations,
    Op,
    Promise,
    Term,
    operands_first,
    product_table,
)
from graticule_analysis.checks.grades.variety import exact_root
from graticule_analysis.checks.grades.versors import grades
from graticule_language import limits
from graticule_language.algebra.clifford import (
    REALS,
    SCALAR,
    Algebra,
    Blade,
    Product,
    grade,
    reverse_sign,
)
from graticule_language.algebra.polynomial import Polynomial, Rational
from graticule_language.query import Database, query

_LARGEST_EXPANDED_POWER = 1 << 16
_CLOSED_FORM_BLADES = 32  # past this, finding that there is no closed form costs too much
_SIGN_DEPTH = 6


class Functions(Arithmetic):
    def inverse(self, a: Term) -> Term:
        if a.is_real:
            value = self.value(a)
            return self._number(1 / value) if value else self._of_real(Op.RECIPROCAL, a)
        if (adjugate := self._adjugate(a)) is not None:
            numerator, denominator = adjugate
            return self._times(numerator, self.inverse(denominator))
        signs = {reverse_sign(blade) for blade in a.blades}
        parities = {grade(blade) % 2 for blade in a.blades}
        # Inverting commutes with the reverse and with the grade involution.
        blades = frozenset(
            blade
            for blade in self._span(a)
            if reverse_sign(blade) in signs and grade(blade) % 2 in parities
        )
        return self._opaque("inverse", a, blades)

    def norm(self, a: Term) -> Term:
        if a.is_real:
            return self.absolute(a)
        return self.sqrt(self.absolute(self._squared_norm(a)))

    def normalize(self, a: Term) -> Term:
        square = self._times(a, self.reverse(a))
        if square.is_real:
            return self._unit(self._times(a, self.inverse(self.sqrt(square))))
        root = self._study_root(square)
        if root is not None and self._commute(square, a):
            return self._unit(self._times(a, self.inverse(root)))
        # The factor is a function of the square, on whichever side it stands.
        factor = frozenset(blade for blade in self._span(square) if reverse_sign(blade) > 0)
        blades = self._span(a) | self._span(square)
        if len(a.blades) * len(factor) <= limits.BLADE_PAIRS:
            blades = product_table(self._db, a.algebra, Product.GEOMETRIC, a.blades, factor).results
        else:
            blades = closure(self._db, a.algebra, blades)
        is_even = all(grade(blade) % 2 == 0 for blade in a.blades)
        return self._opaque("normalize", a, blades, is_unit=is_even)

    def sqrt(self, a: Term) -> Term:
        if a.is_real:
            value = self.value(a)
            root = None if value is None else exact_root(value)
            return self._of_real(Op.ROOT, a) if root is None else self._number(root)
        if self._is_rotor(a):
            return self.normalize(self.add(self._number(1), a))
        if self._awaits_invariants(a):
            return self._promising("sqrt", a, self._unit_equations(a.algebra, self._span(a)))
        return self._study_root(a) or self._opaque("sqrt", a, self._span(a))

    def power(self, a: Term, exponent: Fraction) -> Term:
        if exponent.denominator > 2 or abs(exponent) > _LARGEST_EXPANDED_POWER:
            if a.is_real:
                return self._term(Op.POWER, (a,), exponent, REALS, ONLY_SCALAR)
            return self._opaque(f"power {exponent}", a, self._span(a), self._is_rotor(a))
        base = self.sqrt(a) if exponent.denominator == 2 else a
        base = self.inverse(base) if exponent < 0 else base
        result = self.constant(a.algebra, {SCALAR: 1})
        for digit in f"{abs(exponent.numerator):b}":
            result = self._times(result, result)
            result = self._times(result, base) if digit == "1" else result
        return result

    def exp(self, a: Term) -> Term:
        if (not a.is_real and not self._times(a, a).blades) or not a.blades:
            return self.add(self._number(1), a)
        blades = self._span(a)
        is_rotor = grades(a) == {2}
        given = self._unit_equations(a.algebra, blades) if is_rotor else ()
        return self._term(Op.EXPONENTIAL, (a,), None, a.algebra, blades, given, is_rotor)

    def log(self, a: Term) -> Term:
        if a.is_real:
            is_one = self._constants(a).get(SCALAR) == 1
            return self._number(0) if is_one else self._of_real(Op.LOGARITHM, a)
        blades = self._span(a)
        # A rotor's reverse is its inverse, so its logarithm is the negative of its own reverse.
        absent = frozenset(blade for blade in blades if reverse_sign(blade) > 0)
        if self._is_rotor(a):
            return self._opaque("log", a, blades - absent)
        if self._awaits_invariants(a):
            return self._promising("log", a, tuple(map(Polynomial.variable, sorted(absent))))
        return self._opaque("log", a, blades)

    def sin(self, a: Term) -> Term:
        if not a.is_real:
            return self._opaque("sin", a, self._span(a))
        return self._of_real(Op.SINE, self.cos(a)) if a.blades else a

    def cos(self, a: Term) -> Term:
        if not a.is_real:
            return self._opaque("cos", a, self._span(a))
        return self._of_real(Op.COSINE, a) if a.blades else self._number(1)

    def absolute(self, a: Term) -> Term:
        if not a.is_real:
            return self._opaque("abs", a, a.blades | ONLY_SCALAR)
        if (value := self.value(a)) is not None:
            return self._number(abs(value))
        return a if is_never_negative(a) else self._of_real(Op.ABSOLUTE, a)

    def _of_real(self, op: Op, a: Term) -> Term:
        return self._term(op, (a,), None, REALS, ONLY_SCALAR)

    def _opaque(self, name: str, a: Term, blades: Blades, is_unit: bool = False) -> Term:
        given = self._unit_equations(a.algebra, blades) if is_unit else ()
        return self._term(Op.OPAQUE, (a,), name, a.algebra, blades, given)

    def _unit_equations(self, algebra: Algebra, blades: Blades) -> Equations:
        return norm_equations(self._db, algebra, blades, 1) if len(blades) <= MOST_BLADES else ()

    def _unit(self, a: Term) -> Term:
        return self._assuming(a, a.algebra, a.blades, self._unit_equations(a.algebra, a.blades))

    def _is_rotor(self, a: Term) -> bool:
        return _could_be_rotor(a) and self._prover.holds(
            a, self._unit_equations(a.algebra, a.blades)
        )

    def _awaits_invariants(self, a: Term) -> bool:
        """Whether a loop's invariants may yet show it to be a rotor."""
        beneath = operands_first(a, lambda each: each.operands)
        return _could_be_rotor(a) and any(each.op is Op.RECURRENCE for each in beneath)

    def _promising(self, name: str, a: Term, conclusion: Equations) -> Term:
        term = self._opaque(name, a, self._span(a))
        term.promise = Promise(self._unit_equations(a.algebra, a.blades), conclusion)
        return term

    def _constants(self, a: Term) -> Mapping[Blade, Rational]:
        """The coefficients that are provably the same for all inputs."""
        guesses = pinned(self._prover.point.conjectures(a, a.blades))
        return pinned(self._prover.established(a, [equals(*each) for each in guesses.items()]))

    def _commute(self, a: Term, b: Term) -> bool:
        return not self.product(Product.COMMUTATOR, a, b).blades

    def _beyond_scalar(self, a: Term) -> Term:
        return self.project(a, a.blades - ONLY_SCALAR)

    def _span(self, a: Term) -> Blades:
        """The blades of 1, a, a * a and so on, among which are those of any function of `a`."""
        rest = self._beyond_scalar(a)
        if len(rest.blades) <= MOST_BLADES and self._times(rest, rest).is_real:
            return a.blades | ONLY_SCALAR
        return closure(self._db, a.algebra, a.blades)

    def _study_root(self, a: Term) -> Term | None:
        """The root of a real plus something whose square is real, as for a complex number."""
        scalar, rest = self.coefficient(a, SCALAR), self._beyond_scalar(a)
        if (
            len(rest.blades) > _CLOSED_FORM_BLADES
            or not (square := self._times(rest, rest)).is_real
        ):
            return None
        size = scalar
        if square.blades:
            size = self.sqrt(self.add(self._times(scalar, scalar), self.negate(square)))
        root = self.sqrt(self.scale(self.add(scalar, size), Fraction(1, 2)))
        return self.add(root, self._times(rest, self.inverse(self.scale(root, 2))))

    def _adjugate(self, a: Term) -> tuple[Term, Term] | None:
        """A multivector and a real whose quotient is the inverse, by two conjugations at most."""
        if len(a.blades) > _CLOSED_FORM_BLADES and not self._is_versor(a):
            return None
        conjugate = [(each, each, reverse_sign(each) * (-1) ** grade(each)) for each in a.blades]
        for first in (self.reverse(a), self._linear(a, a.algebra, conjugate)):
            square = self._times(a, first)
            if square.is_real:
                return first, square
            if len(square.blades) > _CLOSED_FORM_BLADES:
                continue
            flipped = [(each, each, -1 if each else 1) for each in square.blades]
            second = self._linear(square, a.algebra, flipped)
            if (denominator := self._times(square, second)).is_real:
                return self._times(first, second), denominator
        return None


@query
def closure(db: Database, algebra: Algebra, generators: Blades) -> Blades:
    return algebra.closure(generators)


def _could_be_rotor(a: Term) -> bool:
    return len(a.blades) <= MOST_BLADES and all(grade(blade) % 2 == 0 for blade in a.blades)


def is_never_negative(real: Term, depth: int = _SIGN_DEPTH) -> bool:
    """Whether that is evident, as of a sum of squares."""
    match real.op:
        case Op.ROOT | Op.ABSOLUTE | Op.EXPONENTIAL:
            return True
        case Op.CONSTANT:
            return all(value > 0 for _, value in real.data)
        case Op.PRODUCT if real.operands[0] is real.operands[1]:
            parts = (entry for entry in real.data.entries if entry[2] == SCALAR)
            return all(left == right and sign > 0 for left, right, _, sign in parts)
        case Op.PRODUCT if any(sign < 0 for *_, sign in real.data.entries):
            return False
        case Op.LINEAR if real.data[0][2] < 0:
            return False
        case Op.SUM | Op.PRODUCT | Op.LINEAR | Op.RECIPROCAL if depth:
            return all(
                each.is_real and is_never_negative(each, depth - 1) for each in real.operands
            )
    return False
