"""Rules for quotients, powers, norms and the other functions of reals and multivectors alike."""

from fractions import Fraction

from graticule_analysis.checks.grades import Term
from graticule_analysis.saturation import operands, singular
from graticule_analysis.saturation.firing import Firing, Value
from graticule_analysis.saturation.geometry import bounded_algebra, sandwich_in_quotient
from graticule_analysis.saturation.operands import Operand
from graticule_language import limits
from graticule_language.algebra.clifford import Product
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.types import REAL, Form, Int, Quantity
from graticule_language.units.unit import ONE, Unit

# Terms for higher powers of a real would only grow, and prove nothing that is ever asked.
_LARGEST_EXPANDED_POWER = 64


def quotient(firing: Firing) -> Value:
    top, bottom = (operands.quantity(firing, source, ints=True) for source in firing.sources)
    bounded_algebra(firing, [top, bottom, bottom])
    # Dividing by a real zero is left to floating point: generic code may well test for it first.
    is_refused = not bottom.form.is_real and singular.refuses_inverse(firing, bottom)
    inverted = bottom.term if is_refused else _inverted(firing, bottom)
    if not bottom.form.is_real:
        firing.reciprocal = Form.of(bottom.form.algebra, firing.terms.blades(inverted))
        firing.fused = sandwich_in_quotient(firing)
    term = firing.terms.product(Product.GEOMETRIC, top.term, inverted)
    return operands.result(firing, top.unit / bottom.unit, term, [top, bottom], not top.form.blades)


def inverse(firing: Firing) -> Value:
    operand = _sole_operand(firing)
    if singular.refuses_inverse(firing, operand):
        return _unchanged(operand, operand.unit**-1)
    return operands.result(firing, operand.unit**-1, _inverted(firing, operand), [operand])


def power(firing: Firing) -> Value:
    exponent: Fraction | None = firing.edge.detail
    source, raised_to = firing.sources
    if exponent is None:
        return _run_time_power(firing)
    if abs(exponent) > limits.CONSTANT_EXPONENT:
        message = f"a constant exponent is limited to {limits.CONSTANT_EXPONENT:,}"
        raise firing.error(Code.LIMIT_EXCEEDED, message, raised_to)
    is_natural = exponent.denominator == 1 and exponent >= 0
    if is_natural and operands.are_integers(firing, [source]):
        term = _raised(firing, firing.term(source), exponent)
        return operands.integer_result(firing, [source], term, zero=False)
    base = operands.quantity(firing, source)
    if not base.form.is_real:
        if exponent.denominator != 1:
            raise _not_a_whole_power(firing)
        bounded_algebra(firing, [base, base])
    if exponent < 0 and singular.refuses_inverse(firing, base):
        return _unchanged(base, base.unit**exponent)
    if base.form.is_real:
        term = _raised(firing, base.term, exponent)
    else:
        term = firing.terms.power(base.term, exponent)
    return operands.result(firing, base.unit**exponent, term, [base])


def square_root(firing: Firing) -> Value:
    operand = _sole_operand(firing)
    unit = operand.unit ** Fraction(1, 2)
    if singular.refuses_root(firing, operand):
        return _unchanged(operand, unit)
    return operands.result(firing, unit, firing.terms.sqrt(_as_typed(firing, operand)), [operand])


def exponential(firing: Firing) -> Value:
    operand = _dimensionless_operand(firing, "exp")
    return operands.result(firing, ONE, firing.terms.exp(operand.term), [operand])


def logarithm(firing: Firing) -> Value:
    operand = _dimensionless_operand(firing, "log")
    if singular.refuses_logarithm(firing, operand):
        return _unchanged(operand, ONE)
    return operands.result(firing, ONE, firing.terms.log(_as_typed(firing, operand)), [operand])


def norm(firing: Firing) -> Value:
    operand = _sole_operand(firing)
    term = firing.terms.norm(operand.term)
    if operand.form.is_real:
        return operands.result(firing, operand.unit, term, [operand])
    hint = (
        "`norm` does not see blades that square to zero; "
        "for the distance between two points use `distance(p, q)`, which is `norm(join(p, q))`"
    )
    return operands.multivector_result(firing, operand.unit, term, [operand], hint)


def normalize(firing: Firing) -> Value:
    operand = _sole_operand(firing)
    if singular.refuses_normalize(firing, operand):
        return _unchanged(operand, ONE)
    return operands.result(firing, ONE, firing.terms.normalize(operand.term), [operand])


def _unchanged(operand: Operand, unit: Unit) -> Value:
    """Stands for a refused result, with no blade that the true one will lack."""
    blades = operand.term.blades.intersection(operand.form.blades)
    return Value(Quantity(unit, Form.of(operand.form.algebra, blades)), operand.term)


def _as_typed(firing: Firing, operand: Operand) -> Term:
    """The root or logarithm of a negative real held as a complex number has the type's blades."""
    value = firing.terms.value(operand.term)
    if operand.form.is_real or not operand.term.is_real or (value is not None and value >= 0):
        return operand.term
    return firing.terms.symbol((operand.term, operand.form), Quantity(operand.unit, operand.form))


def _sole_operand(firing: Firing) -> Operand:
    operand = operands.quantity(firing, firing.sources[0])
    bounded_algebra(firing, [operand, operand])
    return operand


def _dimensionless_operand(firing: Firing, name: str) -> Operand:
    operand = _sole_operand(firing)
    operands.dimensionless(firing, operand, f"the argument of `{name}`")
    return operand


def _raised(firing: Firing, base: Term, exponent: Fraction) -> Term:
    if abs(exponent) > _LARGEST_EXPANDED_POWER or firing.terms.value(base) == 0:
        return firing.terms.symbol((base, exponent), REAL)
    return firing.terms.power(base, exponent)


def _run_time_power(firing: Firing) -> Value:
    source, raised_to = firing.sources
    if not firing.term(source).is_real:
        raise _not_a_whole_power(firing)
    role = "the base of a power whose exponent is not a constant fraction"
    operands.dimensionless(firing, operands.real(firing, source, role), role)
    if not isinstance(firing.type(raised_to), Int):
        operands.dimensionless(
            firing, operands.real(firing, raised_to, "an exponent"), "an exponent"
        )
    return firing.opaque(REAL)


def _not_a_whole_power(firing: Firing) -> DiagnosticError:
    raised_to = firing.sources[1]
    hint = "for `m ** t`, write `exp(t * log(m))`"
    if firing.edge.detail == Fraction(1, 2):
        hint = f"`sqrt` gives the square root; in general, {hint}"
    elif isinstance(firing.type(raised_to), Int):
        hint = "for `m ** n`, write `exp(real(n) * log(m))`, or multiply in a loop"
    message = "a multivector can be raised only to a constant whole power"
    return firing.error(Code.TYPE_MISMATCH, message, raised_to, hint)


def _inverted(firing: Firing, operand: Operand) -> Term:
    if not firing.terms.blades(operand.term):
        return firing.terms.symbol(firing.vertex, REAL)  # floating point gives an infinity
    return firing.terms.inverse(operand.term)
