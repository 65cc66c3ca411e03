"""The one thread that uses the database, and the order in which it does its work.

Edits and requests are taken in the order they came, so a request sees the text it was made for.
Diagnostics, and requests that can wait, are worked on when nothing else is, and give way to
whatever comes next.
"""

import gc
import logging
import threading
import time
from collections import deque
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
_SOLVER_POLL_SECONDS = 0.02
# A request that has had this much of the processor is given up once its text is out of date.
_PATIENCE_SECONDS = 0.3
_OBJECTS_A_YOUNG_COLLECTION = 100_000
_YOUNG_COLLECTIONS_A_FULL_ONE = 20
# A full collection of a large project takes seconds, so it waits until the user has gone away.
_QUIET_POLLS_A_FULL_COLLECTION = 60


class OvertakenError(Exception):
    """The text changed while a slow request was being answered."""


@dataclass(frozen=True, slots=True)
class _Request:
    answer: Callable[[Session], Any]
    future: "Future[Any]"
    edits_before: int
    can_wait: bool


class AnalysisThread:
    """The caller should disable the garbage collector, which this thread then runs.

    Otherwise another thread could free Z3's objects while this one is inside Z3.
    """

    def __init__(self, session: Session, publish: Callable[[], None]) -> None:
        self._session, self._publish = session, publish
        self._waiting: SimpleQueue[_Request | Callable[[Session], None]] = SimpleQueue()
        self._put_off: deque[_Request] = deque()
        self._edits = 0
        self._quiet_polls = 0
        self._diagnostics_due = False
        self._is_busy = threading.Event()
        self._thread = threading.Thread(target=self._work, name="analysis", daemon=True)

    def start(self) -> None:
        usual = threading.stack_size(_STACK_BYTES)
        self._thread.start()
        threading.stack_size(usual)
        threading.Thread(target=self._watch_solver, name="watch", daemon=True).start()

    def tell(self, edit: Callable[[Session], None]) -> None:
        self._edits += 1
        self._waiting.put(edit)

    def ask(self, answer: Callable[[Session], T], can_wait: bool = False) -> "Future[T]":
        """Cancelling the future stops the work, even once it has begun.

        A request that can wait is answered for the latest text, and holds up nothing.
        """
        future: Future[T] = Future()
        self._waiting.put(_Request(answer, future, self._edits, can_wait))
        return future

    def _work(self) -> None:
        while True:
            try:
                self._step()
            except Cancelled:
                pass  # what was set aside is still due
            except Exception:
                _log.exception("the analysis failed")

    def _watch_solver(self) -> None:
        while self._is_busy.wait():
            time.sleep(_SOLVER_POLL_SECONDS)
            self._session.workspace.db.interrupt_if_cancelled()

    def _step(self) -> None:
        if self._waiting.empty() and (self._put_off or self._diagnostics_due):
            self._work_in_background()
            return
        if self._waiting.empty():
            self._is_busy.clear()
        try:
            work = self._waiting.get(timeout=_DISK_POLL_SECONDS)
        except Empty:
            self._rest()
            return
        self._is_busy.set()
        self._quiet_polls = 0
        if not isinstance(work, _Request):
            self._diagnostics_due = True
            self._stop_when(lambda: False)
            work(self._session)
        elif work.can_wait:
            self._put_off.append(work)
        else:
            self._answer_now(work)

    def _rest(self) -> None:
        self._synchronise()
        self._diagnostics_due |= self._session.workspace.has_new_files()
        self._quiet_polls += 1
        is_away = self._quiet_polls >= _QUIET_POLLS_A_FULL_COLLECTION
        if is_away and gc.get_count()[2] >= _YOUNG_COLLECTIONS_A_FULL_ONE:
            gc.collect()
        elif gc.get_count()[0] >= _OBJECTS_A_YOUNG_COLLECTION // 10:
            gc.collect(1)

    def _synchronise(self) -> None:
        self._diagnostics_due |= self._session.synchronise()

    def _work_in_background(self) -> None:
        self._is_busy.set()
        if self._put_off:
            request = self._put_off[0]
            self._stop_when(lambda: request.future.cancelled() or not self._waiting.empty())
            self._answer(request)
            self._put_off.popleft()
            self._diagnostics_due = True  # it may have been the editor's first pull
            return
        self._stop_when(lambda: not self._waiting.empty())
        self._session.synchronise()
        self._diagnostics_due = False
        try:
            self._publish()
        except Cancelled:
            self._diagnostics_due = True

    def _answer_now(self, request: _Request) -> None:
        future, deadline = request.future, time.process_time() + _PATIENCE_SECONDS
        self._stop_when(
            lambda: (
                future.cancelled()
                or (self._edits > request.edits_before and time.process_time() > deadline)
            )
        )
        try:
            self._answer(request)
        except Cancelled:
            if future.set_running_or_notify_cancel():
                future.set_exception(OvertakenError())

    def _answer(self, request: _Request) -> None:
        """Raises Cancelled, and leaves the future as it was."""
        future = request.future
        if future.cancelled():
            return
        try:
            self._synchronise()
            result = request.answer(self._session)
        except Exception as error:
            if future.set_running_or_notify_cancel():
                future.set_exception(error)
        else:
            if future.set_running_or_notify_cancel():
                future.set_result(result)

    def _stop_when(self, is_stale: Callable[[], bool]) -> None:
        def between_queries() -> bool:
            is_due = gc.get_count()[0] >= _OBJECTS_A_YOUNG_COLLECTION
            if is_due and threading.current_thread() is self._thread:
                gc.collect(1)
            return is_stale()

        self._session.workspace.db.is_cancelled = between_queries
