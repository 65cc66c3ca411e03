"""The plain values of a chip's settings. Each reader gives None once it has reported an error."""

import re
from collections.abc import Sequence
from typing import TypeVar

from graticule_language import limits
from graticule_language.chips.blueprint import Pair, Written
from graticule_language.chips.fabric import PowerState
from graticule_language.chips.vocabulary import FORMATS, Parameter, Sign, unit_of
from graticule_language.diagnostics import Code
from graticule_language.display import show_type
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.prose import listed_names
from graticule_language.suggestions import closest, replacements
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import items
from graticule_language.types import Array, Bool, Int, Tuple, Type

T = TypeVar("T")

_ANY_INT = re.compile(r"u?int([1-9]|[1-5][0-9]|6[0-4])")
_MEMBERS = {
    "family": "a family",
    "operations": "an operation",
    "formats": "a format",
    "emulated": "a format",
    "exact_formats": "a format",
    "default_format": "a format for `real`",
    "power_states": "a power state",
    "kind": "a kind of link",
}
_ADDRESS = "an address, `(column, row)`"
_PAIR = "a pair of addresses, as in `((0, 0), (1, 0))`"


def refuse(context: Context, value: tree.Expression, message: str) -> None:
    context.report(Code.TYPE_MISMATCH, message, value.span)


def count(context: Context, parameter: Parameter, value: tree.Expression) -> int | None:
    return constants.count(context, value, f"`{parameter.name}`", parameter.least, parameter.most)


def amount(context: Context, parameter: Parameter, value: tree.Expression) -> float | None:
    role = f"`{parameter.name}`"
    found = constants.in_unit(context, value, role, unit_of(parameter))
    if found is None:
        return None
    if found < 0 and parameter.sign is not Sign.ANY:
        refuse(context, value, f"{role} cannot be negative")
    elif found < 1 / limits.CHIP_COST and parameter.sign is Sign.POSITIVE:
        fault = "is too low to carry anything" if parameter.unit == "B/s" else "must be above 0"
        refuse(context, value, f"{role} {fault}")
    elif parameter.most == 1 and found > 1:
        refuse(context, value, f"{role} must be at most 1")
    elif parameter.unit == "B":
        return int(found)
    elif abs(found) > limits.CHIP_COST:
        context.report(Code.LIMIT_EXCEEDED, f"{role} is too large", value.span)
    else:
        return found
    return None


def flag(context: Context, parameter: Parameter, value: tree.Expression) -> bool | None:
    found = constants.of_any_type(context, value, f"`{parameter.name}`")
    if found and not isinstance(found.type, Bool):
        refuse(context, value, f"`{parameter.name}` must be `true` or `false`")
        return None
    return bool(found.row[0]) if found else None


def text(context: Context, parameter: Parameter, value: tree.Expression) -> str | None:
    if isinstance(value, tree.String) and value.value.isprintable() and value.value:
        return value.value
    refuse(context, value, f"`{parameter.name}` is a name in quotes, as in `{parameter.example}`")
    return None


def word(context: Context, parameter: Parameter, value: tree.Expression) -> str | None:
    written = value.span.of(context.text)
    if written in parameter.words:
        return parameter.words[parameter.words.index(written)]
    if parameter.words == FORMATS and _ANY_INT.fullmatch(written):
        return written
    what = _MEMBERS[parameter.name.removeprefix("link_")]
    choices = listed_names(parameter.words, "or")
    fixes = replacements(context.place(value.span), closest(written, map(str, parameter.words)))
    context.report(Code.UNKNOWN_NAME, f"{what} is {choices}", value.span, fixes=fixes)
    return None


def words(context: Context, parameter: Parameter, value: tree.Expression) -> frozenset[str] | None:
    found = whole([word(context, parameter, each) for each in items(value)])
    if found and PowerState.RUNNING in parameter.words and PowerState.RUNNING not in found:
        refuse(context, value, "a node's power states must include `running`")
    return frozenset(found) if found else None


def point(
    context: Context, parameter: Parameter, value: tree.Expression
) -> tuple[float, ...] | None:
    if isinstance(value, tree.TupleValue) and len(value.items) == 2:
        return whole([amount(context, parameter, each) for each in value.items])
    refuse(context, value, f"`{parameter.name}` is written out, as in `{parameter.example}`")
    return None


def points(
    context: Context, parameter: Parameter, value: tree.Expression
) -> tuple[tuple[float, ...], ...] | None:
    return whole([point(context, parameter, each) for each in items(value)])


def step(context: Context, parameter: Parameter, value: tree.Expression) -> tuple[int, int] | None:
    found = _addresses(context, value, 1, "a step, `(columns, rows)`")
    if found and len(found) > 1:
        refuse(context, value, f"`{parameter.name}` is one step, as in `{parameter.example}`")
    return found[0].address if found else None


def addresses(context: Context, value: tree.Expression) -> tuple[Written, ...] | None:
    return _addresses(context, value, 1, _ADDRESS)


def pairs(context: Context, value: tree.Expression) -> tuple[Pair, ...] | None:
    found = _addresses(context, value, 2, _PAIR)
    return tuple(zip(found[::2], found[1::2], strict=True)) if found else None


def whole(found: Sequence[T | None]) -> tuple[T, ...] | None:
    kept = tuple(each for each in found if each is not None)
    return kept if len(kept) == len(found) else None


def _addresses(
    context: Context, value: tree.Expression, depth: int, wanted: str
) -> tuple[Written, ...] | None:
    """Those of items that are tuples `depth` deep. An item may be a constant list of such."""
    found = whole([_item(context, each, depth, wanted, True) for each in items(value)])
    return None if found is None else tuple(each for item in found for each in item)


def _item(
    context: Context, value: tree.Expression, depth: int, wanted: str, may_be_list: bool
) -> tuple[Written, ...] | None:
    if isinstance(value, tree.TupleValue) and len(value.items) == 2:
        if depth == 1:
            ints = whole(
                [constants.integer(context, each, "a column or row") for each in value.items]
            )
            return (Written((ints[0], ints[1]), value.span),) if ints else None
        ends = whole([_item(context, each, 1, _ADDRESS, False) for each in value.items])
        return (*ends[0], *ends[1]) if ends else None
    constant = constants.of_any_type(context, value, "an address")
    if constant is None:
        return None
    element = constant.type
    while may_be_list and isinstance(element, Array):
        element = element.element
    if not _is_nested_pair(element, depth):
        refuse(context, value, f"this must be {wanted}, but it is {show_type(constant.type)}")
        return None
    numbers = [int(each) for each in constant.row]
    return tuple(
        Written(each, value.span) for each in zip(numbers[::2], numbers[1::2], strict=True)
    )


def _is_nested_pair(type_: Type, depth: int) -> bool:
    if depth == 0:
        return isinstance(type_, Int)
    parts = type_.items if isinstance(type_, Tuple) else ()
    return len(parts) == 2 and all(_is_nested_pair(each, depth - 1) for each in parts)
