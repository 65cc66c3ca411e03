"""The one thread that uses the database, and the order in which it does its work.

Edits and urgent requests are taken as they come. When there are none, it works on quick
diagnostics, then on the requests that were put off, then on slow proofs and closed files, and all
of those give way to whatever comes next. A request about a document never sees a later edit of it.
"""

import gc
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from graticule_language.query import Cancelled
from graticule_server.session import Session
from graticule_server.urgency import Urgency

T = TypeVar("T")

_log = logging.getLogger(__name__)

_STACK_BYTES = 256 << 20
_DISK_POLL_SECONDS = 1.0
_SOLVER_POLL_SECONDS = 0.02
# How much of the processor a request may have before it gives way to other work.
_PATIENCE_SECONDS = 0.3
_OBJECTS_A_YOUNG_COLLECTION = 100_000
_YOUNG_COLLECTIONS_A_FULL_ONE = 20
# A full collection of a large project takes seconds, so it waits until the user has gone away.
_QUIET_POLLS_A_FULL_COLLECTION = 60


class OvertakenError(Exception):
    """The text changed while a slow request was being answered."""


class Reporter(Protocol):
    """Each raises Cancelled when other work arrives, and is then called again."""

    def show_quick(self) -> None: ...

    def show_rest(self) -> None: ...


@dataclass(frozen=True, slots=True)
class _News:
    apply: Callable[[Session], None]
    edited: str | None


@dataclass(slots=True)
class _Request:
    answer: Callable[[Session], Any]
    future: "Future[Any]"
    subject: str | None
    urgency: Urgency
    turns_used: int = 0


class AnalysisThread:
    """The caller should disable the garbage collector, which this thread then runs.

    Otherwise another thread could free Z3's objects while this one is inside Z3.
    """

    def __init__(self, session: Session, reporter: Reporter) -> None:
        self._session, self._reporter = session, reporter
        self._waiting: SimpleQueue[_Request | _News] = SimpleQueue()
        self._put_off: deque[_Request] = deque()
        self._quiet_polls = 0
        self._is_quick_due = self._is_rest_due = False
        self._is_busy = threading.Event()
        self._thread = threading.Thread(target=self._work, name="analysis", daemon=True)

    def start(self) -> None:
        usual = threading.stack_size(_STACK_BYTES)
        self._thread.start()
        threading.stack_size(usual)
        threading.Thread(target=self._watch_solver, name="watch", daemon=True).start()

    def tell(self, news: Callable[[Session], None], edited: str | None = None) -> None:
        """`edited` is the document whose text it changes."""
        self._waiting.put(_News(news, edited))

    def ask(
        self,
        answer: Callable[[Session], T],
        subject: str | None = None,
        urgency: Urgency = Urgency.NOW,
    ) -> "Future[T]":
        """Cancelling the future stops the work, even once it has begun.

        If the document `subject` is edited before a slow answer is ready, the future gets an
        OvertakenError. `answer` may be stopped and called again.
        """
        future: Future[T] = Future()
        self._waiting.put(_Request(answer, future, subject, urgency))
        return future

    def _work(self) -> None:
        while True:
            try:
                self._step()
            except (Cancelled, Exception):
                _log.exception("the analysis failed")

    def _watch_solver(self) -> None:
        while self._is_busy.wait():
            time.sleep(_SOLVER_POLL_SECONDS)
            self._session.workspace.db.interrupt_if_cancelled()

    def _step(self) -> None:
        if self._waiting.empty() and (self._is_quick_due or self._put_off or self._is_rest_due):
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
        if isinstance(work, _News):
            self._take(work)
        elif work.urgency is Urgency.NOW:
            self._answer_now(work)
        else:
            self._put_off.append(work)

    def _take(self, news: _News) -> None:
        if news.edited is not None:
            self._settle_requests_about(news.edited)
        self._is_quick_due = True
        self._stop_when(lambda: False)
        news.apply(self._session)

    def _rest(self) -> None:
        self._stop_when(lambda: not self._waiting.empty())
        self._synchronise()
        self._is_rest_due |= self._session.workspace.has_new_files()
        self._quiet_polls += 1
        is_away = self._quiet_polls >= _QUIET_POLLS_A_FULL_COLLECTION
        if is_away and gc.get_count()[2] >= _YOUNG_COLLECTIONS_A_FULL_ONE:
            gc.collect()
        elif gc.get_count()[0] >= _OBJECTS_A_YOUNG_COLLECTION // 10:
            gc.collect(1)

    def _synchronise(self) -> None:
        self._is_quick_due |= self._session.synchronise()

    def _work_in_background(self) -> None:
        self._is_busy.set()
        self._stop_when(lambda: not self._waiting.empty())
        if self._is_quick_due:
            self._is_quick_due, self._is_rest_due = False, True
            self._session.synchronise()
            self._is_quick_due = _is_cut_short(self._reporter.show_quick)
        elif self._put_off:
            self._give_a_turn()
        else:
            self._is_rest_due = False  # a crash is not tried again
            self._is_rest_due = _is_cut_short(self._reporter.show_rest)

    def _answer_now(self, request: _Request) -> None:
        deadline = time.process_time() + _PATIENCE_SECONDS
        if not self._answer(request, lambda: not self._waiting.empty() and _is_past(deadline)):
            request.turns_used += 1
            self._put_off.append(request)

    def _give_a_turn(self) -> None:
        """Turns double in length, so that a proof which has to start afresh still gets to end."""
        request = self._put_off.popleft()
        has_rivals = bool(self._put_off)
        deadline = time.process_time() + _PATIENCE_SECONDS * 2**request.turns_used
        if self._answer(
            request, lambda: not self._waiting.empty() or (has_rivals and _is_past(deadline))
        ):
            self._is_rest_due = True  # it may have been the editor's first pull
        elif _is_past(deadline):
            request.turns_used += 1
            self._put_off.append(request)
        else:
            self._put_off.appendleft(request)

    def _settle_requests_about(self, document: str) -> None:
        """They share one last turn, but for those that have proved slow or will be sent again."""
        due = [each for each in self._put_off if each.subject == document]
        self._put_off = deque(each for each in self._put_off if each.subject != document)
        is_late = partial(_is_past, time.process_time() + _PATIENCE_SECONDS)
        for request in due:
            has_turn = not request.turns_used and request.urgency is not Urgency.UNLESS_EDITED
            is_lost = not has_turn or is_late() or not self._answer(request, is_late)
            if is_lost and request.future.set_running_or_notify_cancel():
                request.future.set_exception(OvertakenError())

    def _answer(self, request: _Request, must_stop: Callable[[], bool]) -> bool:
        """Says whether the request is done with."""
        future = request.future
        if future.cancelled():
            return True
        self._stop_when(lambda: future.cancelled() or must_stop())
        try:
            self._synchronise()
            result = request.answer(self._session)
        except Cancelled:
            return future.cancelled()
        except Exception as error:
            if future.set_running_or_notify_cancel():
                future.set_exception(error)
        else:
            if future.set_running_or_notify_cancel():
                future.set_result(result)
        return True

    def _stop_when(self, is_stale: Callable[[], bool]) -> None:
        def between_queries() -> bool:
            is_due = gc.get_count()[0] >= _OBJECTS_A_YOUNG_COLLECTION
            if is_due and threading.current_thread() is self._thread:
                gc.collect(1)
            return is_stale()

        self._session.workspace.db.is_cancelled = between_queries


def _is_past(deadline: float) -> bool:
    return time.process_time() >= deadline


def _is_cut_short(work: Callable[[], None]) -> bool:
    try:
        work()
    except Cancelled:
        return True
    return False
