"""The order of work on the analysis thread, held still at chosen points."""

import threading
from itertools import count
from queue import SimpleQueue

import pytest
from lsprotocol import types

from graticule_language.query import query
from graticule_server import analysis_thread
from graticule_server.analysis_thread import AnalysisThread, OvertakenError
from graticule_server.session import Session
from tests.server.editor import PATIENCE

URI = "untitled:a"


@query
def step(db, number):
    return number


def endless(started):
    def work(session):
        started.set()
        for number in count():
            step(session.workspace.db, number)

    return work


def opening(text):
    item = types.TextDocumentItem(URI, "graticule", 1, text)
    return lambda session: session.open(types.DidOpenTextDocumentParams(item))


def changing(version, text):
    params = types.DidChangeTextDocumentParams(
        types.VersionedTextDocumentIdentifier(version, URI),
        [types.TextDocumentContentChangeWholeDocument(text)],
    )
    return lambda session: session.change(params)


def test_a_burst_of_edits_is_checked_once():
    published = SimpleQueue()
    thread = AnalysisThread(Session(published.put))
    thread.tell(opening("const A = 0"))
    for version in range(2, 50):
        thread.tell(changing(version, f"const A = {version}"))
    thread.start()
    assert published.get(timeout=PATIENCE).version == 49


def test_a_newer_edit_cancels_stale_diagnostics():
    started, published = threading.Event(), SimpleQueue()

    class SlowAtFirst(Session):
        def publish_diagnostics(self):
            if not started.is_set():
                endless(started)(self)
            super().publish_diagnostics()

    thread = AnalysisThread(SlowAtFirst(published.put))
    thread.start()
    thread.tell(opening("const A = 0"))
    assert started.wait(PATIENCE)
    thread.tell(changing(2, "const A = 1"))
    assert published.get(timeout=PATIENCE).version == 2


def test_a_cancelled_request_stops_though_it_has_begun():
    started = threading.Event()
    thread = AnalysisThread(Session(lambda _: None))
    thread.start()
    stuck = thread.ask(endless(started))
    assert started.wait(PATIENCE)
    assert stuck.cancel()
    assert thread.ask(lambda _: "next").result(PATIENCE) == "next"


def test_a_slow_request_gives_way_to_an_edit(monkeypatch):
    monkeypatch.setattr(analysis_thread, "_PATIENCE_SECONDS", 0)
    published = SimpleQueue()
    thread = AnalysisThread(Session(published.put))
    thread.start()
    stuck = thread.ask(endless(threading.Event()))
    thread.tell(opening("const A = 0"))
    with pytest.raises(OvertakenError):
        stuck.result(PATIENCE)
    assert published.get(timeout=PATIENCE).version == 1


def test_a_crash_while_checking_is_itself_reported(monkeypatch):
    published = []
    session = Session(published.append)
    monkeypatch.setattr(session.workspace, "diagnostics", lambda file: 1 / 0)
    opening("")(session)
    session.publish_diagnostics()
    assert [each.code for each in published[0].diagnostics] == ["internal-error"]
