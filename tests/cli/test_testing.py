import json
import subprocess
import sys

import pytest

PROGRAM = """use helper;
test passes { assert_near(double(1[ft]), 24[inch], 1[um]); }
test fails { assert_near(double(1[m]), 3[m], 1[cm]); }
test stops { let xs = [1, 2]; for i in 0..3 { assert(xs[i] > 0); } }
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "helper.grat").write_text("fn double(x) { 2 * x }\ntest theirs { assert(false); }")

    def run(text, *flags):
        (tmp_path / "main.grat").write_text(text)
        command = [sys.executable, "-m", "graticule", "test", "main.grat", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("target", ["reference", "cpu"])
def test_failures_are_diagnostics(run, target):
    done = run(PROGRAM, "--format", "json", "--target", target)
    report = json.loads(done.stdout)
    assert done.returncode == 1
    outcomes = [(each["name"], each["passed"]) for each in report["tests"]]
    assert outcomes == [("passes", True), ("fails", False), ("stops", False)]
    places = [(each["code"], each["line"]) for each in report["diagnostics"]]
    assert places == [("test-failed", 3), ("out-of-range", 4)]
    assert report["diagnostics"][0]["message"] == (
        "the value is 2[m], which is not within 0.01[m] of 3[m]"
    )


def test_a_filter_chooses_tests(run):
    done = run(PROGRAM, "--filter", "pass")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "1 passed, 0 failed")


def test_a_file_with_errors_is_not_run(run):
    done = run("test units { assert(1[m] < 1[s]); }")
    assert (done.returncode, done.stdout) == (1, "")
    assert "dimension-mismatch" in done.stderr


def test_an_unknown_target_is_a_wrong_call(run):
    assert run(PROGRAM, "--target", "ga144").returncode == 2
