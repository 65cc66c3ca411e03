import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNTIDY = "fn f(x){\nx+1 // é\n}"
TIDY = "fn f(x) {\n    x + 1  // é\n}\n"
BROKEN = "const A=1;\nfn f( {\n"


def piped(flags, data):
    command = [sys.executable, "-m", "graticule", "fmt", "-", *flags]
    return subprocess.run(command, input=data, capture_output=True, timeout=60)


def test_a_folder_is_formatted_and_a_tidy_file_is_not_touched(graticule):
    graticule("--version", {"src/a.grat": UNTIDY, "src/b.grat": TIDY, "src/.c.grat": UNTIDY})
    before = Path("src/b.grat").stat()
    outcome = graticule("fmt src")
    assert (outcome.status, outcome.out) == (0, "formatted src/a.grat\n1 of 2 files changed\n")
    texts = {each.name: each.read_text("utf-8") for each in Path("src").iterdir()}
    assert texts == {"a.grat": TIDY, "b.grat": TIDY, ".c.grat": UNTIDY}
    after = Path("src/b.grat").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert graticule("fmt src --check").status == 0


def test_check_writes_nothing(graticule):
    outcome = graticule(
        "fmt a.grat b.grat --check --format json", {"a.grat": UNTIDY, "b.grat": TIDY}
    )
    files = [{"file": "a.grat", "changed": True}, {"file": "b.grat", "changed": False}]
    assert (outcome.status, outcome.json) == (1, {"diagnostics": [], "files": files})
    assert Path("a.grat").read_text("utf-8") == UNTIDY


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_git_can_apply_the_diff(graticule, newline):
    outcome = graticule("fmt a.grat --diff", {"a.grat": UNTIDY.replace("\n", newline)})
    assert outcome.status == 1
    subprocess.run(["git", "apply", "-p0"], input=outcome.out.encode(), check=True)
    assert Path("a.grat").read_bytes() == TIDY.replace("\n", newline).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_the_mark_the_encoding_and_the_line_endings_are_kept(graticule, encoding):
    given, expected = (("\ufeff" + each).replace("\n", "\r\n") for each in (UNTIDY, TIDY))
    assert graticule("fmt a.grat", {"a.grat": given.encode(encoding)}).status == 0
    assert Path("a.grat").read_bytes() == expected.encode(encoding)


def test_a_link_and_a_mode_are_kept(graticule):
    graticule("--version", {"real/a.grat": UNTIDY})
    Path("real/a.grat").chmod(0o640)
    Path("link.grat").symlink_to("real/a.grat")
    assert "1 of 1 file" in graticule("fmt link.grat real").out
    assert Path("link.grat").is_symlink()
    assert Path("real/a.grat").read_text("utf-8") == TIDY
    assert Path("real/a.grat").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("data", "place"), [(BROKEN.encode(), 2), (UNTIDY.encode("latin-1"), 2), (b"\xff\xfe\x00", 1)]
)
def test_a_file_with_an_error_is_left_and_the_others_are_formatted(graticule, data, place):
    outcome = graticule("fmt bad.grat a.grat --format json", {"bad.grat": data, "a.grat": UNTIDY})
    first = outcome.json["diagnostics"][0]
    assert outcome.status == 1
    assert (first["file"], first["code"], first["line"]) == ("bad.grat", "syntax", place)
    assert Path("bad.grat").read_bytes() == data
    assert Path("a.grat").read_text("utf-8") == TIDY
    assert "1 left unformatted" in graticule("fmt bad.grat").out


def test_only_syntax_matters(graticule):
    assert graticule("fmt a.grat", {"a.grat": "use absent;const A=1[m]+1[s];"}).status == 0


@pytest.mark.parametrize("other", ["absent.grat", "-"])
def test_a_wrong_call_changes_nothing(graticule, other):
    outcome = graticule(f"fmt a.grat {other}", {"a.grat": UNTIDY})
    assert (outcome.status, outcome.out) == (2, "")
    assert Path("a.grat").read_text("utf-8") == UNTIDY


def test_a_read_only_file_is_refused(graticule):
    graticule("--version", {"a.grat": UNTIDY})
    Path("a.grat").chmod(0o444)
    outcome = graticule("fmt a.grat")
    assert (outcome.status, Path("a.grat").read_text("utf-8")) == (2, UNTIDY)
    assert "read-only" in outcome.err


def test_a_failed_write_leaves_the_file_whole(graticule, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    shutil.rmtree("examples")
    monkeypatch.setattr(os, "fsync", fail)
    outcome = graticule("fmt a.grat", {"a.grat": UNTIDY})
    assert (outcome.status, "No space left" in outcome.err) == (2, True)
    assert {each.name: each.read_text("utf-8") for each in Path().iterdir()} == {"a.grat": UNTIDY}


def test_standard_input():
    result = piped([], UNTIDY.replace("\n", "\r\n").encode())
    assert (result.returncode, result.stdout) == (0, TIDY.replace("\n", "\r\n").encode())
    assert b'"text": "fn f(x) {' in piped(["--format", "json"], UNTIDY.encode()).stdout


def test_unbuffered_output_that_is_cut_short_is_a_failure(tmp_path):
    command = ["sh", "-c", 'ulimit -f 1; exec "$@" >out.grat', "sh", sys.executable, "-Bum"]
    result = subprocess.run(
        [*command, "graticule", "fmt", "-"],
        input=f"// {'x' * 4000}\n".encode(),
        capture_output=True,
        cwd=tmp_path,
        timeout=60,
    )
    assert result.returncode == 2
    assert b"cannot write the output" in result.stderr


def test_a_filter_gives_back_what_it_cannot_format():
    result = piped([], BROKEN.encode())
    assert (result.returncode, result.stdout) == (1, BROKEN.encode())
    assert b"error[syntax]" in result.stderr
