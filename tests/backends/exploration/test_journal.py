from contextlib import closing

import pytest

from graticule_backends.errors import UsageError
from graticule_backends.exploration.journal import Journal
from graticule_backends.exploration.points import Estimate, Figures, Point, Setback, Verdict

ENTRIES = {
    Point("a", "grid(2, 2)", (("N", "2"),), "p"): Estimate(Figures(0.1, 1 / 3, 4e-6), 4, 3, True),
    Point("größe"): Setback(Verdict.UNFIT, "no\nroom", "resource-exceeded", "a.grat", 3),
    Point("c"): Estimate(Figures(1.0, 2.0, 3.0), 1, 0, False, ("require latency < 1[ns];",)),
}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    with closing(Journal(tmp_path / "journal", "sources")) as journal:
        for entry in ENTRIES.items():
            journal.add(*entry)
    return tmp_path / "journal"


def kept(path, digest="sources", **options):
    with closing(Journal(path, digest, **options)) as journal:
        return {point: found for point in ENTRIES if (found := journal.find(point))}


def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_takes_more(path):
    whole = path.read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    for cut in range(ends[0], len(whole) + 1):
        path.write_bytes(whole[:cut])
        expected = dict(list(ENTRIES.items())[: sum(end <= cut for end in ends[1:])])
        with closing(Journal(path, "sources")) as journal:
            for point, outcome in ENTRIES.items():
                assert journal.find(point) == expected.get(point)
                if point not in expected:
                    journal.add(point, outcome)
        assert kept(path) == ENTRIES


def test_a_damaged_line_costs_only_itself(path):
    path.write_bytes(path.read_bytes().replace(b'"hops": 3', b'"hops": 7'))
    assert list(kept(path)) == list(ENTRIES)[1:]


def test_crlf_reads_the_same(path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert kept(path) == ENTRIES


@pytest.mark.parametrize("change", [{"digest": "others"}, {"afresh": True}])
def test_nothing_is_reused(path, change):
    assert kept(path, **change) == {}


def test_a_sweep_of_older_sources_cannot_add_to_a_newer_journal(path):
    with closing(Journal(path, "sources")) as older:
        assert kept(path, "newer") == {}
        older.add(*next(iter(ENTRIES.items())))
    assert kept(path, "newer") == {}


def test_a_failure_is_not_kept(path):
    with closing(Journal(path, "others")) as journal:
        journal.add(Point("c"), Setback(Verdict.FAILED, "its worker died"))
    assert kept(path, "others") == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my notes\n", "not a journal"),
        (b"\xff\x00" * 4000, "not a journal"),
        (b"[" * 4000, "not a journal"),
        (b'{"graticule_exploration": 2}\n', "another version"),
    ],
    ids=["text", "binary", "nested", "newer"],
)
def test_another_file_is_left_alone(path, content, message):
    path.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        Journal(path, "sources", afresh=True)
    assert path.read_bytes() == content
