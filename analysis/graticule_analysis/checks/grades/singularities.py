"""Values at which a function is undefined whatever the inputs. A no means only "not proved"."""

from graticule_analysis.checks.grades.functions import Functions, is_never_negative
from graticule_analysis.checks.grades.term import ONLY_SCALAR, Term, squared_norm_table
from graticule_language.algebra.clifford import SCALAR, grade
from graticule_language.algebra.polynomial import Polynomial


class Singularities(Functions):
    def is_singular(self, term: Term) -> bool:
        """Whether it has no inverse."""
        if term.is_real:
            return not term.blades
        if _is_nilpotent(term):
            return True
        adjugate = self._adjugate(term)
        return adjugate is not None and self._is_zero(adjugate[1])

    def is_null(self, term: Term) -> bool:
        """Whether its norm is zero."""
        return self._is_zero(self._squared_norm(term))

    def has_negative_square(self, term: Term) -> bool:
        """Whether `x * ~x` is never positive: a real, but for blades that square to zero."""
        square, algebra = self._times(term, self.reverse(term)), term.algebra
        if any(not blade & algebra.degenerate for blade in square.blades - ONLY_SCALAR):
            return False
        table = squared_norm_table(self._db, algebra, term.blades)
        if all(left == right and sign < 0 for left, right, _, sign in table.entries):
            return True
        return self._constants(self.coefficient(square, SCALAR)).get(SCALAR, 0) < 0

    def has_no_root(self, term: Term) -> bool:
        """Whether it is nilpotent, or has a negative eigenvalue since its square is positive."""
        if not term.blades or SCALAR in term.blades:
            return False
        if _is_nilpotent(term):
            return True
        square = self._times(term, term)
        return square.is_real and (is_never_negative(square) or self._is_zero(square))

    def _is_zero(self, real: Term) -> bool:
        return not real.blades or self._prover.holds(real, (Polynomial.variable(SCALAR),))


def _is_nilpotent(term: Term) -> bool:
    """Whether every blade has a degenerate vector, or the same half of a null pair."""
    algebra = term.algebra
    of_pair = {each & algebra.null_pair for each in term.blades if not each & algebra.degenerate}
    return len(of_pair) <= 1 and all(grade(each) == 1 for each in of_pair)
