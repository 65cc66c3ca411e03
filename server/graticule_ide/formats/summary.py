"""One target's formats, error, coverage, quire and memory: as data, and as a few lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from graticule_analysis.ir.model import Quire, buffer_of
from graticule_analysis.selection import Selection, select
from graticule_analysis.selection.coverage import span_of
from graticule_analysis.selection.memory import Home, Item, cache_lines, memory, quire_bits
from graticule_analysis.selection.rescaling import rescalings
from graticule_analysis.selection.result import Share
from graticule_analysis.selection.transform import values_of
from graticule_ide.formats import words
from graticule_ide.formats.built import selection_on
from graticule_ide.signatures import Reader
from graticule_language.chips import Chip, Family
from graticule_language.chips.numerics import Numerics
from graticule_language.chips.offered import selects
from graticule_language.diagnostics import Code, Diagnostic, has_errors
from graticule_language.formats import FLOAT32, RealFormat
from graticule_language.places import Declaration
from graticule_language.prose import counted
from graticule_language.types import Cell

_MOST_OUTPUTS = 3
_PLACES = {
    Home.CALLER: "the caller's buffers",
    Home.STACK: "the stack",
    Home.CHANNEL: "channel buffers",
}


@dataclass(slots=True)
class Summary:
    target: str
    data: dict[str, object] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


def summarise(reader: Reader, entry: Declaration, chip: Chip | None) -> Summary | None:
    """None if the entry has no code."""
    found = selection_on(reader.db, entry, chip)
    summary = Summary(chip.name if chip else "reference")
    if isinstance(found, Diagnostic):
        summary.data = {"number": None, "reason": found.message}
        summary.lines.append(f"Numbers on `{summary.target}`: no format will do: {found.message}")
        return None if found.code is Code.TYPE_MISMATCH else summary
    _Writer(reader, found, chip, summary).write()
    return summary


class _Writer:
    def __init__(
        self, reader: Reader, selection: Selection, chip: Chip | None, summary: Summary
    ) -> None:
        self._reader, self._selection, self._chip = reader, selection, chip
        self._numerics = chip.numerics if chip else Numerics()
        self._summary, self._data = summary, summary.data

    def write(self) -> None:
        share = next((each for each in self._selection.shares if each.chip == self._chip), None)
        self._summary.lines.append(f"Numbers on `{self._summary.target}`: {self._choice(share)}")
        details = (
            *self._formats(),
            *self._errors(),
            *self._coverage(share),
            *self._quire(),
            *self._rescalings(share),
            *(self._memory() if share or not self._selection.shares else ()),
        )
        self._summary.lines += (f"  {each}" for each in details)

    def _choice(self, share: Share | None) -> str:
        word = share and share.choice.format_word
        is_emulated = word in self._numerics.emulated
        limits = self._selection.work.limits
        is_met = not any(x.place == y.place for x in self._selection.diagnostics for y in limits)
        self._data |= {
            "number": word,
            "word_bits": share and share.choice.word,
            "emulated": is_emulated,
            "meets_bounds": is_met if limits else None,
        }
        if share is None and self._selection.shares:
            return "each node computes in the formats of its chip"
        if share is None:
            return "no plain `real` to choose a format for"
        text = f"`real` is {share.choice}{', emulated' * is_emulated}"
        if not limits:
            return text
        if not is_met:
            verb = "misses" if has_errors(self._selection.diagnostics) else "is not proved to meet"
            return f"{text}, which {verb} the bound"
        return f"{text}, {'the cheapest that' if selects(self._chip) else 'which'} meets the bound"

    def _formats(self) -> Iterator[str]:
        rows = dict(self._rows())
        self._data["formats"] = {name: words.format_names(row) for name, row in rows.items()}
        users: dict[str, list[str]] = {}
        for name, row in rows.items():
            users.setdefault(words.formats_text(row), []).append(f"`{name}`")
        if entries := [f"{words.few(names)} in {text}" for text, names in users.items() if text]:
            more = ["…"] * (len(entries) > 2 * _MOST_OUTPUTS)
            yield f"Formats: {'; '.join(entries[: 2 * _MOST_OUTPUTS] + more)}"

    def _rows(self) -> Iterator[tuple[str, tuple[Cell, ...]]]:
        selection = self._selection
        if network := selection.work.network:
            yield from zip((x.name for x in network.channels), selection.channels, strict=True)
            return
        (code,) = selection.code
        names = (*(each.name for each in code.parameters), "result")
        for name, buffer in zip(names, code.body.parameters, strict=True):
            yield name, buffer_of(buffer).pattern

    def _errors(self) -> Iterator[str]:
        outputs = [each for each in self._selection.outputs if each.reals]
        data: dict[str, object] = {}
        self._data["outputs"] = data
        for count, output in enumerate(outputs):
            unit = words.unit_of(self._reader, output.type)
            data[output.name] = {
                "range": list(map(words.finite, words.span(output.reals))),
                "error": words.finite(max(each.error for each in output.reals)),
                "relative_error": words.finite(max(each.relative for each in output.reals)),
                "unit": unit,
            }
            name = f" of `{output.name}`" * bool(output.family)
            if count < _MOST_OUTPUTS:
                yield f"Error{name}: {words.error_text(output.reals, unit)}"
        if len(outputs) > _MOST_OUTPUTS:
            yield f"… and {counted(len(outputs) - _MOST_OUTPUTS, 'more output')}"

    def _coverage(self, share: Share | None) -> Iterator[str]:
        self._data["covers_range"] = None
        if share is None:
            return
        if (number := share.choice.number) is None:
            risks = len(self._selection.saturating)
            self._data["covers_range"] = None if risks else True
            saturation = f"{counted(risks, 'operation')} may saturate"
            yield f"Range: {saturation if risks else 'covered, and nothing can overflow'}"
            return
        reach, (least, most) = self._selection.reach(share), span_of(number)
        held = f"{number.word} spans {least:.2g} to {most:.2g}"
        is_small = reach.most <= most and reach.least < least
        needed = (
            f"a value stays below {reach.least:.3g}"
            if is_small
            else f"values reach {reach.most:.3g}"
        )
        if not reach.fits(number):
            self._data["covers_range"] = False
            yield f"Range: not covered: {needed}, and {held}"
        elif reach.unbounded:
            yield f"Range: not known{words.for_want_of(reach.unranged)}; {held}"
        else:
            self._data["covers_range"] = True
            yield f"Range: covered: {needed}, and {held}"

    def _quire(self) -> Iterator[str]:
        values = (x for code in dict.fromkeys(self._selection.code) for x, _ in values_of(code))
        kinds = [cast("RealFormat", x.type.of) for x in values if isinstance(x.type, Quire)]
        widest = max(kinds, key=quire_bits, default=None)
        self._data["quire"] = None
        if widest:
            is_hardware = self._chip is not None and self._chip.family is Family.FPGA
            bits = quire_bits(widest)
            self._data["quire"] = {"format": widest.name, "bits": bits, "hardware": is_hardware}
            where = "logic" if is_hardware else "software"
            yield f"Quire: {bits:,} bits for `{widest.name}`, in {where}; the sum is rounded once"

    def _rescalings(self, share: Share | None) -> Iterator[str]:
        number, data = share and share.choice.number, []
        for each in rescalings(self._selection, number) if number else ():
            unit = self._reader.unit(each.unit)
            data.append({"name": each.name, "unit": unit, "bits_gained": each.bits})
            gain = "be within range" if each.bits is None else f"have {each.bits} more bits"
            yield (
                f"Rescale: `{each.name}` reaches {each.size:.3g}; in `[{unit}]` that is "
                f"{each.new_size:.3g}, which would {gain}"
            )
        self._data["rescale"] = data

    def _memory(self) -> Iterator[str]:
        items, line = memory_of(self._selection, self._chip), self._numerics.cache_line
        total, blocks = sum(x.bytes for x in items), sum(x.blocks for x in items)
        lines = line and cache_lines(items, line)
        self._data["memory"] = {
            "is_estimate": True,
            "bytes": total,
            "cache_lines": lines,
            "block_rams": blocks if self._numerics.block_ram else None,
            "values": list(map(_item_data, items)),
        }
        parts = [f"{total:,} B"]
        parts += [counted(lines, "cache line")] if lines else []
        parts += [counted(blocks, "block RAM")] if self._numerics.block_ram else []
        yield f"Memory (estimate): {', '.join(parts)}"
        groups: dict[Home, list[Item]] = {}
        for item in items:
            groups.setdefault(item.home, []).append(item)
        for home, members in groups.items():
            size = sum(each.bytes for each in members)
            yield f"  {size:,} B {located(home)}: {'; '.join(_reasons(members))}"


def memory_of(selection: Selection, chip: Chip | None) -> list[Item]:
    """A real takes four bytes on a mesh that does not say otherwise, whatever it is run in."""
    if chip and chip.family is Family.MESH and not selects(chip):
        work = selection.work
        single = select(work.db, work.place.declaration, chip, FLOAT32)
        selection = single if isinstance(single, Selection) else selection
    return memory(selection, chip)


def located(home: Home) -> str:
    return f"{'on' if home is Home.STACK else 'in'} {_PLACES.get(home, home)}"


def _reasons(items: list[Item]) -> Iterator[str]:
    names: dict[str, dict[str, None]] = {}
    for item in items:
        names.setdefault(item.why, {}).update(dict.fromkeys(f"`{x}`" for x in item.names))
    for why, named in list(names.items())[:_MOST_OUTPUTS]:
        yield f"{words.few(list(named)) or 'scalars'} ({why})"


def _item_data(item: Item) -> dict[str, Any]:
    return {
        "names": list(item.names),
        "node": item.process,
        "bytes": item.bytes,
        "home": item.home.value,
        "why": item.why,
    }
