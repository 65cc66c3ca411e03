"""Rewrites a counter that grows without end as one that stays in range, and so never wraps."""

from collections.abc import Callable, Iterator, Sequence
from operator import add

from graticule_language.diagnostics import Edit, Fix
from graticule_language.modules import declaration_text, parsed
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.syntax import tree

# How far past its limit a rising counter must get for the comparison to stay as it is.
_MARGINS = {"<": 0, ">=": 0, "<=": 1, ">": 1, "==": 1, "!=": 1}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_OWN_MENTIONS = 3  # in `var n = 0;` and `n = n + 1;`

_Use = tuple[str, tree.Expression]
"""An operator with the counter on its left, and what is on its right."""


def bounding_fixes(db: Database, growth: Place) -> Iterator[Fix]:
    """For an `n = n + 1;` at that place. Until it would have wrapped, the kernel does the same."""
    kernel, text = parsed(db, growth.declaration).item, declaration_text(db, growth.declaration)
    if not isinstance(kernel, tree.Kernel):
        return
    nodes = list(kernel.body.walk())
    for node in nodes:
        match node:
            case tree.Assignment(target=tree.Name(text=name), value=tree.Binary() as later):
                uses = _overlap(node, growth) and _steps(later, name) and _uses(nodes, name)
                if uses and (bounded := _bounded(later, uses, lambda each: each.span.of(text))):
                    edit = Edit(Place(growth.declaration, later.span), bounded)
                    yield Fix(f"Keep `{name}` in range with `{name} = {bounded};`", (edit,))


def _overlap(node: tree.Node, place: Place) -> bool:
    return node.span.start < place.span.end and place.span.start < node.span.end


def _steps(later: tree.Binary, counter: str) -> bool:
    is_step = later.operator.text in ("+", "-") and _whole(later.right) is not None
    return is_step and _is(later.left, counter)


def _uses(nodes: Sequence[tree.Node], counter: str) -> list[_Use] | None:
    """None unless it is declared, stepped, and otherwise only set against values that stay put."""
    bound = _bound_names(nodes)
    uses: list[_Use] = []
    for node in (each for each in nodes if isinstance(each, tree.Binary)):
        sign = node.operator.text
        if _is(node.left, counter) and (sign in _MARGINS or sign == "%"):
            uses.append((sign, node.right))
        elif _is(node.right, counter) and sign in _MARGINS:
            uses.append((_MIRRORED.get(sign, sign), node.left))
    mentions = sum(_is(node, counter) for node in nodes)
    stay_put = all(
        _whole(other) is not None or (isinstance(other, tree.Name) and other.text not in bound)
        for _, other in uses
    )
    return uses if stay_put and mentions - len(uses) == _OWN_MENTIONS else None


def _bound_names(nodes: Sequence[tree.Node]) -> set[str]:
    patterns: list[tree.Node] = []
    for node in nodes:
        match node:
            case (
                tree.Binding(pattern=pattern)
                | tree.If(pattern=tree.Node() as pattern)
                | tree.For(index=pattern)
                | tree.Comprehension(index=pattern)
            ):
                patterns += pattern.walk()
    return {each.text for each in patterns if isinstance(each, tree.Name)}


def _is(node: tree.Node, name: str) -> bool:
    return isinstance(node, tree.Name) and node.text == name


def _whole(node: tree.Expression) -> int | None:
    return int(node.value) if isinstance(node, tree.Number) and node.kind == "whole" else None


def _bounded(
    later: tree.Binary, uses: Sequence[_Use], spelling: Callable[[tree.Node], str]
) -> str | None:
    signs, others = {sign for sign, _ in uses}, {spelling(other) for _, other in uses}
    if "%" in signs:
        is_alone = len(signs) == len(others) == 1
        return f"({spelling(later)}) % {others.pop()}" if is_alone else None
    rises = later.operator.text == "+"
    margins = [
        _MARGINS[sign] if rises else -_MARGINS[_MIRRORED.get(sign, sign)] for sign, _ in uses
    ]
    limits = [limit for _, each in uses if (limit := _whole(each)) is not None]
    furthest = max if rises else min
    if len(limits) == len(uses):
        last = str(furthest(map(add, limits, margins)))
    elif len(others) == 1:
        last = others.pop() + f" {later.operator.text} 1" * any(margins)
    else:
        return None
    return f"{'min' if rises else 'max'}({spelling(later)}, {last})"
