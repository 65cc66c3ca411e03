import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from graticule.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return [each["code"] for each in self.json["diagnostics"]]


@pytest.fixture
def graticule(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds the examples and the given files."""
    (tmp_path / "examples").mkdir()
    for example in (Path(__file__).parents[2] / "examples").glob("*.grat"):
        shutil.copy(example, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(command, files=None):
        for name, content in (files or {}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
