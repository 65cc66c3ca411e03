"""Compiles each kernel of a system, or a function, to the code of a node."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from graticule_analysis.ir.model import Function, buffer_of
from graticule_analysis.selection.queries import select_function, select_system
from graticule_analysis.selection.result import Selection
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import hosted
from graticule_backends.backend import ARGUMENTS, RESULT
from graticule_backends.errors import ProgramError, succeeded
from graticule_backends.ga144.caching import node_code
from graticule_backends.ga144.compiler import NodeCode
from graticule_backends.ga144.compiler.tokens import Layout, declared_layout, sent_layout
from graticule_backends.ga144.design import Connection, Design, Part, Stream
from graticule_backends.ga144.naming import named
from graticule_backends.ga144.splitting import within_nodes
from graticule_language.chips import Chip
from graticule_language.diagnostics import Diagnostic, has_errors
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import Direction, Tuple

_UNROLLED, _ROLLED, _FLATTENED = None, 1, 64  # the longest loop to unroll; None for the usual


def network_on(db: Database, entry: Declaration, chip: Chip) -> Network | None:
    """None for a function."""
    return hosted(db, entry, chip) if keyword(db, entry) == "system" else None


def design_of(db: Database, entry: Declaration, chip: Chip) -> Design:
    """Raises ProgramError."""
    design, _, refusal = _designed(db, entry, chip)
    if design is None:
        raise ProgramError(refusal)
    return design


def selection_of(db: Database, entry: Declaration, chip: Chip) -> Selection:
    """That of the design. A loop that is kept has formats of its own. Raises ProgramError."""
    _, selection, refusal = _designed(db, entry, chip)
    if selection is None:
        raise ProgramError(refusal)
    return selection


class _Designed(NamedTuple):
    design: Design | None
    selection: Selection | None  # there is one even if the code cannot be split
    refusal: tuple[Diagnostic, ...] = ()


@query
def _designed(db: Database, entry: Declaration, chip: Chip) -> _Designed:
    try:
        return _first_that_splits(db, entry, chip)
    except ProgramError as error:
        return _Designed(None, None, error.diagnostics)


def _first_that_splits(db: Database, entry: Declaration, chip: Chip) -> _Designed:
    """A refusal is that of the shortest code."""
    network, refusals = network_on(db, entry, chip), []
    for each in _candidates(db, entry, network, chip):
        selection, place = each.selection, network.place if network else each.functions[0].place
        design = Design(entry.name, place, tuple(each.parts), tuple(each.streams))
        try:
            return _Designed(within_nodes(db, design, selection, each.codes, chip), selection)
        except ProgramError as refusal:
            refusals.append(_Designed(None, selection, refusal.diagnostics))
            if not has_errors(refusal.diagnostics):  # the budget is spent
                break
    return refusals[0]


def _candidates(
    db: Database, entry: Declaration, network: Network | None, chip: Chip
) -> Iterator["_Compiled"]:
    """Loops are unrolled as for other targets, but not in a kernel that is then too large.

    What cannot be split with its loops may yet be split without them.
    """

    def compiled(unrolled: tuple[int | None, ...]) -> _Compiled:
        longest = unrolled if len(set(unrolled)) > 1 else next(iter(unrolled), _UNROLLED)
        if network:
            return _Compiled(select_system(db, entry, chip, None, longest), network, db)
        return _Compiled(select_function(db, entry, chip, None, *unrolled), None, db)

    best = usual = compiled((_UNROLLED,) * (len(network.processes) if network else 1))
    kept = unrolled = tuple(_UNROLLED if code.fits else _ROLLED for code in usual.codes)
    if _ROLLED in unrolled:
        rolled = compiled(unrolled)
        pairs = zip(unrolled, rolled.codes, usual.codes, strict=True)
        kept = tuple(most if new.words < old.words else _UNROLLED for most, new, old in pairs)
        if _ROLLED in kept:
            shorter = rolled if kept == unrolled else compiled(kept)
            if not has_errors(shorter.selection.diagnostics):  # less may be proved of a loop
                best = shorter
    yield best
    tried = [best]
    for longest in (_UNROLLED, _FLATTENED):
        pairs_ = zip(kept, best.codes, strict=True)
        other = compiled(tuple(most if code.fits else longest for most, code in pairs_))
        is_new = all(other.sizes != each.sizes for each in tried)
        if is_new and not has_errors(other.selection.diagnostics):
            tried.append(other)
            yield other


class _Compiled:
    """One part for each process, however large."""

    def __init__(
        self, found: Selection | Diagnostic, network: Network | None, db: Database
    ) -> None:
        selection = succeeded(found)
        self.selection, self.functions = selection, selection.code
        if network:
            self.streams, blanks = _system_streams(selection, network), _blank_parts(network)
        else:
            (function,) = self.functions
            self.streams = _function_streams(selection, function)
            ends = (Connection(ARGUMENTS, True, ARGUMENTS), Connection(RESULT, False, RESULT))
            blanks = [Part(function.name, 0, (), ends, function.place)]
        known: dict[tuple[Function, tuple[Layout, ...]], NodeCode] = {}
        self.codes: list[NodeCode] = []
        for function, part in zip(self.functions, blanks, strict=True):
            db.checkpoint()
            key = function, tuple(self.streams[each.stream].layout for each in part.connections)
            if key not in known:
                code = node_code(db, *key, selection.wholes, selection.saturating, part.has_hub)
                known[key] = succeeded(code)
            self.codes.append(known[key])
        pairs = zip(blanks, self.codes, strict=True)
        self.parts = [replace(part, items=named(db, code.items)) for part, code in pairs]
        self.sizes = [code.words for code in self.codes]


def _blank_parts(network: Network) -> list[Part]:
    return [
        Part(
            process.name,
            number,
            (),
            tuple(
                Connection(each.channel, each.direction is Direction.IN, port)
                for port, each in enumerate(process.connections)
            ),
            process.place,
        )
        for number, process in enumerate(network.processes)
    ]


def _system_streams(selection: Selection, network: Network) -> list[Stream]:
    """One for each channel. Both ends take the layout of what its writer is proved to send."""
    sent = {
        connection.channel: sent_layout(function, port, selection.wholes)
        for process, function in zip(network.processes, selection.code, strict=True)
        for port, connection in enumerate(process.connections)
        if connection.direction is Direction.OUT
    }
    return [
        Stream(
            channel.name,
            channel.token,
            sent.get(number) or declared_layout(channel.token, selection.channels[number]),
            channel.depth,
            channel.place,
            number,
        )
        for number, channel in enumerate(network.channels)
    ]


def _function_streams(selection: Selection, function: Function) -> list[Stream]:
    arguments = Tuple(tuple(each.type for each in function.parameters))
    kinds = [kind for buffer in function.body.parameters[:-1] for kind in buffer_of(buffer).kinds()]
    result = sent_layout(function, RESULT, selection.wholes)
    return [
        Stream("arguments", arguments, declared_layout(arguments, kinds), 0, function.place),
        Stream("result", function.result, result, 0, function.place),
    ]
