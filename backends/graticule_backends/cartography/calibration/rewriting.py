"""Puts costs into a chip's declaration, and changes nothing else."""

from collections.abc import Iterator, Mapping, Sequence

from graticule_backends.cartography.spelling import figure
from graticule_language import modules
from graticule_language.chips import COST_SETTINGS
from graticule_language.places import Declaration, Span, spliced
from graticule_language.query import Database
from graticule_language.source import LINE_BREAK, newline_of
from graticule_language.syntax import tree

_Edit = tuple[Span, str]


def class_named(db: Database, chip: Declaration, name: str) -> tree.Call | None:
    """The last mention of a class of nodes, which is the one that wins."""
    lists = (each.value for each in _item(db, chip).settings if each.name.text == "classes")
    calls = [
        call
        for found in lists
        if isinstance(found, tree.ArrayValue)
        for call in found.items
        if isinstance(call, tree.Call) and getattr(call.callee, "text", None) == name
    ]
    return calls[-1] if calls else None


def with_costs(
    db: Database, chip: Declaration, costs: Mapping[str, float], node_class: tree.Call | None
) -> str:
    """The whole file. The costs of links go to the chip, even if those of nodes go to a class."""
    file, text = db.file(chip.module) or "", modules.declaration_text(db, chip)
    newline = newline_of(file)
    spelt = {n: figure(costs[n], x.unit) for n, x in COST_SETTINGS.items() if n in costs}
    own = {n: value for n, value in spelt.items() if node_class and not n.startswith("link_")}
    rest = {name: value for name, value in spelt.items() if name not in own}
    item = _item(db, chip)
    edits = list(_replacements(text, item.settings, rest))
    if added := _absent(item.settings, rest):
        edits.append(_before_brace(text, item, [f"{name} = {value};" for name, value in added]))
    if node_class:
        edits += _replacements(text, node_class.arguments, own)
        if added := _absent(node_class.arguments, own):
            edits.append(_after_arguments(node_class, [f"{name} = {x}" for name, x in added]))
    changed = spliced(text, ((span, new.replace("\n", newline)) for span, new in edits))
    offset = modules.offset(db, chip)
    return file[:offset] + changed + file[offset + len(text) :]


def _item(db: Database, chip: Declaration) -> tree.Described:
    item = modules.parsed(db, chip).item
    assert isinstance(item, tree.Described)
    return item


def _absent(
    stated: Sequence[tree.Setting | tree.Argument], values: Mapping[str, str]
) -> list[tuple[str, str]]:
    names = {each.name.text for each in stated if each.name}
    return [(name, value) for name, value in values.items() if name not in names]


def _replacements(
    text: str, stated: Sequence[tree.Setting | tree.Argument], values: Mapping[str, str]
) -> Iterator[_Edit]:
    for each in stated:
        if not each.name or each.name.text not in values:
            continue
        start, end = each.span.start, each.span.end
        end = text.rindex(";", start, end) if text[start:end].endswith(";") else end
        if isinstance(each.value, tree.Number):
            yield each.value.span, values[each.name.text]
            continue
        # A formula says where a figure came from, so it stays as a comment.
        indent, lines = _indent_at(text, start), LINE_BREAK.split(text[start:end])
        was = "".join(f"// {line.strip()}\n{indent}" for line in (f"Was: {lines[0]}", *lines[1:]))
        yield Span(start, end), f"{was}{each.name.text} = {values[each.name.text]}"


def _before_brace(text: str, item: tree.Described, settings: Sequence[str]) -> _Edit:
    brace = item.span.end - 1
    if text[:brace].rstrip(" \t").endswith(("\n", "\r")):
        at, indent = len(text[:brace].rstrip(" \t")), _indent_at(text, item.settings[-1].span.start)
        return Span(at, at), "".join(f"{indent}{each}\n" for each in settings)
    return Span(brace, brace), "".join(f"{each} " for each in settings)


def _after_arguments(call: tree.Call, arguments: Sequence[str]) -> _Edit:
    at, comma = (call.arguments[-1].span.end, ", ") if call.arguments else (call.span.end - 1, "")
    return Span(at, at), comma + ", ".join(arguments)


def _indent_at(text: str, offset: int) -> str:
    line = LINE_BREAK.split(text[:offset])[-1]
    return line[: len(line) - len(line.lstrip())]
