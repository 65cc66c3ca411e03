import os

import pytest

from graticule_analysis.checks.findings import Findings
from graticule_ide.disk import absolute
from graticule_ide.workspace import Workspace
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Declaration, Place, Span

GOOD = "fn length() -> real[m] { 1[m] }\n"
BAD = "fn length() -> real[m] { 1[s] }\n"
USER = "use lib;\nfn twice() -> real[m] { 2 * length() }\n"


def summary(diagnostics):
    return [(os.path.split(each.file)[1], each.line, each.code) for each in diagnostics]


def test_a_buffer_hides_the_disk_until_it_is_closed(tmp_path):
    file = tmp_path / "lib.grat"
    file.write_text(GOOD)
    workspace = Workspace()
    workspace.open(tmp_path / "." / "lib.grat", BAD)
    assert summary(workspace.check(file)) == [("lib.grat", 1, "dimension-mismatch")]
    workspace.change(file, "\n\n" + BAD)
    assert summary(workspace.check(file)) == [("lib.grat", 3, "dimension-mismatch")]
    workspace.close(file)
    assert workspace.check(file) == ()


def test_a_used_file_appears_changes_and_vanishes(tmp_path):
    workspace = Workspace()
    user, lib = workspace.open(tmp_path / "user.grat", USER), tmp_path / "lib.grat"
    missing = [("user.grat", 1, "unknown-name")]
    assert summary(workspace.check(user)) == missing
    lib.write_text(GOOD)
    assert workspace.check(user) == ()
    lib.write_text(BAD)
    assert summary(workspace.check(user)) == [("lib.grat", 1, "dimension-mismatch")]
    assert workspace.diagnostics(user) == ()
    os.utime(lib, (0, 0))
    assert not workspace.refresh()
    lib.write_text(GOOD)
    os.utime(lib, (1, 1))
    assert workspace.check(user) == ()
    lib.unlink()
    assert summary(workspace.check(user)) == missing


def test_a_pipe_is_no_module(tmp_path):
    os.mkfifo(tmp_path / "lib.grat")
    workspace = Workspace()
    user = workspace.open(tmp_path / "user.grat", USER)
    assert summary(workspace.check(user)) == [("user.grat", 1, "unknown-name")]


def test_a_file_that_cannot_be_read_is_no_clean_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        Workspace().check(tmp_path / "absent.grat")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_columns_count_code_points_from_one(tmp_path, encoding):
    file = tmp_path / "a.grat"
    file.write_bytes("const A = 1[µm] * lost; // 😀\r\nconst B = gone;".encode(encoding))
    places = [(d.line, d.column, d.end_line, d.end_column) for d in Workspace().check(file)]
    assert places == [(1, 19, 1, 23), (2, 11, 2, 15)]


def test_diagnostics_are_put_in_source_order_without_repeats(tmp_path):
    workspace = Workspace()
    file = workspace.open(tmp_path / "a.grat", "const A = 1;\nconst B = 2;\n")
    first, second = (
        Diagnostic(Code.SYNTAX, name, Place(Declaration(file, name), Span(6, 7))) for name in "AB"
    )
    assert [each.message for each in workspace.locate_all([second, first, second])] == ["A", "B"]


def test_an_editor_is_shown_a_diagnostic_from_elsewhere_in_its_own_file(tmp_path, monkeypatch):
    workspace = Workspace()
    lib = workspace.open(tmp_path / "lib.grat", GOOD)
    user = workspace.open(tmp_path / "user.grat", USER)
    far = Diagnostic(Code.SYNTAX, "far", Place(Declaration(lib, "length"), Span(3, 9)))
    found = [(Declaration(user, "twice"), Findings((far,)))]
    monkeypatch.setattr("graticule_ide.workspace.module_findings", lambda db, path: found)
    (moved,) = workspace.diagnostics(user)
    assert (moved.file, moved.line) == (user, 2)
    assert [(label.file, label.start, label.end) for label in moved.labels] == [(lib, 3, 9)]


def test_a_line_added_above_moves_diagnostics_and_proves_nothing_again(tmp_path):
    workspace = Workspace()
    file = workspace.open(tmp_path / "a.grat", "const A = 1;\n" + BAD)
    (before,) = workspace.diagnostics(file)
    proved = workspace.db.executions["discharge"]
    workspace.change(file, "\nconst A = 1;\n" + BAD)
    (after,) = workspace.diagnostics(file)
    assert (after.line, after.column) == (before.line + 1, before.column)
    assert workspace.db.executions["discharge"] == proved > 0


def test_a_cancellation_cannot_interrupt_an_edit(tmp_path):
    workspace = Workspace()
    file = workspace.open(tmp_path / "a.grat", GOOD)
    workspace.check(file)
    workspace.db.is_cancelled = lambda: True
    workspace.change(file, BAD)
    workspace.db.is_cancelled = lambda: False
    assert summary(workspace.check(file)) == [("a.grat", 1, "dimension-mismatch")]


def test_dots_after_a_link_lead_where_the_system_says(tmp_path):
    (tmp_path / "far" / "inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far" / "inner")
    assert absolute(tmp_path / "link" / ".." / "a.grat") == str(tmp_path / "far" / "a.grat")
    assert absolute(tmp_path / "link" / "a.grat") == str(tmp_path / "link" / "a.grat")
