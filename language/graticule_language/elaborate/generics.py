"""Generic parameters. A generic declaration is elaborated again for each set of arguments.

On its own it is elaborated with stand-ins, so that it is checked and can be hovered over before
anything uses it: an arbitrary size for each size, and a marked real for each type.
"""

import re
from collections.abc import Sequence

from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.elaborate import constants
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Generic, Header
from graticule_language.hypergraph import Size
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.types import Quantity

# Stand-ins are distinct multiples of this, so halves, thirds and quarters of them are whole.
_STAND_IN_STEP = 12
_FIRST_STAND_IN = 60


def bind(context: Context, declared: Sequence[tree.Parameter]) -> tuple[tuple[str, Generic], ...]:
    spans: dict[str, Span] = {}
    for position, parameter in enumerate(declared):
        name = parameter.name
        if name.text in spans:
            context.report_repeat("a generic parameter", name, spans[name.text])
        spans[name.text] = name.span
        if parameter.type is not None and parameter.type.span.of(context.text) != "int":
            message = "a generic parameter is a type, as in `<T>`, or a size, as in `<N: int>`"
            context.report(Code.TYPE_MISMATCH, message, parameter.span)
        stand_in: Generic = Quantity(generic=name.text)
        if parameter.type is not None:
            stand_in = Size(_FIRST_STAND_IN + position * _STAND_IN_STEP, name.text)
        context.generics[name.text] = context.given[position] if context.given else stand_in
    return tuple(context.generics.items())


def size(context: Context, expression: tree.Expression, role: str, least: int = 1) -> Size | None:
    """A constant count. If it rests on a stand-in, it keeps its spelling for display."""
    value = constants.count(context, expression, role, least, limits.VALUE_SCALARS)
    if value is None:
        return None
    text = " ".join(expression.span.of(context.text).split())
    named = {
        name: generic
        for name, generic in context.generics.items()
        if isinstance(generic, Size) and name in re.findall(r"\w+", text)
    }
    if not any(generic.spelling for generic in named.values()):
        return Size(value)

    def spelt(match: re.Match[str]) -> str:
        if match[0] not in named:
            return match[0]
        inner = named[match[0]].spelling or str(named[match[0]].value)
        return inner if inner.isalnum() or match[0] == text else f"({inner})"

    return Size(value, re.sub(r"\w+", spelt, text))


def given_sizes(
    context: Context, header: Header, arguments: Sequence[tree.Argument]
) -> tuple[list[tree.Argument], tuple[tuple[str, Size], ...] | None]:
    """Takes arguments such as `N = 4` out of a call. The sizes are None if one has an error."""
    names = {name for name, generic in header.generics if isinstance(generic, Size)}
    ordinary, sizes, failed = [], [], False
    for argument in arguments:
        if argument.name is None or argument.name.text not in names:
            ordinary.append(argument)
        elif found := size(context, argument.value, f"`{argument.name.text}`", least=0):
            sizes.append((argument.name.text, found))
        else:
            failed = True
    return ordinary, None if failed else tuple(sizes)
