"""The one thread that uses the database, and the order in which it does its work.

Edits and requests are taken in the order they came, so a request sees the text it was made for.
Diagnostics are worked out when nothing is waiting, and give way to whatever comes next.
"""

import gc
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from graticule_language.query import Cancelled
from graticule_server.session import Session

T = TypeVar("T")

_log = logging.getLogger(__name__)

_STACK_BYTES = 256 << 20
_DISK_POLL_SECONDS = 1.0
# A request that has run this long is given up once its text is out of date.
_PATIENCE_SECONDS = 1.0
_OBJECTS_A_YOUNG_COLLECTION = 100_000
_YOUNG_COLLECTIONS_A_FULL_ONE = 20


class OvertakenError(Exception):
    """The text changed while a slow request was being answered."""


@dataclass(frozen=True, slots=True)
class _Request:
    answer: Callable[[Session], Any]
    future: "Future[Any]"
    edits_before: int


class AnalysisThread:
    """The caller should disable the garbage collector, which this thread then runs.

    Otherwise another thread could free Z3's objects while this one is inside Z3.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: SimpleQueue[_Request | Callable[[Session], None]] = SimpleQueue()
        self._edits = 0
        self._diagnostics_due = False

    def start(self) -> None:
        usual = threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._work, name="analysis", daemon=True).start()
        threading.stack_size(usual)

    def tell(self, edit: Callable[[Session], None]) -> None:
        self._edits += 1
        self._waiting.put(edit)

    def ask(self, answer: Callable[[Session], T]) -> "Future[T]":
        """Cancelling the future stops the work, even once it has begun."""
        future: Future[T] = Future()
        self._waiting.put(_Request(answer, future, self._edits))
        return future

    def _work(self) -> None:
        while True:
            try:
                self._step()
            except Exception:
                _log.exception("the analysis failed")

    def _step(self) -> None:
        if self._diagnostics_due and self._waiting.empty():
            self._publish_diagnostics()
        try:
            work = self._waiting.get(timeout=_DISK_POLL_SECONDS)
        except Empty:
            self._synchronise()
            if gc.get_count()[2] >= _YOUNG_COLLECTIONS_A_FULL_ONE:
                gc.collect()
            return
        if isinstance(work, _Request):
            self._answer(work)
        else:
            self._diagnostics_due = True
            work(self._session)

    def _synchronise(self) -> None:
        self._diagnostics_due |= self._session.synchronise()

    def _publish_diagnostics(self) -> None:
        self._session.synchronise()
        self._diagnostics_due = False
        self._stop_when(lambda: not self._waiting.empty())
        try:
            self._session.publish_diagnostics()
        except Cancelled:
            self._diagnostics_due = True

    def _answer(self, request: _Request) -> None:
        future = request.future
        if future.cancelled():
            return
        deadline = time.monotonic() + _PATIENCE_SECONDS
        self._stop_when(
            lambda: (
                future.cancelled()
                or (self._edits > request.edits_before and time.monotonic() > deadline)
            )
        )
        try:
            self._synchronise()
            result = request.answer(self._session)
        except (Cancelled, Exception) as error:
            if future.set_running_or_notify_cancel():
                future.set_exception(OvertakenError() if isinstance(error, Cancelled) else error)
        else:
            if future.set_running_or_notify_cancel():
                future.set_result(result)

    def _stop_when(self, is_stale: Callable[[], bool]) -> None:
        def between_queries() -> bool:
            if gc.get_count()[0] >= _OBJECTS_A_YOUNG_COLLECTION:
                gc.collect(1)
            return is_stale()

        self._session.workspace.db.is_cancelled = between_queries
