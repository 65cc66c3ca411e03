"""Writes a chart as a chip declaration."""

import textwrap
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from graticule_backends.cartography.chart import Chart, Expression, Kind, Settings, Tie
from graticule_backends.cartography.lattices import Lattice, extent, recognise
from graticule_backends.cartography.spelling import selection, value_of
from graticule_backends.naming import identifier
from graticule_language.chips import vocabulary
from graticule_language.chips.fabric import Address
from graticule_language.prose import printable

T = TypeVar("T")

_NODE = {each.name: each for each in vocabulary.NODE_SETTINGS}
_LINK = {each.name: each for each in vocabulary.LINK_SETTINGS}
_DIRECTIONS = {(1, 0): "east", (-1, 0): "west", (0, 1): "south", (0, -1): "north"}
_WIDTH = 100
_SEAL = (
    "// Written by Graticule, which will not replace it once it is edited. Format 1, sum {:08x}.\n"
)


def chip_source(chart: Chart, name: str) -> str:
    """The formatter has yet to lay it out."""
    lines = [*_findings(chart), ""]
    lines += [f"const {constant} = {value};\n" for constant, value in chart.constants.items()]
    lines += [*_comment(chart.about, "/// ", "/// "), f"chip {name} {{"]
    lines += [f"    {setting} = {value};" for setting, value in _settings(chart, name)]
    return "\n".join([*lines, "}", ""])


def sealed(source: str) -> str:
    return _SEAL.format(zlib.crc32(source.encode())) + source


def is_unedited(text: str) -> bool:
    text = text.replace("\r\n", "\n")
    return sealed(text.partition("\n")[2]) == text


def _findings(chart: Chart) -> Iterator[str]:
    for basis, findings in chart.findings.items():
        if findings:
            yield from ("//", f"// {basis.capitalize()}:")
        for finding in findings:
            yield from _comment(finding, "// - ", "//   ")


def _comment(text: str, first: str, later: str) -> list[str]:
    plain = printable(text)
    return textwrap.wrap(
        plain, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def _settings(chart: Chart, name: str) -> Iterator[tuple[str, str]]:
    sites, lattice = chart.sites, recognise(chart.sites, chart.ties)
    taken = {name, *chart.constants, *vocabulary.NODE_SETS, *vocabulary.NODE_NUMBERS}
    taken |= {*vocabulary.LINK_SETS, *vocabulary.TOPOLOGIES}
    yield "topology", _topology(lattice.form, sites)

    kinds = _by_kind((site.kind, address) for address, site in sites.items())
    common = _common([kind.settings for kind, _ in kinds])
    yield from _spelt(common, _NODE)
    classes = [
        _call(_fresh(kind.name, taken), [selection(members, sites)], kind.settings, _NODE, common)
        for kind, members in kinds
    ]
    if classes[1:]:
        yield "classes", _list(classes)

    rules = list(_link_rules(chart, lattice, taken))
    common = _common([settings for _, _, settings in rules])
    yield from ((f"link_{setting}", value) for setting, value in _spelt(common, _LINK))
    if links := [
        _call(rule, where, settings, _LINK, common)
        for rule, where, settings in rules
        if where or settings != common
    ]:
        yield "links", _list(links)

    if chart.boundary and len(chart.boundary) < len(sites):
        yield "boundary", selection(chart.boundary, sites)
    if chart.dead:
        yield "dead", selection(chart.dead, sites)
    if lattice.broken:
        yield "broken", str([tuple(sorted(pair)) for pair in lattice.broken])


def _topology(form: str, sites: Collection[Address]) -> str:
    columns, rows = extent(sites)
    whole = {(x, y) for y in range(rows) for x in range(columns)}
    gaps, text = whole.difference(sites), f"{form}({columns}, {rows})"
    return f"without({text}, {selection(gaps, whole)})" if gaps else text


def _link_rules(
    chart: Chart, lattice: Lattice, taken: set[str]
) -> Iterator[tuple[str, list[str], Settings]]:
    for role, kind in lattice.roles.items():
        yield role, [], kind.settings
    for kind, ties in _by_kind((_directed(tie), tie) for tie in lattice.others):
        for suffix, where in _steps(ties, chart.sites):
            yield _fresh(f"{kind.name} {suffix}", taken), where, kind.settings
    names = Counter(kind.name for _, kind in chart.groups)
    for members, kind in chart.groups:
        among = f"among = {selection(members, chart.sites)}"
        rows = {row for _, row in members}
        is_one_of_many = len(rows) == 1 and names[kind.name] > 1
        name = f"{kind.name} row{min(rows)}" if is_one_of_many else kind.name
        yield _fresh(name, taken), [among], kind.settings


def _directed(tie: Tie) -> Kind:
    one_way = {"one_way": Expression("true")} if tie.one_way else {}
    return Kind(tie.kind.name, {**one_way, **tie.kind.settings})


def _steps(ties: Sequence[Tie], sites: Collection[Address]) -> Iterator[tuple[str, list[str]]]:
    """A rule for each step that a pattern of nodes takes, and one for the links left over."""
    starts: dict[Address, set[Address]] = {}
    for tie in ties:
        (x, y), (end_x, end_y) = tie[:2] if tie.one_way else sorted(tie[:2])
        starts.setdefault((end_x - x, end_y - y), set()).add((x, y))
    pairs = []
    for (across, down), chosen in sorted(starts.items()):
        able = {(x, y) for x, y in sites if (x + across, y + down) in sites}
        origin = "all" if chosen == able else selection(chosen, sites)
        if len(chosen) > 1 and not origin.startswith("["):
            where = [f"step = {across, down}", *[f"from = {origin}"] * (origin != "all")]
            yield _DIRECTIONS.get((across, down), "far"), where
        else:
            pairs += [((x, y), (x + across, y + down)) for x, y in chosen]
    if pairs:
        yield "", [f"pairs = {sorted(pairs)}"]


def _by_kind(items: Iterable[tuple[Kind, T]]) -> list[tuple[Kind, list[T]]]:
    groups: dict[object, tuple[Kind, list[T]]] = {}
    for kind, item in items:
        groups.setdefault((kind.name, *kind.settings.items()), (kind, []))[1].append(item)
    return list(groups.values())


def _common(every: Sequence[Settings]) -> Settings:
    first = every[0].items() if every else ()
    return {name: value for name, value in first if all(x.get(name) == value for x in every)}


def _spelt(settings: Settings, known: Mapping[str, vocabulary.Parameter]) -> list[tuple[str, str]]:
    return [(name, value_of(known[name], settings[name])) for name in known if name in settings]


def _call(
    name: str,
    where: Sequence[str],
    settings: Settings,
    known: Mapping[str, vocabulary.Parameter],
    common: Settings,
) -> str:
    own = (f"{each} = {value}" for each, value in _spelt(settings, known) if each not in common)
    return f"{name}({', '.join((*where, *own))})"


def _list(items: Sequence[str]) -> str:
    return "[\n" + "".join(f"{item},\n" for item in items) + "]"


def _fresh(text: str, taken: set[str]) -> str:
    taken.add(name := identifier(text, taken))
    return name
