"""Tells the words of a chip or a `link` from the names that it takes from its module."""

from collections.abc import Iterator
from typing import NamedTuple

from graticule_language.chips.vocabulary import (
    CALLS,
    LINK,
    NODE_NUMBERS,
    NODE_SETS,
    SETTINGS,
    TOPOLOGIES,
    Form,
    Parameter,
    Sort,
)
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import dotted, items

_CONDITIONS = ("==", "!=", "<", "<=", ">", ">=")
_OF_A_NODE = Parameter("nodes", Sort.COUNT)


class Word(NamedTuple):
    """A name in a place that has words of its own."""

    name: tree.Name
    parameter: Parameter
    is_fixed: bool  # else it is the module's
    call: tree.Call | None = None  # that it is the callee of


class Label(NamedTuple):
    name: tree.Name
    form: Form
    call: tree.Call


class OtherChip(NamedTuple):
    parts: tuple[tree.Name, ...]


class Called(NamedTuple):
    call: tree.Call
    form: Form


Piece = Word | Label | OtherChip | Called | tree.Node
"""A bare node is an ordinary expression."""


def pieces(item: tree.Node | None) -> Iterator[Piece]:
    """Of a chip, a `link` or a system's links. Nothing else has any."""
    match item:
        case tree.Described(keyword="chip"):
            walk = _Walk(node_sets(item))
            for setting in item.settings:
                yield from walk.value(SETTINGS.get(setting.name.text), setting.value)
        case tree.Link():
            yield from _Walk(frozenset()).value(LINK, item.value)
        case tree.System():
            for clause in item.clauses:
                yield from pieces(clause)


def node_sets(item: tree.Described) -> frozenset[str]:
    """The names that stand for nodes, as far as the declaration itself shows."""
    lists = (each.value for each in item.settings if each.name.text == "classes")
    calls = (each for value in lists for each in items(value) if isinstance(each, tree.Call))
    own = (each.callee.text for each in calls if isinstance(each.callee, tree.Name))
    return frozenset((*NODE_SETS, *own))


class _Walk:
    def __init__(self, sets: frozenset[str]) -> None:
        self._sets = sets

    def value(self, parameter: Parameter | None, value: tree.Expression) -> Iterator[Piece]:
        match parameter, value:
            case Parameter(sort=Sort.TOPOLOGY), _ if parts := dotted(value):
                yield OtherChip(parts)
            case Parameter(sort=Sort.NODES) as nodes, _:
                yield from self._nodes(nodes, value)
            case Parameter(sort=Sort.TWO_SIDES) as sides, tree.TupleValue(items=both):
                for side in both:
                    yield from self._nodes(sides, side)
            case Parameter() as known, _ if known.words or known.sort in (Sort.TOPOLOGY, *CALLS):
                for each in items(value):
                    yield from self._item(known, each)
            case _:
                yield value

    def _item(self, parameter: Parameter, value: tree.Expression) -> Iterator[Piece]:
        match value:
            case tree.Name():
                yield Word(value, parameter, True)
            case tree.Call(callee=tree.Name() as name):
                yield Word(name, parameter, True, value)
                is_topology = parameter.sort is Sort.TOPOLOGY
                form = TOPOLOGIES.get(name.text) if is_topology else CALLS.get(parameter.sort)
                yield from self._arguments(form, value) if form else value.arguments
            case _:
                yield value

    def _arguments(self, form: Form, call: tree.Call) -> Iterator[Piece]:
        yield Called(call, form)
        for position, argument in enumerate(call.arguments):
            if argument.name:
                yield Label(argument.name, form, call)
            parameter = form.parameter(argument.name.text if argument.name else None, position)
            yield from self.value(parameter, argument.value)

    def _nodes(self, parameter: Parameter, value: tree.Expression) -> Iterator[Piece]:
        match value:
            case tree.Name(text=name):
                yield Word(value, parameter, name in self._sets or name in NODE_NUMBERS)
            case (
                tree.Parenthesised(inner=inner)
                | tree.Unary(operator=tree.Name(text="not"), operand=inner)
            ):
                yield from self._nodes(parameter, inner)
            case tree.Binary(operator=tree.Name(text="and" | "or")):
                yield from self._nodes(parameter, value.left)
                yield from self._nodes(parameter, value.right)
            case tree.Binary(operator=operator) if operator.text in _CONDITIONS:
                yield from self._number(value)
            case _:
                yield value

    def _number(self, value: tree.Expression) -> Iterator[Piece]:
        match value:
            case tree.Name(text=name):
                yield Word(value, _OF_A_NODE, name in NODE_NUMBERS)
            case tree.Parenthesised(inner=inner) | tree.Unary(operand=inner):
                yield from self._number(inner)
            case tree.Binary():
                yield from self._number(value.left)
                yield from self._number(value.right)
            case tree.Call(callee=tree.Name(text="div") as name):
                yield Word(name, _OF_A_NODE, True, value)
                for argument in value.arguments:
                    yield from self._number(argument.value)
            case _:
                yield value
