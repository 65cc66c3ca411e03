"""What `inspect` and hover say of a system whose nodes are on several chips."""

import math
from collections.abc import Iterator, Sequence

from graticule_analysis.amounts import amount
from graticule_analysis.crossings.conversions import Conversion, conversions, token_bytes
from graticule_analysis.crossings.ways import Crossing, Hop, crossings_of
from graticule_analysis.selection import Selection, select_whole
from graticule_analysis.systems.network import Channel, Network
from graticule_analysis.systems.parts import chips_of
from graticule_ide.chips import interconnect_text
from graticule_ide.formats import words
from graticule_ide.lexical import is_part_of
from graticule_ide.signatures import Reader
from graticule_language.diagnostics import Diagnostic
from graticule_language.prose import abridged

_MOST_SHOWN = 8

Data = dict[str, object]


def describe(reader: Reader, whole: Network) -> tuple[Data, list[str]]:
    found = _accounts(reader, whole, None)
    chips = [each.name for each in chips_of(reader.db, whole, None)]
    nodes = dict(zip((each.name for each in whole.processes), chips, strict=True))
    data: Data = {"node_chips": nodes, "crossings": [each.data() for each in found]}
    return data, [*_node_lines(nodes), *_lines(found)]


def channel_lines(reader: Reader, whole: Network, family: str) -> Iterator[str]:
    return _lines(_accounts(reader, whole, family))


def node_lines(reader: Reader, whole: Network, name: str) -> Iterator[str]:
    """Of a node, or of all its replicas and the nodes inside them."""
    pairs = zip(whole.processes, chips_of(reader.db, whole, None), strict=True)
    return _node_lines({x.name: chip.name for x, chip in pairs if is_part_of(x.name, name)})


def _node_lines(chips: dict[str, str]) -> Iterator[str]:
    nodes: dict[str, list[str]] = {}
    for node, chip in chips.items():
        nodes.setdefault(chip, []).append(f"`{node}`")
    yield "Chips: " + "; ".join(f"{abridged(own)} on `{chip}`" for chip, own in nodes.items())


class _Account:
    def __init__(
        self, reader: Reader, channel: Channel, crossing: Crossing, formats: Selection | Diagnostic
    ) -> None:
        self.channel, self._crossing = channel, crossing
        self._unit = words.unit_of(reader, channel.token)
        self._reason = formats.message if isinstance(formats, Diagnostic) else None
        self._size, self._changes = None, list[Conversion]()
        self._seconds = self._joules = None
        if isinstance(formats, Selection):
            self._size = size = token_bytes(formats, crossing)
            self._changes = conversions(formats, crossing)
            self._seconds, self._joules = crossing.seconds(size), crossing.joules(size)
        self._loss = max((each.loss for each in self._changes), default=0.0)
        self._relative = max((each.relative_loss for each in self._changes), default=0.0)
        self._pairs = list(dict.fromkeys((x.sent.name, x.received.name) for x in self._changes))

    def data(self) -> Data:
        crossing = self._crossing
        is_known = all(each.is_covered or each.values.is_finite for each in self._changes)
        conversion = {
            "formats": [{"from": sent, "to": received} for sent, received in self._pairs],
            "is_exact": not self._loss,
            "worst_loss": words.finite(self._loss),
            "worst_relative_loss": words.finite(self._relative),
            "unit": self._unit,
            "covers_range": all(each.is_covered for each in self._changes) if is_known else None,
        }
        cost = {"bytes": self._size, "seconds": self._seconds, "joules": self._joules}
        return {
            "channel": self.channel.name,
            "from": crossing.source.name,
            "to": crossing.target.name,
            "interconnects": list(map(_hop_data, crossing.way)) or None,
            "cost": {**cost, "is_estimate": True},
            "conversion": None if self._reason else conversion,
        }

    def lines(self) -> Iterator[str]:
        crossing = self._crossing
        yield f"from `{crossing.source.name}` to `{crossing.target.name}`"
        yield f"Interconnect: {_way_text(crossing.way)}"
        if self._reason:
            yield f"Conversion: not known, as {self._reason}"
            return
        stated = ((self._seconds, "s"), (self._joules, "J"))
        figures = [amount(figure, unit) for figure, unit in stated if figure is not None]
        yield f"Cost a token (estimate): {', '.join([f'{self._size:,} B', *figures])}"
        changed = [f"`{a}` to `{b}`" for a, b in self._pairs if a != b]
        yield f"Conversion: {words.few(changed) or 'none'}"
        yield f"Worst loss: {self._loss_text()}"

    def _loss_text(self) -> str:
        if not self._loss:
            return "none; it is exact"
        text = words.upper_in(self._loss, self._unit) if self._loss < math.inf else "no bound"
        if self._relative < 1:
            text += f", or {words.upper(self._relative)} relative"
        if short := next((each for each in self._changes if not each.is_covered), None):
            reach = f"may reach {short.values.magnitude:.3g}"
            if not short.values.is_finite:
                reach = f"have no bound{words.for_want_of(short.unranged)}"
            end = f"`{short.received.name}` ends at {short.received.highest:.3g}"
            text += f"; {end}, and the values {reach}"
        return text


def _accounts(reader: Reader, whole: Network, family: str | None) -> list[_Account]:
    channels = whole.channels
    found = crossings_of(reader.db, whole, None)
    found = [each for each in found if family in (None, channels[each.channel].family)]
    if not found:
        return []
    formats = select_whole(reader.db, whole.place.declaration, None)
    return [_Account(reader, channels[each.channel], each, formats) for each in found]


def _lines(accounts: Sequence[_Account]) -> Iterator[str]:
    """Channels of which the same is true share their lines."""
    names: dict[tuple[str, ...], dict[str, None]] = {}
    for each in accounts:
        name = f"`{each.channel.name}`" if each.channel.barrier is None else "a barrier"
        names.setdefault(tuple(each.lines()), {})[name] = None
    for (ends, *details), own in list(names.items())[:_MOST_SHOWN]:
        yield f"Crossing: {abridged(list(own))}, {ends}"
        yield from (f"  {each}" for each in details)
    if len(names) > _MOST_SHOWN:
        yield f"… and {len(names) - _MOST_SHOWN:,} more, which `--format json` lists"


def _way_text(way: Sequence[Hop]) -> str:
    def text(hop: Hop) -> str:
        where = f" to `{hop.end.name}`" * (len(way) > 1)
        return interconnect_text(hop.interconnect, hop.is_assumed) + where

    return ", then ".join(map(text, way)) or "none is known; a `link` clause states one"


def _hop_data(hop: Hop) -> Data:
    link = hop.interconnect
    return {
        "name": link.name,
        "from": hop.start.name,
        "to": hop.end.name,
        "bytes_per_second": link.bandwidth,
        "latency_seconds": link.latency,
        "joules_per_byte": link.energy,
        "is_assumed": hop.is_assumed,
    }
