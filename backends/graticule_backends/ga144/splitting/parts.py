"""Replaces each part of a design that is too large by its pieces, or says why it cannot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from graticule_analysis.ir.model import Function
from graticule_analysis.selection.result import Selection
from graticule_backends.errors import ProgramError
from graticule_backends.ga144.compiler import Layout, NodeCode
from graticule_backends.ga144.design import PORTS, Connection, Design, Part, Stream
from graticule_backends.ga144.instructions import RAM_WORDS
from graticule_backends.ga144.naming import named
from graticule_backends.ga144.splitting.pieces import Wire, Workshop
from graticule_backends.ga144.splitting.preparing import as_pipeline, whole
from graticule_backends.ga144.splitting.search import MOST_NODES, Fitted, Search, Unsplittable
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.prose import counted
from graticule_language.query import Database
from graticule_language.types import Tuple


def within_nodes(
    db: Database, design: Design, selection: Selection, codes: Sequence[NodeCode], chip: Chip
) -> Design:
    """The design has one part for each process. Raises ProgramError, once for each kernel."""

    @cache
    def split(kernel: Function, layouts: tuple[Layout, ...], is_drained: bool) -> list[Fitted]:
        shop = Workshop(kernel, selection.wholes, selection.saturating)
        piece, search = whole(shop, layouts), Search(db, shop)
        # No token can be left waiting in an open chain whose output leaves the chip.
        pipeline = as_pipeline(shop, piece) if is_drained else None
        return search.chain(pipeline) if pipeline else search.fitted(piece)

    parts, streams, faults = list[Part](), list(design.streams), dict[object, Diagnostic]()
    outputs = design.outputs
    for part, kernel, code in zip(design.parts, selection.code, codes, strict=True):
        if code.fits:
            parts.append(part)
        elif kernel.place not in faults:
            layouts = tuple(streams[each.stream].layout for each in part.connections)
            is_drained = all(x.is_inward or x.stream in outputs for x in part.connections)
            try:
                parts += _parts(db, part, split(kernel, layouts, is_drained), streams)
            except Unsplittable as failure:
                faults[kernel.place] = _too_large(kernel, part, code, failure, chip)
    if faults:
        raise ProgramError(faults.values())
    return replace(design, parts=tuple(parts), streams=tuple(streams))


def _parts(db: Database, part: Part, pieces: Sequence[Fitted], streams: list[Stream]) -> list[Part]:
    """Adds the streams between them."""
    names = [part.name, *(f"{part.name}/{number}" for number in range(2, len(pieces) + 1))]
    readers = {
        end.wire: name
        for name, (piece, _) in zip(names, pieces, strict=True)
        for end in piece.ends
        if end.is_inward
    }
    numbers: dict[Wire, int] = {}
    for name, (piece, _) in zip(names, pieces, strict=True):
        for wire, is_inward in piece.ends:
            if wire.port is not None:
                numbers[wire] = part.connections[wire.port].stream
            elif not is_inward:
                numbers[wire] = len(streams)
                label = f"{name} to {readers[wire]}"
                streams.append(Stream(label, Tuple(()), wire.layout, 0, part.place))
    return [
        replace(
            part,
            name=name,
            items=named(db, code.items),
            connections=tuple(
                Connection(numbers[x.wire], x.is_inward, x.wire.port) for x in piece.ends
            ),
        )
        for name, (piece, code) in zip(names, pieces, strict=True)
    ]


def _too_large(
    kernel: Function, part: Part, code: NodeCode, failure: Unsplittable, chip: Chip
) -> Diagnostic:
    labels = [Label(part.place, f"`{part.name}` runs it")] if part.place != kernel.place else []
    message = f"`{kernel.name}` takes {_size(code)}, but a node of `{chip.name}` has {RAM_WORDS}"
    hint = (
        "declare the ranges of the inputs, so that more values fit one word of 18 bits, "
        "or share the work among several kernels"
    )
    if part.has_hub:
        hint += f"; a kernel with more than {PORTS} channels also takes longer code"
    if failure.is_undecided:
        message += "; no way to split it was found within the budget, and none was ruled out"
        return Diagnostic.undecided(message, kernel.place, hint, tuple(labels))
    if not failure.rest:
        message += f", and split it takes more than {MOST_NODES} nodes"
    elif failure.step:
        message += f", and split it has a piece of {_size(failure.rest)} for one step"
        labels.append(Label(failure.step.origin.place, "this step and the values around it"))
    else:
        message += (
            f", and split it keeps {_size(failure.rest)} on one node, "
            "for its channels, its state and the loops and branches around them"
        )
    return Diagnostic(Code.RESOURCE_EXCEEDED, message, kernel.place, tuple(labels), hint)


def _size(code: NodeCode) -> str:
    shares = f" ({code.words - code.data_words:,} of code and {code.data_words:,} of arrays)"
    total = f"{'about ' * code.is_estimate}{counted(code.words, 'word')}"
    return total + shares if code.data_words else total
