"""`graticule decompose`."""

from pathlib import Path

import pytest

from tests.backends.decomposition.programs import CHIPS

BIG = (
    CHIPS
    + """
kernel big(in x: int, out y: int) {
    var a = [0; 10];
    var b = [0; 11];
    loop {
        a[0] = recv(x);
        b[0] = sum(a);
        send(y, sum(b));
    }
}

system top(in x: int, out y: int) on small {
    node only = big(x, y);
}
"""
)


def test_the_source_is_printed_and_the_file_is_left(graticule):
    outcome = graticule("decompose f.grat big --target small", {"f.grat": BIG})
    assert (outcome.status, Path("f.grat").read_text()) == (0, BIG)
    assert "2 kernels and 4 B a pass between them, the least possible" in outcome.err
    assert graticule("check g.grat", {"g.grat": outcome.out}).status == 0


def test_json_and_writing_in_place(graticule):
    marked = b"\xef\xbb\xbf" + BIG.replace("\n", "\r\n").encode()
    command = "decompose f.grat top --target small --write --format json"
    report = graticule(command, {"f.grat": marked}).json
    (split,) = report["splits"]
    assert [(x["name"], x["memory"]) for x in split["kernels"]] == [("big_a", 40), ("big_b", 44)]
    assert (split["traffic"], split["optimal"], report["remaining"]) == (4, True, [])
    written = Path("f.grat").read_bytes()
    assert written == b"\xef\xbb\xbf" + report["text"].encode()
    assert written.count(b"\n") == written.count(b"\r\n")
    assert not graticule(command).json["changed"]


def test_a_refusal_is_a_diagnostic(graticule):
    text = BIG.replace("b[0] = sum(a);", "while a[0] > b[0] at most 3 { b[0] = 1; }")
    outcome = graticule("decompose f.grat big --target small --format json", {"f.grat": text})
    assert (outcome.status, outcome.codes) == (1, ["resource-exceeded"])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("small --target small", "is not a function, a kernel or a system"),
        ("big --target cpu", "has no nodes"),
        ("big --target nowhere", "there is no target"),
    ],
)
def test_wrong_calls(graticule, arguments, complaint):
    outcome = graticule(f"decompose f.grat {arguments}", {"f.grat": BIG})
    assert outcome.status == 2
    assert complaint in outcome.err
