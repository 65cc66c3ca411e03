import pytest

from graticule_language.query import (
    Cancelled,
    Database,
    bulky_query,
    eager_query,
    firewall_query,
    query,
)


@query
def length(db, path):
    return len(db.file(path) or "")


@query
def is_long(db, path):
    return length(db, path) > 3


@query
def chosen(db):
    return length(db, db.file("choice"))


@eager_query
def line(db, number):
    return db.file("lines").split("\n")[number]


@query
def shouted(db, number):
    return line(db, number).upper()


@query
def countdown(db, number):
    return countdown(db, number - 1) + 1 if number else length(db, "a")


@query
def circular(db):
    return circular(db)


def test_files_are_read_once_and_on_demand():
    asked = []
    db = Database(lambda path: asked.append(path) or "text")
    assert (length(db, "a"), is_long(db, "a")) == (4, True)
    assert asked == ["a"]


def test_an_unchanged_result_stops_recomputation():
    db = Database()
    db.set_file("a", "abcd")
    is_long(db, "a")
    db.set_file("a", "wxyz")
    assert is_long(db, "a")
    assert db.executions == {"length": 2, "is_long": 1}


def test_dependencies_follow_the_latest_run():
    db = Database()
    for path, text in {"choice": "a", "a": "x", "b": "yy"}.items():
        db.set_file(path, text)
    assert chosen(db) == 1
    db.set_file("choice", "b")
    assert chosen(db) == 2
    db.set_file("a", "longer")
    assert chosen(db) == 2
    assert db.executions["chosen"] == 2


def test_an_eager_query_shields_its_readers():
    db = Database()
    db.set_file("lines", "a\nb")
    assert [shouted(db, n) for n in (0, 1)] == ["A", "B"]
    db.set_file("lines", "a\nc")
    assert [shouted(db, n) for n in (0, 1)] == ["A", "C"]
    assert db.executions["shouted"] == 3


def test_a_long_chain_needs_no_deep_stack():
    db = Database()
    assert countdown(db, 20_000) == 20_000
    db.set_file("a", "x")
    assert countdown(db, 20_000) == 20_001


def test_a_cycle_is_an_error_not_a_hang():
    with pytest.raises(RuntimeError, match="depends on itself"):
        circular(Database())


def test_cancelling_leaves_the_database_usable():
    db = Database()
    assert not is_long(db, "a")
    db.set_file("a", "abcde")
    db.is_cancelled = lambda: db.executions["length"] == 2
    with pytest.raises(Cancelled):
        is_long(db, "a")
    db.is_cancelled = lambda: False
    assert is_long(db, "a")
    assert db.executions["length"] == 2


def test_results_that_nothing_reads_are_forgotten():
    db = Database()
    for number in range(10_000):
        db.set_file("choice", f"file{number}")
        chosen(db)
    before = db.executions["length"]
    length(db, "file9998")
    assert db.executions["length"] == before
    length(db, "file0")
    assert db.executions["length"] == before + 1


@firewall_query
def any_long(db):
    return is_long(db, "a") or is_long(db, "b")


@query
def advice(db):
    return "shorten" if any_long(db) else "fine"


def test_a_firewall_is_refreshed_at_once_and_its_readers_follow_it():
    db = Database()
    assert advice(db) == "fine"
    db.set_file("b", "long")
    assert db.executions["any_long"] == 2
    assert advice(db) == "shorten"
    db.set_file("a", "long")
    assert (advice(db), db.executions["advice"]) == ("shorten", 2)


def test_a_cancelled_edit_leaves_nothing_wrongly_fresh():
    db = Database()
    db.set_file("lines", "a\nb")
    assert (advice(db), shouted(db, 1)) == ("fine", "B")
    db.is_cancelled = lambda: True
    db.set_file("b", "long")
    db.set_file("lines", "a\nc")
    db.is_cancelled = lambda: False
    assert (advice(db), shouted(db, 1)) == ("shorten", "C")


@bulky_query
def letters(db, path):
    return list(db.file(path))


@query
def first_letter(db, path):
    return letters(db, path)[0]


def test_a_bulky_result_is_let_go_without_disturbing_its_readers(monkeypatch):
    monkeypatch.setattr("graticule_language.query._BULKY_RESULTS_KEPT", 1)
    db = Database(lambda path: path * 2)
    assert [first_letter(db, path) for path in "abca"] == list("abca")
    assert db.executions["letters"] == 3
    db.set_file("c", "z")
    assert (letters(db, "a"), db.executions["letters"]) == (["a", "a"], 4)
    assert (first_letter(db, "a"), db.executions["first_letter"]) == ("a", 3)
    db.set_file("b", "y")
    assert (first_letter(db, "b"), first_letter(db, "c")) == ("y", "z")
