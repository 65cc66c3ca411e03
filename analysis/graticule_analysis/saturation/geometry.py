"""Rules for products, powers and the other operations that multivectors share with reals."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce

from graticule_analysis.checks.grades import Term
from graticule_analysis.saturation import arithmetic, operands
from graticule_analysis.saturation.firing import Firing, Value
from graticule_analysis.saturation.operands import Operand
from graticule_language import limits
from graticule_language.algebra.clifford import REALS, Algebra, Product
from graticule_language.diagnostics import Code, DiagnosticError, Fix
from graticule_language.display import show_blades
from graticule_language.hypergraph import Multiplication, Rule, Selector, SignedBlade, Vertex
from graticule_language.prose import listed
from graticule_language.types import REAL, Bare, Form, Int, Quantity
from graticule_language.units.unit import ONE, Unit

# Terms for higher powers of a real would only grow, and prove nothing that is ever asked.
_LARGEST_EXPANDED_POWER = 64
_INTEGER_SPELLINGS = {"&": "band", "|": "bor", "^": "bxor", ">>": "shr"}


def blade(firing: Firing) -> Value:
    named: SignedBlade = firing.edge.detail
    unit = named.algebra.blade_unit(named.blade)
    term = firing.terms.constant(named.algebra, {named.blade: named.sign * unit.factor})
    return Value(firing.stated(Quantity(unit, Form(named.algebra, (named.blade,)))), term)


def coefficient(firing: Firing) -> Value:
    selector: Selector = firing.edge.detail
    operand = operands.quantity(firing, firing.sources[0], points=True)
    algebra = operand.form.algebra
    parsed = algebra.parse_blade(selector.name)
    if parsed is None:
        stored = show_blades(algebra, operand.form.blades)
        shown = firing.words.type(firing.type(operand.vertex))
        raise firing.error(
            Code.UNKNOWN_NAME,
            f"{firing.words.quote(operand.vertex)} is {shown}, "
            f"which has no coefficient called `{selector.name}`",
            selector.span,
            f"it has {stored}" if stored else None,
        )
    which, sign = parsed
    unit = algebra.blade_unit(which)
    term = firing.terms.scale(firing.terms.coefficient(operand.term, which), sign / unit.factor)
    hint = f"its operand has only {show_blades(algebra, operand.form.blades)}"
    if operand.form.is_real and not which:
        return Value(Quantity(operand.unit, operand.form), term)
    return operands.multivector_result(firing, operand.unit / unit, term, [operand], hint)


def product(firing: Firing) -> Value:
    how: Multiplication = firing.edge.detail
    _refuse_plain_numbers(firing, how)
    if how.product is Product.GEOMETRIC and operands.are_integers(firing, firing.sources):
        term = firing.terms.product(how.product, *map(firing.term, firing.sources))
        zero = any(operands.is_bare_zero(firing, source) for source in firing.sources)
        return operands.integer_result(firing, firing.sources, term, zero)
    factors = [operands.quantity(firing, source) for source in firing.sources]
    for literal, other in zip(factors, reversed(factors), strict=True):
        if firing.graph.edges[other.vertex].rule is Rule.BLADE:
            arithmetic.warn_of_blade_typo(firing, literal.vertex, other)
    if not any(factor.form.is_real for factor in factors):
        firing.fused = _chain(firing, how.product)
    return multiply(firing, how.product, factors)


def _chain(firing: Firing, kind: Product) -> tuple[Vertex, ...]:
    """The operands of `a & b & c`, or the versor and subject of `m * x * ~m`, in any grouping.

    Expanded whole, these cost less than one product after another.
    """

    def factors(vertex: Vertex) -> Iterator[Vertex]:
        edge = firing.graph.edges[firing.graph.source_of(vertex)]
        if edge.rule is Rule.PRODUCT and edge.detail.product is kind:
            yield from edge.sources
        else:
            yield vertex

    if kind is Product.GEOMETRIC:
        left, right = firing.sources
        for chain in ((*factors(left), right), (left, *factors(right))):
            if len(chain) == 3 and _are_reverses(firing, chain[0], chain[2]):
                return chain[:2]
    elif kind in (Product.OUTER, Product.REGRESSIVE):
        chain = tuple(each for source in firing.sources for each in factors(source))
        return chain if chain != firing.sources else ()
    return ()


def _are_reverses(firing: Firing, first: Vertex, last: Vertex) -> bool:
    (one, one_term), (other, other_term) = firing.values[first], firing.values[last]
    if not isinstance(one, Quantity) or not isinstance(other, Quantity) or one.form.is_real:
        return False
    reverse = firing.terms.reverse
    is_reversed = reverse(one_term) is other_term or reverse(other_term) is one_term
    return is_reversed and one.unit.factor == other.unit.factor


def multiply(firing: Firing, kind: Product, factors: Sequence[Operand]) -> Value:
    algebra = _bounded_algebra(firing, factors)
    unit = reduce(Unit.__mul__, (factor.unit for factor in factors))
    if kind is Product.REGRESSIVE and all(factor.form.is_real for factor in factors):
        raise firing.error(Code.TYPE_MISMATCH, "a join needs multivectors, and these are reals")
    term = firing.terms.product(kind, *(factor.term for factor in factors))
    if kind is Product.REGRESSIVE:
        volume = algebra.blade_unit(algebra.pseudoscalar) ** (len(factors) - 1)
        unit, term = unit / volume, firing.terms.scale(term, 1 / volume.factor)
    zero = kind is Product.COMMUTATOR or any(not factor.form.blades for factor in factors)
    return operands.result(firing, unit, term, factors, zero)


def sandwich(firing: Firing) -> Value:
    _refuse_plain_numbers(firing, firing.edge.detail)
    versor, subject = (operands.quantity(firing, source) for source in firing.sources)
    _bounded_algebra(firing, [versor, subject, versor])
    term = firing.terms.sandwich(versor.term, subject.term)
    return operands.result(firing, versor.unit**2 * subject.unit, term, [versor, subject])


def quotient(firing: Firing) -> Value:
    top, bottom = (operands.quantity(firing, source, ints=True) for source in firing.sources)
    _bounded_algebra(firing, [top, bottom, bottom])
    inverted = _inverted(firing, bottom)
    if not bottom.form.is_real:
        firing.reciprocal = Form.of(bottom.form.algebra, firing.terms.blades(inverted))
    term = firing.terms.product(Product.GEOMETRIC, top.term, inverted)
    return operands.result(firing, top.unit / bottom.unit, term, [top, bottom], not top.form.blades)


def inverse(firing: Firing) -> Value:
    operand = _sole_operand(firing)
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
            message = "a multivector can be raised only to a whole power"
            raise firing.error(
                Code.TYPE_MISMATCH, message, raised_to, "`sqrt` gives the root of a rotor"
            )
        _bounded_algebra(firing, [base, base])
        if exponent < 0:
            _inverted(firing, base)
        term = firing.terms.power(base.term, exponent)
    else:
        term = _raised(firing, base.term, exponent)
    return operands.result(firing, base.unit**exponent, term, [base])


def square_root(firing: Firing) -> Value:
    operand = _sole_operand(firing)
    term = firing.terms.sqrt(operand.term)
    return operands.result(firing, operand.unit ** Fraction(1, 2), term, [operand])


def exponential(firing: Firing) -> Value:
    return _transcendental(firing, "exp", firing.terms.exp)


def logarithm(firing: Firing) -> Value:
    return _transcendental(firing, "log", firing.terms.log)


def reverse(firing: Firing) -> Value:
    operand = operands.quantity(firing, firing.sources[0])
    term = firing.terms.reverse(operand.term)
    return operands.result(firing, operand.unit, term, [operand], not operand.form.blades)


def complement(firing: Firing) -> Value:
    operand = operands.quantity(firing, firing.sources[0])
    algebra = operand.form.algebra
    if algebra is REALS:
        message = f"{firing.words.quote(operand.vertex)} is a plain real, in no algebra"
        hint = "multiply it by the algebra's pseudoscalar instead"
        raise firing.error(Code.TYPE_MISMATCH, message, operand.vertex, hint)
    # The coefficients keep their units, so the value's changes with the blades that they move to.
    changes = {
        algebra.blade_unit(each ^ algebra.pseudoscalar) / algebra.blade_unit(each): each
        for each in firing.terms.blades(operand.term)
    }
    if len({(change.dimension, change.factor) for change in changes}) > 1:
        units = sorted({f"[{firing.words.unit(operand.unit * change)}]" for change in changes})
        raise firing.error(
            Code.DIMENSION_MISMATCH,
            f"the dual of {firing.words.quote(operand.vertex)} would mix {listed(units)}",
            hint=f"a null vector of `{algebra.name}` has a unit; `join` and `&` allow for that",
        )
    change = next(iter(changes), ONE)
    function = firing.terms.dual if firing.edge.rule is Rule.DUAL else firing.terms.undual
    term = firing.terms.scale(function(operand.term, algebra), change.factor)
    return operands.multivector_result(firing, operand.unit * change, term, [operand])


def grade_part(firing: Firing) -> Value:
    operand = operands.quantity(firing, firing.sources[0])
    blades = operand.form.algebra.of_grades([firing.edge.detail])
    term = firing.terms.project(operand.term, frozenset(blades))
    hint = f"its operand is {firing.words.type(firing.type(operand.vertex))}"
    if operand.form.is_real and firing.edge.detail == 0:
        return Value(Quantity(operand.unit, operand.form), operand.term)
    return operands.multivector_result(firing, operand.unit, term, [operand], hint)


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
    if not operand.form.is_real and firing.terms.is_singular(operand.term):
        raise _singular(firing, operand, "be normalised")
    return operands.result(firing, ONE, firing.terms.normalize(operand.term), [operand])


def _sole_operand(firing: Firing) -> Operand:
    operand = operands.quantity(firing, firing.sources[0])
    _bounded_algebra(firing, [operand, operand])
    return operand


def _transcendental(firing: Firing, name: str, function: Callable[[Term], Term]) -> Value:
    operand = _sole_operand(firing)
    operands.dimensionless(firing, operand, f"the argument of `{name}`")
    return operands.result(firing, ONE, function(operand.term), [operand])


def _raised(firing: Firing, base: Term, exponent: Fraction) -> Term:
    if abs(exponent) > _LARGEST_EXPANDED_POWER or firing.terms.value(base) == 0:
        return firing.terms.symbol((base, exponent), REAL)
    return firing.terms.power(base, exponent)


def _run_time_power(firing: Firing) -> Value:
    source, raised_to = firing.sources
    role = "the base of a power whose exponent is not a constant fraction"
    operands.dimensionless(firing, operands.real(firing, source, role), role)
    if not isinstance(firing.type(raised_to), Int):
        operands.dimensionless(
            firing, operands.real(firing, raised_to, "an exponent"), "an exponent"
        )
    return firing.opaque(REAL)


def _inverted(firing: Firing, operand: Operand) -> Term:
    if operand.form.is_real and not firing.terms.blades(operand.term):
        return firing.terms.symbol(firing.vertex, REAL)  # floating point gives an infinity
    if not operand.form.is_real and firing.terms.is_singular(operand.term):
        raise _singular(firing, operand, "be inverted")
    return firing.terms.inverse(operand.term)


def _singular(firing: Firing, operand: Operand, action: str) -> DiagnosticError:
    message = f"{firing.words.quote(operand.vertex)} is null, so it cannot {action}"
    hint = "that would divide by its norm, which is always zero"
    return firing.error(Code.GRADE_MISMATCH, message, hint=hint)


def _bounded_algebra(firing: Firing, factors: Sequence[Operand]) -> Algebra:
    algebra = operands.algebra_of(firing, factors)
    blades = len(factors[0].form.blades)
    for factor in factors[1:]:
        pairs = blades * len(factor.form.blades)
        if pairs > limits.BLADE_PAIRS:
            message = (
                f"this multiplies {pairs:,} pairs of blades; the limit is {limits.BLADE_PAIRS:,}"
            )
            hint = "list the grades or blades that the operands really have in their types"
            raise firing.error(Code.LIMIT_EXCEEDED, message, hint=hint)
        blades = min(pairs, 1 << algebra.size)
    return algebra


def _refuse_plain_numbers(firing: Firing, how: Multiplication) -> None:
    operator = how.operator and how.operator.of(firing.words.source)
    if how.operator is None or operator not in _INTEGER_SPELLINGS:
        return
    types = [firing.type(source) for source in firing.sources]
    if not all(
        isinstance(each, Int | Bare)
        or (
            isinstance(each, Quantity)
            and each.form.is_real
            and (each.form.blades or each.form.algebra is REALS)
        )
        for each in types
    ):
        return
    left, right = (firing.words.text(source) for source in firing.sources)
    meanings, fixes = [], []
    if operator == "^":
        meanings.append("`**` for a power")
        exponent = firing.graph.edges[firing.sources[1]].rule
        if not isinstance(types[0], Int) or exponent in (Rule.NUMBER, Rule.CONSTANT):
            fixes.append(Fix.replacing("Write `**`", firing.words.place(how.operator), "**"))
    meanings.append(f"`{_INTEGER_SPELLINGS[operator]}` for the bits of ints")
    if not any(isinstance(each, Quantity) for each in types):
        written = f"{_INTEGER_SPELLINGS[operator]}({left}, {right})"
        fixes.append(firing.words.rewrite(f"Write `{written}`", firing.vertex, written))
    name = "sandwich product" if operator == ">>" else how.product.value
    error = firing.error(
        Code.TYPE_MISMATCH,
        f"`{operator}` is the {name} of multivectors, and these are plain numbers; "
        f"use {listed(meanings, 'or')}",
        fixes=fixes,
    )
    is_habit = firing.graph.edges[firing.sources[1]].rule is Rule.NUMBER
    raise firing.whatever_the_numbers(error) if is_habit else error
