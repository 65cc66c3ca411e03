"""Parses text and shows its tree in a form that a test can spell out."""

import dataclasses
from pathlib import Path

from graticule_language.places import Declaration, Span
from graticule_language.syntax import tree
from graticule_language.syntax.outline import split
from graticule_language.syntax.parser import parse

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*.grat"))


def parsed(text):
    return parse(Declaration("/test.grat", "test"), text)


def item(text):
    result = parsed(text)
    assert result.diagnostics == ()
    return result.item


def diagnostics(file_text):
    return [found for chunk in split(file_text) for found in parsed(chunk.text).diagnostics]


def fixed(text, fix):
    for edit in sorted(fix.edits, key=lambda edit: edit.place.span, reverse=True):
        text = text[: edit.place.span.start] + edit.text + text[edit.place.span.end :]
    return text


def parts(node):
    values = (getattr(node, field.name) for field in dataclasses.fields(node))
    return [value for value in values if not isinstance(value, Span)]


def children(node):
    flat = (v for part in parts(node) for v in (part if isinstance(part, tuple) else (part,)))
    return [value for value in flat if isinstance(value, tree.Node)]


def walk(root):
    """Each node with its depth, without recursion."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending += [(child, depth + 1) for child in children(node)]


def shown(value):
    """Operations in parentheses; any other node as its class and its fields that are present."""
    match value:
        case tree.Name(text=text) | tree.Number(text=text, unit=None):
            return text
        case tree.Number():
            return value.text + shown(value.unit)
        case tree.Path():
            return ".".join(part.text for part in value.parts)
        case tree.NamedType(arguments=None):
            return shown(value.path)
        case tree.Argument(name=None):
            return shown(value.value)
        case tree.UnitExpression():
            return f"[{' '.join(f'{f.name.text}^{f.exponent}' for f in value.factors)}]"
        case tree.Range():
            return f"{shown(value.low)}{'..=' if value.inclusive else '..'}{shown(value.high)}"
        case tree.Binary():
            return f"({shown(value.left)} {value.operator.text} {shown(value.right)})"
        case tree.Unary():
            return f"({value.operator.text} {shown(value.operand)})"
        case tree.Node():
            present = (shown(part) for part in parts(value) if part not in (None, (), False))
            return f"{type(value).__name__}({', '.join(present)})"
        case tuple():
            return f"<{', '.join(map(shown, value))}>"
    return str(value)
