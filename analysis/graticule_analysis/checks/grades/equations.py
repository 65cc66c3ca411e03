"""Equations in the coefficients of one value: those of types and of a constant norm."""

from collections.abc import Iterable
from fractions import Fraction

from graticule_analysis.budget import Meter, OutOfBudgetError
from graticule_analysis.checks.grades import budgets
from graticule_analysis.checks.grades.ideal import Ideal, simplest
from graticule_analysis.checks.grades.term import Blades, Equations, product_table
from graticule_language.algebra.clifford import SCALAR, Algebra, Blade, Product, reverse_sign
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational
from graticule_language.query import Database, query
from graticule_language.types import Fact, Form

# Equations that are quadratic in more blades than this are too large to be of use.
MOST_BLADES = 128


def equals(blade: Blade, value: Rational) -> Polynomial:
    return Polynomial({(blade,): 1, (): -simplest(value)})


def coefficient_fact(algebra: Algebra, blade: Blade, value: Rational) -> Fact:
    return Fact(f"self.{algebra.blade_name(blade)} == {value}", (equals(blade, value),))


def facts_of(form: Form) -> tuple[Fact, ...]:
    """The form's facts, with any fixed coefficient that they do not already state."""
    if not form.fixed:
        return form.facts
    stated = pinned(each for fact in form.facts for each in fact.polynomials)
    unstated = ((blade, value) for blade, value in form.fixed if blade not in stated)
    return (*form.facts, *(coefficient_fact(form.algebra, *each) for each in unstated))


def within(equation: Polynomial, blades: Blades) -> Polynomial:
    """The equation for a value that has no other blades."""
    terms = {each: value for each, value in equation.terms.items() if blades.issuperset(each)}
    return equation if len(terms) == len(equation.terms) else Polynomial(terms)


def restricted(equations: Iterable[Polynomial], blades: Blades) -> Equations:
    return tuple(dict.fromkeys(filter(None, (within(each, blades) for each in equations))))


def pinned(equations: Iterable[Polynomial]) -> dict[Blade, Rational]:
    """The coefficients that an equation gives outright."""
    values: dict[Blade, Rational] = {}
    for equation in equations:
        if len(equation.terms) > 2:
            continue
        match [monomial for monomial in equation.terms if monomial]:
            case [(blade,)]:
                value = Fraction(-equation.terms.get((), 0), equation.terms[blade,])
                values.setdefault(blade, simplest(value))
    return values


@query
def squared_norm(
    db: Database, algebra: Algebra, blades: Blades, mirrored: bool
) -> tuple[Polynomial, Equations]:
    """The scalar part and the other parts of `x * ~x` or, mirrored, of `~x * x`."""
    parts = _collected(
        (result, left, right, sign * reverse_sign(left if mirrored else right))
        for left, right, result, sign in (
            product_table(db, algebra, Product.GEOMETRIC, blades, blades).entries
        )
    )
    return parts.pop(SCALAR, Polynomial({})), tuple(parts.values())


@query
def norm_equations(db: Database, algebra: Algebra, blades: Blades, value: Rational) -> Equations:
    """`x * ~x == value`"""
    scalar, others = squared_norm(db, algebra, blades, False)
    return restricted((scalar - Polynomial.constant(value), *others), blades)


@query
def completed(db: Database, algebra: Algebra, blades: Blades, equations: Equations) -> Equations:
    """Adds `~x * x == c` to `x * ~x == c`, or the other way round, if c is not zero.

    A one-sided inverse in an algebra of finite dimension is two-sided. The theorem is taken on
    trust, because its polynomial proof is large.
    """
    if len(blades) > MOST_BLADES or all(equation.degree < 2 for equation in equations):
        return equations
    _, forward = squared_norm(db, algebra, blades, False)
    _, backward = squared_norm(db, algebra, blades, True)
    has_forward = evidently_imply(db, equations, forward)
    if has_forward == evidently_imply(db, equations, backward):
        return equations
    if stated_norm(db, algebra, blades, equations):
        return (*equations, *(backward if has_forward else forward))
    return equations


@query
def stated_norm(
    db: Database, algebra: Algebra, blades: Blades, equations: Equations
) -> Rational | None:
    """The constant, not zero, that the equations evidently give the scalar part of `x * ~x`."""
    scalar, _ = squared_norm(db, algebra, blades, False)
    for value in filter(None, (_constant_ratio(equation, scalar) for equation in equations)):
        if evidently_imply(db, equations, (scalar - Polynomial.constant(value),)):
            return simplest(value)
    return None


@query
def evidently_imply(db: Database, equations: Equations, goals: Equations) -> bool:
    """Whether division alone shows it."""
    if set(goals) <= set(equations):
        return True
    try:
        ideal = Ideal(equations, Meter(budgets.ATTEMPT_STEPS, db.checkpoint))
        return all(ideal.cofactors(goal, complete=False) is not None for goal in goals)
    except OutOfBudgetError:
        return False


def _constant_ratio(equation: Polynomial, scalar: Polynomial) -> Rational:
    """The value that the equation would give `scalar`, were it a multiple of `scalar - value`."""
    for monomial, factor in scalar.terms.items():
        if monomial in equation.terms:
            return Fraction(-equation.terms.get((), 0) * factor, equation.terms[monomial])
    return 0


def _collected(entries: Iterable[tuple[Blade, Blade, Blade, int]]) -> dict[Blade, Polynomial]:
    parts: dict[Blade, dict[Monomial, Rational]] = {}
    for result, left, right, sign in entries:
        terms = parts.setdefault(result, {})
        monomial = (min(left, right), max(left, right))
        terms[monomial] = terms.get(monomial, 0) + sign
    polynomials = ((blade, Polynomial(terms)) for blade, terms in sorted(parts.items()))
    return {blade: polynomial for blade, polynomial in polynomials if polynomial}
