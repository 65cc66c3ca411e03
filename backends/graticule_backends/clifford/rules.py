"""What the verifier asks of each operation of the dialect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

from graticule_backends.clifford import geometry
from graticule_backends.clifford.types import (
    BOOL,
    EXPONENT,
    INT,
    ONE,
    REALS,
    Array,
    MismatchError,
    Quantity,
    Tuple,
    Type,
    Unit,
    number_count,
)
from graticule_language.algebra.clifford import Product
from graticule_language.units.unit import Exponent

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Use:
    """An operation with one result."""

    operands: Sequence[Type]
    result: Type
    attributes: Mapping[str, object]

    def attribute(self, name: str, kind: type[_T]) -> _T:
        if not isinstance(value := self.attributes.get(name), kind):
            raise MismatchError(f"it needs the attribute `{name}`")
        return value

    @property
    def quantities(self) -> list[Quantity]:
        """The operands, and then the result."""
        return [_as(each, Quantity) for each in (*self.operands, self.result)]

    @property
    def is_on_ints(self) -> bool:
        if not isinstance(self.result, str):
            return False
        for each in self.operands:
            require_same(each, self.result)
        return True


def require_same(found: object, wanted: object) -> None:
    if found != wanted:
        raise MismatchError(f"expected {wanted}, but found {found}")


def _as(type_: Type, kind: type[_T]) -> _T:
    if not isinstance(type_, kind):
        wanted = {Quantity: "a real or a multivector", Array: "an array", Tuple: "a tuple"}
        raise MismatchError(f"expected {wanted.get(kind, 'an int or a bool')}, but found {type_}")
    return type_


def _require_unit(found: Quantity, wanted: Unit, *sources: Quantity) -> None:
    """Zero has any unit."""
    if all(each.blades for each in (found, *sources)) and not found.unit.has_steps_of(wanted):
        raise MismatchError(f'wrong unit: expected "{wanted}", but found "{found.unit}"')


def _require_blades(found: Quantity, wanted: Quantity, is_subset: bool = False) -> None:
    algebra = geometry.common_space(found, wanted).algebra
    if found.blades == wanted.blades or (is_subset and set(found.blades) <= set(wanted.blades)):
        return
    if set(found.grades) <= set(wanted.grades) if is_subset else found.grades == wanted.grades:
        names = ([algebra.blade_name(x) for x in each.blades] for each in (wanted, found))
        raise MismatchError("wrong blades: expected {}, but found {}".format(*names))
    expected = f"{'at most ' * is_subset}{wanted.grades}"
    raise MismatchError(f"wrong grades: expected {expected}, but found {found.grades}")


def _inferred(infer: Callable[..., Quantity], use: Use) -> None:
    *operands, result = use.quantities
    wanted = infer(*operands)
    _require_blades(result, wanted)
    _require_unit(result, wanted.unit, wanted)


def _sum(use: Use) -> None:
    if not use.is_on_ints:
        *terms, result = use.quantities
        _require_blades(result, geometry.total(terms, result))
        for term in terms:
            _require_unit(term, result.unit, result)


def _grade(use: Use) -> None:
    source, result = use.quantities
    _require_blades(result, source, is_subset=True)
    _require_unit(result, source.unit)


def _real(type_: Quantity) -> Quantity:
    if type_.space != REALS:
        raise MismatchError(f"wrong grades: expected a real, but found {type_}")
    return type_


def _on_reals(use: Use, unit: Unit | None = None) -> None:
    """All in `unit`, or else in one unit."""
    if unit is not None or not use.is_on_ints:
        quantities = use.quantities
        for each in map(_real, quantities):
            _require_unit(each, unit or quantities[-1].unit, quantities[-1])


def _ratio(use: Use) -> None:
    a, b, result = map(_real, use.quantities)
    _require_unit(a, b.unit, b)
    _require_unit(result, ONE)


def _compare(use: Use) -> None:
    require_same(use.result, BOOL)
    _on_reals(Use(use.operands[:1], use.operands[1], {}))


def _on_ints(use: Use) -> None:
    if not use.is_on_ints:
        _as(use.result, str)


def _function(exponent: Exponent | None, use: Use) -> None:
    """It stays among the products of its operand's blades. With no exponent there is no unit."""
    source, result = use.quantities
    reached = Quantity.of(ONE, source.space, source.space.algebra.closure(source.blades))
    _require_blades(result, reached, is_subset=True)
    _require_unit(result, source.unit ** (exponent or 0), source)
    if exponent is None:
        _require_unit(source, ONE)


def _power(use: Use) -> None:
    if not EXPONENT.fullmatch(exponent := use.attribute("exponent", str)):
        raise MismatchError('its exponent must be a fraction, such as "-1/2"')
    if not use.is_on_ints:
        _function(Fraction(exponent), use)


def _norm(use: Use) -> None:
    source, result = use.quantities
    _require_unit(_real(result), source.unit, source)


def _coefficient(use: Use) -> None:
    source, result = use.quantities
    blade = source.space.blade(use.attribute("blade", str))
    _require_unit(_real(result), source.unit / source.space.blade_unit(blade), source)


def _quotient(a: Quantity, b: Quantity) -> Quantity:
    return Quantity.of(a.unit / _real(b).unit, a.space, frozenset(a.blades))


def _floor(use: Use) -> None:
    _require_unit(_real(_as(use.operands[0], Quantity)), ONE)
    _as(use.result, str)


def _convertible(source: Type, target: Type, is_tangent: bool, may_drop: bool) -> None:
    """A tangent may gain or lose the unit of its direction, so its dimension is free."""
    match source, target:
        case (Tuple(()), _) | (_, Tuple(())) | (str(), str()):
            pass
        case str(), Quantity():
            _convertible(Quantity(), target, is_tangent, may_drop)
        case Quantity(), Quantity():
            geometry.common_space(source, target)
            if not may_drop:
                _require_blades(source, target, is_subset=True)
            if not (is_tangent or source.unit.is_generic or target.unit.is_generic):
                _require_unit(target, Unit(source.unit.dimension, target.unit.scale), source)
        case Array(), Array() if source.length == target.length:
            _convertible(source.element, target.element, is_tangent, may_drop=True)
        case Tuple(), Tuple() if len(source.items) == len(target.items):
            for pair in zip(source.items, target.items, strict=True):
                _convertible(*pair, is_tangent, may_drop=True)
        case _:
            raise MismatchError(f"{source} cannot be converted to {target}")


def _constant(use: Use) -> None:
    found, wanted = len(use.attribute("value", tuple)), number_count(use.result)
    require_same(f"{found} numbers", f"{wanted} numbers")


def _empty(use: Use) -> None:
    _as(use.result, Array)


def _pack(use: Use) -> None:
    result = use.result
    if isinstance(result, Array):
        require_same(f"{len(use.operands)} operands", f"{result.length} operands")
        result = Tuple((result.element,) * result.length)
    require_same(Tuple(tuple(use.operands)), result)


def part_at(whole: Type, path: Sequence[Any]) -> Type:
    """Each step is an item's number, or -1 for an index that is an operand."""
    for step in path:
        if not isinstance(step, int):
            raise MismatchError("a path is made of whole numbers")
        if isinstance(whole, Array) and step in range(-1, whole.length):
            whole = whole.element
        elif step in range(len(items := _as(whole, Tuple).items)):
            whole = items[step]
        else:
            raise MismatchError(f"{whole} has no item {step}")
    return whole


def _index(use: Use) -> None:
    require_same(use.operands[1], INT)
    require_same(use.result, _as(use.operands[0], Array).element)


def _update(use: Use) -> None:
    path = use.attribute("path", tuple)
    wanted = (use.result, part_at(use.result, path), *[INT] * path.count(-1))
    require_same(Tuple(tuple(use.operands)), Tuple(wanted))


def summed(arrays: Sequence[Type]) -> Quantity | None:
    """The type of the sum of one array's elements, or of the products of two's. None of ints."""
    first, *others = (_as(each, Array).element for each in arrays)
    if not isinstance(first, Quantity):
        return None
    if others:
        return geometry.product(Product.GEOMETRIC, first, _as(others[0], Quantity))
    return geometry.total([first], first)


def _reduction(use: Use) -> None:
    require_same(*(_as(use.operands[at], Array).length for at in (0, -1)))
    if (wanted := summed(use.operands)) is None:
        _as(use.result, str)
    else:
        _inferred(lambda: wanted, Use((), use.result, {}))


def _each(names: str, arity: int | None, rule: Callable[[Use], None]) -> "dict[str, Rule]":
    return dict.fromkeys(names.split(), (arity, rule))


Rule = tuple[int | None, Callable[[Use], None]]
"""How many operands it takes, if that is fixed, and its check, which raises MismatchError."""

RULES: Mapping[str, Rule] = {
    **{
        name: (2, partial(_inferred, partial(geometry.product, kind)))
        for name, kind in geometry.PRODUCTS.items()
    },
    "sandwich": (2, partial(_inferred, geometry.sandwich)),
    "div": (2, partial(_inferred, _quotient)),
    **_each("dual undual", 1, partial(_inferred, geometry.dual)),
    **_each("neg reverse", 1, _sum),
    **_each("add sub", 2, _sum),
    "grade": (1, _grade),
    "norm": (1, _norm),
    "coefficient": (1, _coefficient),
    "normalize": (1, partial(_function, 0)),
    "inverse": (1, partial(_function, -1)),
    "sqrt": (1, partial(_function, Fraction(1, 2))),
    **_each("exp log", 1, partial(_function, None)),
    "power": (1, _power),
    "abs": (1, _on_reals),
    **_each("min max", 2, _on_reals),
    **_each("sin cos tan asin acos", 1, partial(_on_reals, unit=ONE)),
    "pow": (2, partial(_on_reals, unit=ONE)),
    "atan2": (2, _ratio),
    **_each("equal not_equal less less_equal", 2, _compare),
    "not": (1, _on_ints),
    **_each("mul floor_div mod bit_and bit_or bit_xor", 2, _on_ints),
    **_each("shift_left shift_right shift_right_unsigned", 2, _on_ints),
    "floor": (1, _floor),
    "convert": (1, lambda use: _convertible(use.operands[0], use.result, False, False)),
    "convert_tangent": (1, lambda use: _convertible(use.operands[0], use.result, True, True)),
    "constant": (0, _constant),
    "empty": (0, _empty),
    "pack": (None, _pack),
    "repeat": (1, lambda use: require_same(use.operands[0], _as(use.result, Array).element)),
    "field": (
        1,
        lambda use: require_same(
            use.result, part_at(use.operands[0], [use.attribute("item", int)])
        ),
    ),
    "index": (2, _index),
    "update": (None, _update),
    **_each("sum exact_sum", 1, _reduction),
    **_each("dot exact_dot", 2, _reduction),
}
