import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "neovim"


class Neovim:
    """Headless, with the plugin on its path and every folder of its own under `home`."""

    def __init__(self, home):
        self.program = shutil.which("nvim")
        assert self.program, "these tests need Neovim 0.11 or newer; scripts/test installs it"
        self.home = home

    def run(self, *arguments, cwd):
        folders = ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "CONFIG_DIRS", "DATA_DIRS")
        environment = {
            **os.environ,
            **{f"XDG_{name}": str(self.home / name.lower()) for name in folders},
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "LUA_PATH": f"{HERE}/?.lua;;",
        }
        plugin = f"lua vim.opt.runtimepath:append([[{PLUGIN}]])"
        done = subprocess.run(
            [
                self.program,
                "-u",
                "NORC",
                "-i",
                "NONE",
                "-n",
                "--headless",
                "--cmd",
                plugin,
                *arguments,
            ],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done

    def play(self, script, scenario, cwd):
        done = self.run("-l", HERE / script, scenario, cwd=cwd)
        assert done.stdout == f"{scenario} passed\n", done.stderr
        # Neovim reports an error in a callback and carries on.
        assert "stack traceback" not in done.stderr, done.stderr


@pytest.fixture
def bare_neovim(tmp_path):
    return Neovim(tmp_path / "home")


@pytest.fixture(scope="session")
def neovim(tmp_path_factory):
    """With the parser, installed as a user installs it."""
    editor = Neovim(tmp_path_factory.mktemp("neovim"))
    done = editor.run("+GraticuleInstallParser", "+quit", cwd=editor.home)
    assert done.stderr.strip() == "installed the Graticule parser"
    return editor
