"""The format, error and home of one parameter, variable, port or channel, on one chip."""

from collections.abc import Sequence

from graticule_analysis.ir.model import Value, buffer_of
from graticule_analysis.precision.bounds import Bound
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance
from graticule_analysis.selection import Selection
from graticule_analysis.selection.memory import Home
from graticule_analysis.selection.transform import kinds_in
from graticule_ide.formats import words
from graticule_ide.formats.built import selection_on
from graticule_ide.formats.summary import located, memory_of
from graticule_ide.signatures import Reader
from graticule_language.chips import Chip
from graticule_language.hypergraph import Edge, Rule
from graticule_language.places import Declaration, Place
from graticule_language.types import Cell, is_real, scalar_count


def part_line(reader: Reader, entry: Declaration, chip: Chip, edge: Edge) -> str | None:
    selection = selection_on(reader.db, entry, chip)
    if not isinstance(selection, Selection):
        return None
    body = saturated(reader.db, Instance(entry))
    type_ = body.type_of(next(at for at, each in body.graph.edges.items() if each == edge))
    name = edge.detail.name
    item = next((each for each in memory_of(selection, chip) if name in each.names), None)
    home = f"{located(item.home)} ({item.why})" if item else None
    bounds: Sequence[Bound] = ()
    if selection.work.network:
        kinds, bounds = _channel(selection, name)
    elif edge.rule is Rule.PARAMETER:
        kinds = _parameter(selection, name)
    elif edge.rule is Rule.LET and scalar_count(type_) == 1:
        values = _values(selection, body.graph.place(edge.sources[0]))[-1:]
        found = selection.trial.analysis.bodies[0].values
        kinds = [kind for each in values for kind in kinds_in(each)]
        bounds = [found[each] for each in values if each in found and is_real(kinds[0])]
        home = f"{located(Home.REGISTERS)} (a scalar, needed only during the call)"
    else:
        kinds = []
    if not kinds and not item:
        return None
    error = f"error {words.error_text(bounds, words.unit_of(reader, type_))}" if bounds else None
    return f"On `{chip.name}`: {'; '.join(filter(None, (words.formats_text(kinds), error, home)))}"


def _channel(selection: Selection, family: str) -> tuple[list[Cell], list[Bound]]:
    assert selection.work.network
    kinds, bounds = list[Cell](), list[Bound]()
    rows = selection.channels, selection.trial.analysis.channels
    for channel, row, found in zip(selection.work.network.channels, *rows, strict=True):
        if channel.name.partition("[")[0] == family and "." not in channel.name:
            kinds += row
            bounds += (x for x, kind in zip(found or (), row, strict=False) if is_real(kind))
    return kinds, bounds


def _parameter(selection: Selection, name: str) -> list[Cell]:
    (code,) = selection.code
    buffers = zip(code.parameters, code.body.parameters, strict=False)
    patterns = (buffer_of(buffer).pattern for each, buffer in buffers if each.name == name)
    return list(next(patterns, ()))


def _values(selection: Selection, place: Place) -> list[Value]:
    """Those that an expression computes, its own last."""
    operations = selection.trial.drafts[0].code.body.walk()
    return [x.results[0] for x in operations if x.origin.place == place and len(x.results) == 1]
