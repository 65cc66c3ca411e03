"""Words for a dimension mismatch."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graticule_analysis.checks.dimensions.elimination import Solution
from graticule_analysis.checks.dimensions.equations import (
    Agreement,
    Equation,
    Requirement,
    Side,
    origin,
)
from graticule_analysis.checks.dimensions.fixes import (
    forgotten_units,
    is_bare_number,
    is_generic,
    missing_factor,
    rescalings,
)
from graticule_analysis.checks.wording import Wording
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label
from graticule_language.hypergraph import Rule
from graticule_language.types import Bare, Quantity
from graticule_language.units.built_in import step_of
from graticule_language.units.unit import Atom, Unit

# Written with an operator or a call that holds both operands, so the whole of it is at fault.
_OPERATORS = (Rule.ADD, Rule.SUBTRACT, Rule.COMPARE, Rule.MIN, Rule.MAX, Rule.ATAN2, Rule.EQUATION)


def mismatch(
    words: Wording,
    solution: Solution,
    equation: Equation,
    causes: Iterable[Atom | Equation],
    left_is_odd: bool,
) -> Diagnostic:
    left, right = solution.readable(equation.left), solution.readable(equation.right)
    if isinstance(equation.reason, Agreement):
        diagnostic = _disagreement(words, equation, equation.reason, left, right, left_is_odd)
    else:
        diagnostic = _unmet(words, equation.reason, left, right)
    labels = {label.place: label for label in diagnostic.labels}
    for label in _traced(words, solution, equation, causes):
        labels.setdefault(label.place, label)
    return replace(diagnostic, labels=tuple(labels.values()))


def _disagreement(
    words: Wording,
    equation: Equation,
    reason: Agreement,
    left: Unit,
    right: Unit,
    left_is_odd: bool,
) -> Diagnostic:
    first, second = reason.left, reason.right
    is_operator = words.graph.edges[equation.edge].rule in _OPERATORS
    # A number without a unit is the likelier mistake, whichever side it is on.
    culprit, found, wanted = second, right, left
    if _is_bare_number(words, first) != _is_bare_number(words, second):
        left_is_odd = _is_bare_number(words, first)
    if left_is_odd and not first.subject:
        culprit, found, wanted = first, left, right
    # A factor without a unit on the other side may be what is amiss there.
    other = first if culprit is second else second
    others = forgotten_units(words, other, wanted, found, culprit)
    if words.graph.edges[equation.edge].rule is Rule.ADD:
        wanted = step_of(wanted)
    fixes = [*rescalings(words, culprit, found, wanted, other)]
    if not _is_bare_number(words, culprit):
        fixes[-1:-1] = others
    return Diagnostic(
        Code.DIMENSION_MISMATCH,
        f"cannot {reason.verb} {first.name(words)}, {words.quantity(left)}, "
        f"and {second.name(words)}, {words.quantity(right)}",
        words.graph.place(equation.edge if is_operator else second.vertex),
        (_label(words, first, left), _label(words, second, right)),
        _hint(words, culprit, found, wanted),
        tuple(fixes),
    )


def _unmet(words: Wording, reason: Requirement, found: Unit, wanted: Unit) -> Diagnostic:
    side, expectation = reason.found, reason.expectation
    labels = [_label(words, side, found)]
    fixes = list(rescalings(words, side, found, wanted))
    if expectation.place:
        labels.append(Label(expectation.place, f"{words.quantity(wanted)} is expected"))
    declared = expectation.type
    if expectation.editable and expectation.place and isinstance(declared, Quantity):
        written = words.type(replace(declared, unit=found, bounds=None))
        retype = Fix.replacing(f"Change the type to `{written}`", expectation.place, written)
        # After the units that may have been left out, and before multiplying by one.
        fixes.insert(len(fixes) if _is_bare_number(words, side) else -1, retype)
    verb = "is" if isinstance(side.type, Quantity | Bare) else "holds"
    return Diagnostic(
        Code.DIMENSION_MISMATCH,
        f"{expectation.role} must {'be' if verb == 'is' else 'hold'} {words.quantity(wanted)}, "
        f"but {side.name(words)} {verb} {words.quantity(found)}",
        words.graph.place(side.vertex),
        tuple(labels),
        _hint(words, side, found, wanted),
        tuple(fixes),
    )


def _traced(
    words: Wording, solution: Solution, failed: Equation, causes: Iterable[Atom | Equation]
) -> Iterator[Label]:
    """A label for each member of the unsat core."""
    for cause in causes:
        if isinstance(cause, Atom):
            vertex = origin(cause.symbol)[0]
            stated = words.quantity(Unit.of(cause))
            yield Label(
                words.graph.place(vertex), f"{words.quote(vertex)} is stated to be {stated}"
            )
        elif cause is not failed:
            side = cause.sides[-1]
            needed = words.quantity(solution.apply(cause.right))
            yield Label(words.graph.place(side.vertex), f"here it has to be {needed}")


def _hint(words: Wording, side: Side, found: Unit, wanted: Unit) -> str:
    if _is_bare_number(words, side):
        return f"a bare number is dimensionless; give it a unit, such as [{words.unit(wanted)}]"
    missing = missing_factor(found, wanted)
    if is_generic(missing):
        return "a generic unit must work for every choice of it, so it equals only itself"
    return f"{side.name(words)} lacks a factor that is {words.quantity(missing)}"


def _is_bare_number(words: Wording, side: Side) -> bool:
    return is_bare_number(words.graph, side.vertex)


def _label(words: Wording, side: Side, unit: Unit) -> Label:
    prefix = f"{side.subject} is " if side.subject else ""
    return Label(words.graph.place(side.vertex), prefix + words.quantity(unit))
