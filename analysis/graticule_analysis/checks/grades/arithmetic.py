"""Builds the terms of polynomial operations, each with exactly the blades that do not cancel."""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any

from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.equations import pinned, restricted
from graticule_analysis.checks.grades.ideal import bits, simplest
from graticule_analysis.checks.grades.prover import Ledger, Prover
from graticule_analysis.checks.grades.term import (
    NO_BLADES,
    ONLY_SCALAR,
    REAL_TABLE,
    Blades,
    Equations,
    Op,
    Term,
    product_table,
    squared_norm_table,
    summands,
)
from graticule_analysis.checks.grades.versors import (
    TRUSTED_FROM,
    are_reverses,
    grades,
    is_geometric,
)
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
from graticule_language.query import Database
from graticule_language.types import VERSOR

_Mapping = Iterable[tuple[Blade, Blade, Rational]]


class Arithmetic:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._ledger = Ledger(db)
        self._prover = Prover(self._ledger, {}, {})
        self._interned: dict[Hashable, Term] = {}

    def blades(self, term: Term) -> Blades:
        """The blades whose coefficients may be non-zero."""
        return term.blades

    def constant(self, algebra: Algebra, coefficients: Mapping[Blade, Rational]) -> Term:
        data = tuple(
            (blade, simplest(value)) for blade, value in sorted(coefficients.items()) if value
        )
        return self._term(Op.CONSTANT, (), data, algebra, frozenset([blade for blade, _ in data]))

    def value(self, term: Term) -> Fraction | None:
        """The term's value, if it is evidently a constant real."""
        if term.op is not Op.CONSTANT or not term.is_real:
            return None
        return Fraction(term.data[0][1] if term.data else 0)

    def add(self, a: Term, b: Term) -> Term:
        algebra = a.algebra if a.algebra is b.algebra else common_algebra((a, b))
        if not a.blades or not b.blades:
            return self._moved(a if a.blades else b, algebra)
        blades = a.blades if a.blades == b.blades else a.blades | b.blades
        return self._step(Op.SUM, (a, b), None, algebra, blades)

    def negate(self, a: Term) -> Term:
        return self.scale(a, -1)

    def scale(self, a: Term, factor: Rational) -> Term:
        if factor == 1:
            return a
        return self._linear(a, a.algebra, [(blade, blade, factor) for blade in a.blades])

    def reverse(self, a: Term) -> Term:
        return self._linear(a, a.algebra, [(each, each, reverse_sign(each)) for each in a.blades])

    def dual(self, a: Term, algebra: Algebra) -> Term:
        return self._linear(a, algebra, [(blade, *algebra.dual(blade)) for blade in a.blades])

    def undual(self, a: Term, algebra: Algebra) -> Term:
        return self._linear(a, algebra, [(blade, *algebra.undual(blade)) for blade in a.blades])

    def project(self, a: Term, blades: Iterable[Blade]) -> Term:
        kept = a.blades.intersection(blades)
        return self._linear(a, a.algebra, [(blade, blade, 1) for blade in kept])

    def coefficient(self, a: Term, blade: Blade) -> Term:
        return self._linear(a, REALS, [(blade, SCALAR, 1)] if blade in a.blades else [])

    def product(self, kind: Product, *operands: Term) -> Term:
        algebra = common_algebra(operands)
        return reduce(lambda a, b: self._product(kind, algebra, a, b), operands)

    def sandwich(self, a: Term, x: Term) -> Term:
        return self._times(a, x, self.reverse(a))

    def _times(self, *operands: Term) -> Term:
        return self.product(Product.GEOMETRIC, *operands)

    def _number(self, value: Rational) -> Term:
        return self.constant(REALS, {SCALAR: value})

    def _product(self, kind: Product, algebra: Algebra, a: Term, b: Term) -> Term:
        if kind is Product.GEOMETRIC:
            for number, other in ((a, b), (b, a)):
                if number.op is Op.CONSTANT and number.is_real:
                    factor = number.data[0][1] if number.data else 0
                    return self._moved(self.scale(other, factor), algebra)
                if number.op is Op.OPAQUE and (number.data, *number.operands) == ("inverse", other):
                    return self.constant(algebra, {SCALAR: 1})
            if a.is_real and b.is_real:
                return self._step(Op.PRODUCT, (a, b), REAL_TABLE, algebra, ONLY_SCALAR)
            if self._trusts(algebra) and b is self.reverse(a) and self._is_versor(a):
                norm = self._prover.versors.norm(a)
                return self.constant(algebra, {SCALAR: norm}) if norm else self._squared_norm(a)
        if len(a.blades) * len(b.blades) > limits.BLADE_PAIRS:
            return self._term(Op.OPAQUE, (a, b), kind, algebra, _by_parity(algebra, kind, a, b))
        table = product_table(self._db, algebra, kind, a.blades, b.blades)
        blades = table.results
        if kind is Product.GEOMETRIC and (kept := self._preserved_grades(a, b)):
            blades = frozenset(blade for blade in blades if grade(blade) in kept)
        return self._step(Op.PRODUCT, (a, b), table, algebra, blades)

    def _preserved_grades(self, a: Term, b: Term) -> set[int] | None:
        """The grades of x, if `a * b` is a multiple of `v * x * ~v` for a versor v."""
        chains = [(*a.operands, b)] if is_geometric(a) else []
        chains += [(a, *b.operands)] if is_geometric(b) else []
        for first, x, last in chains:
            if are_reverses(first, last) and self._is_versor(first):
                return grades(x)
        return None

    def _trusts(self, algebra: Algebra) -> bool:
        """Whether to use the theorems about versors. Where Z3 can do without them, it does."""
        return algebra.size >= TRUSTED_FROM or (algebra, VERSOR) in self._ledger.facts

    def _is_versor(self, a: Term) -> bool:
        return self._trusts(a.algebra) and self._prover.versors.is_versor(a)

    def _squared_norm(self, a: Term) -> Term:
        """The scalar part of `a * ~a`."""
        table = squared_norm_table(self._db, a.algebra, a.blades)
        return self._step(Op.PRODUCT, (a, a), table, a.algebra, table.results)

    def _moved(self, a: Term, algebra: Algebra) -> Term:
        if a.algebra is algebra:
            return a
        return self._linear(a, algebra, [(blade, blade, 1) for blade in a.blades])

    def _linear(self, a: Term, algebra: Algebra, mapping: _Mapping) -> Term:
        """Sends each blade to a multiple of another. No two have the same target."""
        if a.op is Op.LINEAR and all(bits(each[2]) <= budgets.NUMBER_BITS for each in a.data):
            inner = {target: (source, factor) for source, target, factor in a.data}
            mapping = [(inner[of][0], to, inner[of][1] * factor) for of, to, factor in mapping]
            a = a.operands[0]
        data = tuple(sorted([(of, to, simplest(factor)) for of, to, factor in mapping if factor]))
        unchanged = len(data) == len(a.blades) and all(of == to and by == 1 for of, to, by in data)
        if unchanged and a.algebra == algebra:
            return a
        return self._step(Op.LINEAR, (a,), data, algebra, frozenset([each[1] for each in data]))

    def _step(
        self, op: Op, operands: tuple[Term, ...], data: Any, algebra: Algebra, blades: Blades
    ) -> Term:
        key = (op, operands, data, algebra)
        if (term := self._interned.get(key)) is not None:
            return term
        first, last = operands[0], operands[-1]
        if not blades or (_is_foldable(first) and _is_foldable(last)):
            constants = [dict(each.data) if blades else {} for each in operands]
            parts = summands(op, data, constants, blades)
            totals = {
                blade: sum(prod(values, start=factor) for factor, values in each)
                for blade, each in parts.items()
            }
            term = self.constant(algebra, totals)
        else:
            term = Term(op, operands, data, algebra, blades, (), len(self._interned))
            if op is not Op.LINEAR and not (first.is_real and last.is_real):
                term = self._narrowed(term)
        self._interned[key] = term
        return term

    def _narrowed(self, term: Term) -> Term:
        values = self._prover.point.sample(term).values
        if len(values) == len(term.blades):
            return term
        absent = [Polynomial.variable(blade) for blade in sorted(term.blades - values.keys())]
        term.blades = term.blades.difference(pinned(self._prover.established(term, absent)))
        return term if term.blades else self.constant(term.algebra, {})

    def _term(
        self,
        op: Op,
        operands: tuple[Term, ...],
        data: Hashable,
        algebra: Algebra = REALS,
        blades: Blades = NO_BLADES,
        given: Equations = (),
        is_versor: bool = False,
    ) -> Term:
        key = (op, operands, data, algebra, blades, given, is_versor)
        if (term := self._interned.get(key)) is None:
            if given:
                blades -= {blade for blade, value in pinned(given).items() if not value}
                given = restricted(given, blades)
            term = Term(op, operands, data, algebra, blades, given, len(self._interned), is_versor)
            self._interned[key] = term
        return term

    def _assuming(
        self,
        a: Term,
        algebra: Algebra,
        blades: Blades,
        equations: Equations,
        is_versor: bool = False,
    ) -> Term:
        """The same value, known to have only these blades and to satisfy the equations."""
        blades &= a.blades
        if not blades:
            return self.constant(algebra, {})
        equations = restricted(equations, blades)
        is_new = (is_versor and not a.is_versor) or not set(equations) <= set(a.given)
        if blades == a.blades and not is_new:
            return a
        return self._term(Op.ASCRIBED, (a,), None, algebra, blades, equations, is_versor)


def common_algebra(terms: Iterable[Term]) -> Algebra:
    """A real belongs to every algebra, whichever it came from."""
    algebra = REALS
    for term in terms:
        if not term.is_real:
            return term.algebra
        if not algebra.squares:
            algebra = term.algebra
    return algebra


def _is_foldable(term: Term) -> bool:
    return term.op is Op.CONSTANT and all(
        bits(value) <= budgets.NUMBER_BITS for _, value in term.data
    )


def _by_parity(algebra: Algebra, kind: Product, a: Term, b: Term) -> Blades:
    """A bound on the blades of a product that is too large to tabulate."""
    shift = algebra.size if kind is Product.REGRESSIVE else 0
    lefts, rights = ({grade(blade) % 2 for blade in each.blades} for each in (a, b))
    parities = {(left + right + shift) % 2 for left in lefts for right in rights}
    return frozenset(blade for blade in algebra.blades if grade(blade) % 2 in parities)
