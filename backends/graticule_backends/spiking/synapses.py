"""Lists the synapses that a connection stands for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graticule_analysis.spiking.network import Connection, Dense, OneToOne, Random, Sparse, Table
from graticule_backends.arrays import Ints, Reals, row_starts, rows_of
from graticule_backends.backend import fail
from graticule_backends.spiking.clock import Steps, delay_steps
from graticule_backends.spiking.generator import Stream, Use
from graticule_backends.spiking.values import CHUNK, compact, drawn, repeated, table_values
from graticule_language import limits
from graticule_language.diagnostics import Code

Members = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Synapses:
    """Compressed rows, one a source. Sources and targets count from the start of their slices.

    A row is in the order of its targets or, in a `sparse` connection, of the pairs as written.
    """

    rows: Ints  # source i has the synapses from `rows[i]` up to `rows[i + 1]`
    targets: Members
    weights: Reals
    delays: Steps

    def __len__(self) -> int:
        return len(self.targets)

    def sources(self) -> Members:
        return np.repeat(np.arange(len(self.rows) - 1, dtype=np.int32), np.diff(self.rows))


def synapses_of(connection: Connection, step: float) -> Synapses:
    """Raises ProgramError if there are too many."""
    if connection.synapses > limits.LISTED_SYNAPSES:
        message = f"`{connection.name}` has {connection.synapses:,.0f} synapses, too many to list"
        hint = f"a connection that is built or run has at most {limits.LISTED_SYNAPSES:,}"
        fail(Code.LIMIT_EXCEEDED, connection.place, message, hint)
    rows, targets, order = _structure(connection)
    weights, delays = (
        drawn(values, len(targets))[order if isinstance(values, Table) else slice(None)]
        for values in (connection.weight, connection.delay)
    )
    steps = repeated(delay_steps(compact(delays), step), len(targets))
    return Synapses(rows, targets, weights, steps)


def _structure(connection: Connection) -> tuple[Ints, Members, Ints | slice]:
    """The rows, the targets, and where each synapse is in a table of weights or delays."""
    height, width = connection.source.size, connection.target.size
    everyone = np.arange(width, dtype=np.int32)
    match connection.pattern:
        case OneToOne():
            return np.arange(height + 1), everyone, slice(None)
        case Dense() | Random(probability=1):
            return np.arange(height + 1) * width, np.tile(everyone, height), slice(None)
        case Sparse(pairs):
            sources, targets = table_values(pairs).astype(np.int32).reshape(-1, 2).T
            rows, order = rows_of(sources, height)
            return rows, targets[order], order
        case Random() as pattern:
            counts, parts = np.zeros(height, np.int64), [everyone[:0]]
            for chosen in _chosen_pairs(pattern, height * width):
                sources, targets = np.divmod(chosen, width)
                counts[sources[0] : sources[-1] + 1] += np.bincount(sources - sources[0])
                parts.append(targets.astype(np.int32))
            return row_starts(counts), np.concatenate(parts), slice(None)


def _chosen_pairs(pattern: Random, pairs: int) -> Iterator[Ints]:
    """Each draw says how many pairs to pass over, so the work is that of the synapses alone."""
    if pattern.probability == 0:
        return
    stream, miss = Stream.of(pattern.seed, Use.PAIRS), math.log1p(-pattern.probability)
    size = min(CHUNK, 16 + int(2 * pattern.probability * pairs), (1 << 62) // (pairs + 1) or 1)
    draws, last = 0, -1
    while last < pairs:
        with np.errstate(over="ignore"):
            gaps = np.log1p(-stream.uniform(draws, draws + size)) / miss
        chosen = last + np.cumsum(np.minimum(gaps, pairs).astype(np.int64) + 1)
        draws, last = draws + size, int(chosen[-1])
        if chosen[0] < pairs:
            yield chosen[: np.searchsorted(chosen, pairs)]
