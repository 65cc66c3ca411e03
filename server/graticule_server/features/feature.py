"""How a module of this package says which requests it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from graticule_server.session import Session


@dataclass(frozen=True, slots=True)
class Feature:
    """`answer` runs on the analysis thread, and may raise a `JsonRpcException` to refuse."""

    method: str
    answer: Callable[[Session, Any], object]
    options: object = None  # what `initialize` announces for the method
