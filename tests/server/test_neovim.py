"""The plugin and the server in real Neovim, on copies of the examples."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.parametrize("example", ["mistakes", "motors", "sensor"])
def test_example(example, tmp_path):
    nvim = shutil.which("nvim")
    assert nvim, "these tests need Neovim 0.11 or newer on PATH; scripts/test installs it"
    project = tmp_path / "my project"
    project.mkdir()
    shutil.copy(ROOT / "examples" / f"{example}.grat", project)
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "XDG_STATE_HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    plugin = f"lua vim.opt.runtimepath:prepend([[{ROOT / 'neovim'}]])"
    script = Path(__file__).with_name("neovim.lua")
    done = subprocess.run(
        [nvim, "--clean", "-n", "--headless", "--cmd", plugin, "-l", script, example],
        cwd=project,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stdout) == (0, f"{example} passed\n"), done.stderr
