"""scripts/graticule, around a small project that installs quickly, and the locks."""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
BUILD_TOOLS = ("editables", "hatchling", "packaging", "pathspec", "pluggy", "tomlkit", "trove")

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "echo"
version = "1"
scripts = { graticule = "echo:main" }
"""
PROGRAM = """
import os, sys

def main():
    print(os.getcwd(), sys.argv[1:], sys.stdin.read())
    return 3
"""


def locked(name):
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def test_the_locks_satisfy_the_project_and_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = project["project"]["dependencies"] + project["dependency-groups"]["build"]
    extras = project["project"]["optional-dependencies"].values()
    for_tests = [each for extra in extras for each in extra if not each.startswith("graticule[")]
    for name, requirements in (("run", needed), ("test", needed + for_tests)):
        pins = dict(line.partition(" ;")[0].split("==") for line in locked(name))
        for requirement in map(Requirement, requirements):
            assert pins[requirement.name] in requirement.specifier, "run scripts/lock"
    versions = {name: {line.split()[0] for line in locked(name)} for name in ("run", "test")}
    assert versions["run"] <= versions["test"]


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "echo").mkdir()
    (folder / "echo" / "__init__.py").write_text(PROGRAM)
    (folder / "requirements").mkdir()
    tools = (line for line in locked("run") if line.startswith(BUILD_TOOLS))
    (folder / "requirements" / "run.txt").write_text("\n".join(tools) + "\n")
    (tmp_path / "link").symlink_to("a checkout/scripts/graticule")
    return folder


def start(checkout, python=sys.executable):
    return subprocess.Popen(
        ["./link", "two words", "*"],
        cwd=checkout.parent,
        env=os.environ | {"GRATICULE_PYTHON": str(python)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def installs(process, checkout):
    """Checks that the command ran as it was called, and says whether it installed first."""
    output, log = process.communicate("typed", timeout=600)
    assert output == f"{checkout.parent.resolve()} ['two words', '*'] typed\n", log
    assert process.returncode == 3
    return "installing" in log


@pytest.mark.slow
def test_the_environment_is_made_once_for_each_lock(checkout):
    interrupted = start(checkout)
    assert "installing" in interrupted.stderr.readline()
    os.killpg(interrupted.pid, signal.SIGKILL)
    interrupted.communicate()

    together = [start(checkout), start(checkout)]
    assert sorted(installs(process, checkout) for process in together) == [False, True]
    assert not installs(start(checkout), checkout)

    lock = checkout / "requirements" / "run.txt"
    lock.write_text(lock.read_text() + "not a requirement\n")
    failed = start(checkout)
    output, log = failed.communicate()
    assert (failed.returncode, output) == (2, "")
    assert "could not install" in log
    assert not (checkout / ".venv-run" / "made-from").exists()


def test_an_old_python_is_named(checkout):
    old = checkout / "old python"
    old.write_text('#!/bin/sh\n[ "$1" = --version ] && echo "Python 3.9.18"\n')
    old.chmod(0o755)
    process = start(checkout, old)
    output, log = process.communicate()
    assert (process.returncode, output) == (2, "")
    assert "Python 3.11 or newer is needed" in log
    assert "3.9.18" in log
