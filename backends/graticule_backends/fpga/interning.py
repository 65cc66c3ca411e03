"""Makes each operator and queue once. Its users must get the same one, to share its module."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

P = ParamSpec("P")
T = TypeVar("T")

_KEPT_UNUSED = 32  # for the next edit. Each width, clock and constant that is typed makes another


def interned(make: Callable[P, T]) -> Callable[P, T]:
    """As `functools.cache`, but only the latest outlive the designs that use them."""
    alive: WeakValueDictionary[Hashable, T] = WeakValueDictionary()

    @wraps(make)
    @lru_cache(_KEPT_UNUSED)
    def shared(*arguments: Hashable) -> T:
        if (found := alive.get(arguments)) is None:
            found = cast("Callable[..., T]", make)(*arguments)
            if found is not None:
                alive[arguments] = found
        return found

    return cast("Callable[P, T]", shared)
