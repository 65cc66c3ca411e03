"""The kinds of array that the search works on."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]
Reals = NDArray[np.float64]
Singles = NDArray[np.float32]


def rows_of(owners: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each owner's entries start, with one more for the end, and the entries' new order."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=count))])
    return starts.astype(np.int64), np.argsort(owners, kind="stable")


def ranks_within(sorted_owners: Ints) -> Ints:
    """For each entry, how many before it have the same owner."""
    return np.arange(len(sorted_owners)) - np.searchsorted(sorted_owners, sorted_owners)
