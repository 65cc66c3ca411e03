"""Words and fixes for a dimension mismatch."""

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
from graticule_analysis.checks.wording import Wording
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label
from graticule_language.hypergraph import Rule
from graticule_language.types import Bare, Quantity
from graticule_language.units.built_in import step_of
from graticule_language.units.naming import coherent
from graticule_language.units.unit import ONE, Atom, AtomKind, Unit

# Written with an operator or a call that holds both operands, so the whole of it is at fault.
_OPERATORS = (Rule.ADD, Rule.SUBTRACT, Rule.COMPARE, Rule.MIN, Rule.MAX, Rule.ATAN2, Rule.EQUATION)


def mismatch(
    words: Wording,
    solution: Solution,
    equation: Equation,
    causes: Iterable[Atom | Equation],
    left_is_odd: bool,
) -> Diagnostic:
    left, right = solution.apply(equation.left), solution.apply(equation.right)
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
    if words.graph.edges[equation.edge].rule is Rule.ADD:
        wanted = step_of(wanted)
    return Diagnostic(
        Code.DIMENSION_MISMATCH,
        f"cannot {reason.verb} {_subject(words, first)}, {words.quantity(left)}, "
        f"and {_subject(words, second)}, {words.quantity(right)}",
        words.graph.place(equation.edge if is_operator else second.vertex),
        (_label(words, first, left), _label(words, second, right)),
        _hint(words, culprit, found, wanted),
        tuple(_rescalings(words, culprit, found, wanted)),
    )


def _unmet(words: Wording, reason: Requirement, found: Unit, wanted: Unit) -> Diagnostic:
    side, expectation = reason.found, reason.expectation
    labels = [_label(words, side, found)]
    fixes = list(_rescalings(words, side, found, wanted))
    if expectation.place:
        labels.append(Label(expectation.place, f"{words.quantity(wanted)} is expected"))
    declared = expectation.type
    if expectation.editable and expectation.place and isinstance(declared, Quantity):
        written = words.type(replace(declared, unit=found, bounds=None))
        retype = Fix.replacing(f"Change the type to `{written}`", expectation.place, written)
        fixes.insert(len(fixes) if _is_bare_number(words, side) else 0, retype)
    verb = "is" if isinstance(side.type, Quantity | Bare) else "holds"
    return Diagnostic(
        Code.DIMENSION_MISMATCH,
        f"{expectation.role} must {'be' if verb == 'is' else 'hold'} {words.quantity(wanted)}, "
        f"but {_subject(words, side)} {verb} {words.quantity(found)}",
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
    missing = _missing_factor(found, wanted)
    if _is_generic(missing):
        return "a generic unit must work for every choice of it, so it equals only itself"
    return f"{_subject(words, side)} lacks a factor that is {words.quantity(missing)}"


def _rescalings(words: Wording, side: Side, found: Unit, wanted: Unit) -> Iterator[Fix]:
    missing = _missing_factor(found, wanted)
    if side.subject or _is_generic(missing) or not isinstance(side.type, Quantity | Bare):
        return
    side = _initialiser(words, side) or side
    edge = words.graph.edges[side.vertex]
    number = words.text(side.vertex).partition("[")[0]
    if edge.rule is Rule.NUMBER and number[-1].isdigit():
        written = number if wanted == ONE else f"{number}[{words.unit(wanted)}]"
        yield words.rewrite(f"Write `{written}`", side.vertex, written)
    elif not found.offset:
        factor = f"1[{words.unit(missing)}]"
        written = f"{words.as_factor(side.vertex)} * {factor}"
        if any(side.vertex in each.sources for _, each in words.graph.with_rule(Rule.POWER)):
            written = f"({written})"
        yield words.rewrite(f"Multiply by `{factor}`", side.vertex, written)


def _initialiser(words: Wording, side: Side) -> Side | None:
    """The bare number that a variable started from, where its unit was forgotten."""
    vertex, edges = side.vertex, words.graph.edges
    while edges[vertex].rule in (Rule.READ, Rule.CARRY):
        vertex = edges[vertex].sources[0]
    if edges[vertex].rule is not Rule.VARIABLE:
        return None
    initial = replace(side, vertex=edges[vertex].sources[0])
    return initial if _is_bare_number(words, initial) else None


def _missing_factor(found: Unit, wanted: Unit) -> Unit:
    quotient = wanted / found
    is_plain = len(quotient.powers) <= 2 and not any(atom.offset for atom, _ in quotient.powers)
    return quotient if is_plain else coherent(quotient)


def _is_generic(unit: Unit) -> bool:
    return any(atom.kind is AtomKind.GENERIC for atom, _ in unit.powers)


def _is_bare_number(words: Wording, side: Side) -> bool:
    edge = words.graph.edges[side.vertex]
    return edge.rule is Rule.NUMBER and edge.detail.unit is None


def _subject(words: Wording, side: Side) -> str:
    return side.subject or words.quote(side.vertex)


def _label(words: Wording, side: Side, unit: Unit) -> Label:
    prefix = f"{side.subject} is " if side.subject else ""
    return Label(words.graph.place(side.vertex), prefix + words.quantity(unit))
