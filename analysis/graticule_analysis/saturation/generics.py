"""Works out a callee's generic arguments from the types of the arguments that it is given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count, product

from graticule_analysis.saturation.firing import Firing
from graticule_language.algebra.clifford import REALS
from graticule_language.diagnostics import Code
from graticule_language.elaborate.results import Generic, Header
from graticule_language.hypergraph import Callee, Size
from graticule_language.types import (
    INT,
    REAL,
    Array,
    Bare,
    Form,
    Int,
    Port,
    Quantity,
    Tuple,
    Type,
    map_leaves,
    mixed_ints,
    mixed_reals,
)
from graticule_language.units.unit import ONE, AtomKind, Unit

_BARE_AS: tuple[Type, ...] = (INT, REAL)


def candidates(
    firing: Firing, callee: Callee, header: Header, given: Sequence[Type]
) -> Iterator[tuple[Generic, ...]]:
    """The narrowest first. A whole bare number is an `int`, and a multivector that is always zero
    stays one, unless only `real` works."""
    found = _matched(firing, callee, header, given)
    tried = set()
    for keeps_zeros, bare_as in product((True, False), _BARE_AS):
        arguments = tuple(_closed(name, x, bare_as, keeps_zeros) for name, x in found.items())
        if arguments not in tried:
            tried.add(arguments)
            yield arguments


def _matched(
    firing: Firing, callee: Callee, header: Header, given: Sequence[Type]
) -> dict[str, Generic]:
    """A type is the first that it meets, widened to cover the others. The call checks the fit."""
    if not header.generics:
        return {}
    found: dict[str, list[Generic]] = defaultdict(list)
    for name, size in callee.sizes:
        found[name].append(size)
    for type_, parameter in zip(given, header.parameters, strict=True):
        for name, generic in _matches(header, parameter.type, type_):
            found[name].append(generic)
    arguments: dict[str, Generic] = {}
    for name, stand_in in header.generics:
        if not found[name]:
            hint = f"give it by name, as in `{name} = 4`" if isinstance(stand_in, Size) else None
            message = f"the arguments do not say what `{name}` of `{callee.declaration.name}` is"
            raise firing.error(Code.TYPE_MISMATCH, message, hint=hint)
        types = [each for each in found[name] if not isinstance(each, Size)]
        arguments[name] = reduce(_widened, types) if types else found[name][0]
    return arguments


def _matches(header: Header, pattern: Type | None, given: Type) -> Iterator[tuple[str, Generic]]:
    sizes = {each.value: name for name, each in header.generics if isinstance(each, Size)}
    match pattern, given:
        case Quantity(generic=str(name)), _ if not isinstance(given, Port):
            # `T[m]` states the unit itself, and leaves only the rest to `T`.
            yield name, map_leaves(given, _without_unit) if pattern.unit != ONE else given
        case Array(), Array():
            if pattern.spelling and pattern.spelling == sizes.get(pattern.length):
                yield pattern.spelling, Size(given.length, given.spelling)
            yield from _matches(header, pattern.element, given.element)
        case Tuple(), Tuple():
            for item, given_item in zip(pattern.items, given.items, strict=False):
                yield from _matches(header, item, given_item)
        case Port(), Port():
            counts = zip(pattern.shape, given.shape, strict=False)
            yield from ((sizes[ours], Size(theirs)) for ours, theirs in counts if ours in sizes)
            yield from _matches(header, pattern.token, given.token)


def _without_unit(leaf: Type) -> Type:
    return replace(leaf, unit=ONE) if isinstance(leaf, Quantity) else leaf


def _closed(name: str, covering: Generic, bare_as: Type, keeps_zeros: bool) -> Generic:
    if isinstance(covering, Size):
        return covering
    numbers = count()

    def close(leaf: Type) -> Type:
        match leaf:
            case Bare():
                return bare_as if leaf.whole else REAL
            case Int():
                return replace(leaf, bounds=None)
            case Quantity():
                unit = leaf.unit.plain
                if any(atom.kind is not AtomKind.NAMED for atom, _ in unit.powers):
                    unit = Unit.variable(f"'{name}{next(numbers) or ''}")
                # `0[m]` has no blades either, but stands for a real.
                is_kept = leaf.form.blades or (keeps_zeros and leaf.form.algebra is not REALS)
                form = leaf.form if is_kept else REAL.form
                return replace(leaf, unit=unit, bounds=None, form=form)
        return leaf

    return map_leaves(covering, close)


def _widened(left: Type, right: Type) -> Type:
    match left, right:
        case Bare(), Bare():
            return replace(left, whole=left.whole and right.whole, zero=left.zero and right.zero)
        case Bare(), Quantity() if not left.zero:
            return replace(right, form=_union(right.form, REAL.form))
        case Quantity(), Bare():
            return _widened(right, left)
        case (Bare(), _) | (Tuple(()), _):  # the latter is the absent value of a `none`
            return right
        case Quantity(), Quantity():
            form = _union(left.form, right.form)
            named = mixed_reals(left.format, right.format) if form.is_real else None
            return replace(left, form=form, format=named)
        case Int(), Int():
            return Int(mixed_ints(left.format, right.format))
        case Array(), Array():
            return replace(left, element=_widened(left.element, right.element))
        case Tuple(), Tuple() if len(left.items) == len(right.items):
            return replace(left, items=tuple(map(_widened, left.items, right.items)))
    return left


def _union(left: Form, right: Form) -> Form:
    algebra = right.algebra if left.is_real else left.algebra
    if left == right or (not right.is_real and right.algebra != algebra):
        return left
    return Form.of(algebra, {*left.blades, *right.blades})
