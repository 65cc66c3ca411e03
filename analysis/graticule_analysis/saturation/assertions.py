"""Rules for what a test asserts."""

from dataclasses import replace

from graticule_analysis.checks.dimensions.equations import Agreement
from graticule_analysis.saturation import conformance, operands, scales
from graticule_analysis.saturation.firing import Firing, Value
from graticule_language.hypergraph import Expectation
from graticule_language.types import BOOL, Array, Bare, Form, Quantity, Tuple, Type, map_leaves
from graticule_language.units.built_in import step_of


def assertion(firing: Firing) -> Value:
    """It has no value. What the test reports to its runner is kept as `firing.reported`."""
    if len(firing.sources) == 1:
        conformance.expect(firing, firing.sources[0], Expectation(BOOL, "what is asserted"))
        firing.reported = BOOL
    else:
        firing.reported = _closeness(firing)
    return Value(Tuple(()), firing.terms.pack([]))


def _closeness(firing: Firing) -> Type:
    """The two values in one type, and the tolerance in their unit."""
    found, wanted, tolerance = firing.sources
    reason = Agreement(firing.side(found), firing.side(wanted), "compare")
    joined = conformance.join(firing, firing.type(found), firing.type(wanted), reason)

    def plain(leaf: Type) -> Type:
        if isinstance(leaf, Bare):
            leaf = conformance.as_quantity(firing, leaf)
        if not isinstance(leaf, Quantity):
            return leaf
        return replace(leaf, form=Form.of(leaf.form.algebra, leaf.form.blades or (0,)))

    compared = inner = map_leaves(joined, plain)
    while isinstance(inner, Array):
        inner = inner.element
    if not isinstance(inner, Quantity):
        hint = "compare fields one by one, and ints with `assert(a == b)`"
        raise firing.wrong_type(found, "a real, a multivector or an array of them", hint)
    given = operands.quantity(firing, tolerance, points=True).unit
    if given.offset:
        raise scales.point_misused(firing, tolerance, given, "a tolerance")
    # A point is dimensionless, but its tolerance is more naturally in its coordinates' metres.
    units = map(inner.coefficient_unit, inner.form.blades)
    unit = next((each for each in units if each.dimension == given.dimension), inner.unit)
    step = Quantity(step_of(unit) if unit.offset else unit)
    conformance.expect(firing, tolerance, Expectation(step, "the tolerance"))
    return Tuple((compared, compared, step))
