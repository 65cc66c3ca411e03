"""Kinds of NumPy array, and rows of unequal length that are kept in a flat one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]
Reals = NDArray[np.float64]
Singles = NDArray[np.float32]


def row_starts(counts: NDArray[Any]) -> Ints:
    """With one more for the end."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def rows_of(owners: NDArray[np.integer[Any]], count: int) -> tuple[Ints, Ints]:
    """Where each owner's entries start, with one more for the end, and the entries' new order."""
    return row_starts(np.bincount(owners, minlength=count)), np.argsort(owners, kind="stable")


def ranks_within(sorted_owners: Ints) -> Ints:
    """For each entry, how many before it have the same owner."""
    return np.arange(len(sorted_owners)) - np.searchsorted(sorted_owners, sorted_owners)
