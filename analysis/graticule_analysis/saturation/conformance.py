"""Whether a value can stand where a type is expected, and the type that covers two values."""

from dataclasses import replace

from graticule_analysis.checks.dimensions.equations import Agreement, Requirement, Side
from graticule_analysis.checks.grades import Term
from graticule_analysis.saturation import formats, scales
from graticule_analysis.saturation.firing import Firing, Fit
from graticule_analysis.saturation.results import ZERO
from graticule_language.algebra.clifford import REALS, Algebra
from graticule_language.diagnostics import Code, DiagnosticError, Fix, Label
from graticule_language.formats import INT32, working
from graticule_language.hypergraph import Expectation, Rule, Vertex
from graticule_language.types import (
    INT,
    NOTHING,
    REAL,
    Array,
    Bare,
    Bool,
    Form,
    Int,
    Quantity,
    Struct,
    Tuple,
    Type,
    Unknown,
    is_known,
    leaves,
    mixed_ints,
    mixed_reals,
    optional,
)
from graticule_language.units.unit import ONE

_NONE = optional(NOTHING)


class _Incompatible(Exception):
    def __init__(self, left: Type, right: Type) -> None:
        self.left, self.right = left, right
        self.is_between_numbers = all(
            isinstance(each, Int | Bare | Quantity) for each in (left, right)
        )


def expect(firing: Firing, vertex: Vertex, expectation: Expectation) -> Term:
    """Records what is asked of a source, and gives its term as one of the expected type."""
    wanted, term = expectation.type, firing.term(vertex)
    side = Side(vertex, formats.as_written(firing, vertex, wanted))
    if side.type != firing.type(vertex) or formats.may_wrap(firing, vertex, wanted):
        term = firing.terms.symbol((firing.vertex, vertex), wanted)
    return expect_side(firing, side, term, expectation)


def expect_side(firing: Firing, side: Side, term: Term, expectation: Expectation) -> Term:
    expected = expectation.type
    try:
        _conform(firing, side.type, expected, Requirement(side, expectation))
    except _Incompatible as clash:
        error = _mismatch(firing, side, expectation, clash)
        if not clash.is_between_numbers:
            could_fit = isinstance(clash.right, Quantity) and expected != NOTHING
            firing.whatever_the_numbers(error, *[side.vertex] * could_fit)
        firing.diagnostics.append(error.diagnostic)
    except DiagnosticError as error:
        firing.diagnostics.append(error.diagnostic)
    else:
        if not is_known(side.type) or not is_known(expected):
            return firing.terms.symbol((firing.vertex, side.vertex), expected)
        if not _is_geometric(side.type) and not _is_geometric(expected):
            return term
        filled = replace(side, type=_filled(side.type, expected))
        firing.fits.append(Fit(filled, term, expectation))
        return firing.terms.ascribed(term, expected)
    return firing.terms.symbol((firing.vertex, side.vertex), expected)


def join(firing: Firing, left: Type, right: Type, reason: Agreement) -> Type:
    """The type of a value that may be either. Units and bare numbers follow the left one."""
    try:
        return _join(firing, left, right, reason)
    except _Incompatible as clash:
        words = firing.words
        first, second = (side.name(words) for side in (reason.left, reason.right))
        error = firing.error(
            Code.TYPE_MISMATCH,
            f"cannot {reason.verb} {first}, which is {words.type(left)}, "
            f"and {second}, which is {words.type(right)}",
            reason.right.vertex,
            _hint(clash),
            _conversions(firing, reason.right, clash.left),
            [Label(firing.graph.place(reason.left.vertex), words.type(left))],
        )
        if not clash.is_between_numbers:
            firing.whatever_the_numbers(error, reason.left.vertex, reason.right.vertex)
        raise error from None


def as_quantity(firing: Firing, number: Bare) -> Quantity:
    firing.numbers.as_real.add(number.number)
    return ZERO if number.zero else REAL


def common_algebra(left: Form, right: Form) -> Algebra | None:
    """A real belongs to every algebra, though it remembers the one it came from."""
    if right.is_real and (left.algebra is not REALS or not left.is_real):
        return left.algebra
    if left.is_real or left.algebra == right.algebra:
        return right.algebra
    return None


def _are_alike(left: Tuple, right: Tuple) -> bool:
    return len(left.items) == len(right.items) and left.is_optional == right.is_optional


def _filled(found: Type, expected: Type) -> Type:
    """Gives each `none` the type that is expected of it."""
    match found, expected:
        case Tuple(), Tuple():
            items = map(_filled, found.items, expected.items)
            return expected if found == _NONE else replace(found, items=tuple(items))
        case Array(), Array():
            return replace(found, element=_filled(found.element, expected.element))
    return found


def _is_geometric(type_: Type) -> bool:
    if isinstance(type_, Struct):
        return False  # its fields were checked when it was built
    return any(
        isinstance(leaf, Quantity) and (leaf.form.facts or not leaf.form.is_real)
        for leaf in leaves(type_)
    )


def _can_be_nonzero(type_: Type) -> bool:
    if isinstance(type_, Bare):
        return not type_.zero
    return isinstance(type_, Quantity) and bool(type_.form.blades)


def _conform(firing: Firing, found: Type, expected: Type, reason: Requirement) -> None:
    match found, expected:
        # A type parameter may stand for a multivector without blades, which has room for nothing.
        case _, Quantity(form=Form(own, ())) if own is not REALS and _can_be_nonzero(found):
            raise _Incompatible(expected, found)
        case Quantity(), Quantity() if common_algebra(found.form, expected.form):
            firing.equate(found.unit, expected.unit, reason)
            scales.check_passing(firing, reason.found, found.unit, expected.unit)
        case (Unknown(), _) | (_, Unknown()) | (Int(), Int()) | (Bool(), Bool()):
            pass
        case Bare(whole=True), Int():
            firing.numbers.as_int.add(found.number)
        case Bare(), Quantity():
            as_quantity(firing, found)
            if not found.zero:
                firing.equate(ONE, expected.unit, reason)
        case Bare(), Bare():
            firing.numbers.flows.add((found.number, expected.number))
        case Tuple(), Tuple(is_optional=True) if found == _NONE:
            pass
        case Tuple(), Tuple() if _are_alike(found, expected):
            for item, expected_item in zip(found.items, expected.items, strict=True):
                _conform(firing, item, expected_item, reason)
        case Array(), Array() if found.length == expected.length:
            _conform(firing, found.element, expected.element, reason)
        case Struct(), Struct() if found.declaration == expected.declaration:
            pass
        case _:
            raise _Incompatible(expected, found)


def _join(firing: Firing, left: Type, right: Type, reason: Agreement) -> Type:
    match left, right:
        case Quantity(), Quantity() if algebra := common_algebra(left.form, right.form):
            firing.equate(left.unit, right.unit, reason)
            scales.check_comparable(firing, reason.right, right.unit, left.unit)
            scales.check_periodic(firing, reason.right, right.unit, left.unit, reason.left)
            # Facts speak of the numbers in one unit, and do not survive a change of scale.
            is_same = left.form == right.form and left.unit.factor == right.unit.factor
            form = (
                left.form if is_same else Form.of(algebra, {*left.form.blades, *right.form.blades})
            )
            named = mixed_reals(left.format, right.format) if form.is_real else None
            return Quantity(left.unit, form, named, generic=left.generic)
        case (Unknown(), _) | (_, Unknown()) | (Bool(), Bool()):
            return left
        case Int(), Int():
            return Int(mixed_ints(left.format, right.format))
        case Bare(), Bare():
            whole, zero = left.whole and right.whole, left.zero and right.zero
            if not whole and not zero:
                firing.numbers.as_real.update((left.number, right.number))
                return REAL
            firing.numbers.flows.add((right.number, left.number))
            return Bare(left.number, whole, zero)
        case (Bare(whole=True) as bare, Int(sized)) | (Int(sized), Bare(whole=True) as bare):
            firing.numbers.as_int.add(bare.number)
            return Int(sized) if sized and working(sized) != INT32 else INT
        case Bare(), Quantity():
            return _join(firing, _beside(firing, left, right), right, reason)
        case Quantity(), Bare():
            return _join(firing, left, _beside(firing, right, left), reason)
        case Tuple(is_optional=True), Tuple(is_optional=True) if _NONE in (left, right):
            return right if left == _NONE else left
        case Tuple(), Tuple() if _are_alike(left, right):
            pairs = zip(left.items, right.items, strict=True)
            return replace(left, items=tuple(_join(firing, *pair, reason) for pair in pairs))
        case Array(), Array() if left.length == right.length:
            return replace(left, element=_join(firing, left.element, right.element, reason))
        case Struct(), Struct() if left.declaration == right.declaration:
            return left
    raise _Incompatible(left, right)


def _beside(firing: Firing, number: Bare, other: Quantity) -> Quantity:
    quantity = as_quantity(firing, number)
    return replace(quantity, unit=other.unit) if number.zero else quantity


def _mismatch(
    firing: Firing, side: Side, expectation: Expectation, clash: _Incompatible
) -> DiagnosticError:
    words = firing.words
    subject, wanted = side.name(words), words.type(expectation.type)
    hint = _hint(clash)
    if expectation.type == NOTHING and expectation.place is None:
        message = f"the value of {subject} is discarded, as {expectation.role} has none"
        hint = "use it, or name it with `let`"
        if firing.graph.edges[side.vertex].rule is Rule.MERGE:
            hint = "an `if` that starts a statement ends it; as an operand it needs parentheses"
    elif side.type == NOTHING:
        message = f"{expectation.role} must be {wanted}, but there is no value here"
        hint = "a block's value is its last expression, and an `if` has one only with an `else`"
    else:
        message = f"{expectation.role} must be {wanted}, but {subject} is {words.type(side.type)}"
    labels = [Label(expectation.place, f"{wanted} is expected")] if expectation.place else []
    fixes = _conversions(firing, side, expectation.type)
    return firing.error(Code.TYPE_MISMATCH, message, side.vertex, hint, fixes, labels)


def _hint(clash: _Incompatible) -> str | None:
    match clash.left, clash.right:
        case Tuple(is_optional=True), _:
            return "`some(x)` makes an optional value, and `none` is the absent one"
        case _, Tuple(is_optional=True):
            return "get at an optional value with `if let x = … { }` or `or_else(…, fallback)`"
        case Quantity(), Int():
            return "an int does not become a real by itself: write `real(i)`"
        case Int(), Quantity() | Bare():
            return "`floor(x)` turns a real into an int, and `div(a, b)` divides ints"
        case Quantity(), Quantity():
            return "these belong to different algebras"
    return None


def _conversions(firing: Firing, side: Side, wanted: Type) -> list[Fix]:
    if side.subject or firing.graph.edges[side.vertex].rule is Rule.TUPLE:
        return []
    match side.type, wanted:
        case found, Tuple((_, inner), is_optional=True) if type(found) is type(inner):
            function = "some"
        case Int(), Quantity():
            function = "real"
        case Quantity(unit, form), Int() if form.is_real and not unit.dimension:
            function = "floor"
        case _:
            return []
    written = f"{function}({firing.words.text(side.vertex)})"
    return [firing.words.rewrite(f"Convert with `{function}`", side.vertex, written)]
