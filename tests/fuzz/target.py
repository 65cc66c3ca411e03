"""What a fuzz target is, and what all of them share. Targets write files in the current folder."""

import io
import json
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from graticule.cli.console import CallError
from graticule.cli.project import RefusedError
from graticule_backends.errors import ProgramError, UsageError
from graticule_language.diagnostics import Code

# By module, so that fuzzing one reader does not load the libraries of all.
_NAMES = {
    "sources": ("parser", "formatter", "checker", "ranges"),
    "meshes": ("obj", "stl", "ply", "msh"),
    "inputs": ("csv", "json", "numpy", "spikes", "table", "tasks", "calibration"),
    "records": ("trace", "journal", "report"),
    "dialects": ("clifford", "aie"),
    "chips": ("devicetree", "verilog"),
    "graphs": ("nir",),
    "editors": ("messages",),
}
MODULES = {name: module for module, names in _NAMES.items() for name in names}
FINDINGS = Path(__file__).parent / "findings"


@dataclass(frozen=True)
class Target:
    read: Callable[[bytes], bool]  # whether the input was accepted; it raises only for a fault
    seeds: Callable[[], Iterable[bytes | str]]
    covers: tuple[str, ...]  # the packages whose branches guide the fuzzer

    def seed_bytes(self):
        return [each.encode() if isinstance(each, str) else each for each in self.seeds()]

    def attempt(self, data):
        """A warning that would reach the user's terminal is a fault too."""
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("error", UserWarning)
            return self.read(data)


def target_named(name):
    return getattr(import_module(f"tests.fuzz.{MODULES[name]}"), name.upper())


def findings_of(name):
    return sorted((FINDINGS / name).glob("*"))


def is_accepted(project, command):
    """Runs part of a command. It may fail only as the command line expects, and printably."""
    sink = io.TextIOWrapper(io.BytesIO(), "utf-8", errors="backslashreplace")
    with redirect_stdout(sink), redirect_stderr(sink):
        try:
            command()
        except (CallError, UsageError):
            return False
        except ProgramError as error:
            diagnostics = project.workspace.locate_all(error.diagnostics)
        except RefusedError as error:
            diagnostics = error.diagnostics
        else:
            return True
        assert diagnostics
        assert_no_internal_error(diagnostics)
        project.note_diagnostics(diagnostics)
        json.dumps(project.json_of(diagnostics))
    return False


def assert_no_internal_error(diagnostics):
    assert not [each.message for each in diagnostics if each.code is Code.INTERNAL_ERROR]
