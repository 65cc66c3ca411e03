"""Makes a virtual environment of locked packages, with this checkout installed in place.

Usage: make_environment.py DIRECTORY LOCK STAMP
"""

import fcntl
import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# With these, pip would count packages from elsewhere as installed, or install somewhere else.
_REDIRECTIONS = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")
# pip fetches one package at a time, and most of that is waiting.
_FETCHERS = 6
_PACKAGES_A_FETCHER = 10


def main(directory: Path, lock: Path, stamp: str) -> None:
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_name(f"{directory.name}.lock").open("w") as mutex:
        fcntl.flock(mutex, fcntl.LOCK_EX)
        record = directory / "made-from"
        python = directory / "bin" / "python"
        if python.exists() and record.exists() and record.read_text() == f"{stamp}\n":
            return  # whoever held the lock has made it
        print(f"graticule: installing packages in {directory}; this is done once", flush=True)
        record.unlink(missing_ok=True)
        install(directory, lock, mutex.fileno())
        # Last, so that an interrupted attempt is never taken for a finished one.
        record.write_text(f"{stamp}\n")


def install(directory: Path, lock: Path, mutex: int) -> None:
    variables = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}

    def run(*command: str | Path) -> None:
        # A child that outlives this process keeps holding the lock.
        subprocess.run(command, check=True, env=variables, cwd=ROOT, pass_fds=[mutex])

    python = directory / "bin" / "python"
    venv = (sys.executable, "-I", "-m", "venv", "--clear", directory)
    pip: tuple[str | Path, ...]
    if importlib.util.find_spec("ensurepip"):
        run(*venv)
        pip = (python, "-I", "-m", "pip")
    elif importlib.util.find_spec("pip"):  # Debian packages these two apart from Python
        run(*venv, "--without-pip")
        pip = (sys.executable, "-I", "-m", "pip", "--python", python)
    else:
        raise OSError(f"{sys.executable} has no pip (on Debian and Ubuntu, install python3-venv)")
    options = ("--quiet", "--disable-pip-version-check", "--no-deps")
    wheels = directory / "wheels"

    def fetch(requirements: list[str]) -> None:
        # Without the flag, the pip of Debian 12 builds a `setup.py` with a `wheel` that it lacks.
        run(*pip, "wheel", *options, "--use-pep517", "--wheel-dir", wheels, *requirements)

    with ThreadPoolExecutor(_FETCHERS) as fetchers:
        list(fetchers.map(fetch, _shares(lock)))
    installing = (*pip, "install", *options, "--no-user", "--no-index")
    run(*installing, "--find-links", wheels, "--requirement", lock)
    shutil.rmtree(wheels)
    run(*installing, "--no-build-isolation", "--editable", ROOT)
    # As pip does for any other package; start-up is several times slower without it.
    packages = [init.parent for init in ROOT.glob("*/graticule_*/__init__.py")]
    run(python, "-I", "-m", "compileall", "-q", ROOT / "graticule", *packages)


def _shares(lock: Path) -> list[list[str]]:
    lines = [line for line in lock.read_text().splitlines() if line and not line.startswith("#")]
    count = min(_FETCHERS, 1 + len(lines) // _PACKAGES_A_FETCHER)
    return [lines[first::count] for first in range(count)]


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
    except subprocess.CalledProcessError:
        print("graticule: could not install its packages (see above); the next run tries again")
        sys.exit(2)
    except OSError as error:
        print(f"graticule: could not make its environment: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
