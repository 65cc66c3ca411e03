"""Recognises versors by how they were made.

That a versor's sandwich preserves grade is taken on trust where its polynomial proof is too large.
"""

from collections.abc import Sequence

from graticule_analysis.checks.grades.term import Op, Term, operands_first
from graticule_language.algebra.clifford import Product, grade, reverse_sign

TRUSTED_FROM = 6  # basis vectors. With fewer, a real `x * ~x` is enough, and Z3 checks that


def grades(term: Term) -> set[int]:
    return {grade(blade) for blade in term.blades}


def is_geometric(term: Term) -> bool:
    return term.op is Op.PRODUCT and term.data.kind is Product.GEOMETRIC


def is_versor(term: Term) -> bool:
    """Whether it is a product of reals, vectors and exponentials of bivectors."""
    return all(_is_factor(each) or _factors(each) for each in operands_first(term, _factors))


def _is_factor(term: Term) -> bool:
    if term.op is Op.EXPONENTIAL and grades(term.operands[0]) == {2}:
        return True
    return term.is_real or grades(term) == {1}


def _factors(term: Term) -> Sequence[Term]:
    """The operands that make it a versor if they are versors."""
    if _is_factor(term):
        return ()
    if term.op is Op.LINEAR:
        return term.operands if _scales_or_reverses(term) else ()
    return term.operands if is_geometric(term) or term.op in (Op.ASCRIBED, Op.CHOICE) else ()


def _scales_or_reverses(term: Term) -> bool:
    if term.blades != term.operands[0].blades or any(of != to for of, to, _ in term.data):
        return False
    plain = {factor for *_, factor in term.data}
    reversed_ = {factor * reverse_sign(blade) for blade, _, factor in term.data}
    return len(plain) == 1 or len(reversed_) == 1
